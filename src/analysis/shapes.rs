//! Questions about C# syntax that the metrics, the outline and the rules all ask.

use super::parse::Node;

pub fn is_type_declaration(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "class_declaration"
            | "struct_declaration"
            | "interface_declaration"
            | "record_declaration"
            | "enum_declaration"
            | "delegate_declaration"
            | "union_declaration"
    )
}

pub fn is_lambda(node: Node<'_>) -> bool {
    matches!(node.kind(), "lambda_expression" | "anonymous_method_expression")
}

/// Anything with a body that a `return` would leave.
pub fn is_function(node: Node<'_>) -> bool {
    is_lambda(node)
        || matches!(
            node.kind(),
            "method_declaration"
                | "local_function_statement"
                | "constructor_declaration"
                | "destructor_declaration"
                | "operator_declaration"
                | "conversion_operator_declaration"
                | "accessor_declaration"
                | "property_declaration"
                | "indexer_declaration"
        )
}

pub fn parameter_count(declaration: Node<'_>) -> usize {
    let list = declaration.field("parameters").into_iter().flat_map(Node::parts);
    list.filter(|part| part.is("parameter") || part.is("params")).count()
}

/// `x.Name(…)`, `x?.Name(…)` or `Name(…)`.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub node: Node<'a>,
    pub receiver: Option<Node<'a>>,
    pub name: &'a str,
    /// The name as it is written, with any type arguments.
    pub name_node: Node<'a>,
}

impl<'a> Call<'a> {
    pub fn arguments(self) -> impl Iterator<Item = Node<'a>> {
        self.node.arguments()
    }

    /// Whether it is `Owner.Name(…)`, however the owner is qualified.
    pub fn is_on(self, owner: &str) -> bool {
        self.receiver.is_some_and(|receiver| receiver.simple_name() == owner)
    }
}

impl<'a> Node<'a> {
    pub fn as_call(self) -> Option<Call<'a>> {
        let function = self.of_kind("invocation_expression")?.field("function")?;
        let (receiver, name_node) = match function.as_access() {
            Some((receiver, name)) => (Some(receiver), name),
            None if matches!(function.kind(), "identifier" | "generic_name") => (None, function),
            None => return None,
        };
        Some(Call { node: self, receiver, name: name_node.simple_name(), name_node })
    }

    /// The receiver and the name of `x.Name` or `x?.Name`.
    pub fn as_access(self) -> Option<(Self, Self)> {
        let receiver = match self.kind() {
            "member_access_expression" => self.field("expression")?,
            "member_binding_expression" => self
                .ancestors()
                .filter_map(|outer| outer.of_kind("conditional_access_expression")?.field("condition"))
                .find(|condition| !condition.contains(self))?,
            _ => return None,
        };
        Some((receiver, self.field("name")?))
    }

    /// The last name of `A.B.C<T>`, whether that is a type or an expression; else nothing.
    pub fn simple_name(self) -> &'a str {
        match self.kind() {
            "identifier" | "predefined_type" | "implicit_parameter" => self.text(),
            "generic_name" => self.children().next().map_or("", Node::text),
            "qualified_name" | "alias_qualified_name" | "member_access_expression" | "member_binding_expression" => {
                self.field("name").map_or("", Node::simple_name)
            }
            "nullable_type" | "primary_constructor_base_type" => self.field("type").map_or("", Node::simple_name),
            _ => "",
        }
    }

    /// The values passed by a call or a `new`.
    pub fn arguments(self) -> impl Iterator<Item = Self> {
        self.child("argument_list")
            .into_iter()
            .flat_map(Node::children)
            .filter_map(|argument| argument.children().last())
    }

    /// The call that this expression is passed to.
    pub fn passed_to(self) -> Option<Call<'a>> {
        self.parent()?.of_kind("argument")?.parent()?.parent()?.as_call()
    }

    /// The expression without parentheses and `!`; for `a?.b.c()`, its last step.
    pub fn bare(mut self) -> Self {
        loop {
            let inner = match self.kind() {
                "parenthesized_expression" | "conditional_access_expression" => self.children().last(),
                "postfix_unary_expression" if self.child("!").is_some() => self.children().next(),
                _ => None,
            };
            match inner {
                Some(inner) => self = inner,
                None => return self,
            }
        }
    }

    /// The value that a declarator, property or parameter starts with.
    pub fn initializer(self) -> Option<Self> {
        self.parts().skip_while(|part| !part.is("=")).nth(1)
    }

    pub fn has_modifier(self, modifier: &str) -> bool {
        self.parts().any(|part| part.is("modifier") && part.text() == modifier)
    }

    /// The attributes of a declaration, each with its name less the `Attribute` ending.
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, Self)> {
        let lists = self.children().filter(|child| child.is("attribute_list"));
        lists.flat_map(Node::children).filter_map(|attribute| Some((attribute.attribute_name()?, attribute)))
    }

    pub fn attribute_name(self) -> Option<&'a str> {
        let name = self.of_kind("attribute")?.field("name")?.simple_name();
        Some(name.strip_suffix("Attribute").unwrap_or(name))
    }

    /// The nearest function around this node; top-level statements have none.
    pub fn function(self) -> Option<Self> {
        self.ancestors().find(|outer| is_function(*outer))
    }

    /// The outermost function around this node, or the whole file.
    pub fn member(self) -> Self {
        self.ancestors().filter(|outer| is_function(*outer)).last().unwrap_or(self.tree.root())
    }

    pub fn owner(self) -> Option<Self> {
        self.ancestors().find(|outer| is_type_declaration(*outer))
    }

    pub fn is_in_async_function(self) -> bool {
        self.function().is_some_and(|function| function.has_modifier("async"))
    }

    /// What lies in this function or block, without the insides of nested functions.
    pub fn own_code(self) -> impl Iterator<Item = Self> {
        self.descendants_except(is_function)
    }

    pub fn mentions(self, name: &str) -> bool {
        self.subtree().any(|node| node.is("identifier") && node.text() == name)
    }

    /// Whether two pieces of code are the same, white space and comments aside.
    pub fn same_code(self, other: Self) -> bool {
        let shape = |node: Self| (node.kind(), if node.is_leaf() && !node.is("block") { node.text() } else { "" });
        self.subtree().map(shape).eq(other.subtree().map(shape))
    }

    pub fn is_in_nameof(self) -> bool {
        self.ancestors().take(8).any(|outer| outer.as_call().is_some_and(|call| call.name == "nameof"))
    }

    /// What stands between the quotes of a string without interpolation.
    pub fn string_content(self) -> Option<&'a str> {
        Some(self.of_kind("string_literal")?.text().trim_start_matches('@').trim_matches('"'))
    }
}
