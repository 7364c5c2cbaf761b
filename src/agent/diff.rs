//! A changed file as numbered text for a model.

use std::ops::RangeInclusive;

use super::reading::Reading;
use super::shown::{Excerpt, GAP, How, Shown, dedent, in_full, margin_of, numbered};
use crate::codebase::{Assessment, Codebase, Lines, MaskedText};
use crate::model::{Room, weight};
use crate::text::printable;
use crate::workspace::{ChangedFile, Kind};

/// Unchanged lines around an edit, and how many in a member that is too long to show whole.
const CONTEXT: u32 = 3;
const CONTEXT_IN_MEMBER: u32 = 10;
const WHOLE_MEMBER: u32 = 45;

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Members,
    Lines,
    /// Not even the first row fitted with any, so it is clipped if need be.
    None,
}

#[derive(Clone, Copy)]
enum Row {
    /// With its line at the base.
    Removed(u32),
    Line(u32),
}

struct Diff<'a> {
    code: &'a Codebase,
    file: &'a ChangedFile,
    text: &'a MaskedText,
    before: Vec<&'a str>,
    to_review: Lines,
    removed: Lines,
    done: &'a Reading,
}

/// As much as fits of what the change did to a file, leaving out what is `done`. It always gets further.
pub fn diff(code: &Codebase, assessment: &Assessment, file: &ChangedFile, done: &Reading, room: u64) -> Excerpt {
    let (text, before) = (&code.text(&file.path).unwrap_or_default(), file.before.lines().collect());
    let (to_review, removed) = (code.lines_to_review(&file.path), code.removed_to_review(&file.path));
    let diff = Diff { code, file, text, before, to_review, removed, done };
    // In a small window the context must leave room for the edit itself.
    let mut excerpt = diff.excerpt(if room > 2_500 { Context::Members } else { Context::Lines }, room);
    if excerpt.is_cut && excerpt.shown.is_empty() {
        excerpt = diff.excerpt(Context::None, room);
    }
    let in_view: Lines =
        excerpt.shown.iter().filter(|shown| shown.how == How::ToReview).map(|shown| shown.lines.clone()).collect();
    let mut left = Room(room.saturating_sub(weight(&excerpt.text)));
    excerpt.text += &super::remarks::on_lines(assessment, &file.path, |line| in_view.contains(line), &mut left);
    excerpt.text += &super::remarks::repeats(code, &file.path, |line| in_view.contains(line), &mut left);
    excerpt
}

/// Some lines of the head once more, with what was removed among them, unless they are `in_view`.
pub fn diff_of_lines(code: &Codebase, file: &ChangedFile, lines: RangeInclusive<u32>, in_view: &Lines) -> String {
    /// What one row may weigh.
    const ROW: u64 = 200;
    let (text, before) = (&code.text(&file.path).unwrap_or_default(), file.before.lines().collect());
    let removed = code.removed_to_review(&file.path);
    let diff = Diff { code, file, text, before, to_review: Lines::NONE, removed, done: &Reading::NOTHING };
    let margin = margin_of(lines.clone().map(|line| text.line(line)));
    let rendered = |lines| diff.rows(lines).map(|row| diff.render(row, margin, ROW).0).collect::<String>();
    in_view.missing_from(lines).ranges().map(rendered).collect::<Vec<_>>().join(GAP)
}

/// The whole change, for the judge of an evaluation.
pub fn whole_diff(code: &Codebase, assessment: &Assessment, room: u64) -> String {
    diff_of_files(code, assessment, assessment.for_the_model.iter(), room).text
}

/// One file after the other, as far as they fit.
pub fn diff_of_files<'a>(
    code: &Codebase,
    assessment: &Assessment,
    paths: impl Iterator<Item = &'a String>,
    room: u64,
) -> Excerpt {
    let mut all = Excerpt::default();
    for file in paths.filter_map(|path| code.changed_file(path)) {
        let excerpt = diff(code, assessment, file, &Reading::NOTHING, room.saturating_sub(weight(&all.text)));
        all.is_cut = excerpt.is_cut;
        all.append(excerpt);
        if all.is_cut {
            break;
        }
    }
    all
}

