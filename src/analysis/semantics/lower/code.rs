//! The entries for statements, expressions and patterns.

use super::{Draft, Flags, Kind, Node, Walk};
use crate::analysis::semantics::framework;

impl<'a> Walk<'_, '_, 'a> {
    pub(super) fn lower(&mut self, node: Node<'a>, mut flags: Flags) {
        if node.is("block") || (node.kind().ends_with("_statement") && !node.is("global_statement")) {
            flags |= Flags::STATEMENT;
            let next = self.some_builds.partition_point(|range| range.end <= node.range().start);
            let is_conditional = self.some_builds.get(next).is_some_and(|range| range.start <= node.range().start);
            flags.set(Flags::SOME_BUILDS, is_conditional);
        }
        let is_known = self.expression(node, flags)
            || self.statement(node, flags)
            || self.pattern(node, flags)
            || self.declaration(node, flags);
        if !is_known {
            self.entry(Draft::new(Kind::Other, node, flags), node.children().filter(|child| child.role() != "type"));
        }
    }

    fn statement(&mut self, node: Node<'a>, flags: Flags) -> bool {
        let draft = |kind: Kind| Draft::new(kind, node, flags);
        match node.kind() {
            "expression_statement" | "labeled_statement" | "checked_statement" | "unsafe_statement" => {
                self.all(node.children().last(), flags)
            }
            "block" | "empty_statement" | "fixed_statement" => self.entry(draft(Kind::Block), node.children()),
            "if_statement" => self.branching(draft(Kind::If), node),
            "for_statement" | "while_statement" | "do_statement" => self.branching(draft(Kind::Loop), node),
            "foreach_statement" => {
                self.open(draft(Kind::ForEach));
                let left = node.field("left");
                self.item(node, left.filter(|left| left.is("identifier")), node.field("right"));
                self.plain(left.filter(|left| !left.is("identifier")));
                self.plain(node.field("body"));
                self.close();
            }
            "switch_statement" => {
                let sections = node.field("body").into_iter().flat_map(Node::children);
                self.entry(draft(Kind::Switch), node.field("value").into_iter().chain(sections))
            }
            "switch_section" | "switch_expression_arm" => {
                self.open(draft(Kind::Case));
                let result = node.children().last().filter(|_| node.is("switch_expression_arm"));
                for child in node.children() {
                    let is_work = Some(child) == result || child.is("block") || child.kind().ends_with("_statement");
                    self.all([child], if is_work { Flags::empty() } else { Flags::CONDITION });
                }
                self.close();
            }
            "try_statement" => self.entry(draft(Kind::Try), node.children()),
            "catch_clause" => self.entry(draft(Kind::Catch), node.children()),
            "catch_declaration" => self.designation(node, draft(Kind::Variable)),
            "catch_filter_clause" | "when_clause" => self.all(node.children(), Flags::CONDITION),
            "finally_clause" => self.entry(draft(Kind::Finally), node.children()),
            "using_statement" => {
                self.open(draft(Kind::Using));
                self.all(node.children().filter(|child| child.role() != "body"), Flags::USING);
                self.plain(node.field("body"));
                self.close();
            }
            "lock_statement" => self.entry(draft(Kind::Lock), node.children()),
            "yield_statement" if node.child("break").is_none() => self.entry(draft(Kind::Yield), node.children()),
            "return_statement" | "yield_statement" => self.entry(draft(Kind::Return), node.children()),
            "throw_statement" | "throw_expression" => self.entry(draft(Kind::Throw), node.children()),
            "break_statement" | "continue_statement" | "goto_statement" => {
                self.entry(draft(Kind::Jump).named(node.parts().next().map_or("", Node::kind)), None)
            }
            _ => return false,
        }
        true
    }

    fn branching(&mut self, draft: Draft<'a>, node: Node<'a>) {
        self.open(draft);
        for child in node.children() {
            self.all([child], if child.role() == "condition" { Flags::CONDITION } else { Flags::empty() });
        }
        self.close();
    }

    fn item(&mut self, node: Node<'a>, name: Option<Node<'a>>, items: Option<Node<'a>>) {
        self.open(Draft::new(Kind::Variable, node, Flags::ITEM).named_by(name).typed(node.field("type")));
        self.all(items, Flags::VALUE);
        self.close();
    }

