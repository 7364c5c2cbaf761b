//! Which `catch` clauses catch everything without saying why.

use super::Node;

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
