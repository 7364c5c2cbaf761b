//! The entries for types, members and variables.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::{Draft, Flags, Kind, Node, Walk};
use crate::analysis::syntax::shapes::is_type_declaration;

const TOP_LEVEL: &str = "<top-level>";

fn modifiers(node: Node<'_>) -> Flags {
    let flag = |part: Node<'_>| match part.kind() {
        "explicit_interface_specifier" => Flags::EXPLICIT,
        "modifier" => match part.text() {
            "public" => Flags::PUBLIC,
            "static" => Flags::STATIC,
            "async" => Flags::ASYNC,
            "readonly" => Flags::READONLY,
            "const" => Flags::CONST,
            "override" => Flags::OVERRIDE,
            "abstract" => Flags::ABSTRACT,
            "virtual" => Flags::VIRTUAL,
            "this" => Flags::THIS,
            "params" => Flags::PARAMS,
            "out" => Flags::OUT,
            "ref" => Flags::REF,
            _ => Flags::empty(),
        },
        "using" => Flags::USING,
        "ref" if node.is("struct_declaration") => Flags::REF,
        _ => Flags::empty(),
    };
    node.parts().map(flag).collect()
}

fn layout(member: Node<'_>) -> u64 {
    let mut hasher = FxHasher::default();
    member.subtree().for_each(|node| hasher.write_usize(node.range().start));
    hasher.finish()
}

impl<'a> Walk<'_, '_, 'a> {
    pub(super) fn file_level(&mut self, root: Node<'a>) {
        let is_statement = |node: &Node<'a>| node.is("global_statement");
        self.plain(root.children().filter(|node| !is_statement(node)));
        if let Some(first) = root.children().find(is_statement) {
            self.open(Draft::new(Kind::Function, first, Flags::STATIC | Flags::ASYNC).named(TOP_LEVEL));
            self.entry(Draft::new(Kind::Block, first, Flags::STATEMENT), root.children().filter(is_statement));
            self.close();
        }
    }

    /// Tells whether the node is a declaration.
    pub(super) fn declaration(&mut self, node: Node<'a>, flags: Flags) -> bool {
        let is_member = node.parent().is_some_and(|outer| outer.is("declaration_list")) && !is_type_declaration(node);
        if is_member && !node.kind().ends_with("namespace_declaration") && !self.file.members.insert(layout(node)) {
            return true;
        }
        let draft = |kind: Kind| Draft::new(kind, node, flags | modifiers(node)).named_by(node.field("name"));
        match node.kind() {
            "using_directive" | "extern_alias_directive" | "global_attribute" | "enum_member_declaration" => {}
            "namespace_declaration" | "file_scoped_namespace_declaration" => {
                self.plain(node.children().filter(|child| child.role() != "name"))
            }
            "declaration_list" | "extension_body" | "global_statement" => self.plain(node.children()),
            "extension_declaration" => self.plain(node.child("extension_body")),
            "method_declaration" => self.function(node, draft(Kind::Function).typed(node.field("returns"))),
            "local_function_statement" | "operator_declaration" | "conversion_operator_declaration" => {
                self.function(node, draft(Kind::Function).typed(node.field("type")))
            }
            "destructor_declaration" => self.function(node, draft(Kind::Function).named("Finalize")),
            "constructor_declaration" => {
                let draft = draft(Kind::Function);
                self.function(node, Draft { flags: draft.flags | Flags::CONSTRUCTOR, ..draft })
            }
            "lambda_expression" | "anonymous_method_expression" => self.function(node, draft(Kind::Lambda)),
            "property_declaration" | "event_declaration" => self.property(node, draft(Kind::Field)),
            "indexer_declaration" => self.property(node, draft(Kind::Field).named("this[]")),
            "field_declaration" | "event_field_declaration" | "local_declaration_statement" => {
                let declarators = node.child("variable_declaration").into_iter().flat_map(Node::children);
                self.all(declarators.filter(|child| child.is("variable_declarator")), flags | modifiers(node))
            }
            "variable_declaration" => self.all(node.children().filter(|child| child.is("variable_declarator")), flags),
            "variable_declarator" => self.variable(node, flags),
            "parameter" | "receiver_parameter" => {
                self.open(draft(Kind::Parameter).typed(node.field("type")));
                self.attributes(node);
                self.all(node.initializer(), Flags::VALUE);
                self.close();
            }
            "implicit_parameter" => self.entry(draft(Kind::Parameter).named_by(Some(node)), None),
            _ if is_type_declaration(node) => {
                self.open(draft(Kind::Type).typed(node.field("type")));
                self.header(node, node.child("parameter_list"));
                self.plain(node.child("declaration_list"));
                self.close();
            }
            _ => return false,
        }
        true
    }

    fn attributes(&mut self, node: Node<'a>) {
        let lists = node.children().filter(|child| child.is("attribute_list"));
        for attribute in lists.flat_map(Node::children) {
            let Some(name) = attribute.attribute_name() else { continue };
            self.open(
                Draft::new(Kind::Attribute, attribute, Flags::empty()).named(name).typed(attribute.field("name")),
            );
            self.plain(attribute.child("attribute_argument_list").into_iter().flat_map(Node::children));
            self.close();
        }
    }

