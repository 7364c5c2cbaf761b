//! The actions of MVC and Web API controllers.

use super::access::{Access, Defaults};
use super::{Endpoint, Style, join_route, text_of};
use crate::analysis::semantics::{Expr, Flags, Index, Kind, Type, TypeId, TypeKind};

const VERBS: [&str; 7] = ["Get", "Post", "Put", "Patch", "Delete", "Head", "Options"];

pub(super) fn in_type(index: &Index, id: TypeId, defaults: &Defaults) -> Vec<Endpoint> {
    let (outline, own) = (index.outline(id), Type::declared(index, id));
    let may_be_one =
        outline.name.ends_with("Controller") || outline.bases.iter().any(|base| base.name.contains("Controller"));
    if !may_be_one || outline.kind != TypeKind::Concrete || !outline.type_parameters.is_empty() {
        return Vec::new();
    }
    let classes: Vec<Type<'_>> =
        own.lineage().map(|(base, _)| base).filter(|base| base.kind() == Some(TypeKind::Concrete)).collect();
    let (family, levels) =
        (index.entry(id.file, outline.entry), classes.iter().map(Type::attributes).collect::<Vec<_>>());
    let actions = actions_of(&classes);
    let is_routing = |attribute: Expr<'_>| {
        attribute.name() == "ApiController" || attribute.is_attribute("Route") || verb_of(attribute).is_some()
    };
    let is_mvc = own.extends(|name| matches!(name, "Controller" | "ControllerBase" | "ApiController"))
        || levels.concat().into_iter().chain(actions.iter().flat_map(|action| action.attributes())).any(is_routing);
    let is_switched_off = levels[0].iter().any(|attribute| attribute.name() == "NonController");
    if !is_mvc || is_switched_off || own.entries().iter().any(|part| part.has(Flags::ABSTRACT | Flags::STATIC)) {
        return Vec::new();
    }

    // What a package's attribute derives from is unknown, so its name has to tell.
    let routes = |name: &str| name.trim_end_matches("Attribute").trim_end_matches("Prefix").ends_with("Route");
    let is_prefix = |attribute: &&Expr<'_>| match attribute.attribute_type().filter(Type::is_declared) {
        Some(own) => own.extends(routes) || own.inherits(|name| name == "RouteAttribute"),
        None => routes(attribute.name()),
    };
    let templates =
        |level: &Vec<Expr<'_>>| level.iter().filter(is_prefix).filter_map(|own| template_of(*own)).collect::<Vec<_>>();
    let prefixes = levels.iter().map(templates).find(|found| !found.is_empty()).unwrap_or_default();
    let area = levels
        .iter()
        .flatten()
        .find(|own| own.is_attribute("Area"))
        .and_then(|own| template_of(*own))
        .unwrap_or_default();
    let (shared, name) =
        (Access::of_attributes(levels.concat()), outline.name.strip_suffix("Controller").unwrap_or(&outline.name));
    let mut endpoints = Vec::new();
    for action in actions {
        let mut inherited = [action].into_iter().chain(action.overridden());
        let access = Access::of_attributes(inherited.clone().flat_map(Expr::attributes)).and(&shared);
        let access = defaults.applied_to(access, Style::Controller, family, "");
        let action_name = action.attribute("ActionName").and_then(template_of).unwrap_or_else(|| action.verb().into());
        let routed = inherited.find(|own| own.attributes().any(is_routing)).unwrap_or(action);
        for (method, template) in routes_of(routed) {
            for route in whole_routes(&prefixes, template.as_deref()) {
                let route =
                    route.replace("[controller]", name).replace("[Controller]", name).replace("[action]", &action_name);
                let route = join_route([&*route.replace("[area]", &area)]);
                let (method, access, place) = (method.clone(), access.clone(), action.place());
                endpoints.push(Endpoint { method, route, access, place, handler: Some(place), family: family.place() });
            }
        }
    }
    endpoints
}

/// The public methods of a class and its bases, other than the framework's hooks.
pub(super) fn actions_of<'a>(classes: &[Type<'a>]) -> Vec<Expr<'a>> {
    let (mut actions, mut overridden) = (Vec::new(), Vec::new());
    for method in
        classes.iter().flat_map(Type::all_members).filter(|own| own.is(Kind::Function) && own.has(Flags::PUBLIC))
    {
        let bases = if method.has(Flags::OVERRIDE) { method.overridden() } else { Vec::new() };
        let is_a_hook = (method.has(Flags::OVERRIDE) && bases.is_empty()) || method.verb() == "Dispose";
        let is_hidden = [method]
            .iter()
            .chain(&bases)
            .any(|own| own.attribute("NonAction").or(own.attribute("ChildActionOnly")).is_some());
        if !(is_a_hook
            || is_hidden
            || method.has(Flags::STATIC)
            || method.type_parameters().next().is_some()
            || overridden.contains(&method))
        {
            actions.push(method);
        }
        overridden.extend(bases);
    }
    actions
}

fn verb_of(attribute: Expr<'_>) -> Option<String> {
    let in_name = |name: &str| VERBS.iter().find(|verb| name.starts_with("Http") && name.ends_with(*verb));
    let inherited =
        || attribute.attribute_type()?.lineage().find_map(|(own, _)| in_name(own.name.strip_suffix("Attribute")?));
    Some(in_name(attribute.name()).or_else(inherited)?.to_uppercase())
}

/// An attribute of the code's own may give its base the template.
fn template_of(attribute: Expr<'_>) -> Option<String> {
    let for_its_base = || attribute.attribute_type()?.constructors().first()?.named("base").next()?.argument(0);
    attribute.argument(0).or_else(for_its_base).map(text_of)
}

/// Each HTTP method with the action's own template. A verb with no template goes with each `[Route]`.
fn routes_of(action: Expr<'_>) -> Vec<(String, Option<String>)> {
    let (mut routes, mut loose) = (Vec::new(), Vec::new());
    for attribute in action.attributes() {
        match (verb_of(attribute), template_of(attribute)) {
            (Some(verb), Some(template)) => routes.push((verb, Some(template))),
            (Some(verb), None) => loose.push(verb),
            _ if attribute.name() == "AcceptVerbs" => loose.extend(
                attribute
                    .subtree()
                    .skip(1)
                    .map(|own| own.name().to_uppercase())
                    .filter(|own| VERBS.iter().any(|verb| verb.eq_ignore_ascii_case(own))),
            ),
            _ => {}
        }
    }
    let mut templates: Vec<Option<String>> =
        action.attributes().filter(|own| own.is_attribute("Route")).map(template_of).collect();
    if loose.is_empty() && (routes.is_empty() || !templates.is_empty()) {
        loose.push("ANY".into());
    }
    if templates.is_empty() {
        templates.push(None);
    }
    routes.extend(loose.iter().flat_map(|verb| templates.iter().map(|template| (verb.clone(), template.clone()))));
    routes
}

fn whole_routes(prefixes: &[String], template: Option<&str>) -> Vec<String> {
    match template {
        Some(own) if own.starts_with(['/', '~']) || prefixes.is_empty() => vec![own.into()],
        None if prefixes.is_empty() => vec!["[area]/[controller]/[action]".into()],
        _ => prefixes.iter().map(|prefix| join_route([prefix, template.unwrap_or_default()])).collect(),
    }
}
