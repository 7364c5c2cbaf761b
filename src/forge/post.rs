//! Posting one review, and knowing what earlier runs have posted.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::json;

use super::Rest;
use crate::error::{Error, Result};

const MARKER: &str = "<!-- sterling:";

/// The hidden line by which a later run knows that something has been said.
pub fn marker(key: &str) -> String {
    format!("{MARKER}{key} -->")
}

/// One thing that an earlier run said.
pub struct Said {
    pub key: String,
    /// The path and line on which its comment stands now, unless a push has outdated it.
    pub place: Option<(String, u64)>,
}

pub struct Review {
    pub commit: String,
    pub body: String,
    pub comments: Vec<Comment>,
    /// The body for when GitHub takes no line comments: it holds their text too.
    pub body_alone: String,
}

pub struct Comment {
    pub path: String,
    pub line: u32,
    pub body: String,
}

pub enum PostError {
    /// As a fork's pull request has it.
    ReadOnly(String),
    Failed(Error),
}

impl From<Error> for PostError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl Rest {
    /// Reads every page of comments and reviews. Resolved and outdated threads are among them.
    pub async fn earlier(&self) -> Result<Vec<Said>> {
        let mut earlier = Vec::new();
        for kind in ["comments", "reviews"] {
            for posted in self.list(&format!("pulls/{}/{kind}", self.pull.number)).await? {
                // Quoted code stands within a line, so it cannot pass for a marker.
                let lines = posted["body"].as_str().unwrap_or_default().lines();
                let keys = lines.filter_map(|line| line.trim_end().strip_prefix(MARKER)?.strip_suffix(" -->"));
                let place = posted["path"].as_str().map(String::from).zip(posted["line"].as_u64());
                earlier.extend(keys.map(|key| Said { key: key.into(), place: place.clone() }));
            }
        }
        Ok(earlier)
    }

    /// Always as a comment: Sterling never approves, and never blocks.
    pub async fn submit(&self, review: &Review) -> std::result::Result<(), PostError> {
        let route = format!("pulls/{}/reviews", self.pull.number);
        let comment = |comment: &Comment| json!({"path": comment.path, "line": comment.line, "side": "RIGHT", "body": comment.body});
        let comments: Vec<_> = review.comments.iter().map(comment).collect();
        let whole = json!({"commit_id": review.commit, "event": "COMMENT", "body": review.body, "comments": comments});
        let mut answer = self.post(&route, &whole).await?;
        // One comment outside GitHub's hunks costs the whole review.
        if answer.status == StatusCode::UNPROCESSABLE_ENTITY && !comments.is_empty() {
            // GitHub asks for a second between two writes.
            tokio::time::sleep(Duration::from_secs(1)).await;
            answer = self
                .post(&route, &json!({"commit_id": review.commit, "event": "COMMENT", "body": review.body_alone}))
                .await?;
        }
        match answer.status.as_u16() {
            200..300 => Ok(()),
            403 | 404 if answer.rate_limit(1).is_none() => Err(PostError::ReadOnly(answer.complaint())),
            _ => Err(Error::failed(format!("GitHub refused it: {}", answer.complaint())).into()),
        }
    }
}
