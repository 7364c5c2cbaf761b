//! A type once its name has been looked up: its declarations, its bases and its members.

use std::cmp::Reverse;

use super::bodies::{Flags, Kind};
use super::expr::Expr;
use super::index::{Index, TypeId};
use super::outline::TypeKind;
use super::type_name::{TypeName, last_name};

const MAX_BASE_TYPES: usize = 40;

#[derive(Clone)]
pub struct Type<'a> {
    pub name: &'a str,
    pub arguments: Vec<Self>,
    pub is_nullable: bool,
    /// It follows from a naming habit, such as `…Async`, and not from a declaration.
    pub guessed: bool,
    index: &'a Index,
    source: Source<'a>,
}

/// Where to find a type's declarations.
#[derive(Clone, Copy)]
enum Source<'a> {
    Framework,
    Declared(TypeId),
    Written { file: usize, line: u32, qualifier: &'a str },
}

/// What each type parameter stands for.
pub type Bindings<'a> = Vec<(&'a str, Type<'a>)>;

impl<'a> Type<'a> {
    pub fn framework(index: &'a Index, name: &'a str, arguments: Vec<Self>) -> Self {
        Self { name, arguments, is_nullable: false, guessed: false, index, source: Source::Framework }
    }

    /// As its own code sees it, where its type parameters stand for themselves.
    pub fn declared(index: &'a Index, id: TypeId) -> Self {
        let outline = index.outline(id);
        let arguments = outline.type_parameters.iter().map(|name| Self::framework(index, name, Vec::new())).collect();
        Self { source: Source::Declared(id), ..Self::framework(index, &outline.name, arguments) }
    }

    pub fn named_at(at: Expr<'a>, qualifier: &'a str, name: &'a str, arguments: Vec<Self>) -> Self {
        let alias = at.facts().outline.alias(name).filter(|_| qualifier.is_empty());
        let source = Source::Written { file: at.file(), line: at.line(), qualifier };
        let plain = || Self { source, ..Self::framework(at.index, name, arguments) };
        alias.map_or_else(plain, |target| Self::written_at(at, target, &[]))
    }

    pub fn written_at(at: Expr<'a>, written: &'a TypeName, bindings: &[(&'a str, Self)]) -> Self {
        Self::written(at.index, at.file(), at.line(), written, bindings)
    }

    fn written(index: &'a Index, file: usize, line: u32, written: &'a TypeName, bindings: &[(&'a str, Self)]) -> Self {
        let is_nullable = written.is_nullable;
        if let Some((_, bound)) = bindings.iter().find(|(name, _)| **name == *written.name) {
            return Self { is_nullable: is_nullable || bound.is_nullable, ..bound.clone() };
        }
        let alias = index.files[file].outline.alias(&written.name).filter(|_| written.qualifier.is_empty());
        // An alias's own arguments are no aliases, which keeps a circle of them from running on.
        let arguments = match alias {
            Some(target) => target.arguments.iter().map(|own| Self::framework(index, &own.name, Vec::new())).collect(),
            None => written.arguments.iter().map(|own| Self::written(index, file, line, own, bindings)).collect(),
        };
        let written = alias.unwrap_or(written);
        let source = Source::Written { file, line, qualifier: &written.qualifier };
        Self { is_nullable, source, ..Self::framework(index, &written.name, arguments) }
    }

    /// Another of the framework's types.
    pub fn other(&self, name: &'a str, arguments: Vec<Self>) -> Self {
        Self::framework(self.index, name, arguments)
    }

    pub fn not_null(self) -> Self {
        Self { is_nullable: false, ..self }
    }

    pub fn into_guess(self) -> Self {
        Self { guessed: true, ..self }
    }

    /// All parts of its declaration; none if it comes from a package or the name is ambiguous.
    pub fn declarations(&self) -> Vec<TypeId> {
        match self.source {
            Source::Framework => Vec::new(),
            Source::Declared(id) => self.index.parts(id),
            Source::Written { file, line, qualifier } => self.look_up(file, line, qualifier),
        }
    }

    fn look_up(&self, file: usize, line: u32, qualifier: &str) -> Vec<TypeId> {
        let (index, outline) = (self.index, &self.index.files[file].outline);
        if !index.declares_type(self.name) {
            return Vec::new();
        }
        let fits = |id: &TypeId| index.outline(*id).type_parameters.len() == self.arguments.len();
        let outers: Vec<TypeId> = match qualifier {
            "" => outline.types_around(line).map(|position| TypeId { file, position }).collect(),
            outer => index.types_named(last_name(outer), file),
        };
        if let Some(nested) = outers.iter().find_map(|outer| index.nested_in(*outer, self.name).find(fits)) {
            return index.parts(nested);
        }
        let own = outline.type_at(line).map_or("", |own| &own.namespace);
        let mut found =
            if qualifier.is_empty() { Vec::new() } else { index.types_behind(qualifier, self.name, file, own) };
        if found.is_empty() {
            found = index.types_named(self.name, file);
            found.retain(|id| index.outline(*id).namespace.ends_with(qualifier));
        }
        found.retain(fits);
        // A namespace around the code comes before one that it opens, and a nested type after both.
        let nearness = |id: &TypeId| {
            let other = index.outline(*id);
            let is_around =
                own.strip_prefix(&*other.namespace).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
            Reverse((other.outer.is_none(), is_around.then_some(other.namespace.len())))
        };
        let Some(nearest) = found.iter().copied().min_by_key(nearness) else { return found };
        found.retain(|id| nearness(id) == nearness(&nearest));
        let is_one_type = found.iter().all(|id| index.outline(*id).is_part_of(index.outline(nearest)));
        if is_one_type { found } else { Vec::new() }
    }

    pub fn is_declared(&self) -> bool {
        !self.declarations().is_empty()
    }

    pub fn kind(&self) -> Option<TypeKind> {
        self.declarations().first().map(|id| self.index.outline(*id).kind)
    }

    /// It is declared, and not as a struct or a record.
    pub fn is_a_class(&self) -> bool {
        self.declarations().first().is_some_and(|id| self.index.outline(*id).is_a_class)
    }

    /// The entries of its declarations, which hold its attributes and constructors.
    pub fn entries(&self) -> Vec<Expr<'a>> {
        let index = self.index;
        let entries_of = |id: TypeId| match index.files[id.file].is_razor && id.position == 0 {
            true => index.entry(id.file, 0).children_of(Kind::Type).collect(),
            false => vec![index.entry(id.file, index.outline(id).entry)],
        };
        self.declarations().into_iter().flat_map(entries_of).collect()
    }

    pub fn attributes(&self) -> Vec<Expr<'a>> {
        self.entries().into_iter().flat_map(Expr::attributes).collect()
    }

    pub fn bindings(&self, declaration: TypeId) -> Bindings<'a> {
        let parameters = self.index.outline(declaration).type_parameters.iter().map(|name| &**name);
        parameters.zip(self.arguments.iter().cloned()).collect()
    }

    /// Itself and its bases, nearest first, each with its declarations. Of a package's type, the bases are unknown.
    pub fn lineage(&self) -> impl Iterator<Item = (Self, Vec<TypeId>)> + use<'a> {
        let (mut all, mut seen, mut next) = (vec![self.clone()], Vec::new(), 0);
        std::iter::from_fn(move || {
            loop {
                let own = all.get(next).filter(|_| next < MAX_BASE_TYPES)?.clone();
                let parts = own.declarations();
                next += 1;
                if parts.first().is_some_and(|id| seen.contains(id)) {
                    continue;
                }
                seen.extend(parts.first());
                for id in parts.iter().filter(|id| own.index.outline(**id).kind != TypeKind::Enum) {
                    let (outline, bindings) = (own.index.outline(*id), own.bindings(*id));
                    // A base such as `Node<Node<T>>` must not double the arguments with each step.
                    let bindings = if own.size() > 32 { Vec::new() } else { bindings };
                    all.extend(
                        outline
                            .bases
                            .iter()
                            .map(|base| Self::written(own.index, id.file, outline.line, base, &bindings)),
                    );
                }
                return Some((own, parts));
            }
        })
    }

