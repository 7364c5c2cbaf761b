//! One `Report`, and one file for each format that it can be written in.

mod azure;
mod change;
pub mod comments;
pub mod escape;
mod format;
mod github;
mod gitlab;
mod html;
mod markdown;
mod marker;
mod msbuild;
mod overview;
mod page;
mod receipt;
mod sarif;
mod text;

use std::cmp::Reverse;
use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use change::{AddedSuppression, ChangeReport, ChangedFileReport, TouchedMember};
pub use format::Format;
pub use marker::Marker;
pub use overview::project_graph;

use crate::analysis::design::Design;
use crate::analysis::grade::Grade;
use crate::analysis::{Counts, Member};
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
    /// Only in the review of a change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) change: Option<ChangeReport>,
    /// Only with a baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<BaselineReport>,
    /// Only when a gate was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gate: Option<GateReport>,
    #[serde(skip)]
    pub(crate) style: Style,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct BaselineReport {
    /// How many findings are new, or worse than they were.
    pub new: usize,
    pub known: usize,
    pub fixed: Vec<Fixed>,
}

/// A finding of the baseline that is gone.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Fixed {
    pub file: String,
    pub rule: String,
    pub symbol: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct GateReport {
    pub passed: bool,
    pub reasons: Vec<String>,
}

/// What shapes the pages, and is no part of the result.
#[derive(Debug, Clone, Default)]
pub struct Style {
    /// What leads from the page's folder to the reviewed directory.
    pub link_prefix: String,
    /// Use a terminal's colours in the text format.
    pub color: bool,
    /// Where the reviewed directory lies in its repository, such as `src/`.
    pub repository_prefix: String,
    /// The directory's own name.
    pub name: String,
    /// By fingerprint, the source around a finding and the number of its first line.
    pub excerpts: HashMap<String, (u32, Vec<String>)>,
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
    /// Its grade in the baseline, or before the change.
    #[serde(skip)]
    pub earlier_grade: Option<Grade>,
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
    #[serde(skip)]
    pub opening_tokens: Option<u64>,
    /// The model added lines or findings to what the cache held.
    #[serde(skip)]
    pub added_anything: bool,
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
            Format::Markdown => self.markdown(&self.style.link_prefix),
            Format::Json => escape::json(self),
            Format::Html => html::render(self),
            Format::Sarif => sarif::render(self),
            Format::Gitlab => gitlab::render(self),
            Format::Github => github::render(self),
            Format::Azure => azure::render(self),
            Format::Msbuild => msbuild::render(self),
        }
    }

    /// The JSON Schema of the JSON format.
    ///
    /// ```
    /// assert!(sterling::Report::schema().contains("\"fingerprint\""));
    /// ```
    pub fn schema() -> String {
        let settings = schemars::generate::SchemaSettings::draft2020_12().for_serialize();
        escape::json(&settings.into_generator().into_root_schema_for::<Self>())
    }

    /// The Markdown page, with `link_prefix` in front of every path that it links to.
    pub(crate) fn markdown(&self, link_prefix: &str) -> String {
        let page = page::Page::new(self, link_prefix);
        match &self.change {
            Some(change) => change::render(page, change),
            None => markdown::render(page),
        }
    }

    /// A finding's path from the top of the repository, which is how CI systems want it.
    pub(crate) fn whole_path(&self, finding: &Finding) -> String {
        format!("{}{}", self.style.repository_prefix, finding.file)
    }

    /// Worst first, without what the baseline knows.
    pub(crate) fn news(&self) -> impl Iterator<Item = &Finding> {
        self.ranked().into_iter().filter(|finding| !finding.is_known())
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

    pub(crate) fn file(&self, path: &str) -> Option<&FileReport> {
        let lists = [&self.files, &self.razor_files];
        lists
            .into_iter()
            .find_map(|files| files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|at| &files[at]))
    }

    /// Worst first: the new before the known, by severity, tests after the code that ships, and a judgment before a pattern.
    pub(crate) fn ranked(&self) -> Vec<&Finding> {
        let files: HashMap<&str, &FileReport> = self.all_files().map(|file| (file.path.as_str(), file)).collect();
        let mut ranked: Vec<&Finding> = self.findings.iter().collect();
        ranked.sort_by_key(|found| {
            let (is_test, rank) =
                files.get(found.file.as_str()).map(|file| (file.is_test, file.rank)).unwrap_or_default();
            (
                found.is_known(),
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
