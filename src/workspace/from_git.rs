//! A change as git tells it: from the merge base to a commit, or to the work tree.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::commit::Tree;
use super::git::Git;
use super::{ChangeSet, FileDiff, Workspace, diff_text};
use crate::error::Result;
use crate::text::count;

/// How many commits' messages describe a change, at most.
const MESSAGES: usize = 20;

impl ChangeSet {
    pub fn from_git(path: &Path, base: &str, head: Option<&str>) -> Result<Self> {
        // Walking the folder takes about as long as asking git for the commits.
        let absolute = std::path::absolute(path).unwrap_or_default();
        let folder = absolute.parent().filter(|_| path.is_file()).unwrap_or(&absolute);
        let commits = || {
            let git = Git::new(if head.is_none() { folder } else { path });
            let (tip, last) = (git.commit(base)?, git.commit(head.unwrap_or("HEAD"))?);
            let fork = git.merge_base(&tip, &last)?;
            Ok((git.tree(&fork)?, tip, last, fork))
        };
        let (on_disk, commits): (_, Result<_>) =
            rayon::join(|| head.is_none().then(|| Workspace::open(path)).transpose(), commits);
        let (on_disk, (base_tree, tip, last, fork)) = (on_disk?, commits?);
        let root = on_disk.as_ref().map_or(path, |workspace| &workspace.root).to_owned();
        let (git, is_work_tree) = (Git::new(&root), on_disk.is_some());
        let of_head = || match on_disk {
            Some(workspace) => workspace.changed_since(&base_tree),
            None => {
                let tree = git.tree(&last)?;
                let (mut workspace, touched) = (Workspace::of_tree(&root, &tree)?, differing(&base_tree, &tree));
                workspace.keep_skipped(&touched.iter().map(String::as_str).collect::<HashSet<_>>());
                Ok((workspace, touched))
            }
        };
        let of_base = || {
            (
                Workspace::of_tree(&root, &base_tree),
                edits_to_source(&git, &fork, &last),
                title_and_description(&git, &fork, &last),
            )
        };
        let (head, (base, told, words)) = rayon::join(of_head, of_base);
        let (head, touched) = head?;

        let mut change = Self::comparing(&base?, head, touched, &told?);
        change.is_work_tree = is_work_tree;
        if tip != fork {
            change.head.convention_files = Workspace::at_commit(&root, &tip)?.convention_files;
        }
        (change.title, change.description) = words?;
        change.base_commit = Some(fork);
        Ok(change)
    }
}

fn differing(base: &Tree, head: &Tree) -> BTreeSet<String> {
    base.keys().chain(head.keys()).filter(|path| base.get(*path) != head.get(*path)).cloned().collect()
}

fn edits_to_source(git: &Git, from: &str, to: &str) -> Result<Vec<FileDiff>> {
    let options = ["-p", "-M", "--text", "--relative", "--no-ext-diff", "--no-textconv", "--ignore-submodules"];
    let kinds = ["--", ":(icase)*.cs", ":(icase)*.razor", ":(icase)*.cshtml"];
    let diff = git.bytes(&[&["diff-tree", "-r"], &options[..], &[from, to], &kinds].concat())?;
    // Without git's hunks the texts are compared here, so nothing is lost with them.
    Ok(diff_text::parse(&diff).unwrap_or_default().into_iter().flatten().collect())
}

/// The first commit says what a branch is for; later ones tend to mend it.
fn title_and_description(git: &Git, from: &str, to: &str) -> Result<(String, String)> {
    let log = git.text(&["log", "--no-merges", "--topo-order", "-z", "--format=%B", &format!("{from}..{to}")])?;
    let messages: Vec<&str> = log.split_terminator('\0').map(str::trim).rev().collect();
    let told = messages[..messages.len().min(MESSAGES)].join("\n\n");
    let (subject, description) = told.split_once('\n').unwrap_or((&told, ""));
    let title = match messages.len() {
        0 | 1 => subject.into(),
        all => format!("{subject} (and {})", count(all - 1, "more commit")),
    };
    Ok((title, description.trim().into()))
}
