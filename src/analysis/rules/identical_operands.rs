use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};

pub const RULE: Rule = Rule {
    id: "identical-operands",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["S1764", "CS1718"],
    cwe: &[480],
    summary: "Both sides of an operator are the same.",
    why: "The result is fixed or redundant, so one side was almost certainly meant to be something else.",
    fix: "Correct the side that was copied.",
    bad: "bool Same(Point a, Point b) => a.X == b.X && a.Y == a.Y;",
    good: "bool Same(Point a, Point b) => a.X == b.X && a.Y == b.Y;",
    quiet: "`+`, `*` and shifts; calls, which may give two results; literals; `x != x` on floating-point numbers; \
        and test code.",
    search: Search::Syntax { kinds: &["binary_expression"], check, confirm },
};

fn check<'a>(expression: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let operator = expression.field_text("operator");
    let (left, right) = (expression.field("left")?, expression.field("right")?);
    if matches!(operator, "+" | "*" | "<<" | ">>" | ">>>") {
        return None;
    }
    // In `a && b && a`, the repeat may be any earlier link of the chain.
    let continues = |node: &Node<'_>| {
        matches!(operator, "&&" | "||") && node.is("binary_expression") && node.field_text("operator") == operator
    };
    let chain = std::iter::successors(Some(left), |node| Some(*node).filter(continues)?.field("left")).take(32);
    chain
        .filter_map(|link| if continues(&link) { link.field("right") } else { Some(link) })
        .find(|earlier| earlier.same_code(right))?;
    if !expression.is_pure() || right.kind().ends_with("_literal") {
        return None;
    }
    check.report(right, right, format!("{} is on both sides of `{operator}`", check.quote(right)));
    Some(())
}

fn confirm<'a>(operand: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    let tests_for_nan = matches!(operand.parent()?.name(), "==" | "!=")
        && operand.has_type(|own| matches!(own.name, "double" | "float"));
    (!operand.is_test() && !tests_for_nan).then(Verdict::fault)
}
