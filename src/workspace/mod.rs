//! The reviewed files. Nothing else reads them, and only a file that was listed can be read.

pub mod blame;
mod change;
mod commit;
mod conventions;
mod decode;
mod diff_text;
mod discover;
mod edits;
mod focus;
mod from_diff;
mod from_git;
pub mod git;
pub mod history;
mod index;
mod kinds;
mod marker;
mod patch;
mod paths;
pub mod projects;
mod renames;
mod team_rules;
mod work_tree;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use cap_fs_ext::{FollowSymlinks, OpenOptionsFollowExt};
use cap_std::fs::{Dir, OpenOptions};

pub use change::{ChangeSet, Sides};
pub use conventions::{Conventions, Layer};
pub use decode::{Decoded, decode};
pub use edits::ChangedFile;
pub use kinds::{CONVENTION_FILES, Kind, USUAL_BASELINE, is_convention};
pub use marker::Marker;
pub use patch::FileDiff;
pub use paths::{Globs, normalize};
pub use team_rules::TeamRule;

use crate::text::folders_above;
use decode::{MAX_FILE_BYTES, decode_with, too_large};

#[derive(Debug, Default)]
pub struct Workspace {
    /// The reviewed directory, absolute.
    pub root: PathBuf,
    /// The same directory as the user wrote it, which a model may repeat.
    given_root: PathBuf,
    /// Where the root lies in its repository, such as `src/`; empty at the top or outside one.
    pub prefix: String,
    /// Every file that may be read, with its size.
    files: BTreeMap<String, (u64, Content)>,
    /// The paths that were ever listed, by their lower case.
    spellings: HashMap<String, Vec<String>>,
    /// The files and folders (with a final slash) that a solution, project or file path selected.
    focus: Option<BTreeSet<String>>,
    /// Settings and rules that the team wrote down, by their path in the repository.
    pub convention_files: BTreeMap<String, String>,
    pub skipped: Vec<Skipped>,
    /// Unset when the files are not on disk.
    directory: Option<Arc<Dir>>,
}

#[derive(Debug)]
enum Content {
    /// With the time of its last change.
    Disk(Arc<Dir>, Option<SystemTime>),
    /// With its id.
    Blob(Arc<commit::Objects>, String),
    Memory(Vec<u8>),
}

const GENERATED: &str = "generated";

/// A file that was not analysed, and why.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
    /// It should have been analysed and could not be, unlike a generated or excluded file.
    pub failed: bool,
}

impl Skipped {
    pub fn on_purpose(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.into(), reason: reason.into(), failed: false }
    }

    pub fn generated(path: &str) -> Self {
        Self::on_purpose(path, GENERATED)
    }

    pub fn is_generated(&self) -> bool {
        self.reason == GENERATED
    }

    pub fn failure(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.into(), reason: reason.into(), failed: true }
    }
}

impl Workspace {
    /// A workspace without files, to be filled with [`Self::put`].
    pub fn in_memory(root: &Path, prefix: &str) -> Self {
        Self { root: root.into(), given_root: root.into(), prefix: prefix.into(), ..Self::default() }
    }

    /// Lists a file of a kind that is read, with this content.
    pub fn put(&mut self, path: &str, bytes: Vec<u8>) {
        if Kind::of(path).is_some() {
            self.list(path.into(), bytes.len() as u64, Content::Memory(bytes));
        }
    }

    fn list(&mut self, path: String, size: u64, content: Content) {
        if self.files.insert(path.clone(), (size, content)).is_none() {
            self.spellings.entry(path.to_lowercase()).or_default().push(path);
        }
    }

    /// The listed paths that differ from this one in letter case at most.
    fn spelled_like(&self, path: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.spellings.get(&path.to_lowercase()).into_iter().flatten().map(String::as_str).filter(|path| self.has(path))
    }

    /// Leaves one entry for each path.
    fn sort_skipped(&mut self) {
        self.skipped.sort_by(|a, b| (&a.path, !a.failed).cmp(&(&b.path, !b.failed)));
        self.skipped.dedup_by(|a, b| a.path == b.path);
    }

    /// The same files, as if no repository were around them.
    pub fn standing_alone(mut self) -> Self {
        let prefix = std::mem::take(&mut self.prefix);
        let own = self
            .convention_files
            .into_iter()
            .filter_map(|(path, text)| Some((path.strip_prefix(&prefix)?.to_owned(), text)));
        Self { convention_files: own.collect(), ..self }
    }

