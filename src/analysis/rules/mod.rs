//! What a rule is, and the rules that start from one file's syntax. Each is one file, which also holds its documentation, one line in the list
//! below, and one fixture in `tests/fixtures/rules`.

mod catches;
mod check;
pub mod database;
mod fallbacks;
pub mod flows;
mod found;

mod async_void;
mod async_void_lambda;
mod certificate_check_off;
mod date_format;
mod disposed_return;
mod empty_catch;
mod exception_not_thrown;
mod format_argument_missing;
mod hard_coded_credential;
mod identical_branches;
mod identical_operands;
mod ignored_read_count;
mod ignored_result;
mod nan_comparison;
mod null_task;
mod query_in_loop;
mod recursive_property;
mod repeated_condition;
mod repeated_order_by;
mod rethrow_loses_stack;
mod self_assignment;
mod sleep_in_async;
mod sql_injection;
mod swallowed_exception;
mod sync_database_call;
mod sync_over_async;
mod task_outlives_using;
mod throw_in_finally;
mod unawaited_task;
mod unsafe_deserialization;
mod unsafe_lock;
mod weak_cryptography;

use std::sync::LazyLock;

pub use check::{Candidate, Check};
pub use found::{Effort, Found, Verdict};

use super::semantics::{Expr, Index, Kind};
use super::syntax::{Node, Tree, kind_ids};
use crate::finding::{Finding, Severity};

pub static FILE_RULES: &[Rule] = &[
    async_void::RULE,
    async_void_lambda::RULE,
    certificate_check_off::RULE,
    date_format::RULE,
    disposed_return::RULE,
    empty_catch::RULE,
    exception_not_thrown::RULE,
    format_argument_missing::RULE,
    hard_coded_credential::RULE,
    identical_branches::RULE,
    identical_operands::RULE,
    ignored_read_count::RULE,
    ignored_result::RULE,
    nan_comparison::RULE,
    null_task::RULE,
    query_in_loop::RULE,
    recursive_property::RULE,
    repeated_condition::RULE,
    repeated_order_by::RULE,
    rethrow_loses_stack::RULE,
    self_assignment::RULE,
    sleep_in_async::RULE,
    sql_injection::RULE,
    swallowed_exception::RULE,
    sync_database_call::RULE,
    sync_over_async::RULE,
    task_outlives_using::RULE,
    throw_in_finally::RULE,
    unawaited_task::RULE,
    unsafe_deserialization::RULE,
    unsafe_lock::RULE,
    weak_cryptography::RULE,
];

pub struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    pub once_shipped: Shipped,
    /// The ids of other analyzers' rules for the same fault. Suppressing one suppresses this rule.
    pub equivalents: &'static [&'static str],
    /// The weaknesses that its findings are cases of.
    pub cwe: &'static [u32],
    pub summary: &'static str,
    pub why: &'static str,
    pub fix: &'static str,
    /// Members of a class: the rule fires on `bad` and not on `good`, and a test proves it.
    pub bad: &'static str,
    pub good: &'static str,
    /// What looks like the fault and is not reported.
    pub quiet: &'static str,
    pub search: Search,
}

/// What becomes of a rule's fault in a whole application, when no change brings it and no baseline lacks it.
#[derive(Clone, Copy, PartialEq)]
pub enum Shipped {
    /// It keeps its severity, except where the rule says otherwise.
    Stands,
    /// Maintainers would mend fewer than four in five: the application has run well with it.
    IsANote,
}

/// How a rule finds its faults. A function returns an `Option` of nothing only so that it can give up with `?`.
#[derive(Clone, Copy)]
pub enum Search {
    /// `check` gets each syntax node of these kinds, and reports candidates. Those are cached, and
    /// `confirm` decides them with all files in view.
    Syntax {
        kinds: &'static [&'static str],
        check: for<'a> fn(Node<'a>, &mut Check<'a>) -> Option<()>,
        confirm: for<'a> fn(Expr<'a>, &mut Found<'a>) -> Option<Verdict>,
    },
    /// `check` gets each entry of these kinds in the product's code.
    Bodies { kinds: &'static [Kind], check: for<'a> fn(Expr<'a>, &mut Found<'a>) -> Option<()> },
    /// The same, but what it finds can depend on files that this one never names, such as an endpoint that gets there.
    /// So it runs in every file for a change, and not only in those near it.
    Afar { kinds: &'static [Kind], check: for<'a> fn(Expr<'a>, &mut Found<'a>) -> Option<()> },
    /// It starts from the map of the application.
    Map(for<'a> fn(&'a Index, &mut Found<'a>)),
    /// It needs project files or both sides of a change, and is called by whoever has those.
    Apart,
}

fn anywhere<'a>(_: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    Some(Verdict::fault())
}

fn in_product<'a>(code: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    (!code.is_test()).then(Verdict::fault)
}

impl Rule {
    /// A finding of this rule about some code.
    pub fn completed(&self, draft: Finding, code: &str) -> Finding {
        let (rule, fix) = (self.id.into(), Some(self.fix.into()));
        let mut finding = Finding { rule, fix, severity: self.severity, cwe: self.cwe.into(), ..draft };
        finding.identify(code);
        finding
    }

    /// Its own id, then the equivalent ones.
    pub fn ids(&self) -> Vec<&'static str> {
        [self.id].iter().chain(self.equivalents).copied().collect()
    }

    /// The rule's page, in Markdown.
    pub fn explanation(&self) -> String {
        let Self { id, severity, summary, why, fix, bad, good, quiet, .. } = self;
        let also = if self.equivalents.is_empty() {
            String::new()
        } else {
            format!(" Also answers to {}.", self.equivalents.join(", "))
        };
        let weaknesses: String = self.cwe.iter().map(|number| format!(" CWE-{number}.")).collect();
        let shipped = match self.once_shipped {
            Shipped::Stands => "",
            Shipped::IsANote => " In a whole application it is a note once it has shipped.",
        };
        let language = if bad.starts_with('<') { "xml" } else { "csharp" };
        format!(
            "## {id}\n\n{summary} Severity: {severity}.{weaknesses}{also}{shipped}\n\n{why}\n\n```{language}\n{bad}\n```\n\n{fix}\n\n```{language}\n{good}\n```\n\nNot reported: {quiet}\n"
        )
    }
}

/// Runs every rule of this module in one walk of the tree.
pub(super) fn check<'a>(
    tree: &'a Tree<'a>,
    mut check: Check<'a>,
    is_out_of_time: &dyn Fn() -> bool,
) -> Result<Vec<Candidate>, String> {
    static BY_KIND: LazyLock<Vec<Vec<usize>>> = LazyLock::new(|| {
        let takes = |rule: usize, kind| matches!(FILE_RULES[rule].search, Search::Syntax { kinds, .. } if kinds.contains(&kind));
        kind_ids().map(|(_, kind)| (0..FILE_RULES.len()).filter(|rule| takes(*rule, kind)).collect()).collect()
    });

    for (position, node) in tree.nodes().enumerate() {
        // Some rules search the enclosing member or type, which is quadratic where thousands of sites share one.
        if position % 256 == 0 && is_out_of_time() {
            return Err("checking its rules took too long".into());
        }
        for rule in BY_KIND.get(node.kind_id()).into_iter().flatten() {
            check.rule = *rule;
            if let Search::Syntax { check: look_at, .. } = FILE_RULES[*rule].search {
                look_at(node, &mut check);
            }
        }
    }
    Ok(check.candidates)
}
