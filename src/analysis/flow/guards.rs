//! What is known to be true or false at a place, from the branches around it and the exits before it.

use crate::analysis::semantics::{Expr, Flags, Kind};

/// How many statements of a block are looked at, before the place.
const LOOK_BACK: usize = 100;

#[derive(Clone, Copy)]
pub struct Guard<'a> {
    pub test: Expr<'a>,
    pub holds: bool,
}

impl Guard<'_> {
    /// Whether a part of the test is true or false on the way here. Nothing where it lies in a call or a lambda.
    pub fn wants(self, part: Expr<'_>) -> Option<bool> {
        let mut around = part.ancestors().take_while(|outer| self.test.contains(*outer));
        around.try_fold(self.holds, |holds, outer| {
            let compared =
                || outer.child(1).map(|own| (own.is_named(Kind::Unary, "not"), own.subtree().last().unwrap_or(own)));
            match (outer.kind(), outer.name()) {
                (Kind::Unary, "!") => Some(!holds),
                (Kind::Binary, "&&" | "||") => Some(holds),
                (Kind::Is, _) | (Kind::Binary, "==" | "!=") => {
                    let (is_negated, value) = compared().filter(|(_, value)| value.is(Kind::Bool))?;
                    Some(holds ^ is_negated ^ (outer.name() == "!=") ^ value.is_literal("false"))
                }
                _ => None,
            }
        })
    }
}

impl<'a> Expr<'a> {
    /// Nearest first, also those outside a lambda that it is in. `!`, `&&` and `||` are taken apart where they can be.
    pub fn guards(self) -> Vec<Guard<'a>> {
        let mut guards = Vec::new();
        for inner in self.and_ancestors().take_while(|outer| !outer.is(Kind::Function)).take(LOOK_BACK) {
            let Some(outer) = inner.parent() else { break };
            let first = outer.child(0).filter(|first| *first != inner);
            match (outer.kind(), first) {
                (Kind::If | Kind::Conditional, Some(test)) => split(test, outer.child(1) == Some(inner), &mut guards),
                (Kind::Binary, Some(test)) if matches!(outer.name(), "&&" | "||") => {
                    split(test, outer.name() == "&&", &mut guards)
                }
                (Kind::Loop, _) if inner.has(Flags::STATEMENT) => inner
                    .earlier()
                    .filter(|own| own.has(Flags::CONDITION))
                    .for_each(|test| split(test, true, &mut guards)),
                (Kind::Block | Kind::Case, _) => {
                    let earlier = inner.earlier().take(LOOK_BACK).filter(|own| !own.has(Flags::SOME_BUILDS));
                    earlier.for_each(|statement| after(statement, &mut guards))
                }
                _ => {}
            }
        }
        guards
    }

    /// Whether the statement after it can never be next.
    pub fn exits(self) -> bool {
        let mut pending = vec![self];
        while let Some(statement) = pending.pop() {
            match statement.kind() {
                Kind::Return | Kind::Throw | Kind::Jump if !statement.has(Flags::SOME_BUILDS) => {}
                Kind::Block | Kind::Using | Kind::Lock if let Some(last) = statement.last_child() => pending.push(last),
                Kind::If if statement.child(2).is_some() => pending.extend(statement.children().skip(1)),
                _ => return false,
            }
        }
        true
    }

    /// As [`Self::is_conditional`], but a test that an argument is there at all is no choice of its author's.
    pub fn is_optional(self) -> bool {
        let is_an_argument = |own: Self| own.declaration().is_some_and(|own| own.is(Kind::Parameter));
        let asks_for_one = |branch: Self| {
            let test = branch.child(0).filter(|own| own.is_named(Kind::Unary, "!")).and_then(|own| own.child(0));
            let text = test.filter(|own| own.name().starts_with("IsNullOr")).and_then(|own| own.argument(0));
            text.is_some_and(is_an_argument) && branch.child(1).is_some_and(|then| then.contains(self))
        };
        self.and_ancestors().any(|outer| outer.is_a_choice() && (outer.has(Flags::SOME_BUILDS) || !asks_for_one(outer)))
    }

    fn is_a_choice(self) -> bool {
        matches!(self.kind(), Kind::If | Kind::Conditional | Kind::Case) || self.has(Flags::SOME_BUILDS)
    }

    pub fn is_only_in_development(self) -> bool {
        self.guards().iter().any(|guard| guard.holds && guard.test.is_named(Kind::Call, "IsDevelopment"))
    }

    /// Whether it runs only under a condition, or only in some builds.
    pub fn is_conditional(self) -> bool {
        self.and_ancestors().any(Self::is_a_choice)
    }
}

/// What is known once the code has got past an `if`.
fn after<'a>(mut statement: Expr<'a>, guards: &mut Vec<Guard<'a>>) {
    while statement.is(Kind::If)
        && let (Some(test), Some(then)) = (statement.child(0), statement.child(1))
    {
        let otherwise = statement.child(2);
        if !then.exits() {
            if otherwise.is_some_and(Expr::exits) {
                split(test, true, guards);
            }
            return;
        }
        split(test, false, guards);
        let Some(next) = otherwise else { return };
        statement = next;
    }
}

fn split<'a>(test: Expr<'a>, holds: bool, guards: &mut Vec<Guard<'a>>) {
    let mut pending = vec![Guard { test, holds }];
    while let Some(Guard { test, holds }) = pending.pop() {
        match (test.kind(), test.name(), holds) {
            (Kind::Unary, "!", _) => pending.extend(test.children().map(|test| Guard { test, holds: !holds })),
            (Kind::Binary, "&&", true) | (Kind::Binary, "||", false) => {
                pending.extend(test.children().map(|test| Guard { test, holds }))
            }
            _ => guards.push(Guard { test, holds }),
        }
    }
}
