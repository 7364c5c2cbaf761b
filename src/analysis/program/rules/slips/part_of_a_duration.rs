use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Rule, Search, Verdict};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "part-of-a-duration",
    severity: Severity::Warning,
    equivalents: &[],
    cwe: &[682],
    summary: "One part of a `TimeSpan`, such as `Seconds`, is used as the whole.",
    why: "A part starts again from 0 as the duration grows: 90 seconds have 30 `Seconds` and no `Milliseconds`.",
    fix: "Use the `Total…` property.",
    bad: "bool IsStale(DateTime seen) => (DateTime.UtcNow - seen).Minutes > 5;",
    good: "bool IsStale(DateTime seen) => (DateTime.UtcNow - seen).TotalMinutes > 5;",
    quiet: "a member that also uses another part or a total, and a span that is not the time between two others, unless its seconds are handed on.",
    search: Search::Bodies { kinds: &[Kind::Member], check },
};

/// Each with the duration at which it starts again.
const PARTS: [(&str, &str); 4] =
    [("Milliseconds", "second"), ("Seconds", "minute"), ("Minutes", "hour"), ("Hours", "day")];

fn check<'a>(part: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let (_, period) = PARTS.iter().find(|(name, _)| *name == part.name())?;
    let span = part.receiver()?;
    let is_another_part = |own: Expr<'a>| {
        let is_a_part = PARTS.iter().any(|(name, _)| *name == own.name()) || own.name() == "Days";
        own.is(Kind::Member) && own.name() != part.name() && (is_a_part || own.name().starts_with("Total"))
    };
    // `span.Hours > 0` picks a format.
    let asks_for_any = part.parent()?.children().any(|own| own.is_literal("0") || own.is_literal("1"));
    if (is_measured(span) || is_a_limit(part, span)) && !asks_for_any && !part.member().subtree().any(is_another_part) {
        let message =
            format!("`{}` is only one part of {}, and starts again from 0 each {period}", part.name(), span.quote());
        found.add(part, message, Verdict::fault());
    }
    Some(())
}

/// The time between two others, which nothing keeps short.
fn is_measured(span: Expr<'_>) -> bool {
    let made = span.origin();
    made.is_named(Kind::Binary, "-") || made.is_named(Kind::Call, "Subtract") || made.is_named(Kind::Member, "Elapsed")
}

/// A time-out or a delay is handed on in seconds or less. Hours and minutes may be those of a time of day.
fn is_a_limit(part: Expr<'_>, span: Expr<'_>) -> bool {
    let is_handed_on = part.passed_to().is_some_and(|call| !TABLE.logs.matches(call))
        || part.parent().is_some_and(|own| own.as_setting().is_some());
    let is_within_its_range = |made: Expr<'_>| {
        made.name().strip_prefix("From") == Some(part.name())
            && made.argument(0).and_then(Expr::number).is_some_and(|own| own < 60.0)
    };
    matches!(part.name(), "Seconds" | "Milliseconds")
        && is_handed_on
        && span.has_type(|own| own.is_framework(&["TimeSpan"]))
        && !is_within_its_range(span.field().and_then(Expr::value).unwrap_or(span).origin())
}
