use super::{Check, Node, Rule, Search, Severity, Shipped, in_product};

pub const RULE: Rule = Rule {
    id: "self-assignment",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["CS1717", "CA2245", "S1656"],
    cwe: &[1164],
    summary: "Something is assigned to itself.",
    why: "It has no effect. Usually a field was meant on one side and a parameter on the other.",
    fix: "Assign the value that was meant.",
    bad: "int size; void Resize(int size) { size = size; }",
    good: "int size; void Resize(int size) { this.size = size; }",
    quiet: "initializers, where the two sides belong to different objects; an indexer, or a property with a comment or \
        a setter that calls something; three or more of one object's properties; and test code.",
    search: Search::Syntax { kinds: &["assignment_expression"], check, confirm: in_product },
};

fn check<'a>(assignment: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let (left, right) = (assignment.field("left")?, assignment.field("right")?);
    let is_own_member = || {
        left.as_access().is_some_and(|(owner, name)| {
            owner.is("this")
                && name.same_code(right)
                && check.locals.declaration(right).is_none()
                && right.text() != "value"
                && !is_primary_parameter(right)
        })
    };
    if assignment.field_text("operator") != "="
        || !(left.same_code(right) || is_own_member())
        || !left.is_pure()
        || left.is("element_access_expression")
    {
        return None;
    }
    let statement = assignment
        .parent()
        .filter(|parent| matches!(parent.kind(), "expression_statement" | "arrow_expression_clause"))?;
    // Only a property can have a setter to rely on.
    let is_meant = || statement.has_comment_nearby() || reruns_a_setter(left) || is_repeated(assignment, left);
    if !left.simple_name().starts_with(char::is_uppercase) || !is_meant() {
        check.report(assignment, assignment, format!("{} is assigned to itself", check.quote(left)));
    }
    Some(())
}

/// Nobody makes the same slip three times with one object.
fn is_repeated(assignment: Node<'_>, target: Node<'_>) -> bool {
    let Some((object, _)) = target.as_access() else { return false };
    let is_alike = |other: &Node<'_>| {
        other.is("assignment_expression")
            && other.field_text("left") == other.field_text("right")
            && other.field_text("left").starts_with(object.text())
    };
    assignment.member().subtree().filter(is_alike).nth(2).is_some()
}

fn is_primary_parameter(name: Node<'_>) -> bool {
    name.owner()
        .and_then(|owner| owner.child("parameter_list"))
        .is_some_and(|parameters| parameters.mentions(name.text()))
}

fn reruns_a_setter(target: Node<'_>) -> bool {
    let members = target.owner().and_then(|owner| owner.field("body")).into_iter().flat_map(Node::children);
    let mut declared =
        members.filter(|member| member.is("property_declaration") && member.field_text("name") == target.text());
    declared
        .any(|property| !property.contains(target) && property.subtree().any(|node| node.is("invocation_expression")))
}
