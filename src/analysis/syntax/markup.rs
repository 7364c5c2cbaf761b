//! The code in Razor's markup, as C# that the parser can read. `@x.y` becomes the statement `_ = x.y;`,
//! and a directive becomes an attribute or a field of an empty class.

use super::literals::line_end;
use super::prepare::{Lexer, Until};
use super::razor;

const MAX_NESTING: usize = 100;

fn word_at(text: &str, at: usize) -> &str {
    let rest = text.get(at..).unwrap_or_default();
    &rest[..rest.find(|character: char| !character.is_alphanumeric() && character != '_').unwrap_or(rest.len())]
}

impl Lexer<'_, '_> {
    pub fn markup(&mut self, end: usize) -> Result<(), String> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!("its markup and code are nested more than {MAX_NESTING} levels deep"));
        }
        while let Some(length) = self.text.get(self.at..end).and_then(|rest| rest.find('@')) {
            self.at += length;
            self.transition()?;
        }
        self.at = self.at.max(end);
        self.nesting -= 1;
        Ok(())
    }

    /// At `@` or `<` in code. Tells whether markup started there, which has then been read.
    pub fn markup_in_code(&mut self) -> Result<bool, String> {
        let rest = &self.text[self.at..];
        let starts_a_statement = self.out.code.trim_ascii_end().last().is_none_or(|last| b"{};:".contains(last));
        let name = word_at(rest, 1);
        let is_a_verbatim_name = rest[1 + name.len()..].trim_start().starts_with('=');
        // An element that is never closed takes the block's brace with it, and the parser says so.
        let element_end = |start: usize| razor::element_end(self.text, start).unwrap_or(self.text.len());
        match rest.as_bytes() {
            [b'@', b'<', ..] => self.stand_in(b"null", element_end(self.at + 1)),
            [b'@', b'*', ..] => self.transition()?,
            _ if !starts_a_statement => return Ok(false),
            // A pattern, as in `{ <= 0 => …`.
            [b'<', b'=' | b' ' | b'-' | b'0'..=b'9', ..] => return Ok(false),
            [b'<', ..] => self.markup(element_end(self.at))?,
            [b'@', b':', ..] => {
                self.at += 2;
                self.markup(line_end(self.text.as_bytes(), self.at))?;
            }
            _ if is_a_verbatim_name => return Ok(false),
            _ => {
                // No element stands around it, so it counts as a level itself.
                let end = self.at + 1;
                self.markup(end)?;
            }
        }
        Ok(true)
    }

    /// Reads what one `@` starts.
    fn transition(&mut self) -> Result<(), String> {
        let (text, start) = (self.text, self.at);
        self.at += 1;
        let (word, before) = (word_at(text, self.at), &text[..start]);
        let after = &text[self.at + word.len()..];
        let is_directive = before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| last == '\n')
            && after.chars().next().is_none_or(char::is_whitespace);
        match (word, after.bytes().next()) {
            ("", Some(b'@')) => self.at += 1,
            ("", Some(b'*')) => {
                self.at = after[1..].find("*@").map_or(text.len(), |length| self.at + length + 3);
                self.out.comments.push(start..self.at);
            }
            ("", Some(b'{')) => self.statements()?,
            ("", Some(b'(')) => {
                self.insert(b"_=");
                self.code(Until::Closed)?;
                self.insert(b";");
            }
            ("", _) => {}
            _ if before.ends_with(char::is_alphanumeric) => {}
            ("code" | "functions", _) if after.trim_start().starts_with('{') => self.pass_over_members()?,
            ("if" | "for" | "foreach" | "while" | "switch" | "lock" | "try" | "do", _) => self.control_flow()?,
            ("using", _) if after.trim_start().starts_with('(') => self.control_flow()?,
            _ if is_directive && self.directive(word)? => {}
            // As in `@onclick="Save"` and `@bind-Value="name"`.
            (_, Some(b'=' | b'-' | b':'))
                if word.starts_with(char::is_lowercase) && before.ends_with(char::is_whitespace) => {}
            _ => self.expression()?,
        }
        Ok(())
    }

    /// The statements of `@{ … }` share one scope with the rest of the page, so its braces are left out.
    fn statements(&mut self) -> Result<(), String> {
        let opening = self.out.code.len();
        self.code(Until::Block)?;
        self.out.code[opening] = b';';
        if let Some(closing @ b'}') = self.out.code.last_mut() {
            *closing = b';';
        }
        Ok(())
    }

    fn pass_over_members(&mut self) -> Result<(), String> {
        let (code, comments, directives) = (self.out.code.len(), self.out.comments.len(), self.out.directives.len());
        self.code(Until::Block)?;
        self.out.code.truncate(code);
        self.out.origin.truncate(code);
        self.out.comments.truncate(comments);
        self.out.directives.truncate(directives);
        Ok(())
    }

    fn control_flow(&mut self) -> Result<(), String> {
        let is_do = word_at(self.text, self.at) == "do";
        loop {
            self.code(Until::Block)?;
            match word_at(self.text[self.at..].trim_start(), 0) {
                "else" | "catch" | "finally" => {}
                "while" if is_do => {
                    self.code(Until::Closed)?;
                    self.insert(b";");
                    return Ok(());
                }
                _ => return Ok(()),
            }
        }
    }

    /// Tells whether the word is a directive.
    fn directive(&mut self, word: &str) -> Result<bool, String> {
        let end = line_end(self.text.as_bytes(), self.at);
        let value_end = self.at + self.text[self.at..end].trim_end().trim_end_matches(';').len();
        let (opening, closing): (&[u8], &[u8]) = match word {
            "page" => (b"(", b")]class R{}"),
            "model" => (b"<", b">]class R{}"),
            "inject" => (b"class R{", b";}"),
            "attribute" => (b" ", b"class R{}"),
            "using" | "inherits" | "implements" | "layout" | "namespace" | "typeparam" | "rendermode" | "section"
            | "addTagHelper" | "removeTagHelper" | "tagHelperPrefix" | "preservewhitespace" | "helper" => {
                self.at += word.len();
                return Ok(true);
            }
            _ => return Ok(false),
        };
        if matches!(word, "page" | "model") {
            self.insert(b"[");
            self.keep(self.at + word.len());
        } else {
            self.at += word.len();
        }
        self.insert(opening);
        self.code(Until::Offset(value_end))?;
        self.insert(closing);
        Ok(true)
    }

    /// `@name`, and the accesses, calls and indexes that follow it with no space.
    fn expression(&mut self) -> Result<(), String> {
        // The `_` reads as the text that it stands for, so it takes the `@`: the next letter may be a variable's name.
        self.at -= 1;
        self.stand_in(b"_=", self.at + 1);
        if self.text[self.at..].starts_with("await ") {
            self.keep(self.at + "await ".len());
        }
        loop {
            self.code(Until::Offset(self.at + word_at(self.text, self.at).len()))?;
            while self.text[self.at..].starts_with(['(', '[']) {
                self.code(Until::Closed)?;
            }
            let rest = &self.text[self.at..];
            let dot = [".", "?.", "!."].into_iter().find(|dot| rest.starts_with(dot));
            match dot.filter(|dot| rest[dot.len()..].starts_with(|next: char| next.is_alphabetic() || next == '_')) {
                Some(dot) => self.keep(self.at + dot.len()),
                None => break,
            }
        }
        self.insert(b";");
        Ok(())
    }
}