    /// Narrows the review to these files, and to these folders with a final slash.
    pub fn focused_on(self, parts: Vec<String>) -> Self {
        Self { focus: Some(parts.into_iter().collect()), ..self }
    }

    /// Whether there is a file or folder of any kind at this path.
    pub fn exists(&self, path: &str) -> bool {
        path.is_empty()
            || self.has(path)
            || self.directory.as_ref().is_some_and(|directory| directory.symlink_metadata(path).is_ok())
    }

    /// Whether a file lies at this path from the root, or from the top of its repository.
    pub fn repository_has(&self, path: &str) -> bool {
        let Some(path) = normalize("", path) else { return false };
        [&self.root, git::top_of(&self.root).unwrap_or(&self.root)].iter().any(|folder| folder.join(&path).is_file())
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Whether another listing of the same folder shows no edit.
    #[cfg(feature = "mcp")]
    pub fn is_unchanged_in(&self, other: &Self) -> bool {
        fn stamps(workspace: &Workspace) -> impl Iterator<Item = (&String, u64, Option<SystemTime>)> {
            workspace.files.iter().map(|(path, (size, content))| match content {
                Content::Disk(_, modified) => (path, *size, *modified),
                _ => (path, *size, None),
            })
        }
        self.convention_files == other.convention_files && stamps(self).eq(stamps(other))
    }

    /// The paths and sizes of the files of one kind, in path order.
    pub fn files(&self, wanted: impl Fn(Kind) -> bool) -> impl Iterator<Item = (&str, u64)> {
        let files = self.files.iter().map(|(path, (size, _))| (path.as_str(), *size));
        files.filter(move |(path, _)| Kind::of(path).is_some_and(&wanted))
    }

    pub fn in_focus(&self, path: &str) -> bool {
        self.focus.as_ref().is_none_or(|parts| folders_above(path).chain([path]).any(|part| parts.contains(part)))
    }

    /// The text of a listed file, or the reason why it cannot be had.
    pub fn read(&self, path: &str) -> Result<Decoded, String> {
        decode(&self.bytes(path)?)
    }

    /// The text with a replacement character for each byte of a legacy code page.
    pub fn read_as_unicode(&self, path: &str) -> String {
        self.bytes(path).and_then(|bytes| decode_with(&bytes, |_| encoding_rs::UTF_8)).unwrap_or_default().text
    }

    pub fn bytes(&self, path: &str) -> Result<Vec<u8>, String> {
        match self.files.get(path) {
            None => Err("not a file of this review".into()),
            Some((size, _)) if *size > MAX_FILE_BYTES => Err(too_large()),
            Some((_, Content::Disk(directory, _))) => read_confined(directory, path),
            Some((_, Content::Blob(objects, id))) => objects.read(id),
            Some((_, Content::Memory(bytes))) => Ok(bytes.clone()),
        }
    }

    /// The listed path that a model means by `./A.cs`, `src\A.cs` or an absolute path in the root.
    pub fn locate(&self, named: &str) -> Option<&str> {
        let path = self.relative(named)?;
        let exact = self.files.get_key_value(&path).map(|(path, _)| path.as_str());
        exact.or_else(|| self.spelled_like(&path).min())
    }

    /// `named` relative to the root, or nothing when it leads out of the root.
    pub fn relative(&self, named: &str) -> Option<String> {
        let slashed = named.trim().replace('\\', "/");
        let path = Path::new(&slashed);
        if !path.has_root() {
            return normalize("", &slashed);
        }
        let inside = path.strip_prefix(&self.root).or_else(|_| path.strip_prefix(&self.given_root)).ok()?;
        normalize("", inside.to_str()?)
    }
}

/// Opens through the directory's capability, so that no link swapped in later can lead out of it.
fn read_confined(directory: &Dir, path: &str) -> Result<Vec<u8>, String> {
    let read = || -> std::io::Result<Vec<u8>> {
        let file = directory.open_with(path, OpenOptions::new().read(true).follow(FollowSymlinks::No))?;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_FILE_BYTES) as usize + 1);
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    read().map_err(|cause| format!("cannot be read: {cause}"))
}
