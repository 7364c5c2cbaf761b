//! What a conversation about a change opens with beside its diff, and how much of each.

use std::time::Duration;

use tokio::time::Instant;

use super::ledger::Ledger;
use super::shown::{Excerpt, Shown};
use super::{earlier_fixes, other_side, related};
use crate::codebase::{Change, Codebase};
use crate::model::{Room, Session, weight};

/// Related code is a guess, and the model's own look-ups are better ones. So it gets this much or a quarter of
/// the diff's weight, and more only in a second reading.
const RELATED_WEIGHT: u64 = 1_200;
const MORE_RELATED_WEIGHT: u64 = 4_500;
/// The most for the users of suspected members, and for the diffs of a page's scripts and styles.
const USERS_WEIGHT: u64 = 900;
const OTHER_SIDE_WEIGHT: u64 = 900;
/// For finding the related code. Only contrived source takes as long.
const SEARCH_TIME: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct BesideADiff {
    pub related: Excerpt,
    pub pointers: Vec<String>,
    pub fixes: Vec<String>,
    pub other_side: Excerpt,
}

pub struct Wanted<'a> {
    pub diff: &'a Excerpt,
    pub is_second_reading: bool,
    /// What else the conversation shows, the model's suspicions included.
    pub in_view: &'a [Shown],
    /// That of the whole opening.
    pub room: u64,
}

pub fn gather(session: &Session, code: &Codebase, change: &Change, ledger: &Ledger, wanted: Wanted<'_>) -> BesideADiff {
    let Wanted { diff, is_second_reading, in_view, room } = wanted;
    let most = if is_second_reading { MORE_RELATED_WEIGHT } else { RELATED_WEIGHT.max(weight(&diff.text) / 4) };
    let for_related = if room < 2_000 { room / 10 } else { (room / 5).min(most) };
    let deadline = session.budget.deadline(false).into_iter().fold(Instant::now() + SEARCH_TIME, Instant::min);
    let is_stopped = || session.cancel.is_cancelled() || Instant::now() > deadline;
    let (mut related, pointers) = related::to_a_change(code, change, &diff.shown, Room(for_related), &is_stopped);
    let in_view = [in_view, &diff.shown, &related.shown].concat();
    related.append(related::to_suspicions(code, ledger, &in_view, Room((room / 10).min(USERS_WEIGHT))));
    if for_related <= 1_000 || diff.text.is_empty() {
        return BesideADiff { related, ..BesideADiff::default() };
    }
    // A long history can take seconds, and it gives only a hint.
    let for_history = deadline.saturating_duration_since(Instant::now()) / 20;
    let fixes = earlier_fixes::rewritten_by(code, change, &diff.shown, for_history);
    let other_side = other_side::diffs(code, change, ledger, Room((room / 10).min(OTHER_SIDE_WEIGHT)));
    BesideADiff { related, pointers, fixes, other_side }
}
