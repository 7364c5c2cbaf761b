//! What a change did to one file.

use std::ops::{Range, RangeInclusive};

use imara_diff::{Algorithm, Diff, InternedInput};

/// Lines that were replaced by others, counted from 1. Either range may be empty.
#[derive(Debug, Clone, PartialEq)]
pub struct LineEdit {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

#[derive(Debug, Clone, Default)]
pub struct ChangedFile {
    pub path: String,
    /// Unset for a file that the change adds.
    pub old_path: Option<String>,
    pub is_deleted: bool,
    /// Its text at the base.
    pub before: String,
    pub edits: Vec<LineEdit>,
    lines: u32,
}

impl ChangedFile {
    /// A diff's own edits are kept where they are true of the two texts, so that our lines are the
    /// ones that the author sees marked.
    pub fn new(path: &str, old: Option<(&str, String)>, after: &str, told: &[LineEdit]) -> Self {
        let (old_path, before) = old.map(|(path, text)| (Some(path.to_owned()), text)).unwrap_or_default();
        let (old, new): (Vec<&str>, Vec<&str>) = (before.lines().collect(), after.lines().collect());
        let edits = if are_true(told, &old, &new) { told.to_vec() } else { compare(&old, &new) };
        Self { path: path.into(), old_path, is_deleted: false, lines: new.len() as u32, before, edits }
    }

    pub fn deleted(path: &str, before: String) -> Self {
        Self { path: path.into(), old_path: Some(path.into()), is_deleted: true, before, ..Self::default() }
    }

    /// The lines that a finding may stand on: the added ones, or the line right after a deletion.
    pub fn touched(&self) -> impl Iterator<Item = RangeInclusive<u32>> {
        self.edits.iter().filter(|_| self.lines > 0).map(|edit| self.touched_by(edit))
    }

    pub fn touched_by(&self, edit: &LineEdit) -> RangeInclusive<u32> {
        let first = edit.new.start.min(self.lines);
        first..=first.max(edit.new.end - 1)
    }

    pub fn added(&self) -> impl Iterator<Item = RangeInclusive<u32>> {
        self.edits.iter().filter(|edit| !edit.new.is_empty()).map(|edit| edit.new.start..=edit.new.end - 1)
    }

    pub fn touches(&self, line: u32) -> bool {
        self.touches_any(line..=line)
    }

    pub fn touches_any(&self, lines: RangeInclusive<u32>) -> bool {
        let next = self.edits.partition_point(|edit| self.touched_by(edit).end() < lines.start());
        self.lines > 0 && self.edits.get(next).is_some_and(|edit| self.touched_by(edit).start() <= lines.end())
    }

    /// The edit that takes away this line of the base.
    pub fn edit_removing(&self, old: u32) -> Option<&LineEdit> {
        self.edits.get(self.edits.partition_point(|edit| edit.old.end <= old)).filter(|edit| edit.old.contains(&old))
    }

    /// Where a line of the head was at the base; nowhere, if it was added.
    pub fn old_line(&self, line: u32) -> Option<u32> {
        old_line(&self.edits, line)
    }
}

pub fn old_line(edits: &[LineEdit], line: u32) -> Option<u32> {
    match edits[..edits.partition_point(|edit| edit.new.start <= line)].last() {
        Some(edit) => line.checked_sub(edit.new.end).map(|below| edit.old.end.saturating_add(below)),
        None => Some(line),
    }
}

fn are_true(edits: &[LineEdit], old: &[&str], new: &[&str]) -> bool {
    let (mut old_at, mut new_at) = (0, 0);
    for edit in edits {
        let kept = old.get(old_at..edit.old.start as usize - 1);
        if kept.is_none() || kept != new.get(new_at..edit.new.start as usize - 1) {
            return false;
        }
        (old_at, new_at) = (edit.old.end as usize - 1, edit.new.end as usize - 1);
    }
    old.get(old_at..).is_some_and(|rest| Some(rest) == new.get(new_at..))
}

fn compare(old: &[&str], new: &[&str]) -> Vec<LineEdit> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let from_one = |range: Range<u32>| range.start + 1..range.end + 1;
    diff.hunks().map(|hunk| LineEdit { old: from_one(hunk.before), new: from_one(hunk.after) }).collect()
}
