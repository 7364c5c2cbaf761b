use super::catches::{confirm, is_unexplained_catch_all};
use super::fallbacks::fallback;
use super::{Check, Node, Rule, Search, Severity, Shipped};

pub const RULE: Rule = Rule {
    id: "empty-catch",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["S2486", "S108", "CA1031", "RCS1075"],
    cwe: &[390],
    summary: "Every exception is caught, and nothing is done.",
    why: "The program goes on as if the work had succeeded, and the failure leaves no trace.",
    fix: "Catch only the exception you expect, or log it. If ignoring it is right, say why in a comment.",
    bad: "void Save() { try { Write(); } catch { } }",
    good: "void Save() { try { Write(); } catch (IOException e) { Log(e); } }",
    quiet: "a comment in or right above it, a specific exception type, a `when` filter, migrations, and tests unless \
        it hides an assertion. Listed as dropped: cleaning up, handling another failure, and an attempt that another one \
        follows or whose outcome is tested. It is a note unless the `try` writes to a database. \
        In a whole application it is a note once it has shipped.",
    search: Search::Syntax { kinds: &["catch_clause"], check, confirm },
};

fn check<'a>(clause: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let is_empty = clause.field("body")?.children().all(|statement| statement.is("empty_statement"));
    if is_empty && is_unexplained_catch_all(clause) {
        let message = "This `catch` swallows every exception and leaves no trace of the failure";
        let exemption = fallback(clause.parent()?);
        check.report(clause, clause.child("catch")?, message).exempt(exemption);
    }
    Some(())
}
