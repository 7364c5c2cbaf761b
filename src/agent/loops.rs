//! A review that the model drives: one loop, or several side by side.

use futures_util::future::join_all;

use super::brief::{self, Brief};
use super::cache::{Cache, Store};
use super::change::ChangeAgenda;
use super::directory::{DirectoryAgenda, Role};
use super::ledger::Ledger;
use super::main_loop::{Agent, Ending};
use super::pace::Pace;
use super::second_look::{Look, SecondLook};
use super::shared_ledger::SharedLedger;
use super::{earlier_pushes, second_reading, shares, suspicions};
use crate::codebase::{Assessment, Codebase};
use crate::error::Result;
use crate::model::Connected;
use crate::run::Stop;
use crate::text::{count, thousands};

pub struct Driven {
    pub ledger: Ledger,
    pub ending: Ending,
    pub second_looks: Vec<Look>,
    /// Which of the team's rules the model was not told, if any.
    pub notice: Option<String>,
}

impl Driven {
    pub fn not_at_all() -> Self {
        Self { ledger: Ledger::default(), ending: Ending::FINISHED, second_looks: Vec::new(), notice: None }
    }
}

pub async fn drive(
    connected: &Connected,
    code: &Codebase,
    assessment: &Assessment,
    store: Option<Store>,
) -> Result<Driven> {
    let (session, jobs, files) = (&connected.session, connected.limits.jobs.unwrap_or(1), &assessment.for_the_model);
    let Brief { text: brief, left_out } = Brief::new(code, assessment, session.window())?;
    let ledger = &SharedLedger::new(code, store.map(|store| open_cache(store, connected, code, assessment)));
    let mut unread = ledger.lock().unread(code, files);
    for (path, _) in suspicions::waiting(&ledger.lock(), files) {
        if code.change.is_some() && !unread.contains(path) {
            unread.push(path.clone());
        }
    }
    earlier_pushes::recall(&mut ledger.lock(), code, &assessment.said, &unread);
    let second_look = &SecondLook::new(code, assessment, !connected.limits.no_second_look);
    let was_final = std::mem::take(&mut ledger.lock().opinion_is_final);

    // What was said of an earlier push is not said of this one.
    if code.change.is_some() && !(was_final && unread.is_empty()) {
        let mut ledger = ledger.lock();
        (ledger.opinion, ledger.notes) = Default::default();
    }

    let has_more_to_settle = || {
        let ledger = ledger.lock();
        suspicions::waiting(&ledger, files).next().is_some() || second_look.has_more(&ledger)
    };
    let may_hand_over = connected.may_hand_over();
    let mut look_at_the_change = None;
    let ending = match &code.change {
        Some(_) if unread.is_empty() => Ending::FINISHED,
        None if unread.is_empty() && was_final && !has_more_to_settle() => Ending::FINISHED,
        Some(change) => {
            let system = &ChangeAgenda::system_prompt(session, &brief);
            let whole =
                &ChangeAgenda { session, code, assessment, change, system, files: unread, is_second_reading: false };
            let agent = Agent { session, code, assessment, ledger, agenda: whole, may_hand_over };
            let mut ending = read_change(agent, whole, jobs).await;
            if !connected.limits.no_second_look {
                (ending, look_at_the_change) = second_reading::follow(ending, agent, whole).await;
            }
            ending
        }
        None => {
            let (system, files) = (&DirectoryAgenda::system_prompt(session, &brief), files.clone());
            let (pace, role) = (Pace::for_lines(lines_in(code, &unread), session), Role::Whole);
            let whole = &DirectoryAgenda { session, code, assessment, system, files, second_look, pace, role };
            let agent = Agent { session, code, assessment, ledger, agenda: whole, may_hand_over };
            read_directory(agent, whole, &unread, jobs).await
        }
    };
    let is_lost = ledger.lock().conduct.verdict().is_some();
    if is_lost {
        ledger.lock().discard_the_attempt();
    }
    ledger.lock().opinion_is_final = ending.is_complete && !is_lost;
    ledger.save(code);
    let ledger = std::mem::take(&mut *ledger.lock());
    let second_looks = second_look.account(&ledger).into_iter().chain(look_at_the_change).collect();
    Ok(Driven { ledger, ending, second_looks, notice: left_out })
}

