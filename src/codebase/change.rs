//! What a change did, and the code as it was before.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::forms::FormChange;
use super::remaining_uses::RemainingUse;
use crate::analysis::{FileFacts, Program};
use crate::workspace::{ChangedFile, Skipped};

#[derive(Default)]
pub struct Change {
    /// The author's texts and the files' earlier ones have their credentials masked.
    pub title: String,
    pub description: String,
    /// In path order.
    pub files: Vec<ChangedFile>,
    /// The paths that those files had at the base.
    pub old_paths: HashSet<String>,
    pub base: Program,
    /// Its id, where the repository at hand has it.
    pub base_commit: Option<String>,
    /// The files of the base's index that the change edits, renames or deletes.
    pub replaced: Vec<usize>,
    /// In file and line order.
    pub added_suppressions: Vec<AddedSuppression>,
    /// Whether those count.
    pub is_trusted: bool,
    /// Large new files that call themselves generated: rules check them, and a model is not asked to.
    pub withheld: BTreeSet<String>,
    /// The designer files in which a statement is new or gone.
    pub forms: BTreeMap<String, FormChange>,
    /// The changed files that nothing reviews, though they are of a kind that could be. In path order.
    pub skipped: Vec<Skipped>,
    /// Those of any other kind, and those outside the reviewed path.
    pub passed_over: Vec<Skipped>,
    /// The files that the change leaves alone, and in which it may cause a finding.
    pub bystanders: HashSet<String>,
    /// In file and line order.
    pub remaining_uses: Vec<RemainingUse>,
    /// Why the change may have fewer findings than its author expects.
    pub caveats: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct AddedSuppression {
    pub file: String,
    pub line: u32,
    pub how: String,
}

impl Change {
    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| &self.files[at])
    }

    pub fn is_reviewed(&self, path: &str) -> bool {
        self.file(path).is_some() && self.skipped.binary_search_by(|skipped| skipped.path.as_str().cmp(path)).is_err()
    }

    pub fn remaining_use(&self, path: &str, line: u32) -> Option<&RemainingUse> {
        let at = self.remaining_uses.binary_search_by(|used| (&*used.file, used.line).cmp(&(path, line)));
        at.ok().map(|at| &self.remaining_uses[at])
    }

    /// A changed file at the base. A copy has no such past: its source is still there, and it is new.
    pub fn before(&self, file: &ChangedFile) -> Option<&FileFacts> {
        let position = self.base.index.position(file.old_path.as_ref()?)?;
        self.replaced.binary_search(&position).is_ok().then(|| &*self.base.index.files[position])
    }

    /// Whether the suppression that is written there came with the change, and does not count.
    pub fn distrusts(&self, path: &str, line: u32) -> bool {
        let added = self.added_suppressions.binary_search_by(|added| (&*added.file, added.line).cmp(&(path, line)));
        added.is_ok() && !self.is_trusted
    }
}
