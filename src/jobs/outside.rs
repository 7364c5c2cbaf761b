//! Findings of tools other than the built-in rules: the compiler, and imported logs.

use std::time::Duration;

use super::Request;
use super::compare::anchor;
use super::import::Imported;
use super::policy::Policy;
use crate::agent::Codebase;
use crate::analysis::rules::Rule;
use crate::analysis::secrets;
use crate::finding::{Dropped, Finding};
use crate::roslyn::{self, Sdk};

const ROSLYN_TIME: Duration = Duration::from_secs(900);

/// What the compiler finds, and a notice if it did not get to the end.
pub async fn compile(
    sdk: &Sdk,
    code: &Codebase,
    request: &Request,
    left: Option<Duration>,
) -> (Vec<Imported>, Option<String>) {
    let job = roslyn::Job {
        workspace: &code.workspace,
        index: &code.index,
        files: &code.reading_order(),
        symbols: &request.scope.define,
    };
    let mut found = Vec::new();
    let work = tokio::time::timeout(left.unwrap_or(ROSLYN_TIME), roslyn::diagnose(sdk, &job, &mut found));
    let failure = match request.cancel.run_until_cancelled(work).await {
        Some(Ok(result)) => result.err().map(|error| error.to_string()),
        Some(Err(_)) => Some("it ran out of time".into()),
        None => Some("it was interrupted".into()),
    };
    let notice = failure.map(|why| format!("Roslyn did not finish, so some of its findings may be missing: {why}."));
    (found.into_iter().map(|finding| (finding, false)).collect(), notice)
}

/// Holds them to what the rules' findings are held to: scope, suppressions and the diff.
pub fn admit(code: &mut Codebase, found: Vec<Imported>) {
    let policy = Policy::of(code);
    let verdicts: Vec<_> =
        found.into_iter().map(|(finding, is_suppressed)| check(code, &policy, finding, is_suppressed)).collect();
    for verdict in verdicts {
        // A project with several target frameworks logs each result once for each.
        let is_repeat = |new: &Finding| {
            code.findings_in(&new.file).any(|old| {
                (old.line, &old.rule, &old.message) == (new.line, &new.rule, &new.message) && old.source == new.source
            })
        };
        match verdict {
            Ok(finding) if is_repeat(&finding) => {}
            Ok(finding) => code.findings.push(finding),
            Err(dropped) => code.dropped.push(dropped),
        }
    }
}

fn check(code: &Codebase, policy: &Policy<'_>, mut finding: Finding, is_suppressed: bool) -> Result<Finding, Dropped> {
    finding.message = secrets::mask(&finding.message).into();
    let file = code.index.position(&finding.file).filter(|file| code.views[*file].in_scope);
    let file = file.ok_or_else(|| finding.dropped("the file is not under review"))?;
    if finding.line > code.index.files[file].lines.max(1) {
        return Err(finding.dropped("the file has no such line"));
    }
    // A rule points at the telling word, and a compiler at the whole expression.
    let is_twin = |rule: &str, line: u32| {
        (finding.line..=finding.end_line.max(finding.line)).contains(&line)
            && Rule::find(rule).is_some_and(|rule| rule.equivalents.contains(&finding.rule.as_str()))
    };
    let twin = code.findings_in(&finding.file).find(|own| is_twin(&own.rule, own.line));
    if let Some(twin) = twin {
        return Err(finding.displaced_by(twin));
    }
    let mut dropped_twins = code.dropped.iter().filter(|own| own.file == finding.file);
    if let Some(twin) = dropped_twins.find(|own| own.rule.as_ref().is_some_and(|rule| is_twin(rule, own.line))) {
        return Err(finding.dropped(&twin.reason));
    }

    code.quote(&mut finding);
    finding.identify(&finding.evidence.clone());
    let (id, message) = (finding.rule.clone(), finding.message.clone());
    let finding = policy.apply(file, finding, &[&id])?;
    // The policy adds to the message when the suppression is one that the change brought.
    if is_suppressed && finding.message == message {
        return Err(finding.dropped(format!("suppressed in the log of {}", finding.source)));
    }
    anchor(code, finding, None)
}
