use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::semantics::Kind;

pub const RULE: Rule = Rule {
    id: "date-format",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[],
    summary: "A date's format has a letter in the wrong case.",
    why: "`mm` is minutes and `MM` the month, `hh` counts to 12 and `HH` to 24, and `YYYY` and `DD` are printed as \
        they are.",
    fix: "Write the date as `yyyy-MM-dd`, and the time as `HH:mm:ss.fff`.",
    bad: r#"string Stamp(DateTime time) => time.ToString("yyyy-mm-dd");"#,
    good: r#"string Stamp(DateTime time) => time.ToString("yyyy-MM-dd");"#,
    quiet: "a text that is not seen to be used as one of .NET's formats, a `TimeSpan`'s format, and `hh` where the \
        member has `tt`. `hh` is a note once it has shipped.",
    search: Search::Syntax { kinds: &["string_literal", "interpolation_format_clause"], check, confirm },
};

const LONGEST_FORMAT: usize = 60;

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let text =
        Some(node.text()).filter(|own| own.len() < LONGEST_FORMAT && (own.contains("mm") || own.contains("MM")))?;
    let format = match in_a_hole(text) {
        Some(format) => format,
        None => text.trim_start_matches(['@', ':']).trim_matches('"'),
    };
    let slip = slip_in(&specifiers(format), || {
        ["tt\"", "tt}", "PM\"", "pm\""].iter().any(|own| node.member().text().contains(own))
    })?;
    let whole = node.of_kind("string_literal").or_else(|| node.parent()?.parent())?;
    let message = format!("In `{}`, {slip}", format.replace('`', "'"));
    // A time that is twelve hours off is mostly only read by people, who have lived with it.
    check.report(node, node, message).about(whole).only_if_new(slip.starts_with("`hh`"));
    Some(())
}

/// The first format in a text for `string.Format`, as in `{0:yyyy}`.
fn in_a_hole(text: &str) -> Option<&str> {
    let mut holes = text.split('{').skip(1).filter_map(|rest| rest.split('}').next()?.split_once(':'));
    holes.find(|(position, _)| position.parse::<u8>().is_ok()).map(|(_, format)| format)
}

/// Each run of one letter or of backslashes, outside quotes.
fn specifiers(format: &str) -> Vec<&[u8]> {
    let runs = format.split('\'').step_by(2).flat_map(|part| part.as_bytes().chunk_by(|one, other| one == other));
    runs.filter(|run| run[0].is_ascii_alphabetic() || run[0] == b'\\').collect()
}

fn slip_in(runs: &[&[u8]], has_a_designator: impl Fn() -> bool) -> Option<String> {
    let has = |letters: &[u8]| runs.iter().any(|run| letters.contains(&run[0]));
    let is_at = |position: Option<usize>, letters: &[u8]| {
        position.and_then(|own| runs.get(own)).is_some_and(|run| letters.contains(&run[0]))
    };
    runs.iter().enumerate().find_map(|(position, run)| {
        let follows = |letters: &[u8]| is_at(position.checked_sub(1), letters);
        let precedes = |letters: &[u8]| is_at(Some(position + 1), letters);
        let wrong = match *run {
            b"mm" if has(b"y") && (follows(b"yd") || precedes(b"yd")) && !follows(b"Hh\\") && !has(b"M") => {
                "the minutes, and not the month"
            }
            b"MM" if follows(b"Hh") && !precedes(b"yd") => "the month, and not the minutes",
            b"YYYY" | b"YY" | b"DD" | b"SS" | b"SSS" => "no specifier, and is printed as it is",
            // A `TimeSpan` escapes its separators, and its `hh` counts to 24.
            b"hh" if precedes(b"m") && has(b"yM") && !has(b"t") && !has_a_designator() => {
                "the hour from 1 to 12, and nothing tells the morning from the evening"
            }
            _ => return None,
        };
        Some(format!("`{}` is {wrong}", String::from_utf8_lossy(run)))
    })
}

fn confirm<'a>(format: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    let is_applied = |used: Expr<'a>| {
        used.passed_to().is_some_and(|call| matches!(call.name(), "ToString" | "ParseExact" | "TryParseExact"))
    };
    let kept = format.parent().filter(|outer| outer.is(Kind::Field));
    let is_a_format = format.is(Kind::Interpolated)
        || format.is(Kind::Text) && in_a_hole(format.name()).is_some()
        || kept.map_or_else(|| format.places_of_use(), Expr::member_uses).into_iter().any(is_applied);
    (is_a_format && !format.is_test()).then(Verdict::fault)
}
