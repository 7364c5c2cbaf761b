//! Source as a model is shown it, and the record of which lines those were.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::codebase::Lines;
use crate::model::weight;
use crate::text::clip;

/// A longer line is data, or minified. Only its start is shown.
pub const LONGEST_LINE: usize = 6_000;

/// Stands for code that an excerpt leaves out.
pub const GAP: &str = "…\n";

/// Lines that a message puts before the model.
#[derive(Debug, Clone)]
pub struct Shown {
    pub path: String,
    pub lines: RangeInclusive<u32>,
    pub how: How,
}

/// Recordings hold these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum How {
    ToReview,
    /// To be reviewed, but too long to be shown to the end.
    Clipped,
    /// Lines of the base that a change removes.
    Removed,
    /// Only to explain other code, as a search's results are.
    AsContext,
    /// For a second look.
    Again,
    /// With the model's own suspicion of it.
    Suspected,
}

impl How {
    /// Whether the model's next report is about such lines.
    pub fn is_owed_an_answer(self) -> bool {
        !matches!(self, Self::AsContext | Self::Suspected)
    }
}

impl Shown {
    pub fn new(path: &str, lines: RangeInclusive<u32>, how: How) -> Self {
        Self { path: path.into(), lines, how }
    }

    /// Adds one line to a list.
    pub fn note(all: &mut Vec<Self>, path: &str, line: u32, how: How) {
        match all.last_mut().filter(|last| last.how == how && last.lines.end() + 1 == line && last.path == path) {
            Some(last) => last.lines = *last.lines.start()..=line,
            None => all.push(Self::new(path, line..=line, how)),
        }
    }
}

/// The lines that one request adds, by file, as a recording keeps them.
#[derive(Default, Serialize, Deserialize)]
pub struct View(BTreeMap<String, BTreeMap<How, Lines>>);

impl View {
    pub fn of(all: &[Shown]) -> Self {
        let mut view = Self::default();
        for Shown { path, lines, how } in all {
            view.0.entry(path.clone()).or_default().entry(*how).or_default().add(lines);
        }
        view
    }

    pub fn has(&self, how: How) -> bool {
        self.0.values().any(|ways| ways.contains_key(&how))
    }

    pub fn into_shown(self) -> Vec<Shown> {
        let mut all = Vec::new();
        for (path, ways) in &self.0 {
            for (how, lines) in ways {
                all.extend(lines.ranges().map(|lines| Shown::new(path, lines, *how)));
            }
        }
        all
    }
}

/// A line behind its number or sign, for when it is not the line's turn to be reviewed.
pub fn numbered(label: impl ToString, line: &str) -> String {
    row(&label.to_string(), &clip(line.trim_end(), 500))
}

/// The same with all of the line that may be shown and that weighs at most `room`, and whether that is all of it.
pub fn in_full(label: impl ToString, line: &str, room: u64) -> (String, bool) {
    let (label, line, mut most) = (label.to_string(), line.trim_end(), LONGEST_LINE);
    loop {
        let shown = clip(line, most);
        let text = row(&label, &shown);
        if weight(&text) <= room || most == 0 {
            return (text, shown == line);
        }
        most /= 2;
    }
}

fn row(label: &str, line: &str) -> String {
    format!("{label}: {}\n", on_one_line(line))
}

/// Only a line's end could pass for the start of something else.
pub fn on_one_line(line: &str) -> String {
    let ends_a_line =
        |character: char| character != '\t' && (character.is_control() || matches!(character, '\u{2028}' | '\u{2029}'));
    line.replace(ends_a_line, "␤")
}

/// The indentation that all these lines share, which costs tokens and says nothing.
pub fn margin_of<'a>(lines: impl Iterator<Item = &'a str>) -> &'a str {
    let filled = lines.filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let margins = filled.map(|line| &line[..line.len() - line.trim_start().len()]);
    margins.min_by_key(|margin| margin.len()).unwrap_or_default()
}

pub fn dedent<'a>(line: &'a str, margin: &str) -> &'a str {
    line.strip_prefix(margin).unwrap_or(line)
}

/// Text for the model, and the lines that it holds.
#[derive(Default)]
pub struct Excerpt {
    pub text: String,
    pub shown: Vec<Shown>,
    /// There was no room for all of it.
    pub is_cut: bool,
}

impl Excerpt {
    pub fn append(&mut self, more: Self) {
        self.text += &more.text;
        self.shown.extend(more.shown);
    }

    /// For a diff that is not shown for the first time: its lines at the head count only in this way.
    pub fn relabel(&mut self, how: How) {
        self.shown.retain(|shown| shown.how != How::Removed);
        self.shown.iter_mut().for_each(|shown| shown.how = how);
    }
}
