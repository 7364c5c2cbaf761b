//! The ledger as it is stored.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::agent::ledger::Opinion;
use crate::agent::reading::Reading;
use crate::agent::suspicions::Suspicion;
use crate::codebase::Codebase;
use crate::finding::edit::Proposal;
use crate::finding::{Dropped, Finding, Origin, Reason, Severity, member_of};
use crate::text::{clip, squeeze};

#[derive(Default, Serialize, Deserialize)]
pub struct FileEntry {
    /// A hash of the file's text at a change's base.
    pub base: String,
    /// A hash of the files that this one depends on, if it has findings.
    pub grounds: String,
    pub settled: Reading,
    pub findings: Vec<StoredFinding>,
    pub earlier: Vec<StoredFinding>,
    pub outdated: Vec<StoredFinding>,
    pub refused: Vec<StoredDrop>,
    pub disputes: BTreeMap<u32, String>,
    pub harmless: BTreeSet<u32>,
    pub suspicions: Vec<Suspicion>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct SummaryEntry {
    pub opinion: Opinion,
    pub notes: Vec<String>,
    pub is_final: bool,
    pub closed: Vec<StoredDrop>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredFinding {
    file: String,
    line: u32,
    severity: Severity,
    rule: String,
    message: String,
    fix: Option<String>,
    proposal: Option<Proposal>,
    edit_refused: Option<String>,
    /// The line and its member, by which it is found again after an edit.
    evidence: String,
    symbol: String,
}

#[derive(Serialize, Deserialize)]
pub struct StoredDrop {
    pub finding: StoredFinding,
    reason: String,
}

impl StoredFinding {
    pub fn of(finding: &Finding) -> Self {
        let Finding { file, line, severity, rule, message, fix, proposal, edit_refused, evidence, symbol, .. } =
            finding.clone();
        // The checks are made again in each run.
        let edit_refused = edit_refused.filter(|_| proposal.is_none());
        Self { file, line, severity, rule, message, fix, proposal, edit_refused, evidence, symbol }
    }

    /// As it was then, whatever the code is now.
    pub fn as_it_was(&self) -> Finding {
        let Self { file, line, severity, rule, message, fix, proposal, edit_refused, evidence, symbol } = self.clone();
        let rest = Finding { origin: Origin::Model, ..Finding::default() };
        Finding { file, line, severity, rule, message, fix, proposal, edit_refused, evidence, symbol, ..rest }
    }

    pub fn on_line(&self, line: u32, code: &Codebase) -> Finding {
        let mut finding = Finding { line, ..self.as_it_was() };
        code.quote(&mut finding);
        finding.identify(&finding.evidence.clone());
        finding
    }

    /// Where its line is now: the nearest such line in its member, or else the only one in the file.
    /// Once its own edit stands around it, that is not its line any more.
    pub fn line_now(&self, code: &Codebase) -> Option<u32> {
        let (text, wanted) = (code.text(&self.file).ok()?, squeeze(&self.evidence));
        let is_same = |line: &u32| !wanted.is_empty() && squeeze(&clip(text.line(*line).trim_end(), 400)) == wanted;
        let lines: Vec<u32> = (1..=text.line_count()).filter(is_same).collect();
        let symbol_at =
            |line: u32| code.index().file(&self.file).map(|facts| facts.symbol_at(line)).unwrap_or_default();
        let in_member = lines.iter().copied().filter(|line| member_of(&symbol_at(*line)) == member_of(&self.symbol));
        let line = in_member.min_by_key(|line| line.abs_diff(self.line)).or((lines.len() == 1).then(|| lines[0]))?;
        self.proposal.as_ref().is_none_or(|own| !own.is_applied(text.as_str(), line)).then_some(line)
    }

    /// A refused finding may never have had one, and then no edit shows that it is fixed.
    pub fn has_lost_its_line(&self, code: &Codebase) -> bool {
        !self.evidence.is_empty() && self.line_now(code).is_none()
    }

    pub fn line(&self) -> u32 {
        self.line
    }
}

impl StoredDrop {
    pub fn of(dropped: &Dropped) -> Self {
        Self { finding: StoredFinding::of(&dropped.finding), reason: dropped.reason.to_string() }
    }

    pub fn restore(&self) -> Dropped {
        self.finding.as_it_was().dropped(Reason::Other(self.reason.clone()))
    }
}
