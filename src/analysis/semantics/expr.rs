//! One declaration, statement or expression of the program, and the ways from it to its neighbours.

use std::hash::{Hash, Hasher};
use std::iter::successors;

use super::bodies::{Bodies, Entry, Flags, Kind};
use super::facts::FileFacts;
use super::index::{Index, TypeId};
use super::outline::Signature;
use super::type_name::TypeName;

#[derive(Clone, Copy)]
pub struct Expr<'a> {
    pub index: &'a Index,
    bodies: &'a Bodies,
    place: Place,
}

/// Names an [`Expr`] without borrowing the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub(super) file: u32,
    pub(super) id: u32,
}

impl Place {
    pub fn file(self) -> usize {
        self.file as usize
    }
}

impl PartialEq for Expr<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.place == other.place
    }
}

impl Eq for Expr<'_> {}

impl Hash for Expr<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.place.hash(hasher);
    }
}

impl Index {
    /// Entry 0 is the file itself.
    pub fn entry(&self, file: usize, id: u32) -> Expr<'_> {
        self.at(Place { file: file as u32, id })
    }

    pub fn at(&self, place: Place) -> Expr<'_> {
        Expr { index: self, bodies: self.files[place.file as usize].bodies.get(), place }
    }
}

impl<'a> Expr<'a> {
    fn entry(self) -> &'a Entry {
        &self.bodies.entries[self.place.id as usize]
    }

    fn at(self, id: u32) -> Self {
        Self { place: Place { id, ..self.place }, ..self }
    }

    fn end(self) -> u32 {
        self.place.id + self.entry().size
    }

    pub fn place(self) -> Place {
        self.place
    }

    /// Its number among the entries of its file.
    pub fn id(self) -> u32 {
        self.place.id
    }

    pub fn file(self) -> usize {
        self.place.file as usize
    }

    pub fn facts(self) -> &'a FileFacts {
        &self.index.files[self.file()]
    }

    pub fn is_test(self) -> bool {
        self.index.is_test(self.file())
    }

    pub fn kind(self) -> Kind {
        self.entry().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    pub fn of_kind(self, kind: Kind) -> Option<Self> {
        self.is(kind).then_some(self)
    }

    pub fn is_named(self, kind: Kind, name: &str) -> bool {
        self.is(kind) && self.name() == name
    }

    pub fn name(self) -> &'a str {
        &self.bodies.names[self.entry().name as usize]
    }

    /// Its name without the ending `Async`.
    pub fn verb(self) -> &'a str {
        self.name().strip_suffix("Async").unwrap_or(self.name())
    }

    /// Whether it has any of these.
    pub fn has(self, flags: Flags) -> bool {
        self.entry().flags & flags.bits() != 0
    }

    pub fn line(self) -> u32 {
        self.entry().line
    }

    /// The type that is written with it. For a call, its name with the type arguments.
    pub fn written(self) -> Option<&'a TypeName> {
        let detail = self.entry().detail.checked_sub(1).filter(|_| !self.is(Kind::Local))?;
        Some(&self.bodies.types[detail as usize])
    }

    pub fn parent(self) -> Option<Self> {
        (self.place.id > 0).then(|| self.at(self.place.id - self.entry().up))
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(self.parent(), |outer| outer.parent())
    }

    /// Those within its own function: a loop or a `try` outside a lambda does not hold its run.
    pub fn around(self) -> impl Iterator<Item = Self> {
        self.ancestors().take_while(|outer| !outer.is_function())
    }

    pub fn and_ancestors(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |outer| outer.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let within = move |id: u32| (id < self.end()).then(|| self.at(id));
        successors(within(self.place.id + 1), move |child| within(child.end()))
    }

    pub fn child(self, position: usize) -> Option<Self> {
        self.children().nth(position)
    }

    pub fn last_child(self) -> Option<Self> {
        self.at(self.end() - 1).and_ancestors().take_while(|inner| *inner != self).last()
    }

    pub fn children_of(self, kind: Kind) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.is(kind))
    }

    /// Its earlier siblings, nearest first.
    pub fn earlier(self) -> impl Iterator<Item = Self> {
        let before = |own: &Self| {
            let parent = own.parent()?;
            own.at(own.place.id - 1).and_ancestors().take_while(|inner| *inner != parent).last()
        };
        successors(before(&self), before)
    }

    /// Itself and all below it, in source order.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone {
        (self.place.id..self.end()).map(move |id| self.at(id))
    }

    /// All below it that runs as a part of it, and not in a lambda or a local function.
    pub fn own_code(self) -> impl Iterator<Item = Self> + Clone {
        let within = move |id: u32| (id < self.end()).then(|| self.at(id));
        successors(within(self.place.id + 1), move |inner| {
            within(if inner.is_function() { inner.end() } else { inner.place.id + 1 })
        })
    }

    /// All below it that has a name, found without a look at the rest.
    pub fn named(self, name: &str) -> impl DoubleEndedIterator<Item = Self> + Clone + use<'a> {
        self.named_between(name, self.place.id, self.end())
    }

    /// What has a name and starts after this starts, and before `other` does.
    pub fn named_until(self, name: &str, other: Self) -> impl DoubleEndedIterator<Item = Self> + Clone + use<'a> {
        self.named_between(name, self.place.id + 1, other.place.id.max(self.place.id + 1))
    }

    fn named_between(self, name: &str, from: u32, to: u32) -> impl DoubleEndedIterator<Item = Self> + Clone + use<'a> {
        let all = self.bodies.named(name);
        all[all.partition_point(|id| *id < from)..all.partition_point(|id| *id < to)].iter().map(move |id| self.at(*id))
    }

    pub fn mentions(self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    pub fn contains(self, other: Self) -> bool {
        self.place.file == other.place.file && (self.place.id..self.end()).contains(&other.place.id)
    }

    /// Whether it ends before the other starts.
    pub fn precedes(self, other: Self) -> bool {
        self.end() <= other.place.id
    }

    pub fn is_function(self) -> bool {
        matches!(self.kind(), Kind::Function | Kind::Lambda)
    }

    /// The nearest function or lambda around it.
    pub fn function(self) -> Option<Self> {
        self.ancestors().find(|outer| outer.is_function())
    }

    /// The method, constructor, field or property that it is in, or is.
    pub fn member(self) -> Self {
        self.and_ancestors().take_while(|outer| !matches!(outer.kind(), Kind::Type | Kind::File)).last().unwrap_or(self)
    }

    pub fn statement(self) -> Option<Self> {
        self.and_ancestors().find(|outer| outer.has(Flags::STATEMENT))
    }

    /// The types that it is in, or is, innermost first. All of a Razor file is one type.
    pub fn owners(self) -> impl Iterator<Item = TypeId> {
        let (file, facts) = (self.file(), self.facts());
        let is_declared = move |outer: &Self| {
            outer.is(Kind::Type) && !(facts.is_razor && outer.parent().is_some_and(|root| root.is(Kind::File)))
        };
        let declared = self.and_ancestors().filter(is_declared).filter_map(|node| {
            facts.outline.types_around(node.line()).find(|own| *facts.outline.types[*own].name == *node.name())
        });
        declared.chain(facts.is_razor.then_some(0)).map(move |position| TypeId { file, position })
    }

    pub fn owner(self) -> Option<TypeId> {
        self.owners().next()
    }

    /// A member as the outline has it, with its type.
    pub fn signature(self) -> Option<(TypeId, &'a Signature)> {
        let owner = self.owner()?;
        Some((owner, self.index.outline(owner).members_named(self.name()).find(|own| own.entry == self.place.id)?))
    }

    /// The variable or parameter that a local is.
    pub fn declaration(self) -> Option<Self> {
        self.of_kind(Kind::Local).map(|local| local.at(local.place.id - local.entry().detail))
    }

    /// The uses of a variable or a parameter, in source order.
    pub fn uses(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        let is_scope = |outer: &Self| outer.is_function() || matches!(outer.kind(), Kind::Block | Kind::Field);
        let end = self.ancestors().find(is_scope).map_or(self.place.id, Self::end);
        self.named_between(self.name(), self.place.id, end).filter(move |used| used.declaration() == Some(self))
    }
}
