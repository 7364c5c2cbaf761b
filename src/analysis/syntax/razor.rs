//! The parts of a Razor file that matter to the analysis: its code blocks and its directives.

use std::ops::Range;

use crate::text::is_in_a_name;

/// The next `@code` or `@functions` at or after `from`, up to its opening brace.
pub fn next_code_block(text: &str, mut from: usize) -> Option<Range<usize>> {
    loop {
        let start = from + text[from..].find('@')?;
        let rest = &text[start + 1..];
        from = match rest.as_bytes().first()? {
            b'*' => start + 1 + rest.find("*@")? + 2,
            b'@' => start + 2,
            _ => start + 1,
        };
        let in_a_word = text[..start].ends_with(char::is_alphanumeric);
        let after = rest.strip_prefix("code").or_else(|| rest.strip_prefix("functions")).map(str::trim_start);
        if let Some(after) = after.filter(|after| !in_a_word && after.starts_with('{')) {
            return Some(start..text.len() - after.len());
        }
    }
}

/// The elements of HTML that have no closing tag.
const VOID: [&str; 10] = ["area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"];

/// The end of the element or comment that starts at `start`.
pub fn element_end(text: &str, start: usize) -> Option<usize> {
    let markup = text[start..].strip_prefix('<')?;
    if markup.starts_with(['!', '/']) {
        let ending = if markup.starts_with("!--") { "-->" } else { ">" };
        return Some(start + 1 + markup.find(ending)? + ending.len());
    }
    let name = &markup[..markup.find(|character: char| character.is_whitespace() || "/>".contains(character))?];
    let (mut depth, mut at) = (0, start);
    loop {
        at += text[at..].find('<')? + 1;
        let (is_closing, tag) = text[at..].strip_prefix('/').map_or((false, &text[at..]), |tag| (true, tag));
        if !tag.strip_prefix(name).is_some_and(|rest| rest.starts_with([' ', '\t', '\r', '\n', '/', '>'])) {
            continue;
        }
        // A lambda in an attribute has a `>` of its own.
        let mut is_quoted = false;
        at += text[at..].find(|character| {
            is_quoted ^= character == '"';
            character == '>' && !is_quoted
        })? + 1;
        depth += if is_closing { -1 } else { i32::from(!text[..at].ends_with("/>") && !VOID.contains(&name)) };
        if depth <= 0 {
            return Some(at);
        }
    }
}

/// What follows each directive of one name, such as `inject`, with its line.
pub fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = (u32, &'a str)> {
    (1..).zip(text.lines()).filter_map(move |(number, line)| {
        let value = line.trim().strip_prefix('@')?.strip_prefix(name)?.strip_prefix(' ')?;
        Some((number, value.trim().trim_end_matches(';')))
    })
}

/// The words of the markup that could name a type or a member: not those of its prose.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let code = text.lines().filter(|line| line.contains(['@', '<', ';', '(', '=']));
    code.flat_map(|line| line.split('<'))
        .flat_map(move |piece| {
            // After a tag's `>` comes prose, up to the next `@`.
            let (tag, content) = piece.split_once('>').unwrap_or((piece, ""));
            let expression = content.find(['@', '(', ';']).map_or("", |_| content);
            [tag, expression].into_iter().flat_map(move |code| code.split(|character| !is_in_a_name(character)))
        })
        .filter(|word| word.starts_with(char::is_uppercase))
}
