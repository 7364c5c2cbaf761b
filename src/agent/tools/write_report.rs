//! `write_report`: the model hands in findings, and hears which of them stand.

use minijinja::context;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Advice, Output, Toolbox, bad_arguments, parse};
use crate::agent::agenda::within;
use crate::agent::prompts::say;
use crate::agent::{Ledger, grounding};
use crate::analysis::secrets;
use crate::finding::{Dropped, Finding, MODEL, Severity};
use crate::text::{clip, printable};

#[derive(Deserialize, JsonSchema)]
pub struct WriteReport {
    // One malformed finding must not cost the others, so each is parsed by itself.
    #[serde(default)]
    #[schemars(with = "Vec<NewFinding>", !default)]
    findings: Vec<Value>,
    /// Rule findings that are wrong
    #[serde(default)]
    #[schemars(with = "Vec<Dispute>")]
    disputes: Vec<Value>,
    summary: Option<String>,
    #[serde(default)]
    themes: Vec<String>,
    #[serde(default)]
    recommendations: Vec<String>,
    #[serde(default)]
    #[schemars(!default)]
    done: bool,
}

#[derive(Deserialize, JsonSchema)]
struct NewFinding {
    #[serde(alias = "path")]
    file: String,
    line: u32,
    severity: Level,
    /// correctness, security, data-access, concurrency, error-handling, design, naming or performance
    category: String,
    message: String,
    /// That line's code, quoted
    evidence: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    #[serde(alias = "blocker", alias = "critical", alias = "high", alias = "major")]
    Error,
    #[serde(alias = "medium")]
    Warning,
    #[serde(alias = "low", alias = "minor", alias = "suggestion")]
    Info,
}

#[derive(Deserialize, JsonSchema)]
struct Dispute {
    file: String,
    line: u32,
    reason: String,
}

pub struct HandedIn {
    pub accepted: usize,
    pub is_done: bool,
    pub has_summary: bool,
}

pub fn run(toolbox: &Toolbox<'_>, arguments: Value) -> Result<Output, Advice> {
    let report: WriteReport = parse(arguments).map_err(bad_arguments)?;
    let mut ledger = toolbox.ledger.lock();
    let given = report.findings.len();
    let mut refusals: Vec<String> = Vec::new();
    let mut batch: Vec<String> = Vec::new();
    for finding in report.findings {
        match accept(toolbox, &mut ledger, finding, &batch) {
            Ok(message) => batch.push(message),
            Err(dropped) => {
                refusals.push(format!("{}:{}: {}", dropped.file, dropped.line, dropped.reason));
                ledger.dropped.push(dropped);
            }
        }
    }
    let accepted = batch.len();
    refusals
        .extend(report.disputes.into_iter().filter_map(|dispute| note_dispute(toolbox, &mut ledger, dispute).err()));

    let summary = report.summary.map(|summary| words(&summary, 3_000)).filter(|summary| !summary.is_empty());
    let has_summary = summary.is_some();
    let opinion = &mut ledger.opinion;
    opinion.summary = summary.or(opinion.summary.take());
    for (kept, given) in [(&mut opinion.themes, report.themes), (&mut opinion.recommendations, report.recommendations)]
    {
        if !given.is_empty() {
            *kept = given.iter().take(12).map(|item| words(item, 1_000)).filter(|item| !item.is_empty()).collect();
        }
    }

    let refusals = within(refusals.iter().map(|refusal| printable(refusal)), toolbox.room.saturating_sub(40));
    let text = say("report_result", context! { accepted, given, refusals });
    Ok(Output { text, handed_in: Some(HandedIn { accepted, is_done: report.done, has_summary }), ..Output::default() })
}

/// A model's text as it is kept: trimmed, of bounded length, and with no credential in it.
pub fn words(text: &str, most: usize) -> String {
    secrets::mask(&clip(text.trim(), most)).into_owned()
}

/// Returns the finding's message. `batch` holds those that this call has had accepted so far.
fn accept(toolbox: &Toolbox<'_>, ledger: &mut Ledger, given: Value, batch: &[String]) -> Result<String, Dropped> {
    let field = |name: &str| words(given[name].as_str().unwrap_or_default(), 1_500);
    let line = given["line"].as_u64().and_then(|line| line.try_into().ok()).unwrap_or(0);
    let malformed = Dropped {
        file: field("file"),
        line,
        message: field("message"),
        reason: String::new(),
        rule: None,
        source: MODEL.into(),
    };
    let new: NewFinding =
        parse(given).map_err(|cause| Dropped { reason: format!("malformed: {}", clip(&cause, 120)), ..malformed })?;

    let mut finding = Finding {
        file: toolbox.code.workspace.locate(&new.file).map_or_else(|| words(&new.file, 300), String::from),
        line: new.line,
        severity: match new.severity {
            Level::Error => Severity::Error,
            Level::Warning => Severity::Warning,
            Level::Info => Severity::Info,
        },
        message: words(&new.message, 1_500),
        source: MODEL.into(),
        rule: category(&new.category),
        evidence: new.evidence,
        fix: new.fix.map(|fix| words(&fix, 1_500)).filter(|fix| !fix.is_empty()),
        ..Finding::default()
    };
    if finding.message.is_empty() {
        return Err(finding.dropped("the message is empty"));
    }
    let shown = ledger.files.get(&finding.file).map(|file| file.shown.clone()).unwrap_or_default();
    grounding::ground(&mut finding, toolbox.code, &shown).map_err(|reason| finding.dropped(reason))?;
    if let Some(winner) = toolbox.code.findings_in(&finding.file).find(|other| other.line == finding.line) {
        return Err(finding.displaced_by(winner));
    }

    // One line can break two things. A model says both in one call, and repeats itself in a later one.
    let is_reworded = |other: &Finding| other.rule == finding.rule && !batch.contains(&other.message);
    let is_same =
        |other: &Finding| other.line == finding.line && (other.message == finding.message || is_reworded(other));
    if ledger.edit(&finding.file).findings.iter().any(is_same) {
        return Err(finding.dropped("already handed in for that line"));
    }
    // It was refused before and has been corrected, so it is not lost.
    ledger.dropped.retain(|dropped| dropped.message != finding.message || dropped.file != finding.file);
    let file = ledger.edit(&finding.file);
    file.rechecks.retain(|earlier| earlier.line != finding.line);
    Ok(file.findings.push_mut(finding).message.clone())
}

/// A category becomes a rule id in other tools, so it is held to the shape of one.
fn category(named: &str) -> String {
    let named = clip(named, 40).to_ascii_lowercase();
    let parts: Vec<&str> =
        named.split(|character: char| !character.is_ascii_alphanumeric()).filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { "correctness".into() } else { parts.join("-") }
}

fn note_dispute(toolbox: &Toolbox<'_>, ledger: &mut Ledger, given: Value) -> Result<(), String> {
    let dispute: Dispute = parse(given).map_err(|cause| format!("dispute: {}", clip(&cause, 120)))?;
    let path = toolbox.code.workspace.locate(&dispute.file).unwrap_or_default();
    if !toolbox.code.findings_in(path).any(|finding| finding.line == dispute.line) {
        return Err(format!("dispute: no rule reports {}:{}", clip(&dispute.file, 200), dispute.line));
    }
    ledger.edit(path).disputes.insert(dispute.line, words(&dispute.reason, 600));
    Ok(())
}
