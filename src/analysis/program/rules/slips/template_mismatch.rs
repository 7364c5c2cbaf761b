use crate::analysis::app::App;
use crate::analysis::flow::Piece;
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::framework::is_among;
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;
use crate::text::count;

pub const RULE: Rule = Rule {
    id: "template-mismatch",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["CA2017", "S3457", "S6668"],
    cwe: &[685],
    summary: "A message's holes do not match its arguments, in number or in order.",
    why: "An argument without a hole is dropped, and an exception takes its stack trace with it. With too few \
        arguments, Microsoft's logger throws.",
    fix: "Give each value a hole, and pass an exception before the template.",
    bad: r#"void Fail(ILogger log, Exception error) => log.LogError("Saving failed", error);"#,
    good: r#"void Fail(ILogger log, Exception error) => log.LogError(error, "Saving failed");"#,
    quiet: "a logger other than Microsoft's and Serilog's, a template that is not written out, and a single argument \
        that may be an array. It is a note for an unused argument of `string.Format` or the console, other than an \
        exception. In a whole application a value that is left out is a note once it has shipped, and so is an \
        exception that is thrown on or logged below a warning.",
    search: Search::Bodies { kinds: &[Kind::Call], check },
};

fn check<'a>(call: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let style = Style::of(call)?;
    let is_a_preface = |own: &Expr<'a>| {
        is_an_exception(*own)
            || own.name().ends_with("Culture")
            || own.has_type(|own| is_among(own.name, "EventId int"))
    };
    let mut arguments = call.written_arguments().skip_while(is_a_preface);
    let (template, values) = (arguments.next()?, arguments.collect::<Vec<_>>());
    if values.is_empty() || values.iter().any(|own| own.is(Kind::Labelled)) || call.target().is_some() {
        return None;
    }
    // A wrapper hands on its caller's template and values.
    let holes =
        holes_of(template).filter(|_| !matches!(values[..], [only] if only.has_type(|own| own.name == "Array")))?;
    let numbers: Option<Vec<usize>> = holes.iter().map(|hole| hole.parse().ok()).collect();
    let unused = match (style, &numbers) {
        (Style::Format | Style::Serilog, Some(numbers)) => (0..values.len()).find(|own| !numbers.contains(own)),
        (Style::Format, None) => return None,
        _ => Some(holes.len()),
    };
    let may_be_many = values.len() == 1 && !values[0].has_type(|own| own.name != "object");
    let (message, verdict) = if let Some(lost) = unused.and_then(|position| values.get(position)) {
        left_out(*lost, template, style, found.app)?
    } else if holes.len() > values.len() && !may_be_many && (style == Style::Microsoft || numbers.is_none()) {
        let harm = if style == Style::Microsoft { "logging it throws" } else { "the last stays empty" };
        let (holes, values) = (count(holes.len(), "hole"), count(values.len(), "value"));
        (format!("The template has {holes} and gets {values}, so {harm}"), Verdict::fault())
    } else {
        (crossed(&holes, &values)?, Verdict::fault())
    };
    found.add(call, message, verdict);
    Some(())
}

fn left_out<'a>(lost: Expr<'a>, template: Expr<'a>, style: Style, app: &App) -> Option<(String, Verdict)> {
    let is_whole =
        |own: Expr<'a>| own.accessed().is_none_or(|access| matches!(access.name(), "ToString" | "StackTrace"));
    let is_in_the_text = template.origin().subtree().any(|own| own.is_same(lost) && is_whole(own));
    let is_given_before = template.earlier().any(|own| own.is_same(lost));
    // A text that the member is given may have holes of its own.
    let is_handed_in = |own: Expr<'a>| {
        own.declaration().is_some_and(|own| own.is(Kind::Parameter) && own.has_type(|own| own.name == "string"))
    };
    let may_have_a_hole = !is_an_exception(lost) && template.origin().children().any(is_handed_in);
    if may_have_a_hole || is_in_the_text || is_given_before || lost.is(Kind::Null) || lost.is_literal("") {
        return None;
    }
    let start = format!("The message has no hole for {}, so", lost.quote());
    // One that was never thrown has no stack trace.
    if !is_an_exception(lost) || lost.origin().is(Kind::New) {
        // A format mostly keeps an argument that its text once had a use for.
        let verdict = if style == Style::Format { Verdict::note() } else { Verdict::fault_until_shipped(app) };
        return Some((format!("{start} that is left out"), verdict));
    }
    let is_expected = ["Trace", "Verbose", "Debug", "Information"]
        .iter()
        .any(|level| template.passed_to().is_some_and(|call| call.name().ends_with(level)));
    let caught = lost.ancestors().find(|outer| outer.is(Kind::Catch));
    let is_thrown_on = caught.is_some_and(|own| own.own_code().any(|own| own.is(Kind::Throw)));
    let verdict = Verdict::fault_until_shipped_unless(!is_expected && !is_thrown_on, app);
    Some((format!("{start} the exception's stack trace is left out"), verdict))
}

