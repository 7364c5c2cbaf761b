//! What the rules about `catch` share: which clauses catch everything, and which plainly mean to.

use super::Node;

const ATTEMPT_STARTS: [&str; 11] =
    ["try", "is", "can", "could", "has", "check", "validate", "verify", "test", "as", "supports"];
const ATTEMPT_WORDS: [&str; 10] =
    ["ordefault", "ornull", "safe", "valid", "supported", "exist", "available", "silent", "ignore", "quiet"];
const CLEAN_UP: [&str; 10] =
    ["Dispose", "Close", "Delete", "Kill", "Abort", "Cancel", "Stop", "Shutdown", "Release", "Disconnect"];

const PROBES: [&str; 6] =
    ["GetMethod", "GetProperty", "GetField", "GetConstructor", "OpenSubKey", "GetEnvironmentVariable"];

pub fn is_unexplained_catch_all(clause: Node<'_>) -> bool {
    catches_everything(clause) && !is_explained(clause)
}

pub fn catches_everything(clause: Node<'_>) -> bool {
    let caught = clause.child("catch_declaration").and_then(|declaration| declaration.field("type"));
    clause.child("catch_filter_clause").is_none() && caught.is_none_or(|caught| caught.simple_name() == "Exception")
}

/// A comment says why, or an `#if` holds code for another build. A marker that asks to ignore the
/// finding is no explanation: it has to be counted as the suppression that it is.
fn is_explained(clause: Node<'_>) -> bool {
    let before =
        clause.parent().and_then(|attempt| attempt.children().take_while(|part| !part.contains(clause)).last());
    let range = before.map_or(clause.range().start, |part| part.range().end)..clause.range().end;
    let text = &clause.tree.text[range.clone()];
    let is_a_marker = ["sterling-ignore", "NOSONAR"].iter().any(|marker| text.contains(marker));
    // What trails the line above is about that line.
    let own = text
        .find('\n')
        .filter(|end| range.start + end < clause.range().start)
        .map_or(range.start, |end| range.start + end);
    (clause.tree.has_comment_in(own..range.end) && !is_a_marker) || clause.text().contains("#if")
}

/// Why ignoring a failure is taken to be the purpose of this clause, if it is.
pub fn best_effort(clause: Node<'_>) -> Option<&'static str> {
    let attempt = clause.parent()?;
    let (member, function) = (clause.member(), clause.function());
    let handles_a_failure = attempt
        .ancestors()
        .take_while(|outer| Some(outer.range()) != function.map(Node::range))
        .any(|outer| matches!(outer.kind(), "catch_clause" | "finally_clause"));
    let body = attempt.field("body")?;
    let mut names = function.into_iter().chain([member]).map(|named| named.field_text("name"));
    let is_a_property = matches!(member.kind(), "property_declaration" | "indexer_declaration");
    let is_static_constructor = member.is("constructor_declaration") && member.has_modifier("static");
    let cleans_up =
        only_cleans_up(body) || member.is("destructor_declaration") || member.field_text("name").starts_with("Dispose");
    let reasons = [
        (handles_a_failure, "it must not hide the failure that is being handled"),
        (cleans_up, "it is cleaning up"),
        (names.any(promises_an_attempt), "the member's name promises an attempt"),
        (is_a_property || is_static_constructor, "a property or a static constructor must not throw"),
        (
            member
                .field_text("name")
                .strip_prefix("Log")
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(char::is_uppercase)),
            "a logger has nowhere to report to",
        ),
        (probes(body), "it probes for something that may not be there"),
        (documents_failure(member), "the member's documentation says what a failure gives"),
    ];
    reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
}

/// Reflection, the registry and native libraries can only be asked by trying.
fn probes(block: Node<'_>) -> bool {
    block.subtree().filter_map(Node::as_call).any(|call| {
        PROBES.contains(&call.name)
            || ["Assembly", "NativeLibrary", "Registry"].iter().any(|owner| call.is_on(owner))
            || call.name.contains("Registry")
    })
}

fn documents_failure(member: Node<'_>) -> bool {
    let lines = (1..member.line()).rev().map(|line| member.tree.text[member.tree.line_range(line)].trim_start());
    let doc = lines.take_while(|line| line.starts_with("///")).collect::<String>().to_lowercase();
    [
        "or null",
        "null if",
        "false if",
        "false, if",
        "or empty",
        "empty string",
        "empty if",
        "best effort",
        "best-effort",
    ]
    .iter()
    .any(|words| doc.contains(words))
}

fn only_cleans_up(block: Node<'_>) -> bool {
    let calls: Vec<&str> = block.subtree().filter_map(Node::as_call).map(|call| call.name).collect();
    let cleans_up = |name: &&str| {
        CLEAN_UP.iter().any(|verb| {
            name.strip_prefix(verb).is_some_and(|rest| matches!(rest, "" | "Async" | "File" | "Directory" | "Folder"))
        })
    };
    calls.iter().any(cleans_up)
        && calls
            .iter()
            .all(|name| cleans_up(name) || name.ends_with("Exists") || matches!(*name, "ConfigureAwait" | "Combine"))
}

fn promises_an_attempt(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    let starts_with = |word: &&str| lower.starts_with(*word) && name[word.len()..].starts_with(char::is_uppercase);
    ATTEMPT_STARTS.iter().any(starts_with) || ATTEMPT_WORDS.iter().any(|word| lower.contains(word))
}
