//! What a reader must know before trusting the rest. What was not reviewed comes first.

use std::collections::BTreeMap;

use crate::agent::{Guidance, ModelPart, Review};
use crate::codebase::{Change, Codebase, DOCUMENTATION};
use crate::run::Stop;
use crate::text::{count, some_of};
use crate::triage::{Coverage, Look};

const NO_MODEL: &str = "No model reviewed this code: these are measurements and rule findings only.";

pub fn all(code: &Codebase, model: &ModelPart, coverage: &Coverage, about_the_tools: Vec<String>) -> Vec<String> {
    let mut notices = Vec::new();
    let missed: Vec<String> = coverage.missed_by_tools().map(|(path, reason)| format!("{path} ({reason})")).collect();
    if !missed.is_empty() {
        notices.push(format!(
            "{} could not be analysed in full, so this report does not clear that code: {}. A gate fails on it unless it is excluded.",
            count(missed.len(), "file"),
            some_of(&missed, 3)
        ));
    }
    match model {
        ModelPart::NotNeeded => {}
        ModelPart::Declined => notices.push(NO_MODEL.into()),
        ModelPart::Absent(why) => notices.push(format!(
            "{NO_MODEL} To add one, load a model in LM Studio, or pass `--endpoint URL`, `--config-key ollama` or `--local`. ({why})"
        )),
        ModelPart::Reviewed(review) => {
            notices.extend(match &review.guidance {
                Some(guidance) => Some(about_the_questions(review, guidance)),
                None => about_the_reading(review, coverage),
            });
            notices.extend(about_refusals(review));
            notices.extend(review.notice.clone());
        }
    }
    if let Some(change) = &code.change {
        notices.extend(about_what_nothing_looked_at(coverage));
        notices.extend(about_forms(change, coverage));
        notices.extend(change.caveats.clone());
    }
    notices.extend(about_the_tools);
    notices
}

/// What is left out of the designer files that a model has read.
fn about_forms(change: &Change, coverage: &Coverage) -> Option<String> {
    let read = change.forms.keys().filter(|path| coverage.files.get(*path).is_some_and(|file| file.read > 0));
    let names = some_of(read, 3);
    (!names.is_empty()).then(|| format!("Not reviewed in {names}: positions, sizes and the order of statements."))
}

fn about_the_reading(Review { ending, .. }: &Review, coverage: &Coverage) -> Option<String> {
    let missed: Vec<&str> = coverage.missed_by_model().map(|(path, _)| path).collect();
    let unread = match missed.len() {
        0 => String::new(),
        number => format!(
            " It clears nothing in the {} that it did not review in full: {}.",
            count(number, "file"),
            some_of(&missed, 3)
        ),
    };
    let lead = if !ending.is_complete {
        let error = ending.error.as_ref().map(|error| format!(" ({error})")).unwrap_or_default();
        format!(
            "This review is incomplete: {}{error}, and the model gave no final report. All that it found until then is here.",
            ending.stop
        )
    } else if missed.is_empty() {
        return None;
    } else if coverage.files.values().all(|file| file.read == 0) {
        return Some("The model ended the review without reading any code, so its silence clears nothing.".into());
    } else if ending.stop == Stop::Finished {
        "The model ended the review itself.".into()
    } else {
        format!("The model was asked to wrap up, because {}.", ending.stop)
    };
    Some(lead + &unread)
}

fn about_the_questions(
    Review { ending, .. }: &Review,
    Guidance { reason, questions, answered, .. }: &Guidance,
) -> String {
    let left = count(questions - answered, "question");
    let error = ending.error.as_ref().map(|error| format!(" ({error})")).unwrap_or_default();
    let why = match ending.stop {
        Stop::NoProgress => "its answers could not be read".into(),
        stop => format!("{stop}{error}"),
    };
    let rest = match ending.stop {
        _ if !ending.is_complete && *questions == 0 => format!(" This review is incomplete: {why}."),
        _ if !ending.is_complete => format!(" This review is incomplete: {why}, which leaves {left}."),
        _ if *questions == 0 => " Sterling had no question about this code, so no model judged any of it.".into(),
        _ if questions == answered => String::new(),
        Stop::Finished => format!(" It gave no readable answer to {left}."),
        _ => format!(" With {left} left, {why}; the next run with this cache goes on from there."),
    };
    format!(
        "This was a guided review, because {reason}. The model judged narrow questions about excerpts and read no \
         file in full, so its silence clears nothing.{rest}"
    )
}

fn about_refusals(Review { ledger, .. }: &Review) -> Option<String> {
    let refused = ledger.refusals.iter().map(|refusal| &refusal.refused);
    let places: Vec<String> = refused
        .map(|own| format!("{}:{} ({}; {})", own.finding.file, own.finding.line, own.finding.severity, own.reason))
        .collect();
    (!places.is_empty()).then(|| {
        format!(
            "The model did not call this code clean: it left {} uncorrected, at {}. The JSON format has the text under `dropped`.",
            count(places.len(), "refused finding"),
            some_of(&places, 3)
        )
    })
}

/// One notice for each reason, other than those that have one already.
fn about_what_nothing_looked_at(coverage: &Coverage) -> Vec<String> {
    let mut by_reason: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (path, file) in coverage.files.iter().filter(|(_, file)| !file.was_looked_at()) {
        let is_told =
            matches!(file.rules, Look::Missed(_)) || (coverage.had_a_model && matches!(file.model, Look::Missed(_)));
        if let Some(reason) = file.reason(coverage.had_a_model).filter(|reason| !is_told && reason != DOCUMENTATION) {
            by_reason.entry(reason).or_default().push(path);
        }
    }
    let notice = |(reason, paths): (String, Vec<&str>)| {
        format!("Not reviewed: {} ({reason}): {}.", count(paths.len(), "changed file"), some_of(&paths, 3))
    };
    by_reason.into_iter().map(notice).collect()
}
