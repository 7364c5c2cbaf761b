use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::semantics::Kind;
use crate::text::count;

pub const RULE: Rule = Rule {
    id: "format-argument-missing",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &["CA2241", "S2275"],
    cwe: &[685],
    summary: "A format string refers to an argument that is not there.",
    why: "It throws a `FormatException` when it runs, often on an error path that no test reaches.",
    fix: "Pass the argument, or use an interpolated string.",
    bad: r#"string Greet(string name) => string.Format("Hello {0} {1}", name);"#,
    good: r#"string Greet(string first, string last) => $"Hello {first} {last}";"#,
    quiet: "a format that is not a literal, and a single argument that may be an array.",
    search: Search::Syntax { kinds: &["invocation_expression"], check, confirm },
};

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let call = node.as_call().filter(|call| match call.name {
        "Format" => call.is_on("string") || call.is_on("String"),
        "AppendFormat" => true,
        "Write" | "WriteLine" => call.is_on("Console") && call.arguments().count() > 1,
        _ => false,
    })?;
    let arguments: Vec<Node<'a>> = call.arguments().collect();
    // A culture may come first.
    let is_culture = |argument: &Node<'_>| argument.text().contains("Culture") && !argument.is("string_literal");
    let (format, values) = arguments[usize::from(arguments.first().is_some_and(is_culture))..].split_first()?;
    let text = format.string_content()?.replace("{{", "");
    let position = |hole: &str| hole.split(['}', ':', ',']).next()?.trim().parse::<usize>().ok();
    let highest = text.split('{').skip(1).filter_map(position).max().filter(|highest| *highest >= values.len())?;

    let message = format!("The format uses `{{{highest}}}` and gets {}, so it throws", count(values.len(), "argument"));
    check.report(node, *format, message);
    Some(())
}

fn confirm<'a>(call: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    let values: Vec<Expr<'a>> = call.arguments().skip_while(|own| !own.is(Kind::Text)).skip(1).collect();
    let may_be_many =
        values.len() == 1 && !values[0].has_type(|own| !matches!(own.name, "Array" | "object" | "ReadOnlySpan"));
    (!call.is_test() && !may_be_many).then(Verdict::fault)
}
