use super::{Check, Node, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "empty-catch",
    severity: Severity::Warning,
    equivalents: &["S2486", "S108", "CA1031", "RCS1075"],
    summary: "Every exception is caught, and nothing is done.",
    why: "The program goes on as if the work had succeeded, and the failure leaves no trace.",
    fix: "Catch only the exception you expect, or log it. If ignoring it is right, say why in a comment.",
    bad: "void Save() { try { Write(); } catch { } }",
    good: "void Save() { try { Write(); } catch (IOException e) { Log(e); } }",
    quiet: "a block with a comment in it, a specific exception type, a `when` filter, and test code.",
    kinds: &["catch_clause"],
    check,
};

fn check<'a>(clause: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let body = clause.field("body")?;
    if catches_everything(clause) && body.children().all(|statement| statement.is("empty_statement")) && !is_explained(clause) {
        check.report(clause, clause.child("catch")?, "This `catch` swallows every exception and leaves no trace of the failure").only_if(|lookup| !lookup.is_test());
    }
    Some(())
}

pub fn catches_everything(clause: Node<'_>) -> bool {
    let caught = clause.child("catch_declaration").and_then(|declaration| declaration.field("type"));
    clause.child("catch_filter_clause").is_none() && caught.is_none_or(|caught| caught.simple_name() == "Exception")
}

/// A comment says why, or an `#if` holds code for another build. A marker that asks to ignore the
/// finding is no explanation: it has to be counted as the suppression that it is.
pub fn is_explained(clause: Node<'_>) -> bool {
    let text = clause.text();
    (clause.tree.has_comment_in(clause.range()) && !text.contains("sterling-ignore") && !text.contains("NOSONAR")) || text.contains("#if")
}
