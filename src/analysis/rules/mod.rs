//! The built-in rules. Each is one file, which also holds its documentation, one line in the list
//! below, and one fixture in `tests/fixtures/rules`.

mod catches;
mod check;
mod database;

use std::sync::LazyLock;

pub use check::{Candidate, RuleFinding};

use super::parse::{Node, Tree, kind_ids};
use super::secrets::Secret;
use crate::finding::Severity;
use check::Check;

macro_rules! rules {
    ($($rule:ident,)*) => {
        $(mod $rule;)*
        pub static RULES: &[Rule] = &[$($rule::RULE),*];
    };
}

rules! {
    async_void,
    async_void_lambda,
    certificate_check_off,
    disposed_return,
    empty_catch,
    exception_not_thrown,
    format_argument_missing,
    hard_coded_credential,
    identical_branches,
    identical_operands,
    ignored_read_count,
    ignored_result,
    nan_comparison,
    null_task,
    query_in_loop,
    recursive_property,
    repeated_condition,
    repeated_order_by,
    rethrow_loses_stack,
    self_assignment,
    sleep_in_async,
    sql_injection,
    swallowed_exception,
    sync_database_call,
    sync_over_async,
    task_outlives_using,
    throw_in_finally,
    unawaited_task,
    unsafe_deserialization,
    unsafe_lock,
    weak_cryptography,
}

pub struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    /// The ids of other analyzers' rules for the same fault. Suppressing one suppresses this rule.
    pub equivalents: &'static [&'static str],
    pub summary: &'static str,
    pub why: &'static str,
    pub fix: &'static str,
    /// Members of a class: the rule fires on `bad` and not on `good`, and a test proves it.
    pub bad: &'static str,
    pub good: &'static str,
    /// What looks like the fault and is not reported.
    pub quiet: &'static str,
    /// The kinds of syntax node that `check` is called for.
    kinds: &'static [&'static str],
    /// Returns an `Option` only so that it can give up with `?`.
    check: for<'a> fn(Node<'a>, &mut Check<'a>) -> Option<()>,
}

impl Rule {
    pub fn find(id: &str) -> Option<&'static Self> {
        RULES.iter().find(|rule| rule.id == id)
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
        format!(
            "## {id}\n\n{summary} Severity: {severity}.{also}\n\n{why}\n\n```csharp\n{bad}\n```\n\n{fix}\n\n```csharp\n{good}\n```\n\nNot reported: {quiet}\n"
        )
    }
}

/// Runs every rule in one walk of the tree.
pub(super) fn check<'a>(tree: &'a Tree<'a>, path: &'a str, secrets: &'a [Secret]) -> Vec<Candidate> {
    static BY_KIND: LazyLock<Vec<Vec<&Rule>>> = LazyLock::new(|| {
        kind_ids().map(|(_, kind)| RULES.iter().filter(|rule| rule.kinds.contains(&kind)).collect()).collect()
    });

    let mut check = Check::new(tree, path, secrets);
    for node in tree.nodes() {
        for rule in BY_KIND.get(node.kind_id()).into_iter().flatten() {
            check.rule = rule;
            (rule.check)(node, &mut check);
        }
    }
    check.candidates
}
