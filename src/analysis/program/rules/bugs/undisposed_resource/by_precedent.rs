//! A package's types are unknown, but the code shows what has to be disposed: it puts that under `using` elsewhere.

use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Verdict};
use crate::analysis::semantics::{Expr, Flags};

/// How many places have to dispose it, and how many times as many as those that do not.
const PRECEDENTS: usize = 2;
const MAJORITY: usize = 2;
const PLACES: usize = 200;

pub fn check<'a>(made: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    made.variable().filter(|_| found.wants_leads())?;
    let file = made.index.entry(made.file(), 0);
    // Resolving the calls costs far more than this look at their names.
    let has_a_precedent =
        found.app.is_ever_under_using(made) || file.named(made.name()).take(PLACES).any(Expr::is_under_using);
    (has_a_precedent && is_dropped(made) && !made.runs_once() && !TABLE.may_be_left.matches(made)).then_some(())?;
    let elsewhere = made.index.uses_named(made.name()).filter(|own| own.file() != made.file());
    let twins: Vec<Expr<'a>> =
        file.named(made.name()).chain(elsewhere).take(PLACES).filter(|own| is_the_same_call(*own, made)).collect();
    let disposed: Vec<Expr<'a>> = twins.iter().copied().filter(|own| own.is_under_using()).collect();
    let dropped = twins.iter().filter(|own| is_dropped(**own)).count();
    if disposed.len() >= PRECEDENTS.max(MAJORITY * dropped) {
        let message =
            format!("{} is never disposed, though {} other places put it under `using`", made.quote(), disposed.len());
        found.add(made, message, Verdict::note().with(disposed[0], "this is one of them"));
    }
    Some(())
}

fn is_dropped(made: Expr<'_>) -> bool {
    let local = made.variable().filter(|_| !made.is_under_using());
    let hands_it_over = |name: &str| name.contains("Dispose") || name.starts_with("Close") || name.ends_with("To");
    let stays_here = |used: Expr<'_>| match used.accessed() {
        Some(call) if hands_it_over(call.name()) => false,
        // What is committed still has to be disposed, for the ways out that come before.
        Some(call) if call.awaited().has(Flags::STATEMENT) => true,
        _ => used.is_only_used(2),
    };
    local.is_some_and(|own| own.uses().all(|used| used.function() == made.function() && stays_here(used)))
}

/// The same method, or a package's of the same name on the same type.
fn is_the_same_call(one: Expr<'_>, other: Expr<'_>) -> bool {
    let owner = |call: Expr<'_>| call.receiver().map(|own| own.type_of().map_or(own.name(), |own| own.name).to_owned());
    one.kind() == other.kind()
        && match (one.target(), other.target()) {
            (None, None) => owner(one) == owner(other) && one.written() == other.written(),
            (one, other) => one.map(|own| own.function) == other.map(|own| own.function),
        }
}
