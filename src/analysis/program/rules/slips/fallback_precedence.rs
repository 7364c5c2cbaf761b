use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Flags, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "fallback-precedence",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &[],
    cwe: &[783],
    summary: "`??` is written as if it bound before the operator beside it.",
    why: "It binds last. So `a ?? 0 + b` adds `b` only when `a` is null, and `\"x\" + a ?? \"none\"` never falls back.",
    fix: "Put the value and its fallback in parentheses.",
    bad: "int Next(int? last) => last ?? 0 + 1;",
    good: "int Next(int? last) => (last ?? 0) + 1;",
    quiet: "a fallback that is a sum in its own right, and an empty fallback after a joined text, which changes \
        nothing.",
    search: Search::Bodies { kinds: &[Kind::Binary], check },
};

fn check<'a>(choice: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let (value, fallback) = (choice.child(0).filter(|_| choice.name() == "??")?, choice.child(1)?);
    let is_bare = |own: &Expr<'a>| own.is(Kind::Binary) && !own.has(Flags::PARENTHESIZED);
    let is_empty = |own: Expr<'a>| own.number() == Some(0.0) || own.constant_text().is_some_and(|own| own.is_empty());
    let message = if is_bare(&value) && value.name() == "+" && value.has_type(|own| own.name == "string") {
        // An exception always has a message.
        let last = value.child(1).filter(|own| !is_empty(fallback) && own.name() != "Message")?;
        format!("`+` binds before `??`, and a joined text is never null, so {} has no fallback", last.quote())
    } else {
        // Nobody writes `0 + b` or `false || b` for its own sake.
        let first = std::iter::successors(Some(fallback), |own| own.child(0)).take_while(is_bare).last()?;
        let operand = first.child(0)?;
        let is_idle = match first.name() {
            "+" | "*" | "/" | "-" => is_empty(operand),
            // `false && b` is a constant condition.
            "||" => operand.is(Kind::Bool),
            "&&" => operand.is_literal("true"),
            _ => false,
        };
        let (operator, rest) = (first.name(), first.child(1).filter(|_| is_idle)?.quote());
        format!("`{operator}` binds before `??`, so {rest} counts only when {} is null, if at all", value.quote())
    };
    found.add(choice, message, Verdict::fault());
    Some(())
}
