//! A file's declarations, statements and expressions as plain data, which outlives its syntax tree.
//!
//! It is one flat list in source order. Punctuation is gone, each local points at its declaration,
//! and credentials are masked. [`Expr`](super::Expr) is the way to read it.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::outline::name_key;
use super::type_name::TypeName;

/// In brackets, the children that follow any attributes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    File,
    /// [type parameters, a primary constructor's parameters, members]
    Type,
    /// Its type is its first constraint.
    TypeParameter,
    /// A method, constructor, accessor, local function, or the top-level statements. [parameters, body]
    Function,
    /// [parameters, body]
    Lambda,
    /// A field, property, indexer or event. [accessors, value]
    Field,
    /// [default value]
    Parameter,
    /// [arguments]
    Attribute,
    /// The declaration of a local. [value]
    Variable,
    Block,
    /// [condition, then, else]
    If,
    Loop,
    /// [variable, body]
    ForEach,
    /// A statement or an expression. [value, cases]
    Switch,
    /// [patterns, and then statements or a value]
    Case,
    /// [block, catches, finally]
    Try,
    /// [variable, filter, block]
    Catch,
    Finally,
    /// [resources, body]
    Using,
    /// [object, body]
    Lock,
    /// Also the body after `=>`.
    Return,
    Yield,
    Throw,
    /// `break`, `continue` or `goto`.
    Jump,
    /// A use of a local or a parameter.
    Local,
    /// Any other name: a member of an enclosing type, a type or a namespace.
    Name,
    /// `this` or `base`.
    This,
    /// [receiver]
    Member,
    /// [receiver, arguments]
    Call,
    /// [arguments, initializers]
    New,
    /// [original, initializers]
    With,
    /// [receiver, arguments]
    Index,
    /// Named by its operator. [target, value]
    Assign,
    /// `Name = value` in an initializer or an attribute.
    Init,
    /// `name: value` in a call or a pattern.
    Labelled,
    /// Named by its operator, as `Unary` is.
    Binary,
    Unary,
    Await,
    /// Named `as`, if it is that.
    Cast,
    /// [value, pattern]
    Is,
    /// A pattern that tests a type or properties.
    Pattern,
    /// [condition, then, else]
    Conditional,
    /// A string, a character or `nameof`. Its name is what stands between its quotes.
    Text,
    Number,
    Bool,
    Null,
    Default,
    Interpolated,
    /// An array, a tuple or a collection expression.
    Collection,
    TypeOf,
    Other,
}

bitflags::bitflags! {
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct Flags: u32 {
        const STATEMENT = 1;
        /// The condition of a branch or a loop, or a pattern of a case.
        const CONDITION = 1 << 1;
        /// What a variable, field or parameter starts with.
        const VALUE = 1 << 2;
        /// A call with no dot in front of it.
        const NO_RECEIVER = 1 << 3;
        /// It follows `?.`.
        const IF_NOT_NULL = 1 << 4;
        /// It is followed by `!`.
        const FORGIVEN = 1 << 5;
        const OUT = 1 << 6;
        const REF = 1 << 7;
        const PUBLIC = 1 << 8;
        const STATIC = 1 << 9;
        const ASYNC = 1 << 10;
        const READONLY = 1 << 11;
        const CONST = 1 << 12;
        const PROPERTY = 1 << 13;
        const CONSTRUCTOR = 1 << 14;
        const OVERRIDE = 1 << 15;
        const ABSTRACT = 1 << 16;
        const VIRTUAL = 1 << 17;
        /// The parameter that an extension method extends.
        const THIS = 1 << 18;
        const PARAMS = 1 << 19;
        /// A variable that `using` disposes.
        const USING = 1 << 20;
        /// A variable that takes each item of its value in turn.
        const ITEM = 1 << 21;
        /// A member that is written with its interface's name in front.
        const EXPLICIT = 1 << 22;
        const CHARACTER = 1 << 23;
        /// A statement that only some builds have, under `#if`.
        const SOME_BUILDS = 1 << 24;
        const PARENTHESIZED = 1 << 25;
        /// A hole of an interpolated string whose format shows decimals.
        const WITH_DECIMALS = 1 << 26;
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub kind: Kind,
    pub flags: u32,
    pub name: u32,
    /// For a local, how far back its declaration is. For the rest, its written type, counted from 1.
    pub detail: u32,
    pub line: u32,
    /// How far back its parent is.
    pub up: u32,
    /// Itself and all below it.
    pub size: u32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Bodies {
    pub entries: Vec<Entry>,
    pub names: Vec<Box<str>>,
    pub types: Vec<TypeName>,
    #[serde(skip)]
    by_name: OnceLock<ByName>,
}

#[derive(Debug)]
struct ByName {
    numbers: FxHashMap<u64, u32>,
    /// The entries in the order of their names' numbers.
    entries: Vec<u32>,
}

impl Bodies {
    /// The entries that have a name, in source order.
    pub fn named(&self, name: &str) -> &[u32] {
        let ByName { numbers, entries } = self.by_name.get_or_init(|| {
            let mut entries: Vec<u32> = (0..self.entries.len() as u32).collect();
            entries.retain(|id| self.entries[*id as usize].name != 0);
            entries.sort_by_key(|id| self.entries[*id as usize].name);
            ByName { numbers: self.names.iter().map(|name| name_key(name)).zip(0..).collect(), entries }
        });
        let Some(number) = numbers.get(&name_key(name)) else { return &[] };
        super::index::run_of(entries, |id| self.entries[*id as usize].name, *number)
    }
}

/// Bodies at a third of their size. Those of most tests are never unpacked.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Packed {
    #[serde(with = "serde_bytes")]
    bytes: Box<[u8]>,
    #[serde(skip)]
    unpacked: OnceLock<Bodies>,
}

impl Packed {
    pub fn new(bodies: &Bodies) -> Self {
        let bytes = postcard::to_stdvec(bodies).expect("lists, numbers and text can be written to memory");
        Self { bytes: bytes.into(), unpacked: OnceLock::new() }
    }

    pub fn get(&self) -> &Bodies {
        self.unpacked.get_or_init(|| postcard::from_bytes(&self.bytes).expect("this build packed them"))
    }
}