    fn expression(&mut self, node: Node<'a>, flags: Flags) -> bool {
        let draft = |kind: Kind| Draft::new(kind, node, flags);
        let operator = || node.field("operator").or(node.parts().find(|part| !part.is_named())).map_or("", Node::kind);
        match node.kind() {
            "identifier" if self.declaration_of(node.text()).is_some() => {
                self.entry(draft(Kind::Local).named(node.text()), None)
            }
            "identifier" | "predefined_type" => self.entry(draft(Kind::Name).named(node.text()), None),
            "generic_name" | "qualified_name" | "alias_qualified_name" | "array_type" | "nullable_type" => {
                self.entry(draft(Kind::Name).named(node.simple_name()).typed(Some(node)), None)
            }
            "this" | "base" => self.entry(draft(Kind::This).named(node.kind()), None),
            "member_access_expression" | "member_binding_expression" => self.access(node, draft(Kind::Member), false),
            "invocation_expression" => self.call(node, draft(Kind::Call)),
            "argument" | "attribute_argument" => self.argument(node),
            "string_literal" | "character_literal" => self.text(node, draft(Kind::Text)),
            "string_content" | "escape_sequence" => self.literal(draft(Kind::Text), node.range()),
            "integer_literal" | "real_literal" => self.literal(draft(Kind::Number), node.range()),
            "boolean_literal" => self.entry(draft(Kind::Bool).named(node.text()), None),
            "null_literal" => self.entry(draft(Kind::Null), None),
            "default_expression" => self.entry(draft(Kind::Default).typed(node.field("type")), None),
            "typeof_expression" => self.entry(draft(Kind::TypeOf).typed(node.field("type")), None),
            "binary_expression" => self.entry(draft(Kind::Binary).named(operator()), node.children()),
            "assignment_expression" => self.entry(draft(Kind::Assign).named(operator()), node.children()),
            "postfix_unary_expression" if operator() == "!" => self.all(node.children(), flags | Flags::FORGIVEN),
            "prefix_unary_expression" | "postfix_unary_expression" | "unary_expression" => {
                self.entry(draft(Kind::Unary).named(operator()), node.children())
            }
            "await_expression" => self.entry(draft(Kind::Await), node.children()),
            "conditional_expression" => self.branching(draft(Kind::Conditional), node),
            "switch_expression" => self.entry(draft(Kind::Switch), node.children()),
            // The grammar reads `(a) + b` as a cast, and C# does not.
            "cast_expression"
                if let Some(name) = node.field("type").and_then(|own| own.of_kind("identifier"))
                    && let Some(signed) =
                        node.field("value").filter(|own| own.kind().ends_with("unary_expression"))
                    && let Some(sign) = signed.text().get(..1).filter(|sign| matches!(*sign, "+" | "-")) =>
            {
                self.entry(draft(Kind::Binary).named(sign), [name].into_iter().chain(signed.children()))
            }
            "cast_expression" => self.entry(draft(Kind::Cast).typed(node.field("type")), node.field("value")),
            "as_expression" => self.entry(draft(Kind::Cast).named("as").typed(node.field("right")), node.field("left")),
            "element_access_expression" | "element_binding_expression" => self.element(node, draft(Kind::Index)),
            "parenthesized_expression" => self.all(node.children().last(), flags | Flags::PARENTHESIZED),
            "conditional_access_expression"
            | "checked_expression"
            | "ref_expression"
            | "collection_element"
            | "expression_element" => self.all(node.children().last(), flags),
            "spread_element" => self.entry(draft(Kind::Unary).named(".."), node.children()),
            "interpolated_string_expression" => {
                let is_piece = |part: &Node<'a>| !part.kind().starts_with("interpolation_");
                self.entry(draft(Kind::Interpolated), node.children().filter(is_piece))
            }
            "interpolation" => {
                let format =
                    node.child("interpolation_format_clause").filter(|own| framework::shows_decimals(own.text()));
                let value = node.children().find(|part| !part.kind().starts_with("interpolation_"));
                self.all(value, if format.is_some() { Flags::WITH_DECIMALS } else { Flags::empty() })
            }
            "object_creation_expression" | "implicit_object_creation_expression" => {
                self.creation(node, draft(Kind::New))
            }
            "anonymous_object_creation_expression" => self.anonymous_object(node, draft(Kind::New).named("{}")),
            "with_expression" => self.entry(draft(Kind::With), node.children()),
            "with_initializer" => {
                self.entry(draft(Kind::Init).named_by(node.children().next()), node.children().skip(1))
            }
            "array_creation_expression" | "implicit_array_creation_expression" => {
                let sizes = node.field("type").and_then(|written| written.field("rank"));
                let items = node.child("initializer_expression");
                let draft = draft(if items.is_some() { Kind::Collection } else { Kind::New }).typed(node.field("type"));
                self.entry(draft, items.or(sizes).into_iter().flat_map(Node::children))
            }
            "collection_expression" | "initializer_expression" => self.entry(draft(Kind::Collection), node.children()),
            "tuple_expression" => self.entry(draft(Kind::Collection).named("()"), node.children()),
            "declaration_expression" => self.designation(node, draft(Kind::Variable)),
            "from_clause" | "join_clause" => {
                let mut operands = node.children().filter(|child| child.role().is_empty());
                self.item(node, node.field("name"), operands.next());
                self.plain(operands);
            }
            "let_clause" => {
                self.open(draft(Kind::Variable).named_by(node.field("name")));
                self.all(node.children().last(), Flags::VALUE);
                self.close();
            }
            "query_expression" => self.entry(draft(Kind::Other).named("from"), node.children()),
            "range_expression" => self.entry(draft(Kind::Other).named(".."), node.children()),
            "where_clause" => self.entry(draft(Kind::Other).named("where"), node.children()),
            _ => return false,
        }
        true
    }

