//! How much code a conversation opens with, and how far the limits then reach.

use crate::model::Session;

/// Where the limits cover all the code. Attention thins out over a longer part.
const AT_LEISURE: Pace = Pace { part: 26_000, share_of_related: 8 };
/// Where they do not, whatever else is sent takes the place of code that nobody has read.
const IN_HASTE: Pace = Pace { part: 30_000, share_of_related: 32 };
/// What a numbered line of C# weighs on average.
const LINE_WEIGHT: u64 = 18;
/// What a request weighs beside its part: instructions, tools, notes and the reply.
const OVERHEAD: u64 = 3_500;

#[derive(Clone, Copy)]
pub struct Pace {
    /// The most code that one conversation opens with.
    pub part: u64,
    /// One in so many parts of that is for what it calls.
    pub share_of_related: u64,
}

impl Pace {
    pub fn for_lines(lines: u64, session: &Session) -> Self {
        if lines <= AT_LEISURE.lines_within_limits(session) { AT_LEISURE } else { IN_HASTE }
    }

    /// About how many lines a model can still be shown, if it looks little up.
    pub fn lines_within_limits(self, session: &Session) -> u64 {
        let budget = &session.budget;
        let part = for_code(session.window().saturating_sub(session.output_cap() + OVERHEAD / 2)).clamp(1, self.part);
        // Weights err high, by about a third.
        let weight = budget.max_tokens.saturating_sub(budget.usage().total() + OVERHEAD) / 3 * 4;
        let parts = u64::from(budget.max_requests().saturating_sub(budget.requests() + 1).max(1));
        let code = ((weight as f64 * part as f64 / (part + OVERHEAD) as f64) as u64).min(parts * part);
        (code - code / self.share_of_related) / LINE_WEIGHT
    }
}

/// Look-ups get the rest, and all by which the weights prove too high.
pub fn for_code(room: u64) -> u64 {
    room - room / 100
}
