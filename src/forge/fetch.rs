//! A pull request as a change, without a checkout.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use futures_util::{StreamExt, TryStreamExt, stream};

use super::seam::{Forge, Pull};
use crate::error::Result;
use crate::text::{folders_above, name_of, stem_of};
use crate::workspace::git::Git;
use crate::workspace::{CONVENTION_FILES, ChangeSet, FileDiff, Kind, Sides, Skipped, Workspace, decode, is_convention};

/// Unchanged files that are fetched for the index, at most. GitHub allows a workflow 1,000 requests an hour.
const CONTEXT_FILES: usize = 60;
const AT_ONCE: usize = 6;

/// Where the repository at `local` has the commits, all of the code is indexed from there.
pub async fn fetch(forge: &impl Forge, pull: &Pull, local: &Path) -> Result<ChangeSet> {
    let at = |commit: &str| Git::new(local).commit(commit).and_then(|id| Workspace::at_commit(local, &id)).ok();
    let (mut workspace, is_local) = match at(&pull.head) {
        Some(workspace) => (workspace, true),
        None => (Workspace::in_memory(&std::path::absolute(local).unwrap_or_default(), &prefix_of(local)), false),
    };
    let prefix = workspace.prefix.clone();
    workspace.keep_skipped(&pull.files.iter().filter_map(|diff| diff.new.as_deref()).collect());
    let local_fork = pull.files.iter().any(|diff| diff.is_opaque).then(|| at(&pull.fork)).flatten().unwrap_or_default();
    let reads: Vec<_> = pull.files.iter().map(|diff| sides(forge, pull, diff, [&local_fork, &workspace])).collect();
    let sides: Vec<_> = stream::iter(reads).buffered(AT_ONCE).try_collect().await?;

    let local_base = at(&pull.base);
    let tree = if is_local && local_base.is_some() { None } else { forge.tree(&pull.base).await };
    let mut change = ChangeSet::from_sides(workspace, sides);
    change.head.convention_files = match local_base {
        Some(workspace) => workspace.convention_files,
        None => conventions(forge, &change, tree.as_deref(), &pull.base).await?,
    };
    if let Some(tree) = tree.filter(|_| !is_local) {
        for (path, bytes) in contents(forge, context_files(&change, &tree), &pull.head).await? {
            change.head.put(&path[prefix.len()..], bytes);
        }
    }
    if let Some(unlisted) = &pull.unlisted {
        let reason = "the service does not list that many files: use --base in a checkout";
        change.head.skipped.push(Skipped::failure(&format!("({unlisted})"), reason));
    }
    (change.title, change.description) = (pull.title.clone(), pull.description.clone());
    change.base_commit = Git::new(local).commit(&pull.fork).ok();
    Ok(change)
}

/// Where DIR lies in its repository. The current folder may be anywhere, and narrows nothing.
fn prefix_of(local: &Path) -> String {
    if local == Path::new(".") { String::new() } else { Git::new(local).prefix().unwrap_or_default() }
}

/// Those of the files that exist.
async fn contents(forge: &impl Forge, paths: Vec<String>, commit: &str) -> Result<Vec<(String, Vec<u8>)>> {
    let reads: Vec<_> = paths.iter().map(|path| forge.content(path, commit)).collect();
    let found: Vec<_> = stream::iter(reads).buffered(AT_ONCE).try_collect().await?;
    Ok(paths.iter().cloned().zip(found).filter_map(|(path, bytes)| Some((path, bytes?))).collect())
}

/// A file before and after. Its patch leads back to the merge base; without one, the file is read there.
async fn sides(forge: &impl Forge, pull: &Pull, diff: &FileDiff, [at_fork, at_head]: [&Workspace; 2]) -> Result<Sides> {
    let sides = |contents| Sides { old: diff.old.clone(), new: diff.new.clone(), contents, edits: diff.edits.clone() };
    if !diff.paths().any(|path| at_head.compared_path(path).is_some()) {
        return Ok(sides(Ok(Default::default())));
    }
    let after = match diff.new.as_ref().map(|path| (path, at_head.content(path))) {
        None => Ok(Vec::new()),
        Some((_, Some(content))) => content,
        Some((path, None)) => {
            forge.content(path, &pull.head).await?.ok_or_else(|| "the service does not give its content".into())
        }
    };
    let after = match after {
        Ok(after) => after,
        Err(reason) => return Ok(sides(Err(reason))),
    };
    let at_hand = |old: &str| diff.revert(&after).or_else(|| at_fork.bytes(at_fork.compared_path(old)?).ok());
    let before = match diff.old.as_deref().map(|old| (old, at_hand(old))) {
        None => Vec::new(),
        Some((_, Some(before))) => before,
        Some((old, None)) => forge.content(old, &pull.fork).await?.unwrap_or_default(),
    };
    Ok(sides(Ok([before, after])))
}

/// The base's conventions in the folders above the changed files.
async fn conventions(
    forge: &impl Forge,
    change: &ChangeSet,
    tree: Option<&[String]>,
    base: &str,
) -> Result<BTreeMap<String, String>> {
    let prefix = &change.head.prefix;
    let paths: Vec<String> = change.files.iter().map(|file| format!("{prefix}{}", file.path)).collect();
    let folders: BTreeSet<&str> = paths.iter().flat_map(|path| folders_above(path)).collect();
    // Without a listing each name costs a request, so only the usual one is tried in every folder.
    let is_likely = |folder: &str, name: &str| tree.is_some() || prefix.starts_with(folder) || name == ".editorconfig";
    let names = |folder: &&str| {
        let likely = CONVENTION_FILES.iter().filter(|name| is_likely(folder, name));
        likely.map(|name| format!("{folder}{name}")).collect::<Vec<_>>()
    };
    let listed: Option<HashSet<&String>> = tree.map(|tree| tree.iter().filter(|path| is_convention(path)).collect());
    let wanted =
        folders.iter().flat_map(names).filter(|path| listed.as_ref().is_none_or(|listed| listed.contains(path)));
    let found = contents(forge, wanted.collect(), base).await?;
    Ok(found.into_iter().filter_map(|(path, bytes)| Some((path, decode(&bytes).ok()?.text))).collect())
}

/// The unchanged files that are named after a type that a changed file mentions, or that open
/// namespaces for it.
fn context_files(change: &ChangeSet, tree: &[String]) -> Vec<String> {
    let texts: Vec<String> =
        change.files.iter().filter_map(|file| Some(change.head.read(&file.path).ok()?.text)).collect();
    let words: HashSet<&str> =
        texts.iter().flat_map(|text| text.split(|character: char| !character.is_alphanumeric())).collect();
    let folders: HashSet<&str> = change.touched.iter().flat_map(|path| folders_above(path)).collect();
    let is_near = |path: &str| folders.contains(crate::text::folder_of(path));
    let is_wanted = |path: &&String| {
        let stem = stem_of(path);
        let is_named = words.contains(stem) || words.contains(&*format!("I{stem}"));
        path.starts_with(&change.head.prefix)
            && !change.touched.contains(*path)
            && Kind::of(path).is_some_and(Kind::is_analysed)
            && (is_named || (name_of(path).ends_with("Usings.cs") && is_near(path)))
    };
    let mut wanted: Vec<&String> = tree.iter().filter(is_wanted).collect();
    wanted.sort_by_key(|path| !is_near(path));
    wanted.into_iter().take(CONTEXT_FILES).cloned().collect()
}