    fn pattern(&mut self, node: Node<'a>, flags: Flags) -> bool {
        let draft = |kind: Kind| Draft::new(kind, node, flags);
        match node.kind() {
            "is_pattern_expression" => self.entry(draft(Kind::Is), node.children()),
            "is_expression" => {
                self.open(draft(Kind::Is));
                self.plain(node.field("left"));
                self.entry(Draft::new(Kind::Pattern, node, Flags::empty()).typed(node.field("right")), None);
                self.close();
            }
            "constant_pattern" => self.all(node.children().last(), flags),
            "parenthesized_pattern" => self.all(node.children().last(), flags | Flags::PARENTHESIZED),
            "negated_pattern" => self.entry(draft(Kind::Unary).named("not"), node.children()),
            "and_pattern" | "or_pattern" => {
                self.entry(draft(Kind::Binary).named(node.field_text("operator")), node.children())
            }
            "declaration_pattern" | "var_pattern" => self.designation(node, draft(Kind::Variable)),
            "type_pattern" | "recursive_pattern" => {
                self.open(draft(Kind::Pattern).typed(node.field("type")));
                let clauses = node.children().filter(|child| child.kind().ends_with("_clause"));
                self.plain(clauses.flat_map(Node::children));
                if node.field("name").is_some() {
                    self.designation(node, Draft::new(Kind::Variable, node, Flags::empty()));
                }
                self.close();
            }
            "subpattern" => {
                let label = node.children().next().filter(|_| node.children().count() > 1);
                self.entry(draft(Kind::Labelled).named_by(label), node.children().last())
            }
            _ => return false,
        }
        true
    }

    fn text(&mut self, node: Node<'a>, mut draft: Draft<'a>) {
        let (text, range) = (node.text().trim_end_matches("u8"), node.range());
        let quote = if node.is("character_literal") { '\'' } else { '"' };
        let prefix = usize::from(text.starts_with('@'));
        let quotes = text[prefix..].chars().take_while(|character| *character == quote).count();
        let quotes = if quotes >= 3 && prefix == 0 && quote == '"' { quotes } else { 1 };
        let end = (range.start + text.len()).saturating_sub(quotes).max(range.start);
        draft.flags.set(Flags::CHARACTER, quote == '\'');
        self.literal(draft, (range.start + prefix + quotes).min(end)..end);
    }

    /// Opens `x.Name` or `x?.Name`, and closes it unless arguments follow.
    fn access(&mut self, node: Node<'a>, mut draft: Draft<'a>, is_called: bool) {
        let (receiver, name) = node.as_access().map_or((None, None), |(receiver, name)| (Some(receiver), Some(name)));
        draft.flags.set(Flags::IF_NOT_NULL, node.is("member_binding_expression"));
        self.open(draft.named_by(name).typed(name.filter(|name| name.is("generic_name"))));
        match receiver {
            Some(receiver) => self.plain([receiver]),
            None => self.entry(Draft::new(Kind::Other, node, Flags::empty()), None),
        }
        if !is_called {
            self.close();
        }
    }

