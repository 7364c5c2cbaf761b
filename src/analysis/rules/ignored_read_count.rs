use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::syntax::shapes::starts_with_word;

pub const RULE: Rule = Rule {
    id: "ignored-read-count",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["CA2022", "S2674"],
    cwe: &[252],
    summary: "The count that `Stream.Read` returns is ignored.",
    why: "A read may return fewer bytes than were asked for, and the rest of the buffer is then stale.",
    fix: "Use `ReadExactly`, or loop on the count.",
    bad: "void Load(Stream data, byte[] header) { data.Read(header, 0, header.Length); }",
    good: "void Load(Stream data, byte[] header) { data.ReadExactly(header); }",
    quiet: "`MemoryStream`, a private method's parameter in a type that creates one, \
            a receiver that is not known to be a stream, and test code. A read after a check of the stream's \
            `Length`, or in a test of a format such as `IsGzip`, is listed as dropped. It is a note for a file or a plain `Stream`.",
    search: Search::Syntax { kinds: &["expression_statement"], check, confirm },
};

fn check<'a>(statement: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let expression = statement.children().next()?;
    let awaited = expression.of_kind("await_expression").and_then(|waiting| waiting.children().next());
    let call = awaited
        .unwrap_or(expression)
        .without_configure_await()
        .as_call()
        .filter(|call| matches!(call.name, "Read" | "ReadAsync"))?;
    let stream = call.receiver.filter(|_| call.arguments().next().is_some())?;
    // A private helper most likely gets the stream that its own type fills in memory.
    let is_parameter = check.locals.declaration(stream).is_some_and(|declared| declared.is("parameter"));
    if is_parameter
        && statement.member().has_modifier("private")
        && statement.owner()?.text().contains("new MemoryStream")
    {
        return None;
    }
    let length = format!("{}.Length", stream.text());
    let mut conditions = statement.preceding_in(statement.member()).filter(|node| node.is("if_statement"));
    let exemption = conditions
        .any(|test| test.field_text("condition").contains(&length))
        .then_some("the stream's length was checked")
        .or(sniffs(statement.member()).then_some("it tests a format, and a short read fails that test"));
    let message = format!("`{}` may read fewer bytes than asked for, and its count is ignored", call.name);
    check.report(statement, call.name_node, message).exempt(exemption);
    Some(())
}

fn confirm<'a>(statement: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    let stream = statement.unawaited().receiver().filter(|_| !statement.is_test())?;
    let stream = stream.origin().type_of().or_else(|| stream.type_of()).filter(|own| may_read_short(own.name))?;
    // A local file all but always fills the buffer, and a plain `Stream` is mostly a file or in memory.
    Some(Verdict::fault_if(!matches!(stream.name, "FileStream" | "Stream")))
}

/// The streams of COM and WinRT are no `Stream`, and give their count another way.
fn may_read_short(stream: &str) -> bool {
    let is_foreign = ["IStream", "IInputStream", "IRandomAccessStream"].iter().any(|name| stream.ends_with(name));
    stream.ends_with("Stream") && !stream.contains("Memory") && !is_foreign
}

fn sniffs(member: Node<'_>) -> bool {
    ["Is", "Detect", "Sniff", "Probe"].iter().any(|verb| starts_with_word(member.field_text("name"), verb))
}
