//! The classes of FastEndpoints, each of which sets up one handler in its `Configure`.

use super::access::Access;
use super::{Endpoint, join_route, text_of};
use crate::analysis::semantics::{Expr, Flags, Index, Kind, Type, TypeId};

pub(super) fn in_type(index: &Index, id: TypeId) -> Option<Vec<Endpoint>> {
    let method = |name: &str| Some(index.entry(id.file, index.outline(id).members_named(name).next()?.entry));
    let handler =
        ["HandleAsync", "ExecuteAsync"].into_iter().find_map(method).filter(|own| own.has(Flags::OVERRIDE))?;
    Type::declared(index, id).extends(|name| matches!(name, "Endpoint" | "EndpointWithoutRequest")).then_some(())?;
    let steps: Vec<Expr<'_>> =
        method("Configure")?.own_code().filter(|own| own.is(Kind::Call) && own.has(Flags::NO_RECEIVER)).collect();
    let given_to =
        |name: &'static str| steps.iter().filter(move |own| own.name() == name).flat_map(|own| own.arguments());
    let by_verb = ["Get", "Post", "Put", "Patch", "Delete"]
        .into_iter()
        .flat_map(|verb| given_to(verb).map(move |route| (verb, route)));
    let listed = given_to("Verbs").flat_map(|verb| given_to("Routes").map(move |route| (verb.name(), route)));
    let endpoint = |(verb, route): (&str, Expr<'_>)| Endpoint {
        method: verb.to_uppercase(),
        route: join_route([&*text_of(route)]),
        access: Access::of_fast_endpoint(&steps, &verb.to_uppercase()),
        place: handler.place(),
        handler: Some(handler.place()),
        family: index.entry(id.file, index.outline(id).entry).place(),
    };
    Some(by_verb.chain(listed).filter(|(_, route)| !route.is(Kind::Lambda)).map(endpoint).collect())
}
