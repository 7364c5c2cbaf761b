//! A type as it is written.

use serde::{Deserialize, Serialize};

use crate::analysis::syntax::Node;

const MAX_NESTING: u32 = 16;

/// The keywords for the types that have two names.
const KEYWORDS: [(&str, &str); 9] = [
    ("String", "string"),
    ("Object", "object"),
    ("Boolean", "bool"),
    ("Byte", "byte"),
    ("Int32", "int"),
    ("Int64", "long"),
    ("Single", "float"),
    ("Double", "double"),
    ("Decimal", "decimal"),
];

/// An array is `Array<T>`, and a tuple `ValueTuple<…>`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TypeName {
    pub name: Box<str>,
    /// The names in front of it, of namespaces and types, with their dots.
    pub qualifier: Box<str>,
    pub arguments: Box<[TypeName]>,
    /// It is written with `?`.
    pub is_nullable: bool,
}

impl TypeName {
    pub fn plain(name: &str) -> Self {
        Self { name: keyword_for(name).into(), ..Self::default() }
    }

    pub fn mentions(&self, name: &str) -> bool {
        *self.name == *name || self.arguments.iter().any(|argument| argument.mentions(name))
    }

    pub fn in_full(&self) -> String {
        if self.qualifier.is_empty() { self.name.to_string() } else { format!("{}.{}", self.qualifier, self.name) }
    }

    pub fn of(node: Node<'_>) -> Self {
        Self::nested(node, MAX_NESTING)
    }

    fn nested(node: Node<'_>, levels: u32) -> Self {
        let Some(levels) = levels.checked_sub(1) else { return Self::default() };
        let inner = |field: &str| node.field(field).map(|inner| Self::nested(inner, levels)).unwrap_or_default();
        let all_in = |list: Option<Node<'_>>| {
            list.into_iter().flat_map(Node::children).map(|argument| Self::nested(argument, levels)).collect()
        };
        match node.kind() {
            "array_type" => Self { arguments: Box::new([inner("type")]), ..Self::plain("Array") },
            "tuple_type" => Self { arguments: all_in(Some(node)), ..Self::plain("ValueTuple") },
            "nullable_type" => Self { is_nullable: true, ..inner("type") },
            "ref_type" | "scoped_type" | "primary_constructor_base_type" | "tuple_element" => inner("type"),
            "alias_qualified_name" => inner("name"),
            "qualified_name" => Self { qualifier: inner("qualifier").in_full().into(), ..inner("name") },
            _ => Self { arguments: all_in(node.child("type_argument_list")), ..Self::plain(node.simple_name()) },
        }
    }
}

/// The `IO` of `System.IO`.
pub fn last_name(qualifier: &str) -> &str {
    qualifier.rsplit('.').next().unwrap_or(qualifier)
}

pub fn keyword_for(name: &str) -> &str {
    KEYWORDS.iter().find(|(long, _)| *long == name).map_or(name, |(_, keyword)| keyword)
}
