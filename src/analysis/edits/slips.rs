//! Edits for slips of the pen, where the code shows what was meant.

use super::site::is_last;
use super::{Site, Splice, Writer};
use crate::analysis::semantics::{Expr, Flags, Kind, framework};
use crate::analysis::syntax::Node;

pub const RETHROW_LOSES_STACK: Writer = Writer {
    rule: "rethrow-loses-stack",
    mends: "each, and drops the variable where nothing else uses it.",
    write: |site| {
        let (statement, clause) = (site.around("throw_statement")?, site.around("catch_clause")?);
        let (name, declaration) = (statement.children().next()?, clause.child("catch_declaration")?);
        if statement.ancestors().take_while(|outer| *outer != clause).any(|outer| outer.is("finally_clause")) {
            return None;
        }
        let mut splices = vec![Splice::remove(statement.range().start + "throw".len()..name.range().end)];
        // The compiler warns of a variable that is never used. The text counts, as another `#if` branch may use it.
        let words = clause.text().split(|character: char| !character.is_alphanumeric() && character != '_');
        if words.filter(|word| *word == name.text()).count() == 2 {
            splices
                .push(Splice::remove(declaration.field("type")?.range().end..declaration.field("name")?.range().end));
        }
        Some(splices)
    },
};

pub const EXCEPTION_NOT_THROWN: Writer = Writer {
    rule: "exception-not-thrown",
    mends: "one that stands alone under an `if`, or ends its block.",
    write: |site| {
        let statement = site.around("expression_statement")?;
        (is_last(statement) || statement.role() == "consequence")
            .then(|| vec![Splice::insert(statement.range().start, "throw ")])
    },
};

pub const NAN_COMPARISON: Writer = Writer {
    rule: "nan-comparison",
    mends: "`==` and `!=`, unless the value is known to be nullable.",
    write: |site| {
        let (nan, comparison) = (site.node, site.around("binary_expression")?);
        let value = comparison.children().find(|side| *side != nan)?;
        let negation = match comparison.field_text("operator") {
            "==" => "",
            "!=" => "!",
            _ => return None,
        };
        let own_type = site.facts(value).and_then(Expr::type_of);
        let owner = match own_type {
            Some(own) if own.is_nullable || own.name == "object" => return None,
            Some(own) if own.name == "float" => "float",
            // This takes a `float` too.
            _ => "double",
        };
        let (whole, value) = (comparison.range(), value.range());
        Some(vec![
            Splice::new(whole.start..value.start, format!("{negation}{owner}.IsNaN(")),
            Splice::new(value.end..whole.end, ")"),
        ])
    },
};

pub const REPEATED_ORDER_BY: Writer = Writer {
    rule: "repeated-order-by",
    mends: "one that follows a single `OrderBy`, unless its key is a test. Sorting by a test last is a way to put some \
        items first.",
    write: |site| {
        let second = site.call()?;
        second.receiver?.as_call().filter(|first| first.name.starts_with("OrderBy"))?;
        let key = second.arguments().next()?.field("body")?.bare();
        let is_a_test =
            matches!(key.kind(), "binary_expression" | "conditional_expression" | "prefix_unary_expression")
                || key.is("is_pattern_expression")
                || site.facts(key).is_some_and(|own| own.has_type(|own| own.name == "bool"));
        let start = second.name_node.range().start;
        (!is_a_test).then(|| vec![Splice::new(start..start + "Order".len(), "Then")])
    },
};

pub const IGNORED_RESULT: Writer = Writer {
    rule: "ignored-result",
    mends: "a call on a local or a parameter that can hold the result, and is read afterwards.",
    write: |site| {
        let call = site.call()?;
        let receiver = call.receiver?.of_kind("identifier")?;
        let (facts, statement) = (site.facts(receiver)?, site.around("expression_statement")?);
        let variable =
            facts.declaration().filter(|own| !own.has(Flags::ITEM | Flags::USING | Flags::CONST | Flags::REF))?;
        // LINQ gives a sequence, which a list or an array cannot hold.
        let holds_it = facts.has_type(|own| match own.name {
            "IEnumerable" | "IQueryable" => call.name != "Select",
            name => name == "string" || name.starts_with("Date") || name.starts_with("Immutable"),
        });
        let whole = site.facts(call.node)?;
        let is_read_only =
            |own: Node<'_>| own.is("parameter") && own.field_text("name") == receiver.text() && own.has_modifier("in");
        (holds_it
            && !statement.member().subtree().any(is_read_only)
            && variable.uses().any(|used| whole.precedes(used)))
        .then(|| vec![Splice::insert(statement.range().start, format!("{} = ", receiver.text()))])
    },
};

