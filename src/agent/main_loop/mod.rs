//! The loop: check the limits, ask the model, run its calls, append the results.

mod dialogue;
mod plan;
mod probation;
mod turn;

use super::agenda::Agenda;
use super::guided::handover::Stumble;
use super::shared_ledger::SharedLedger;
use super::shown::{How, View};
use super::suspicions;
use crate::budget::Reservation;
use crate::codebase::{Assessment, Codebase};
use crate::model::{Halt, Session};
use crate::run::Stop;
use dialogue::Dialogue;
use probation::Probation;
use turn::Turn;

/// Turns, or whole conversations, that may bring nothing new before the report is asked for.
const PATIENCE: u32 = 3;
/// Each takes a quarter off an unnamed window, so these get from the largest request to the smallest.
const OVERFLOWS: u32 = 10;

/// How a loop ended.
#[derive(Debug, Clone)]
pub struct Ending {
    pub stop: Stop,
    /// The model gave its final report.
    pub is_complete: bool,
    /// What the server said, when it failed.
    pub error: Option<String>,
}

impl Ending {
    pub const FINISHED: Self = Self { stop: Stop::Finished, is_complete: true, error: None };

    /// The ending of a run of several loops: complete only if all are.
    pub fn worst(endings: impl IntoIterator<Item = Self>) -> Self {
        endings.into_iter().max_by_key(|ending| (!ending.is_complete, ending.stop)).unwrap_or(Self::FINISHED)
    }

    /// Because a request got no reply.
    pub fn at(halt: Halt) -> Self {
        match halt {
            Halt::Cancelled => Self::unfinished(Stop::Cancelled),
            Halt::Overflow => Self::unfinished(Stop::ContextWindow),
            Halt::Limit(stop) => Self::unfinished(stop),
            Halt::Refused(why) => Self { error: Some(why), ..Self::unfinished(Stop::Refused) },
            Halt::Failed(error) => Self { error: Some(error), ..Self::unfinished(Stop::ModelError) },
        }
    }

    pub fn unfinished(stop: Stop) -> Self {
        Self { stop, is_complete: false, error: None }
    }
}

/// What the next request asks of the model.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Phase {
    Work,
    /// The conversation is full: it ends with this turn, and another begins.
    HandIn,
    /// The final report, because of this limit.
    Close(Stop),
}

#[derive(Clone, Copy)]
pub struct Agent<'a> {
    pub session: &'a Session,
    pub code: &'a Codebase,
    pub assessment: &'a Assessment,
    pub ledger: &'a SharedLedger,
    pub agenda: &'a dyn Agenda,
    /// Guided review follows if the model cannot drive the loop.
    pub may_hand_over: bool,
}

