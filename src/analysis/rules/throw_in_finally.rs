use super::{Check, Node, Rule, Search, Severity, Shipped, in_product};
use crate::analysis::syntax::shapes::is_function;

pub const RULE: Rule = Rule {
    id: "throw-in-finally",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["CA2219", "S1163", "MA0072"],
    cwe: &[584],
    summary: "A `finally` block throws.",
    why: "If the `try` block has failed too, its exception is replaced and lost.",
    fix: "Move the check after the `try` statement, or log and go on.",
    bad: "void Save() { try { Write(); } finally { if (!Close()) throw new IOException(); } }",
    good: r#"void Save() { try { Write(); } finally { if (!Close()) Log("still open"); } }"#,
    quiet: "an exception that is caught inside the same block, a bare `throw;`, and test code.",
    search: Search::Syntax { kinds: &["throw_statement", "throw_expression"], check, confirm: in_product },
};

fn check<'a>(throw: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    // A bare `throw;` passes on what the clean-up itself threw.
    throw.children().next()?;
    let is_guarded = |block: Node<'_>| {
        block.role() == "body" && block.parent().is_some_and(|parent| parent.child("catch_clause").is_some())
    };
    throw
        .ancestors()
        .take_while(|outer| !is_function(*outer) && !is_guarded(*outer))
        .find(|outer| outer.is("finally_clause"))?;
    let message = "Throwing in `finally` replaces any exception that is already on its way";
    check.report(throw, throw.child("throw")?, message);
    Some(())
}
