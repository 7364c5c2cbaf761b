//! The one account of what looked at each file. The receipt, the gate and the baseline derive from
//! it, and the cache holds what it is made of.

use std::collections::{BTreeMap, HashSet};

use crate::agent::{Ledger, Progress};
use crate::codebase::{Assessment, Codebase};
use crate::finding::Origin;
use crate::text::count;
use crate::workspace::Skipped;

#[derive(Debug, Clone)]
pub struct Coverage {
    /// Every file in scope or in the change. A log or a tool that fell short stands here by its name.
    pub files: BTreeMap<String, FileCoverage>,
    pub had_a_model: bool,
    /// The model answered questions in place of reading.
    pub was_questioned: bool,
    /// The tools that ran to their end, beside the rules and the model.
    tools: HashSet<Origin>,
    /// The project files of a directory. The two rules that read them are too few to call one reviewed.
    projects: HashSet<String>,
}

#[derive(Debug, Clone)]
pub struct FileCoverage {
    pub rules: Look,
    pub model: Look,
    /// How many lines a model reviewed, and how many there were to review.
    pub read: u32,
    pub total: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Look {
    Whole,
    /// It was not meant to look, for this reason.
    Spared(String),
    /// It was meant to, and did not get through all of the file. This fails a gate that counts it.
    Missed(String),
}

/// What the other tools of a run came to.
#[derive(Default)]
pub struct OtherTools {
    pub ran: HashSet<Origin>,
    pub gaps: Vec<Skipped>,
}

impl Coverage {
    pub fn new(code: &Codebase, assessment: &Assessment, ledger: Option<&Ledger>, others: OtherTools) -> Self {
        let nothing_read = Ledger::default();
        let mut refusals: BTreeMap<&str, usize> = BTreeMap::new();
        for path in ledger.iter().flat_map(|ledger| &ledger.refusals).flat_map(|refusal| &refusal.unsettles) {
            *refusals.entry(path).or_default() += 1;
        }
        let mut files = BTreeMap::new();
        for path in &code.settings.paths {
            files.insert(
                path.clone(),
                FileCoverage::unread(Look::Whole, Look::Spared("a model is not shown settings".into())),
            );
        }
        let questions = |path: &str| ledger.and_then(|ledger| ledger.files.get(path)).map_or(0, |file| file.questions);
        let withheld = code.change.iter().flat_map(|change| &change.withheld);
        for path in assessment.for_the_model.iter().chain(withheld) {
            let progress = ledger.unwrap_or(&nothing_read).settled(code, path);
            let model = match refusals.get(path.as_str()) {
                Some(refused) => {
                    Look::Missed(format!("the model left {} uncorrected", count(refused, "refused finding")))
                }
                None if progress.has_more && ledger.is_some_and(|ledger| ledger.passed.contains(path)) => {
                    Look::Missed("the model passed on it".into())
                }
                None if progress.has_more && questions(path) > 0 => Look::Missed(format!(
                    "the model answered {} about it, and did not read it in full",
                    count(questions(path), "question")
                )),
                None => model_look(code, path, progress, ledger.is_some()),
            };
            files.insert(
                path.clone(),
                FileCoverage { rules: rules_look(code, path), model, read: progress.read, total: progress.total },
            );
        }
        let skipped = match &code.change {
            Some(change) => change.skipped.iter().chain(&change.passed_over),
            None => code.skipped.iter().chain(&[]),
        };
        for skipped in skipped.chain(&code.settings.unreadable).chain(&others.gaps) {
            let look = if skipped.failed { Look::Missed } else { Look::Spared }(skipped.reason.clone());
            files.insert(skipped.path.clone(), FileCoverage::unread(look, Look::Spared(skipped.reason.clone())));
        }
        let was_questioned = assessment.for_the_model.iter().any(|path| questions(path) > 0);
        Self {
            files,
            had_a_model: ledger.is_some(),
            was_questioned,
            tools: others.ran,
            projects: code.project_files.paths.clone(),
        }
    }

    /// The files that could not be checked, or not all of, each with the reason.
    pub fn missed_by_tools(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().filter_map(|(path, file)| Some((path.as_str(), file.rules.why_missed()?)))
    }

    /// Those that no model has reviewed to the end.
    pub fn missed_by_model(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().filter_map(|(path, file)| Some((path.as_str(), file.model.why_missed()?)))
    }

    /// Whether one kind of finder went through all of a file; unknown for a file that was not under review.
    pub fn was_checked_by(&self, origin: &Origin, path: &str) -> Option<bool> {
        if *origin == Origin::Rule && self.projects.contains(path) {
            return Some(true);
        }
        let file = self.files.get(path)?;
        Some(match origin {
            Origin::Rule => file.rules == Look::Whole,
            Origin::Model => file.model == Look::Whole,
            tool => file.rules == Look::Whole && self.tools.contains(tool),
        })
    }
}

impl FileCoverage {
    fn unread(rules: Look, model: Look) -> Self {
        Self { rules, model, read: 0, total: 0 }
    }

    /// Whether anything went through it, or through a part of it.
    pub fn was_looked_at(&self) -> bool {
        self.rules == Look::Whole || self.model == Look::Whole || self.read > 0
    }

    /// Why it was not looked at by all that took part in the run; nothing if it was.
    pub fn reason(&self, had_a_model: bool) -> Option<String> {
        let mut reasons = Vec::new();
        for (look, took_part) in [(&self.rules, true), (&self.model, had_a_model)] {
            match look {
                Look::Missed(reason) if took_part || !self.was_looked_at() => reasons.push(reason.as_str()),
                Look::Spared(reason) if !self.was_looked_at() => reasons.push(reason),
                _ => {}
            }
        }
        reasons.dedup();
        (!reasons.is_empty()).then(|| reasons.join(", and "))
    }
}

impl Look {
    fn why_missed(&self) -> Option<&str> {
        if let Self::Missed(reason) = self { Some(reason) } else { None }
    }
}

fn rules_look(code: &Codebase, path: &str) -> Look {
    if code.form(path).is_some() {
        return Look::Spared("no rule reads a designer's file".into());
    }
    let changed = code.changed_file(path);
    let Some(facts) = code.index().file(path) else {
        // The rules do see what a deletion of C# causes elsewhere.
        let is_checked = code.settings.paths.binary_search_by(|own| own.as_str().cmp(path)).is_ok()
            || code.change.as_ref().zip(changed).is_some_and(|(change, file)| change.before(file).is_some());
        return if is_checked { Look::Whole } else { Look::Spared("no rule reads this kind of file".into()) };
    };
    match &facts.unchecked {
        Some((line, why)) if changed.is_none_or(|file| file.touches_any(*line..=u32::MAX)) => {
            Look::Missed(format!("{why}, from line {line}"))
        }
        _ => Look::Whole,
    }
}

fn model_look(code: &Codebase, path: &str, progress: Progress, had_a_model: bool) -> Look {
    let Progress { total, read, first_clipped, has_more } = progress;
    let lines = count(total, if code.change.is_some() { "changed line" } else { "line" });
    Look::Missed(match (has_more, first_clipped) {
        (false, None) if total == 0 => return Look::Spared("it has no line to review".into()),
        (false, None) => return Look::Whole,
        (false, Some(line)) => format!("line {line} is too long to be shown to the model"),
        _ if code.change.as_ref().is_some_and(|change| change.withheld.contains(path)) => {
            "new, long and marked as generated, so it was not shown to a model".into()
        }
        _ if !had_a_model => "no model was asked".into(),
        _ if read == total => "the model did not see all that was removed".into(),
        _ => format!("the model reviewed {read} of {lines}"),
    })
}
