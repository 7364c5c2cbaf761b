//! The one `Finding` that rules, other tools and the model all produce. Each stored or published
//! form of it has a type of its own, so this one is free to change.

mod dropped;
pub mod edit;
pub mod matching;
pub mod said;
mod severity;
pub mod wording;

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use dropped::{Dropped, Reason, Triaged};
pub use severity::Severity;

use crate::text::{digest, squeeze};
use edit::{Edit, Proposal, Subject};

/// How many characters of a fingerprint name a finding.
pub const SHORT_ID: usize = 8;

/// One thing that is wrong, at one line.
#[derive(Debug, Clone, Default)]
pub struct Finding {
    /// Relative to the reviewed directory, with forward slashes.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    pub span: Span,
    pub severity: Severity,
    /// A model's words are untrusted text.
    pub message: String,
    pub origin: Origin,
    /// The rule's id, or a model finding's category.
    pub rule: String,
    /// The enclosing type and member.
    pub symbol: String,
    /// The source line, with credentials masked.
    pub evidence: String,
    /// The smallest change that mends it, in words.
    pub fix: Option<String>,
    /// Why the model thinks that this tool's finding is wrong.
    pub dispute: Option<String>,
    /// The weaknesses that it is a case of, by their numbers.
    pub cwe: Vec<u32>,
    pub related: Vec<RelatedPlace>,
    /// Those are the steps that some data takes, in order.
    pub is_a_flow: bool,
    /// What a rule's edit or a model's is made from.
    pub subject: Option<Subject>,
    pub proposal: Option<Proposal>,
    pub edit: Option<Edit>,
    /// The check that its edit failed, which leaves it as advice.
    pub edit_refused: Option<String>,
    /// A hash of the rule and the code alone, which outlives the renaming of a file or a type.
    pub code_hash: String,
    /// For a rule's finding, a hash of its place in the form of its member, which outlives any renaming.
    pub form_hash: String,
    /// A change caused it in a line that the diff does not show, where no comment can stand.
    pub is_outside_the_diff: bool,
    /// Stays the same when lines move, code is reformatted or a model rewords the message.
    pub fingerprint: String,
    /// Unset without a baseline.
    pub novelty: Option<Novelty>,
    /// Set while it is only suspected. Triage then makes a [`Lead`] of it.
    pub question: Option<String>,
    /// Why it is left out, unless the team has given its rule a severity.
    pub held_back: Option<&'static str>,
    /// Who can get to it by a request, where that is known and bears on its harm.
    pub reach: Option<Reach>,
    /// It is in a test or a sample.
    pub is_aside: bool,
    /// A model said it of an earlier push, and has neither repeated nor withdrawn it.
    pub is_carried: bool,
    /// Which of what was said on the pull request it is.
    pub said_as: Option<usize>,
    /// Its severity where a change brings it, or the baseline lacks it. Once it has shipped it is a note.
    pub severity_if_new: Option<Severity>,
    /// How many facts of its place speak against its harm, such as that nothing calls it.
    pub doubts: u8,
    /// It is a lead in a change, and too seldom real to be more than a note elsewhere.
    pub is_remote: bool,
    /// The equivalents of its rule that would not report it.
    pub beyond: &'static [&'static str],
}

/// A suspicion that code raised and cannot settle. It fails no gate.
#[derive(Debug, Clone)]
pub struct Lead {
    pub question: String,
    /// What follows if the answer is no.
    pub finding: Finding,
}

/// Who found it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    #[default]
    Rule,
    Compiler,
    /// With the tool's name.
    Imported(String),
    Model,
}

/// The code that a finding points at, as far as it is known beyond its line.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Span {
    /// Where in the line it starts, in characters from 1; 0 for the whole line.
    pub column: u32,
    /// How many characters of the line it takes.
    pub width: u32,
    /// Its last line, where it takes several.
    pub end_line: u32,
    /// In the file as it is stored, with its own encoding, byte order mark and line ends.
    pub bytes: Option<Range<usize>>,
}

/// Another place that bears on a finding, such as the code that proves it.
#[derive(Debug, Clone)]
pub struct RelatedPlace {
    pub file: String,
    pub line: u32,
    pub note: String,
}

/// From the narrowest to the widest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    SignedIn,
    Anonymous,
}

/// How a finding compares with the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Novelty {
    New,
    /// The baseline has it with a lower severity.
    Worse,
    Known,
}

