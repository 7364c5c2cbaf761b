//! The surveyed code, a change's two sides, and the reading order. Built once, then only read.

mod assessment;
pub mod cache_folder;
#[cfg(test)]
mod calls_tests;
mod change;
mod compare;
mod distrust;
mod edited;
mod facts_cache;
mod forms;
mod lines;
mod map;
mod measurer;
mod order;
mod project_files;
mod remaining_uses;
mod settings;
mod survey;
mod texts;

pub use assessment::Assessment;
pub use change::{AddedSuppression, Change};
pub use lines::Lines;
pub use order::Visit;
pub use survey::Survey;
pub use texts::{MaskedText, mask};

use std::sync::Arc;

use crate::analysis::program::design::Design;
use crate::analysis::secrets::mask_for_hash;
use crate::analysis::{Index, Program};
use crate::finding::{Finding, models_hash};
use crate::settings::own_keys;
use crate::text::clip;
use crate::text::digest;
use crate::workspace::history::History;
use crate::workspace::{ChangedFile, Conventions, Marker, Skipped, Workspace, decode};
use forms::FormChange;
use project_files::ProjectFiles;
use settings::SettingsFiles;
use texts::Texts;

/// Why a changed document is not reviewed, which needs no notice.
pub const DOCUMENTATION: &str = "documentation";

pub struct Codebase {
    pub workspace: Workspace,
    pub conventions: Conventions,
    pub program: Program,
    /// For each file of the index, whether it is under review and not only there to be looked up.
    pub in_scope: Vec<bool>,
    pub settings: SettingsFiles,
    pub project_files: ProjectFiles,
    /// In path order.
    pub skipped: Vec<Skipped>,
    pub design: Design,
    history: History,
    /// The preprocessor symbols that it was parsed with.
    pub defined: Vec<String>,
    /// Set when a change is reviewed, and not a directory.
    pub change: Option<Change>,
    texts: Texts,
}

impl Codebase {
    pub fn index(&self) -> &Index {
        &self.program.index
    }

    /// The files of the index that are under review, in path order.
    pub fn files_in_scope(&self) -> Vec<usize> {
        (0..self.in_scope.len()).filter(|file| self.in_scope[*file]).collect()
    }

    pub fn is_in_scope(&self, path: &str) -> bool {
        match &self.change {
            Some(change) => change.is_reviewed(path),
            None => self.index().position(path).is_some_and(|file| self.in_scope[file]),
        }
    }

    /// What ties a recording to a file. Recordings are stored, so this takes neither code pages nor the whole mask.
    pub fn recorded_hash(&self, path: &str) -> String {
        digest(&[mask_for_hash(&self.workspace.read_as_unicode(path), own_keys()).trim_end()])
    }

    /// A file's text with its credentials masked, or why it may not be read. This and the next are the only ways
    /// in which text reaches a model. For a file that a change deletes, it is the text that it had.
    pub fn text(&self, path: &str) -> Result<Arc<MaskedText>, String> {
        if let Ok(at) = self.skipped.binary_search_by(|skipped| skipped.path.as_str().cmp(path)) {
            return Err(self.skipped[at].reason.clone());
        }
        self.texts.get(path, || match self.changed_file(path) {
            Some(file) if file.is_deleted => decode(file.before.as_bytes()),
            // A file under review that starts like a report must not hide behind that.
            Some(_) => self.workspace.read(path),
            None => match self.workspace.read(path)? {
                page if self.index().position(path).is_none() && Marker::of(&page.text).is_some() => {
                    Err("an earlier report".into())
                }
                decoded => Ok(decoded),
            },
        })
    }

    /// The same, and generated code too, which is not reviewed but may decide whether other code is right.
    pub fn text_to_look_up(&self, path: &str) -> Result<Arc<MaskedText>, String> {
        match self.skipped.binary_search_by(|skipped| skipped.path.as_str().cmp(path)) {
            Ok(at) if self.skipped[at].is_generated() => self.texts.get(path, || self.workspace.read(path)),
            _ => self.text(path),
        }
    }

    /// Whether it is generated, or left out for another reason.
    pub fn is_skipped(&self, path: &str) -> bool {
        self.skipped.binary_search_by(|skipped| skipped.path.as_str().cmp(path)).is_ok()
    }

