use super::{Check, Node, Rule, Search, Severity, Shipped, anywhere};

pub const RULE: Rule = Rule {
    id: "nan-comparison",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &["CA2242", "S2688", "MA0082"],
    cwe: &[1077],
    summary: "A number is compared with NaN.",
    why: "NaN is not equal to anything, itself included, so the result never changes.",
    fix: "Use `double.IsNaN`.",
    bad: "bool Missing(double value) => value == double.NaN;",
    good: "bool Missing(double value) => double.IsNaN(value);",
    quiet: "the pattern `is double.NaN`, which works.",
    search: Search::Syntax { kinds: &["binary_expression"], check, confirm: anywhere },
};

fn check<'a>(comparison: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let is_nan = |(owner, name): (Node<'_>, Node<'_>)| {
        name.text() == "NaN" && matches!(owner.simple_name(), "double" | "float" | "Double" | "Single" | "Half")
    };
    let nan = comparison.children().find(|side| side.as_access().is_some_and(is_nan))?;
    let outcome = match comparison.field_text("operator") {
        "!=" => "true",
        "==" | "<" | ">" | "<=" | ">=" => "false",
        _ => return None,
    };
    check.report(comparison, nan, format!("This comparison with NaN is always {outcome}"));
    Some(())
}