impl Origin {
    /// As reports and baselines spell it.
    pub fn name(&self) -> &str {
        match self {
            Self::Rule => "analyzer",
            Self::Compiler => "roslyn",
            Self::Imported(tool) => tool,
            Self::Model => "model",
        }
    }

    pub fn named(name: &str) -> Self {
        let own = [Self::Rule, Self::Compiler, Self::Model].into_iter().find(|origin| origin.name() == name);
        own.unwrap_or_else(|| Self::Imported(name.into()))
    }
}

impl Finding {
    /// A rule's note that never grows into more, as some do when they are new.
    pub fn is_open_to_judgment(&self) -> bool {
        self.origin == Origin::Rule && self.severity == Severity::Info && self.severity_if_new.is_none()
    }

    pub fn severity_in_a_change(&self) -> Severity {
        self.severity_if_new.unwrap_or(self.severity)
    }

    /// It grows when a lead becomes a fact, a note becomes harmful, a client's data is first seen to get there,
    /// or a doubt goes.
    pub fn weight(&self) -> (bool, Severity, Severity, bool, Reverse<u8>) {
        (self.question.is_none(), self.severity_in_a_change(), self.severity, self.is_a_flow, Reverse(self.doubts))
    }

    pub fn is_from_model(&self) -> bool {
        self.origin == Origin::Model
    }

    /// By a model's own word, or by a weakness that an attacker can use.
    pub fn is_security(&self) -> bool {
        const EXPLOITABLE: [u32; 24] = [
            22, 78, 79, 89, 209, 295, 306, 321, 327, 338, 347, 352, 470, 502, 521, 532, 601, 611, 639, 798, 915, 918,
            942, 1004,
        ];
        self.rule == "security" || self.is_a_flow || self.cwe.iter().any(|number| EXPLOITABLE.contains(number))
    }

    pub fn is_known(&self) -> bool {
        self.novelty == Some(Novelty::Known)
    }

    /// Ties the finding to its code. A model may file one concern under another category next
    /// time, so its category stays out.
    pub fn identify(&mut self, code: &str) {
        self.code_hash = if self.is_from_model() { models_hash(code) } else { digest(&[&self.rule, &squeeze(code)]) };
    }

    /// The rule, and who applied it unless that was Sterling.
    pub fn title(&self) -> String {
        if self.origin == Origin::Rule { self.rule.clone() } else { format!("{}: {}", self.origin.name(), self.rule) }
    }

    pub fn with_fix(&self) -> String {
        let message = self.message.trim_end_matches('.');
        self.fix.as_ref().map_or_else(|| self.message.clone(), |fix| format!("{message}. Fix: {fix}"))
    }

    /// For a format that has no other place to tell a judgment from a measurement.
    pub fn in_one_line(&self) -> String {
        format!("{}{}", if self.is_from_model() { "(model) " } else { "" }, self.with_fix())
    }

    /// Enough of the fingerprint to name the finding to `sterling dismiss`.
    pub fn short_id(&self) -> &str {
        self.fingerprint.get(..SHORT_ID).unwrap_or_default()
    }
}

impl Lead {
    /// Takes out of the findings those that are only suspected.
    pub fn take_from(findings: &mut Vec<Finding>) -> Vec<Self> {
        let suspected = findings.extract_if(.., |finding| finding.question.is_some());
        suspected.map(|mut finding| Self { question: finding.question.take().unwrap_or_default(), finding }).collect()
    }
}

/// The `code_hash` of whatever a model says of a line.
pub fn models_hash(line: &str) -> String {
    digest(&[Origin::Model.name(), &squeeze(line)])
}

/// A symbol without its type, which is renamed with its file.
pub fn member_of(symbol: &str) -> &str {
    symbol.split_once('.').map_or("", |(_, member)| member)
}

/// Findings that are alike in file, member and code are told apart by their order.
pub fn give_fingerprints<'a>(findings: impl Iterator<Item = &'a mut Finding>) {
    let mut occurrences: HashMap<[String; 3], u32> = HashMap::new();
    for finding in findings {
        let occurrence =
            occurrences.entry([&finding.file, &finding.symbol, &finding.code_hash].map(String::clone)).or_default();
        finding.fingerprint = digest(&[&finding.file, &finding.symbol, &finding.code_hash, &occurrence.to_string()]);
        *occurrence += 1;
    }
}