    /// A pull request's workspace may hold only some files, so there a file is gone only if the
    /// change took it away.
    pub fn is_gone(&self, path: &str) -> bool {
        !self.workspace.has(path) && self.change.as_ref().is_none_or(|change| change.old_paths.contains(path))
    }

    pub fn changed_file(&self, path: &str) -> Option<&ChangedFile> {
        self.change.as_ref()?.file(path)
    }

    /// The lines of a file under review that a model has to read: its passages, or those that a change touched.
    pub fn lines_to_review(&self, path: &str) -> Lines {
        if let Some(form) = self.form(path) {
            return form.lines.clone();
        }
        match self.changed_file(path) {
            Some(file) if file.is_deleted => [1..=file.before.lines().count() as u32].into_iter().collect(),
            Some(file) => file.touched().collect(),
            None => self.index().file(path).iter().flat_map(|facts| &facts.passages).map(|own| own.lines()).collect(),
        }
    }

    /// The same for the lines of the base that a change removed.
    pub fn removed_to_review(&self, path: &str) -> Lines {
        let edits = self.changed_file(path).into_iter().flat_map(|file| &file.edits);
        let all = || edits.filter(|edit| !edit.old.is_empty()).map(|edit| edit.old.start..=edit.old.end - 1).collect();
        self.form(path).map_or_else(all, |form| form.removed.clone())
    }

    /// Set for a changed designer file, which a model reviews and no rule does.
    pub fn form(&self, path: &str) -> Option<&FormChange> {
        self.change.as_ref()?.forms.get(path)
    }

    /// The file under review that answers for a model's finding on this line, if one may stand there.
    /// In a change that is a touched line, or one that still uses what the change took away.
    pub fn answering_for<'a>(&'a self, path: &'a str, line: u32) -> Option<&'a str> {
        let is_touched = self.changed_file(path).is_none_or(|file| file.is_deleted || file.touches(line));
        if self.is_in_scope(path) && is_touched {
            return Some(path);
        }
        Some(&self.change.as_ref()?.remaining_use(path, line)?.taken_from)
    }

    /// Whether a change's diff shows this line of the head as touched. In a directory every line counts.
    pub fn is_touched(&self, path: &str, line: u32) -> bool {
        self.change.is_none() || self.changed_file(path).is_some_and(|file| file.touches(line))
    }

    /// Points a finding at the whole of its line, and gives it that line's code and member.
    pub fn quote(&self, finding: &mut Finding) {
        let text = self.text(&finding.file).unwrap_or_default();
        finding.evidence = clip(text.line(finding.line).trim_end(), 400).into();
        finding.symbol = self.index().file(&finding.file).map(|file| file.symbol_at(finding.line)).unwrap_or_default();
        finding.is_outside_the_diff = !self.is_touched(&finding.file, finding.line);
        finding.span.column = 0;
        finding.span.bytes = text.stored_line(finding.line).filter(|_| self.workspace.has(&finding.file));
    }

    /// The lines of a file on which a model's finding would have a `code_hash` that is accepted.
    pub fn lines_by_hash(&self, path: &str, accepts: impl Fn(&str) -> bool) -> Vec<u32> {
        let text = self.text(path).unwrap_or_default();
        (1..)
            .zip(text.lines())
            .filter(|(_, line)| accepts(&models_hash(&clip(line.trim_end(), 400))))
            .map(|own| own.0)
            .collect()
    }

    /// The hunks of what a change did to a file.
    pub fn masked_diff(&self, file: &ChangedFile) -> String {
        let after = self.text(&file.path).ok().filter(|_| !file.is_deleted).unwrap_or_default();
        let patch = diffy::create_patch(&file.before, after.as_str());
        let text = diffy::PatchFormatter::new()
            .suppress_blank_empty(false)
            .missing_newline_message(false)
            .fmt_patch(&patch)
            .to_string();
        let is_read = file.is_deleted || self.text(&file.path).is_ok();
        text.find("@@").filter(|_| is_read).map(|start| text[start..].into()).unwrap_or_default()
    }

    /// The lines around one, and the number of the first of them.
    pub fn around(&self, path: &str, line: u32, reach: u32) -> (u32, Vec<String>) {
        let (text, first) = (self.text(path).unwrap_or_default(), line.saturating_sub(reach).max(1));
        let lines = first..=(line + reach).min(text.line_count());
        (first, lines.map(|line| clip(text.line(line).trim_end(), 240).into()).collect())
    }
}
