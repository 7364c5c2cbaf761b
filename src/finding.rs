//! The one `Finding` that rules, imported tools and the model all produce, and how they merge.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::text::{digest, squeeze};

pub const ANALYZER: &str = "analyzer";
pub const ROSLYN: &str = "roslyn";
pub const MODEL: &str = "model";
pub const SHORT_ID: usize = 8;

/// How much a finding matters, from least to most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// Should be fixed.
    #[default]
    Warning,
    /// Wrong results, lost data or a security hole.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

impl FromStr for Severity {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        [Self::Info, Self::Warning, Self::Error]
            .into_iter()
            .find(|severity| name.eq_ignore_ascii_case(&severity.to_string()))
            .ok_or_else(|| Error::usage(format!("`{name}` is not a severity: use error, warning or info")))
    }
}

/// One thing that is wrong, at one line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// Relative to the reviewed directory, with forward slashes.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong. A model's words are untrusted text.
    pub message: String,
    /// `analyzer`, `roslyn`, `model` or an imported tool's name.
    pub source: String,
    /// The rule's id, or a model finding's category.
    pub rule: String,
    /// Stays the same when lines move, code is reformatted or a model rewords the message.
    pub fingerprint: String,
    /// The enclosing type and member.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) symbol: String,
    /// The source line, with credentials masked.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) evidence: String,
    /// The smallest change that mends it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fix: Option<String>,
    /// Why the model thinks that this tool's finding is wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) dispute: Option<String>,
    /// Where in the line the code starts, in characters from 1; 0 when only the line is known.
    #[serde(skip)]
    pub(crate) column: u32,
    /// How many characters of the line the code takes.
    #[serde(skip)]
    pub(crate) width: u32,
    /// The last line of the code, where it spans several.
    #[serde(skip)]
    pub(crate) end_line: u32,
    /// A hash of the rule and the code alone, which outlives the renaming of a file or a type.
    #[serde(skip)]
    pub(crate) identity: String,
    /// How it stands to the baseline, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) baseline: Option<Standing>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    New,
    /// It is in the baseline, with a lower severity.
    Worse,
    Known,
}

impl Finding {
    pub(crate) fn is_from_model(&self) -> bool {
        self.source == MODEL
    }

    /// Ties the finding to its code. A model may file one concern under another category next
    /// time, so its category stays out.
    pub(crate) fn identify(&mut self, code: &str) {
        let rule = if self.is_from_model() { MODEL } else { &self.rule };
        self.identity = digest(&[rule, &squeeze(code)]);
    }

    pub(crate) fn is_known(&self) -> bool {
        self.baseline == Some(Standing::Known)
    }

    /// The rule, and who applied it unless that was Sterling.
    pub(crate) fn origin(&self) -> String {
        if self.source == ANALYZER { self.rule.clone() } else { format!("{}: {}", self.source, self.rule) }
    }

    pub(crate) fn with_fix(&self) -> String {
        let message = self.message.trim_end_matches('.');
        self.fix.as_ref().map_or_else(|| self.message.clone(), |fix| format!("{message}. Fix: {fix}"))
    }

    /// For a format that has no other place to tell a judgment from a measurement.
    pub(crate) fn in_one_line(&self) -> String {
        format!("{}{}", if self.is_from_model() { "(model) " } else { "" }, self.with_fix())
    }

    /// Enough of the fingerprint to name the finding to `sterling dismiss`.
    pub(crate) fn short_id(&self) -> &str {
        self.fingerprint.get(..SHORT_ID).unwrap_or_default()
    }

    /// Why it gives way to another finding on its line.
    pub(crate) fn displaced_by(&self, winner: &Self) -> Dropped {
        self.dropped(format!("{} already reports this line as {}", winner.source, winner.rule))
    }

    pub(crate) fn dropped(&self, reason: impl Into<String>) -> Dropped {
        Dropped {
            file: self.file.clone(),
            line: self.line,
            message: self.message.clone(),
            reason: reason.into(),
            rule: Some(self.rule.as_str().into()),
            source: self.source.as_str().into(),
        }
    }
}

/// A symbol without its type, which is renamed with its file.
pub fn member_of(symbol: &str) -> &str {
    symbol.split_once('.').map_or("", |(_, member)| member)
}

/// A finding that was left out, and why.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Dropped {
    pub file: String,
    pub line: u32,
    pub message: String,
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<Box<str>>,
    pub source: Box<str>,
}

/// A file that was not analysed, and why.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
    /// It should have been analysed and could not be, unlike a generated or excluded file.
    #[serde(skip)]
    pub failed: bool,
}

impl Skipped {
    pub fn on_purpose(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.into(), reason: reason.into(), failed: false }
    }

    pub fn failure(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.into(), reason: reason.into(), failed: true }
    }
}

/// One list in file and line order. On the same line a tool wins over the model, and the first of
/// two tools that `agree` wins over the second.
pub fn merge(
    mut findings: Vec<Finding>,
    agree: impl Fn(&Finding, &Finding) -> bool,
    dropped: &mut Vec<Dropped>,
) -> Vec<Finding> {
    fn order(found: &Finding) -> impl Ord + '_ {
        let trust = (found.is_from_model(), found.source != ANALYZER);
        (&found.file, found.line, trust, found.column, Reverse(found.severity), &found.rule)
    }
    findings.sort_by(|a, b| order(a).cmp(&order(b)));

    let mut kept: Vec<Finding> = Vec::new();
    for finding in findings {
        let winner = kept
            .iter()
            .rev()
            .take_while(|earlier| earlier.file == finding.file && earlier.line == finding.line)
            .filter(|earlier| earlier.source != finding.source)
            .find(|earlier| finding.is_from_model() || agree(earlier, &finding));
        match winner {
            Some(winner) => dropped.push(finding.displaced_by(winner)),
            None => kept.push(finding),
        }
    }
    kept
}

/// Findings that are alike in file, member and code are told apart by their order.
pub fn give_fingerprints<'a>(findings: impl Iterator<Item = &'a mut Finding>) {
    let mut occurrences: HashMap<[String; 3], u32> = HashMap::new();
    for finding in findings {
        let occurrence =
            occurrences.entry([&finding.file, &finding.symbol, &finding.identity].map(String::clone)).or_default();
        finding.fingerprint = digest(&[&finding.file, &finding.symbol, &finding.identity, &occurrence.to_string()]);
        *occurrence += 1;
    }
}
