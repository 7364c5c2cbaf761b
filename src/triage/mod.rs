//! Which findings stand, and whether they pass. Each stage is a file that takes findings and
//! returns the kept and the dropped. The two functions here put the stages in order.

mod baseline;
mod by_rules;
mod coverage;
pub mod edits;
mod gate;
mod imports;
mod last_review;
mod merge;
mod new_in_change;
mod policy;
mod rank;
pub mod sarif_log;
mod threads;

use rayon::prelude::*;

pub use baseline::{Baseline, check_dismissal, dismiss};
pub use coverage::{Coverage, FileCoverage, Look, OtherTools};
pub use gate::{FileGrade, Gate};
pub use imports::Imported;
pub use last_review::{LastReview, Since};

use crate::agent::Ledger;
use crate::codebase::{Assessment, Codebase};
use crate::finding::{Dropped, Finding, Lead, Novelty, Reason, Triaged, give_fingerprints};
use policy::Policy;
use threads::Threads;

/// What came of a run.
#[derive(Debug, Clone)]
pub struct Conclusion {
    /// In file and line order.
    pub findings: Vec<Finding>,
    /// Their positions, worst first.
    ranking: Vec<usize>,
    /// Those that nobody answered, in file and line order.
    pub leads: Vec<Lead>,
    pub dropped: Vec<Dropped>,
    pub coverage: Coverage,
    grades: Vec<FileGrade>,
    /// The baseline's findings that are gone; unset without a baseline.
    pub fixed: Option<Vec<Finding>>,
    /// Set for a directory that has been reviewed before, and has no baseline.
    pub since: Option<Since>,
    pub threads: Threads,
}

/// The stages that come before the review, because the model is shown what they keep.
pub fn assess(code: &Codebase, imported: Vec<Imported>) -> Assessment {
    let (by_rules, at_base) = match &code.change {
        Some(change) => by_rules::in_change(code, change),
        None => (by_rules::in_directory(code), Vec::new()),
    };
    let by_rules = by_rules.then(|found| Policy::at_head(code).apply(found));
    let (at_head, mut graded_at_base) = (by_rules.kept.clone(), Vec::new());
    let mut by_rules = match &code.change {
        Some(change) => {
            let at_base = Policy::at_base(code, change).apply(at_base);
            graded_at_base = at_base.kept.clone();
            by_rules.then(|found| new_in_change::keep(found, at_base, code, change))
        }
        None => by_rules,
    };
    let leads = Lead::take_from(&mut by_rules.kept);
    // A rule over the whole program has no text at hand.
    by_rules.kept.par_iter_mut().filter(|found| found.evidence.is_empty()).for_each(|found| code.quote(found));
    by_rules.dropped.retain(|own| own.finding.question.is_none() || own.reason != Reason::Inherited);
    let imported = imports::admit(imported, &by_rules, code);
    Assessment::new(code, by_rules.and(imported), leads, &at_head, &graded_at_base)
}

/// The stages that come after it, up to the baseline.
pub fn gather(code: &Codebase, assessment: &Assessment, compiled: Vec<Finding>, ledger: &Ledger) -> Triaged {
    let compiled = compiled.into_iter().map(|finding| Imported { finding, is_suppressed: false }).collect();
    let by_tools = assessment.findings.clone().and(imports::admit(compiled, &assessment.findings, code));
    let mut all = by_tools.then(|found| merge::note_disputes(found, ledger)).and(ledger.handed_in()).then(merge::merge);
    // What a change inherits comes first, so that a copy of it does not take its fingerprint.
    let inherited = all.dropped.iter_mut().filter(|dropped| dropped.reason == Reason::Inherited);
    give_fingerprints(inherited.map(|dropped| &mut dropped.finding).chain(&mut all.kept));
    all
}

impl Conclusion {
    /// The last stages: the baseline, the pull request's threads, and the order of importance.
    pub fn new(
        code: &Codebase,
        assessment: &Assessment,
        mut found: Triaged,
        ledger: &Ledger,
        coverage: Coverage,
        baseline: Option<&Baseline>,
    ) -> Self {
        let (mut grades, mut fixed) = (FileGrade::all(code, assessment), None);
        if let Some(baseline) = baseline {
            found = baseline.apply(found, code, &coverage, fixed.insert(Vec::new()));
            baseline.recall_grades(&mut grades, code);
        }
        for new in
            found.kept.iter_mut().filter(|own| own.novelty.map_or(code.change.is_some(), |own| own == Novelty::New))
        {
            new.severity = new.severity_in_a_change();
        }
        if assessment.are_notes_judged {
            found = found.then(|kept| merge::without_harmless_notes(kept, ledger));
        }
        let mut threads = Threads::default();
        if !assessment.said.is_empty() {
            found = found.then(|kept| threads.apply(kept, &assessment.said, code, &coverage));
        }
        let leads = merge::unanswered(&assessment.leads, ledger, &mut found.dropped);
        let ranking = rank::worst_first(&mut found.kept, &ledger.opinion.worst, code, assessment);
        Self {
            findings: found.kept,
            ranking,
            leads,
            dropped: found.dropped,
            coverage,
            grades,
            fixed,
            since: None,
            threads,
        }
    }

    pub fn ranked(&self) -> Vec<&Finding> {
        self.ranking.iter().map(|position| &self.findings[*position]).collect()
    }

    /// Since the baseline, or else since the last review.
    pub fn is_new(&self, finding: &Finding) -> bool {
        finding.novelty.is_some_and(|own| own != Novelty::Known)
            || self.since.as_ref().is_some_and(|since| since.new.contains(&finding.fingerprint))
    }

    /// Worst first, without what the baseline knows.
    pub fn news(&self) -> impl Iterator<Item = &Finding> {
        self.ranked().into_iter().filter(|finding| !finding.is_known())
    }
}
