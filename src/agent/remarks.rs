//! What the tools have to say about some lines, for a model that is shown them.

use minijinja::context;

use super::ledger::Ledger;
use super::prompts::say;
use crate::analysis::program::escapes::{self, Escape};
use crate::codebase::{Assessment, Codebase};
use crate::finding::Lead;
use crate::model::Room;
use crate::text::{clip, printable};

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
