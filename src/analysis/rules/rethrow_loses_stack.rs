use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::semantics::Flags;
use crate::analysis::syntax::shapes::is_function;

pub const RULE: Rule = Rule {
    id: "rethrow-loses-stack",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["CA2200", "S3445", "MA0027"],
    cwe: &[],
    summary: "A caught exception is thrown again by name.",
    why: "`throw ex;` restarts the stack trace, so the log no longer shows where the failure happened.",
    fix: "Write `throw;`.",
    bad: "void Save() { try { Write(); } catch (IOException e) { Log(e); throw e; } }",
    good: "void Save() { try { Write(); } catch (IOException e) { Log(e); throw; } }",
    quiet: "an exception that is wrapped in a new one, and a variable that was assigned another. It is a note \
        under `#if`, which is mostly for the debugger.",
    search: Search::Syntax { kinds: &["throw_statement"], check, confirm },
};

fn check<'a>(statement: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let name = statement.children().next()?.of_kind("identifier")?;
    let clause =
        statement.ancestors().take_while(|outer| !is_function(*outer)).find(|outer| outer.is("catch_clause"))?;
    let is_assigned = |node: Node<'_>| node.is("assignment_expression") && node.field_text("left") == name.text();
    if clause.child("catch_declaration")?.field_text("name") == name.text() && !clause.subtree().any(is_assigned) {
        check.report(
            statement,
            statement,
            format!("`throw {};` replaces the stack trace of the original failure", name.text()),
        );
    }
    Some(())
}

fn confirm<'a>(statement: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    Some(Verdict::fault_if(!statement.has(Flags::SOME_BUILDS)))
}
