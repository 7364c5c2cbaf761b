//! Who else calls, builds, reads or sets what a change deals with.

use std::collections::BTreeSet;

use super::{COMMON, Declared, Finder, Related, USERS, is_written, meant_by};
use crate::analysis::flow::TABLE;
use crate::analysis::semantics::{Expr, Flags, Index, Kind, Type, TypeId};

/// How many uses of a name are looked at to find those on one type.
const NAMESAKES: usize = 2_000;
/// So many users or fewer each tell much.
const FEW: usize = 2;
/// A user up to this many lines is shown whole, and of a longer one so many lines before and after the use.
const SHORT_USER: u32 = 14;
const AROUND_A_USE: (u32, u32) = (4, 5);

impl<'a> Finder<'a> {
    /// The callers of a method, or the readers and writers of a field or property.
    pub(super) fn users(&mut self, member: Declared<'a>, rank: u32) {
        let declared = self.entry(member);
        let verb = if member.1.parameters.is_some() { "calls" } else { "uses" };
        // A value that many set may have one reader, and that is the one that matters.
        let uses = [declared.member_uses(), self.app.callers(declared)].concat();
        let (writers, readers): (Vec<_>, Vec<_>) = uses.into_iter().partition(|used| is_written(*used));
        self.add_uses(&readers, verb, &member.1.name, rank);
        self.add_uses(&writers, "sets", &member.1.name, rank + 1);
    }

    /// Where the `old` declaration of the base now has another type. A use that was left alone still compiles, as one in
    /// a text or a comparison does, and may now mean something else.
    pub(super) fn users_of_a_retyped(&mut self, old: Expr<'_>) {
        // Of overloads, it is not known which became which.
        let is_alone = |index: &Index, (id, own): Declared<'_>| index.outline(id).members_named(&own.name).count() == 1;
        let before = old.signature().filter(|own| is_alone(old.index, *own));
        let member = before.and_then(|own| self.at_head(old.index, own)).filter(|own| is_alone(self.index, *own));
        let Some((was, now)) = old.written().zip(member.map(|own| self.entry(own))) else { return };
        if now.written().is_none_or(|is| is.name == was.name) || now.parameters().count() != old.parameters().count() {
            return;
        }
        let uses = now.member_uses().into_iter().filter(|used| !used.is_test() && !is_written(*used));
        let left_alone = uses.filter(|used| used.file() != self.file || !self.touched.contains(&used.line()));
        let why = format!("uses {}, whose type was {}", now.name(), was.name);
        let line_of =
            |used: Expr<'_>| Related { file: used.file(), lines: used.line()..=used.line(), why: why.clone(), rank: 0 };
        self.found.extend(left_alone.take(COMMON).map(line_of).collect::<Vec<_>>());
    }

