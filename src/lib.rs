//! Sterling reviews C# code. The tools do the math, the model does the judgment, and code checks
//! the model.
//!
//! Each job is an async function from a [`Request`] to an [`Outcome`], to be run on tokio.

#![warn(missing_docs)]

mod agent;
mod analysis;
mod atomic;
mod budget;
mod error;
mod finding;
mod http;
mod jobs;
mod model;
mod report;
mod run;
mod settings;
mod text;
mod workspace;

pub use analysis::grade::Grade;
pub use error::Error;
pub use finding::{Finding, Severity};
pub use jobs::{Outcome, Output, Request, analyze, review, rules};
pub use model::{Answer, Message, Model, ModelError, Prompt, Reply, ToolCall};
pub use report::{Format, Report};
pub use run::{Event, Stop};
pub use settings::{Limits, ModelOptions, Scope};
pub use tokio_util::sync::CancellationToken;
