//! How much of one file a model has been through.

use serde::{Deserialize, Serialize};

use super::shown::{How, Shown};
use crate::codebase::{Codebase, Lines};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Reading {
    pub lines: Lines,
    /// Those of them that were too long to be shown to the end.
    pub clipped: Lines,
    /// Lines of a change's base.
    pub removed: Lines,
    /// Lines of a second look.
    pub again: Lines,
}

/// A reading, held against what there is to review.
#[derive(Debug, Clone, Copy, Default)]
pub struct Progress {
    /// How many lines there are to review, and how many of them were shown whole.
    pub total: u32,
    pub read: u32,
    pub first_clipped: Option<u32>,
    /// Some lines, or some that a change removed, have not been shown.
    pub has_more: bool,
}

impl Reading {
    pub const NOTHING: Self =
        Self { lines: Lines::NONE, clipped: Lines::NONE, removed: Lines::NONE, again: Lines::NONE };

    /// What it will be once the lines in view of its file are handed in.
    pub fn with(&self, in_view: &[Shown], path: &str) -> Self {
        let mut all = self.clone();
        for shown in in_view.iter().filter(|shown| shown.path == path) {
            all.add(shown);
        }
        all
    }

    fn lines_of(&mut self, how: How) -> Option<&mut Lines> {
        match how {
            How::AsContext | How::Suspected => None,
            How::Again => Some(&mut self.again),
            How::Removed => Some(&mut self.removed),
            How::ToReview | How::Clipped => Some(&mut self.lines),
        }
    }

    pub fn remove(&mut self, Shown { lines, how, .. }: &Shown) {
        if let Some(set) = self.lines_of(*how) {
            set.remove(lines);
        }
    }

    /// Tells whether any of the lines are new.
    pub fn add(&mut self, Shown { lines, how, .. }: &Shown) -> bool {
        let Some(set) = self.lines_of(*how) else { return false };
        let is_new = set.first_missing(lines.clone()).is_some();
        set.add(lines);
        if *how == How::Clipped {
            self.clipped.add(lines);
        }
        is_new
    }

    pub fn progress(&self, code: &Codebase, path: &str) -> Progress {
        let (wanted, mut progress) = (code.lines_to_review(path), Progress::default());
        progress.total = wanted.count();
        for lines in wanted.ranges() {
            let clipped =
                self.clipped.ranges().flat_map(|own| *own.start().max(lines.start())..=*own.end().min(lines.end()));
            let clipped: Vec<u32> = clipped.collect();
            progress.first_clipped = progress.first_clipped.or(clipped.first().copied());
            let read = lines.end() + 1 - lines.start() - self.lines.missing_from(lines).count();
            progress.read += read.saturating_sub(clipped.len() as u32);
        }
        progress.has_more = wanted.ranges().any(|lines| self.lines.first_missing(lines).is_some())
            || code.removed_to_review(path).ranges().any(|lines| self.removed.first_missing(lines).is_some());
        progress
    }
}
