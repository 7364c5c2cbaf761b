use super::{Check, Node, Rule, Search, Severity, Shipped, in_product};
use crate::analysis::syntax::Locals;

pub const RULE: Rule = Rule {
    id: "disposed-return",
    severity: Severity::Error,
    once_shipped: Shipped::IsANote,
    equivalents: &["S2997"],
    cwe: &[672],
    summary: "An object is returned from its own `using`.",
    why: "The caller gets it already disposed.",
    fix: "Remove the `using`, and let the caller dispose it.",
    bad: r#"Stream Open() { using var file = File.OpenRead("a"); return file; }"#,
    good: r#"Stream Open() { return File.OpenRead("a"); }"#,
    quiet: "returning a member of the object, and `DataTable`, `DataSet` and `MemoryStream` as such, which keep \
        their data when they are disposed; and test code.",
    search: Search::Syntax { kinds: &["return_statement"], check, confirm: in_product },
};

fn check<'a>(statement: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let name = statement.children().next()?.bare();
    let returns = statement.function()?.field("returns").map_or("", Node::simple_name);
    if is_disposed_on_return(name, &check.locals) && !matches!(returns, "DataTable" | "DataSet" | "MemoryStream") {
        check.report(statement, name, format!("`{}` is disposed before the caller gets it", name.text()));
    }
    Some(())
}

/// Whether a name is a variable that a `using` of the same function declares.
pub fn is_disposed_on_return<'a>(name: Node<'a>, locals: &Locals<'a>) -> bool {
    let declared = name
        .of_kind("identifier")
        .and_then(|name| locals.declaration(name))
        .filter(|declared| declared.function() == name.function());
    let statement = declared.and_then(|declared| declared.of_kind("variable_declarator")?.parent()?.parent());
    statement.is_some_and(|statement| statement.child("using").is_some())
}
