//! From a method to those that call it, override it, or are overridden by it.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::bodies::{Flags, Kind};
use super::expr::{Expr, Place};
use super::index::{Index, TypeId, run_of};
use super::outline::{TypeKind, name_key};
use super::types::Type;

/// How many types are searched for the overrides or the uses of one member.
const MAX_DERIVED: usize = 48;
/// How many uses of a name are looked at to find those of one member.
const SEARCHED_USES: usize = 200;

/// By name, the product's files that use it and, once somebody asks, what their calls of it mean.
#[derive(Default)]
pub struct CallSites(OnceLock<FxHashMap<u64, Sites>>);

#[derive(Default)]
struct Sites {
    files: Vec<usize>,
    /// Each target with a call of it, in order.
    calls: OnceLock<Vec<(Place, Place)>>,
}

impl Index {
    fn sites(&self, name: &str) -> Option<&Sites> {
        let all = self.call_sites.0.get_or_init(|| {
            let mut all: FxHashMap<u64, Sites> = FxHashMap::default();
            for file in (0..self.files.len()).filter(|file| !self.is_test(*file)) {
                self.files[file]
                    .outline
                    .member_uses
                    .iter()
                    .for_each(|name| all.entry(*name).or_default().files.push(file));
            }
            all
        });
        all.get(&name_key(name))
    }

    /// Every call of a name in the product, whatever it means.
    pub fn calls_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Expr<'a>> {
        self.uses_named(name).filter(|used| used.is(Kind::Call))
    }

    /// The product's files that call a name, or have it after a dot.
    pub fn files_using(&self, name: &str) -> &[usize] {
        self.sites(name).map_or(&[], |sites| &sites.files)
    }

    /// All that has this name in those files.
    pub fn uses_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = Expr<'a>> {
        self.files_using(name).iter().flat_map(|file| self.entry(*file, 0).named(name))
    }
}

impl<'a> Expr<'a> {
    /// The method, field or property that a call or a name means.
    pub fn meant(self) -> Option<Self> {
        match self.kind() {
            Kind::Call => Some(self.target()?.function),
            Kind::Name | Kind::Member | Kind::Init => self.field().or_else(|| self.method_group()),
            _ => None,
        }
    }

    /// Some uses of a field, a property or a method, first those in its type and its heirs, where it needs no dot.
    pub fn member_uses(self) -> Vec<Self> {
        let (index, name, family) = (self.index, self.name(), [vec![self], self.overridden()].concat());
        let mut near: Vec<usize> = Vec::new();
        for part in self.owner_and_heirs().into_iter().flat_map(|id| index.parts(id)) {
            if !near.contains(&part.file) {
                near.push(part.file);
            }
        }
        let nearby = near.iter().flat_map(|file| index.entry(*file, 0).named(name));
        let elsewhere = index.uses_named(name).filter(|used| !near.contains(&used.file()));
        let is_use = |used: &Self| !self.contains(*used) && used.meant().is_some_and(|own| family.contains(&own));
        nearby
            .chain(elsewhere)
            .take(SEARCHED_USES)
            .filter(is_use)
            .filter(|used| self.can_be_reached_by(*used))
            .collect()
    }

    /// The product's calls of a method or a local function, also through its interfaces and bases.
    pub fn callers(self) -> Vec<Self> {
        let index = self.index;
        let Some(sites) = index.sites(self.name()).filter(|_| self.is(Kind::Function)) else { return Vec::new() };
        let calls = sites.calls.get_or_init(|| {
            let resolved = index.calls_named(self.name()).filter_map(|call| Some((call.target()?.function, call)));
            let mut calls: Vec<(Place, Place)> =
                resolved.map(|(target, call)| (target.place(), call.place())).collect();
            calls.sort_unstable();
            calls
        });
        let of_one = |target: Self| run_of(calls, |(own, _)| *own, target.place()).iter().take(200);
        let mut family = [vec![self], self.overridden()].concat();
        // It may serve an interface that only a derived class lists.
        if self.has(Flags::PUBLIC) && self.owner().is_some_and(|id| !index.derived_from(id).is_empty()) {
            let called = calls.chunk_by(|a, b| a.0 == b.0).map(|run| index.at(run[0].0)).take(MAX_DERIVED);
            let is_served = |own: &Self| !own.has_body() && !family.contains(own) && own.overrides().contains(&self);
            family.extend(called.filter(is_served).collect::<Vec<_>>());
        }
        let all = family.into_iter().flat_map(of_one).map(|(_, call)| index.at(*call));
        all.filter(|call| self.can_be_reached_by(*call)).collect()
    }