/// Two values that are each named like the other's hole.
fn crossed(holes: &[String], values: &[Expr<'_>]) -> Option<String> {
    let is_for = |value: usize, hole: usize| {
        let (value, hole) = (values[value], holes[hole].trim_start_matches(['@', '$']));
        let with_its_owner = value.receiver().map(|own| format!("{}{}", own.name(), value.name()));
        [value.name()].into_iter().chain(with_its_owner.as_deref()).any(|own| own.eq_ignore_ascii_case(hole))
    };
    let size = holes.len().min(values.len()).min(16);
    let mut pairs = (0..size).flat_map(|one| (one + 1..size).map(move |other| (one, other)));
    let (one, other) = pairs.find(|&(one, other)| is_for(one, other) && is_for(other, one) && !is_for(one, one))?;
    let (first, second) = (values[one].quote(), values[other].quote());
    Some(format!(
        "Holes are filled in order, so {first} is logged as `{}` and {second} as `{}`",
        holes[one], holes[other]
    ))
}

/// Who fills the holes.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// In order, whatever they are called.
    Microsoft,
    /// In order, unless all are numbers.
    Serilog,
    /// By their numbers.
    Format,
}

impl Style {
    fn of(call: Expr<'_>) -> Option<Self> {
        let (style, owners): (_, &[&str]) = match call.name() {
            "LogTrace" | "LogDebug" | "LogInformation" | "LogWarning" | "LogError" | "LogCritical" => {
                (Self::Microsoft, &["ILogger"])
            }
            "Verbose" | "Debug" | "Information" | "Warning" | "Error" | "Fatal"
                if call.index.opens("Serilog", call.file()) =>
            {
                (Self::Serilog, &["ILogger", "Log"])
            }
            "Format" => (Self::Format, &["string"]),
            "AppendFormat" => (Self::Format, &["StringBuilder"]),
            "Write" | "WriteLine" => (Self::Format, &["Console"]),
            _ => return None,
        };
        call.argument(1).and(call.receiver())?.has_type(|own| own.is_framework(owners)).then_some(style)
    }
}

fn is_an_exception(value: Expr<'_>) -> bool {
    value.has_type(|own| !own.guessed && own.extends(|name| name.ends_with("Exception")))
}

fn is_an_exceptions_text(value: Expr<'_>) -> bool {
    matches!(value.name(), "Message" | "StackTrace" | "ToString") && value.receiver().is_some_and(is_an_exception)
}

/// Their names, if all of the template that can have one is written out.
fn holes_of(template: Expr<'_>) -> Option<Vec<String>> {
    let written = Some(template.origin()).filter(|own| !own.is(Kind::Local))?;
    let mut text = String::new();
    for piece in written.pieces() {
        match piece {
            // Here `{{Name}}` is a hole.
            Piece::Text(own) if own.contains("{{") && written.subtree().any(|own| own.is(Kind::Interpolated)) => {
                return None;
            }
            Piece::Text(own) => text.push_str(own),
            Piece::Hole(value) if value.parent()?.is(Kind::Interpolated) || is_an_exceptions_text(value) => {}
            Piece::Hole(_) => return None,
        }
    }
    let text = text.replace("{{", "");
    let holes = text.split('{').skip(1).map(|part| Some(part.split_once('}')?.0.split([':', ',']).next()?.into()));
    holes.collect()
}
