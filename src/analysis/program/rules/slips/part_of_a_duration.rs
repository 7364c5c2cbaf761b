use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "part-of-a-duration",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &[],
    cwe: &[682],
    summary: "One part of a `TimeSpan`, such as `Seconds`, is used as the whole.",
    why: "A part starts again from 0 as the duration grows: 90 seconds have 30 `Seconds` and no `Milliseconds`.",
    fix: "Use the `Total…` property.",
    bad: "bool IsStale(DateTime seen) => (DateTime.UtcNow - seen).Minutes > 5;",
    good: "bool IsStale(DateTime seen) => (DateTime.UtcNow - seen).TotalMinutes > 5;",
    quiet: "a span of which another part or a total is used too, and a span that is not the time between two others, \
        unless its seconds are handed on.",
    search: Search::Bodies { kinds: &[Kind::Member], check },
};

/// Each with the duration at which it starts again.
const PARTS: [(&str, &str); 4] =
    [("Milliseconds", "second"), ("Seconds", "minute"), ("Minutes", "hour"), ("Hours", "day")];

fn check<'a>(part: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let (_, period) = PARTS.iter().find(|(name, _)| *name == part.name())?;
    let span = part.receiver()?;
    (is_measured(span) || is_a_limit(part, span)).then_some(())?;
    // `span.Hours > 0` picks a format, and `span.Seconds % 2` blinks.
    let user = part.parent()?;
    let picks_one = user.parent().is_some_and(|own| own.is(Kind::Conditional)) && user.name().starts_with('>');
    let wants_the_part = picks_one || user.name() == "%" || user.children().any(|own| own.is_literal("0"));
    if !wants_the_part && !has_company(part, span) {
        let message =
            format!("`{}` is only one part of {}, and starts again from 0 each {period}", part.name(), span.quote());
        found.add(part, message, Verdict::fault());
    }
    Some(())
}

/// Its member uses another part or a total, or a sibling uses another part of the same span.
fn has_company(part: Expr<'_>, span: Expr<'_>) -> bool {
    let (member, written) = (part.member(), span.code(4));
    let parts = PARTS.iter().map(|(name, _)| *name).chain(["Days"]);
    let is_beside =
        |other: Expr<'_>| member.contains(other) || other.receiver().is_some_and(|own| own.code(4) == written);
    let mut others = parts
        .clone()
        .filter(|name| *name != part.name())
        .flat_map(|name| member.parent().unwrap_or(member).named(name).take(50));
    others.any(|own| own.is(Kind::Member) && is_beside(own))
        || parts.into_iter().any(|name| member.mentions(&format!("Total{name}")))
}

/// The time between two others, which nothing keeps short.
fn is_measured(span: Expr<'_>) -> bool {
    let made = span.origin();
    // A time of day, or a zone's offset.
    let is_within_a_day =
        made.child(1).is_some_and(|own| own.name() == "Date") || made.children().all(|own| own.name().ends_with("Now"));
    (made.is_named(Kind::Binary, "-") && !is_within_a_day)
        || made.is_named(Kind::Call, "Subtract")
        || made.is_named(Kind::Member, "Elapsed")
}

/// A time-out or a delay is handed on in seconds or less. Hours and minutes may be those of a time of day.
fn is_a_limit(part: Expr<'_>, span: Expr<'_>) -> bool {
    let is_handed_on =
        part.passed_to().is_some_and(|call| !TABLE.logs.matches(call) && !call.name().ends_with("Format"))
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
