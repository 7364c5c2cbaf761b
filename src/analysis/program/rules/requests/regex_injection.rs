use crate::analysis::flow::{Piece, TABLE};
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict, flows};
use crate::analysis::secrets::says_one_of;
use crate::analysis::semantics::{Expr, Kind};
use crate::analysis::taint;
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "regex-injection",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["CA3012", "S2631"],
    cwe: &[1333],
    summary: "A request decides a regular expression.",
    why: "A stray bracket makes it throw, and a crafted pattern keeps a core busy for hours.",
    fix: "Pass the text through `Regex.Escape`.",
    bad: r#"void Map(WebApplication app) => app.MapGet("/", (string name) => Regex.IsMatch("catalog", name));"#,
    good: r#"void Map(WebApplication app) => app.MapGet("/", (string name) => Regex.IsMatch("catalog", Regex.Escape(name)));"#,
    quiet: "a request's text as the input, escaped text, and a match with a time limit. It is a lead where a test \
        that code cannot judge lies on the way, or where the value is stored in between. What only a privileged \
        caller can send is taken to be a setting. It is a note for a pattern that is put together with any \
        other object's text unescaped.",
    search: Search::Afar { kinds: &[Kind::Call, Kind::New], check },
};

fn check<'a>(sink: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let is_limited = |own: Expr<'a>| own.has_type(|own| own.name == "TimeSpan") || own.mentions("NonBacktracking");
    // An instance has its pattern already.
    let is_a_class =
        |own: Expr<'a>| (own.is(Kind::Name) || own.is_named(Kind::Member, "Regex")) && own.field().is_none();
    let is_on_an_instance = || sink.receiver().is_some_and(|own| !is_a_class(own));
    if !TABLE.regex.sinks.matches(sink) || is_on_an_instance() || sink.arguments().any(is_limited) {
        return None;
    }
    let before = found.findings.kept.len();
    flows::report(sink, &TABLE.regex, "this pattern", "it can make the match throw or run for hours", found);
    let is_open = found.findings.kept.len() == before && found.wants_leads() && !sink.runs_once();
    let pieces = TABLE.regex.sinks.values(sink).first().filter(|_| is_open)?.pieces();
    let is_put_together = pieces.len() > 1;
    let text = pieces.into_iter().filter_map(Piece::hole).find(|own| is_put_together && is_plain_text(*own, found))?;
    let message =
        format!("{} is put into this pattern unescaped, so a `(` or a `+` in it is taken as syntax", text.quote());
    found.add(sink, message, Verdict::note());
    Some(())
}

/// A text that varies, and is not called a pattern.
fn is_plain_text<'a>(value: Expr<'a>, found: &Found<'a>) -> bool {
    let is_called_one = |own: Expr<'a>| says_one_of("pattern|regex|regexp|expression|escaped", own.name());
    value.has_type(|own| own.name == "string")
        && !value.chain().any(is_called_one)
        && taint::open_text(value, &TABLE.regex, found.app).is_some()
}
