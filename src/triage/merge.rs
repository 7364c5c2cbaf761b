//! One list from the findings of the rules, other tools and the model.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::agent::Ledger;
use crate::analysis::rules::Rule;
use crate::finding::wording::restates;
use crate::finding::{Dropped, Finding, Lead, Origin, Reason, Triaged};

/// A dispute is shown with the tool's finding, and never drops it.
pub fn note_disputes(findings: Vec<Finding>, ledger: &Ledger) -> Triaged {
    Triaged::one_by_one(findings, |finding| {
        finding.dispute = ledger.files.get(&finding.file).and_then(|file| file.disputes.get(&finding.line)).cloned();
        Ok(())
    })
}

/// A note is true of the code and often deliberate, so a model that has read the code may set it aside.
pub fn without_harmless_notes(findings: Vec<Finding>, ledger: &Ledger) -> Triaged {
    Triaged::one_by_one(findings, |found| {
        let is_harmless = ledger.files.get(&found.file).is_some_and(|file| file.harmless.contains(&found.line));
        if is_harmless && found.is_open_to_judgment() {
            Err("a note, which the model found harmless".into())
        } else {
            Ok(())
        }
    })
}

/// The model answers a lead with a finding on its line, or with a dispute that says why all is well.
/// Its own open suspicions are leads too.
pub fn unanswered(leads: &[Lead], ledger: &Ledger, dropped: &mut Vec<Dropped>) -> Vec<Lead> {
    let reported: HashSet<(&str, u32)> = ledger.findings().map(|found| (&*found.file, found.line)).collect();
    let mut open = Vec::new();
    for lead in leads {
        let Finding { file, line, .. } = &lead.finding;
        let answer = match ledger.files.get(file).and_then(|own| own.disputes.get(line)) {
            _ if reported.contains(&(file, *line)) => Some("a lead, on whose line the model has a finding".into()),
            why => why.map(|why| format!("a lead, which the model answered: {why}")),
        };
        match answer {
            Some(answer) => dropped.push(lead.finding.clone().dropped(&*answer)),
            None => open.push(lead.clone()),
        }
    }
    open.extend(ledger.leads());
    open.sort_by(|a, b| (&a.finding.file, a.finding.line).cmp(&(&b.finding.file, b.finding.line)));
    open
}

/// In file and line order. A finding gives way only to one of a more trusted finder on its line
/// that is about the same fault, and at least as grave.
pub fn merge(mut findings: Vec<Finding>) -> Triaged {
    fn order(found: &Finding) -> impl Ord + '_ {
        let trust = (found.is_from_model(), found.origin != Origin::Rule);
        (&found.file, found.line, trust, found.span.column, Reverse(found.severity), &found.rule)
    }
    findings.sort_by(|a, b| order(a).cmp(&order(b)));

    let (mut merged, mut trusted) = (Triaged::default(), 0..0);
    for finding in findings {
        // `trusted` are the line's findings before the first of this finder's.
        match merged.kept.last() {
            Some(last) if (&last.file, last.line) != (&finding.file, finding.line) => {
                trusted = merged.kept.len()..merged.kept.len()
            }
            Some(last) if last.origin != finding.origin => trusted.end = merged.kept.len(),
            _ => {}
        }
        let mut rivals = merged.kept[trusted.clone()].iter().filter(|earlier| earlier.origin != finding.origin);
        match rivals.find(|earlier| earlier.severity >= finding.severity && is_same_fault(earlier, &finding)) {
            Some(winner) => merged.dropped.push(finding.dropped(Reason::displaced_by(winner))),
            None => merged.kept.push(finding),
        }
    }
    merged
}

fn is_same_fault(tools: &Finding, other: &Finding) -> bool {
    let rule = Rule::find(&tools.rule);
    if other.is_from_model() {
        let explained = rule.map(|rule| format!("{} {}", rule.summary, rule.why)).unwrap_or_default();
        return restates(other, &format!("{} {} {explained}", tools.rule, tools.message));
    }
    tools.rule == other.rule || rule.is_some_and(|rule| rule.equivalents.contains(&other.rule.as_str()))
}
