//! What the model has read and found. It lives in code, so no conversation has to remember it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::Codebase;
use super::cache::Cache;
use super::lines::{Lines, Shown};
use crate::analysis::FileFacts;
use crate::finding::{Dropped, Finding};
use crate::report::Opinion;

#[derive(Debug, Default)]
pub struct Ledger {
    pub files: BTreeMap<String, FileLedger>,
    pub dropped: Vec<Dropped>,
    pub opinion: Opinion,
    /// The opinion was the model's last word on the code as it is now.
    pub opinion_is_final: bool,
    /// This run added lines or findings to what the cache held.
    pub has_grown: bool,
    /// Tool calls, and how many of them could not be run.
    pub calls: u32,
    pub bad_calls: u32,
    /// The files whose entries the cache does not have yet.
    pub(super) unsaved: BTreeSet<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct FileLedger {
    #[serde(skip)]
    pub shown: Lines,
    /// Shown, and followed by a `write_report`.
    pub covered: Lines,
    pub findings: Vec<Finding>,
    /// Findings of an earlier run whose grounds have changed. They stand until their lines have
    /// been read again.
    pub rechecks: Vec<Finding>,
    /// By line, why the model thinks a tool's finding wrong.
    pub disputes: BTreeMap<u32, String>,
}

impl Ledger {
    pub fn edit(&mut self, path: &str) -> &mut FileLedger {
        self.unsaved.insert(path.into());
        self.files.entry(path.into()).or_default()
    }

    pub fn show(&mut self, shown: &[Shown]) {
        for Shown { path, lines, .. } in shown {
            self.files.entry(path.clone()).or_default().shown.add(lines);
        }
    }

    /// Counts lines as reviewed, and tells whether any of them are new.
    pub fn cover(&mut self, shown: &[Shown]) -> bool {
        let mut grew = false;
        for Shown { path, lines, .. } in shown.iter().filter(|shown| shown.is_reading) {
            let file = self.edit(path);
            let before = file.covered.count();
            file.covered.add(lines);
            file.rechecks.retain(|finding| !lines.contains(&finding.line));
            grew |= file.covered.count() > before;
        }
        grew
    }

    pub fn covered_lines(&self, file: &FileFacts) -> u32 {
        self.files.get(&file.path).map_or(0, |entry| entry.covered.count().min(file.lines))
    }

    /// How many lines of a file were reviewed, and how many there are to review.
    pub fn progress(&self, code: &Codebase, file: usize) -> (u32, u32) {
        let facts = &code.index.files[file];
        let Some(changed) = code.changed_file(&facts.path) else { return (self.covered_lines(facts), facts.lines) };
        let lines = || changed.touched().flatten();
        (lines().filter(|line| self.is_covered(&facts.path, *line)).count() as u32, lines().count() as u32)
    }

    pub fn unread(&self, code: &Codebase, files: &[usize]) -> Vec<usize> {
        let is_unread = |file: &usize| matches!(self.progress(code, *file), (read, total) if read < total);
        files.iter().copied().filter(is_unread).collect()
    }

    pub fn is_covered(&self, path: &str, line: u32) -> bool {
        self.files.get(path).is_some_and(|entry| entry.covered.contains(line))
    }

    /// The first line that is neither covered nor already in the conversation.
    pub fn first_unread(&self, path: &str, in_view: &[Shown]) -> u32 {
        let mut read = self.files.get(path).map(|entry| entry.covered.clone()).unwrap_or_default();
        in_view.iter().filter(|shown| shown.is_reading && shown.path == path).for_each(|shown| read.add(&shown.lines));
        read.first_gap()
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.files.values().flat_map(|file| file.findings.iter().chain(&file.rechecks))
    }

    /// Whether the model has contributed anything.
    pub fn is_empty(&self) -> bool {
        self.findings().next().is_none()
            && self.opinion.is_empty()
            && self.files.values().all(|file| file.covered.count() == 0)
    }
}

/// The ledger of a run, which all its loops write to.
#[derive(Default)]
pub struct SharedLedger {
    ledger: Mutex<Ledger>,
    cache: Option<Cache>,
}

impl SharedLedger {
    pub fn new(code: &Codebase, cache: Option<Cache>) -> Self {
        Self { ledger: Mutex::new(cache.as_ref().map(|cache| cache.load(code)).unwrap_or_default()), cache }
    }

    pub fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn save(&self, code: &Codebase) {
        if let Some(cache) = &self.cache {
            cache.save(code, &mut self.lock());
        }
    }

    pub fn into_inner(self) -> Ledger {
        self.ledger.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
