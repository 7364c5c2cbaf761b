//! A directory as the loop's agenda: the reading, part by part, then a second look, then the summary.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use minijinja::context;

use super::agenda::{Agenda, Carried, Opening};
use super::ledger::Ledger;
use super::pace::{Pace, for_code};
use super::passages::Source;
use super::prompts::{say, within};
use super::second_look::SecondLook;
use super::shown::{Excerpt, How};
use super::{memory, related, suspicions};
use crate::analysis::program::risk::Standing;
use crate::codebase::{Assessment, Codebase, Visit};
use crate::model::{Room, Session, weight};
use crate::run::Stop;
use crate::text::{count, printable, thousands};

/// The words of an opening around its code and its lists.
const FRAME: u64 = 150;
const NEXT_FILES: usize = 4;

#[derive(Clone)]
pub struct DirectoryAgenda<'a> {
    pub session: &'a Session,
    pub code: &'a Codebase,
    pub assessment: &'a Assessment,
    pub system: &'a str,
    pub files: Vec<String>,
    pub second_look: &'a SecondLook<'a>,
    pub pace: Pace,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Whole,
    /// The reading of some files, while other loops read the others.
    Share,
    /// What follows the shares.
    Rest,
}

/// The code that a conversation opens with.
#[derive(Default)]
struct Part {
    excerpt: Excerpt,
    is_second_look: bool,
    /// The samples and tests that come right after it.
    next: Vec<String>,
}

impl DirectoryAgenda<'_> {
    pub fn system_prompt(session: &Session, brief: &str) -> String {
        say("review", context! { roomy => session.window().min(session.budget.max_tokens) >= 16_000, brief })
    }

    /// The visits with lines that are neither read nor in view, each with those lines.
    fn unread<'s>(
        &'s self,
        ledger: &'s Ledger,
        carried: &'s Carried<'_>,
    ) -> impl Iterator<Item = (&'s Visit, Vec<RangeInclusive<u32>>)> {
        let files: HashSet<String> = ledger.unread(self.code, &self.files).into_iter().collect();
        self.assessment.reading_order.iter().filter_map(move |visit| {
            let path = files.get(&self.code.index().files[visit.file].path)?;
            let read = ledger.read(path).with(carried.shown, path).lines;
            let missing = |lines| read.missing_from(lines).ranges().collect::<Vec<_>>();
            let wanted: Vec<_> = visit.passages.iter().flat_map(|passage| missing(passage.lines())).collect();
            (!wanted.is_empty()).then_some((visit, wanted))
        })
    }

    fn next_part(&self, ledger: &Ledger, room: u64, carried: &Carried<'_>) -> Part {
        let source = Source { code: self.code, assessment: self.assessment, ledger };
        let mut unread = self.unread(ledger, carried).peekable();
        let has_looks = || self.role != Role::Share && self.second_look.has_more(ledger);
        let is_product = |visit: &Visit| self.assessment.ratings[visit.file].risk.standing == Standing::Product;
        // Samples and tests wait for the second look, unless the limits cover them first.
        let looks_first = match unread.peek() {
            Some((visit, _)) => !is_product(visit) && !self.limits_cover_the_rest(ledger) && has_looks(),
            None => has_looks(),
        };
        // The shares leave code unread only when a limit has ended them.
        if self.role == Role::Rest && (unread.peek().is_some() || !looks_first) {
            return Part::default();
        }
        if looks_first {
            let excerpt = self.second_look.next(source, room);
            let is_cut = excerpt.is_cut || unread.peek().is_some();
            return Part { excerpt: Excerpt { is_cut, ..excerpt }, is_second_look: true, next: Vec::new() };
        }

        let (mut part, mut left) = (Part::default(), Room(room - room / self.pace.share_of_related));
        while let Some((visit, wanted)) = unread.peek().filter(|_| !part.excerpt.is_cut) {
            let mut after = left;
            let is_first = part.excerpt.text.is_empty();
            let excerpt = source.passages(visit.file, wanted, How::ToReview, &mut after, is_first);
            part.excerpt.is_cut = excerpt.is_cut;
            // A class is better read whole in the next part than begun at the end of this one.
            if !excerpt.is_cut || is_first || left.0 > room / 5 {
                part.excerpt.append(excerpt);
                left = after;
            }
            if !part.excerpt.is_cut {
                unread.next();
            }
        }
        // The model is told what follows where it may well want to pass on it.
        let doubtful = unread.take(NEXT_FILES).filter(|(visit, _)| !is_product(visit));
        part.next = within(doubtful.map(|(visit, _)| printable(&self.code.index().files[visit.file].path)), room / 100);
        part.excerpt.is_cut = part.excerpt.is_cut || has_looks();
        part
    }

    fn limits_cover_the_rest(&self, ledger: &Ledger) -> bool {
        let left = self.files.iter().map(|path| ledger.read(path).progress(self.code, path));
        left.map(|progress| u64::from(progress.total - progress.read)).sum::<u64>()
            <= self.pace.lines_within_limits(self.session)
    }
}