impl Agent<'_> {
    pub async fn run(self, mut reserved: Reservation<'_>) -> Ending {
        let mut dialogue = self.open(&mut reserved, None, Vec::new());
        let mut limit: Option<Stop> = None;
        let (mut idle_turns, mut idle_conversations, mut overflows, mut was_done) = (0, 0, 0, false);
        let mut probation = Probation::default();
        loop {
            if idle_turns >= PATIENCE || idle_conversations >= PATIENCE {
                limit = limit.or(Some(Stop::NoProgress));
            }
            if let Some(ending) = self.give_up(&probation, limit) {
                return ending;
            }
            let is_unproven = !self.ledger.lock().conduct.has_driven;
            dialogue.conversation.stop_prose_after(probation.most_prose().filter(|_| is_unproven));
            let (phase, held_back) = self.plan(&mut reserved, &mut dialogue, limit);
            let reply = match self.ask(&mut reserved, &mut dialogue, held_back).await {
                Ok(reply) => reply,
                Err(Halt::Limit(stop)) if held_back.is_some() => {
                    limit = Some(stop);
                    continue;
                }
                Err(Halt::Overflow) if self.usable_tokens() > 0 && overflows < OVERFLOWS => {
                    if self.session.first_request_was_cut() {
                        self.ledger.lock().take_back_this_runs_reading();
                        dialogue.unsettled.clear();
                    }
                    overflows += 1;
                    dialogue = self.open(&mut reserved, Some(dialogue), Vec::new());
                    continue;
                }
                Err(halt) => return self.ending_without_a_reply(halt, limit, was_done),
            };

            let had_read_all = self.has_read_all();
            let turn = self.take_turn(&mut reserved, &mut dialogue, reply, phase);
            was_done = turn.is_done;
            self.ledger.lock().conduct.has_driven |= probation.is_passed_after(&turn);
            overflows = if dialogue.was_fruitful { 0 } else { overflows };
            idle_turns = if turn.made_progress { 0 } else { idle_turns + 1 };
            if let Some(mut ending) = self.ending_after(&turn, phase, &dialogue) {
                if turn.had_refusals {
                    let correction = self.let_it_correct(&mut reserved, &mut dialogue).await;
                    ending.is_complete |= correction.is_done;
                    self.ledger.lock().conduct.has_driven |= probation.is_passed_after(&correction);
                }
                if let Some(ending) = self.give_up(&probation, None) {
                    return ending;
                }
                // A limit that ends only a second look has cut no reading short.
                if ending.is_complete && had_read_all {
                    ending.stop = Stop::Finished;
                }
                if !self.recording_goes_on() {
                    return ending;
                }
            }
            if turn.ends_the_conversation {
                idle_conversations = if dialogue.was_fruitful { 0 } else { idle_conversations + 1 };
                dialogue = self.open(&mut reserved, Some(dialogue), turn.carried);
            }
        }
    }

    /// Ends the loop of a model that has not shown that it can drive one, if guided review can follow.
    fn give_up(&self, probation: &Probation, limit: Option<Stop>) -> Option<Ending> {
        let conduct = &mut self.ledger.lock().conduct;
        let is_idle = (limit == Some(Stop::NoProgress)).then_some(Stumble::NoProgress);
        let why = probation.failure().or(is_idle).filter(|_| self.may_hand_over && !conduct.has_driven)?;
        conduct.given_up = Some(why);
        Some(Ending::unfinished(Stop::NoProgress))
    }

    /// A recording of another version may have gone on where this one ends. A change's second reading is a loop of its own.
    fn recording_goes_on(&self) -> bool {
        let next = self.session.recorded_views().into_iter().flatten().next();
        let is_a_second_look = |view| serde_json::from_value::<View>(view).is_ok_and(|own| own.has(How::Again));
        next.is_some_and(|view| self.agenda.comes_in_parts() || !is_a_second_look(view))
    }

    fn has_read_all(&self) -> bool {
        self.agenda.has_read_all(&self.ledger.lock())
    }

    /// Nothing is unread, and no suspicion is waiting to come back.
    fn has_settled_all(&self) -> bool {
        self.has_read_all() && suspicions::waiting(&self.ledger.lock(), self.agenda.files()).next().is_none()
    }

    fn ending_after(&self, turn: &Turn, phase: Phase, dialogue: &Dialogue) -> Option<Ending> {
        if let Phase::Close(stop) = phase {
            return Some(Ending { stop, is_complete: turn.is_done || turn.has_summary, error: None });
        }
        let is_over = (turn.is_done || (turn.ends_the_conversation && turn.has_reported && turn.carried.is_empty()))
            && self.agenda.is_ended_by(turn.is_done, dialogue.sums_up)
            && self.has_settled_all();
        // A recording of another version may end where this one would go on. Coverage names the rest.
        let is_recording_over = turn.is_done && self.session.recorded_turns_left() == Some(0);
        (is_over || is_recording_over).then_some(Ending::FINISHED)
    }

    fn ending_without_a_reply(&self, halt: Halt, limit: Option<Stop>, was_done: bool) -> Ending {
        let ending = match halt {
            Halt::Cancelled => return Ending::at(halt),
            Halt::Limit(stop) => Ending::unfinished(limit.unwrap_or(stop)),
            _ => Ending::at(halt),
        };
        if !was_done || !self.has_settled_all() {
            return ending;
        }
        let why = ending.error.unwrap_or_else(|| ending.stop.to_string());
        self.session.events.warn(format!("the review is whole, but what was to follow it failed: {why}"));
        Ending::FINISHED
    }

    /// One more turn, in which the model hears what was refused of its last report. Where the limits
    /// or the server allow none, those findings stay refused.
    async fn let_it_correct(&self, reserved: &mut Reservation<'_>, dialogue: &mut Dialogue) -> Turn {
        match self.ask(reserved, dialogue, None).await {
            Ok(reply) => self.take_turn(reserved, dialogue, reply, Phase::Close(Stop::Finished)),
            Err(_) => Turn::default(),
        }
    }
}
