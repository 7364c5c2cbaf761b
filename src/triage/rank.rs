//! The order in which findings matter: by the harm that they can do.

use std::cmp::Reverse;

use crate::codebase::{Assessment, Codebase};
use crate::finding::{Finding, Reach, Severity};

/// How many calls may lie between an endpoint and a finding that it reaches.
const CALLS: usize = 4;

/// Notes where each finding lies, and gives their positions: the new before the known, the product before
/// tests and samples, open holes, those that the model `named` as the worst, then by severity, a shipped fault before other notes, and by reach.
pub fn worst_first(
    findings: &mut [Finding],
    named: &[(String, u32)],
    code: &Codebase,
    assessment: &Assessment,
) -> Vec<usize> {
    for found in findings.iter_mut() {
        let file = code.index().position(&found.file);
        found.is_aside = file.is_some_and(|file| code.index().is_test(file) || code.index().is_sample(file));
        let is_grave = found.severity == Severity::Error || found.severity == Severity::Warning && found.is_security();
        found.reach = if is_grave && !found.is_aside { reach(found, code) } else { None };
    }
    let mut ranks = vec![0; code.in_scope.len()];
    for (rank, file) in (1..).zip(&assessment.riskiest_first) {
        ranks[*file] = rank;
    }
    let mut positions: Vec<usize> = (0..findings.len()).collect();
    positions.sort_by_cached_key(|position| {
        let found = &findings[*position];
        let is_a_hole = found.severity == Severity::Error && found.is_security() && found.dispute.is_none();
        let exposure = u8::from(found.is_a_flow) + u8::from(found.reach == Some(Reach::Anonymous));
        // A warning that anybody's request can bring about is as pressing as an error.
        let is_open = exposure == 2 && found.is_security() && found.dispute.is_none();
        (
            found.is_known(),
            found.is_aside,
            Reverse(if is_a_hole { exposure } else { 0 }),
            named.iter().position(|(path, line)| (path, *line) == (&found.file, found.line)).unwrap_or(usize::MAX),
            Reverse(if is_open { Severity::Error } else { found.severity }),
            Reverse(found.severity_in_a_change().min(Severity::Warning)),
            found.dispute.is_some(),
            !found.is_security(),
            Reverse(found.reach),
            !found.is_from_model(),
            code.index().position(&found.file).map_or(0, |file| ranks[file]),
        )
    });
    positions
}

/// Of a flow, that is the reach of where its data comes from.
fn reach(found: &Finding, code: &Codebase) -> Option<Reach> {
    let source = found.related.first().filter(|_| found.is_a_flow);
    let (path, line) = source.map_or((&found.file, found.line), |own| (&own.file, own.line));
    let file = code.index().entry(code.index().position(path)?, 0);
    let (place, app) = (file.subtree().rfind(|own| own.line() == line)?, &code.program.app);
    let anonymous = app.open_request_path(place, CALLS).map(|_| Reach::Anonymous);
    anonymous.or_else(|| app.request_path(place, CALLS).map(|_| Reach::SignedIn))
}
