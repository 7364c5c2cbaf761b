//! From the measured code and the model's ledger to the one report.

use std::mem::take;

use tracing::Span;

use crate::agent::{Codebase, Ending, Ledger, MISQUOTED};
use crate::analysis::rules::Rule;
use crate::error::{Error, Result};
use crate::finding::{Finding, Skipped, give_fingerprints, merge};
use crate::model::{Session, mark_failed, record_usage};
use crate::report::{FileReport, Opinion, Report, Run, Style};
use crate::run::Stop;
use crate::text::{count, some_of};

/// What came of wanting a model.
pub enum Judgment {
    Declined,
    /// Why none was there.
    Absent(String),
    Given(Box<(Ledger, Run)>, Option<String>),
}

impl Judgment {
    /// Closes the run's span and its account. A model that never answered is a failure of the job.
    pub fn of(session: &Session, span: &Span, ledger: Ledger, ending: Ending) -> Result<Self> {
        let (usage, latencies) = (session.budget.usage(), take(&mut session.learnt().latencies));
        let stop_name = serde_json::to_value(ending.stop).unwrap_or_default();
        record_usage(span, usage);
        span.record("sterling.stop", stop_name.as_str());
        if !ending.is_complete {
            mark_failed(span, stop_name.as_str().unwrap_or_default());
        }
        if latencies.is_empty() && !ending.is_complete {
            let is_unasked = session.budget.requests() == 0;
            match (ending.stop, &ending.error) {
                (_, Some(error)) => {
                    return Err(Error::failed(format!("{} did not answer: {error}", session.model.name())));
                }
                (Stop::TokenBudget, _) if is_unasked => {
                    return Err(Error::usage(
                        "the token budget is too small for even one request: raise --token-budget",
                    ));
                }
                (Stop::ContextWindow, _) => {
                    return Err(Error::failed(format!(
                        "a window of {} is too small: a review needs 4,096",
                        count(session.window(), "token")
                    )));
                }
                _ => {}
            }
        }
        let cost = session.price.map(|price| {
            let input = (usage.input - usage.cached) as f64 * price.input
                + usage.cached as f64 * price.cached_input.unwrap_or(price.input);
            (input + usage.output as f64 * price.output) / 1e6
        });
        let run = Run {
            model: session.model.name(),
            stop: ending.stop,
            complete: ending.is_complete,
            iterations: session.budget.requests(),
            input_tokens: usage.input,
            output_tokens: usage.output,
            cached_tokens: usage.cached,
            tokens_estimated: usage.estimated,
            cost,
            files_read: 0,
            lines_read: 0,
            lines_total: 0,
            tool_calls: ledger.calls,
            invalid_tool_calls: ledger.bad_calls,
            latencies,
            opening_tokens: session.learnt().opening_tokens,
            added_anything: ledger.has_grown,
        };
        Ok(Self::Given(Box::new((ledger, run)), ending.error))
    }
}

