//! The jobs. Each wires the parts below it together, from a request to an outcome.

mod assemble;
mod baseline;
mod brief;
mod compare;
mod connect;
mod context;
mod destination;
mod distrust;
mod eval;
mod gate;
mod import;
mod judge;
mod mcp;
mod outside;
mod pipeline;
mod policy;
mod post;
mod pr;
mod repeats;
mod review;
mod shares;
mod survey;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

pub use baseline::dismiss;
pub use context::{Pages, Scan, context};
pub use eval::{Evaluation, Scorecard, eval};
pub use gate::Gate;
pub use mcp::serve_mcp;
pub use pr::{Change, pr};
pub use review::{analyze, review};

use crate::analysis::rules::{RULES, Rule};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::report::{Format, Report};
use crate::run::{Event, Events, Stop};
use crate::settings::{Limits, ModelOptions, Scope};

/// What to review, with which model, within which limits.
#[derive(Clone)]
pub struct Request {
    /// A directory, or a `.sln`, `.slnx`, `.csproj` or `.cs` file.
    pub path: PathBuf,
    /// Where the report goes.
    pub output: Output,
    /// Unset, it follows from the output's extension, or from the job.
    pub format: Option<Format>,
    /// Further formats of the same report.
    pub also: Vec<(Format, Output)>,
    /// Colour the text format in [`Outcome::text`].
    pub color: bool,
    /// Which server and model to ask.
    pub model: ModelOptions,
    /// A model of the caller's own, which is asked in place of a server.
    pub own_model: Option<Arc<dyn Model>>,
    /// What the run may spend.
    pub limits: Limits,
    /// Which code is reviewed, and by which tools.
    pub scope: Scope,
    /// What fails the run.
    pub gate: Gate,
    /// Cancelling it ends the run within a moment, with the findings so far.
    pub cancel: CancellationToken,
    /// Receives the run's progress.
    pub events: Option<UnboundedSender<Event>>,
    /// The model that a longer job has already reached.
    connected: Option<connect::Found>,
    /// What leads from the report's place to the reviewed directory.
    link_prefix: String,
}

impl Request {
    /// A request with every default.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            output: Output::Default,
            format: None,
            also: Vec::new(),
            color: false,
            model: ModelOptions::default(),
            own_model: None,
            limits: Limits::default(),
            scope: Scope::default(),
            cancel: CancellationToken::new(),
            events: None,
            gate: Gate::default(),
            connected: None,
            link_prefix: String::new(),
        }
    }

    /// The same code and model, for a report that goes nowhere and through no gate.
    fn for_a_step(&self) -> Self {
        let mut step = Self {
            output: Output::Text,
            format: Some(Format::Markdown),
            also: Vec::new(),
            gate: Gate::default(),
            ..self.clone()
        };
        (step.model.record, step.model.replay) = (None, None);
        step
    }

    fn events(&self) -> Events {
        Events(self.events.clone())
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Request").field("path", &self.path).finish_non_exhaustive()
    }
}

/// Where a report goes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// `QUALITY.md` in the directory for a review in Markdown, and [`Outcome::text`] for the rest.
    Default,
    /// This file, whatever is there.
    File(PathBuf),
    /// [`Outcome::text`].
    Text,
}

/// What a job found, and how it ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// All that was measured and found.
    pub report: Report,
    /// The file that the report was written to.
    pub path: Option<PathBuf>,
    /// What was not sent to a file.
    pub text: String,
    /// Why the model's part ended; unset when there was no model.
    pub stop: Option<Stop>,
    exit_code: u8,
}

impl Outcome {
    /// The command line's exit status: 0 when done, 3 when a gate failed, 4 when the model gave no
    /// final report, and 1 when it could not be posted, or written, in which case its text is in `text`.
    pub fn exit_code(&self) -> u8 {
        self.exit_code
    }

    /// Something could not be delivered. The report itself is not lost.
    fn fail(&mut self, events: &Events, why: &dyn fmt::Display) {
        events.warn(why.to_string());
        self.exit_code = if self.exit_code == 3 { 3 } else { 1 };
    }
}

/// A table of the built-in rules, or the page of one rule, in Markdown.
///
/// ```
/// assert!(sterling::rules(Some("async-void"))?.contains("Return `Task`"));
/// # Ok::<(), sterling::Error>(())
/// ```
pub fn rules(id: Option<&str>) -> Result<String> {
    let Some(id) = id else {
        let width = RULES.iter().map(|rule| rule.id.len()).max().unwrap_or(0);
        let row = |rule: &Rule| format!("{:width$}  {:7}  {}\n", rule.id, rule.severity.to_string(), rule.summary);
        return Ok(RULES.iter().map(row).collect());
    };
    let rule = RULES.iter().find(|rule| rule.ids().iter().any(|known| known.eq_ignore_ascii_case(id)));
    rule.map(Rule::explanation)
        .ok_or_else(|| Error::usage(format!("there is no rule `{id}`: `sterling rules` lists them")))
}

/// Runs work that reads and parses files, without holding up the caller's other futures.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|failure| Err(Error::failed(format!("a fault in Sterling: {failure}"))))
}
