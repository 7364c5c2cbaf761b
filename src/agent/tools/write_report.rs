//! `write_report`: the model hands in findings, and hears which of them stand.

use std::sync::LazyLock;

use minijinja::context;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::statements::{Dispute, Suspected, note_dispute, note_harmless, note_opinion, note_suspicion};
use super::{Advice, Output, Toolbox, bad_arguments, parse};
use crate::agent::grounding;
use crate::agent::ledger::Refusal;
use crate::agent::prompts::{say, within};
use crate::agent::replacement::Replacement;
use crate::codebase::{Lines, mask};
use crate::finding::{Finding, Origin, Reason, Severity};
use crate::model::objects_in;
use crate::text::{clip, name_of, printable};

#[derive(Deserialize, JsonSchema)]
pub struct WriteReport {
    // One malformed finding must not cost the others, so each is parsed by itself.
    #[serde(default, rename = "findings")]
    #[schemars(with = "Vec<NewFinding>", !default)]
    _findings: IgnoredAny,
    /// Wrong findings, leads or suspicions. Severity, message or fix amends your finding
    #[serde(default)]
    #[schemars(with = "Vec<Dispute>")]
    disputes: Vec<Value>,
    #[serde(default)]
    #[schemars(with = "Vec<Suspected>")]
    suspicions: Vec<Value>,
    /// Notes, as file:line
    #[serde(default)]
    pub harmless: Vec<String>,
    /// Files or folders to skip
    #[serde(default)]
    pass: Vec<String>,
    pub summary: Option<String>,
    /// As file:line
    #[serde(default)]
    pub worst: Vec<String>,
    #[serde(default)]
    pub themes: Vec<String>,
    #[serde(default)]
    pub recommendations: Vec<String>,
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
    #[serde(default)]
    #[schemars(!default)]
    category: String,
    message: String,
    /// That line's code, quoted
    evidence: String,
    fix: Option<String>,
    // A malformed one must not cost the finding.
    #[serde(default, rename = "replacement")]
    #[schemars(with = "Replacement")]
    _replacement: IgnoredAny,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    #[serde(alias = "blocker", alias = "critical", alias = "high", alias = "major")]
    Error,
    #[serde(alias = "medium")]
    Warning,
    #[serde(alias = "low", alias = "minor", alias = "suggestion")]
    Info,
}

impl From<Level> for Severity {
    fn from(level: Level) -> Self {
        match level {
            Level::Error => Self::Error,
            Level::Warning => Self::Warning,
            Level::Info => Self::Info,
        }
    }
}

pub struct HandedIn {
    pub accepted: usize,
    /// Those that the model can still correct.
    pub refused: usize,
    /// Those of them whose quote is nowhere in their file.
    pub invented: usize,
    pub is_done: bool,
    pub has_summary: bool,
    pub has_suspicions: bool,
    /// It passed on a file or settled a suspicion, which gets the review further too.
    pub has_cleared: bool,
    /// It speaks of the code in view, and not only of other things.
    pub is_an_answer: bool,
}

