use super::{Check, Node, Rule, Search, Severity, Shipped, in_product};

pub const RULE: Rule = Rule {
    id: "identical-branches",
    severity: Severity::Info,
    once_shipped: Shipped::IsANote,
    equivalents: &["S3923", "MA0140"],
    cwe: &[1164],
    summary: "Every branch of a condition does the same.",
    why: "The condition decides nothing, so one branch was probably copied and not changed.",
    fix: "Change the branch that should differ, or remove the condition.",
    bad: "int Fee(bool member) => member ? 5 : 5;",
    good: "int Fee(bool member) => member ? 0 : 5;",
    quiet: "an `if` without a final `else`, empty branches, branches with comments or `#if` in them, and test \
        code.",
    search: Search::Syntax { kinds: &["if_statement", "conditional_expression"], check, confirm: in_product },
};

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let first =
        node.field("consequence").filter(|_| node.role() != "alternative" || node.is("conditional_expression"))?;
    let mut rest = node.field("alternative")?;
    while rest.is("if_statement") {
        rest.field("consequence").filter(|branch| branch.same_code(first))?;
        rest = rest.field("alternative")?;
    }
    let is_empty = first.is("block") && first.is_leaf();
    if rest.same_code(first)
        && !is_empty
        && !node.tree.has_comment_in(first.range().start..rest.range().end)
        && !node.text().contains("#if")
    {
        let condition = node.field("condition")?;
        let message = format!("Every branch is the same, so {} decides nothing", check.quote(condition));
        check.report(node, condition, message);
    }
    Some(())
}
