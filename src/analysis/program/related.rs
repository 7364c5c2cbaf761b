//! The code outside a diff that decides whether the change is right: what the changed lines call,
//! who else uses the state that they write, and the callers and overrides of what changed.

mod locals;
mod users;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Program;
use crate::analysis::app::App;
use crate::analysis::semantics::{Expr, Flags, Index, Kind, Place, Signature, Type, TypeId, TypeKind, TypeName};
use crate::analysis::syntax::MemberKind;

/// How many users of one member are kept.
const USERS: usize = 6;
/// Past this many users, any few of them are an arbitrary choice.
const COMMON: usize = 20;
const IMPLEMENTATIONS: usize = 4;
/// A member or type up to this many lines is shown whole.
const SHORT: u32 = 24;
/// A declaration without code, such as an id's, says little more than its name.
pub const BARE: u32 = 7;
/// A body up to this many lines only passes the call on.
const FORWARDER: u32 = 6;
/// A call within so many lines of a changed one may bear on it.
const NEAR: u32 = 10;
/// What bears only on a changed test comes after the rest.
pub const FOR_A_TEST: u32 = 16;

#[derive(Debug, Clone)]
pub struct Related {
    pub file: usize,
    pub lines: RangeInclusive<u32>,
    /// Such as `Cart.Total, called by the change`; empty where the code says it all.
    pub why: String,
    /// The lowest is the most telling.
    pub rank: u32,
}

pub struct Finder<'a> {
    index: &'a Index,
    app: &'a App,
    /// The changed file that is being looked at.
    file: usize,
    touched: BTreeSet<u32>,
    found: Vec<Related>,
    /// The properties from packages whose users have been found, each with its type.
    inherited: FxHashSet<(String, String)>,
}

type Declared<'a> = (TypeId, &'a Signature);