    /// Attributes, type parameters and parameters.
    fn header(&mut self, node: Node<'a>, parameters: Option<Node<'a>>) {
        self.attributes(node);
        for parameter in node.child("type_parameter_list").into_iter().flat_map(Node::children) {
            let is_its_clause = |clause: &Node<'a>| {
                clause.is("type_parameter_constraints_clause")
                    && clause.children().next().is_some_and(|name| name.text() == parameter.field_text("name"))
            };
            let clause = node.children().find(is_its_clause);
            let constraint = clause.and_then(|clause| clause.children().find_map(|own| own.field("type")));
            let draft = Draft::new(Kind::TypeParameter, parameter, Flags::empty());
            self.entry(draft.named_by(parameter.field("name")).typed(constraint), None);
        }
        let block = node.parent().and_then(|body| body.of_kind("extension_body")?.parent());
        if !node.has_modifier("static") {
            self.all(block.and_then(|block| block.child("receiver_parameter")), Flags::THIS);
        }
        let Some(list) = parameters else { return };
        if list.is("implicit_parameter") {
            return self.plain([list]);
        }
        self.plain(list.children().filter(|child| child.is("parameter")));
        // The grammar puts the parts of a `params` array in the list itself.
        if let Some(name) = list.field("name") {
            let draft = Draft::new(Kind::Parameter, name, Flags::PARAMS);
            self.entry(draft.named_by(Some(name)).typed(list.field("type")), None);
        }
    }

    fn function(&mut self, node: Node<'a>, draft: Draft<'a>) {
        self.open(draft);
        self.header(node, node.parts().find(|part| part.role() == "parameters" && !part.is("modifier")));
        if let Some(chained) = node.child("constructor_initializer") {
            let name = if chained.child("base").is_some() { "base" } else { "this" };
            self.open(Draft::new(Kind::Call, chained, Flags::NO_RECEIVER | Flags::STATEMENT).named(name));
            self.arguments(chained);
            self.close();
        }
        self.body(node.field("body").or(node.child("block")));
        self.close();
    }

    fn body(&mut self, body: Option<Node<'a>>) {
        let Some(body) = body else { return };
        if body.is("block") {
            return self.plain([body]);
        }
        let value = if body.is("arrow_expression_clause") { body.children().next() } else { Some(body) };
        self.entry(Draft::new(Kind::Return, body, Flags::STATEMENT), value);
    }

    fn property(&mut self, node: Node<'a>, draft: Draft<'a>) {
        let written = node.field("type");
        let accessor = |at: Node<'a>, name: &'a str| Draft::new(Kind::Function, at, draft.flags).named(name);
        self.open(Draft { flags: draft.flags | Flags::PROPERTY, ..draft.typed(written) });
        self.header(node, node.field("parameters"));
        for own in node.field("accessors").into_iter().flat_map(Node::children) {
            let (name, Some(body)) = (own.field_text("name"), own.field("body")) else { continue };
            self.open(accessor(own, name).typed(written.filter(|_| name == "get")));
            if name != "get" {
                self.entry(Draft::new(Kind::Parameter, own, Flags::empty()).named("value").typed(written), None);
            }
            self.body(Some(body));
            self.close();
        }
        match node.child("arrow_expression_clause") {
            Some(body) => {
                self.open(accessor(body, "get").typed(written));
                self.body(Some(body));
                self.close();
            }
            None => self.all(node.initializer(), Flags::VALUE),
        }
        self.close();
    }

    fn variable(&mut self, declarator: Node<'a>, flags: Flags) {
        let list = declarator.parent();
        let field = list.and_then(Node::parent).filter(|outer| outer.kind().ends_with("field_declaration"));
        let draft = Draft::new(if field.is_some() { Kind::Field } else { Kind::Variable }, declarator, flags);
        self.open(draft.named_by(declarator.field("name")).typed(list.and_then(|list| list.field("type"))));
        if let Some(field) = field {
            self.attributes(field);
        }
        self.all(declarator.initializer(), Flags::VALUE);
        self.close();
    }

    /// One name, or those of `var (a, b)`.
    pub(super) fn designation(&mut self, node: Node<'a>, draft: Draft<'a>) {
        self.open(draft.named_by(node.field("name")).typed(node.field("type")));
        // Each part keeps its position. One that has parts itself holds all their variables.
        for part in node.child("parenthesized_variable_designation").into_iter().flat_map(Node::children) {
            let variable =
                |name: Node<'a>| Draft::new(Kind::Variable, name, Flags::empty()).named_by(name.of_kind("identifier"));
            self.open(variable(part));
            for name in part.subtree().skip(1).filter(|own| own.is("identifier")) {
                self.entry(variable(name), None);
            }
            self.close();
        }
        self.close();
    }
}
