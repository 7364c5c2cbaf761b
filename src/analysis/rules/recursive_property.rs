use super::{Check, Node, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "recursive-property",
    severity: Severity::Error,
    equivalents: &["CA2011", "S2190"],
    summary: "A property uses itself where it should use its field.",
    why: "It calls itself until the stack overflows, which ends the process and cannot be caught.",
    fix: "Use the backing field.",
    bad: "string name; string Name { get { return Name; } }",
    good: "string name; string Name { get { return name; } }",
    quiet: "`base.X`, `other.X`, `nameof(X)`, a use under a condition, and explicit interface members.",
    kinds: &["property_declaration"],
    check,
};

fn check<'a>(property: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let name = property.field("name").filter(|_| property.child("explicit_interface_specifier").is_none())?.text();
    let is_itself = |node: &Node<'_>| {
        node.simple_name() == name && node.as_access().map_or(node.is("identifier"), |(owner, _)| owner.is("this"))
    };
    let accessors = property.field("accessors").into_iter().flat_map(Node::children);
    for accessor in accessors.chain([property]) {
        let Some(body) = accessor.field("body").or(accessor.child("arrow_expression_clause")) else { continue };
        let is_getter = accessor == property || accessor.field_text("name") == "get";
        // Only what always runs: the statements before the first one that could branch.
        let is_plain = |statement: &Node<'_>| matches!(statement.kind(), "return_statement" | "expression_statement");
        let statements: Vec<Node<'a>> =
            if body.is("block") { body.children().take_while(is_plain).collect() } else { vec![body] };
        let recursion = statements.into_iter().find_map(|statement| {
            let expression = statement.children().next()?;
            let used =
                if is_getter { expression } else { expression.of_kind("assignment_expression")?.field("left")? };
            Some(used).filter(is_itself)
        });
        if let Some(used) = recursion {
            check.report(used, used, format!("`{name}` calls itself here, until the stack overflows"));
        }
    }
    Some(())
}