impl<'a> Finder<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            index: &program.index,
            app: &program.app,
            file: 0,
            touched: BTreeSet::new(),
            found: Vec::new(),
            inherited: FxHashSet::default(),
        }
    }

    /// Adds what bears on the change of one file: on its `touched` lines, and on the code that was
    /// `removed` from it, which is of the base's index.
    pub fn add<'b>(&mut self, file: usize, touched: &BTreeSet<u32>, removed: impl Iterator<Item = Expr<'b>>) {
        let first = self.found.len();
        (self.file, self.touched) = (file, touched.clone());
        self.touched(touched);
        self.removed(removed);
        if self.index.is_test(file) {
            self.found[first..].iter_mut().for_each(|found| found.rank += FOR_A_TEST);
        }
    }

    /// Adds the users of the member that holds this line.
    pub fn add_users_at(&mut self, file: usize, line: u32) {
        (self.file, self.touched) = (file, BTreeSet::from([line]));
        for id in self.index.types_in(file) {
            for member in
                self.index.outline(id).members.iter().filter(|own| (own.start_line..=own.end_line).contains(&line))
            {
                self.users((id, member), 2);
            }
            self.builders(id, &BTreeSet::from([line]));
        }
    }

    pub fn finish(self) -> Vec<Related> {
        self.found
    }

    fn touched(&mut self, lines: &BTreeSet<u32>) {
        let (mut seen, mut types_seen) = (FxHashSet::default(), FxHashSet::default());
        // A call that gets a changed argument may start on a line above.
        let is_touched = |own: &Expr<'a>| {
            let takes_arguments = matches!(own.kind(), Kind::Call | Kind::New);
            lines.contains(&own.line())
                || (takes_arguments && own.arguments().any(|given| lines.contains(&given.line())))
        };
        for used in self.index.entry(self.file, 0).subtree().filter(is_touched) {
            let member = meant_by(used);
            if let Some(member) = member.filter(|(id, own)| seen.insert((*id, own.entry, is_written(used)))) {
                self.used_member(member, used);
            }
            if member.is_none() {
                self.users_of_inherited(used);
                self.users_of_a_control(used);
            }
            self.takers_of(used);
            if used.is(Kind::Call) && member.is_none() {
                for handler in self.app.callees(used).into_iter().filter_map(Expr::signature) {
                    self.add_member(handler, "handles what the change sends", 0);
                }
            }
            let mut names = Vec::from_iter(used.of_kind(Kind::Name).filter(|_| member.is_none()).map(Expr::name));
            used.written().into_iter().for_each(|written| names_in(written, &mut names));
            for (position, name) in names.into_iter().enumerate() {
                let is_built = used.is(Kind::New) && position == 0;
                if types_seen.insert((name, is_built)) {
                    self.type_named(name, is_built);
                }
            }
        }
        for id in self.index.types_in(self.file) {
            let members = self.index.outline(id).members.iter();
            for member in members.filter(|member| lines.range(member.start_line..=member.end_line).next().is_some()) {
                self.rest_of((id, member));
                self.users((id, member), 2);
                self.helpers_of((id, member), lines);
                self.relatives((id, member));
            }
            self.builders(id, lines);
            self.registrations(id, 2);
        }
    }

    /// Adds what the removed code used, where the head still has it.
    fn removed<'b>(&mut self, removed: impl Iterator<Item = Expr<'b>>) {
        let mut seen = FxHashSet::default();
        for used in removed {
            self.users_of_a_retyped(used);
            if meant_by(used).is_none() {
                self.users_of_inherited(used);
            }
            let Some(member) = meant_by(used).and_then(|old| self.at_head(used.index, old)) else { continue };
            match used.kind() {
                _ if !seen.insert((member.0, member.1.entry, is_written(used))) => {}
                Kind::Call => {
                    self.body(member, "called by removed code", 1);
                    self.users_of_what_it_sets(member);
                }
                _ if is_written(used) => self.users(member, 2),
                _ => self.body(member, "used by removed code", 5),
            }
        }
    }

    fn at_head(&self, base: &Index, (old_type, old): Declared<'_>) -> Option<Declared<'a>> {
        let file = self.index.position(&base.files[old_type.file].path).unwrap_or(self.file);
        let id = self.index.types_in(file).find(|id| self.index.outline(*id).name == base.outline(old_type).name)?;
        Some((id, self.index.outline(id).members_named(&old.name).min_by_key(|own| own.parameters != old.parameters)?))
    }

    fn used_member(&mut self, member: Declared<'a>, used: Expr<'a>) {
        if !used.is(Kind::Call) {
            let declared = self.entry(member);
            let has_logic =
                |own: Expr<'a>| matches!(own.kind(), Kind::Call | Kind::If | Kind::Conditional | Kind::Lambda);
            let getter =
                declared.children().find(|own| own.is_named(Kind::Function, "get")).filter(|_| !is_written(used));
            let rank = match declared.value() {
                _ if getter.unwrap_or(declared).subtree().any(has_logic) => 1,
                Some(_) => 2,
                None => BARE,
            };
            self.body(member, "used by the change", rank);
            if is_written(used) {
                self.users(member, 2);
            } else {
                self.sharers(member);
            }
            return;
        }
        self.body(member, "called by the change", 0);
        let bodies = [member].into_iter().chain(self.overrides(member).into_iter().take(IMPLEMENTATIONS));
        for forwarder in bodies.filter(|(_, own)| length(&(own.start_line..=own.end_line)) <= FORWARDER) {
            for next in self.entry(forwarder).subtree().filter(|own| own.is(Kind::Call)).filter_map(meant_by) {
                self.body(next, &format!("called through {}", member.1.name), 3);
            }
        }
    }

    fn entry(&self, (id, member): Declared<'a>) -> Expr<'a> {
        self.index.entry(id.file, member.entry)
    }

    /// A member's declaration, or what implements it.
    fn body(&mut self, member: Declared<'a>, why: &str, rank: u32) {
        let owner = self.index.outline(member.0);
        let implementations = self.overrides(member);
        // What most of the code base calls, such as a logger, holds few surprises. A getter is taken for a field, and may.
        let is_everywhere = self.index.dependents[member.0.file].len() > 60 && member.0.file != self.file;
        let rank = rank + 2 * u32::from(is_everywhere && member.1.parameters.is_some());
        if owner.kind != TypeKind::Interface || implementations.len() != 1 {
            self.add_member(member, why, rank);
        }
        let rank = rank + if implementations.len() > 2 { 4 } else { 0 };
        for implementation in implementations.into_iter().take(IMPLEMENTATIONS) {
            self.add_member(implementation, why, rank);
        }
        if owner.kind == TypeKind::Interface {
            self.registrations(member.0, 4);
        }
    }

    /// The base's version of a changed member, and the overrides of it.
    fn relatives(&mut self, member: Declared<'a>) {
        for (position, other) in (0..).zip(self.overrides(member)).take(IMPLEMENTATIONS) {
            self.add_member(other, "overrides a changed member", 2 + position);
        }
        for inherited in self.entry(member).overridden().into_iter().filter_map(Expr::signature) {
            let has_code = self.entry(inherited).subtree().any(|own| own.has(Flags::STATEMENT));
            self.add_member(inherited, "the base of a changed member", if has_code { 3 } else { BARE });
        }
    }

    fn overrides(&self, member: Declared<'a>) -> Vec<Declared<'a>> {
        self.entry(member).overrides().into_iter().filter_map(Expr::signature).collect()
    }

    /// What a changed member calls in its own class, near the `touched` lines.
    fn helpers_of(&mut self, member: Declared<'a>, touched: &BTreeSet<u32>) {
        let is_near =
            |own: &Expr<'a>| touched.range(own.line().saturating_sub(NEAR)..=own.line() + NEAR).next().is_some();
        let calls = self
            .entry(member)
            .subtree()
            .filter(|own| own.is(Kind::Call) && own.has(Flags::NO_RECEIVER))
            .filter(is_near);
        for helper in calls.filter_map(meant_by).filter(|(id, _)| id.file == member.0.file).take(USERS) {
            self.add_member(helper, &format!("called by {}", member.1.name), 4);
        }
    }

    /// A type that a changed line names: its constructors, or all of it when it is short.
    fn type_named(&mut self, name: &str, is_built: bool) {
        for id in self.index.types_named(name, self.file).into_iter().take(2) {
            let (outline, facts) = (self.index.outline(id), &self.index.files[id.file]);
            if outline.name.ends_with("Exception") {
                continue;
            }
            let whole = outline.start_line..=outline.end_line;
            let why = format!("{}, {} by the change", outline.name, if is_built { "constructed" } else { "named" });
            let parts: Vec<RangeInclusive<u32>> = match length(&whole) <= SHORT {
                true => vec![whole],
                false => {
                    let own = facts.all_members().filter(|member| is_built && whole.contains(&member.line));
                    own.filter(|member| member.kind == MemberKind::Constructor)
                        .map(|member| member.span())
                        .take(2)
                        .collect()
                }
            };
            let rank = if outline.kind == TypeKind::Enum { 2 } else { 4 - u32::from(is_built) };
            self.found.extend(parts.into_iter().map(|lines| Related { file: id.file, lines, why: why.clone(), rank }));
            self.registrations(id, 4);
        }
    }

    /// Where a type is given its lifetime in a dependency container.
    fn registrations(&mut self, id: TypeId, rank: u32) {
        let (own, why) = (Type::declared(self.index, id), format!("registers {}", self.index.outline(id).name));
        for registration in self.app.services_of(&own).take(2).map(|service| self.index.at(service.place)) {
            let (file, line) = (registration.file(), registration.line());
            self.found.push(Related { file, lines: line..=line, why: why.clone(), rank });
        }
    }

    fn add_member(&mut self, (id, member): Declared<'a>, why: &str, rank: u32) {
        let why = format!("{}.{}, {why}", self.index.outline(id).name, member.name);
        self.found.push(Related { file: id.file, lines: member.start_line..=member.end_line, why, rank });
    }
}

/// The short members of the product that some lines call, those with the most logic and the most calls first.
/// What everybody calls holds few surprises.
pub fn called_by<'a>(program: &'a Program, calls: impl Iterator<Item = Expr<'a>>) -> Vec<Related> {
    let mut times: FxHashMap<Place, u32> = FxHashMap::default();
    for call in calls {
        // One of several implementations would mislead.
        if let [callee] = program.app.callees(call)[..] {
            *times.entry(callee.place()).or_default() += 1;
        }
    }
    let mut found: Vec<Related> = Vec::new();
    let callees = times.into_iter().map(|(place, times)| (program.index.at(place), times));
    for (callee, times) in callees.filter(|(own, _)| !own.is_test() && !own.has(Flags::CONSTRUCTOR)) {
        let Some((id, member)) = callee.signature() else { continue };
        let (lines, why) = (member.start_line..=member.end_line, String::new());
        if length(&lines) <= SHORT && callee.callers().len() <= COMMON {
            found.push(Related { file: id.file, rank: 1_000 / (length(&lines) * times), lines, why });
        }
    }
    found.sort_by_key(|own| (own.rank, own.file, *own.lines.start()));
    found
}

fn meant_by(used: Expr<'_>) -> Option<Declared<'_>> {
    used.meant()?.signature()
}

fn is_written(used: Expr<'_>) -> bool {
    used.is(Kind::Init) || used.is_changed()
}

fn names_in<'a>(written: &'a TypeName, names: &mut Vec<&'a str>) {
    names.push(&written.name);
    written.arguments.iter().for_each(|argument| names_in(argument, names));
}

pub fn length(lines: &RangeInclusive<u32>) -> u32 {
    lines.end() + 1 - lines.start()
}