impl Diff<'_> {
    fn excerpt(&self, context: Context, room: u64) -> Excerpt {
        let (mut excerpt, mut heading) = (Excerpt::default(), self.heading());
        let mut left = Room(room);
        for window in self.windows(context) {
            let edited = window.clone().find(|line| self.to_review.contains(*line)).unwrap_or(*window.start());
            let symbol = self.code.index().file(&self.file.path).map(|facts| facts.symbol_at(edited));
            let mut text = heading.clone() + printable(&format!("@@ {}", symbol.unwrap_or_default())).trim_end() + "\n";
            left.0 = left.0.saturating_sub(weight(&text));
            let margin = margin_of(window.clone().map(|line| self.text.line(line)));
            let (mut shown, mut has_news) = (Vec::new(), false);
            for row in self.rows(window) {
                let must_fit = context == Context::None && !has_news && excerpt.shown.is_empty();
                let (rendered, is_whole) = self.render(row, margin, if must_fit { left.0 } else { u64::MAX });
                if !left.take(&rendered) && !must_fit {
                    excerpt.is_cut = true;
                    break;
                }
                text += &rendered;
                has_news |= self.is_news(row);
                self.note(row, is_whole, &mut shown);
            }
            if has_news {
                heading.clear();
                excerpt.text += &text;
                excerpt.shown.append(&mut shown);
            }
            if excerpt.is_cut {
                break;
            }
        }
        excerpt
    }

    fn heading(&self) -> String {
        let origin = match &self.file.old_path {
            _ if self.file.is_deleted => " (deleted)".into(),
            None => " (new file)".into(),
            Some(old) if *old != self.file.path => format!(" (renamed from {old})"),
            Some(_) => String::new(),
        };
        let limit = match self.is_a_form() {
            true => " (a designer's file: only statements that are new or gone, without positions and sizes)",
            false if self.is_settings() => " (settings: only the changed keys, without their texts)",
            false => "",
        };
        printable(&format!("## {}{origin}{limit}", self.file.path)) + "\n"
    }

    fn is_a_form(&self) -> bool {
        self.code.form(&self.file.path).is_some()
    }

    fn is_settings(&self) -> bool {
        Kind::of(&self.file.path) == Some(Kind::Settings)
    }

    /// The stretches of the head that hold what is left to show.
    fn windows(&self, context: Context) -> Vec<RangeInclusive<u32>> {
        let last = self.text.line_count();
        if self.file.is_deleted || last == 0 {
            return vec![self.done.lines.first_missing(1..=last).unwrap_or(last + 1)..=last];
        }
        if self.is_a_form() {
            let lines = self.to_review.ranges().flatten().map(|line| line..=line);
            let with_news = lines.filter(|line| self.rows(line.clone()).any(|row| self.is_news(row)));
            return with_news.collect::<Lines>().ranges().collect();
        }
        let facts = self.code.index().file(&self.file.path).filter(|_| context == Context::Members);
        let is_a_test = self.code.index().is_test_path(&self.file.path);
        let is_an_import = |line: u32| self.text.line(line).starts_with("using ");
        let reach = |line: u32| match facts.and_then(|facts| facts.member_at(line)) {
            _ if context == Context::None || self.is_settings() || is_an_import(line) => line..=line,
            // A test is mostly edited to follow the product.
            _ if is_a_test => line.saturating_sub(1).max(1)..=line + 1,
            Some(member) if member.lines <= WHOLE_MEMBER => member.span(),
            Some(member) => {
                line.saturating_sub(CONTEXT_IN_MEMBER).max(member.start_line)
                    ..=(line + CONTEXT_IN_MEMBER).min(*member.span().end())
            }
            None => line.saturating_sub(CONTEXT).max(1)..=line + CONTEXT,
        };
        let mut windows = Lines::default();
        for edit in &self.file.edits {
            let touched = self.file.touched_by(edit);
            let removal = self.done.removed.first_missing(edit.old.start..=edit.old.end - 1).map(|_| *touched.start());
            if let Some(first) = removal.or_else(|| self.done.lines.first_missing(touched.clone())) {
                windows.add(&(*reach(first).start()..=*reach(*touched.end()).end().min(&last)));
            }
        }
        windows.ranges().collect()
    }

    /// Removed lines stand above the line that took their place, or after the file's last.
    fn rows(&self, window: RangeInclusive<u32>) -> impl Iterator<Item = Row> {
        let edits = &self.file.edits;
        let removed_above = move |line: u32| {
            let there = edits[edits.partition_point(|edit| edit.new.start < line)..].iter();
            let removed = there.take_while(move |edit| edit.new.start == line).flat_map(|edit| edit.old.clone());
            removed.map(Row::Removed).filter(|row| self.is_news(*row))
        };
        let end = (*window.end() == self.text.line_count()).then_some(window.end() + 1);
        let lines = window.flat_map(move |line| removed_above(line).chain([Row::Line(line)]));
        lines.chain(end.into_iter().flat_map(removed_above))
    }

    fn is_news(&self, row: Row) -> bool {
        match row {
            Row::Removed(old) => self.removed.contains(old) && !self.done.removed.contains(old),
            Row::Line(line) => self.to_review.contains(line) && !self.done.lines.contains(line),
        }
    }

    /// The row's text, and whether that is all of it.
    fn render(&self, row: Row, margin: &str, room: u64) -> (String, bool) {
        let line = match row {
            Row::Removed(old) => {
                return in_full("-", dedent(self.before.get(old as usize - 1).unwrap_or(&""), margin), room);
            }
            Row::Line(line) => line,
        };
        let source = dedent(self.text.line(line), margin);
        match self.file.old_line(line) {
            _ if self.file.is_deleted => in_full(format!("-{line}"), source, room),
            None => in_full(format!("+{line}"), source, room),
            // An unchanged key of a settings file is not the model's business, even right after a deletion.
            Some(_) if self.is_settings() => (numbered(line, "…"), true),
            Some(_) => (numbered(line, source), true),
        }
    }

    fn note(&self, row: Row, is_whole: bool, shown: &mut Vec<Shown>) {
        let (line, how) = match row {
            Row::Removed(old) => (old, How::Removed),
            Row::Line(line) if is_whole || !self.is_news(row) => (line, How::ToReview),
            Row::Line(line) => (line, How::Clipped),
        };
        Shown::note(shown, &self.file.path, line, how);
    }
}
