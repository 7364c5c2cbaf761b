//! Which `catch` clauses catch everything without saying why, and what that costs.

use super::{Expr, Found, Node, Verdict};
use crate::analysis::flow::TABLE;
use crate::analysis::semantics::Kind;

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

/// A warning needs evidence of harm. Where ignoring a failure is the clause's purpose, it is listed as dropped.
pub fn confirm<'a>(clause: Expr<'a>, found: &mut Found<'a>) -> Option<Verdict> {
    let attempt = clause.parent()?;
    let body = attempt.child(0)?;
    let mut calls = body.own_code().filter(|own| own.is(Kind::Call)).peekable();
    if clause.is_test() {
        let assertion = calls.find(|call| call.chain().any(|link| matches!(link.name(), "Assert" | "Should")))?;
        return Some(Verdict::fault().with(assertion, "the test passes even if this fails"));
    }
    if clause.runs_once() {
        return None;
    }
    if attempt.around().any(|outer| matches!(outer.kind(), Kind::Catch | Kind::Finally)) {
        return Some(Verdict::exempt("it must not hide the failure that is being handled"));
    }
    if calls.peek().is_some() && calls.all(|call| TABLE.cleans_up.matches(call) && call.target().is_none()) {
        return Some(Verdict::exempt("it is cleaning up"));
    }
    Some(match found.app.find_within(body, 1, |own| TABLE.writes.matches(own)) {
        Some(write) => {
            Verdict::fault_until_shipped(found.app).with(write, "this write can fail without anybody knowing")
        }
        None => Verdict::note(),
    })
}
