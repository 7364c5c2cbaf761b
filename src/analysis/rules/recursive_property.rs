use super::{Check, Expr, Found, Kind, Node, Rule, Search, Severity, Shipped, Verdict};

pub const RULE: Rule = Rule {
    id: "recursive-property",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &["CA2011", "S2190"],
    cwe: &[674],
    summary: "A property uses itself where it should use its field.",
    why: "It calls itself until the stack overflows, which ends the process and cannot be caught.",
    fix: "Use the backing field.",
    bad: "string name; string Name { get { return Name; } }",
    good: "string name; string Name { get { return name; } }",
    quiet: "`base.X`, `other.X`, `nameof(X)`, a use under a condition, and explicit interface members.",
    search: Search::Syntax {
        kinds: &["property_declaration", "indexer_declaration", "event_declaration"],
        check,
        confirm,
    },
};

fn check<'a>(property: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    if property.child("explicit_interface_specifier").is_some() {
        return None;
    }
    let name = property.field("name").map_or("this[]", Node::text);
    let keys = || property.field("parameters").into_iter().flat_map(Node::children).map(|own| own.field_text("name"));
    let is_itself = |node: Node<'a>| match node.kind() {
        "element_access_expression" => {
            let given = node.field("subscript").into_iter().flat_map(Node::children).map(Node::text);
            node.field_text("expression") == "this" && given.eq(keys())
        }
        "member_access_expression" => node.simple_name() == name && node.field_text("expression") == "this",
        // `Color Color => Color.Red` means the type.
        "identifier"
            if node.role() == "expression" && property.field("type").is_some_and(|own| own.simple_name() == name) =>
        {
            false
        }
        "identifier" => {
            node.text() == name && !matches!(node.role(), "name" | "type") && check.locals.declaration(node).is_none()
        }
        _ => false,
    };
    let accessors = property.field("accessors").into_iter().flat_map(Node::children);
    let mut recursions = Vec::new();
    for accessor in accessors.chain([property]) {
        let Some(body) = accessor.field("body").or(accessor.child("arrow_expression_clause")) else { continue };
        let is_getter = accessor == property || accessor.field_text("name") == "get";
        let is_set = |node: Node<'a>| {
            node.role() == "left" && node.parent().is_some_and(|outer| outer.is("assignment_expression"))
        };
        let is_stepped_back = |node: Node<'a>| {
            let operator = node.parent().map_or("", |outer| outer.field_text("operator"));
            matches!((accessor.field_text("name"), operator), ("add", "-=") | ("remove", "+="))
        };
        let mut always = always_run(body);
        recursions
            .extend(always.find(|node| is_itself(*node) && is_set(*node) != is_getter && !is_stepped_back(*node)));
    }
    for used in recursions {
        check.report(used, used, format!("`{name}` calls itself here, until the stack overflows"));
    }
    Some(())
}

/// A type or a method may have the property's name too.
fn confirm<'a>(used: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    (matches!(used.kind(), Kind::Name | Kind::Member | Kind::Index) && used.written().is_none()).then(Verdict::fault)
}

/// The expressions that run whenever a body does and does not throw.
fn always_run(body: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_optional = |node: Node<'_>| {
        let operator = node.parent().map_or("", |outer| outer.field_text("operator"));
        let is_a_branch =
            matches!(node.role(), "consequence" | "alternative" | "body") || node.is("switch_expression_arm");
        let is_no_use = matches!(
            node.kind(),
            "initializer_expression"
                | "anonymous_object_creation_expression"
                | "with_initializer"
                | "type_argument_list"
                | "constant_pattern"
                | "subpattern"
        ) || node.as_call().is_some_and(|call| call.name == "nameof");
        is_a_branch
            || is_no_use
            || node.is("block")
            || (node.role() == "right" && matches!(operator, "&&" | "||" | "??" | "??="))
    };
    let may_return = |statement: Node<'_>| statement.subtree().any(|node| node.is("return_statement"));
    let last = body.children().find(|statement| may_return(*statement)).unwrap_or(body);
    body.descendants_except(is_optional)
        .filter(move |node| !is_optional(*node) && node.range().start < last.range().end)
}
