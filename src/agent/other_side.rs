//! What a change did to a page's own scripts and styles. They are not reviewed, but may be the other half of what is.

use super::ledger::Ledger;
use super::shown::{Excerpt, GAP, How, Shown, numbered};
use crate::codebase::{Change, Codebase, Lines, MaskedText, mask};
use crate::model::Room;
use crate::text::printable;
use crate::workspace::{ChangedFile, Kind, Workspace};

/// How many files are compared, and the unchanged lines around an edit.
const FILES: usize = 12;
const CONTEXT: u32 = 2;

/// The diffs that fit whole, and that the model has not had. They need the base's commit.
pub fn diffs(code: &Codebase, change: &Change, ledger: &Ledger, mut room: Room) -> Excerpt {
    let paths = change.passed_over.iter().map(|other| other.path.as_str());
    let is_wanted = |path: &&str| {
        Kind::of(path) == Some(Kind::Client) && !code.conventions.excludes(path) && !ledger.files.contains_key(*path)
    };
    let mut paths = paths.filter(is_wanted).take(FILES).peekable();
    let commit = paths.peek().and(change.base_commit.as_ref());
    let mut all = Excerpt::default();
    let Some(base) = commit.and_then(|id| Workspace::at_commit(&code.workspace.root, id).ok()) else { return all };
    for path in paths {
        let Ok(text) = code.text(path) else { continue };
        let before = base.read(path).ok().map(|own| (path, mask(&own.text).into_owned()));
        let excerpt = render(&ChangedFile::new(path, before, text.as_str(), &[]), &text);
        if !excerpt.shown.is_empty() && room.take(&excerpt.text) {
            all.append(excerpt);
        }
    }
    all
}

fn render(file: &ChangedFile, text: &MaskedText) -> Excerpt {
    let (before, last) = (Vec::from_iter(file.before.lines()), text.line_count());
    let windows: Lines =
        file.touched().map(|own| own.start().saturating_sub(CONTEXT).max(1)..=last.min(own.end() + CONTEXT)).collect();
    let mut edits = file.edits.iter().peekable();
    let mut removed_above = |line: u32| {
        let old = edits.next_if(|edit| edit.new.start <= line).into_iter().flat_map(|edit| edit.old.clone());
        old.map(|old| numbered("-", before[old as usize - 1])).collect::<String>()
    };
    let mut row = |line: u32| {
        let sign = if file.old_line(line).is_none() { "+" } else { "" };
        removed_above(line) + &numbered(format!("{sign}{line}"), text.line(line))
    };
    let rows: Vec<String> = windows.ranges().map(|lines| lines.map(&mut row).collect()).collect();
    Excerpt {
        text: format!("## {}\n{}{}", printable(&file.path), rows.join(GAP), removed_above(last + 1)),
        shown: windows.ranges().map(|lines| Shown::new(&file.path, lines, How::AsContext)).collect(),
        is_cut: false,
    }
}