    /// The product's `new`s that name the type of this constructor, and mean it.
    pub fn builders(self) -> Vec<Self> {
        let (index, Some(class)) = (self.index, self.parent().filter(|_| self.has(Flags::CONSTRUCTOR))) else {
            return Vec::new();
        };
        let files =
            index.dependents[self.file()].iter().copied().chain([self.file()]).filter(|file| !index.is_test(*file));
        let made = files.flat_map(|file| index.entry(file, 0).named(class.name())).filter(|own| own.is(Kind::New));
        made.take(SEARCHED_USES).filter(|own| own.target().is_some_and(|own| own.function == self)).collect()
    }

    /// What is used through `base` is never an override of it.
    pub fn can_be_reached_by(self, used: Self) -> bool {
        !used.receiver().is_some_and(|on| on.is_named(Kind::This, "base")) || used.meant() == Some(self)
    }

    /// The declarations in its bases by which a member can be used.
    pub fn overridden(self) -> Vec<Self> {
        let Some(own) = self.own_type().filter(|_| self.member() == self && !self.has(Flags::STATIC)) else {
            return Vec::new();
        };
        let namesakes = own.members(self.name()).flat_map(|(members, _)| members);
        namesakes.filter(|other| other.owner() != self.owner() && self.can_override(*other)).collect()
    }

    /// The members of the product that override or implement it.
    pub fn overrides(self) -> Vec<Self> {
        let (index, types) = (self.index, if self.is_overridable() { self.owner_and_heirs() } else { Vec::new() });
        let parts = types.iter().skip(1).flat_map(|id| index.parts(*id));
        let namesakes = parts.flat_map(|id| {
            index.outline(id).members_named(self.name()).map(move |own| index.entry(id.file, own.entry))
        });
        let mut found: Vec<Self> = namesakes.filter(|other| other.can_override(self)).collect();
        // A class may have it from a base that knows nothing of the interface.
        for id in types.iter().skip(1).filter(|id| !self.has_body() && index.outline(**id).bases.len() > 1) {
            let mut namesakes = Type::declared(index, *id).members(self.name()).flat_map(|(members, _)| members);
            let nearest = namesakes.find(|other| other.has_body() && other.can_override(self));
            found.extend(nearest.filter(|own| !found.contains(own)));
        }
        found
    }

    /// Its type, and then some of the product's types that derive from that.
    fn owner_and_heirs(self) -> Vec<TypeId> {
        let (index, mut types, mut next) = (self.index, Vec::from_iter(self.owner()), 0);
        while let Some(base) = types.get(next).copied() {
            let derived =
                index.derived_from(base).into_iter().filter(|own| !index.is_test(own.file) && !types.contains(own));
            types.extend(derived.take(MAX_DERIVED.saturating_sub(types.len())).collect::<Vec<_>>());
            next += 1;
        }
        types
    }

    fn is_overridable(self) -> bool {
        self.has(Flags::ABSTRACT | Flags::VIRTUAL | Flags::OVERRIDE)
            || self.owner().is_some_and(|id| self.index.outline(id).kind == TypeKind::Interface)
    }

    fn can_override(self, base: Self) -> bool {
        let name = |parameter: Self| parameter.written().map_or("", |written| &written.name);
        let is_alike = |(own, other)| name(own) == name(other) || super::framework::is_type_parameter(name(other));
        base.is_overridable()
            && self.parameters().count() == base.parameters().count()
            && self.parameters().zip(base.parameters()).all(is_alike)
    }
}
