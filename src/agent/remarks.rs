//! What the tools have to say about some lines, for a model that is shown them.

use minijinja::context;

use super::ledger::Ledger;
use super::prompts::say;
use crate::analysis::program::escapes::{self, Escape};
use crate::codebase::{Assessment, Codebase};
use crate::finding::Lead;
use crate::model::Room;
use crate::text::{clip, printable, some_of};

/// Of each kind, for one excerpt.
const MOST: usize = 10;

/// As many of the rules' findings and leads as fit, a line each.
pub fn on_lines(assessment: &Assessment, path: &str, is_shown: impl Fn(u32) -> bool, left: &mut Room) -> String {
    let are_notes_judged = assessment.are_notes_judged;
    let findings = assessment.findings_in(path).iter().filter(|found| is_shown(found.line)).take(MOST);
    let findings = findings.map(|found| match found.is_open_to_judgment() && are_notes_judged {
        true => format!("note at line {}: {}", found.line, found.message),
        false => format!("rule {} already reports line {}: {}", found.rule, found.line, found.message),
    });
    let leads = assessment.leads_in(path).iter().filter(|lead| is_shown(lead.finding.line)).take(MOST).map(question);
    findings.chain(leads).map(|line| printable(&line) + "\n").filter(|line| left.take(line)).collect()
}

/// Which new statements of a form it had already. Its diff has no other lines by which to tell.
pub fn repeats(code: &Codebase, path: &str, is_shown: impl Fn(u32) -> bool, left: &mut Room) -> String {
    let repeats = code.form(path).into_iter().flat_map(|form| &form.repeats).filter(|(line, _)| is_shown(*line));
    let places = some_of(repeats.map(|(line, twin)| format!("{line} (as {twin})")), MOST);
    let remark = format!("these lines repeat a statement that stays: {places}\n");
    if !places.is_empty() && left.take(&remark) { remark } else { String::new() }
}

/// What can fail in these lines, and where that ends up uncaught.
pub fn escapes(code: &Codebase, path: &str, is_shown: impl Fn(u32) -> bool, left: &mut Room) -> String {
    let Some(file) = code.index().position(path).filter(|file| !code.index().is_test(*file)) else {
        return String::new();
    };
    let all = escapes::among(code.index().entry(file, 0), is_shown, &code.program.app).into_iter().take(MOST);
    let lines = all.map(|Escape { failure, top, harm }| {
        let top = top.facts().symbol_at(top.line());
        format!("if {} at line {} throws, nothing catches it up to {top}, in {harm}", failure.name(), failure.line())
    });
    lines.map(|line| printable(&line) + "\n").filter(|line| left.take(line)).collect()
}

/// The model's own findings there, which it should not repeat.
pub fn handed_in(ledger: &Ledger, path: &str, is_shown: impl Fn(u32) -> bool, left: &mut Room) -> String {
    let findings = ledger.files.get(path).into_iter().flat_map(|file| &file.findings).filter(|own| is_shown(own.line));
    let lines = findings.map(|own| format!("you already reported line {}: {}", own.line, clip(&own.message, 160)));
    lines.map(|line| printable(&line) + "\n").filter(|line| left.take(line)).collect()
}

pub fn question(Lead { question, finding }: &Lead) -> String {
    let places: Vec<String> = finding.related.iter().take(4).map(|own| format!("{}:{}", own.file, own.line)).collect();
    say("lead", context! { line => finding.line, question, places })
}
