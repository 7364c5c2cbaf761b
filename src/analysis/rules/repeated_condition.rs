use super::{Check, Node, Rule, Search, Severity, Shipped, anywhere};

pub const RULE: Rule = Rule {
    id: "repeated-condition",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["S1862"],
    cwe: &[570],
    summary: "An `else if` repeats an earlier condition.",
    why: "Its branch can never run.",
    fix: "Correct the condition that was copied.",
    bad: "int Rate(int kind) { if (kind == 1) return 5; else if (kind == 1) return 7; return 0; }",
    good: "int Rate(int kind) { if (kind == 1) return 5; else if (kind == 2) return 7; return 0; }",
    quiet: "conditions with calls or other side effects.",
    search: Search::Syntax { kinds: &["if_statement"], check, confirm: anywhere },
};

fn check<'a>(statement: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let condition = statement.field("condition")?;
    let earlier_ifs =
        std::iter::successors(Some(statement), |link| link.parent().filter(|_| link.role() == "alternative"))
            .skip(1)
            .take(200);
    let conditions = earlier_ifs.filter_map(|link| link.field("condition"));
    let first = conditions.take_while(|earlier| earlier.is_pure()).find(|earlier| earlier.same_code(condition))?;
    check.report(
        condition,
        condition,
        format!("This branch never runs: {} is already tested above", check.quote(first)),
    );
    Some(())
}
