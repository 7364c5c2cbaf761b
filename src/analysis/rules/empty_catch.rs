use super::best_effort::best_effort;
use super::catches::is_unexplained_catch_all;
use super::fallbacks::fallback;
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
    quiet: "a comment in or right above it, a specific exception type, a `when` filter, tests and migrations. Listed \
        as dropped, each with its reason: cleaning up, shutting down or handling another failure; logging, progress, \
        caches, painting and half-typed text; probing the machine or by reflection; adding an index or a column; \
        properties and static constructors; a member whose name (`Try…`, `Is…`, `…OrDefault`), comments or \
        documentation promise only an attempt; an attempt that another one follows, or whose outcome is tested; and \
        converting a value that has a default.",
    kinds: &["catch_clause"],
    check,
};

fn check<'a>(clause: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let is_empty = clause.field("body")?.children().all(|statement| statement.is("empty_statement"));
    if is_empty && is_unexplained_catch_all(clause) {
        let message = "This `catch` swallows every exception and leaves no trace of the failure";
        let exemption = best_effort(clause).or_else(|| fallback(clause.parent()?));
        check.report(clause, clause.child("catch")?, message).exempt(exemption).only_if(|lookup| !lookup.runs_once());
    }
    Some(())
}
