//! The model's part of a review: one loop, or several side by side.

use futures_util::future::join_all;
use tokio::time::Instant;
use tracing::Instrument;

use super::assemble::Judgment;
use super::connect::{Availability, Reviewer, connect};
use super::{Request, brief, shares};
use crate::agent::{
    Agenda, Agent, ChangeAgenda, Changed, Codebase, Ending, ReviewAgenda, SharedLedger, estimate_coverage,
};
use crate::error::Result;
use crate::model::{Session, agent_span};
use crate::run::Stop;
use crate::text::{count, thousands};

/// Nothing, when a change holds no line for a model to read.
pub async fn judge(request: &Request, code: &Codebase, started: Instant) -> Result<Option<Judgment>> {
    let files = code.files_for_the_model();
    if code.change.is_some() && SharedLedger::default().lock().unread(code, &files).is_empty() {
        return Ok(None);
    }
    let mut reviewer = match connect(request, started).await? {
        Availability::Ready(reviewer) => reviewer,
        Availability::Declined => return Ok(Some(Judgment::Declined)),
        Availability::Absent(why) => return Ok(Some(Judgment::Absent(why))),
    };
    reviewer.attach_recording(request, code)?;
    let session = &reviewer.session;
    let brief = brief::for_review(code, session.window())?;
    let (command, system) = match code.change {
        Some(_) => ("pr", ChangeAgenda::system_prompt(session, &brief)),
        None => ("review", ReviewAgenda::system_prompt(session, &brief)),
    };
    // The brief's choice of facts follows the code, so the cache is keyed by their sources.
    let ledger = SharedLedger::new(code, reviewer.cache(code, &[&[command][..], &brief::sources(code)].concat()));
    let unread = ledger.lock().unread(code, &files);
    let was_final = std::mem::take(&mut ledger.lock().opinion_is_final);

    // What was said of an earlier push is not said of this one.
    if code.change.is_some() && !(was_final && unread.is_empty()) {
        ledger.lock().opinion = Default::default();
    }

    let span = agent_span(session);
    let ending = match &code.change {
        _ if unread.is_empty() && (was_final || code.change.is_some()) => Ending::FINISHED,
        Some(change) => read_change(&reviewer, code, change, &ledger, &system, &unread).instrument(span.clone()).await,
        None => read_directory(&reviewer, code, &ledger, &system, &unread).instrument(span.clone()).await,
    };
    ledger.lock().opinion_is_final = ending.is_complete;
    ledger.save(code);
    Judgment::of(session, &span, ledger.into_inner(), ending).map(Some)
}

async fn read_directory(
    reviewer: &Reviewer,
    code: &Codebase,
    ledger: &SharedLedger,
    system: &str,
    unread: &[usize],
) -> Ending {
    let (session, whole) = (&reviewer.session, ReviewAgenda::whole(code, system));
    announce(session, code, whole.files().len(), unread);
    let agent = Agent { session, code, ledger, agenda: &whole };
    match shares::divide(&code.index, unread, agent.loops_within_budget(reviewer.limits.jobs.unwrap_or(1))) {
        shares if shares.len() > 1 => side_by_side(agent, &whole, shares).await,
        _ => agent.run(session.budget.seat()).await,
    }
}

async fn read_change(
    reviewer: &Reviewer,
    code: &Codebase,
    change: &Changed,
    ledger: &SharedLedger,
    system: &str,
    unread: &[usize],
) -> Ending {
    let (session, whole) = (&reviewer.session, ChangeAgenda::new(code, change, system, unread.to_vec()));
    session.events.note(format!("{} has {} to review", session.model.name(), count(unread.len(), "changed file")));
    let agent = Agent { session, code, ledger, agenda: &whole };
    // Files that fit one conversation stay together: a bug often lies between two of them.
    let loops =
        agent.loops_within_budget(reviewer.limits.jobs.unwrap_or(1)).min(ChangeAgenda::conversations(code, unread));
    if loops < 2 {
        return agent.run(session.budget.seat()).await;
    }
    let parts: Vec<_> = shares::divide(&code.index, unread, loops)
        .into_iter()
        .map(|files| ChangeAgenda::new(code, change, system, files))
        .collect();
    let loops: Vec<_> = parts.iter().map(|part| Agent { agenda: part, ..agent }.run(agent.seat_to_close())).collect();
    let ending = Ending::worst(join_all(loops).await);
    // One part's summary would pass for a verdict on all of them.
    ledger.lock().opinion = Default::default();
    ending
}

/// One loop for each share, then a last pass for the summary, whose cost is held from the start.
async fn side_by_side(agent: Agent<'_>, whole: &ReviewAgenda<'_>, shares: Vec<Vec<usize>>) -> Ending {
    let last_seat = agent.seat_to_close();
    let parts: Vec<ReviewAgenda<'_>> = shares.into_iter().map(|files| whole.part(files)).collect();
    let loops: Vec<_> = parts.iter().map(|part| Agent { agenda: part, ..agent }.run(agent.seat_to_close())).collect();
    let parts_ending = Ending::worst(join_all(loops).await);
    if parts_ending.stop == Stop::Cancelled || agent.ledger.lock().is_empty() {
        return parts_ending;
    }
    let summary_ending = Agent { agenda: &whole.summary(), ..agent }.run(last_seat).await;
    // The last pass may use the last request without any reading having been cut short.
    let stop = if summary_ending.is_complete { Stop::Finished } else { summary_ending.stop };
    Ending::worst([parts_ending, Ending { stop, ..summary_ending }])
}

fn announce(session: &Session, code: &Codebase, files: usize, unread: &[usize]) {
    let lines = |files: &[usize]| files.iter().map(|file| u64::from(code.index.files[*file].lines)).sum::<u64>();
    let (model, budget) = (session.model.name(), &session.budget);
    let covered = estimate_coverage(session, code, unread);
    let cached = if unread.len() < files {
        format!(" ({} more in the cache, or empty)", thousands(files - unread.len()))
    } else {
        String::new()
    };
    let reach = match covered {
        _ if covered == unread.len() => "should cover them all".into(),
        0 => "may not cover even the riskiest".into(),
        _ => format!(
            "cover about the {} riskiest, {}% of the lines",
            thousands(covered),
            lines(&unread[..covered]) * 100 / lines(unread).max(1)
        ),
    };
    session.events.note(format!(
        "{model} has {} with {} to read{cached}. {} and {} {reach}",
        count(unread.len(), "file"),
        count(lines(unread), "line"),
        count(budget.max_requests, "request"),
        count(budget.max_tokens, "token"),
    ));
}
