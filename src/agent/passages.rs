//! Some passages of one file as numbered text for a model, with the declarations that they need.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::ledger::{FileLedger, Ledger};
use super::remarks;
use super::shown::{Excerpt, GAP, How, Shown, dedent, in_full, margin_of, numbered};
use crate::analysis::FileFacts;
use crate::codebase::{Assessment, Codebase, Lines, MaskedText};
use crate::model::{Room, weight};
use crate::text::printable;

/// A doc comment of fewer words only says the member's name again.
const TELLING_WORDS: usize = 16;
const DOC_LINES: usize = 6;
const DECLARATION_LINES: u32 = 12;
/// What the numbers in a heading weigh.
const NUMBERS: u64 = 16;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub code: &'a Codebase,
    pub assessment: &'a Assessment,
    pub ledger: &'a Ledger,
}

/// By line, its text with any remarks below it.
type Rows = BTreeMap<u32, (String, How)>;

struct File<'a> {
    source: Source<'a>,
    facts: &'a FileFacts,
    text: &'a MaskedText,
    how: How,
}

impl Source<'_> {
    /// As many of the `wanted` lines as fit. Each range is a passage or the rest of one, and is split
    /// only where this `is_first` in its message, and most of the room would stay empty.
    pub fn passages(
        self,
        file: usize,
        wanted: &[RangeInclusive<u32>],
        how: How,
        left: &mut Room,
        is_first: bool,
    ) -> Excerpt {
        let facts = &*self.code.index().files[file];
        let text = &self.code.text(&facts.path).unwrap_or_default();
        let (needs, file) = (self.code.index().state_of_passages(file), File { source: self, facts, text, how });
        let (mut rows, mut is_cut) = (Rows::new(), false);
        let mut room = Room(left.0.saturating_sub(weight(&facts.path) + NUMBERS));
        for lines in wanted {
            let mut more = file.context(lines, &needs);
            more.retain(|line, _| !rows.contains_key(line));
            more.extend(file.whole(lines.clone(), room.0));
            let cost = weight(GAP) + more.values().map(|(row, _)| weight(row)).sum::<u64>();
            is_cut = cost > room.0;
            if is_cut {
                if is_first && (rows.is_empty() || room.0 > left.0 / 2) {
                    rows.extend(file.start_of(lines.clone(), room, rows.is_empty()));
                }
                break;
            }
            room.0 -= cost;
            rows.extend(more);
        }
        let excerpt = Excerpt { is_cut, ..file.join(&rows) };
        left.0 = left.0.saturating_sub(weight(&excerpt.text));
        excerpt
    }
}