pub fn run(toolbox: &Toolbox<'_>, arguments: Value) -> Result<Output, Advice> {
    let has_a_list = arguments.get("findings").is_some();
    let (findings, report) = split(arguments).map_err(bad_arguments)?;
    let mut ledger = toolbox.ledger.lock();
    // Disputes come first, so that a finding can be withdrawn and put anew in one call.
    let disputes = report.iter().flat_map(|report| report.disputes.clone());
    let (open, mut remarks, mut misdirected) = (ledger.leads().count(), Vec::new(), 0);
    for dispute in disputes {
        let is_an_amendment = ["severity", "message", "fix"].iter().any(|field| !dispute[field].is_null());
        if let Err(remark) = note_dispute(toolbox, &mut ledger, dispute) {
            misdirected += usize::from(is_an_amendment);
            remarks.push(remark);
        }
    }
    let has_settled = ledger.leads().count() < open;
    let (given, mut batch, mut refusals) = (findings.len(), Vec::new(), Vec::new());
    let mut invented = 0;
    for given in findings {
        let replacement = given.get("replacement").filter(|own| !own.is_null()).cloned();
        let (mut finding, shape) = read_finding(toolbox, given);
        let mut shown = ledger.files.get(&finding.file).map_or(&Lines::NONE, |file| &file.shown).clone();
        if !toolbox.knows_what_was_shown {
            shown.add(&(1..=u32::MAX));
        }
        let outcome = shape.and_then(|()| grounding::ground(&mut finding, toolbox.code, &shown));
        if let Some(replacement) = replacement.filter(|_| outcome.is_ok()) {
            let readable = parse::<Replacement>(replacement).map_err(|_| "it could not be read");
            match readable.and_then(|own| own.propose(&finding, toolbox.code, &shown)) {
                Ok(proposal) => finding.proposal = Some(proposal),
                Err(why) => finding.edit_refused = Some(why.into()),
            }
        }
        let place = format!("{}:{}", finding.file, finding.line);
        match outcome {
            Ok(owner) => match ledger.accept(finding.clone(), &owner, &batch) {
                Ok(()) => batch.push(finding.message),
                Err(reason) => remarks.push(format!("{place}: {reason}")),
            },
            Err(reason) => {
                let nearest = grounding::nearest_changed_line(&finding.file, finding.line, toolbox.code);
                let hint = nearest.map(|line| format!(" (the nearest changed line is {line})")).unwrap_or_default();
                remarks.push(format!("{place}: {reason}{hint}"));
                invented += usize::from(grounding::is_invented(&finding, toolbox.code));
                refusals.push(refusal(toolbox, finding, reason));
            }
        }
    }
    // Only a later call can correct these.
    let (accepted, mut refused) = (batch.len(), refusals.len() + misdirected);
    for refusal in refusals {
        ledger.refuse(refusal);
    }
    let report = report.map_err(bad_arguments)?;

    let (mut has_suspicions, passed) = (false, ledger.passed.len());
    for given in &report.suspicions {
        match note_suspicion(toolbox, &mut ledger, given.clone()) {
            Ok(()) => has_suspicions = true,
            Err(remark) => {
                refused += 1;
                remarks.push(remark);
            }
        }
    }
    for named in report.pass.iter().filter_map(|named| toolbox.code.workspace.relative(named)) {
        let is_meant =
            |path: &&String| path.strip_prefix(&named).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        ledger.passed.extend(toolbox.files.iter().filter(is_meant).cloned());
    }
    let (has_cleared, is_done) = (has_settled || ledger.passed.len() > passed, report.done);
    note_harmless(toolbox, &mut ledger, &report.harmless);
    let has_summary = note_opinion(toolbox, &mut ledger, &report);
    let is_an_answer = has_a_list || given > 0 || is_done || has_summary;

    let remarks = within(remarks.iter().map(|remark| printable(remark)), toolbox.room.saturating_sub(80));
    let text = say("report_result", context! { accepted, given, remarks, refused });
    let handed_in =
        Some(HandedIn { accepted, refused, invented, is_done, has_summary, has_suspicions, has_cleared, is_an_answer });
    Ok(Output { text, handed_in, ..Output::default() })
}

pub fn refuse_unread(toolbox: &Toolbox<'_>, written: &str) {
    static FIELD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(file|line|severity)"\s*:\s*(?:"([^"]*)"|(\d+))"#).expect("valid"));
    let objects = objects_in(written).into_iter();
    let mut findings: Vec<Value> = objects.flat_map(|object| split(object).map(|(found, _)| found)).flatten().collect();
    if findings.len() < written.matches("\"severity\"").count() {
        // The broken one is mostly the last. Its place and its weight are enough to know its correction by.
        let mut broken = Value::Null;
        for field in FIELD.captures_iter(written) {
            let text = field.get(2).or(field.get(3)).map_or("", |text| text.as_str()).to_owned();
            broken[&field[1]] = text.parse::<u32>().map_or(text.into(), Value::from);
        }
        findings.push(broken);
    }
    for given in findings {
        let refusal =
            refusal(toolbox, read_finding(toolbox, given).0, "it came in a call that could not be run".into());
        toolbox.ledger.lock().refuse_unless_handed_in(refusal);
    }
}

/// The findings, and the rest of the report. A fault in the rest must not cost the findings, and
/// neither must a model's own name for their list.
fn split(arguments: Value) -> Result<(Vec<Value>, Result<WriteReport, String>), &'static str> {
    let fields = arguments.as_object().filter(|fields| !fields.is_empty()).ok_or("they are empty")?;
    let is_finding = |item: &Value| item.get("evidence").is_some() || item.get("severity").is_some();
    let mut findings: Vec<Value> = Some(arguments.clone()).filter(is_finding).into_iter().collect();
    for (name, value) in fields {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        // An amendment has a severity too.
        let is_misplaced = |item: &Value| is_finding(item) && (name != "disputes" || item.get("reason").is_none());
        findings.extend(items.iter().filter(|item| name == "findings" || is_misplaced(item)).cloned());
    }
    Ok((findings, parse(arguments)))
}

