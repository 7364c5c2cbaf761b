//! What is registered with the dependency container, and for how long an instance lives.

use crate::analysis::semantics::{Expr, Index, Kind, Place, Type, TypeId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Singleton,
    Scoped,
    Transient,
}

const REGISTERS: [(&str, Lifetime); 9] = [
    ("AddSingleton", Lifetime::Singleton),
    ("TryAddSingleton", Lifetime::Singleton),
    ("AddHostedService", Lifetime::Singleton),
    ("AddScoped", Lifetime::Scoped),
    ("TryAddScoped", Lifetime::Scoped),
    ("AddDbContext", Lifetime::Scoped),
    ("AddDbContextPool", Lifetime::Scoped),
    ("AddTransient", Lifetime::Transient),
    ("TryAddTransient", Lifetime::Transient),
];

#[derive(Debug, Clone)]
pub struct Service {
    pub name: String,
    /// Unset for a package's type.
    pub service: Option<TypeId>,
    /// Unset, too, where a factory makes something that cannot be told.
    pub implementation: Option<TypeId>,
    /// The container calls the constructor, and no factory does.
    pub is_built_by_the_container: bool,
    pub lifetime: Lifetime,
    pub place: Place,
}

pub(super) fn all(index: &Index) -> Vec<Service> {
    let calls =
        REGISTERS.into_iter().flat_map(|(name, lifetime)| index.calls_named(name).map(move |call| (call, lifetime)));
    let mut services: Vec<Service> = calls.filter_map(|(call, lifetime)| registered_by(call, lifetime)).collect();
    services.extend(index.calls_named("RegisterType").filter_map(registered_with_autofac));
    services.sort_by_key(|service| service.place);
    services
}

fn registered_by(call: Expr<'_>, usual: Lifetime) -> Option<Service> {
    let mut types = call.written_type().map(|own| own.arguments).unwrap_or_default();
    types.extend(call.arguments().filter_map(|argument| argument.of_kind(Kind::TypeOf)?.written_type()));
    let factory =
        call.arguments().find(|argument| !argument.is(Kind::TypeOf)).filter(|_| !call.name().contains("DbContext"));
    let made = factory.and_then(|own| own.results().next().unwrap_or(own).type_of());
    let (service, implementation) = (types.first().or(made.as_ref())?, made.as_ref().or(types.last())?);
    let named = call.arguments().find(|own| own.receiver().is_some_and(|owner| owner.name() == "ServiceLifetime"));
    let id = |own: &Type<'_>| own.declarations().first().copied();
    Some(Service {
        name: service.name.into(),
        service: id(service),
        implementation: id(implementation),
        is_built_by_the_container: factory.is_none(),
        lifetime: match named.map(Expr::name) {
            Some("Singleton") => Lifetime::Singleton,
            Some("Transient") => Lifetime::Transient,
            _ => usual,
        },
        place: call.place(),
    })
}

/// `RegisterType<Store>().As<IStore>().SingleInstance()`
fn registered_with_autofac(call: Expr<'_>) -> Option<Service> {
    let steps: Vec<Expr<'_>> = call.accesses().collect();
    let only_type = |step: Expr<'_>| {
        let [own] = &step.written_type()?.arguments[..] else { return None };
        Some((own.name.to_owned(), own.declarations().first().copied()))
    };
    let (own_name, implementation) = only_type(call)?;
    let (name, service) =
        steps.iter().find(|own| own.name() == "As").map_or(Some((own_name, implementation)), |own| only_type(*own))?;
    let lifetime = steps.iter().find_map(|step| match step.name() {
        "SingleInstance" => Some(Lifetime::Singleton),
        "InstancePerLifetimeScope" | "InstancePerRequest" => Some(Lifetime::Scoped),
        _ => None,
    });
    let lifetime = lifetime.unwrap_or(Lifetime::Transient);
    Some(Service { name, service, implementation, is_built_by_the_container: true, lifetime, place: call.place() })
}
