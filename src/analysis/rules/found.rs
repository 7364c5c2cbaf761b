//! What a rule makes of a place once all files are in view, and the findings that come of that.

use super::{Rule, Shipped};
use crate::analysis::app::App;
use crate::analysis::flow::Weakness;
use crate::analysis::semantics::Expr;
use crate::analysis::taint::{self, Flow};
use crate::finding::edit::Subject;
use crate::finding::{Finding, RelatedPlace, Severity, Triaged};
use crate::text::digest;

#[derive(Default)]
pub struct Verdict {
    /// Unset, the rule's own.
    pub(super) severity: Option<Severity>,
    matters_if_new: bool,
    matters_if_unused: bool,
    doubts: u8,
    is_remote: bool,
    question: Option<String>,
    held_back: Option<&'static str>,
    beyond: &'static [&'static str],
    pub(super) exemption: Option<String>,
    /// A further sentence for the message.
    detail: Option<String>,
    related: Vec<RelatedPlace>,
    pub(super) is_a_flow: bool,
}

impl Verdict {
    /// A finding with the rule's severity.
    pub fn fault() -> Self {
        Self::default()
    }

    pub fn note() -> Self {
        Self { severity: Some(Severity::Info), ..Self::default() }
    }

    /// A fault where there is evidence of harm, and else a note.
    pub fn fault_if(is_harmful: bool) -> Self {
        if is_harmful { Self::fault() } else { Self::note() }
    }

    /// A fault while it can still be kept out, and a note once it has shipped.
    pub fn fault_if_new() -> Self {
        Self { doubts: 1, ..Self::fault().once_shipped_a_note() }
    }

    /// For a case that maintainers mostly leave alone, of a rule whose other faults stand.
    pub fn fault_until_shipped(app: &App) -> Self {
        if app.is_whole { Self::fault_if_new() } else { Self::fault() }
    }

    /// The same, but it stays a fault where there is evidence of harm.
    pub fn fault_until_shipped_unless(is_harmful: bool, app: &App) -> Self {
        if is_harmful { Self::fault() } else { Self::fault_until_shipped(app) }
    }

    /// The same, where the evidence is that a request gets to some code.
    pub fn fault_until_shipped_unless_served(code: Expr<'_>, app: &App) -> Self {
        Self::fault_until_shipped_unless(app.is_whole && app.request_path(code, 4).is_some(), app)
    }

    /// For what does harm by being in the source.
    pub fn even_if_unused(self) -> Self {
        Self { matters_if_unused: true, ..self }
    }

    /// A fault that a whole application has shipped is a note if its rule says so, or if it lies in a sample or in unused code.
    pub(super) fn in_context(self, at: Expr<'_>, found: &Found<'_>) -> Self {
        let is_a_fault = (self.severity.is_none() || self.matters_if_new) && self.question.is_none();
        if !is_a_fault || !found.app.is_whole {
            return self;
        }
        let is_idle = || found.app.is_beside_it(at) || (!self.is_a_flow && found.app.is_unused(at));
        match !self.matters_if_unused && is_idle() {
            true => Self { doubts: self.doubts + 1, ..self.once_shipped_a_note() },
            false if found.rule.once_shipped == Shipped::IsANote => self.once_shipped_a_note(),
            false => self,
        }
    }

    fn once_shipped_a_note(self) -> Self {
        Self { severity: Some(Severity::Info), matters_if_new: true, ..self }
    }

    /// The finding follows if the answer is no.
    pub fn lead(question: impl Into<String>) -> Self {
        Self { question: Some(question.into()), ..Self::default() }
    }

    /// For a lead whose message is true whatever the answer, and whose answer in a whole application is mostly yes.
    pub fn or_a_note_in(self, app: &App) -> Self {
        if app.is_whole { Self { severity: Some(Severity::Info), question: None, ..self } } else { self }
    }

    /// For a lead that is worth asking only of a change.
    pub fn remote(self) -> Self {
        Self { is_remote: true, ..self }
    }

    /// It is listed as dropped.
    pub fn exempt(reason: &str) -> Self {
        Self { exemption: Some(reason.into()), ..Self::default() }
    }

    /// It is listed as dropped, unless the team has given the rule a severity.
    pub fn held_back(self, reason: &'static str) -> Self {
        Self { held_back: Some(reason), ..self }
    }

    /// These equivalents of the rule would not report it, so their severities do not apply.
    pub fn beyond(self, equivalents: &'static [&'static str]) -> Self {
        Self { beyond: equivalents, ..self }
    }

    pub fn saying(self, detail: String) -> Self {
        Self { detail: Some(detail), ..self }
    }

    /// With another place that bears on it.
    pub fn with(mut self, place: Expr<'_>, note: impl Into<String>) -> Self {
        self.related.push(RelatedPlace { file: place.facts().path.clone(), line: place.line(), note: note.into() });
        self
    }
}

/// How far the rules search in a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Full,
    /// Only for flows, and for the warnings that a distant change can bring. The searches that can end only in a lead are half of the work.
    ForFindings,
}

pub struct Found<'a> {
    pub effort: Effort,
    pub app: &'a App,
    pub rule: &'static Rule,
    pub findings: Triaged,
}

impl<'a> Found<'a> {
    pub fn new(app: &'a App, rule: &'static Rule) -> Self {
        Self { app, rule, findings: Triaged::default(), effort: Effort::Full }
    }

    pub fn wants_leads(&self) -> bool {
        self.effort == Effort::Full
    }

    /// The surest flow of a client's data to a value.
    pub fn flow_to(&self, value: Expr<'a>, weakness: &'a Weakness) -> Option<Flow<'a>> {
        taint::flow_to(value, weakness, self.app, self.wants_leads())
    }

    /// The finding gets its line of code later, from whoever can read the file.
    pub fn add(&mut self, at: Expr<'_>, message: impl Into<String>, verdict: Verdict) {
        let (facts, member) = (at.facts(), at.member());
        // Kinds without names outlive any renaming.
        let form: String = member
            .subtree()
            .take(2_000)
            .map(|own| if own == at { '*' } else { char::from(b'0' + own.kind() as u8) })
            .collect();
        let finding = Finding {
            file: facts.path.clone(),
            line: at.line(),
            message: message.into(),
            symbol: facts.symbol_at(at.line()),
            form_hash: digest(&[self.rule.id, &form]),
            subject: Some(Subject::Entry(at.id())),
            ..Finding::default()
        };
        self.complete(finding, &at.code(4), verdict.in_context(at, self));
    }

    pub fn complete(&mut self, draft: Finding, code: &str, verdict: Verdict) {
        let mut finding = Finding {
            severity: verdict.severity.unwrap_or(self.rule.severity),
            severity_if_new: verdict.matters_if_new.then_some(self.rule.severity),
            doubts: verdict.doubts,
            is_remote: verdict.is_remote,
            question: verdict.question,
            held_back: verdict.held_back,
            beyond: verdict.beyond,
            related: verdict.related,
            is_a_flow: verdict.is_a_flow,
            ..self.rule.completed(draft, code)
        };
        if let Some(detail) = verdict.detail {
            finding.message = format!("{}. {detail}", finding.message);
        }
        match verdict.exemption {
            Some(reason) => self.findings.dropped.push(finding.dropped(&*reason)),
            None => self.findings.kept.push(finding),
        }
    }
}
