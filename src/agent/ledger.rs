//! What the model has read and found. It lives in code, so no conversation has to remember it.
//!
//! A finding that comes in here leaves only by the model's own word, or because its line is gone.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::guided::handover::Conduct;
use super::reading::{Progress, Reading};
use super::shown::{How, Shown};
use super::suspicions::Suspicion;
use crate::codebase::{Codebase, Lines};
use crate::finding::wording::is_reworded;
use crate::finding::{Dropped, Finding, Lead, Origin, Reason, Severity, Triaged};

static NOTHING: Reading = Reading::NOTHING;

#[derive(Debug, Default)]
pub struct Ledger {
    pub files: BTreeMap<String, FileLedger>,
    pub refusals: Vec<Refusal>,
    /// Findings that were repeated, withdrawn or fixed.
    pub closed: Vec<Dropped>,
    pub opinion: Opinion,
    /// What it wanted to remember, oldest first.
    pub notes: Vec<String>,
    /// The files that it declined to read in this run.
    pub passed: BTreeSet<String>,
    /// The opinion was the model's last word on the code as it is now.
    pub opinion_is_final: bool,
    /// This run added lines or findings to what the cache held.
    pub has_grown: bool,
    /// Tool calls, and how many of them could not be run.
    pub calls: u32,
    pub bad_calls: u32,
    pub(super) conduct: Conduct,
    /// What this run has added to the reading.
    pub(super) read_now: Vec<Shown>,
    /// The files whose entries the cache does not have yet.
    pub(super) unsaved: BTreeSet<String>,
}

/// The model's own words about the whole.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Opinion {
    pub summary: Option<String>,
    pub themes: Vec<String>,
    pub recommendations: Vec<String>,
    /// The places of the findings that matter most, its own or a tool's.
    pub worst: Vec<(String, u32)>,
}

#[derive(Debug, Clone, Default)]
pub struct FileLedger {
    /// A finding may quote these.
    pub shown: Lines,
    /// Shown and followed by a `write_report`, so the loop moves on.
    pub read: Reading,
    /// The part of that for which the model has had its whole say. Only this counts as reviewed.
    pub settled: Reading,
    pub findings: Vec<Finding>,
    /// Findings of an earlier run whose code has changed around them. They stand unless they are withdrawn.
    pub earlier: Vec<Finding>,
    /// Those whose own line is gone. They count as fixed once the file has been read again.
    pub outdated: Vec<Finding>,
    /// By line, why the model thinks a tool's finding wrong.
    pub disputes: BTreeMap<u32, String>,
    /// The lines on which it thinks a rule's note harmless.
    pub harmless: BTreeSet<u32>,
    /// Those that neither a finding nor a dispute has answered.
    pub suspicions: Vec<Suspicion>,
    /// How many questions of a guided review it answered about the file. That is no reading.
    pub questions: u32,
}

/// A finding that could not stand as it came, and has been neither corrected nor withdrawn.
#[derive(Debug, Clone)]
pub struct Refusal {
    pub refused: Dropped,
    /// The files that it may be about. They do not count as reviewed.
    pub unsettles: Vec<String>,
}

impl Ledger {
    pub fn edit(&mut self, path: &str) -> &mut FileLedger {
        self.unsaved.insert(path.into());
        self.files.entry(path.into()).or_default()
    }

    pub fn show(&mut self, shown: &[Shown]) {
        for shown in shown.iter().filter(|shown| shown.how != How::Removed) {
            let file = self.files.entry(shown.path.clone()).or_default();
            file.shown.add(&shown.lines);
            for suspicion in file.suspicions.iter_mut().filter(|own| shown.lines.contains(&own.line)) {
                suspicion.was_shown |= shown.how == How::Suspected;
            }
        }
    }

    /// Tells whether any of the lines are new.
    pub fn mark_read(&mut self, shown: &[Shown]) -> bool {
        let mut grew = false;
        for shown in shown {
            if self.files.entry(shown.path.clone()).or_default().read.add(shown) {
                self.read_now.push(shown.clone());
                grew = true;
            }
        }
        grew
    }

    pub fn take_back_this_runs_reading(&mut self) {
        for shown in std::mem::take(&mut self.read_now) {
            let file = self.edit(&shown.path);
            file.read.remove(&shown);
            file.settled.remove(&shown);
        }
    }

    /// For a model that could not drive the loop: what it wrote there is no review.
    pub fn discard_the_attempt(&mut self) {
        self.take_back_this_runs_reading();
        for Refusal { refused, unsettles } in std::mem::take(&mut self.refusals) {
            self.unsaved.extend(unsettles);
            self.closed.push(refused);
        }
        for path in self.files.keys().cloned().collect::<Vec<_>>() {
            let file = self.edit(&path);
            (file.disputes, file.harmless, file.suspicions) = Default::default();
            let findings = std::mem::take(&mut file.findings).into_iter();
            self.closed.extend(findings.map(|found| found.dropped("its model could not drive the review")));
        }
        (self.opinion, self.notes, self.passed, self.has_grown) = Default::default();
    }

