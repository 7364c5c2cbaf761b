//! What the tools make of the code: the findings that stand, the grades, and the reading order.

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;

use super::Codebase;
use super::order::{Visit, visits};
use crate::analysis::grade::{Grade, grade};
use crate::analysis::program::risk::{Remarks, Risk};
use crate::finding::said::{Precedent, Said};
use crate::finding::{Finding, Lead, Severity, Triaged};

pub struct Assessment {
    /// What is kept is in path order.
    pub findings: Triaged,
    /// In file and line order.
    pub leads: Vec<Lead>,
    /// One for each file of the index.
    pub ratings: Vec<Rating>,
    pub reading_order: Vec<Visit>,
    /// The files under review, by their first visits.
    pub riskiest_first: Vec<usize>,
    /// All that a model is to read, in order: of a change, also what is not C# and what it deletes.
    pub for_the_model: Vec<String>,
    /// By its path at the head, the grade that a changed file had at the base.
    pub grades_before: HashMap<String, Grade>,
    /// What stands on the pull request, and what the team has turned down there or in the baseline.
    pub said: Vec<Said>,
    pub precedents: Vec<Precedent>,
    /// A model may set aside the notes that it finds harmless.
    pub are_notes_judged: bool,
}

pub struct Rating {
    pub grade: Grade,
    pub grade_reasons: Vec<String>,
    pub risk: Risk,
}

impl Assessment {
    /// A grade counts all that the rules report in a file, `at_head` or `at_base`, while the
    /// `findings` of a change are only those that it brought.
    pub fn new(
        code: &Codebase,
        mut findings: Triaged,
        mut leads: Vec<Lead>,
        at_head: &[Finding],
        at_base: &[Finding],
    ) -> Self {
        let (index, thresholds) = (code.index(), &code.conventions.settings.thresholds);
        let (at_head, at_base) = (warnings_by_file(at_head), warnings_by_file(at_base));
        findings.kept.sort_by(|a, b| a.file.cmp(&b.file));
        leads.sort_by(|a, b| (&a.finding.file, a.finding.line).cmp(&(&b.finding.file, b.finding.line)));
        let rate = |file: usize| {
            let facts = &index.files[file];
            let (grade, grade_reasons) = grade(facts, at_head.get(&*facts.path).copied().unwrap_or(0), thresholds);
            let risk = if code.in_scope[file] { risk(code, file, &findings.kept, &leads) } else { Risk::default() };
            Rating { grade, grade_reasons, risk }
        };
        let ratings: Vec<Rating> = (0..index.files.len()).into_par_iter().map(rate).collect();
        let risks: Vec<&Risk> = ratings.iter().map(|rating| &rating.risk).collect();
        let (reading_order, mut seen) = (visits(index, &code.files_in_scope(), &risks), HashSet::new());
        let riskiest_first: Vec<usize> =
            reading_order.iter().map(|visit| visit.file).filter(|file| seen.insert(*file)).collect();

        let mut grades_before = HashMap::new();
        if let Some(change) = &code.change {
            for (file, before) in change.files.iter().filter_map(|file| Some((file, change.before(file)?))) {
                let warnings = at_base.get(&*before.path).copied().unwrap_or(0);
                grades_before.insert(file.path.clone(), grade(before, warnings, thresholds).0);
            }
        }
        Self {
            findings,
            leads,
            ratings,
            for_the_model: for_the_model(code, &riskiest_first),
            riskiest_first,
            reading_order,
            grades_before,
            said: Vec::new(),
            precedents: Vec::new(),
            are_notes_judged: false,
        }
    }

    pub fn findings_in(&self, path: &str) -> &[Finding] {
        run_of(&self.findings.kept, |finding| &*finding.file, path)
    }

    pub fn leads_in(&self, path: &str) -> &[Lead] {
        run_of(&self.leads, |lead| &*lead.finding.file, path)
    }
}

fn run_of<'a, T>(sorted: &'a [T], file: impl Fn(&T) -> &str, path: &str) -> &'a [T] {
    &sorted[sorted.partition_point(|own| file(own) < path)..sorted.partition_point(|own| file(own) <= path)]
}

fn risk(code: &Codebase, file: usize, findings: &[Finding], leads: &[Lead]) -> Risk {
    let path = &code.index().files[file].path;
    let warnings = run_of(findings, |found| &*found.file, path).iter().filter(|found| found.severity > Severity::Info);
    let remarks = Remarks {
        warnings: warnings.map(|found| found.line).collect(),
        leads: run_of(leads, |lead| &*lead.finding.file, path).iter().map(|lead| lead.finding.line).collect(),
    };
    Risk::of(&code.program, file, code.history.get(path).copied().unwrap_or_default(), &remarks)
}

fn for_the_model(code: &Codebase, riskiest_first: &[usize]) -> Vec<String> {
    let index = code.index();
    let mut paths: Vec<String> = riskiest_first.iter().map(|file| index.files[*file].path.clone()).collect();
    let Some(change) = &code.change else { return paths };
    let others =
        change.files.iter().filter(|file| change.is_reviewed(&file.path) && index.position(&file.path).is_none());
    paths.extend(others.map(|file| file.path.clone()));
    paths.retain(|path| !change.withheld.contains(path));
    // What ships comes first, then what is deleted, then tests.
    paths.sort_by_cached_key(|path| (index.is_test_path(path), change.file(path).is_some_and(|file| file.is_deleted)));
    paths
}

fn warnings_by_file(findings: &[Finding]) -> HashMap<&str, usize> {
    let mut counts = HashMap::new();
    for finding in findings.iter().filter(|finding| finding.severity > Severity::Info && finding.question.is_none()) {
        *counts.entry(&*finding.file).or_default() += 1;
    }
    counts
}