    pub(super) fn size(&self) -> usize {
        1 + self.arguments.iter().map(Self::size).sum::<usize>()
    }

    /// Whether it, or any base of it, has a name that `accepts` takes.
    pub fn inherits(&self, accepts: impl Fn(&str) -> bool) -> bool {
        accepts(self.name) || self.lineage().any(|(base, _)| accepts(base.name))
    }

    /// As [`Self::inherits`], of the types that come from the framework or a package.
    pub fn extends(&self, accepts: impl Fn(&str) -> bool) -> bool {
        let is_frameworks = |id: &TypeId| self.index.outline(*id).namespace.starts_with("System");
        self.lineage().any(|(base, parts)| accepts(base.name) && parts.iter().all(is_frameworks))
    }

    /// Whether it is the framework's type of one of these names, and not the code's own namesake.
    pub fn is_framework(&self, names: &[&str]) -> bool {
        names.contains(&self.name)
            && self.declarations().iter().all(|id| self.index.outline(*id).namespace.starts_with("System"))
    }

    pub fn is_task(&self) -> bool {
        self.is_framework(&["Task", "ValueTask"])
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.name == other.name && self.declarations().first() == other.declarations().first()
    }

    /// For it and each base that has any, the members of a name and what the type parameters stand for there.
    pub fn members(&self, name: &'a str) -> impl Iterator<Item = (Vec<Expr<'a>>, Bindings<'a>)> + use<'a> {
        let index = self.index;
        self.lineage().filter_map(move |(own, parts)| {
            let declared = |id: &TypeId| {
                let file = id.file;
                index.outline(*id).members_named(name).map(move |member| index.entry(file, member.entry))
            };
            let members: Vec<Expr<'a>> = parts.iter().flat_map(declared).collect();
            (!members.is_empty()).then(|| (members, own.bindings(parts[0])))
        })
    }

    /// Its own fields, properties and methods.
    pub fn all_members(&self) -> Vec<Expr<'a>> {
        let index = self.index;
        let declared =
            |id: TypeId| index.outline(id).members.iter().map(move |member| index.entry(id.file, member.entry));
        self.declarations().into_iter().flat_map(declared).collect()
    }

    /// For a primary constructor, the type's own entry, which holds its parameters.
    pub fn constructors(&self) -> Vec<Expr<'a>> {
        let mut constructors = Vec::new();
        for entry in self.entries() {
            constructors.extend(entry.parameters().next().map(|_| entry));
            constructors.extend(entry.children().filter(|own| own.has(Flags::CONSTRUCTOR) && !own.has(Flags::STATIC)));
        }
        constructors
    }
}
