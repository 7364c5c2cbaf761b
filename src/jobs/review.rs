//! The main job, and the same without a model.

use futures_util::future::join_all;
use tokio::time::Instant;
use tracing::Instrument;

use super::assemble::{self, Judgment};
use super::connect::{Availability, Reviewer, connect};
use super::destination::{Destinations, Job};
use super::survey::Survey;
use super::{Outcome, Request, blocking, shares};
use crate::agent::{Agenda, Agent, Codebase, Ending, ReviewAgenda, SharedLedger, estimate_coverage};
use crate::error::Result;
use crate::model::{Session, agent_span};
use crate::run::Stop;
use crate::text::{count, thousands};
use crate::workspace::Workspace;

/// Measures the code and applies the rules. It never asks a model.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), sterling::Error> {
/// let outcome = sterling::analyze(sterling::Request::new("examples/shop")).await?;
/// assert!(outcome.report.findings().iter().any(|finding| finding.rule == "sync-over-async"));
/// # Ok(()) }
/// ```
pub async fn analyze(request: Request) -> Result<Outcome> {
    let workspace = open(&request).await?;
    let destinations = Destinations::check(&request, Job::Analyze, &workspace)?;
    let code = survey(&request, workspace).await?;
    destinations.deliver(assemble::report(code, None), &request)
}

/// Measures the code, has a model review it, and writes `QUALITY.md`.
pub async fn review(request: Request) -> Result<Outcome> {
    let started = Instant::now();
    let workspace = open(&request).await?;
    let destinations = Destinations::check(&request, Job::Review, &workspace)?;
    let code = survey(&request, workspace).await?;
    let judgment = match connect(&request, started).await? {
        Availability::Ready(mut reviewer) => {
            reviewer.attach_recording(&request, &code)?;
            judge(&reviewer, &code).await?
        }
        Availability::Declined => Judgment::Declined,
        Availability::Absent(why) => Judgment::Absent(why),
    };
    destinations.deliver(assemble::report(code, Some(judgment)), &request)
}

pub(super) async fn open(request: &Request) -> Result<Workspace> {
    let path = request.path.clone();
    blocking(move || Workspace::open(&path)).await
}

pub(super) async fn survey(request: &Request, workspace: Workspace) -> Result<Codebase> {
    let with_history = request.model.record.is_none() && request.model.replay.is_none();
    let survey = Survey { scope: request.scope.clone(), with_history, cancel: request.cancel.clone() };
    blocking(move || survey.run(workspace)).await
}

pub(super) async fn judge(reviewer: &Reviewer, code: &Codebase) -> Result<Judgment> {
    let session = &reviewer.session;
    let system = ReviewAgenda::system_prompt(session, "");
    let ledger = SharedLedger::new(code, reviewer.cache(code, &["review"]));
    let whole = ReviewAgenda::whole(code, &system);
    let unread = whole.unread(&ledger.lock());
    announce(session, code, whole.files().len(), &unread);

    let span = agent_span(session);
    let agent = Agent { session, code, ledger: &ledger, agenda: &whole };
    let is_cached = std::mem::take(&mut ledger.lock().opinion_is_final) && unread.is_empty();
    let shares = shares::divide(&code.index, &unread, agent.loops_within_budget(reviewer.limits.jobs.unwrap_or(1)));
    let ending = if is_cached {
        Ending::FINISHED
    } else if shares.len() > 1 {
        side_by_side(agent, &whole, shares).instrument(span.clone()).await
    } else {
        agent.run(session.budget.seat()).instrument(span.clone()).await
    };
    ledger.lock().opinion_is_final = ending.is_complete;
    ledger.save(code);
    let lines_total = whole.files().iter().map(|file| u64::from(code.index.files[*file].lines)).sum();
    Judgment::of(session, &span, ledger.into_inner(), ending, lines_total)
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
    let reach = match covered == unread.len() {
        true => "should cover them all".into(),
        false => format!(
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