fn open_cache(store: Store, connected: &Connected, code: &Codebase, assessment: &Assessment) -> Cache {
    let (command, model) = (if code.change.is_some() { "pr" } else { "review" }, connected.session.model.name());
    // The brief's choice of facts follows the code, so the cache is keyed by their sources.
    let setup = [&[command, &model][..], &brief::sources(code)].concat();
    Cache::new(store, &setup, code, assessment)
}

async fn read_directory(agent: Agent<'_>, whole: &DirectoryAgenda<'_>, unread: &[String], jobs: usize) -> Ending {
    announce(whole, unread);
    match shares::divide(agent.code, unread, agent.loops_within_budget(jobs)) {
        shares if shares.len() > 1 => side_by_side(agent, whole, shares).await,
        _ => agent.run(agent.session.budget.reservation()).await,
    }
}

async fn read_change(agent: Agent<'_>, whole: &ChangeAgenda<'_>, jobs: usize) -> Ending {
    let session = agent.session;
    session.events.note(format!("{} has {} to review", session.model.name(), count(whole.files.len(), "changed file")));
    // Files that fit one conversation stay together: a bug often lies between two of them.
    let loops = if jobs > 1 { agent.loops_within_budget(jobs).min(whole.conversations()) } else { 1 };
    if loops < 2 {
        return agent.run(session.budget.reservation()).await;
    }
    let shares = shares::divide(agent.code, &whole.files, loops);
    let parts: Vec<_> = shares.into_iter().map(|files| ChangeAgenda { files, ..*whole }).collect();
    let loops: Vec<_> = parts.iter().map(|part| Agent { agenda: part, ..agent }.run(agent.reserve_closing())).collect();
    let mut ending = Ending::worst(join_all(loops).await);
    if agent.ledger.lock().conduct.was_given_up_too_soon() {
        ending = agent.run(session.budget.reservation()).await;
    }
    // One part's summary would pass for a verdict on all of them.
    agent.ledger.lock().opinion = Default::default();
    ending
}

/// One loop for each share, then one for the second look and the summary, whose last request is held from the start.
async fn side_by_side(agent: Agent<'_>, whole: &DirectoryAgenda<'_>, shares: Vec<Vec<String>>) -> Ending {
    let for_the_summary = agent.reserve_closing();
    let parts: Vec<_> =
        shares.into_iter().map(|files| DirectoryAgenda { files, role: Role::Share, ..*whole }).collect();
    let loops: Vec<_> = parts.iter().map(|part| Agent { agenda: part, ..agent }.run(agent.reserve_closing())).collect();
    let parts_ending = Ending::worst(join_all(loops).await);
    if agent.ledger.lock().conduct.was_given_up_too_soon() {
        return agent.run(for_the_summary).await;
    }
    let is_lost = agent.ledger.lock().conduct.verdict().is_some();
    if parts_ending.stop == Stop::Cancelled || agent.ledger.lock().is_empty() || is_lost {
        return parts_ending;
    }
    let rest = DirectoryAgenda { role: Role::Rest, ..whole.clone() };
    Ending::worst([parts_ending, Agent { agenda: &rest, ..agent }.run(for_the_summary).await])
}

fn lines_in(code: &Codebase, files: &[String]) -> u64 {
    files.iter().map(|path| u64::from(code.lines_to_review(path).count())).sum()
}

fn announce(DirectoryAgenda { session, code, files, pace, .. }: &DirectoryAgenda<'_>, unread: &[String]) {
    let (lines, files) = (lines_in(code, unread), files.len());
    let (model, budget) = (session.model.name(), &session.budget);
    let cached = if unread.len() < files {
        format!(" ({} more in the cache, or empty)", thousands(files - unread.len()))
    } else {
        String::new()
    };
    let reach = match pace.lines_within_limits(session) {
        covered if covered >= lines => "should cover them all".into(),
        0..100 => "may not cover even the riskiest".into(),
        covered => format!("cover about the {} riskiest, {}%", thousands(covered / 100 * 100), covered * 100 / lines),
    };
    session.events.note(format!(
        "{model} has {} with {} to read{cached}. {} and {} {reach}",
        count(unread.len(), "file"),
        count(lines, "line"),
        count(budget.max_requests(), "request"),
        count(budget.max_tokens, "token"),
    ));
}
