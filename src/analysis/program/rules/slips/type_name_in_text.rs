use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Flags, Index, Kind, Type, TypeId, framework};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "type-name-in-text",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["MA0150"],
    cwe: &[],
    summary: "A collection, a task or an object with no `ToString` is put into a text.",
    why: "The reader gets the type's name, such as `System.String[]`, in place of the values.",
    fix: "Join the items with `string.Join`, await the task, or name a property.",
    bad: r#"string Describe(string[] errors) => $"It failed: {errors}";"#,
    good: r#"string Describe(string[] errors) => $"It failed: {string.Join(", ", errors)}";"#,
    quiet: "a value whose type is not known, a class that others derive from, and an interpolated string that \
        something takes apart, as a query does. In a whole application all but a task is a note once it has shipped.",
    search: Search::Bodies { kinds: &[Kind::Interpolated, Kind::Binary, Kind::Call], check },
};

fn check<'a>(text: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let is_text = |own: Expr<'a>| matches!(own.kind(), Kind::Text | Kind::Interpolated) && !own.has(Flags::CHARACTER);
    let is_made_here = match text.kind() {
        Kind::Interpolated => true,
        Kind::Binary => text.name() == "+" && text.children().any(is_text),
        _ => text.name() == "ToString" && text.receiver().is_some() && text.argument(0).is_none(),
    };
    let is_shown_by_name = |own: &Expr<'a>| matches!(own.kind(), Kind::Local | Kind::Name | Kind::Member | Kind::Call);
    let mut values = Some(text).filter(|_| is_made_here)?.children().filter(is_shown_by_name);
    let (value, kind) = values.find_map(|value| Some((value, without_a_text(value)?)))?;
    if !(text.is(Kind::Interpolated) && text.places_of_use().into_iter().chain([text]).any(keeps_its_holes)) {
        let message = format!("{} is {kind}, so the text gets only the name of its type", value.quote());
        found.add(value, message, Verdict::fault_until_shipped_unless(value.has_type(Type::is_task), found.app));
    }
    Some(())
}

/// What a value is, if it has no `ToString` of its own.
fn without_a_text(value: Expr<'_>) -> Option<&'static str> {
    let own = value.type_of().filter(|own| !own.guessed && !framework::is_keyword(own.name))?;
    // An inherited property may be named like a type, and `stackalloc` makes an array beside it a span.
    let is_mistyped = || match value.kind() {
        Kind::Name | Kind::Member => own.is_declared() && value.field().is_none(),
        _ => value.origin().alternatives().len() > 1,
    };
    let kind = if own.is_task() {
        "a task that is not awaited"
    } else if !own.is_declared() {
        // A span gives its text, and a query of Entity Framework 6 its SQL.
        framework::element(&own, false)
            .filter(|_| !own.name.ends_with("Span") && !own.name.ends_with("Queryable"))
            .map(|_| "a collection")?
    } else {
        is_a_bare_class(&own, value.index).then_some("an object with no `ToString`")?
    };
    (!is_mistyped()).then_some(kind)
}

/// No base, heir or generator can give it a `ToString`, and no conversion a text.
fn is_a_bare_class(own: &Type<'_>, index: &Index) -> bool {
    let is_whole = |id: &TypeId| !index.outline(*id).is_partial;
    let may_convert = |member: Expr<'_>| {
        member.is(Kind::Function) && member.has(Flags::STATIC) && member.has_type(|own| own.name == "string")
    };
    own.is_a_class()
        && index.has_one_type_named(own.name)
        && own.members("ToString").next().is_none()
        && own.attributes().iter().all(|own| own.name() != "ToString")
        && own.lineage().all(|(_, parts)| !parts.is_empty() && parts.iter().all(is_whole))
        && own.declarations().iter().all(|id| index.derived_from(*id).is_empty())
        && !own.entries().into_iter().flat_map(Expr::children).any(may_convert)
}

/// A query makes parameters of them, ZLogger writes them as JSON, and a method of the code's own may do either.
fn keeps_its_holes(text: Expr<'_>) -> bool {
    let may_keep_them = |call: Expr<'_>| {
        call.name().contains("Sql")
            || call.name().starts_with("ZLog")
            || TABLE.sql.sinks.matches(call)
            || call.index.declares_member(call.name())
    };
    match text.expected_type() {
        Some(own) => !matches!(own.name, "string" | "object"),
        None => text.passed_to().is_some_and(may_keep_them),
    }
}
