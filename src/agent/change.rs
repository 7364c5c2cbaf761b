//! A change as the loop's agenda. Each conversation opens with as much of the diff as it can hold,
//! until every touched line has been shown.

use std::collections::HashSet;

use minijinja::context;

use super::agenda::{Agenda, Carried, Opening};
use super::beside_a_diff::{self, BesideADiff, Wanted};
use super::diff::{diff, diff_of_files};
use super::ledger::Ledger;
use super::prompts::say;
use super::shown::{Excerpt, How, Shown};
use super::{memory, suspicions};
use crate::codebase::{Assessment, Change, Codebase};
use crate::model::{Session, weight};
use crate::run::Stop;
use crate::text::{clip, printable, some_of};

/// The most of a diff that one conversation opens with. Attention thins out over a longer one.
const DIFF_WEIGHT: u64 = 14_000;
/// The most for the code of the model's suspicions.
const SUSPECTED_WEIGHT: u64 = 4_000;
/// A diff up to this weight is shown again beside the model's look-ups, which it has to be held against.
const REPEATED_WEIGHT: u64 = 1_200;

pub struct ChangeAgenda<'a> {
    pub session: &'a Session,
    pub code: &'a Codebase,
    pub assessment: &'a Assessment,
    pub change: &'a Change,
    pub system: &'a str,
    pub files: Vec<String>,
    pub is_second_reading: bool,
}

impl ChangeAgenda<'_> {
    pub fn system_prompt(session: &Session, brief: &str) -> String {
        say("change", context! { roomy => session.window() >= 8_000, brief })
    }

    /// How many conversations these files need at the least.
    pub fn conversations(&self) -> usize {
        let changed = self.files.iter().filter_map(|path| self.change.file(path));
        let whole = changed.map(|file| diff(self.code, self.assessment, file, &Default::default(), u64::MAX));
        whole.map(|excerpt| weight(&excerpt.text)).sum::<u64>().div_ceil(DIFF_WEIGHT) as usize
    }

    /// The next part of the diff, and whether more follows it.
    fn next_part(&self, ledger: &Ledger, mut room: u64) -> Excerpt {
        let mut part = Excerpt::default();
        for file in ledger.unread(self.code, &self.files).iter().filter_map(|path| self.change.file(path)) {
            let excerpt = diff(self.code, self.assessment, file, ledger.read(&file.path), room);
            part.is_cut = excerpt.is_cut;
            // A file is split only when it cannot have a conversation to itself.
            if excerpt.is_cut && !part.text.is_empty() {
                break;
            }
            room = room.saturating_sub(weight(&excerpt.text));
            part.append(excerpt);
            if part.is_cut {
                break;
            }
        }
        part
    }

    /// Once all has been read, the whole diff once more if it is short, and else that of the suspected files.
    fn once_more(&self, ledger: &Ledger, room: u64) -> Option<Excerpt> {
        self.has_read_all(ledger).then_some(())?;
        let diff_of = |paths: Vec<&String>| {
            let (mut whole, nothing) = (Excerpt::default(), Default::default());
            for file in paths.into_iter().filter_map(|path| self.change.file(path)) {
                whole.append(diff(self.code, self.assessment, file, &nothing, u64::MAX));
                (weight(&whole.text) <= room.min(REPEATED_WEIGHT)).then_some(())?;
            }
            Some(whole)
        };
        let mut suspected: Vec<&String> = suspicions::waiting(ledger, &self.files).map(|(path, _)| path).collect();
        suspected.dedup();
        let mut whole = diff_of(self.files.iter().collect()).or_else(|| diff_of(suspected))?;
        whole.relabel(How::AsContext);
        Some(whole)
    }

    /// For a second reading: the diff of the product's files, the riskiest first, as far as it fits.
    pub fn of_the_product(&self, ledger: &Ledger, room: u64) -> Excerpt {
        let is_wanted = |path: &&String| !self.code.index().is_test_path(path) && !ledger.passed.contains(*path);
        diff_of_files(self.code, self.assessment, self.files.iter().filter(is_wanted), room.min(DIFF_WEIGHT))
    }

    pub fn lines_read_again(&self, ledger: &Ledger) -> u32 {
        self.files.iter().map(|path| ledger.read(path).again.count()).sum()
    }

    /// Some of the changed files that are not in this diff.
    fn others_than<'s>(&self, diff: impl Iterator<Item = &'s Shown>) -> String {
        let in_view: HashSet<&str> = diff.map(|shown| &*shown.path).collect();
        let files = self.change.files.iter().map(|file| (&file.path, if file.is_deleted { " (deleted)" } else { "" }));
        let all = files.chain(self.change.passed_over.iter().map(|other| (&other.path, "")));
        some_of(
            all.filter(|(path, _)| !in_view.contains(path.as_str())).map(|(path, note)| format!("{path}{note}")),
            12,
        )
    }
}

