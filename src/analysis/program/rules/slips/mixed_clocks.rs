use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "mixed-clocks",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &[],
    cwe: &[682],
    summary: "A local time is compared with a time in UTC.",
    why: "`DateTime` ignores the zone when it compares or subtracts, so the result is wrong by the machine's offset.",
    fix: "Use `DateTime.UtcNow` on both sides.",
    bad: "bool IsOld(FileInfo file) => file.LastWriteTimeUtc < DateTime.Now.AddDays(-1);",
    good: "bool IsOld(FileInfo file) => file.LastWriteTimeUtc < DateTime.UtcNow.AddDays(-1);",
    quiet: "a `DateTimeOffset`, which knows its zone, and a time whose name does not tell its clock.",
    search: Search::Bodies { kinds: &[Kind::Binary], check },
};

enum Clock {
    Local,
    Utc,
}

fn check<'a>(test: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let (left, right) =
        (test.child(0).filter(|_| matches!(test.name(), "<" | "<=" | ">" | ">=" | "-"))?, test.child(1)?);
    // Two readings of the present differ by the offset, which may be what is wanted.
    let is_the_present = |side: Expr<'a>| side.name().ends_with("Now");
    (!is_the_present(left) || !is_the_present(right)).then_some(())?;
    let (local, utc) = match (clock_of(left)?, clock_of(right)?) {
        (Clock::Local, Clock::Utc) => (left, right),
        (Clock::Utc, Clock::Local) => (right, left),
        _ => return None,
    };
    if ![local, utc].iter().any(|side| side.has_type(|own| own.name == "DateTimeOffset")) {
        let message =
            format!("{} is in UTC and {} is local, so this is wrong by the zone's offset", utc.quote(), local.quote());
        found.add(test, message, Verdict::fault());
    }
    Some(())
}

/// A time through any steps that keep its zone, as `start.AddDays(1)` does.
fn unshifted(time: Expr<'_>) -> Expr<'_> {
    let keeps_it = |own: &Expr<'_>| match own.kind() {
        Kind::Call => own.name().starts_with("Add"),
        Kind::Member => matches!(own.name(), "Value" | "Date"),
        _ => false,
    };
    let before = |own: &_| Some(*own).filter(keeps_it).and_then(|own: Expr<'_>| own.child(0)).map(Expr::origin);
    std::iter::successors(Some(time.origin()), before).take(8).last().unwrap_or(time)
}

fn clock_of(time: Expr<'_>) -> Option<Clock> {
    let source = unshifted(time);
    let is_of = |owner: &str| source.receiver().is_some_and(|own| own.name() == owner);
    match source.name() {
        _ if is_of("DateTimeOffset") => None,
        "Now" | "Today" if is_of("DateTime") => Some(Clock::Local),
        "LastWriteTime" | "CreationTime" if source.receiver()?.has_type(|own| own.name == "FileInfo") => {
            Some(Clock::Local)
        }
        "GetLastWriteTime" | "GetCreationTime" if is_of("File") => Some(Clock::Local),
        "UtcNow" if is_of("DateTime") => Some(Clock::Utc),
        "UtcDateTime" | "ToUniversalTime" | "LastWriteTimeUtc" | "CreationTimeUtc" | "GetLastWriteTimeUtc" => {
            Some(Clock::Utc)
        }
        // A package's time of such a name is mostly a `DateTimeOffset`.
        name if name.ends_with("Utc") || name.starts_with("utc") => {
            (source.is_path() && source.has_type(|own| own.name == "DateTime")).then_some(Clock::Utc)
        }
        _ => None,
    }
}
