//! Showing a long change once more. A model that has found a fault in it dwells on that, and passes over the other lines.

use std::collections::HashSet;

use super::change::ChangeAgenda;
use super::main_loop::{Agent, Ending};
use super::second_look::{Look, place};
use crate::model::weight;
use crate::run::Stop;

/// A diff of the product's files up to this weight is taken in at one reading.
const SHORT: u64 = 4_000;

/// Follows the `first` reading, once all its loops have ended. It can add to a whole review, and its own failure takes nothing from it.
pub async fn follow(first: Ending, agent: Agent<'_>, whole: &ChangeAgenda<'_>) -> (Ending, Option<Look>) {
    if first.stop != Stop::Finished || !is_due(agent, whole) {
        return (first, None);
    }
    let places = || agent.ledger.lock().findings().map(place).collect::<Vec<_>>();
    let (before, opinion) = (places(), agent.ledger.lock().opinion.clone());
    let agenda = &ChangeAgenda { files: whole.files.clone(), is_second_reading: true, ..*whole };
    let second = Agent { agenda, ..agent }.run(agent.session.budget.reservation()).await;

    let (after, mut ledger) = (places(), agent.ledger.lock());
    // A server that cuts prompts may show that only now, and then the first reading has been taken back.
    if second.stop == Stop::Cancelled || !ledger.unread(agent.code, &whole.files).is_empty() {
        return (second, None);
    }
    if !second.is_complete {
        let why = second.error.unwrap_or_else(|| second.stop.to_string());
        agent.session.events.warn(format!("the review is whole, but its second look did not end: {why}"));
    }
    // "Nothing new" is no summary of a change.
    if !second.is_complete || after == before || opinion.summary.is_none() {
        ledger.opinion = opinion;
    }
    let known: HashSet<_> = before.into_iter().collect();
    let added = after.into_iter().filter(|own| !known.contains(own)).collect();
    let lines = whole.lines_read_again(&ledger);
    (first, (lines > 0).then(|| Look { road: "the change beside more related code".into(), lines, added }))
}

fn is_due(agent: Agent<'_>, whole: &ChangeAgenda<'_>) -> bool {
    let ledger = agent.ledger.lock();
    agent.session.recorded_turns_left() != Some(0)
        && whole.files.iter().filter_map(|path| ledger.files.get(path)).any(|file| !file.findings.is_empty())
        && whole.lines_read_again(&ledger) == 0
        // A small window has no room for a diff that is long enough.
        && weight(&whole.of_the_product(&ledger, agent.session.window() / 4).text) > SHORT
}