    pub fn settle(&mut self, shown: &[Shown], code: &Codebase) {
        for shown in shown {
            self.edit(&shown.path).settled.add(shown);
        }
        for path in shown.iter().map(|shown| &shown.path).collect::<BTreeSet<_>>() {
            let file = self.edit(path);
            if (file.earlier.is_empty() && file.outdated.is_empty()) || file.settled.progress(code, path).has_more {
                continue;
            }
            file.findings.append(&mut file.earlier);
            let fixed = std::mem::take(&mut file.outdated).into_iter();
            self.closed.extend(fixed.map(|found| found.dropped(Reason::FIXED)));
        }
    }

    /// Takes in a grounded finding, unless it only repeats one. `owner` is the file that answers for it,
    /// and `batch` has the messages of the same call, from which it differs on purpose.
    pub fn accept(&mut self, finding: Finding, owner: &str, batch: &[String]) -> Result<(), Reason> {
        self.take_correction(&finding);
        let file = self.edit(owner);
        // The answer to a suspicion may stand on another line of its member.
        let distance = |own: &Suspicion| own.line.abs_diff(finding.line);
        let answered =
            file.suspicions.iter().filter(|own| distance(own) == 0 || (own.was_shown && own.symbol == finding.symbol));
        let answered = answered.min_by_key(|own| distance(own)).map(|own| own.line);
        file.suspicions.retain(|own| Some(own.line) != answered);
        file.outdated
            .retain(|old| !is_reworded(old, &finding) && (&old.symbol, &old.rule) != (&finding.symbol, &finding.rule));
        let is_there = |other: &Finding| (&other.file, other.line) == (&finding.file, finding.line);
        // The model was asked to hand these in again, so here its category is enough to know one by.
        let is_again = |old: &mut Finding| match is_there(old) {
            true => old.rule == finding.rule || is_reworded(old, &finding),
            false => (&old.symbol, &old.message) == (&finding.symbol, &finding.message),
        };
        let again: Vec<Finding> = file.earlier.extract_if(.., is_again).collect();
        if !again.is_empty() {
            file.findings.extend(again.iter().filter(|old| old.severity > finding.severity).cloned());
            if again.iter().all(|old| old.severity <= finding.severity) {
                file.findings.push(finding);
            }
            return Ok(());
        }
        let is_same = |other: &Finding| {
            other.message == finding.message || (!batch.contains(&other.message) && is_reworded(other, &finding))
        };
        match file.findings.iter_mut().find(|other| is_there(other) && is_same(other)) {
            None => file.findings.push(finding),
            Some(other) if other.severity < finding.severity => {
                let lesser = std::mem::replace(other, finding);
                self.closed.push(lesser.dropped("handed in again, as graver"));
            }
            Some(_) => {
                let reason = Reason::from("already handed in for that line");
                self.closed.push(finding.dropped(reason.clone()));
                return Err(reason);
            }
        }
        Ok(())
    }

    pub fn refuse(&mut self, refusal: Refusal) {
        let Refusal { refused, mut unsettles } = refusal;
        let words = |found: &Finding| (found.file.clone(), found.line, found.message.clone());
        let is_same = |other: &mut Refusal| words(&other.refused.finding) == words(&refused.finding);
        unsettles.extend(self.refusals.extract_if(.., is_same).flat_map(|other| other.unsettles));
        unsettles.sort();
        unsettles.dedup();
        for path in &unsettles {
            self.edit(path);
        }
        self.refusals.push(Refusal { refused, unsettles });
    }

    /// A model may repeat in prose what it has handed in.
    pub fn refuse_unless_handed_in(&mut self, refusal: Refusal) {
        let new = &refusal.refused.finding;
        if !self.findings().any(|old| (&old.file, old.line) == (&new.file, new.line) && old.severity >= new.severity) {
            self.refuse(refusal);
        }
    }

    /// Ends the refusals that a finding corrects: those with its words, or else one that is no graver
    /// and has its place or much the same words.
    fn take_correction(&mut self, finding: &Finding) {
        let is_no_graver = |old: &Finding| old.severity <= finding.severity;
        let has_its_words =
            |old: &Finding| old.message == finding.message && (old.file == finding.file || is_no_graver(old));
        let mut corrected: Vec<Refusal> =
            self.refusals.extract_if(.., |refusal| has_its_words(&refusal.refused.finding)).collect();
        let is_alike = |old: &Finding| {
            let is_unreadable = old.message.is_empty() && (old.file.is_empty() || old.file == finding.file);
            is_unreadable || (&old.file, old.line) == (&finding.file, finding.line) || is_reworded(old, finding)
        };
        let mut refused = self.refusals.iter().map(|refusal| &refusal.refused.finding);
        if let Some(at) = refused.position(|old| corrected.is_empty() && is_no_graver(old) && is_alike(old)) {
            corrected.push(self.refusals.remove(at));
        }
        self.unsaved.extend(corrected.into_iter().flat_map(|refusal| refusal.unsettles));
    }

