use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::secrets::words_of;
use crate::analysis::semantics::{Expr, Kind, framework};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "unit-mismatch",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[682],
    summary: "An argument is named for one unit, and its parameter for another. Always a lead.",
    why: "A time-out or a size is then wrong by a factor of 60 or 1,000.",
    fix: "Convert the value, or pass a `TimeSpan`.",
    bad: "Task Wait(int seconds) => Task.Delay(seconds);",
    good: "Task Wait(int seconds) => Task.Delay(seconds * 1000);",
    quiet: "a value that is worked out, or is no number.",
    search: Search::Bodies { kinds: &[Kind::Call, Kind::New], check },
};

const UNITS: [(&str, &str); 10] = [
    ("ticks", "ticks"),
    ("milliseconds", "ms millis milliseconds"),
    ("seconds", "sec secs seconds"),
    ("minutes", "mins minutes"),
    ("hours", "hours"),
    ("days", "days"),
    ("bytes", "bytes"),
    ("kilobytes", "kb kilobytes"),
    ("megabytes", "mb megabytes"),
    ("gigabytes", "gb gigabytes"),
];

pub fn unit_of(name: &str) -> Option<&'static str> {
    let name = Some(name).filter(|own| own.ends_with(['s', 'S', 'c', 'b', 'B']))?;
    let words = words_of(&name.replace("illiSec", "illisec"));
    // A rate, such as `TicksPerSecond`, is in neither unit.
    let last = words.last().filter(|_| !words.iter().any(|word| word == "per"))?;
    UNITS.iter().find(|(_, spellings)| framework::is_among(last, spellings)).map(|(unit, _)| *unit)
}

/// For a method of the framework.
pub fn unit_taken_by(call: Expr<'_>) -> Option<&'static str> {
    match call.name() {
        "Delay" | "Sleep" | "CancelAfter" => Some("milliseconds"),
        name => unit_of(name).filter(|_| name.starts_with("From") || name.starts_with("Add")),
    }
}

fn check<'a>(call: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    for argument in call.arguments().filter(|own| matches!(own.kind(), Kind::Local | Kind::Name | Kind::Member)) {
        let Some(given) = unit_of(argument.name()) else { continue };
        let wanted = match call.target() {
            Some(target) => target.parameter_for(call, argument).and_then(|own| unit_of(own.name())),
            None => unit_taken_by(call),
        };
        if let Some(wanted) = wanted.filter(|own| {
            *own != given
                && argument.has_type(|own| framework::is_integer(own.name) || framework::is_fraction(own.name))
        }) {
            let question = format!(
                "{} is named for {given}, and `{}` takes {wanted}. Does it hold {wanted} all the same?",
                argument.quote(),
                call.name()
            );
            found.add(
                argument,
                format!("{} is in {given}, and `{}` takes {wanted}", argument.quote(), call.name()),
                Verdict::lead(question),
            );
        }
    }
    Some(())
}
