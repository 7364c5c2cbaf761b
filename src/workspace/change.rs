//! A change: the files at its head, and what it did to them. It comes from git, from a diff, or
//! from two trees. In each case the team's conventions are the base's.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::edits::LineEdit;
use super::git::Git;
use super::{ChangedFile, Decoded, FileDiff, Kind, Skipped, Workspace, decode, is_convention, normalize, renames};
use crate::text::folders_above;

#[derive(Debug, Default)]
pub struct ChangeSet {
    pub title: String,
    pub description: String,
    pub head: Workspace,
    /// The changed and deleted files of every kind but docs, in path order. One whose content
    /// cannot be had is a failure in the head's `skipped`.
    pub files: Vec<ChangedFile>,
    /// Every path that it touches, of any kind, from the top of the repository.
    pub touched: BTreeSet<String>,
    /// The head is the work tree, with its uncommitted and untracked files.
    pub is_work_tree: bool,
    /// The id of the commit that it starts from, where the repository at hand has that.
    pub base_commit: Option<String>,
}

/// One file before and after a change. Paths start at the top of the repository.
#[derive(Debug)]
pub struct Sides {
    pub old: Option<String>,
    pub new: Option<String>,
    /// At the base and at the head, or why they cannot be had.
    pub contents: Result<[Vec<u8>; 2], String>,
    /// What a diff says of its lines.
    pub edits: Vec<LineEdit>,
}

impl ChangeSet {
    /// What differs between two trees. `told` are diffs that may know renames and edits.
    pub fn between(base: &Workspace, mut head: Workspace, told: &[FileDiff]) -> Self {
        let paths: BTreeSet<&String> = base.files.keys().chain(head.files.keys()).collect();
        let text = |side: &Workspace, path: &str| side.read(path).map(|decoded| decoded.text);
        let differing = paths.into_par_iter().filter(|path| text(base, path) != text(&head, path));
        let touched = differing.map(|path| format!("{}{path}", head.prefix)).collect();
        let skipped_before: BTreeSet<&Skipped> = base.skipped.iter().collect();
        head.skipped.retain(|skipped| !skipped_before.contains(skipped));
        Self::comparing(base, head, touched, told)
    }

    /// The change that turned `base` into `head` by touching these paths.
    pub(super) fn comparing(
        base: &Workspace,
        mut head: Workspace,
        touched: BTreeSet<String>,
        told: &[FileDiff],
    ) -> Self {
        let told: HashMap<&str, &FileDiff> =
            told.iter().filter_map(|diff| Some((diff.new.as_deref()?, diff))).collect();
        let paths = touched.iter().filter_map(|whole| head.compared_path(whole));
        let (present, absent): (Vec<&str>, Vec<&str>) = paths.partition(|path| head.has(path));
        let compare = |path: &&str| {
            let diff = told.get(path);
            let renamed_from = diff.and_then(|diff| diff.old.as_deref()).filter(|old| !head.has(old));
            let old_path = [Some(*path), renamed_from].into_iter().flatten().find(|old| base.has(old));
            let old = old_path.map(|old| (old, base.bytes(old).unwrap_or_default()));
            changed(&head, path, old, diff.map_or(&[], |diff| &diff.edits))
        };
        let compared: Vec<_> = present.par_iter().map(compare).collect();
        let mut files = Vec::new();
        for file in compared {
            match file {
                Ok(file) => files.push(file),
                Err(failure) => head.skipped.push(failure),
            }
        }

        let renamed = files.iter().filter_map(|file| file.old_path.as_deref());
        let still_there: HashSet<&str> = renamed.chain(head.skipped.iter().map(|skipped| &*skipped.path)).collect();
        let gone: Vec<&str> = absent.into_iter().filter(|path| !still_there.contains(path)).collect();
        files.extend(gone.into_iter().map(|path| ChangedFile::deleted(path, base.read(path).unwrap_or_default().text)));
        head.convention_files = base.convention_files.clone();
        Self::of(head, files, touched)
    }

