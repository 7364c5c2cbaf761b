//! Tests for null, what fails on null, and what can give it.

use super::{Guard, TABLE};
use crate::analysis::semantics::{Expr, Flags, Kind, framework};

impl<'a> Guard<'a> {
    /// What it shows to be null.
    pub fn null(self) -> Option<Expr<'a>> {
        self.test.as_null_test().filter(|(_, is_null)| *is_null == self.holds).map(|(subject, _)| subject)
    }
}

impl<'a> Expr<'a> {
    /// What it compares with null, and whether it is true for null.
    pub fn as_null_test(self) -> Option<(Self, bool)> {
        let (left, right) = (self.child(0)?, self.child(1)?);
        match (self.kind(), self.name()) {
            (Kind::Binary, "==" | "!=") if right.is(Kind::Null) => Some((left, self.name() == "==")),
            (Kind::Binary, "==" | "!=") if left.is(Kind::Null) => Some((right, self.name() == "==")),
            (Kind::Is, _) if right.is(Kind::Null) => Some((left, true)),
            (Kind::Is, _) if right.is(Kind::Pattern) && right.written().is_none() && right.child(0).is_none() => {
                Some((left, false))
            }
            (Kind::Is, _) if right.is_named(Kind::Unary, "not") && right.child(0)?.is(Kind::Null) => {
                Some((left, false))
            }
            _ => None,
        }
    }

    /// Whether the code around it throws if it is null. An extension method need not.
    pub fn is_dereferenced(self) -> bool {
        let Some(access) = self.accessed().filter(|access| !access.has(Flags::IF_NOT_NULL)) else {
            return self.has(Flags::VALUE) && self.parent().is_some_and(|outer| outer.has(Flags::ITEM));
        };
        let is_a_struct = || self.has_type(framework::is_value_type);
        match access.kind() {
            Kind::Call => match access.target() {
                Some(target) if target.is_extension => needs_its_receiver(target.function),
                Some(target) => !target.function.has(Flags::STATIC),
                None => TABLE.needs_a_receiver.matches(access) && !is_a_struct(),
            },
            // A property may be named after its type.
            _ => {
                access.name() != "HasValue" && !access.field().is_some_and(|own| own.has(Flags::STATIC | Flags::CONST))
            }
        }
    }

    /// Why a call can give null: the look-up or the `return null` that it comes down to.
    pub fn source_of_null(self) -> Option<Self> {
        self.null_within(2)
    }

    fn null_within(self, calls: u32) -> Option<Self> {
        let call = self.unawaited().of_kind(Kind::Call).filter(|_| !self.has(Flags::FORGIVEN))?;
        let Some(target) = call.target() else {
            return TABLE.may_be_null.matches(call).then_some(call);
        };
        let overrides = target.function.overrides();
        let body = if target.function.has_body() { target.function } else { *overrides.first()? };
        // A `return null` for a null argument, or in a `catch`, says little about this call.
        let is_usual = |result: &Self| {
            let passes_null_on =
                |guard: &Guard<'a>| guard.null().and_then(Self::declaration).is_some_and(|own| own.is(Kind::Parameter));
            !result.guards().iter().any(passes_null_on) && !result.ancestors().any(|outer| outer.is(Kind::Catch))
        };
        body.results().take(8).filter(is_usual).find_map(|result| match result.kind() {
            Kind::Null => Some(result),
            Kind::Local if result.is_tested() => None,
            _ => result.origin().null_within(calls.checked_sub(1)?),
        })
    }

    /// Whether any use of its local, anywhere, allows for null or hands it to something that may check.
    pub fn is_tested(self) -> bool {
        self.declaration().into_iter().flat_map(Self::uses).take(200).any(|used| {
            used.has(Flags::FORGIVEN)
                || used.accessed().is_some_and(|access| access.has(Flags::IF_NOT_NULL) || access.name() == "HasValue")
                || used.parent().is_some_and(|outer| {
                    matches!(outer.kind(), Kind::Binary | Kind::Is | Kind::Switch) || outer.name() == "??="
                })
                || (used.precedes(self)
                    && (used.passed_to().is_some() || used.accessed().is_some_and(|own| own.is(Kind::Call))))
        })
    }
}

/// The first thing that an extension method does is to read a member of what it extends.
fn needs_its_receiver(extension: Expr<'_>) -> bool {
    let first = extension.parameters().next().and_then(|own| own.uses().next());
    let reads = |used: &Expr<'_>| used.accessed().is_some_and(|own| own.is(Kind::Member)) && used.is_dereferenced();
    first.filter(reads).zip(extension.last_child()).is_some_and(|(used, body)| used.always_runs_in(body))
}