pub const INTEGER_DIVISION: Writer = Writer {
    rule: "integer-division",
    mends: "a warning whose result is cast or stored as a fraction, and is no bound of a comparison.",
    write: |site| {
        let division = site.node.of_kind("binary_expression").filter(|_| !site.is_note)?;
        // A bound may have been fitted to the quotient as it is.
        if division.ancestors().any(|outer| matches!(outer.field_text("operator"), "<" | "<=" | ">" | ">=")) {
            return None;
        }
        let is_a_product = |outer: &Node<'_>| outer.is("binary_expression") && outer.field_text("operator") == "*";
        let whole = division.ancestors().take_while(is_a_product).last().unwrap_or(division);
        let (dividend, facts) = (division.field("left")?, site.facts(whole)?);
        let parentheses = division.parent()?.of_kind("parenthesized_expression");
        let cast = parentheses.and_then(|own| own.parent()?.of_kind("cast_expression"));
        // A cast binds tighter than `*` and `/`, so it goes to the first operand.
        let is_plain = !dividend.subtree().any(|own| own.is("%") || own.is("/"));
        match cast.zip(parentheses) {
            Some((cast, parentheses)) => {
                let stands_alone = !cast.parent()?.is("binary_expression") && !cast.parent()?.is("cast_expression");
                let (outer, inner) = (parentheses.range(), division.range());
                (is_plain && stands_alone && framework::is_fraction(cast.field_text("type")))
                    .then(|| vec![Splice::remove(outer.start..inner.start), Splice::remove(inner.end..outer.end)])
            }
            None => {
                let target = facts.expected_type().filter(|own| is_plain && framework::is_fraction(own.name))?;
                Some(vec![Splice::insert(dividend.range().start, format!("({})", target.name))])
            }
        }
    },
};

pub const PART_OF_A_DURATION: Writer = Writer {
    rule: "part-of-a-duration",
    mends: "a part that is compared with `<` or `>=`, where the fraction of a total changes nothing else.",
    write: |site| {
        let (_, part) = site.node.as_access()?;
        let test = site.node.parent()?.of_kind("binary_expression").filter(|_| site.node.role() == "left")?;
        let is_with_a_decimal = site.facts(test.field("right")?)?.has_type(|own| own.name == "decimal");
        (matches!(test.field_text("operator"), "<" | ">=") && !is_with_a_decimal)
            .then(|| vec![Splice::insert(part.range().start, "Total")])
    },
};

pub const SELF_ASSIGNMENT: Writer = Writer {
    rule: "self-assignment",
    mends: "`size = size`, where `size` is a parameter and its type has just one field or property by that name.",
    write: |site| {
        let left = site.around("assignment_expression")?.field("left")?.of_kind("identifier")?;
        let facts = site.facts(left)?;
        let parameter = facts.declaration()?.of_kind(Kind::Parameter)?.type_of()?;
        let field = only_field_like(facts, |_| true)?;
        (field.type_of()?.is_same(&parameter) && may_be_set(site, field)).then_some(())?;
        let owner = if field.name() == left.text() { "this." } else { "" };
        (!field.has(Flags::STATIC) && !facts.member().has(Flags::STATIC))
            .then(|| vec![Splice::new(left.range(), format!("{owner}{}", field.name()))])
    },
};

pub const RECURSIVE_PROPERTY: Writer = Writer {
    rule: "recursive-property",
    mends: "a property whose type has just one field by its name.",
    write: |site| {
        let name = site.node.as_access().map_or(site.node, |(_, name)| name);
        let facts = site.facts(site.node)?;
        let is_alike = |field: &Expr<'_>| {
            let written = |own: Expr<'_>| declared_type(site, own).map(Node::text);
            !field.has(Flags::PROPERTY) && written(*field).is_some() && written(*field) == written(facts.member())
        };
        let field = only_field_like(facts, is_alike).filter(|own| !facts.is_written() || may_be_set(site, *own))?;
        Some(vec![Splice::new(name.range(), field.name())])
    },
};

/// The one field or property of the type whose name is this one's, but for its case and a `_` or `m_` in front.
fn only_field_like<'a>(named: Expr<'a>, fits: impl Fn(&Expr<'a>) -> bool) -> Option<Expr<'a>> {
    let members = named.own_type()?.all_members().into_iter();
    let alike: Vec<_> = members.filter(|own| own.is(Kind::Field) && own.is_namesake_of(named) && fits(own)).collect();
    if let [only] = alike[..] { Some(only) } else { None }
}

fn may_be_set(site: &Site<'_>, field: Expr<'_>) -> bool {
    let accessors = declaration_of(site, field).and_then(|own| own.field("accessors"));
    let has = |name: &str| accessors.is_some_and(|all| all.children().any(|own| own.field_text("name") == name));
    let is_automatic = accessors.is_some_and(|all| all.children().all(|own| own.field("body").is_none()));
    let is_constructing = site.node.function().is_some_and(|own| own.is("constructor_declaration"));
    match field.has(Flags::PROPERTY) {
        true => has("set") || is_constructing && is_automatic,
        false => !field.has(Flags::CONST) && (is_constructing || !field.has(Flags::READONLY)),
    }
}

fn declaration_of<'a>(site: &Site<'a>, member: Expr<'_>) -> Option<Node<'a>> {
    let declares = |own: &Node<'_>| {
        matches!(own.kind(), "variable_declarator" | "property_declaration") && own.field_text("name") == member.name()
    };
    site.node.owner()?.subtree().find(declares)
}

fn declared_type<'a>(site: &Site<'a>, member: Expr<'_>) -> Option<Node<'a>> {
    let declaration = declaration_of(site, member)?;
    declaration.field("type").or_else(|| declaration.parent()?.field("type"))
}
