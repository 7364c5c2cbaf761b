//! Small text helpers that every layer shares.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use sha2::{Digest, Sha256};

/// What Azure, GitHub, TeamCity and Octopus obey anywhere in a line. The markers of GitLab and Jenkins
/// need a control character.
static MARKER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?<sign>##)(?<name>[A-Za-z]*\[)").expect("a fixed, valid pattern"));

/// What GitHub and Buildkite obey at the start of a line.
const LINE_MARKERS: [&str; 5] = ["::", "--- ", "+++ ", "~~~ ", "^^^ "];

/// Whether a character can be a part of an identifier.
pub fn is_in_a_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Untrusted text as one harmless line: nothing in it can move a terminal's cursor, reorder what
/// a reader sees, or be taken for a command by a CI runner.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        // Some scripts need these. Within ASCII they only hide a marker from us, and not from a runner.
        let is_hiding = has_no_width(character) && line.chars().next_back().is_none_or(|last| last.is_ascii());
        line.push(if is_hiding { '\u{fffd}' } else { visible(character) });
    }
    if let Cow::Owned(defused) = MARKER.replace_all(&line, "$sign $name") {
        line = defused;
    }
    let start = line.trim_start();
    if LINE_MARKERS.iter().any(|marker| start.starts_with(marker)) {
        line.insert(line.len() - start.len() + 1, ' ');
    }
    line.replace("travis_fold:", "travis_fold :").replace("travis_time:", "travis_time :")
}

/// The same for a line of code, whose tabs stay.
pub fn printable_code(line: &str) -> String {
    line.split('\t').map(printable).collect::<Vec<_>>().join("\t")
}

/// Whether a reader of a line of code sees all that the compiler does, and in its order.
pub fn is_harmless_code(line: &str) -> bool {
    line.chars().all(|character| character == '\t' || visible(character) == character && !has_no_width(character))
}

pub fn has_no_width(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{34f}' | '\u{200b}'..='\u{200f}' | '\u{2060}'..='\u{2064}' | '\u{feff}')
}

fn visible(character: char) -> char {
    match character {
        '\t' | '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if character.is_control() => '\u{fffd}',
        _ => character,
    }
}

/// At most `most` characters, with an ellipsis where some were cut.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// The text without any white space, for comparing code however it is formatted.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

/// A hash that is the same on every machine and in every release: baselines store it.
pub fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part.as_bytes());
        hasher.update([0]);
    }
    hex(&hasher.finalize()[..12])
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

/// `12345` as `12,345`.
pub fn thousands(number: impl ToString) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// `1 file`, `2 files`.
pub fn count(number: impl ToString, noun: &str) -> String {
    let number = thousands(number);
    let ending = if number == "1" { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// The first few names, and how many more there are.
pub fn some_of<T: AsRef<str>>(names: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(most).map(|name| name.as_ref().into()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), thousands(more)),
    }
}

/// The folder of a forward-slash path with its final slash, or nothing at the top.
pub fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

/// The folders that hold a path, from its own up to the top.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| {
        (!folder.is_empty()).then(|| folder_of(folder.trim_end_matches('/')))
    })
}

/// The last part of a forward-slash path.
pub fn name_of(path: &str) -> &str {
    &path[folder_of(path).len()..]
}

/// The file's name up to its last dot.
pub fn stem_of(path: &str) -> &str {
    let name = name_of(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn printable_defuses_terminals_and_runners() {
        assert_eq!(printable("a\u{1b}[2J\nb"), "a\u{fffd}[2J b");
        assert_eq!(printable(" ::error::x ##[group] ##VSO[task]"), " : :error::x ## [group] ## VSO[task]");
        assert_eq!(printable("###teamcity[a] ##octopus[b] C## x[0]"), "### teamcity[a] ## octopus[b] C## x[0]");
        assert_eq!(["--- a", "+++ a", "^^^ +++"].map(printable), ["- -- a", "+ ++ a", "^ ^^ +++"]);
        assert_eq!(printable("#\u{200d}#vso[ क्\u{200d}ष"), "#\u{fffd}#vso[ क्\u{200d}ष");
    }

    #[test]
    fn numbers_read_well() {
        assert_eq!([999, 1_000, 1_234_567].map(thousands), ["999", "1,000", "1,234,567"]);
        assert_eq!([count(1, "file"), count(2, "file")], ["1 file", "2 files"]);
    }
}
