//! Any disposable object that a member makes for its own use. It does harm where that is done again and again.

use crate::analysis::flow::TABLE;
use crate::analysis::flow::threads::other_thread;
use crate::analysis::rules::{Found, Verdict};
use crate::analysis::semantics::{Expr, Flags, Kind};

pub fn check<'a>(made: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    if !found.wants_leads() || !leaks(made) || made.runs_once() {
        return None;
    }
    // One question does for a function.
    let function = made.function().filter(|own| !own.is_top_level() && own.name() != "Main")?;
    let mut all = function.own_code().filter(|own| leaks(*own));
    all.next().filter(|first| *first == made)?;
    let verdict = repeater(made, found).map_or(Verdict::note(), |(cause, when)| {
        let question = format!("{} is made {when}, and never disposed. Does nothing pile up?", made.quote());
        Verdict::lead(question).or_a_note_in(found.app).with(cause, "this repeats it")
    });
    let verdict = all.take(8).fold(verdict, |verdict, other| verdict.with(other, "nor is this disposed"));
    found.add(made, format!("{} is never disposed", made.quote()), verdict);
    Some(())
}

fn leaks(made: Expr<'_>) -> bool {
    let variable = made.local_that_takes_it().filter(|own| !own.has(Flags::ITEM));
    let is_lent = || made.passed_to().is_some_and(|call| TABLE.borrows.matches(call));
    let is_local =
        variable.map_or(made.is(Kind::New) && (made.accessed().is_some() || is_lent()), |own| !own.has(Flags::USING));
    let uses = || variable.into_iter().flat_map(Expr::uses).chain(variable.is_none().then_some(made));
    // A timer, a watcher or a window that is not modal goes on working after the member has ended.
    let is_a_window = || made.has_type(|own| own.extends(|name| name == "Form"));
    let is_modal = || uses().filter_map(Expr::accessed).any(|own| own.name().starts_with("ShowDialog"));
    let goes_on =
        |access: Expr<'_>| access.name() == "Show" || access.parent().is_some_and(|outer| outer.name() == "+=");
    // What wraps another object holds only what that does.
    let is_wrapped =
        |given: Expr<'_>| given.is_path() && (made.name().starts_with("Stream") || given.origin().makes_a_disposable());
    is_local
        && uses().next().is_some()
        && made.makes_a_disposable()
        && (!is_a_window() || is_modal())
        && uses().all(|used| used.is_only_used(2) && !used.accessed().is_some_and(goes_on))
        && !TABLE.calls_back.matches(made)
        && !(made.is(Kind::New) && made.argument(0).is_some_and(is_wrapped))
}

/// Why some code runs often: a loop, a request, a timer or a repaint.
fn repeater<'a>(code: Expr<'a>, found: &Found<'a>) -> Option<(Expr<'a>, &'static str)> {
    let statements =
        code.and_ancestors().take_while(|outer| !outer.is(Kind::Function)).filter(|own| own.has(Flags::STATEMENT));
    let a_loop = statements.filter_map(Expr::parent).find(|outer| matches!(outer.kind(), Kind::Loop | Kind::ForEach));
    let a_request = || Some(code.index.at(found.app.public_request_path(code, 2)?.0.place));
    let a_timer = || other_thread(code).filter(|own| matches!(own.name(), "Timer" | "Elapsed"));
    let is_for_painting =
        |own: &Expr<'a>| own.has_type(|own| own.name.contains("Paint") || own.name.starts_with("Draw"));
    (a_loop.map(|own| (own, "in a loop")))
        .or_else(|| Some((a_request()?, "for each request")))
        .or_else(|| Some((a_timer()?, "on a timer")))
        .or_else(|| Some((code.member().parameters().find(is_for_painting)?, "for each repaint")))
}
