//! The measured code, as the tools and the report see it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::analysis::design::Design;
use crate::analysis::grade::Grade;
use crate::analysis::risk::Risk;
use crate::analysis::{Index, secrets};
use crate::finding::{Dropped, Finding, Skipped};
use crate::workspace::{Conventions, Workspace};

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
    /// The masked text of each file that was asked for, so that all of a run sees one version.
    texts: Mutex<HashMap<String, Arc<str>>>,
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
        let (views, findings, dropped, design, texts) = Default::default();
        Self { workspace, conventions, index, views, findings, dropped, skipped, design, texts }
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
        if crate::report::Marker::of(&text).is_some() {
            return Err("an earlier report".into());
        }
        let masked: Arc<str> = secrets::mask(&text).into();
        Ok(self.texts.lock().unwrap_or_else(PoisonError::into_inner).entry(path.into()).or_insert(masked).clone())
    }

    pub fn in_scope(&self, path: &str) -> bool {
        self.index.position(path).is_some_and(|file| self.views[file].in_scope)
    }

    /// The files under review, riskiest first.
    pub fn reading_order(&self) -> Vec<usize> {
        let mut files: Vec<usize> = (0..self.views.len()).filter(|file| self.views[*file].in_scope).collect();
        files.sort_by_key(|file| std::cmp::Reverse(self.views[*file].risk.score));
        files
    }

    pub fn findings_in<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a Finding> {
        self.findings.iter().filter(move |finding| finding.file == path)
    }
}
