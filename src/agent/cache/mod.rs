//! The ledger between runs: one small entry for each reviewed file, and one for the summary.
//!
//! An entry's name is a hash of all that it depends on, so nothing is ever out of date: it is just
//! not found. A file with findings also has an entry under its path alone, from which they are
//! carried over an edit.

mod entries;
mod store;

use std::collections::HashMap;

use rayon::prelude::*;

pub use entries::StoredFinding;
pub use store::Store;

use super::ledger::{FileLedger, Ledger, Refusal};
use super::prompts;
use super::shown::LONGEST_LINE;
use crate::analysis::catalog::all_rules;
use crate::codebase::{Assessment, Codebase};
use crate::finding::Finding;
use crate::text::digest;
use entries::{FileEntry, StoredDrop, SummaryEntry};

pub const FORMAT: &str = "ledger-5";

pub struct Cache {
    store: Store,
    /// For each file under review, the name of the entry for its very text.
    names: HashMap<String, String>,
    /// A hash of the command, model, prompts, rules, guidance and reviewed folder.
    this_folder: String,
    /// The names of the summary's entries: for this very code, and for whatever is in this folder.
    summary_names: [String; 2],
}

impl Cache {
    /// `setup` names what else a review depends on, such as the command and the model.
    pub fn new(store: Store, setup: &[&str], code: &Codebase, assessment: &Assessment) -> Self {
        let rules =
            format!("{:?} {:?}", all_rules().map(|rule| rule.id).collect::<Vec<_>>(), code.conventions.settings);
        let setup = digest(&[setup, &prompts::SOURCES, &[&rules]].concat());
        let mut uses: HashMap<&str, String> = HashMap::new();
        for used in code.change.iter().flat_map(|change| &change.remaining_uses) {
            let text = code.text(&used.file).unwrap_or_default();
            *uses.entry(&used.taken_from).or_default() +=
                &format!("{}:{} {}", used.file, used.line, text.line(used.line));
        }
        let name = |path: &String| {
            // The model is told not to repeat the rules, so what it says depends on them.
            let by_rules: Vec<u32> = assessment.findings_in(path).iter().map(|finding| finding.line).collect();
            let leads: Vec<&str> = assessment.leads_in(path).iter().map(|lead| &*lead.question).collect();
            let edits = code.changed_file(path).map(|file| (&file.edits, file.is_deleted));
            let around = format!("{by_rules:?} {leads:?} {edits:?} {:?}", uses.get(path.as_str()));
            (
                path.clone(),
                digest(&[&setup, path, code.text(path).unwrap_or_default().as_str(), &base(code, path), &around]),
            )
        };
        let names: HashMap<String, String> = assessment.for_the_model.par_iter().map(name).collect();
        let mut all: Vec<&str> = names.values().map(String::as_str).collect();
        all.sort_unstable();
        let this_folder = digest(&[&setup, &code.workspace.root.to_string_lossy()]);
        let summary_names = [digest(&[&setup, "summary", &digest(&all)]), digest(&[&this_folder, "summary"])];
        Self { store, names, this_folder, summary_names }
    }

    pub(super) fn load(&self, code: &Codebase) -> Ledger {
        let [exact, earlier] = &self.summary_names;
        let as_notes = || {
            let SummaryEntry { opinion, .. } = self.store.read(earlier)?;
            Some(SummaryEntry { notes: opinion.summary.iter().cloned().collect(), opinion, ..SummaryEntry::default() })
        };
        let SummaryEntry { opinion, notes, is_final, closed } =
            self.store.read(exact).or_else(as_notes).unwrap_or_default();
        let closed = closed.iter().map(StoredDrop::restore).collect();
        let mut ledger = Ledger { opinion, notes, opinion_is_final: is_final, closed, ..Ledger::default() };
        let mut paths: Vec<&String> = self.names.keys().collect();
        paths.sort();
        for path in paths {
            let (file, refused) = if let Some(entry) = self.store.read(&self.names[path]) {
                unchanged(entry, code, path)
            } else if let Some(entry) = self.store.read(&self.latest_name(path)) {
                edited(entry, code, path)
            } else {
                continue;
            };
            ledger.files.insert(path.clone(), file);
            for refused in refused {
                ledger.refuse(Refusal { refused: refused.restore(), unsettles: vec![path.clone()] });
            }
        }
        ledger.conduct.has_driven =
            ledger.files.values().any(|file| file.settled.lines.count() > 0) || ledger.findings().next().is_some();
        ledger
    }

