use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::semantics::Kind;

pub const RULE: Rule = Rule {
    id: "unsafe-lock",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["CA2002", "S2551", "S2445", "MA0064"],
    cwe: &[412],
    summary: "A lock is taken on something that other code can lock, or that nobody else can.",
    why: "A type or a string is shared by the whole process, so unrelated code can deadlock on it. A new object \
        is shared with nobody, so the lock protects nothing. `this` can be locked by any caller, and is reported \
        as a note.",
    fix: "Lock on a private readonly field.",
    bad: "void Add() { lock (new object()) { count++; } }",
    good: "readonly object gate = new(); void Add() { lock (gate) { count++; } }",
    quiet: "`this` in a type that is not public, or in a test.",
    search: Search::Syntax { kinds: &["lock_statement"], check, confirm },
};

fn check<'a>(statement: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let target = statement.parts().nth(1)?.bare();
    // A local that a lambda captures can be shared after all.
    let declared_here = target
        .of_kind("identifier")
        .and_then(|name| check.locals.declaration(name))
        .is_some_and(|declared| declared.function() == statement.function());
    let is_used_elsewhere = || {
        statement.member().subtree().filter(|node| node.is("identifier") && node.text() == target.text()).count() > 2
    };
    let value = check.locals.initial_value(target).filter(|_| declared_here && !is_used_elsewhere()).unwrap_or(target);
    let message = match value.kind() {
        "object_creation_expression" | "implicit_object_creation_expression" => {
            "Each call locks an object of its own, so this lock keeps nobody out"
        }
        "typeof_expression" => "A type is shared by the whole process, so unrelated code can take this lock too",
        "string_literal" => "Equal string literals are one object, so unrelated code can take this lock too",
        "this" if statement.owner()?.has_modifier("public") => {
            "Any caller can lock this object too, and so deadlock with it"
        }
        _ => return None,
    };
    check.report(target, target, message);
    Some(())
}

fn confirm<'a>(target: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    // The other locks do keep callers out, and only might be shared.
    let is_useless = target.origin().is(Kind::New);
    (is_useless || !target.is_test()).then(|| Verdict::fault_if(is_useless))
}
