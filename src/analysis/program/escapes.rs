//! Failures that nothing catches on a thread with no caller. One file at a time does not show that.

use rustc_hash::FxHashSet;

use crate::analysis::app::App;
use crate::analysis::flow::TABLE;
use crate::analysis::flow::threads::started_by;
use crate::analysis::semantics::{Expr, Flags, Kind};

/// How many calls are visited on the way out through the callers.
const VISITS: usize = 40;

pub struct Escape<'a> {
    pub failure: Expr<'a>,
    /// The function that it leaves last.
    pub top: Expr<'a>,
    pub harm: &'static str,
}

/// For each member among some lines, its first such failure.
pub fn among<'a>(file: Expr<'a>, is_wanted: impl Fn(u32) -> bool, app: &App) -> Vec<Escape<'a>> {
    let can_fail = |own: &Expr<'a>| {
        let is_fixed = || own.argument(0).is_some_and(|given| given.is_constant());
        matches!(own.kind(), Kind::Call | Kind::New)
            && is_wanted(own.line())
            && TABLE.fails.matches(*own)
            && !is_fixed()
    };
    let mut all: Vec<Escape<'a>> = file.subtree().filter(can_fail).filter_map(|own| way_out(own, app)).collect();
    all.dedup_by_key(|own| own.failure.member());
    all
}

fn way_out<'a>(failure: Expr<'a>, app: &App) -> Option<Escape<'a>> {
    let (mut pending, mut seen) = (vec![failure], FxHashSet::default());
    for next in 0..VISITS {
        let code = *pending.get(next)?;
        let Some(top) = code.function().filter(|own| !is_caught(code) && seen.insert(*own)) else { continue };
        match harm_of_leaving(top) {
            Some(harm) => return Some(Escape { failure, top, harm }),
            // Whoever is given a lambda may be there to catch what it throws.
            None if top.is(Kind::Lambda) => {
                pending.extend(top.passed_to().filter(|call| {
                    app.find_within(*call, 1, |own| own.is(Kind::Catch) && !call.contains(own)).is_none()
                }))
            }
            None => pending.extend(app.callers(top)),
        }
    }
    None
}

fn is_caught(code: Expr<'_>) -> bool {
    let catches = |own: Expr<'_>| own.is(Kind::Try) && own.children_of(Kind::Catch).next().is_some();
    let mut within = code.and_ancestors().take_while(|own| !own.is_function());
    within.any(|own| own.is(Kind::Block) && own.parent().is_some_and(catches))
}

fn harm_of_leaving(function: Expr<'_>) -> Option<&'static str> {
    let is_a_handler = || function.parent().is_some_and(|own| own.is_named(Kind::Assign, "+="));
    // A task that is kept in a local, returned or passed on is awaited there.
    let is_handed_on = |start: &Expr<'_>| {
        matches!(start.name(), "Run" | "StartNew")
            && !start.has(Flags::STATEMENT)
            && !start.parent().is_some_and(|own| own.is(Kind::Assign))
    };
    match started_by(function).filter(|own| !is_handed_on(own)).map(Expr::name) {
        Some("Run" | "StartNew") => Some("a task that then ends unnoticed"),
        Some(_) => Some("a callback on another thread"),
        None if function.has(Flags::CONSTRUCTOR) && function.has(Flags::STATIC) => Some("a static constructor"),
        None if function.has(Flags::ASYNC) && (function.has_type(|own| own.name == "void") || is_a_handler()) => {
            Some("an `async void`")
        }
        None => None,
    }
}