    /// Makes `head` the change's head, from the two sides of each file that it touches.
    pub fn from_sides(mut head: Workspace, all_sides: Vec<Sides>) -> Self {
        let touched: BTreeSet<String> =
            all_sides.iter().flat_map(|sides| [sides.old.clone(), sides.new.clone()]).flatten().collect();
        for whole in &touched {
            head.convention_files.remove(whole);
            if let Some(path) = head.compared_path(whole) {
                head.files.remove(path);
            }
        }
        let mut files = Vec::new();
        for Sides { old, new, contents, edits } in all_sides {
            let (before, after) = match contents {
                Ok([before, after]) => (before, Ok(after)),
                Err(reason) => (Vec::new(), Err(reason)),
            };
            let text_before = || decode(&before).unwrap_or_default().text;
            if let Some(old) = old.as_ref().filter(|old| is_convention(old)) {
                head.convention_files.insert(old.clone(), text_before());
            }
            let [mut old_path, path] = [&old, &new].map(|whole| head.compared_path(whole.as_ref()?));
            // For a review, a file that becomes another kind of file is one that goes and one that comes.
            if let Some(gone) = old_path.take_if(|old| path.is_none_or(|path| !renames::is_same_kind(old, path))) {
                files.push(ChangedFile::deleted(gone, text_before()));
            }
            let Some(path) = path else { continue };
            let file = after.map_err(|reason| Skipped::failure(path, reason)).and_then(|after| {
                head.put(path, after);
                changed(&head, path, old_path.map(|old| (old, before)), &edits)
            });
            match file {
                Ok(file) => files.push(file),
                Err(failure) => head.skipped.push(failure),
            }
        }
        Self::of(head, files, touched)
    }

    /// Whether the change may have decided what is in a file on disk, such as the baseline.
    pub fn may_have_edited(&self, path: &Path) -> bool {
        // The change could have made the file a symbolic link to one that it controls, so no link is trusted.
        if path.is_symlink() {
            return true;
        }
        let relative = dunce::canonicalize(path).ok().and_then(|path| pathdiff::diff_paths(path, &self.head.root));
        let Some(whole) = relative.and_then(|relative| normalize(&self.head.prefix, relative.to_str()?)) else {
            return false;
        };
        let is_in_moved_submodule = folders_above(&whole).any(|folder| self.touched.contains(folder.trim_matches('/')));
        // An untracked file was put there by whoever runs the review.
        let is_untracked = || self.is_work_tree && Git::new(&self.head.root).is_untracked(&whole);
        is_in_moved_submodule || (self.touched.contains(&whole) && !is_untracked())
    }

    fn of(mut head: Workspace, files: Vec<ChangedFile>, touched: BTreeSet<String>) -> Self {
        let mut files = renames::join(files, &head);
        files.sort_by(|a, b| a.path.cmp(&b.path));
        head.sort_skipped();
        Self { head, files, touched, ..Self::default() }
    }
}

/// A file of the head, with its path and content at the base if it was there.
fn changed(
    head: &Workspace,
    path: &str,
    old: Option<(&str, Vec<u8>)>,
    told: &[LineEdit],
) -> Result<ChangedFile, Skipped> {
    let after = match head.read(path) {
        Ok(after) => after,
        // The survey says why it cannot read C#, unless the file is generated or excluded.
        Err(_) if Kind::of(path).is_some_and(Kind::is_analysed) => Decoded::default(),
        Err(reason) => return Err(Skipped::failure(path, reason)),
    };
    let old = old.map(|(old_path, bytes)| (old_path, after.decode_earlier(&bytes).unwrap_or_default().text));
    Ok(ChangedFile::new(path, old, &after.text, told))
}

impl Workspace {
    /// A path of the repository as seen from the root, if a change to that file is reviewed.
    pub fn compared_path<'a>(&self, whole_path: &'a str) -> Option<&'a str> {
        whole_path
            .strip_prefix(&self.prefix)
            .filter(|path| Kind::of(path).is_some_and(|kind| !matches!(kind, Kind::Doc | Kind::Client)))
    }

    /// Forgets the skipped files other than these, which are named from the top of the repository.
    pub fn keep_skipped(&mut self, whole_paths: &HashSet<&str>) {
        self.skipped.retain(|skipped| whole_paths.contains(&*format!("{}{}", self.prefix, skipped.path)));
        self.sort_skipped();
    }

    /// The content of a file, or why it was skipped, by its path from the top of the repository.
    /// The skipped files must be in order, as [`Self::keep_skipped`] leaves them.
    pub fn content(&self, whole_path: &str) -> Option<Result<Vec<u8>, String>> {
        if let Some(path) = whole_path.strip_prefix(&self.prefix) {
            if let Ok(at) = self.skipped.binary_search_by(|skipped| skipped.path.as_str().cmp(path)) {
                return Some(Err(self.skipped[at].reason.clone()));
            }
            if self.has(path) {
                return Some(self.bytes(path));
            }
        }
        self.convention_files.get(whole_path).map(|text| Ok(text.clone().into_bytes()))
    }
}