    /// Takes back the model's own findings on a line, and tells whether there were any.
    pub fn withdraw(&mut self, path: &str, line: u32, why: &str) -> bool {
        let is_meant = |found: &Finding| found.file == path && found.line == line;
        let mut withdrawn = Vec::new();
        for refusal in self.refusals.extract_if(.., |refusal| is_meant(&refusal.refused.finding)) {
            self.unsaved.extend(refusal.unsettles);
            withdrawn.push(refusal.refused.finding);
        }
        // The same line may hold a finding that stands, beside the one that is meant.
        if withdrawn.is_empty() {
            for (owner, file) in &mut self.files {
                for list in [&mut file.outdated, &mut file.earlier, &mut file.findings] {
                    if withdrawn.is_empty() && list.iter().any(is_meant) {
                        withdrawn.extend(list.extract_if(.., |found| is_meant(found)));
                        self.unsaved.insert(owner.clone());
                    }
                }
            }
        }
        let (were_any, reason) = (!withdrawn.is_empty(), Reason::Other(format!("{}: {why}", Reason::WITHDRAWN)));
        self.closed.extend(withdrawn.into_iter().map(|found| found.dropped(reason.clone())));
        were_any
    }

    /// Changes the model's own finding on a line, if it has just one there, and tells whether it did.
    pub fn amend(&mut self, path: &str, line: u32, amend: impl FnOnce(&mut Finding)) -> bool {
        let mut there = Vec::new();
        for (owner, file) in &mut self.files {
            let all = file.findings.iter_mut().chain(&mut file.earlier);
            there.extend(all.filter(|found| found.file == path && found.line == line).map(|found| (owner, found)));
        }
        let [(owner, found)] = &mut there[..] else { return false };
        amend(found);
        self.unsaved.insert(owner.to_string());
        true
    }

    /// Ends the suspicions of a line, and tells whether there were any.
    pub fn clear_suspicion(&mut self, path: &str, line: u32) -> bool {
        let is_there = self.files.get(path).is_some_and(|file| file.suspicions.iter().any(|own| own.line == line));
        if is_there {
            self.edit(path).suspicions.retain(|own| own.line != line);
        }
        is_there
    }

    /// What the model suspected and never settled.
    pub fn leads(&self) -> impl Iterator<Item = Lead> {
        let all = self.files.iter().flat_map(|(path, file)| file.suspicions.iter().map(move |own| (path, own.clone())));
        all.map(|(path, Suspicion { line, symbol, question, .. })| {
            let (file, rule, message) = (path.clone(), "model-suspicion".into(), question.clone());
            let (origin, severity) = (Origin::Model, Severity::Info);
            Lead {
                question,
                finding: Finding { file, line, symbol, rule, message, origin, severity, ..Finding::default() },
            }
        })
    }

    /// Those of the files that have lines left to show.
    pub fn unread(&self, code: &Codebase, paths: &[String]) -> Vec<String> {
        let has_more = |path: &&String| !self.passed.contains(*path) && self.read(path).progress(code, path).has_more;
        paths.iter().filter(has_more).cloned().collect()
    }

    pub fn read(&self, path: &str) -> &Reading {
        self.files.get(path).map_or(&NOTHING, |file| &file.read)
    }

    pub fn settled(&self, code: &Codebase, path: &str) -> Progress {
        self.files.get(path).map_or(&NOTHING, |file| &file.settled).progress(code, path)
    }

    /// The first line that is worth reading, and neither read nor already in the conversation.
    pub fn first_unread(&self, code: &Codebase, path: &str, in_view: &[Shown]) -> Option<u32> {
        let read = self.read(path).with(in_view, path).lines;
        match code.index().file(path) {
            Some(facts) if read.count() > 0 => facts.passages.iter().find_map(|own| read.first_missing(own.lines())),
            _ => read.first_missing(1..=u32::MAX),
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.files.values().flat_map(|file| file.findings.iter().chain(&file.earlier))
    }

    pub fn handed_in(&self) -> Triaged {
        let refused = self.refusals.iter().map(|refusal| refusal.refused.clone());
        let outdated = self.files.values().flat_map(|file| file.outdated.clone());
        let outdated = outdated.map(|found| found.dropped("its line is gone, and the model has not read the new code"));
        Triaged {
            kept: self.findings().cloned().collect(),
            dropped: refused.chain(outdated).chain(self.closed.clone()).collect(),
        }
    }

    /// Whether the model has contributed anything.
    pub fn is_empty(&self) -> bool {
        let Opinion { summary, themes, recommendations, .. } = &self.opinion;
        self.findings().next().is_none()
            && summary.is_none()
            && themes.is_empty()
            && recommendations.is_empty()
            && self.files.values().all(|file| file.read.lines.count() == 0)
    }
}
