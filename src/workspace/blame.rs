//! The fixes that wrote some lines.

use std::ops::RangeInclusive;
use std::time::Instant;

use super::git::{Commit, Git};
use super::history::calls_itself_a_fix;
use crate::error::Result;

/// A commit to more files than this is a sweep, and its subject says little of any one line.
const FOCUSED: usize = 8;

pub struct Blamed {
    pub line: u32,
    pub commit: String,
}

impl Git {
    /// For these lines of a file at the commit `id`, the last commit that changed more than their spacing.
    /// Git finds the latest first, and those that it has not found `until` then are left out.
    pub fn blame(
        &self,
        id: &str,
        path: &str,
        lines: impl Iterator<Item = RangeInclusive<u32>>,
        until: Instant,
    ) -> Result<Vec<Blamed>> {
        let ranges: Vec<String> = lines.map(|own| format!("-L{},{}", own.start(), own.end())).collect();
        // The repository's settings could name a command that converts the text, or a file that is not there.
        let mut arguments = vec!["blame", "--incremental", "-w", "--no-textconv", "--no-ignore-revs-file"];
        arguments.extend(ranges.iter().map(String::as_str).chain([id, "--", path]));
        let stretch = |header: &str| {
            let [commit, _, first, count] = header.split(' ').collect::<Vec<_>>()[..] else { return None };
            let commit = commit.bytes().all(|own| own.is_ascii_hexdigit()).then(|| commit.to_owned())?;
            let (first, count): (u32, u32) = (first.parse().ok()?, count.parse().ok()?);
            Some((first..first + count).map(move |line| Blamed { line, commit: commit.clone() }))
        };
        Ok(self.text_until(&arguments, until)?.lines().filter_map(stretch).flatten().collect())
    }

    /// Those of the commits that call themselves a fix, newest first. One with no parent here may only be where a
    /// shallow clone begins.
    pub fn fixes_among(&self, ids: &[&str]) -> Result<Vec<Commit>> {
        let options = ["--no-walk", "--no-abbrev", "--min-parents=1", "--encoding=UTF-8"];
        let mut commits = self.commits(&[&options[..], ids, &["--"]].concat())?;
        commits.retain(|own| calls_itself_a_fix(&own.subject) && own.paths.len() <= FOCUSED);
        Ok(commits)
    }
}
