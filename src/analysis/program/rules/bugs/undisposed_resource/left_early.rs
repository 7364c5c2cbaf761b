//! A file or a connection that is closed by hand, and only if all goes well on the way there.

use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Verdict};
use crate::analysis::semantics::{Expr, Flags, Kind};

pub fn check<'a>(made: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let holder = made.variable().filter(|own| !own.has(Flags::USING) && TABLE.opens.matches(made))?;
    let closes = |used: &Expr<'a>| used.accessed().is_some_and(|own| matches!(own.verb(), "Close" | "Dispose"));
    let closing = holder.uses().find(closes).filter(|_| made.target().is_none())?;
    let is_in_a_finally = |used: Expr<'a>| used.ancestors().any(|outer| outer.is(Kind::Finally));
    let is_its_own = holder.uses().all(|used| !is_in_a_finally(used) && (closes(&used) || used.is_only_used(2)));
    let opened = match made.name().ends_with("Connection") {
        true => holder.uses().filter_map(Expr::accessed).find(|own| own.verb() == "Open")?,
        false => made,
    };
    let is_on_the_way = |exit: &Expr<'a>| {
        exit.is(Kind::Return)
            && opened.precedes(*exit)
            && exit.precedes(closing)
            && made.can_reach(*exit)
            && !exit.guards().iter().any(|guard| guard.null().is_some_and(|own| own.declaration() == Some(holder)))
    };
    let exit = holder.parent().filter(|_| is_its_own)?.own_code().take(2_000).find(is_on_the_way);
    let (when, verdict) = match exit {
        Some(exit) => {
            ("the member returns early", Verdict::fault_until_shipped(found.app).with(exit, "this leaves first"))
        }
        // A query fails now and then, and each failure takes a connection from the pool.
        None if made.name().ends_with("Connection") => ("anything before its closing throws", Verdict::note()),
        None => return None,
    };
    found.add(made, format!("{} stays open when {when}", made.quote()), verdict.with(closing, "it is closed here"));
    Some(())
}
