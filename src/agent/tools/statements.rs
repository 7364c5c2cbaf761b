//! What a report holds beside its findings: disputes, suspicions, and the model's opinion.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::write_report::{Level, WriteReport, file_meant, words};
use super::{Toolbox, parse};
use crate::agent::ledger::Ledger;
use crate::agent::suspicions::Suspicion;
use crate::finding::{Finding, Severity};
use crate::text::clip;
use crate::workspace::Kind;

/// How many notes are kept, and how many findings can matter most.
const NOTES: usize = 60;
const WORST: usize = 5;

#[derive(Deserialize, JsonSchema)]
pub struct Dispute {
    file: String,
    line: u32,
    reason: String,
    severity: Option<Level>,
    message: Option<String>,
    fix: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Suspected {
    file: String,
    line: u32,
    question: String,
}

/// Tells whether there is a summary. Until the last, each is a note for the conversations to come.
pub fn note_opinion(toolbox: &Toolbox<'_>, ledger: &mut Ledger, report: &WriteReport) -> bool {
    let opinion = &mut ledger.opinion;
    for (kept, given) in
        [(&mut opinion.themes, &report.themes), (&mut opinion.recommendations, &report.recommendations)]
    {
        if !given.is_empty() {
            *kept = given.iter().take(12).map(|item| words(item, 1_000)).filter(|item| !item.is_empty()).collect();
        }
    }
    if !report.worst.is_empty() {
        opinion.worst = report.worst.iter().filter_map(|named| place(toolbox, named)).take(WORST).collect();
    }
    let summary = report.summary.as_ref().map(|summary| words(summary, 3_000));
    let Some(summary) = summary.filter(|summary| !summary.is_empty()) else { return false };
    ledger.notes.retain(|note| *note != summary);
    ledger.notes.drain(..ledger.notes.len().saturating_sub(NOTES - 1));
    ledger.notes.push(summary.clone());
    opinion.summary = Some(summary);
    true
}

/// `file:line`, with any words after it.
fn place(toolbox: &Toolbox<'_>, named: &str) -> Option<(String, u32)> {
    let (file, line) =
        named.split_whitespace().next().filter(|own| own.contains(':')).unwrap_or(named).rsplit_once(':')?;
    Some((file_meant(toolbox, file), line.parse().ok()?))
}

/// The model may judge only lines that it was shown.
pub fn note_harmless(toolbox: &Toolbox<'_>, ledger: &mut Ledger, named: &[String]) {
    for (path, line) in named.iter().filter_map(|named| place(toolbox, named)) {
        if ledger.files.get(&path).is_some_and(|file| file.shown.contains(line)) {
            ledger.edit(&path).harmless.insert(line);
        }
    }
}

pub fn note_suspicion(toolbox: &Toolbox<'_>, ledger: &mut Ledger, given: Value) -> Result<(), String> {
    let Suspected { file, line, question } =
        parse(given).map_err(|cause| format!("suspicion: {}", clip(&cause, 120)))?;
    let (path, code) = (file_meant(toolbox, &file), toolbox.code);
    let is_code = code.is_in_scope(&path) && Kind::of(&path) != Some(Kind::Settings);
    if !is_code || !ledger.files.get(&path).is_some_and(|file| file.shown.contains(line)) {
        return Err(format!("suspicion: {path}:{line} is not a line under review that you were shown"));
    }
    let symbol = code.index().file(&path).map(|facts| facts.symbol_at(line)).unwrap_or_default();
    let (question, suspicions) = (words(&question, 600), &mut ledger.edit(&path).suspicions);
    // It takes the place of one that has come back. It joins one that is still waiting: a dispute names only a line.
    suspicions.retain(|own| own.line != line || !own.was_shown);
    match suspicions.iter_mut().find(|own| own.line == line) {
        Some(waiting) if waiting.question.contains(&question) => {}
        Some(waiting) => waiting.question += &format!(" {question}"),
        None => suspicions.push(Suspicion { line, symbol, question, was_shown: false }),
    }
    Ok(())
}

pub fn note_dispute(toolbox: &Toolbox<'_>, ledger: &mut Ledger, given: Value) -> Result<(), String> {
    let dispute: Dispute = parse(given).map_err(|cause| format!("dispute: {}", clip(&cause, 120)))?;
    let (path, reason) = (file_meant(toolbox, &dispute.file), words(&dispute.reason, 600));
    let [message, fix] =
        [dispute.message, dispute.fix].map(|own| Some(words(&own?, 1_500)).filter(|own| !own.is_empty()));
    let is_an_amendment = dispute.severity.is_some() || message.is_some() || fix.is_some();
    let amend = |found: &mut Finding| {
        found.severity = dispute.severity.map_or(found.severity, Severity::from);
        if let Some(message) = message {
            found.message = message;
        }
        if fix.is_some() {
            // The replacement was the old fix as code.
            (found.fix, found.proposal) = (fix, None);
        }
    };
    let is_done = match is_an_amendment {
        true => ledger.amend(&path, dispute.line, amend),
        false => ledger.clear_suspicion(&path, dispute.line) || ledger.withdraw(&path, dispute.line, &reason),
    };
    if is_done {
        return Ok(());
    }
    let suspected = toolbox.assessment.leads_in(&path).iter().map(|lead| &lead.finding);
    if !toolbox.assessment.findings_in(&path).iter().chain(suspected).any(|finding| finding.line == dispute.line) {
        let lacking = if is_an_amendment { "not exactly one finding of yours to amend" } else { "no finding" };
        return Err(format!("dispute: there is {lacking} at {path}:{}", dispute.line));
    }
    ledger.edit(&path).disputes.insert(dispute.line, reason);
    Ok(())
}
