//! The review of a change.

use tokio::time::Instant;

use super::pipeline::{Finished, Job, Outcome, Pipeline, Request};
use crate::error::{Error, Result};
use crate::finding::said::Said;
use crate::forge::azure::Azure;
use crate::forge::github::{self, GitHub, HOSTED_MCP};
use crate::forge::gitlab::GitLab;
use crate::forge::{self, Address, Conversation, Forge};
use crate::report::escape::url_path;
use crate::run::unless_stopped;
use crate::workspace::git::Git;
use crate::workspace::{ChangeSet, Workspace};

/// Which change to review.
#[derive(Debug, Clone)]
pub struct Change {
    source: Source,
    /// Honour the suppressions and marks of generated code that the change itself adds.
    pub trust: bool,
}

#[derive(Debug, Clone)]
enum Source {
    Git {
        base: String,
        head: Option<String>,
    },
    /// Without one, what is staged.
    Diff(Option<Vec<u8>>),
    GitHub {
        name: String,
        mcp: Option<String>,
        post: bool,
    },
    PullRequest {
        address: Option<String>,
        post: bool,
    },
}

impl Change {
    /// From the merge base with `base` to the commit `head`, or to the work tree.
    pub fn git(base: &str, head: Option<&str>) -> Self {
        Self { source: Source::Git { base: base.into(), head: head.map(String::from) }, trust: false }
    }

    /// A unified diff. The request's directory holds its head, or its base.
    pub fn diff(diff: impl Into<Vec<u8>>) -> Self {
        Self { source: Source::Diff(Some(diff.into())), trust: false }
    }

    /// What is staged for the next commit.
    pub fn staged() -> Self {
        Self { source: Source::Diff(None), trust: false }
    }

    /// A pull request, as `OWNER/REPO#N` or by its address. It is read through the MCP server at
    /// `mcp` (GitHub's own, if that is empty) or else the REST API, and `post` posts the review on it.
    pub fn github(pull_request: &str, mcp: Option<&str>, post: bool) -> Self {
        let mcp = mcp.map(|address| if address.is_empty() { HOSTED_MCP } else { address }.to_owned());
        Self { source: Source::GitHub { name: pull_request.into(), mcp, post }, trust: false }
    }

    /// A pull request on GitHub, Azure DevOps or GitLab, by its address. Without one, it is the one
    /// that the variables of those services' CI name. `post` posts the review on it.
    pub fn pull_request(address: Option<&str>, post: bool) -> Self {
        Self { source: Source::PullRequest { address: address.map(String::from), post }, trust: false }
    }
}

/// Reviews a change, and reports only what it brought.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), sterling::Error> {
/// use sterling::{Change, Request};
/// let diff = "--- /dev/null\n+++ b/Job.cs\n@@ -0,0 +1 @@\n+class Job { void Run(Task work) => work.Wait(); }\n";
/// # let folder = tempfile::tempdir().unwrap();
/// let mut request = Request::new(folder.path());
/// request.model.disabled = true;
/// let outcome = sterling::pr(request, Change::diff(diff)).await?;
/// assert_eq!(outcome.report.findings()[0].rule, "sync-over-async");
/// // The other sources:
/// let _ = (Change::git("origin/main", None), Change::github("owner/repo#1", None, false));
/// # Ok(()) }
/// ```
pub async fn pr(request: Request, Change { source, trust }: Change) -> Result<Outcome> {
    let (started, path, events) = (Instant::now(), request.path.clone(), request.events());
    let (address, mcp, post) = match source {
        Source::Git { base, head } => {
            let set = request.in_time(started, move || ChangeSet::from_git(&path, &base, head.as_deref())).await?;
            return Ok(review_change(&request, set, trust, Vec::new(), started).await?.into_outcome());
        }
        Source::Diff(diff) => {
            let read = move || {
                let workspace = Workspace::open(&path)?;
                let git = Git::new(&workspace.root);
                let base_commit = diff.is_none().then(|| git.commit("HEAD").ok()).flatten();
                let diff = diff.map_or_else(|| git.staged(), Ok)?;
                Ok(ChangeSet { base_commit, ..ChangeSet::from_diff(workspace, &diff)? })
            };
            let set = request.in_time(started, read).await?;
            return Ok(review_change(&request, set, trust, Vec::new(), started).await?.into_outcome());
        }
        Source::GitHub { name, mcp, post } => (Address::GitHub(github::Address::parse(&name)?), mcp, post),
        Source::PullRequest { address, post } => {
            (address.as_deref().map_or_else(Address::in_ci, Address::parse)?, None, post)
        }
    };
    let job = OnAForge { request, is_trusted: trust, post, started };
    match address {
        Address::GitHub(address) => {
            let github = job.in_time(Box::pin(GitHub::connect(address, mcp.as_deref(), events))).await?;
            Box::pin(job.run(&github)).await
        }
        Address::Azure(address) => Box::pin(job.run(&Azure::connect(address, events)?)).await,
        Address::GitLab(address) => Box::pin(job.run(&GitLab::connect(address, events)?)).await,
    }
}

