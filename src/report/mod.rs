//! One `Report`, and one file for each format that it can be written in.

mod escape;
mod markdown;
mod marker;
mod overview;
mod receipt;
mod text;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use marker::Marker;

use crate::analysis::design::Design;
use crate::analysis::grade::Grade;
use crate::analysis::{Counts, Member};
use crate::error::Error;
use crate::finding::{Dropped, Finding, Skipped};
use crate::run::Stop;

/// All that a run measured and found. It serializes to the JSON format.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Report {
    /// The version of this format. Keys may be added within a version, and none is taken away.
    pub(crate) version: u32,
    /// What a reader must know before trusting the rest.
    pub(crate) notices: Vec<String>,
    pub(crate) files: Vec<FileReport>,
    pub(crate) razor_files: Vec<FileReport>,
    /// In file and line order.
    pub(crate) findings: Vec<Finding>,
    pub(crate) dropped: Vec<Dropped>,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) design: Design,
    /// The model's own words.
    #[serde(flatten)]
    pub(crate) opinion: Opinion,
    /// Null without a model.
    pub(crate) run: Option<Run>,
    #[serde(skip)]
    pub(crate) style: Style,
}

/// What shapes the pages, and is no part of the result.
#[derive(Debug, Clone, Default)]
pub struct Style {
    /// What leads from the page's folder to the reviewed directory.
    pub link_prefix: String,
    /// Use a terminal's colours in the text format.
    pub color: bool,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FileReport {
    pub path: String,
    pub lines: u32,
    pub grade: Grade,
    /// The measurements that cost it a better grade.
    pub grade_reasons: Vec<String>,
    #[serde(flatten)]
    pub counts: Counts,
    /// How many files use its types.
    pub fan_in: usize,
    /// How many files' types it uses.
    pub fan_out: usize,
    pub is_test: bool,
    /// Its place in the reading order, from 1 for the riskiest.
    pub rank: usize,
    /// Such as a syntax error, or bytes that are not UTF-8.
    pub notes: Vec<String>,
    /// How many of its lines the model reviewed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines_read: Option<u32>,
    /// What the compiler sees with the defined symbols.
    pub members: Vec<Member>,
    /// Members of the other `#if` branches.
    pub conditional_members: Vec<Member>,
}

impl FileReport {
    pub fn all_members(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().chain(&self.conditional_members)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Opinion {
    pub summary: Option<String>,
    pub themes: Vec<String>,
    pub recommendations: Vec<String>,
}

impl Opinion {
    pub fn is_empty(&self) -> bool {
        self.summary.is_none() && self.themes.is_empty() && self.recommendations.is_empty()
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub model: String,
    pub stop: Stop,
    /// The model gave its final report.
    pub complete: bool,
    /// Requests, retries included.
    pub iterations: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The part of the input that the server had cached.
    pub cached_tokens: u64,
    /// The server did not count some requests, so Sterling estimated them.
    pub tokens_estimated: bool,
    /// In the currency of the prices in the settings.
    pub cost: Option<f64>,
    /// Files of which the model reviewed at least a part, in this run or a cached one.
    pub files_read: usize,
    pub lines_read: u64,
    /// The lines that there were to review.
    pub lines_total: u64,
    pub tool_calls: u32,
    pub invalid_tool_calls: u32,
    /// The seconds that each request took.
    #[serde(skip)]
    pub latencies: Vec<f64>,
}

/// A way to write a [`Report`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Source snippets, as a compiler shows them.
    Text,
    /// `QUALITY.md`.
    Markdown,
    /// Everything, for programs.
    Json,
}

const FORMATS: [(Format, &str); 3] = [(Format::Text, "text"), (Format::Markdown, "markdown"), (Format::Json, "json")];

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(FORMATS.iter().find(|(format, _)| format == self).map_or("", |(_, name)| name))
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = FORMATS.iter().find(|(_, known)| known.eq_ignore_ascii_case(name));
        let unknown =
            || Error::usage(format!("`{name}` is not a format: use {}", FORMATS.map(|(_, name)| name).join(", ")));
        found.map(|(format, _)| *format).ok_or_else(unknown)
    }
}

impl Report {
    /// The findings of the tools and of the model, in file and line order.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// What a reader must know before trusting the rest, such as that the review is incomplete.
    pub fn notices(&self) -> Vec<String> {
        self.notices.iter().map(|notice| crate::text::printable(notice)).collect()
    }

    /// The report as the text of a file.
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => text::render(self, false),
            Format::Markdown => markdown::render(self),
            Format::Json => escape::json(self),
        }
    }

    /// A few lines for a terminal or a log: what was found, what was read, and what it cost.
    pub fn summary(&self) -> Vec<String> {
        receipt::summary(self)
    }

    /// As [`Self::render`], for standard output.
    pub(crate) fn display(&self, format: Format) -> String {
        if format == Format::Text { text::render(self, self.style.color) } else { self.render(format) }
    }

    pub(crate) fn all_files(&self) -> impl Iterator<Item = &FileReport> {
        self.files.iter().chain(&self.razor_files)
    }

    /// Worst first: by severity, tests after the code that ships, and a judgment before a pattern.
    pub(crate) fn ranked(&self) -> Vec<&Finding> {
        let files: HashMap<&str, &FileReport> = self.all_files().map(|file| (file.path.as_str(), file)).collect();
        let mut ranked: Vec<&Finding> = self.findings.iter().collect();
        ranked.sort_by_key(|found| {
            let (is_test, rank) =
                files.get(found.file.as_str()).map(|file| (file.is_test, file.rank)).unwrap_or_default();
            (
                is_test,
                Reverse(found.severity),
                found.dispute.is_some(),
                found.rule != "security",
                !found.is_from_model(),
                rank,
            )
        });
        ranked
    }
}
