use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "handler-not-removed",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["S3244", "MA0085"],
    cwe: &[401],
    summary: "An event's handler is removed by a new lambda, or is added again in `Dispose`.",
    why: "Each lambda is another delegate, so `-=` finds nothing to remove. The handler goes on running, and keeps \
        its object alive.",
    fix: "Add and remove the same method, or a delegate that is kept in a field.",
    bad: "void Stop(Feed feed) { feed.Changed -= (_, _) => Refresh(); }",
    good: "void Stop(Feed feed) { feed.Changed -= OnChanged; }",
    quiet: "a lambda that is kept in a variable.",
    search: Search::Bodies { kinds: &[Kind::Assign], check },
};

fn check<'a>(change: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let (event, handler) = (change.child(0)?, change.child(1)?);
    match change.name() {
        "-=" if handler.of_kind(Kind::New).and_then(|own| own.argument(0)).unwrap_or(handler).is(Kind::Lambda) => {
            let message = format!("This lambda is a new delegate, so nothing is removed from {}", event.quote());
            found.add(change, message, Verdict::fault());
        }
        "+=" if change.function()?.verb() == "Dispose" && handler.method_group().is_some() => {
            let mut elsewhere = change.member().parent()?.named("+=");
            let first = elsewhere.find(|own| own.member() != change.member() && own.is_same(change))?;
            let message =
                format!("`Dispose` adds {} to {} again, in place of removing it", handler.quote(), event.quote());
            found.add(change, message, Verdict::fault().with(first, "it is first added here"));
        }
        _ => {}
    }
    Some(())
}
