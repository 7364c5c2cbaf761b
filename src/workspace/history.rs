//! How often each file was changed and fixed of late.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::git::Git;
use crate::error::Result;

/// Commits and not days, so that nothing changes with the calendar.
const COMMITS: u32 = 1_000;
/// A commit to more files than this counts for less in each.
const FOCUSED: f32 = 3.0;

/// By path in the reviewed folder.
pub type History = HashMap<String, Churn>;

#[derive(Debug, Clone, Copy, Default)]
pub struct Churn {
    pub commits: u32,
    /// The same, and those that call themselves a fix, where a sweep over many files counts little.
    pub changes: f32,
    pub fixes: f32,
}

impl Git {
    /// Of the latest commits up to `revision`. Nothing later is read.
    pub fn history(&self, revision: &str) -> Result<History> {
        let most = format!("--max-count={COMMITS}");
        let commits = ["log", &most, "--no-merges", "--min-parents=1", "--format=%x01%s"];
        let paths = ["--no-renames", "--name-only", "--relative", "-z", revision, "--"];
        let mut history = History::new();
        for commit in self.text(&[&commits[..], &paths].concat())?.split('\u{1}') {
            let fields: Vec<&str> = commit.split_terminator('\0').collect();
            let Some((subject, paths)) = fields.split_first() else { continue };
            let (share, is_fix) = ((FOCUSED / paths.len() as f32).min(1.0), calls_itself_a_fix(subject));
            for path in paths {
                let churn = history.entry(path.trim_start_matches('\n').into()).or_default();
                churn.commits += 1;
                churn.changes += share;
                churn.fixes += if is_fix { share } else { 0.0 };
            }
        }
        Ok(history)
    }
}

pub(super) fn calls_itself_a_fix(subject: &str) -> bool {
    static FIX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)\b(fix|bug|crash|leak|race|deadlock|regress|revert)").expect("valid"));
    FIX.is_match(subject)
}
