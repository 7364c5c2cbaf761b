//! What only all files together show: the rules' findings, facts about design, and each file's risk.

pub mod design;
mod duplicates;
pub mod escapes;
pub mod related;
pub mod risk;
pub mod roads;
pub mod rules;

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::app::App;
use super::measure::Measured;
use super::rules::{Candidate, Effort, FILE_RULES, Found, Search};
use super::semantics::{FileFacts, Index};
use crate::finding::{Finding, RelatedPlace, Severity, Triaged};
use crate::workspace::projects::Project;
use rules::PROGRAM_RULES;

/// A measured file that several programs can hold.
#[derive(Clone)]
pub struct SharedFile {
    pub facts: Arc<FileFacts>,
    candidates: Arc<[Candidate]>,
}

impl From<Measured> for SharedFile {
    fn from(file: Measured) -> Self {
        Self { facts: file.facts.into(), candidates: file.candidates.into() }
    }
}

#[derive(Default)]
pub struct Program {
    pub index: Index,
    pub app: App,
    /// For each file of the index.
    candidates: Vec<Arc<[Candidate]>>,
}

impl Program {
    pub fn new(mut files: Vec<SharedFile>, projects: Vec<Project>) -> Self {
        files.sort_unstable_by(|a, b| a.facts.path.cmp(&b.facts.path));
        let (facts, candidates) = files.into_iter().map(|file| (file.facts, file.candidates)).unzip();
        let index = Index::new(facts, projects);
        Self { app: App::of(&index), index, candidates }
    }

    /// The same program with other texts in some of its files.
    pub fn with(&self, edited: Vec<Measured>) -> Self {
        let shared = self.index.files.iter().cloned().zip(self.candidates.iter().cloned());
        let mut files: Vec<SharedFile> = shared.map(|(facts, candidates)| SharedFile { facts, candidates }).collect();
        for mut file in edited {
            if let Some(position) = self.index.position(&file.facts.path) {
                // The settings and a change's past have a say in these, and an edit has none.
                file.facts.traits = files[position].facts.traits;
                files[position] = file.into();
            }
        }
        Self::new(files, self.index.projects.clone())
    }

    /// What the rules find, and what they see and hold back, in file and line order. A fault is
    /// reported where it is made, which need not be the file in which the search for it starts.
    ///
    /// The searches start from the map and in the files that get an effort. Those files whose search gave a finding come back too.
    pub fn findings_from(&self, effort_in: impl Fn(&str) -> Option<Effort> + Sync) -> (Triaged, FxHashSet<&str>) {
        let from_the_map = PROGRAM_RULES.par_iter().map(|rule| {
            let mut found = Found::new(&self.app, rule);
            if let Search::Map(search) = rule.search {
                search(&self.index, &mut found);
            }
            ("", found.findings)
        });
        let files = self.index.files.par_iter().with_max_len(8).enumerate();
        let from_files =
            files.filter_map(|(file, facts)| Some((&*facts.path, self.starting_in(file, effort_in(&facts.path)?))));
        let all: Vec<(&str, Triaged)> = from_files.chain(from_the_map).collect();
        let starts = all.iter().filter(|(_, found)| !found.kept.is_empty()).map(|(path, _)| *path).collect();
        (in_order(all.into_iter().fold(Triaged::default(), |all, (_, found)| all.and(found))), starts)
    }

    fn starting_in(&self, file: usize, effort: Effort) -> Triaged {
        let mut found = Found { effort, ..Found::new(&self.app, &FILE_RULES[0]) };
        self.candidates[file].iter().for_each(|candidate| candidate.decide(&self.index, file, &mut found));
        if !self.index.is_test(file) {
            rules::check(self.index.entry(file, 0), &mut found);
        }
        if effort == Effort::ForFindings {
            let can_warn = |own: &Finding| own.question.is_none() && own.severity_in_a_change() > Severity::Info;
            found.findings.kept.retain(|own| own.is_a_flow || can_warn(own));
        }
        found.findings
    }
}

fn in_order(mut all: Triaged) -> Triaged {
    all.kept.sort_by(|a, b| {
        (&a.file, a.line, &a.rule, a.question.is_some()).cmp(&(&b.file, b.line, &b.rule, b.question.is_some()))
    });
    all.kept.dedup_by(|a, b| (&a.file, a.line, &a.rule, a.span.column) == (&b.file, b.line, &b.rule, b.span.column));
    all.then(one_lead_for_each_source)
}

/// One answer settles all leads about one piece of data, so the first names the places of the others.
fn one_lead_for_each_source(found: Vec<Finding>) -> Triaged {
    let sure = found.iter().filter(|own| own.is_a_flow && own.question.is_none());
    let on_a_sure_flow: FxHashSet<_> =
        sure.flat_map(|own| own.related.iter().map(|step| (own.rule.clone(), step.file.clone(), step.line))).collect();
    let (mut triaged, mut first_about) = (Triaged::default(), FxHashMap::<_, usize>::default());
    for own in found {
        let Some(source) = own.related.first().filter(|_| own.is_a_flow && own.question.is_some()) else {
            triaged.kept.push(own);
            continue;
        };
        if on_a_sure_flow.contains(&(own.rule.clone(), own.file.clone(), own.line)) {
            triaged.dropped.push(own.dropped("it is a step of a finding's flow"));
            continue;
        }
        let first =
            *first_about.entry((own.rule.clone(), source.file.clone(), source.line)).or_insert(triaged.kept.len());
        match triaged.kept.get_mut(first) {
            Some(first) => {
                let note = "the same data gets here too".into();
                first.related.push(RelatedPlace { file: own.file.clone(), line: own.line, note });
                triaged.dropped.push(own.dropped("a lead about the same data comes first"));
            }
            None => triaged.kept.push(own),
        }
    }
    triaged
}
