//! What a rule works with, and what it leaves behind.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{FILE_RULES, Found, Rule, Search, Verdict};
use crate::analysis::secrets::{Secret, mask_part};
use crate::analysis::semantics::{Entries, Index};
use crate::analysis::syntax::form::Form;
use crate::analysis::syntax::{Locals, Node, Source, Tree};
use crate::finding::edit::Subject;
use crate::finding::{Finding, Span};
use crate::text::{clip, digest};

/// How much of a long line or a long piece of code a finding keeps, in bytes.
const MAX_CODE: usize = 400;

pub struct Check<'a> {
    pub locals: Locals<'a>,
    pub secrets: &'a [Secret],
    pub is_razor: bool,
    /// All that a quote must hide.
    hidden: &'a [Range<usize>],
    /// Its place in [`FILE_RULES`].
    pub(super) rule: usize,
    pub(super) candidates: Vec<Candidate>,
    tree: &'a Tree<'a>,
    entries: &'a Entries,
    /// By the range of each member that has a candidate.
    forms: FxHashMap<Range<usize>, Form>,
}

/// What a rule saw in one file, until the rule confirms it with all files in view.
#[derive(Serialize, Deserialize)]
pub struct Candidate {
    rule: usize,
    /// The entry that the rule gets to confirm it.
    about: u32,
    line: u32,
    span: Span,
    message: String,
    evidence: String,
    /// What it points at, in the file's text.
    at: Range<usize>,
    code: String,
    form_hash: String,
    exemption: Option<String>,
    only_if_new: bool,
}

/// A candidate that was just reported.
pub struct Reported<'c> {
    candidate: &'c mut Candidate,
    entries: &'c Entries,
}

impl<'a> Check<'a> {
    pub fn new(
        tree: &'a Tree<'a>,
        entries: &'a Entries,
        source: Source<'_>,
        secrets: &'a [Secret],
        hidden: &'a [Range<usize>],
    ) -> Self {
        let (locals, candidates, forms) = (Locals::new(tree), Vec::new(), FxHashMap::default());
        Self { locals, secrets, is_razor: source.is_razor, hidden, rule: 0, candidates, tree, entries, forms }
    }

    /// A short piece of code for a message, on one line and with credentials masked.
    pub fn quote(&self, node: Node<'a>) -> String {
        let code = self.masked(node.range()).split_whitespace().collect::<Vec<_>>().join(" ").replace(" .", ".");
        format!("`{}`", clip(&code, 60).replace('`', "'"))
    }

    /// Reports `code`, and points at `at`, which lies within it.
    pub fn report(&mut self, code: Node<'a>, at: Node<'a>, message: impl Into<String>) -> Reported<'_> {
        let (member, id) = (at.member(), FILE_RULES[self.rule].id);
        let place = self.forms.entry(member.range()).or_insert_with(|| Form::of(member)).place(at.range().start);
        let reported = self.report_range(code, code.range(), at.range(), message.into());
        reported.candidate.form_hash = digest(&[id, &place]);
        reported
    }

    pub fn report_range(
        &mut self,
        about: Node<'a>,
        code: Range<usize>,
        at: Range<usize>,
        message: String,
    ) -> Reported<'_> {
        let line = self.tree.line_at(at.start);
        let whole = self.tree.line_range(line);
        let length = |range: Range<usize>| self.masked(range).chars().count() as u32;
        let candidate = Candidate {
            rule: self.rule,
            about: self.entries.around(about),
            line,
            span: Span {
                column: length(whole.start..at.start) + 1,
                width: length(at.start..at.end.min(whole.end)),
                end_line: self.tree.line_at(code.end.saturating_sub(1)).max(line),
                bytes: None,
            },
            message,
            evidence: self.masked(whole.clone()),
            at,
            code: self.masked_code(code),
            form_hash: String::new(),
            exemption: None,
            only_if_new: false,
        };
        Reported { candidate: self.candidates.push_mut(candidate), entries: self.entries }
    }

    fn masked(&self, range: Range<usize>) -> String {
        let end = self.tree.text.floor_char_boundary(range.end.min(range.start + MAX_CODE));
        mask_part(self.tree.text, self.tree.text.floor_char_boundary(range.start.min(end))..end, self.hidden)
    }

    /// The start of some code. White space does not count towards its length, so that reformatting
    /// cannot change what it holds.
    fn masked_code(&self, range: Range<usize>) -> String {
        let mut solid = self
            .tree
            .text
            .get(range.clone())
            .unwrap_or_default()
            .char_indices()
            .filter(|(_, character)| !character.is_whitespace());
        let end = solid.nth(MAX_CODE / 4).map_or(range.end, |(length, _)| range.start + length);
        mask_part(self.tree.text, range.start..self.tree.text.floor_char_boundary(end), self.secrets)
    }
}

impl Reported<'_> {
    /// Has the rule confirm it by this node, and not by the reported code.
    pub fn about(self, node: Node<'_>) -> Self {
        self.candidate.about = self.entries.around(node);
        self
    }

    /// See [`Verdict::fault_if_new`].
    pub fn only_if_new(self, is_so: bool) {
        self.candidate.only_if_new = is_so;
    }

    /// Lists the finding as dropped, for this reason, if there is one.
    pub fn exempt(self, reason: Option<&str>) {
        self.candidate.exemption = reason.map(String::from);
    }
}

impl Candidate {
    pub fn place(&self) -> (usize, usize) {
        (self.rule, self.at.start)
    }

    /// Only the reader of the file knows how its text is stored.
    pub fn locate(&mut self, stored_bytes: impl Fn(Range<usize>) -> Option<Range<usize>>) {
        self.span.bytes = stored_bytes(self.at.clone());
    }

    /// Adds the finding to `found`, if its rule confirms it.
    pub fn decide<'a>(&self, index: &'a Index, file: usize, found: &mut Found<'a>) {
        let (rule, facts): (&'static Rule, _) = (&FILE_RULES[self.rule], &index.files[file]);
        let Search::Syntax { confirm, .. } = rule.search else { return };
        found.rule = rule;
        let about = index.entry(file, self.about);
        let Some(mut verdict) = confirm(about, found).map(|own| own.in_context(about, found)) else { return };
        if self.only_if_new && verdict.severity.is_none() {
            verdict = Verdict::fault_if_new();
        }
        verdict.exemption = self.exemption.clone().or(verdict.exemption);
        let finding = Finding {
            file: facts.path.clone(),
            line: self.line,
            span: self.span.clone(),
            message: self.message.clone(),
            symbol: facts.symbol_at(self.line),
            evidence: self.evidence.clone(),
            form_hash: self.form_hash.clone(),
            subject: Some(Subject::Text(self.at.clone())),
            ..Finding::default()
        };
        found.complete(finding, &self.code, verdict);
    }
}
