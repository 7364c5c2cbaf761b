use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::semantics::{Flags, Kind};
use crate::analysis::syntax::shapes::returns_task;

pub const RULE: Rule = Rule {
    id: "null-task",
    severity: Severity::Error,
    once_shipped: Shipped::IsANote,
    equivalents: &["S4586", "VSTHRD114", "MA0022", "RCS1210"],
    cwe: &[476],
    summary: "A method returns null in place of a task.",
    why: "Awaiting it throws a `NullReferenceException`.",
    fix: "Return `Task.CompletedTask`, or `Task.FromResult` of null.",
    bad: "Task<User> Find(int id) { return null; }",
    good: "Task<User> Find(int id) { return Task.FromResult<User>(null); }",
    quiet: "a return type of `Task?`, async methods, the returns of a nested lambda, and test code.",
    search: Search::Syntax {
        kinds: &["null_literal", "default_expression", "conditional_access_expression"],
        check,
        confirm,
    },
};

fn check<'a>(null: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let passes_it_on = |outer: &Node<'_>| {
        matches!(
            outer.kind(),
            "conditional_expression"
                | "switch_expression_arm"
                | "switch_expression"
                | "parenthesized_expression"
                | "postfix_unary_expression"
        )
    };
    let returned = null.ancestors().find(|outer| !passes_it_on(outer))?;
    if !matches!(returned.kind(), "return_statement" | "arrow_expression_clause") {
        return None;
    }
    let function = null.function().filter(|function| !function.has_modifier("async") && returns_task(*function))?;
    let verb = if null.is("conditional_access_expression") { "can return" } else { "returns" };
    let message = format!("`{}` {verb} null in place of a task, so awaiting it throws", function.field_text("name"));
    check.report(returned, null, message).about(null);
    Some(())
}

fn confirm<'a>(null: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    let is_a_result =
        !null.and_ancestors().take_while(|outer| !outer.is(Kind::Return)).any(|own| own.has(Flags::CONDITION));
    let task = null.function()?.written_type().filter(|own| own.is_framework(&["Task"]) && !own.is_nullable);
    (is_a_result && task.is_some() && !null.is_test()).then(Verdict::fault)
}
