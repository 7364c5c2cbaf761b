//! The way through one of the application's own objects: in by its constructor, and out by a property or a method.

use super::{ASSIGNMENTS, CALLEES, Doubt, Search, Way};
use crate::analysis::flow::TABLE;
use crate::analysis::semantics::{Expr, Flags, Kind};

impl<'a> Search<'a> {
    /// Into a property that works its value out, and from such code back to the object that it was asked of.
    pub(super) fn within_its_object(&mut self, access: Expr<'a>, field: Expr<'a>, way: &Way<'a>) -> Option<()> {
        if field.has(Flags::STATIC) || self.weakness.is_numeric {
            return None;
        }
        if way.calls.len() < CALLEES {
            self.follow_all(field.results(), &way.entering(access, field));
        }
        way.calls.last().filter(|(_, entered)| is_on_this(access) && entered.contains(access))?;
        let asked = way.calls.iter().rposition(|(call, _)| !is_on_this(*call))?;
        let object = way.calls[asked].0.receiver()?;
        let (path, calls) = ([&way.path[..], &[access.name()]].concat(), way.calls[..asked].to_vec());
        let way = Way { path, calls, ..way.clone() };
        self.follow(object, &way.after(check_on(object, access, field))?);
        Some(())
    }

    pub(super) fn creation(&mut self, created: Expr<'a>, mut way: Way<'a>) -> Option<()> {
        if TABLE.carries.matches(created) {
            let count = if self.weakness.only_at_the_start { 1 } else { usize::MAX };
            self.follow_all(created.arguments().take(count), &way);
            return Some(());
        }
        self.follow_all(created.children().filter(|own| own.is_named(Kind::Init, "")).flat_map(Expr::children), &way);
        let name = way.path.pop()?;
        match created.given(name) {
            Some(value) => self.follow(value, &way),
            None => self.constructor(created, name, way)?,
        }
        Some(())
    }

    fn constructor(&mut self, created: Expr<'a>, name: &str, way: Way<'a>) -> Option<()> {
        let target = created.target()?;
        let constructor = target.function;
        let is_set = |own: &Expr<'a>| {
            constructor.is(Kind::Function)
                && is_on_this(*own)
                && own.is_written()
                && own.parent().is_some_and(|own| own.is(Kind::Assign))
        };
        let set: Vec<Expr<'a>> = constructor.named(name).filter(is_set).take(ASSIGNMENTS).collect();
        let Some(first) = set.first() else {
            // A record's parameter is its property, and a base class may be handed the value.
            let mut pairs = target.pairs(created)?.into_iter();
            self.follow(pairs.find(|(_, parameter)| parameter.name().eq_ignore_ascii_case(name))?.0, &way);
            return Some(());
        };
        let field = first.field();
        let setter =
            field.and_then(|own| own.children().find(|own| own.is_named(Kind::Function, "set") && own.has_body()));
        let mut calls = constructor.own_code().filter(|own| own.is(Kind::Call) && own.has(Flags::STATEMENT));
        let check =
            setter.or(calls.find(|call| call.meant().zip(field).is_some_and(|(own, field)| may_check(own, field))));
        let values = set.iter().filter_map(|own| own.parent()?.defined_value()).map(unguarded);
        self.follow_all(values, &way.after(check)?.entering(created, constructor));
        Some(())
    }
}

impl<'a> Way<'a> {
    pub(super) fn after(self, check: Option<Expr<'a>>) -> Option<Self> {
        match check {
            Some(check) => self.doubted(Doubt::Checked(check)),
            None => Some(self),
        }
    }
}

/// What may clean or refuse a field before it is `read`: a setter, a call in that code, or one on the object,
/// as in `if (!upload.IsValid) return;`.
fn check_on<'a>(object: Expr<'a>, read: Expr<'a>, field: Expr<'a>) -> Option<Expr<'a>> {
    let on_the_object = object.declaration().into_iter().flat_map(Expr::uses).take_while(|own| own.precedes(object));
    let inside =
        read.member().subtree().take_while(|own| *own != read).filter(|own| own.is(Kind::Call) && is_on_this(*own));
    let mut earlier = on_the_object.filter_map(Expr::accessed).chain(inside);
    let checks =
        |used: &Expr<'a>| used.meant().map_or(used.is(Kind::Call) && !is_on_this(*used), |own| may_check(own, field));
    let setters = field.parent()?.named("set").filter(|own| own.is(Kind::Function) && own.mentions(field.name()));
    let cleans = |setter: &Expr<'a>| setter.subtree().any(|own| own.is(Kind::Call));
    earlier.find(checks).or_else(|| setters.take(ASSIGNMENTS).find(cleans))
}

fn is_on_this(access: Expr<'_>) -> bool {
    !access.is(Kind::New) && access.receiver().is_none_or(|own| own.is(Kind::This))
}

/// A member that deals with a field, and gives no text of its own.
fn may_check(member: Expr<'_>, field: Expr<'_>) -> bool {
    member != field && member.mentions(field.name()) && member.has_type(|own| matches!(own.name, "void" | "bool"))
}

/// A package's guard against null or empty text hands its argument back.
fn unguarded(value: Expr<'_>) -> Expr<'_> {
    let is_a_guard = value.is(Kind::Call) && value.name().contains("Null") && value.target().is_none();
    value.argument(0).filter(|_| is_a_guard).unwrap_or(value)
}