    pub(super) fn save(&self, code: &Codebase, ledger: &mut Ledger) {
        let store_all = |findings: &[Finding]| findings.iter().map(StoredFinding::of).collect::<Vec<_>>();
        for path in std::mem::take(&mut ledger.unsaved) {
            let (Some(name), Some(file)) = (self.names.get(&path), ledger.files.get(&path)) else { continue };
            let refusals = ledger.refusals.iter().filter(|refusal| refusal.unsettles.contains(&path));
            let entry = FileEntry {
                base: base(code, &path),
                grounds: if file.findings.is_empty() { String::new() } else { grounds(code, &path) },
                settled: file.settled.clone(),
                findings: store_all(&file.findings),
                earlier: store_all(&file.earlier),
                outdated: store_all(&file.outdated),
                refused: refusals.map(|refusal| StoredDrop::of(&refusal.refused)).collect(),
                disputes: file.disputes.clone(),
                harmless: file.harmless.clone(),
                suspicions: file.suspicions.clone(),
            };
            self.store.write(name, &entry);
            if entry.findings.len() + entry.earlier.len() + entry.outdated.len() + entry.refused.len() > 0 {
                self.store.write(&self.latest_name(&path), &entry);
            } else {
                self.store.remove(&self.latest_name(&path));
            }
        }
        let (opinion, notes) = (ledger.opinion.clone(), ledger.notes.clone());
        let closed = ledger.closed.iter().map(StoredDrop::of).collect();
        let entry = SummaryEntry { opinion, notes, is_final: ledger.opinion_is_final, closed };
        for name in &self.summary_names {
            self.store.write(name, &entry);
        }
    }

    fn latest_name(&self, path: &str) -> String {
        digest(&[&self.this_folder, "latest", path])
    }
}

/// From the entry of the file's very text.
fn unchanged(entry: FileEntry, code: &Codebase, path: &str) -> (FileLedger, Vec<StoredDrop>) {
    let in_place = |stored: &[StoredFinding]| stored.iter().map(|found| found.on_line(found.line(), code)).collect();
    let mut file = FileLedger {
        findings: in_place(&entry.findings),
        earlier: in_place(&entry.earlier),
        outdated: entry.outdated.iter().map(StoredFinding::as_it_was).collect(),
        disputes: entry.disputes,
        harmless: entry.harmless,
        suspicions: entry.suspicions,
        ..FileLedger::default()
    };
    // Nobody can correct a refused finding without seeing the code again.
    if entry.refused.is_empty() {
        file.settled = entry.settled;
    }
    // A line that was clipped for lack of room may fit this time.
    for line in file.settled.clipped.clone().ranges().flatten() {
        if code.text(path).unwrap_or_default().line(line).chars().count() <= LONGEST_LINE {
            file.settled.lines.remove(&(line..=line));
            file.settled.clipped.remove(&(line..=line));
        }
    }
    if !file.findings.is_empty() && entry.grounds != grounds(code, path) {
        for finding in file.findings.iter().filter(|finding| finding.file == path) {
            let member = code.index().file(path).and_then(|facts| facts.member_at(finding.line));
            file.settled.lines.remove(&member.map_or(finding.line..=finding.line, |member| member.span()));
        }
        file.earlier.append(&mut file.findings);
    }
    (file.shown, file.read) = (file.settled.lines.clone(), file.settled.clone());
    (file, entry.refused)
}

/// From the entry of an earlier text of the file, of which no reading counts any more.
fn edited(mut entry: FileEntry, code: &Codebase, path: &str) -> (FileLedger, Vec<StoredDrop>) {
    // With another base it is another change, whose findings are not this one's to fix.
    let (mut file, is_same_work) = (FileLedger::default(), entry.base == base(code, path));
    let moot = entry.refused.extract_if(.., |refused| refused.finding.has_lost_its_line(code));
    entry.outdated.extend(moot.map(|refused| refused.finding));
    for found in entry.findings.into_iter().chain(entry.earlier) {
        let now = found.line_now(code).map(|line| found.on_line(line, code));
        match now.filter(|now| code.answering_for(&now.file, now.line) == Some(path)) {
            Some(now) => file.earlier.push(Finding { is_carried: true, ..now }),
            None => entry.outdated.push(found),
        }
    }
    if !is_same_work {
        return (file, Vec::new());
    }
    file.outdated = entry.outdated.iter().map(StoredFinding::as_it_was).collect();
    (file, entry.refused)
}

fn base(code: &Codebase, path: &str) -> String {
    digest(&[code.changed_file(path).map_or("", |file| &file.before)])
}

fn grounds(code: &Codebase, path: &str) -> String {
    let index = code.index();
    let used = index.position(path).map_or(&[][..], |file| &index.dependencies[file]);
    let texts: Vec<_> = used.iter().map(|used| code.text(&index.files[*used].path).unwrap_or_default()).collect();
    digest(&texts.iter().map(|text| text.as_str()).collect::<Vec<_>>())
}
