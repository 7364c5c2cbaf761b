//! What a new conversation is told of the earlier ones.

use std::cmp::Reverse;
use std::collections::HashMap;

use minijinja::context;

use super::ledger::{Ledger, Refusal};
use super::prompts::{say, within};
use crate::codebase::{Assessment, Codebase};
use crate::finding::{Finding, Severity};
use crate::model::{Room, weight};
use crate::text::{clip, printable};

/// The most that the list of all findings weighs, and what one entry of it does.
const ALL_FINDINGS: u64 = 14_000;
const FINDING: u64 = 110;
/// More of one rule's findings tell nothing new.
const OF_ONE_RULE: usize = 8;

/// The model's notes, the newest that fit, and the gravest of its findings. It needs those `at_length` to tell a new one from them.
pub fn so_far(ledger: &Ledger, at_length: bool, room: u64) -> String {
    let mut top: Vec<&Finding> = ledger.files.values().flat_map(|file| &file.findings).collect();
    top.sort_by_key(|finding| Reverse(finding.severity));
    let (mut left, length) = if at_length { (Room(room), 500) } else { (Room(room / 2), 200) };
    let top: Vec<String> = top.into_iter().map(|own| in_short(own, length)).take_while(|own| left.take(own)).collect();
    let (notes, older) = notes(ledger, room / 2);
    say("so_far", context! { top, findings => ledger.findings().count(), notes, older })
}

/// Where each finding is shown beside its line, the notes are enough.
pub fn notes_alone(ledger: &Ledger, room: u64) -> String {
    let (notes, older) = notes(ledger, room);
    say("notes", context! { notes, older })
}

fn notes(ledger: &Ledger, room: u64) -> (Vec<String>, usize) {
    let newest_first = ledger.notes.iter().rev().map(|note| printable(&clip(note, 2 * room as usize)));
    let mut notes = within(newest_first, room);
    notes.reverse();
    let older = ledger.notes.len() - notes.len();
    (notes, older)
}

/// The findings that wait for the model's word: an earlier run's in the files `in_view`, and the refused of `files`.
pub fn open_findings(ledger: &Ledger, in_view: &[String], files: &[String], room: u64) -> String {
    let earlier = in_view.iter().filter_map(|path| ledger.files.get(path)).flat_map(|file| {
        let outdated = file.outdated.iter().map(|finding| format!("{} (its line has changed)", in_short(finding, 200)));
        file.earlier.iter().map(|finding| in_short(finding, 200)).chain(outdated)
    });
    let refusals = ledger.refusals.iter().filter(|refusal| refusal.unsettles.iter().any(|path| files.contains(path)));
    let refused = refusals.map(|Refusal { refused, .. }| {
        printable(&format!("{} (refused: {})", in_short(&refused.finding, 200), refused.reason))
    });
    say("open_findings", context! { earlier => within(earlier, room / 2), refused => within(refused, room / 2) })
}

/// About what [`all_findings`] weighs when it has all the room that it wants.
pub fn weight_of_all(ledger: &Ledger, assessment: &Assessment) -> u64 {
    let findings = (ledger.findings().count()
        + assessment.findings.kept.iter().filter(|own| own.severity > Severity::Info).count())
        as u64;
    (findings * FINDING + ledger.notes.iter().map(|note| weight(note)).sum::<u64>()).min(ALL_FINDINGS)
}

/// The model's findings and the rules', with its notes, for the summary. Tells whether all of them fit.
pub fn all_findings(code: &Codebase, assessment: &Assessment, ledger: &Ledger, room: u64) -> (String, bool) {
    let mut by_tools: Vec<&Finding> =
        assessment.findings.kept.iter().filter(|own| own.severity > Severity::Info).collect();
    by_tools.sort_by_cached_key(|own| (code.index().is_test_path(&own.file), Reverse(own.severity)));
    let total = ledger.findings().count() + by_tools.len();
    let mut listed: HashMap<&str, usize> = HashMap::new();
    by_tools.retain(|own| *listed.entry(&own.rule).and_modify(|earlier| *earlier += 1).or_insert(0) < OF_ONE_RULE);
    let mut all: Vec<&Finding> = ledger.findings().chain(by_tools).collect();
    all.sort_by_key(|own| Reverse(own.severity));

    let room = room.min(ALL_FINDINGS);
    let (notes, older) = notes(ledger, room / 4);
    let mut left = Room(room.saturating_sub(notes.iter().map(|note| weight(note)).sum()));
    // Shorter entries are better than fewer.
    let length = (3 * left.0 / all.len().max(1) as u64).saturating_sub(110).clamp(70, 240) as usize;
    let entries: Vec<String> = all.iter().map(|own| in_short(own, length)).take_while(|own| left.take(own)).collect();
    let (is_whole, unlisted) = (entries.len() == all.len(), total - entries.len());
    (say("all_findings", context! { entries, unlisted, notes, older }), is_whole)
}

fn in_short(finding: &Finding, length: usize) -> String {
    let Finding { file, line, severity, rule, message, .. } = finding;
    let source = if finding.is_from_model() { String::new() } else { format!(" (rule {rule})") };
    printable(&format!("{file}:{line} {severity}{source}: {}", clip(message, length)))
}