    /// What builds a type by a constructor that has one of these lines.
    pub(super) fn builders(&mut self, id: TypeId, lines: &BTreeSet<u32>) {
        let own = Type::declared(self.index, id);
        let is_changed = |constructor: &Expr<'a>| {
            constructor.file() == self.file && constructor.subtree().any(|part| lines.contains(&part.line()))
        };
        let builders: Vec<Expr<'a>> =
            own.constructors().into_iter().filter(is_changed).flat_map(Expr::builders).collect();
        self.add_uses(&builders, "builds", own.name, 2);
    }

    /// For state that the change reads: what writes it, and what else in the changed file has to do with it.
    pub(super) fn sharers(&mut self, member: Declared<'a>) {
        let declared = self.entry(member);
        if !declared.is(Kind::Field) {
            return;
        }
        let is_set = |used: &Expr<'a>| is_written(*used) || used.accessed().is_some_and(is_written);
        let is_only_handed_in = |used: &Expr<'a>| {
            used.member().has(Flags::CONSTRUCTOR)
                && used.parent().and_then(Expr::defined_value).is_some_and(|own| own.is(Kind::Local))
        };
        let uses = declared.member_uses().into_iter().filter(|used| !is_only_handed_in(used));
        let (writers, mut readers): (Vec<_>, Vec<_>) = uses.partition(is_set);
        let is_near = declared.file() == self.file;
        // What nothing sets, such as a service, is no state, and nor is an id that many set.
        if (writers.is_empty() && declared.value().is_none()) || (!is_near && writers.len() > USERS) {
            return;
        }
        let is_logged_to = |used: &Expr<'a>| used.accessed().is_some_and(|own| TABLE.logs.matches(own));
        readers.retain(|used| is_near && used.file() == self.file && !is_logged_to(used));
        self.add_uses(&writers, "sets", &member.1.name, if is_near { 2 } else { 4 });
        self.add_uses(&readers, "uses", &member.1.name, 4);
    }

    /// When a call is gone, so are its writes, and their readers may have relied on them.
    pub(super) fn users_of_what_it_sets(&mut self, callee: Declared<'a>) {
        let set = self.entry(callee).subtree().filter(|own| is_written(*own)).filter_map(meant_by);
        for member in set.take(USERS) {
            self.users(member, 3);
        }
    }

    /// A designer's field is declared in generated code, so its uses are known by their names, as in `list.Items`.
    pub(super) fn users_of_a_control(&mut self, used: Expr<'a>) {
        // The variables of a query are not resolved to their declarations either.
        let is_a_control = |own: &Expr<'a>| {
            own.is(Kind::Name)
                && own.field().is_none()
                && !own.name().starts_with(char::is_uppercase)
                && !own.is_in_a_query()
        };
        let Some(control) = used.receiver().filter(|own| used.is(Kind::Member) && is_a_control(own)) else { return };
        if self.inherited.insert((control.name().into(), used.name().into())) {
            let namesakes = self.index.entry(self.file, 0).named(used.name()).take(NAMESAKES);
            let uses: Vec<Expr<'a>> =
                namesakes.filter(|own| own.is_same(used) && own.member() != used.member()).collect();
            self.add_uses(&uses, "uses", &used.code(2), 3);
        }
    }

    /// Where `used` writes a property that a type of the product has from a package, the other users of that.
    pub(super) fn users_of_inherited(&mut self, used: Expr<'_>) {
        let holder_of = |used: Expr<'_>, wanted: Option<&str>| {
            let holder = if used.is(Kind::Member) { used.receiver()?.type_of()? } else { used.own_type()? };
            let mut names = holder.lineage().filter(|(own, _)| own.is_declared()).map(|(own, _)| own.name);
            names.find(|name| wanted.is_none_or(|wanted| wanted == *name)).map(String::from)
        };
        let is_a_property = |own: &Expr<'_>| matches!(own.kind(), Kind::Name | Kind::Member);
        let written =
            Some(used).filter(|own| is_a_property(own) && own.is_written() && own.name().contains(char::is_alphabetic));
        let Some(holder) = written.and_then(|own| holder_of(own, None)) else { return };
        if !self.inherited.insert((holder.clone(), used.name().into())) {
            return;
        }
        let name = used.name().to_owned();
        let nearby = self.index.entry(self.file, 0).named(&name);
        let all = nearby.chain(self.index.uses_named(&name).take(NAMESAKES)).filter(is_a_property);
        let uses: Vec<Expr<'_>> = all.filter(|own| holder_of(*own, Some(&holder)).is_some()).collect();
        self.add_uses(&uses, "uses", &name, 2);
    }

    fn add_uses(&mut self, uses: &[Expr<'_>], verb: &str, name: &str, rank: u32) {
        let index = self.index;
        let mut places: Vec<(usize, u32)> = uses.iter().map(|used| (used.file(), used.line())).collect();
        places.sort_by_key(|(file, line)| (*file != self.file, *file, *line));
        places.dedup();
        let count = places.len();
        // The diff shows its own.
        places.retain(|(file, line)| {
            *file != self.file || self.touched.range(line.saturating_sub(1)..=line + 1).next().is_none()
        });
        // One of a few says more than one of many.
        let rank = rank + u32::from(count > USERS);
        places.retain(|(file, _)| count <= COMMON || *file == self.file);
        // One place does for a member, unless the next is far from it.
        places.dedup_by(|next, kept| next.0 == kept.0 && next.1 <= kept.1 + AROUND_A_USE.1);
        for (position, (file, line)) in (0..).zip(&places).take(if count > COMMON { 2 } else { USERS }) {
            let (facts, (before, after)) = (&index.files[*file], AROUND_A_USE);
            let around = facts.member_at(*line).map_or(*line..=*line, |user| match user.lines <= SHORT_USER {
                true => user.span(),
                false => line.saturating_sub(before).max(user.start_line)..=(line + after).min(*user.span().end()),
            });
            let why = format!("{} {verb} {name} (1 of {count} found)", facts.symbol_at(*line));
            // Where a value comes from decides more often than one of its many readers does.
            let rank = match verb {
                "sets" if count <= FEW || (*file == self.file && count <= USERS) => rank - 1,
                "uses" if count > USERS || (*file != self.file && count > FEW) => rank + 2,
                _ => rank,
            };
            self.found.push(Related { file: *file, lines: around, why, rank: rank + position / 2 });
        }
    }
}
