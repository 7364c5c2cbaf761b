//! The fixes whose lines a change rewrites. No file says which fault a line keeps away; its commit may.

use std::collections::{BTreeMap, HashSet};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::shown::{How, Shown};
use crate::codebase::{Change, Codebase, Lines, mask};
use crate::text::{clip, name_of, printable, squeeze};
use crate::workspace::git::Git;
use crate::workspace::{ChangedFile, Kind};

/// How many files and lines of each are traced, and how many fixes are named.
const FILES: usize = 12;
const LINES: usize = 200;
const FIXES: usize = 4;

/// Of the lines that `diff` removes: each fix's subject, after its place at the head. They are those that
/// git finds in that `time`, and without history there are none.
pub fn rewritten_by(code: &Codebase, change: &Change, diff: &[Shown], time: Duration) -> Vec<String> {
    let Some(base) = &change.base_commit else { return Vec::new() };
    let mut removed: BTreeMap<&str, Lines> = BTreeMap::new();
    for shown in diff.iter().filter(|own| own.how == How::Removed && !code.index().is_test_path(&own.path)) {
        removed.entry(&shown.path).or_default().add(&shown.lines);
    }
    let files = removed.iter().filter_map(|(path, lines)| Some((change.file(path)?, lines)));
    let files = files.filter(|(file, _)| Kind::of(&file.path) != Some(Kind::Settings));
    let lost = files.map(|(file, lines)| (file, really_lost(code, file, lines))).filter(|(_, lines)| lines.count() > 0);
    let (git, lost) = (Git::new(&code.workspace.root), Vec::from_iter(lost.take(FILES)));
    let until = Instant::now() + time;
    let blame = |(file, lines): &(&ChangedFile, Lines)| {
        let blamed = git.blame(base, file.old_path.as_deref()?, lines.ranges(), until).ok()?.into_iter();
        Some(blamed.map(|own| (own.commit, (file.path.clone(), place_at_head(file, own.line)))).collect::<Vec<_>>())
    };
    let mut blamed: Vec<(String, (String, u32))> = lost.par_iter().filter_map(blame).flatten().collect();
    blamed.sort();
    blamed.dedup_by(|next, kept| next.0 == kept.0);
    let places: BTreeMap<String, (String, u32)> = blamed.into_iter().collect();
    if places.is_empty() {
        return Vec::new();
    }
    let fixes = git.fixes_among(&Vec::from_iter(places.keys().map(String::as_str))).unwrap_or_default();
    let named = fixes.into_iter().filter_map(|fix| {
        let (path, line) = places.get(&fix.id)?;
        Some(printable(&format!("{}:{line} {}", name_of(path), clip(&mask(&fix.subject), 120))))
    });
    named.take(FIXES).collect()
}

/// The removed lines that do something, and that the change has not only moved or indented.
fn really_lost(code: &Codebase, file: &ChangedFile, removed: &Lines) -> Lines {
    let text = code.text(&file.path).unwrap_or_default();
    let added: HashSet<String> = file.added().flatten().map(|line| squeeze(text.line(line))).collect();
    let is_lost = |old: &str| {
        let says_nothing = old.starts_with("//") || (old.starts_with("using ") && !old.contains('('));
        old.contains(char::is_alphanumeric) && !says_nothing && !added.contains(&squeeze(old))
    };
    let lost = (1..).zip(file.before.lines()).filter(|(line, old)| removed.contains(*line) && is_lost(old.trim()));
    lost.map(|(line, _)| line..=line).take(LINES).collect()
}

/// The line that a finding about a removed one would stand on.
fn place_at_head(file: &ChangedFile, old: u32) -> u32 {
    file.edit_removing(old).map_or(old, |edit| *file.touched_by(edit).start())
}
