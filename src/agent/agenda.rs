//! What a loop is asked to review, and how each of its conversations begins.

use super::ledger::Ledger;
use super::shown::Shown;
use crate::run::Stop;

/// A directory, a share of one, or a change.
pub trait Agenda: Sync {
    fn system(&self) -> &str;

    /// The files to read, riskiest first.
    fn files(&self) -> &[String];

    /// The first message of a conversation, in at most `room`.
    fn opening(&self, ledger: &Ledger, room: u64, carried: &Carried<'_>) -> Opening;

    /// The request for the final report. It lists the findings in at most `room`.
    fn closing(&self, ledger: &Ledger, stop: Stop, room: u64) -> String;

    /// The weight of that list, if the final report is best written in a conversation of its own.
    fn summary_weight(&self, ledger: &Ledger) -> Option<u64>;

    /// Whether a report ends the loop, and not just its conversation. Nothing is unread or suspected by then.
    fn is_ended_by(&self, is_done: bool, sums_up: bool) -> bool;

    /// Whether it has nothing left to show for a first time.
    fn has_read_all(&self, ledger: &Ledger) -> bool;

    /// Whether the work is handed in part by part, so that each report ends its conversation.
    fn comes_in_parts(&self) -> bool;
}

/// The results of calls that the model made in the conversation before. They follow the opening.
#[derive(Default)]
pub struct Carried<'a> {
    pub weight: u64,
    pub shown: &'a [Shown],
}

#[derive(Default)]
pub struct Opening {
    pub text: String,
    pub shown: Vec<Shown>,
    /// Nothing follows it, and it has all findings in view.
    pub sums_up: bool,
}
