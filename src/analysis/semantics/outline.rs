//! What a file declares and which names it uses: its share of the index.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::index::run_of;
use super::lower::Entries;
use super::type_name::TypeName;
use crate::analysis::syntax::by_line::ByLine;
use crate::analysis::syntax::shapes::{is_type_declaration, parameter_count};
use crate::analysis::syntax::{Node, Source, Tree, razor};
use crate::text::stem_of;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outline {
    pub types: Vec<TypeOutline>,
    /// The namespaces that the file opens, or spells out in front of a name.
    pub usings: Vec<Box<str>>,
    pub global_usings: Vec<Box<str>>,
    /// Sorted keys of the names that could be types.
    pub(super) mentions: Vec<u64>,
    /// Sorted keys of the names that are called, follow a dot, or are set in an initializer.
    pub(super) member_uses: Vec<u64>,
    /// Keys of the methods that are subscribed to an event, or passed as a delegate.
    pub(super) handlers: Vec<u64>,
    pub(super) static_usings: Vec<TypeName>,
    aliases: Vec<(Box<str>, TypeName)>,
    #[serde(skip)]
    types_by_line: ByLine,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TypeKind {
    Interface,
    Enum,
    Delegate,
    /// A class, struct or record.
    Concrete,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct TypeOutline {
    pub name: Box<str>,
    pub namespace: Box<str>,
    /// The type that it is nested in.
    pub outer: Option<Box<str>>,
    pub kind: TypeKind,
    pub is_partial: bool,
    /// Not a struct or a record.
    pub is_a_class: bool,
    pub is_a_record: bool,
    pub start_line: u32,
    pub line: u32,
    pub end_line: u32,
    pub type_parameters: Vec<Box<str>>,
    pub bases: Vec<TypeName>,
    pub members: Vec<Signature>,
    /// Its place in the file's bodies.
    pub entry: u32,
    /// The members' positions in the order of their names, once one is looked up.
    #[serde(skip)]
    by_name: OnceLock<Vec<u32>>,
}

/// A field, property or method, as a caller sees it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Signature {
    pub name: Box<str>,
    /// For a method.
    pub parameters: Option<u16>,
    pub is_extension: bool,
    /// It is a `DbSet`.
    pub is_table: bool,
    /// Its place in the file's bodies.
    pub entry: u32,
    pub start_line: u32,
    pub end_line: u32,
}

impl Outline {
    pub fn of(tree: &Tree<'_>, source: Source<'_>, entries: &Entries) -> Self {
        let mut outline = Self::default();
        let (mut mentions, mut member_uses) = (FxHashSet::default(), FxHashSet::default());
        for node in tree.nodes() {
            match node.kind() {
                "identifier" => match usage(node) {
                    Use::MaybeType => drop(mentions.insert(name_key(node.text()))),
                    Use::Attribute => {
                        mentions.extend([node.text(), &format!("{}Attribute", node.text())].map(name_key))
                    }
                    Use::Member => drop(member_uses.insert(name_key(node.text()))),
                    Use::Other => {}
                },
                "using_directive" => outline.add_using(node),
                "qualified_name" if is_spelled_out_type(node) => {
                    outline.usings.push(node.field_text("qualifier").into())
                }
                "+=" => outline.add_handler(node),
                _ if is_type_declaration(node) => outline.types.extend(TypeOutline::of(node, entries)),
                _ => {}
            }
        }
        if source.is_razor {
            outline.make_component(source, tree.line_count());
            mentions.extend(razor::names(source.text).map(name_key));
            member_uses.extend(razor::names(source.text).map(name_key));
        }
        outline.mentions.extend(mentions);
        outline.member_uses.extend(member_uses);
        outline.tidy();
        outline
    }

    pub fn type_at(&self, line: u32) -> Option<&TypeOutline> {
        self.types_around(line).next().map(|position| &self.types[position])
    }

    /// The positions of the types that hold a line, innermost first.
    pub fn types_around(&self, line: u32) -> impl Iterator<Item = usize> {
        self.types_by_line.around(line, self.types.iter().map(|outline| outline.start_line..=outline.end_line))
    }

    pub fn alias(&self, name: &str) -> Option<&TypeName> {
        self.aliases.iter().find(|(own, _)| **own == *name).map(|(_, target)| target)
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.mentions.binary_search(&name_key(name)).is_ok()
    }

    pub fn uses_member(&self, name: &str) -> bool {
        self.member_uses.binary_search(&name_key(name)).is_ok()
    }

    /// Adds what another `#if` configuration of the same file shows.
    pub fn absorb(&mut self, other: Self) {
        for mut outline in other.types {
            match self.types.iter_mut().find(|known| known.name == outline.name && known.end_line == outline.end_line) {
                Some(known) => {
                    let places: FxHashSet<_> =
                        known.members.iter().map(|own| (own.name.clone(), own.end_line)).collect();
                    outline.members.retain(|own| !places.contains(&(own.name.clone(), own.end_line)));
                    known.members.extend(outline.members);
                }
                None => self.types.push(outline),
            }
        }
        self.types.sort_by_key(|outline| outline.start_line);
        self.usings.extend(other.usings);
        self.global_usings.extend(other.global_usings);
        self.mentions.extend(other.mentions);
        self.member_uses.extend(other.member_uses);
        self.handlers.extend(other.handlers);
        self.tidy();
    }

    fn tidy(&mut self) {
        fn sort<T: Ord>(list: &mut Vec<T>) {
            list.sort_unstable();
            list.dedup();
            list.shrink_to_fit();
        }
        sort(&mut self.mentions);
        sort(&mut self.member_uses);
        sort(&mut self.handlers);
        sort(&mut self.usings);
    }

    fn add_using(&mut self, directive: Node<'_>) {
        let Some(target) = directive.children().last() else { return };
        if directive.child("static").is_some() {
            self.static_usings.push(TypeName::of(target));
        }
        self.aliases.extend(directive.field("name").map(|alias| (alias.text().into(), TypeName::of(target))));
        let names_a_type = directive.child("=").is_some() || directive.child("static").is_some();
        let namespace = if names_a_type { target.field_text("qualifier") } else { target.text() };
        let list = if directive.child("global").is_some() { &mut self.global_usings } else { &mut self.usings };
        list.push(namespace.trim_start_matches("global::").into());
    }

    fn add_handler(&mut self, operator: Node<'_>) {
        let Some(value) = operator.parent().and_then(|assignment| assignment.field("right")) else { return };
        let handler = if value.is("object_creation_expression") { value.arguments().next() } else { Some(value) };
        self.handlers.extend(handler.map(|handler| name_key(handler.simple_name())));
    }

    /// Razor compiles a file to one class that is named after it and holds all its code blocks.
    fn make_component(&mut self, source: Source<'_>, lines: u32) {
        let directives = |name: &'static str| razor::directives(source.text, name);
        let written = |text: &str| {
            TypeName::plain(text.split('<').next().and_then(|name| name.rsplit('.').next()).unwrap_or(text))
        };
        let name: Box<str> = stem_of(source.path).into();
        let blocks = self.types.extract_if(.., |outline| outline.outer.is_none());
        let component = TypeOutline {
            members: blocks.flat_map(|block| block.members).collect(),
            entry: 0,
            by_name: OnceLock::new(),
            name: name.clone(),
            namespace: Box::default(),
            outer: None,
            kind: TypeKind::Concrete,
            is_partial: true,
            is_a_class: true,
            is_a_record: false,
            start_line: 1,
            line: 1,
            end_line: lines.max(1),
            type_parameters: Vec::new(),
            bases: directives("inherits").chain(directives("implements")).map(|(_, base)| written(base)).collect(),
        };
        for nested in &mut self.types {
            nested.outer = Some(name.clone());
        }
        self.types.insert(0, component);
    }
}

enum Use {
    MaybeType,
    Attribute,
    Member,
    Other,
}

fn usage(identifier: Node<'_>) -> Use {
    let name = identifier.parent().filter(|parent| parent.is("generic_name")).unwrap_or(identifier);
    let Some(parent) = name.parent() else { return Use::Other };
    match (name.role(), parent.kind()) {
        ("function", _) | ("name", "member_access_expression" | "member_binding_expression") => Use::Member,
        ("left", _) if parent.parent().is_some_and(|outer| outer.is("initializer_expression")) => Use::Member,
        _ if !identifier.text().starts_with(char::is_uppercase) => Use::Other,
        ("name", "attribute") => Use::Attribute,
        ("name", "qualified_name") if is_spelled_out_type(parent) => Use::MaybeType,
        ("name" | "qualifier" | "left", _) | (_, "using_directive") => Use::Other,
        _ => Use::MaybeType,
    }
}

/// Whether `A.B.C` names a type, and not a namespace or the first part of a longer name.
fn is_spelled_out_type(name: Node<'_>) -> bool {
    name.parent().is_some_and(|parent| match parent.kind() {
        "using_directive" => parent.child("=").is_some() || parent.child("static").is_some(),
        kind => kind != "qualified_name" && !kind.ends_with("namespace_declaration"),
    })
}

impl TypeOutline {
    fn of(node: Node<'_>, entries: &Entries) -> Option<Self> {
        let name = node.field("name")?;
        let listed = |kind: &str| node.child(kind).into_iter().flat_map(Node::children);
        let namespaces = node.ancestors().filter(|outer| outer.kind().ends_with("namespace_declaration"));
        let mut namespace: Vec<&str> = namespaces.map(|outer| outer.field_text("name")).collect();
        namespace.reverse();
        let body = node
            .field("body")
            .into_iter()
            .flat_map(|body| body.descendants_except(|node| !node.kind().starts_with("extension_")));
        Some(Self {
            name: name.text().into(),
            namespace: namespace.join(".").into(),
            outer: node.owner().map(|outer| outer.field_text("name").into()),
            kind: match node.kind() {
                "interface_declaration" => TypeKind::Interface,
                "enum_declaration" => TypeKind::Enum,
                "delegate_declaration" => TypeKind::Delegate,
                _ => TypeKind::Concrete,
            },
            is_partial: node.has_modifier("partial"),
            is_a_class: node.is("class_declaration"),
            is_a_record: node.is("record_declaration"),
            start_line: node.line(),
            line: name.line(),
            end_line: node.end_line(),
            type_parameters: listed("type_parameter_list")
                .map(|parameter| parameter.field_text("name").into())
                .collect(),
            bases: listed("base_list").map(TypeName::of).filter(|base| !base.name.is_empty()).collect(),
            members: listed("parameter_list").chain(body).flat_map(|own| Signature::all_of(own, entries)).collect(),
            entry: entries.of(node),
            by_name: OnceLock::new(),
        })
    }

    pub fn members_named(&self, name: &str) -> impl Iterator<Item = &Signature> + use<'_> {
        let member = |position: &u32| &self.members[*position as usize];
        let sorted = self.by_name.get_or_init(|| {
            let mut positions: Vec<u32> = (0..self.members.len() as u32).collect();
            positions.sort_by_key(|position| &member(position).name);
            positions
        });
        run_of(sorted, |position| &*member(position).name, name).iter().map(member)
    }

    /// Whether both declare the same type, as the parts of a partial class do.
    pub fn is_part_of(&self, other: &Self) -> bool {
        (&self.name, &self.outer, self.type_parameters.len()) == (&other.name, &other.outer, other.type_parameters.len())
            // A Razor file does not say which namespace it is in.
            && (self.namespace == other.namespace || self.entry == 0 || other.entry == 0)
    }

    pub fn full_name(&self) -> String {
        let parts = [&*self.namespace, self.outer.as_deref().unwrap_or_default(), &self.name];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
    }
}

