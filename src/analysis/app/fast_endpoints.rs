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
    let access = Access::of_fast_endpoint(&steps);
    let mut endpoints = Vec::new();
    for verb in steps.iter().filter(|own| matches!(own.name(), "Get" | "Post" | "Put" | "Patch" | "Delete")) {
        endpoints.extend(verb.arguments().filter(|own| !own.is(Kind::Lambda)).map(|route| Endpoint {
            method: verb.name().to_uppercase(),
            route: join_route([&*text_of(route)]),
            access: access.clone(),
            place: handler.place(),
            handler: Some(handler.place()),
            family: index.entry(id.file, index.outline(id).entry).place(),
        }));
    }
    Some(endpoints)
}