struct OnAForge {
    request: Request,
    is_trusted: bool,
    post: bool,
    started: Instant,
}

impl OnAForge {
    async fn in_time<T>(&self, reading: impl Future<Output = Result<T>>) -> Result<T> {
        let read = unless_stopped(&self.request.cancel, self.request.deadline(self.started), reading).await;
        read.map_err(|stop| Error::stopped(format!("the pull request was not read: {stop}")))?
    }

    async fn run(mut self, forge: &impl Forge) -> Result<Outcome> {
        let (pull, events) = (self.in_time(forge.pull()).await?, self.request.events());
        let set = self.in_time(forge::fetch(forge, &pull, &self.request.path)).await?;
        let browse =
            pull.browse.as_ref().map(|site| site.replace('(', "%28").replace(')', "%29") + &url_path(&set.head.prefix));
        self.request.link_prefix = browse.unwrap_or_default();
        // A gate has to know what was dismissed, even where nothing is posted.
        let talk = match self.post || self.request.gate.fail_on.is_some() {
            true => self.in_time(Conversation::read(forge, &pull, &set.head.prefix)).await,
            false => Ok(Conversation::default()),
        };
        let said = talk.as_ref().map(|talk| talk.said.clone()).unwrap_or_default();
        let mut outcome = review_change(&self.request, set, self.is_trusted, said, self.started).await?.into_outcome();
        match talk {
            Err(error) if self.post => outcome.fail(&events, format!("the review was not posted: {error}")),
            Err(error) => {
                events.warn(format!("no dismissal on the pull request counts, as its threads were not read: {error}"))
            }
            // An interrupted run posts nothing. Its findings are in its report, and the next run posts them.
            Ok(talk) if self.post => {
                let posted = self
                    .request
                    .cancel
                    .run_until_cancelled(forge::post(forge, &pull, &talk, &outcome.report, &events))
                    .await;
                match posted {
                    Some(Err(error)) => outcome.fail(&events, format!("the review was not posted: {error}")),
                    Some(Ok(())) => {}
                    None => events.warn("the review was not posted: the run was interrupted"),
                }
            }
            Ok(_) => {}
        }
        Ok(outcome)
    }
}

/// `said` is what stands on its pull request already.
pub(super) async fn review_change(
    request: &Request,
    set: ChangeSet,
    is_trusted: bool,
    said: Vec<Said>,
    started: Instant,
) -> Result<Finished> {
    let distrusted = (!is_trusted).then_some(&set);
    let mut pipeline = Pipeline::prepare(request, Job::Change, &set.head, distrusted, started).await?;
    pipeline.said = said;
    pipeline.run(move |survey| survey.change(set, is_trusted)).await
}
