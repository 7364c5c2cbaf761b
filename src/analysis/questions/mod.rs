//! Narrow questions that code derives from what a member does, for a model that cannot review by itself.
//!
//! A topic is too unsure to be a rule or a lead. Code does its look-ups and its arithmetic, and
//! leaves the model one thing to judge. A small model can say whether something is in the code, and
//! what a name means. It cannot run code in its head, and it answers "is it missing?" backwards.

mod bounds;
mod calls;
mod changes;
mod conditions;
mod mix_ups;
mod nulls;
mod requests;
mod sharing;
mod slips;
mod storage;

use super::app::App;
use super::semantics::{Expr, Kind};
use crate::finding::Severity;

/// In entries, about 500 lines. No excerpt can show enough of a larger one, and some searches cost its square.
const LARGEST_MEMBER: usize = 4_000;

/// One kind of question.
pub struct Topic {
    pub id: &'static str,
    pub severity: Severity,
    /// The fault that it is after.
    pub summary: &'static str,
    pub fix: &'static str,
    /// A rule that knows better. What that has seen in a member is not asked about again.
    pub rule: Option<&'static str>,
    search: Search,
}

enum Search {
    /// From each entry of these kinds.
    At(&'static [Kind], for<'a> fn(Expr<'a>, &App) -> Option<Doubt<'a>>),
    /// From a method as it was before a change, and as it is now.
    Changed(for<'a> fn(Expr<'_>, Expr<'a>, &App) -> Option<Doubt<'a>>),
}

impl Topic {
    pub fn explanation(&self) -> String {
        let Self { id, severity, summary, fix, .. } = self;
        format!(
            "## {id}\n\nA question of a guided review; {severity} if the model confirms it.\n\n{summary}\n\n**Fix.** {fix}\n"
        )
    }

    pub fn is_about_a_change(&self) -> bool {
        matches!(self.search, Search::Changed(_))
    }
}

/// One question, put both ways round.
pub struct Doubt<'a> {
    pub at: Expr<'a>,
    /// The code that decides it, each with a note for the report.
    pub context: Vec<(Expr<'a>, &'static str)>,
    /// Yes means that there is a fault.
    pub accusing: String,
    /// Yes means that there is none.
    pub clearing: String,
    /// What is wrong, if both answers say so.
    pub message: String,
}

/// Within one severity, those that are likelier to be real come first, by estimate.
pub static TOPICS: &[Topic] = &[
    requests::FOREIGN_RECORD,
    nulls::FAILURE_IGNORED,
    storage::SHARED_CONTEXT,
    sharing::SHARED_BUFFER,
    sharing::CACHE_KEY,
    requests::NEGATIVE_AMOUNT,
    requests::UNENCODED_HTML,
    changes::LOST_AUTHORIZATION,
    changes::DELETED_BY_FLAG,
    changes::OVERRIDE_BYPASSED,
    changes::ORDER_CHANGED,
    changes::LOST_LOCK,
    changes::LOST_GUARD,
    requests::FIRST_PAGE,
    requests::TAKE_BEFORE_SKIP,
    conditions::KNOWN_EMPTY,
    conditions::OUT_OF_A_FAILED_CALL,
    calls::WRONG_UNIT,
    calls::FILTER_NEVER_MATCHES,
    calls::TASK_ESCAPES_TRY,
    calls::ARGUMENT_REORDERED,
    calls::RESULT_DISCARDED,
    mix_ups::WRONG_TWIN,
    slips::PARAMETER_IGNORED,
    bounds::PAST_THE_END,
    storage::DONE_TWICE,
    storage::LOST_UPDATE,
    storage::QUERY_IN_MEMORY,
    storage::SAVED_BY_HALVES,
    nulls::NULL_COMPARED,
    nulls::EVENT_WITHOUT_HANDLER,
    nulls::OPTIONAL_PARAMETER,
    nulls::NULL_RESULT,
    nulls::DEFAULT_DEREFERENCED,
    calls::STATUS_UNCHECKED,
    sharing::STALE_CACHE,
    slips::FALLS_THROUGH,
    mix_ups::VALUE_NEVER_READ,
    bounds::MISSING_SEPARATOR,
    bounds::DIVISION_BY_COUNT,
    nulls::USUALLY_TESTED,
    calls::QUESTION_THAT_WRITES,
];

/// The doubts about one member, each with its topic's position. `before` is the member at a change's base.
pub fn about<'a>(member: Expr<'a>, before: Option<Expr<'_>>, app: &App) -> Vec<(usize, Doubt<'a>)> {
    if member.subtree().len() > LARGEST_MEMBER {
        return Vec::new();
    }
    let mut doubts = Vec::new();
    for (position, topic) in TOPICS.iter().enumerate() {
        match topic.search {
            Search::At(kinds, raise) => {
                let starts = member.subtree().filter(|own| kinds.contains(&own.kind()));
                doubts.extend(starts.filter_map(|own| Some((position, raise(own, app)?))));
            }
            Search::Changed(raise) => doubts.extend(before.and_then(|own| Some((position, raise(own, member, app)?)))),
        }
    }
    doubts
}

/// The name by which a question speaks of the member that some code is in.
fn member_name(code: Expr<'_>) -> String {
    let member = code.member();
    if member.is_top_level() || member.name().is_empty() { "this code".into() } else { format!("`{}`", member.name()) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_lists_every_topic() {
        let manual = include_str!("../../../docs/guided.md");
        for super::Topic { id, severity, summary, .. } in super::TOPICS {
            assert!(manual.contains(&format!("| `{id}` | {severity} | {summary} |")), "{id}");
        }
    }
}
