use crate::analysis::app::Endpoint;
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::secrets::words_of;
use crate::analysis::semantics::{Expr, Index, Kind, framework};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "unbound-route-value",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["ASP0018"],
    cwe: &[],
    summary: "An action's route and its parameter have different names for one value.",
    why: "Values are bound by name. The one in the address is ignored, and the parameter stays empty.",
    fix: "Give both the same name.",
    bad: r#"[ApiController] public class OrdersController { [HttpGet("{id}")] public Order Get(int orderId) => Find(orderId); }"#,
    good: r#"[ApiController] public class OrdersController { [HttpGet("{id}")] public Order Get(int id) => Find(id); }"#,
    quiet: "a value that a filter or the action may read by its name, and a parameter with a source of its own, a \
        default, or a name that is nothing like the route's.",
    search: Search::Map(search),
};

fn search<'a>(index: &'a Index, found: &mut Found<'a>) {
    for routes in found.app.endpoints.chunk_by(|one, other| one.place == other.place) {
        if let Some(handler) = routes[0].handler {
            check(index.at(handler), routes, found);
        }
    }
}

fn check<'a>(action: Expr<'a>, routes: &[Endpoint], found: &mut Found<'a>) -> Option<()> {
    // A prefix is shared with other actions, which may be the ones that need it.
    let templates = action.attributes().filter(|own| own.name().starts_with("Http") || own.name() == "Route");
    let mut holes =
        templates.filter_map(|own| own.argument(0)?.of_kind(Kind::Text)).flat_map(|own| holes_of(own.name()));
    let is_the_body = |parameter: Expr<'a>| {
        parameter.attribute("FromBody").is_some()
            && parameter
                .type_of()
                .is_none_or(|own| own.all_members().iter().all(|own| own.attribute("FromRoute").is_none()))
    };
    let is_taken = |hole: &str| {
        let is_named = |own: Expr<'a>| own.name().eq_ignore_ascii_case(hole);
        let has_it = |own: Expr<'a>| {
            own.has_type(|own| own.lineage().any(|(base, _)| base.all_members().into_iter().any(is_named)))
        };
        action.subtree().any(|own| matches!(own.kind(), Kind::Parameter | Kind::Text) && is_named(own))
            || action.parameters().filter(|own| !is_the_body(*own)).any(has_it)
    };
    let hole = holes.find(|hole| !is_taken(hole))?;
    let is_left_empty = |parameter: &Expr<'a>| {
        let is_in = |route: &Endpoint| holes_of(&route.route).any(|own| own.eq_ignore_ascii_case(parameter.name()));
        are_alike(hole, parameter.name())
            && parameter.attributes().all(|own| own.name() == "FromRoute" && own.child(0).is_none())
            && parameter.value().is_none()
            && parameter.has_type(|own| !own.is_nullable && (framework::is_value_type(own) || own.name == "string"))
            && parameter.uses().next().is_some()
            && !routes.iter().any(is_in)
    };
    let parameter = action.parameters().find(is_left_empty)?;
    let message = format!(
        "The route's `{{{hole}}}` has no parameter of its name, and `{}` gets nothing from the route",
        parameter.name()
    );
    found.add(parameter, message, Verdict::fault());
    Some(())
}

/// They share a word, or its start.
fn are_alike(hole: &str, parameter: &str) -> bool {
    let others = words_of(parameter);
    // `tenantId` and `userId` are two things.
    let mut words = words_of(hole);
    words.pop_if(|last| last == "id" && !hole.eq_ignore_ascii_case("id"));
    words.iter().any(|word| others.iter().any(|other| other.starts_with(word) || word.starts_with(other)))
}

/// `id` for `{id:int}` and `{*id}`.
fn holes_of(template: &str) -> impl Iterator<Item = &str> {
    let names =
        template.split('{').skip(1).filter_map(|part| part.trim_start_matches('*').split(['}', ':', '=', '?']).next());
    names.filter(|name| name.starts_with(char::is_alphabetic))
}