impl Agenda for ChangeAgenda<'_> {
    fn system(&self) -> &str {
        self.system
    }

    fn files(&self) -> &[String] {
        &self.files
    }

    fn opening(&self, ledger: &Ledger, room: u64, carried: &Carried<'_>) -> Opening {
        let has_questions = carried.weight > 0 || suspicions::waiting(ledger, &self.files).next().is_some();
        let is_second =
            self.is_second_reading && !has_questions && self.has_read_all(ledger) && self.lines_read_again(ledger) == 0;
        let again = has_questions.then(|| self.once_more(ledger, room / 4)).flatten().unwrap_or_default();
        let beside = suspicions::Beside { looked_up: carried.shown, diff: &again.shown };
        let for_suspected = (room / 4).min(SUSPECTED_WEIGHT);
        let suspected = suspicions::with_their_code(self.code, ledger, &self.files, beside, for_suspected);
        let room = room.saturating_sub(weight(&suspected.text) + weight(&again.text));
        let for_diff = (room / 2).min(DIFF_WEIGHT);
        let mut part = match is_second {
            true => self.of_the_product(ledger, for_diff),
            false => self.next_part(ledger, for_diff),
        };
        let in_view = [carried.shown, &again.shown, &suspected.shown].concat();
        let wanted = Wanted { diff: &part, is_second_reading: is_second, in_view: &in_view, room };
        let BesideADiff { related, pointers, fixes, other_side } =
            beside_a_diff::gather(self.session, self.code, self.change, ledger, wanted);

        let length = (room / 6).min(1_500) as usize;
        // A conversation without a diff needs only a reminder of the intent.
        let (description, elsewhere) = match part.text.is_empty() {
            true => (clip(&self.change.description, length / 6), String::new()),
            false => {
                (clip(&self.change.description, length), self.others_than(part.shown.iter().chain(&other_side.shown)))
            }
        };
        if is_second {
            part.relabel(How::Again);
        }
        let values = context! {
            title => printable(&clip(&self.change.title, 200)),
            description => printable(&description),
            elsewhere => printable(&clip(&elsewhere, length)),
            more => part.is_cut,
            so_far => memory::so_far(ledger, is_second, (room / 8).min(2_000)),
            open => memory::open_findings(ledger, &self.files, &self.files, room / 8),
            suspected => suspected.text,
            carried => carried.weight > 0,
            diff => part.text,
            again => again.text,
            other_side => other_side.text,
            related => related.text,
            pointers, fixes, is_second,
        };
        let shown = [again.shown, suspected.shown, part.shown, other_side.shown, related.shown].concat();
        Opening { text: say("change_opening", values), shown, sums_up: false }
    }

    fn closing(&self, _: &Ledger, stop: Stop, _: u64) -> String {
        say("change_close", context! { reason => stop.to_string() })
    }

    fn summary_weight(&self, _: &Ledger) -> Option<u64> {
        None
    }

    fn is_ended_by(&self, is_done: bool, _: bool) -> bool {
        is_done
    }

    fn has_read_all(&self, ledger: &Ledger) -> bool {
        ledger.unread(self.code, &self.files).is_empty()
    }

    fn comes_in_parts(&self) -> bool {
        false
    }
}
