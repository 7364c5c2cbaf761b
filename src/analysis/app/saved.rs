//! The properties whose values clients hand in, to be kept.

use rustc_hash::FxHashMap;

use super::{App, Endpoint};
use crate::analysis::semantics::{Expr, Flags, Index, Type, TypeId, TypeKind, framework};

impl App {
    /// A writing endpoint, open to more than administrators, that takes an object with this text in it.
    pub fn saved_by(&self, property: Expr<'_>) -> Option<&Endpoint> {
        let is_set_by_a_binder = property.has(Flags::PUBLIC) && property.results().next().is_none();
        let owner = property.owner().filter(|_| is_set_by_a_binder && property.has_type(|own| own.name == "string"))?;
        let handed_in = self.handed_in.get_or_init(|| self.types_handed_in(property.index));
        handed_in.get(&owner).map(|position| &self.endpoints[*position])
    }

    fn types_handed_in(&self, index: &Index) -> FxHashMap<TypeId, usize> {
        let is_data = |own: &Type<'_>| {
            own.kind() == Some(TypeKind::Concrete)
                && self.services_of(own).next().is_none()
                && !own.extends(|name| name.ends_with("Context"))
        };
        let mut all = FxHashMap::default();
        for (position, endpoint) in self.endpoints.iter().enumerate() {
            let handler = endpoint.handler.filter(|_| endpoint.writes() && !endpoint.access.is_privileged());
            let parameters = handler.into_iter().flat_map(|own| index.at(own).parameters());
            let taken = parameters.filter_map(Expr::type_of).map(|own| framework::element(&own, false).unwrap_or(own));
            for id in taken.filter(is_data).flat_map(|own| own.declarations()) {
                all.entry(id).or_insert(position);
            }
        }
        // A mapper copies the properties by their names.
        for map in ["CreateMap", "NewConfig"].into_iter().flat_map(|name| index.calls_named(name)) {
            let types = map.written_type().map(|own| own.arguments).unwrap_or_default();
            let [from, to] = &types[..] else { continue };
            let is_reversed = map.accesses().any(|own| own.name() == "ReverseMap");
            for (from, to) in [(from, to)].into_iter().chain(is_reversed.then_some((to, from))) {
                let endpoint = from.declarations().iter().find_map(|id| all.get(id)).copied();
                all.extend(to.declarations().into_iter().filter_map(|id| Some((id, endpoint?))).collect::<Vec<_>>());
            }
        }
        all
    }
}
