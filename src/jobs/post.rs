//! Posting a change's review on its pull request, without saying anything twice.

use std::collections::HashSet;

use super::repeats;
use crate::error::Result;
use crate::finding::Finding;
use crate::forge::{Comment, PostError, Rest, Review, marker};
use crate::report::{Report, comments};
use crate::run::Events;
use crate::text::{count, digest};

/// More comments in one review run into GitHub's limit on new content. The rest go in the body.
const LINE_COMMENTS: usize = 30;

pub struct Target {
    pub rest: Rest,
    pub head: String,
    /// The files that take line comments.
    pub with_hunks: HashSet<String>,
}

impl Target {
    pub async fn post(&self, report: &Report, events: &Events) -> Result<()> {
        let earlier = self.rest.earlier().await?;
        let new = repeats::not_said_yet(report, &earlier);
        // Silence means that all is well, so a review with gaps says so, once.
        let gaps = gaps(report).filter(|key| earlier.iter().all(|said| said.key != *key));
        if new.is_empty() && gaps.is_none() {
            events.note("Nothing new to post on the pull request");
            return Ok(());
        }

        let mut room = LINE_COMMENTS;
        let (on_lines, in_body): (Vec<&Finding>, Vec<&Finding>) = new.iter().partition(|finding| {
            self.with_hunks.contains(&report.whole_path(finding))
                && room.checked_sub(1).map(|rest| room = rest).is_some()
        });
        let mark = |finding: &Finding| marker(&repeats::key(report, finding));
        let body = |listed: &[&Finding]| {
            comments::summary(report, new.len(), listed, mark) + &gaps.as_deref().map(marker).unwrap_or_default()
        };
        let comment = |finding: &&Finding| Comment {
            path: report.whole_path(finding),
            line: finding.line,
            body: format!("{}\n\n{}", comments::on_its_line(finding), mark(finding)),
        };
        let review = Review {
            commit: self.head.clone(),
            body: body(&in_body),
            comments: on_lines.iter().map(comment).collect(),
            body_alone: body(&new),
        };
        match self.rest.submit(&review).await {
            Ok(()) => events.note(format!("Posted a review with {}", count(new.len(), "finding"))),
            Err(PostError::ReadOnly(complaint)) => events.warn(format!(
                "the review was not posted: the token may not write ({complaint}). It needs `pull-requests: write`; \
                 a fork's pull request never has that, and can use --format github"
            )),
            Err(PostError::Failed(error)) => return Err(error),
        }
        Ok(())
    }
}

/// A key for what the review could not cover, if there is any such thing.
fn gaps(report: &Report) -> Option<String> {
    let unchecked = report.skipped.iter().filter(|file| file.failed).map(|file| file.path.as_str());
    let unread = report.change.iter().flat_map(|change| &change.unread).map(String::as_str);
    let unfinished = report.run.as_ref().filter(|run| !run.complete).map(|_| "incomplete");
    let gaps: Vec<&str> = unchecked.chain(unread).chain(unfinished).collect();
    (!gaps.is_empty()).then(|| digest(&gaps))
}