impl Signature {
    /// One declaration can declare several fields.
    fn all_of(node: Node<'_>, entries: &Entries) -> Vec<Self> {
        let signature = |named: Node<'_>| Self {
            name: if node.is("indexer_declaration") { "this[]" } else { named.field_text("name") }.into(),
            entry: entries.of(named),
            is_table: node.field("type").is_some_and(|written| written.simple_name() == "DbSet"),
            start_line: node.line(),
            end_line: node.end_line(),
            ..Self::default()
        };
        let mut all = match node.kind() {
            "property_declaration" | "indexer_declaration" | "parameter" => vec![signature(node)],
            "method_declaration" => {
                let first = node.field("parameters").and_then(|list| list.children().next());
                vec![Self {
                    parameters: Some(parameter_count(node) as u16),
                    is_extension: first.is_some_and(|first| first.has_modifier("this"))
                        || node.parent().is_some_and(|parent| parent.is("extension_body")),
                    ..signature(node)
                }]
            }
            "field_declaration" | "event_field_declaration" => {
                let declarators = node.child("variable_declaration").into_iter().flat_map(Node::children);
                declarators.filter(|child| child.is("variable_declarator")).map(signature).collect()
            }
            _ => Vec::new(),
        };
        // An earlier `#if` configuration has those that got no entry.
        all.retain(|own| own.entry != 0);
        all
    }
}

/// A name as a number, which is all that the index needs to compare names.
pub fn name_key(name: &str) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, name)
}
