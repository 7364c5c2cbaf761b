//! The rules' edits. One is written only where there is one right answer, and only for a finding that
//! stands, so the file is parsed again for it. Triage checks each before it is offered.

mod awaits;
mod messages;
mod resources;
mod security;
mod site;
mod slips;
mod tasks;

use super::semantics::{Expr, Kind, Lowering};
use super::syntax::{Parser, Source};
use crate::finding::edit::{Splice, Subject};
use crate::finding::{Finding, Severity};
use site::Site;

pub struct Writer {
    rule: &'static str,
    /// Which of the rule's findings get an edit, for its page.
    pub mends: &'static str,
    write: fn(&Site<'_>) -> Option<Vec<Splice>>,
}

static WRITERS: &[Writer] = &[
    awaits::SLEEP_IN_ASYNC,
    awaits::SYNC_DATABASE_CALL,
    awaits::SYNC_OVER_ASYNC,
    awaits::UNAWAITED_TASK,
    messages::MISSING_INTERPOLATION,
    messages::TEMPLATE_MISMATCH,
    resources::DISPOSED_RETURN,
    resources::IGNORED_READ_COUNT,
    resources::UNDISPOSED_RESOURCE,
    security::INSECURE_COOKIE,
    security::OPEN_REDIRECT,
    security::SQL_INJECTION,
    security::TOKEN_VALIDATION_OFF,
    security::XML_ENTITIES,
    slips::EXCEPTION_NOT_THROWN,
    slips::IGNORED_RESULT,
    slips::INTEGER_DIVISION,
    slips::NAN_COMPARISON,
    slips::PART_OF_A_DURATION,
    slips::RECURSIVE_PROPERTY,
    slips::REPEATED_ORDER_BY,
    slips::RETHROW_LOSES_STACK,
    slips::SELF_ASSIGNMENT,
    tasks::ASYNC_VOID,
    tasks::NULL_TASK,
    tasks::TASK_OUTLIVES_USING,
];

impl Writer {
    pub fn of(rule: &str) -> Option<&'static Self> {
        WRITERS.iter().find(|writer| writer.rule == rule)
    }
}

/// For each of one file's findings, the splices in its text that mend it. `file` has the facts of that very text.
pub fn write(
    source: Source<'_>,
    defined: &[String],
    file: Expr<'_>,
    findings: &[&Finding],
) -> Vec<Option<Vec<Splice>>> {
    let at_once = |own: &&Finding| (own.is_from_model() || awaits::is_hopeless(own, file)).then_some(None);
    let mut written: Vec<Option<Option<Vec<Splice>>>> = findings.iter().map(at_once).collect();
    // Lowering the same trees in the same order gives each node the entry that it has in the facts.
    let (mut parser, mut lowering) = (Parser::new(source, defined), Lowering::new(source.text, &[]));
    let mut next = written.iter().any(Option::is_none).then(|| parser.first_tree().ok()).flatten();
    while let Some(tree) = next {
        let entries = lowering.add(&tree);
        for (finding, splices) in findings.iter().zip(&mut written).filter(|(_, splices)| splices.is_none()) {
            let node = match &finding.subject {
                Some(Subject::Text(at)) => tree.nodes().filter(|node| node.is_named() && node.range() == *at).last(),
                // `Name = value` in an initializer is known only by its value, which is the next entry.
                Some(Subject::Entry(id)) if file.index.entry(file.file(), *id).is(Kind::Init) => {
                    tree.nodes().find(|node| entries.of(*node) == id + 1).and_then(|value| value.parent())
                }
                Some(Subject::Entry(id)) => tree.nodes().filter(|node| entries.of(*node) == *id).last(),
                None => None,
            };
            if let Some((node, writer)) = node.zip(Writer::of(&finding.rule)) {
                let site = Site::new(node, source.text, finding.severity == Severity::Info, file, &entries);
                *splices = Some((writer.write)(&site));
            }
        }
        next = written.iter().any(Option::is_none).then(|| parser.next_tree().ok()?).flatten();
    }
    written.into_iter().map(Option::flatten).collect()
}

/// For each `#if` configuration of a text, whether it has a syntax error.
pub fn syntax_errors(source: Source<'_>, defined: &[String]) -> Result<Vec<bool>, String> {
    let mut parser = Parser::new(source, defined);
    let mut errors = vec![parser.first_tree()?.first_error_line().is_some()];
    while let Some(tree) = parser.next_tree()? {
        errors.push(tree.first_error_line().is_some());
    }
    if source.is_razor {
        errors.push(parser.markup_tree()?.first_error_line().is_some());
    }
    Ok(errors)
}
