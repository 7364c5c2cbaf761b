//! What is registered with the dependency container, and for how long an instance lives.

use rustc_hash::FxHashSet;

use crate::analysis::semantics::{Expr, Index, Kind, Place, Type, TypeId, TypeKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    Singleton,
    Scoped,
    Transient,
}

const REGISTERS: [(&str, Lifetime); 11] = [
    ("AddSingleton", Lifetime::Singleton),
    ("TryAddSingleton", Lifetime::Singleton),
    ("AddHostedService", Lifetime::Singleton),
    ("Singleton", Lifetime::Singleton),
    ("Scoped", Lifetime::Scoped),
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
    let named: FxHashSet<TypeId> = services.iter().filter_map(|own| own.implementation).collect();
    let marked = (0..index.files.len()).filter(|file| !index.is_test(*file)).flat_map(|file| marked_in(index, file));
    services.extend(marked.filter(|own| own.implementation.is_some_and(|own| !named.contains(&own))));
    services.sort_by_key(|service| service.place);
    services
}

fn registered_by(call: Expr<'_>, usual: Lifetime) -> Option<Service> {
    let is_a_descriptor = || call.receiver().is_some_and(|own| own.name() == "ServiceDescriptor");
    (call.name().contains("Add") || is_a_descriptor()).then_some(())?;
    let mut types = call.written_type().map(|own| own.arguments).unwrap_or_default();
    types.extend(call.arguments().filter_map(|argument| argument.of_kind(Kind::TypeOf)?.written_type()));
    let factory =
        call.arguments().find(|argument| !argument.is(Kind::TypeOf)).filter(|_| !call.name().contains("DbContext"));
    let made = factory.and_then(|own| own.results().next().unwrap_or(own).type_of());
    let (service, implementation) = (types.first().or(made.as_ref())?, made.as_ref().or(types.last())?);
    let named = call.arguments().find(|own| own.receiver().is_some_and(|owner| owner.name() == "ServiceLifetime"));
    // `typeof(IRepository<>)` has no type argument to be told by.
    let open_generic = |own: &Type<'_>| {
        let mut all = call.index.types_named(own.name, call.file()).into_iter();
        all.find(|id| !call.index.outline(*id).type_parameters.is_empty()).filter(|_| call.written().is_none())
    };
    let id = |own: &Type<'_>| own.declarations().first().copied().or_else(|| open_generic(own));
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

/// A scan of the assembly registers the classes that have a marker such as `ISingletonDependency`, themselves or by
/// the interface that they are named after.
fn marked_in(index: &Index, file: usize) -> impl Iterator<Item = Service> {
    let marker_of = |id: TypeId| {
        let words = index.outline(id).bases.iter().filter_map(|base| base.name.strip_prefix('I'));
        words.map(|own| own.trim_end_matches("Dependency").trim_end_matches("Service")).find_map(|word| match word {
            "Singleton" => Some(Lifetime::Singleton),
            "Scoped" => Some(Lifetime::Scoped),
            "Transient" => Some(Lifetime::Transient),
            _ => None,
        })
    };
    index.types_in(file).filter_map(move |id| {
        let class = Some(index.outline(id)).filter(|own| own.kind == TypeKind::Concrete)?;
        let interface = class.bases.iter().find(|base| base.name.strip_prefix('I') == Some(&class.name));
        let service = interface.and_then(|own| index.types_named(&own.name, file).first().copied()).unwrap_or(id);
        let lifetime = marker_of(id).or_else(|| marker_of(service))?;
        Some(Service {
            name: index.outline(service).name.to_string(),
            service: Some(service),
            implementation: Some(id),
            is_built_by_the_container: true,
            lifetime,
            place: index.entry(file, class.entry).place(),
        })
    })
}