impl File<'_> {
    fn margin(&self, lines: &RangeInclusive<u32>) -> &str {
        margin_of(lines.clone().take(200).map(|line| self.text.line(line)))
    }

    fn row(&self, line: u32, margin: &str, room: u64) -> (String, How) {
        let (row, is_whole) = in_full(line, dedent(self.text.line(line), margin), room);
        (row, if is_whole || self.how != How::ToReview { self.how } else { How::Clipped })
    }

    /// It stops once it is heavier than `room`, so that a huge member is not rendered for each part of it.
    fn whole(&self, lines: RangeInclusive<u32>, room: u64) -> Rows {
        let (margin, mut rows, mut left) = (self.margin(&lines), Rows::new(), Room(room));
        for line in lines {
            let row = self.row(line, margin, u64::MAX);
            let fits = left.take(&row.0);
            rows.insert(line, row);
            if !fits {
                break;
            }
        }
        self.add_remarks(&mut rows, Room(room / 2));
        rows
    }

    /// With `must_advance`, a first line that is too long for the room is clipped.
    fn start_of(&self, lines: RangeInclusive<u32>, room: Room, must_advance: bool) -> Rows {
        let (margin, mut rows, mut left) = (self.margin(&lines), Rows::new(), Room(room.0 - room.0 / 8));
        for line in lines.clone() {
            let must_fit = must_advance && rows.is_empty();
            let row = self.row(line, margin, if must_fit { left.0 } else { u64::MAX });
            if !left.take(&row.0) && !must_fit {
                break;
            }
            rows.insert(line, row);
        }
        left.0 += room.0 / 8;
        self.add_remarks(&mut rows, left);
        rows.extend(self.signature(&lines).filter(|_| !rows.is_empty()));
        rows
    }

    fn add_remarks(&self, rows: &mut Rows, mut left: Room) {
        let (Source { code, assessment, ledger }, path) = (self.source, &self.facts.path);
        let is_shown = |line: u32| rows.contains_key(&line);
        let own = ledger.files.get(path);
        let is_answered = |line: u32| {
            let is_cleared = |own: &FileLedger| own.disputes.contains_key(&line) || own.harmless.contains(&line);
            own.is_some_and(|own| is_cleared(own) || own.findings.iter().any(|own| own.line == line))
        };
        let said = remarks::on_lines(assessment, path, |line| is_shown(line) && !is_answered(line), &mut left)
            + &remarks::escapes(code, path, |line| is_shown(line) && !is_answered(line), &mut left)
            + &remarks::handed_in(ledger, path, is_shown, &mut left);
        if let Some(mut last) = rows.last_entry() {
            last.get_mut().0 += &said;
        }
    }

    /// The first line of a member whose start was shown earlier.
    fn signature(&self, lines: &RangeInclusive<u32>) -> Option<(u32, (String, How))> {
        let member = self.facts.member_at(*lines.start()).filter(|member| member.line < *lines.start())?;
        Some(self.as_context(member.line))
    }

    fn as_context(&self, line: u32) -> (u32, (String, How)) {
        (line, (numbered(line, self.text.line(line).trim_start()), How::AsContext))
    }

    /// Its type's header, the fields that it names, and what its doc comment promises.
    fn context(&self, lines: &RangeInclusive<u32>, needs: &[Vec<usize>]) -> Rows {
        let Some(position) = self.facts.passage_at(*lines.start()) else { return Rows::new() };
        let needed = needs[position].iter().filter(|other| **other != position).map(|at| self.facts.passages[*at]);
        let declarations: Lines =
            needed.filter(|own| own.length() <= DECLARATION_LINES).map(|own| own.lines()).collect();
        let all = declarations.ranges().flatten().chain(self.doc_above(*lines.start()));
        all.map(|line| self.as_context(line)).chain(self.signature(lines)).collect()
    }

    fn doc_above(&self, line: u32) -> Vec<u32> {
        let said = |above: u32| self.text.line(above).trim().strip_prefix("///").map(str::trim);
        let first = (1..line).rev().take_while(|above| said(*above).is_some()).last().unwrap_or(line);
        let is_of_a_parameter =
            |text: &str| ["<param", "<typeparam", "<response"].iter().any(|tag| text.starts_with(tag));
        let words = |above: &u32| {
            said(*above).filter(|text| !is_of_a_parameter(text)).map_or(0, |text| text.split(' ').count())
        };
        let prose: Vec<u32> = (first..line).filter(|above| words(above) > 2).collect();
        let is_telling = prose.iter().map(words).sum::<usize>() >= TELLING_WORDS && prose.len() <= DOC_LINES;
        if is_telling { prose } else { Vec::new() }
    }

    fn join(&self, rows: &Rows) -> Excerpt {
        let (Some((first, _)), Some((last, _))) = (rows.first_key_value(), rows.last_key_value()) else {
            return Excerpt::default();
        };
        let FileFacts { path, lines, passages, .. } = self.facts;
        let has_code_between = |above: u32, below: u32| {
            let next = passages.get(passages.partition_point(|own| own.last <= above));
            next.is_some_and(|own| own.first.max(above + 1) < below)
        };
        let text = format!("# {}, lines {first}-{last} of {lines}\n", printable(path));
        let (mut excerpt, mut above) = (Excerpt { text, ..Excerpt::default() }, 0);
        for (line, (row, how)) in rows {
            if has_code_between(above, *line) {
                excerpt.text += GAP;
            }
            excerpt.text += row;
            Shown::note(&mut excerpt.shown, path, *line, *how);
            above = *line;
        }
        if has_code_between(above, u32::MAX) {
            excerpt.text += GAP;
        }
        excerpt
    }
}