/// `judgment` is unset when no model was to be asked. The report takes the findings and members out of `code`.
pub fn report(code: &mut Codebase, judgment: Option<Judgment>) -> Report {
    let mut notices: Vec<String> = Vec::new();
    let (mut ledger, mut run, error) = match judgment {
        Some(Judgment::Given(given, error)) => (given.0, Some(given.1), error),
        other => {
            notices.extend(other.map(|judgment| without_model(&judgment)));
            (Ledger::default(), None, None)
        }
    };

    let mut change = code.change.as_ref().map(|change| change.report.clone());
    // Of the skipped files, a change answers only for its own.
    let skipped = change.as_ref().map_or(&code.skipped, |change| &change.not_reviewed).clone();
    let (mut files, mut razor_files) = (Vec::new(), Vec::new());
    let mut ranks: Vec<(usize, usize)> = code.reading_order().into_iter().zip(1..).collect();
    ranks.sort_unstable();
    for (file, rank) in ranks {
        let (is_test, (read, total)) = (code.index.is_test(file), ledger.progress(code, file));
        if let Some(run) = &mut run {
            run.files_read += usize::from(read > 0);
            run.lines_read += u64::from(read);
            run.lines_total += u64::from(total);
        }
        let path = &code.index.files[file].path;
        let changed = change.as_ref().and_then(|change| change.files.iter().find(|changed| changed.path == *path));
        let earlier_grade = changed.and_then(|changed| changed.grade_before);
        let is_withheld = code.change.as_ref().is_some_and(|change| change.withheld.contains(path));
        if let Some(change) = change.as_mut().filter(|_| (run.is_some() || is_withheld) && read < total) {
            change.unread.push(path.clone());
            let reason = match is_withheld {
                true => "new, long and marked as generated: the rules checked it, and the model did not".into(),
                false => format!("the rules checked it, but the model saw {read} of {}", count(total, "changed line")),
            };
            change.not_reviewed.push(Skipped::on_purpose(path, reason));
        }
        let (facts, view) = (&mut code.index.files[file], &code.views[file]);
        (if facts.is_razor { &mut razor_files } else { &mut files }).push(FileReport {
            path: facts.path.clone(),
            lines: facts.lines,
            grade: view.grade,
            grade_reasons: view.grade_reasons.clone(),
            counts: facts.counts,
            fan_in: code.index.dependents[file].len(),
            fan_out: code.index.dependencies[file].len(),
            is_test,
            rank,
            notes: take(&mut facts.notes),
            lines_read: run.as_ref().map(|_| read),
            earlier_grade,
            members: take(&mut facts.members),
            conditional_members: take(&mut facts.conditional_members),
        });
    }
    notices.extend(run.as_ref().and_then(|run| about_the_run(run, error)));
    notices.extend(unverified(&ledger));
    notices.append(&mut code.notices);
    let failures = skipped.iter().filter(|skipped| skipped.failed).count();
    notices.extend((failures > 0).then(|| {
        format!("{} could not be analysed, so this report says nothing about that code.", count(failures, "file"))
    }));

    for finding in &mut code.findings {
        finding.dispute = ledger.files.get(&finding.file).and_then(|file| file.disputes.get(&finding.line)).cloned();
    }
    code.findings.extend(ledger.findings().cloned());
    code.dropped.append(&mut ledger.dropped);
    let mut findings = merge(take(&mut code.findings), say_the_same, &mut code.dropped);
    // What a change inherits comes first, so that a copy of it does not take its fingerprint.
    give_fingerprints(code.change.iter_mut().flat_map(|change| &mut change.inherited).chain(&mut findings));
    code.dropped.sort();
    code.dropped.dedup();
    // Notes from the middle of a review are no verdict on the whole.
    let opinion = if run.as_ref().is_some_and(|run| run.complete) { ledger.opinion } else { Opinion::default() };
    Report {
        version: 1,
        notices,
        files,
        razor_files,
        findings,
        dropped: take(&mut code.dropped),
        skipped,
        design: take(&mut code.design),
        change,
        baseline: None,
        gate: None,
        opinion,
        run,
        style: Style::default(),
    }
}

fn say_the_same(first: &Finding, second: &Finding) -> bool {
    first.rule == second.rule
        || Rule::find(&first.rule).is_some_and(|rule| rule.equivalents.contains(&second.rule.as_str()))
}

/// A model whose findings all failed the check did not call the code clean.
fn unverified(ledger: &Ledger) -> Option<String> {
    let places: Vec<String> = ledger
        .dropped
        .iter()
        .filter(|dropped| dropped.reason == MISQUOTED)
        .map(|dropped| format!("{}:{}", dropped.file, dropped.line))
        .collect();
    (!places.is_empty() && ledger.findings().next().is_none()).then(|| {
        format!(
            "The model did not call this code clean: {} left out for misquoting it ({}).",
            count(places.len(), "finding") + if places.len() == 1 { " was" } else { " were" },
            some_of(&places, 3)
        )
    })
}

fn without_model(judgment: &Judgment) -> String {
    let lead = "No model reviewed this code: these are measurements and rule findings only.";
    match judgment {
        Judgment::Absent(why) => {
            format!(
                "{lead} To add one, load a model in LM Studio, or pass `--endpoint URL`, `--config-key ollama` or `--local`. ({why})"
            )
        }
        _ => lead.into(),
    }
}

fn about_the_run(run: &Run, error: Option<String>) -> Option<String> {
    let unread = if run.lines_read < run.lines_total {
        " Code that it did not read was only measured, and is not cleared."
    } else {
        ""
    };
    if !run.complete {
        let error = error.map(|error| format!(" ({error})")).unwrap_or_default();
        Some(format!(
            "This review is incomplete: {}{error}, and the model gave no final report. All that it found until then is here.{unread}",
            run.stop
        ))
    } else if run.lines_read == 0 && run.lines_total > 0 {
        Some("The model ended the review without reading any code, so its silence clears nothing.".into())
    } else {
        (run.stop != Stop::Finished && !unread.is_empty())
            .then(|| format!("The model was asked to wrap up, because {}.{unread}", run.stop))
    }
}
