//! The measured code, as the tools and the report see it.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use crate::analysis::design::Design;
use crate::analysis::grade::Grade;
use crate::analysis::risk::Risk;
use crate::analysis::{Index, secrets};
use crate::finding::{Dropped, Finding, Skipped};
use crate::report::ChangeReport;
use crate::text::clip;
use crate::workspace::{ChangedFile, Conventions, Workspace};

pub struct Codebase {
    pub workspace: Workspace,
    pub conventions: Conventions,
    pub index: Index,
    /// One for each file of the index.
    pub views: Vec<FileView>,
    /// What the tools found.
    pub findings: Vec<Finding>,
    pub dropped: Vec<Dropped>,
    /// In path order.
    pub skipped: Vec<Skipped>,
    pub design: Design,
    /// Set when a change is reviewed, and not a directory.
    pub change: Option<Changed>,
    /// What the reader of the report must know about the tools' part.
    pub notices: Vec<String>,
    /// The masked text of each file that was asked for, so that all of a run sees one version.
    texts: Mutex<HashMap<String, Arc<str>>>,
}

#[derive(Default)]
pub struct Changed {
    pub description: String,
    /// In path order, with credentials masked.
    pub files: Vec<ChangedFile>,
    /// The suppressions that the change adds and that do not count, by file and line.
    pub distrusted: BTreeSet<(String, u32)>,
    /// Large new files that call themselves generated: rules check them, and a model is not asked to.
    pub withheld: BTreeSet<String>,
    /// The rule findings that the base had too, where they stand now.
    pub inherited: Vec<Finding>,
    pub report: ChangeReport,
}

#[derive(Debug, Clone)]
pub struct FileView {
    /// It is under review, and not only there to be looked up.
    pub in_scope: bool,
    pub grade: Grade,
    pub grade_reasons: Vec<String>,
    pub risk: Risk,
}

impl Codebase {
    /// Code that has been measured, and not judged yet.
    pub fn new(workspace: Workspace, conventions: Conventions, index: Index, skipped: Vec<Skipped>) -> Self {
        let (views, findings, dropped, design, change, notices, texts) = Default::default();
        Self { workspace, conventions, index, views, findings, dropped, skipped, design, change, notices, texts }
    }

    /// A file's text with its credentials masked, or why it may not be read. This is the only way
    /// in which text reaches a model.
    pub fn text(&self, path: &str) -> Result<Arc<str>, String> {
        if let Some(text) = self.texts.lock().unwrap_or_else(PoisonError::into_inner).get(path) {
            return Ok(text.clone());
        }
        if let Ok(at) = self.skipped.binary_search_by(|skipped| skipped.path.as_str().cmp(path)) {
            return Err(self.skipped[at].reason.clone());
        }
        let text = self.workspace.read(path)?.text;
        // Source that starts like a report is still source, and must not hide behind that.
        if self.index.position(path).is_none() && crate::report::Marker::of(&text).is_some() {
            return Err("an earlier report".into());
        }
        let masked: Arc<str> = secrets::mask(&text).into();
        Ok(self.texts.lock().unwrap_or_else(PoisonError::into_inner).entry(path.into()).or_insert(masked).clone())
    }

    pub fn in_scope(&self, path: &str) -> bool {
        self.index.position(path).is_some_and(|file| self.views[file].in_scope)
    }

    pub fn changed_file(&self, path: &str) -> Option<&ChangedFile> {
        let files = &self.change.as_ref()?.files;
        files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| &files[at])
    }

    /// Whether a finding may stand on this line: in a change, only where the change touched it.
    pub fn is_reviewable(&self, path: &str, line: u32) -> bool {
        self.change.is_none() || self.changed_file(path).is_some_and(|file| file.touches(line))
    }

    /// Gives a finding the code and the enclosing member of its line.
    pub fn quote(&self, finding: &mut Finding) {
        let text = self.text(&finding.file).unwrap_or_default();
        let line = text.split('\n').nth((finding.line as usize).saturating_sub(1)).unwrap_or_default();
        finding.evidence = clip(line.trim_end(), 400).into();
        finding.symbol = self.index.file(&finding.file).map(|file| file.symbol_at(finding.line)).unwrap_or_default();
    }

    /// The lines around one, and the number of the first of them.
    pub fn around(&self, path: &str, line: u32, reach: u32) -> (u32, Vec<String>) {
        let (text, first) = (self.text(path).unwrap_or_default(), line.saturating_sub(reach).max(1));
        let lines = text.lines().skip(first as usize - 1).take((line + reach + 1 - first) as usize);
        (first, lines.map(|line| clip(line.trim_end(), 240).into()).collect())
    }

    /// The files under review, riskiest first.
    pub fn reading_order(&self) -> Vec<usize> {
        let mut files: Vec<usize> = (0..self.views.len()).filter(|file| self.views[*file].in_scope).collect();
        files.sort_by_key(|file| std::cmp::Reverse(self.views[*file].risk.score));
        files
    }

    pub fn files_for_the_model(&self) -> Vec<usize> {
        let is_withheld = |file: &usize| {
            self.change.as_ref().is_some_and(|change| change.withheld.contains(&self.index.files[*file].path))
        };
        self.reading_order().into_iter().filter(|file| !is_withheld(file)).collect()
    }

    pub fn findings_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Finding> {
        self.findings.iter().filter(move |finding| finding.file == path)
    }
}
