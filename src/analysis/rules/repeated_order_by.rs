use super::{Check, Node, Rule, Search, Severity, Shipped, in_product};

pub const RULE: Rule = Rule {
    id: "repeated-order-by",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["S3169", "MA0030"],
    cwe: &[],
    summary: "`OrderBy` follows `OrderBy`.",
    why: "The second sort replaces the first as the main order, and a database drops the first altogether.",
    fix: "Use `ThenBy` for the second key.",
    bad: "object Sort(IQueryable<User> users) => users.OrderBy(u => u.Last).OrderBy(u => u.First);",
    good: "object Sort(IQueryable<User> users) => users.OrderBy(u => u.Last).ThenBy(u => u.First);",
    quiet: "sorts with another operator between them, such as `Take`, a key that is a column's name, and test code.",
    search: Search::Syntax { kinds: &["invocation_expression"], check, confirm: in_product },
};

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let second = node.as_call().filter(|call| matches!(call.name, "OrderBy" | "OrderByDescending"))?;
    let first = second
        .receiver?
        .as_call()
        .filter(|call| matches!(call.name, "OrderBy" | "OrderByDescending" | "ThenBy" | "ThenByDescending"))?;
    // LINQ takes a function for the key. The query builders that take a column's name add to the order.
    second.arguments().next().filter(|key| !key.kind().contains("string_literal"))?;
    let message = format!("This `{}` overrides the `{}` before it", second.name, first.name);
    check.report(node, second.name_node, message);
    Some(())
}