impl Agenda for DirectoryAgenda<'_> {
    fn system(&self) -> &str {
        self.system
    }

    fn files(&self) -> &[String] {
        &self.files
    }

    fn opening(&self, ledger: &Ledger, room: u64, carried: &Carried<'_>) -> Opening {
        let (for_code, Pace { part: most, share_of_related }) = (for_code(room + carried.weight), self.pace);
        let so_far = memory::notes_alone(ledger, (for_code / 16).min(1_000));
        let suspected =
            suspicions::with_their_code(self.code, ledger, &self.files, Default::default(), room.min(most) / 2);
        let has_own_work = carried.weight > 0 || !suspected.text.is_empty();
        let for_part = for_code.saturating_sub(FRAME + weight(&so_far)).min(most);
        let for_part = for_part.saturating_sub(carried.weight + weight(&suspected.text));
        let mut part = self.next_part(ledger, for_part.max(1), carried);
        // What the model asked for may leave room for no more than a scrap.
        if (has_own_work && for_part < for_code.min(most) / 4) || !self.session.opens_with_code() {
            let is_cut = part.excerpt.is_cut || !part.excerpt.text.is_empty();
            part = Part { excerpt: Excerpt { is_cut, ..Excerpt::default() }, ..Part::default() };
        }
        let Part { excerpt, is_second_look, next } = part;
        let in_view = [&excerpt.shown, carried.shown].concat();
        let for_callees = if is_second_look { 0 } else { for_part / share_of_related };
        let callees = related::to_a_part(self.code, &excerpt.shown, &in_view, Room(for_callees));
        let mut paths: Vec<String> = in_view.into_iter().map(|shown| shown.path).collect();
        paths.sort_unstable();
        paths.dedup();
        let open = memory::open_findings(ledger, &paths, &self.files, room / 6);

        let used =
            FRAME + [&suspected.text, &excerpt.text, &callees.text, &open].map(|text| weight(text)).iter().sum::<u64>();
        let is_last = self.role != Role::Share && !excerpt.is_cut && !suspected.is_cut;
        let all = is_last.then(|| memory::all_findings(self.code, self.assessment, ledger, room.saturating_sub(used)));
        let all = all.filter(|(_, is_whole)| *is_whole || (excerpt.text.is_empty() && !has_own_work));
        let (sums_up, unread) = (all.is_some(), ledger.unread(self.code, &self.files).len());
        let values = context! {
            files => count(self.files.len(), "file"),
            read_files => thousands(self.files.len() - unread - ledger.passed.len().min(self.files.len() - unread)),
            has_begun => !ledger.is_empty(),
            is_share => self.role == Role::Share,
            memory => all.map_or(so_far, |(text, _)| text),
            suspected => suspected.text,
            code => excerpt.text,
            related => callees.text,
            open, is_second_look, next, sums_up, has_own_work,
        };
        Opening {
            text: say("opening", values),
            shown: [suspected.shown, excerpt.shown, callees.shown].concat(),
            sums_up,
        }
    }

    fn closing(&self, ledger: &Ledger, stop: Stop, room: u64) -> String {
        let is_listed = self.role != Role::Share && room > 0;
        let memory =
            if is_listed { memory::all_findings(self.code, self.assessment, ledger, room).0 } else { String::new() };
        say("close", context! { reason => stop.to_string(), memory })
    }

    fn summary_weight(&self, ledger: &Ledger) -> Option<u64> {
        (self.role != Role::Share).then(|| memory::weight_of_all(ledger, self.assessment))
    }

    fn is_ended_by(&self, is_done: bool, sums_up: bool) -> bool {
        self.role == Role::Share || (is_done && sums_up)
    }

    fn has_read_all(&self, ledger: &Ledger) -> bool {
        self.role == Role::Rest || ledger.unread(self.code, &self.files).is_empty()
    }

    fn comes_in_parts(&self) -> bool {
        true
    }
}
