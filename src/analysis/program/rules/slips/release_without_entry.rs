use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Flags, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "release-without-entry",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &[],
    cwe: &[667],
    summary: "A wait that can fail is inside the `try` whose `finally` releases.",
    why: "A caller that is cancelled or times out gives back a slot that it never took. Two callers then get in at \
        once, or `Release` throws.",
    fix: "Wait before the `try`, and enter it only when the wait succeeded.",
    bad: "async Task Run(CancellationToken stop) { try { await gate.WaitAsync(stop); Work(); } finally { gate.Release(); } }",
    good: "async Task Run(CancellationToken stop) { await gate.WaitAsync(stop); try { Work(); } finally { gate.Release(); } }",
    quiet: "a wait with neither a token nor a time limit, one that is repeated until it succeeds, and a release under \
        a condition.",
    search: Search::Bodies { kinds: &[Kind::Finally], check },
};

fn check<'a>(finally: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let is_a_release = |own: &Expr<'a>| own.is(Kind::Call) && matches!(own.name(), "Release" | "ReleaseMutex");
    let release = finally.own_code().find(|own| is_a_release(own) && own.always_runs_in(finally))?;
    let (gate, guarded) = (release.receiver()?, finally.parent()?.child(0)?);
    let wait = guarded
        .own_code()
        .find(|own| matches!(own.verb(), "Wait" | "WaitOne") && own.receiver().is_some_and(|own| own.is_same(gate)))?;
    let can_fail = wait.argument(0).is_some_and(|own| {
        !own.is(Kind::Default) && !matches!(own.name(), "None" | "Infinite" | "InfiniteTimeSpan" | "-")
    });
    let is_repeated =
        wait.ancestors().any(|own| own.has(Flags::CONDITION) && own.parent().is_some_and(|own| own.is(Kind::Loop)));
    if can_fail && !is_repeated {
        let message = format!(
            "When `{}` is cancelled or times out, {} gives back what was never taken",
            wait.name(),
            release.quote()
        );
        found.add(wait, message, Verdict::fault().with(release, "it is released here"));
    }
    Some(())
}
