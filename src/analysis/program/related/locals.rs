//! What a change has to do with the rest of its own member, by way of the locals.

use super::{Declared, Finder, NEAR, Related, USERS, length, meant_by};
use crate::analysis::semantics::{Expr, Kind};

/// Of a longer member, the start says little about a change in its middle.
const WHOLE: u32 = 70;
/// How many locals are followed each way.
const LOCALS: usize = 12;
/// How many places are kept for one local, and the lines before and after each.
const PLACES: usize = 3;
const AROUND: (u32, u32) = (2, 4);

impl<'a> Finder<'a> {
    /// Where a local goes that a changed line gives a value: a change in what it holds shows there.
    pub(super) fn takers_of(&mut self, changed: Expr<'a>) {
        let assigned = || changed.of_kind(Kind::Assign)?.child(0)?.declaration();
        let Some(local) = changed.of_kind(Kind::Variable).or_else(assigned) else { return };
        for used in local.uses().filter(|used| changed.precedes(*used)).take(USERS) {
            let callee = used.passed_to().and_then(|call| call.target()?.function.signature());
            let property = used.parent().filter(|outer| outer.is(Kind::Init)).and_then(meant_by);
            if let Some(callee) = callee {
                self.body(callee, &format!("gets {}", local.name()), 2);
            } else if let Some(property) = property {
                self.users(property, 2);
            }
        }
    }

    /// Of a long member, what gives the touched lines their values, and what takes up the values that they decide.
    pub(super) fn rest_of(&mut self, member: Declared<'a>) {
        if length(&(member.1.start_line..=member.1.end_line)) <= WHOLE {
            return self.add_member(member, "the rest of the changed member", 3);
        }
        let (mut read, mut decided, mut guarded) = (Vec::new(), Vec::new(), None::<Expr<'a>>);
        for own in self.entry(member).subtree() {
            let is_touched = self.touched.contains(&own.line());
            // An early exit decides whether the rest of its block is run.
            let is_an_exit = is_touched && own.is(Kind::If) && own.child(1).is_some_and(Expr::exits);
            guarded = guarded.filter(|block| block.contains(own)).or(own.parent().filter(|_| is_an_exit));
            let Some(local) = own.of_kind(Kind::Variable).or_else(|| own.declaration()) else { continue };
            let is_decided =
                if own == local { is_touched } else { own.is_changed() && (is_touched || guarded.is_some()) };
            let list = if is_decided { &mut decided } else { &mut read };
            if (is_decided || is_touched) && list.len() < LOCALS && !list.iter().any(|(known, _)| *known == local) {
                list.push((local, own));
            }
        }
        for (local, at) in decided {
            let later = local.uses().filter(|used| at.precedes(*used) && !used.is_changed());
            self.add_places(member, later, &format!("later uses {}", local.name()));
        }
        for (local, at) in read {
            let earlier = local.uses().rev().filter(|used| used.precedes(at) && used.is_changed());
            self.add_places(member, earlier.chain([local]), &format!("gives {} its value", local.name()));
        }
    }

    fn add_places(&mut self, (_, member): Declared<'a>, places: impl Iterator<Item = Expr<'a>>, why: &str) {
        // The diff shows what is near.
        let is_far = |line: &u32| self.touched.range(line.saturating_sub(NEAR)..=line + NEAR).next().is_none();
        for (rank, line) in (1..).zip(places.map(Expr::line).filter(is_far).take(PLACES)) {
            let lines = line.saturating_sub(AROUND.0).max(member.start_line)..=(line + AROUND.1).min(member.end_line);
            self.found.push(Related { file: self.file, lines, why: format!("{} {why}", member.name), rank });
        }
    }
}
