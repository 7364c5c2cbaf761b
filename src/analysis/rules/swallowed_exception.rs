use super::catches::{confirm, is_unexplained_catch_all};
use super::{Check, Node, Rule, Search, Severity, Shipped};

pub const RULE: Rule = Rule {
    id: "swallowed-exception",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["CA1031", "S2221", "S2486"],
    cwe: &[390],
    summary: "Every exception is turned into a default value.",
    why: "The caller cannot tell a failure from an empty result, and the cause is not recorded anywhere.",
    fix: "Catch only the exception you expect, or log it before returning.",
    bad: "User Find(int id) { try { return Load(id); } catch { return default; } }",
    good: "User Find(int id) { try { return Load(id); } catch (FileNotFoundException) { return null; } }",
    quiet: "what `empty-catch` is quiet about, and a `false` where success is `true`. It is a note unless the `try` \
        writes to a database. In a whole application it is a note once it has shipped.",
    search: Search::Syntax { kinds: &["catch_clause"], check, confirm },
};

fn check<'a>(clause: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let mut statements = clause.field("body")?.children();
    let returned = statements.next().filter(|_| statements.next().is_none())?.of_kind("return_statement")?;
    let value = returned.children().next().map(Node::bare);
    if !value.is_none_or(is_default) || !is_unexplained_catch_all(clause) {
        return None;
    }
    let result = value.map_or("a silent return".into(), |value| check.quote(value));
    let message =
        format!("Every exception becomes {result}, so a failure looks like a normal result and leaves no trace");
    let attempt = clause.parent()?;
    let exemption = reports_success(attempt).then_some("its result says whether it worked");
    check.report(clause, clause.child("catch")?, message).exempt(exemption);
    Some(())
}

/// Whether the `try` ends in `return true`, so that `false` tells the caller of the failure. Awaited work
/// does not count: it usually fails because a service is down, and then somebody needs the cause.
fn reports_success(attempt: Node<'_>) -> bool {
    let last = attempt.field("body").and_then(|body| body.children().last());
    last.is_some_and(|last| last.is("return_statement") && last.children().any(|value| value.text() == "true"))
        && !attempt.subtree().any(|node| node.is("await_expression"))
}

fn is_default(value: Node<'_>) -> bool {
    matches!(value.text(), "null" | "false" | "0" | "\"\"" | "[]")
        || value.is("default_expression")
        || value.as_call().map_or(value.simple_name(), |call| call.name) == "Empty"
        || (value.is("object_creation_expression")
            && value.field_text("type").starts_with("List<")
            && value.text().ends_with("()"))
}
