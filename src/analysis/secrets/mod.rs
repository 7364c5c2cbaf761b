//! Credentials in text. The rule reports what [`find`] is sure of. The mask hides that, and all else
//! that a name or a command gives away, in whatever language the text is.

mod commands;
mod named;
mod shapes;
mod values;
mod words;

use std::borrow::Cow;
use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};
use secrecy::SecretString;

pub use shapes::{Secret, find};
pub use values::is_hole;
pub use words::{Telling, is_label, is_one_of, is_random, says_one_of, words_of};

pub const MASK: &str = "[masked]";

/// The text with its credentials hidden and its lines where they were.
pub fn mask<'a>(text: &'a str, own_keys: &[SecretString]) -> Cow<'a, str> {
    masked(text, &to_hide(text, &find(text, own_keys)))
}

/// The text as stored hashes know it. It hides less than [`mask`] does, so it is never to be shown.
pub fn mask_for_hash<'a>(text: &'a str, own_keys: &[SecretString]) -> Cow<'a, str> {
    masked(text, &find(text, own_keys))
}

/// All that the mask hides, in order and with no overlap, given what [`find`] found.
pub fn to_hide(text: &str, found: &[Secret]) -> Vec<Range<usize>> {
    let mut ranges = named::find(text);
    ranges.extend(commands::find(text));
    ranges.extend(found.iter().filter(|secret| !needs_no_mask(text, secret)).map(|secret| secret.range.clone()));
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.start <= earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    ranges
}

/// A script's variable, the code between two strings, or the name of a scheme.
fn needs_no_mask(text: &str, secret: &Secret) -> bool {
    let value = &text[secret.range.clone()];
    // In a C# statement a dollar is only a character.
    let is_variable = value.starts_with('$') && is_hole(value) && !text[secret.range.end..].starts_with("\";");
    let is_between_strings =
        value.trim_start().starts_with(['+', ')', ',']) && value.trim_end().ends_with(['+', '(', ',', '=']);
    is_variable || (is_between_strings && !is_random(value)) || words::is_scheme(value)
}

/// Something that stands at a range of a text.
pub trait Placed {
    fn range(&self) -> &Range<usize>;
}

impl Placed for Range<usize> {
    fn range(&self) -> &Range<usize> {
        self
    }
}

impl Placed for Secret {
    fn range(&self) -> &Range<usize> {
        &self.range
    }
}

fn masked<'a>(text: &'a str, hidden: &[impl Placed]) -> Cow<'a, str> {
    if hidden.is_empty() { text.into() } else { mask_part(text, 0..text.len(), hidden).into() }
}

/// One part of a text whose credentials are already known.
pub fn mask_part(text: &str, part: Range<usize>, secrets: &[impl Placed]) -> String {
    let (mut masked, mut at) = (String::new(), part.start);
    let first = secrets.partition_point(|secret| secret.range().end <= part.start);
    for secret in secrets[first..].iter().map(Placed::range).take_while(|secret| secret.start < part.end) {
        let hidden = secret.start.max(at)..secret.end.min(part.end);
        masked += &text[at..hidden.start];
        masked += MASK;
        masked.extend(text[hidden.clone()].matches('\n'));
        at = hidden.end;
    }
    masked + &text[at..part.end]
}

/// A pattern over bytes, whose classes are ASCII.
pub fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("a fixed, valid pattern")
}

/// The end of the text up to `end`, short enough to be searched once for each match.
fn shortly_before(text: &str, end: usize) -> &str {
    &text[text.floor_char_boundary(end.saturating_sub(200))..end]
}

#[cfg(test)]
mod tests;