    fn call(&mut self, node: Node<'a>, draft: Draft<'a>) {
        let Some(function) = node.field("function") else {
            return self.entry(Draft { kind: Kind::Other, ..draft }, None);
        };
        let is_a_name = matches!(function.kind(), "identifier" | "generic_name");
        if function.text() == "nameof" {
            let named = node.arguments().next().map_or("", Node::simple_name);
            return self
                .entry(Draft { kind: Kind::Text, flags: draft.flags | Flags::CONST, ..draft.named(named) }, None);
        } else if function.as_access().is_some() {
            self.access(function, draft, true);
        } else if is_a_name && self.declaration_of(function.text()).is_none() {
            let draft = Draft { flags: draft.flags | Flags::NO_RECEIVER, ..draft.named_by(Some(function)) };
            self.open(draft.typed(function.of_kind("generic_name")));
        } else {
            self.open(draft.named("Invoke"));
            self.plain([function]);
        }
        self.arguments(node);
        self.close();
    }

    pub(super) fn arguments(&mut self, node: Node<'a>) {
        self.plain(node.child("argument_list").into_iter().flat_map(Node::children));
    }

    fn argument(&mut self, node: Node<'a>) {
        let mut flags = Flags::empty();
        flags.set(Flags::OUT, node.child("out").is_some());
        flags.set(Flags::REF, node.child("ref").is_some());
        let value = node.children().last();
        match (node.field("name"), value) {
            (Some(name), _) => {
                let kind = if node.child("=").is_some() { Kind::Init } else { Kind::Labelled };
                self.open(Draft::new(kind, node, Flags::empty()).named_by(Some(name)));
                self.all(value, flags);
                self.close();
            }
            (None, Some(value)) if node.is("attribute_argument") => self.initializer(value),
            (None, _) => self.all(value, flags),
        }
    }

    fn element(&mut self, node: Node<'a>, mut draft: Draft<'a>) {
        let conditions = node.ancestors().filter_map(|outer| outer.of_kind("conditional_access_expression"));
        let tested = || conditions.filter_map(|outer| outer.field("condition")).find(|own| !own.contains(node));
        draft.flags.set(Flags::IF_NOT_NULL, node.is("element_binding_expression"));
        self.open(draft);
        match node.field("expression").or_else(|| tested().filter(|_| node.role() != "left")) {
            Some(receiver) => self.plain([receiver]),
            None => self.entry(Draft::new(Kind::Other, node, Flags::empty()), None),
        }
        self.plain(node.field("subscript").unwrap_or(node).children());
        self.close();
    }

    fn creation(&mut self, node: Node<'a>, draft: Draft<'a>) {
        let written = node.field("type");
        self.open(draft.named(written.map_or("", Node::simple_name)).typed(written));
        self.arguments(node);
        let parts = node.child("initializer_expression").into_iter().flat_map(Node::children);
        let (members, items): (Vec<Node<'a>>, Vec<Node<'a>>) = parts.partition(|part| member_set_by(*part).is_some());
        members.into_iter().for_each(|member| self.initializer(member));
        if !items.is_empty() {
            self.entry(Draft::new(Kind::Init, node, Flags::empty()), items);
        }
        self.close();
    }

    /// `Name = value`, or else any expression.
    fn initializer(&mut self, node: Node<'a>) {
        let Some(name) = member_set_by(node) else { return self.plain([node]) };
        self.open(Draft::new(Kind::Init, node, Flags::empty()).named_by(Some(name)));
        match node.field("right").and_then(|value| value.of_kind("initializer_expression")) {
            // As in `Password = { RequiredLength = 4 }`.
            Some(nested) => {
                self.open(Draft::new(Kind::New, nested, Flags::empty()));
                self.all(nested.children().filter(|part| member_set_by(*part).is_none()), Flags::empty());
                for part in nested.children().filter(|part| member_set_by(*part).is_some()) {
                    self.entry(
                        Draft::new(Kind::Init, part, Flags::empty()).named_by(part.field("left")),
                        part.field("right"),
                    );
                }
                self.close();
            }
            None => self.plain(node.field("right")),
        }
        self.close();
    }

    fn anonymous_object(&mut self, node: Node<'a>, draft: Draft<'a>) {
        self.open(draft);
        let (mut parts, mut label) = (node.parts().peekable(), None);
        while let Some(part) = parts.next() {
            if parts.peek().is_some_and(|next| next.is("=")) {
                label = Some(part);
            } else if part.is_named() {
                let name = label.take().unwrap_or(part).simple_name();
                self.entry(Draft::new(Kind::Init, part, Flags::empty()).named(name), [part]);
            }
        }
        self.close();
    }
}

fn member_set_by(part: Node<'_>) -> Option<Node<'_>> {
    part.of_kind("assignment_expression")?.field("left")?.of_kind("identifier")
}
