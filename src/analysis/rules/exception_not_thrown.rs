use super::{Check, Node, Rule, Search, Severity, Shipped, anywhere};

pub const RULE: Rule = Rule {
    id: "exception-not-thrown",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &["S3984", "CA1806"],
    cwe: &[390],
    summary: "An exception is created and not thrown.",
    why: "The check that it belongs to has no effect, and the code goes on with the bad value.",
    fix: "Add `throw`.",
    bad: r#"void Take(int count) { if (count < 0) new ArgumentException("count"); }"#,
    good: r#"void Take(int count) { if (count < 0) throw new ArgumentException("count"); }"#,
    quiet: "a constructor that is itself under test, in a lambda that is passed to an assertion.",
    search: Search::Syntax { kinds: &["object_creation_expression"], check, confirm: anywhere },
};

fn check<'a>(creation: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    creation.parent()?.of_kind("expression_statement")?;
    let name = creation.field("type")?.simple_name();
    let is_under_test = creation
        .function()
        .and_then(Node::passed_to)
        .is_some_and(|call| call.name.contains("Throw") || call.is_on("Assert"));
    if name.ends_with("Exception") && !is_under_test {
        check.report(creation, creation, format!("This `{name}` is created and never thrown"));
    }
    Some(())
}