/// A refusal unsettles the file that it names or, if that is none under review, all that it may be about.
fn refusal(toolbox: &Toolbox<'_>, mut finding: Finding, reason: Reason) -> Refusal {
    let seen = toolbox.in_view.iter().chain(toolbox.reported_on).filter(|shown| shown.how.is_owed_an_answer());
    let mut unsettles: Vec<String> =
        seen.map(|shown| shown.path.clone()).filter(|path| toolbox.code.is_in_scope(path)).collect();
    if toolbox.code.is_in_scope(&finding.file) {
        unsettles = vec![finding.file.clone()];
    } else if unsettles.is_empty() {
        unsettles.extend(toolbox.files.first().cloned());
    }
    toolbox.code.quote(&mut finding);
    Refusal { refused: finding.dropped(reason), unsettles }
}

/// The file that the model means, also by a diff's `b/` path or by the name of just one file under review.
pub fn file_meant(toolbox: &Toolbox<'_>, named: &str) -> String {
    let code = toolbox.code;
    let relative = code.workspace.relative(named).unwrap_or_default();
    let mut namesakes = toolbox.files.iter().filter(|path| name_of(path) == name_of(&relative));
    let only_namesake = namesakes.next().filter(|_| namesakes.next().is_none()).map(String::as_str);
    let deleted = code.changed_file(&relative).map(|file| file.path.as_str());
    let unprefixed = || code.workspace.locate(relative.strip_prefix("b/").or(relative.strip_prefix("a/"))?);
    let known = deleted.or_else(|| code.workspace.locate(named)).or_else(unprefixed).or(only_namesake);
    known.map_or_else(|| words(named, 300), String::from)
}

/// A model's text as it is kept: trimmed, of bounded length, and with no credential in it.
pub fn words(text: &str, most: usize) -> String {
    mask(&clip(text.trim(), most)).into_owned()
}

/// As much of the finding as can be read, and whether that is all of it.
fn read_finding(toolbox: &Toolbox<'_>, given: Value) -> (Finding, Result<(), Reason>) {
    let new: NewFinding = match parse(given.clone()) {
        Ok(new) => new,
        Err(cause) => {
            let text = |name: &str| given[name].as_str().unwrap_or_default();
            let line = given["line"].as_u64().and_then(|line| line.try_into().ok()).unwrap_or(0);
            let (file, message) = (file_meant(toolbox, text("file")), words(text("message"), 1_500));
            let severity = parse::<Level>(given["severity"].clone()).map_or(Severity::Info, Severity::from);
            let finding = Finding { file, line, message, severity, origin: Origin::Model, ..Finding::default() };
            return (finding, Err(Reason::Other(format!("malformed: {}", clip(&cause, 120)))));
        }
    };
    let finding = Finding {
        file: file_meant(toolbox, &new.file),
        line: new.line,
        severity: new.severity.into(),
        message: words(&new.message, 1_500),
        origin: Origin::Model,
        rule: category(&new.category),
        evidence: new.evidence,
        fix: new.fix.map(|fix| words(&fix, 1_500)).filter(|fix| !fix.is_empty()),
        ..Finding::default()
    };
    let shape = if finding.message.is_empty() { Err("the message is empty".into()) } else { Ok(()) };
    (finding, shape)
}

/// A category becomes a rule id in other tools, so it is held to the shape of one.
fn category(named: &str) -> String {
    let named = clip(named, 40).to_ascii_lowercase();
    let parts: Vec<&str> =
        named.split(|character: char| !character.is_ascii_alphanumeric()).filter(|part| !part.is_empty()).collect();
    if parts.is_empty() { "correctness".into() } else { parts.join("-") }
}
