use super::catches::{best_effort, is_unexplained_catch_all};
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
    quiet: "a comment in or right above it, a specific exception type, a `when` filter, tests and migrations. Listed as dropped: \
            cleaning up, handling another failure, logging, probing by reflection or in the registry, properties and static \
            constructors, a member whose name (`Try…`, `Is…`, `…OrDefault`) or documentation promises only an attempt, \
            and an attempt that another one follows.",
    kinds: &["catch_clause"],
    check,
};

fn check<'a>(clause: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let is_empty = clause.field("body")?.children().all(|statement| statement.is("empty_statement"));
    if is_empty && is_unexplained_catch_all(clause) {
        let message = "This `catch` swallows every exception and leaves no trace of the failure";
        let exemption =
            best_effort(clause).or_else(|| has_fallback(clause).then_some("the code after it is the fallback"));
        check.report(clause, clause.child("catch")?, message).exempt(exemption).only_if(|lookup| !lookup.runs_once());
    }
    Some(())
}

/// One way of several: the attempt returns, and what follows tries something else.
fn has_fallback(clause: Node<'_>) -> bool {
    let Some(attempt) = clause.parent() else { return false };
    let returns = attempt.field("body").is_some_and(|body| body.subtree().any(|node| node.is("return_statement")));
    let is_in_loop = attempt.parent().and_then(Node::parent).is_some_and(|outer| outer.is("foreach_statement"));
    let mut rest =
        attempt.parent().into_iter().flat_map(Node::children).filter(|next| next.line() > attempt.end_line());
    returns
        && (is_in_loop
            || rest
                .any(|next| next.subtree().any(|node| node.is("invocation_expression") || node.is("throw_statement"))))
}
