//! The condition of an `#if` or `#elif`.

use crate::text::is_in_a_name;

/// Its words and operators. Conditions are short, so they are parsed anew for each evaluation.
#[derive(Debug, Clone, Default)]
pub struct Condition<'a>(Vec<&'a str>);

const MAX_TOKENS: usize = 400;

impl<'a> Condition<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut rest = text.split("//").next().unwrap_or_default().trim();
        let mut tokens = Vec::new();
        while let Some(first) = rest.chars().next().filter(|_| tokens.len() < MAX_TOKENS) {
            let length = if is_in_a_name(first) {
                rest.find(|character| !is_in_a_name(character)).unwrap_or(rest.len())
            } else if ["&&", "||", "==", "!="].iter().any(|operator| rest.starts_with(operator)) {
                2
            } else {
                first.len_utf8()
            };
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
        Self(tokens)
    }

    pub fn symbols(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().copied().filter(|token| token.starts_with(is_in_a_name) && !matches!(*token, "true" | "false"))
    }

    pub fn holds(&self, is_defined: &dyn Fn(&str) -> bool) -> bool {
        Evaluation { rest: &self.0, is_defined }.either()
    }
}

struct Evaluation<'a> {
    rest: &'a [&'a str],
    is_defined: &'a dyn Fn(&str) -> bool,
}

impl Evaluation<'_> {
    fn either(&mut self) -> bool {
        let mut value = self.both();
        while self.take("||") {
            value |= self.both();
        }
        value
    }

    fn both(&mut self) -> bool {
        let mut value = self.comparison();
        while self.take("&&") {
            value &= self.comparison();
        }
        value
    }

    fn comparison(&mut self) -> bool {
        let mut value = self.operand();
        loop {
            if self.take("==") {
                value = value == self.operand();
            } else if self.take("!=") {
                value ^= self.operand();
            } else {
                return value;
            }
        }
    }

    fn operand(&mut self) -> bool {
        match self.rest.split_off_first().copied() {
            Some("!") => !self.operand(),
            Some("(") => {
                let value = self.either();
                self.take(")");
                value
            }
            Some("true") => true,
            Some("false") | None => false,
            Some(symbol) => (self.is_defined)(symbol),
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.first() == Some(&token) && self.rest.split_off_first().is_some()
    }
}
