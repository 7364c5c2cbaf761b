//! Code checks the model: a finding exists only where its quote is, on a line that the model saw.

use std::ops::RangeInclusive;

use crate::codebase::{Codebase, Lines};
use crate::finding::{Finding, Reason};
use crate::text::squeeze;

/// How far from its stated line a quote may be found.
const NEARBY: u32 = 6;

/// Moves the finding to the line of its quote and ties it to the code there, or says why it cannot
/// stand. Returns the file under review that answers for it.
pub fn ground(finding: &mut Finding, code: &Codebase, shown: &Lines) -> Result<String, Reason> {
    let uses_what_went =
        code.change.iter().flat_map(|change| &change.remaining_uses).any(|used| used.file == finding.file);
    let text = code.text(&finding.file).ok().filter(|_| code.is_in_scope(&finding.file) || uses_what_went);
    let text = text.ok_or("the file is not under review")?;
    let lines: Vec<&str> = text.as_str().split('\n').collect();
    let quotes = [squeeze(&finding.evidence), squeeze(&without_margins(&finding.evidence))];

    let mut nearby: Vec<u32> =
        (finding.line.saturating_sub(NEARBY).max(1)..=finding.line.saturating_add(NEARBY)).collect();
    nearby.sort_by_key(|line| line.abs_diff(finding.line));
    let spans = nearby.into_iter().filter_map(|line| {
        let rest = lines.get(line as usize - 1..)?;
        Some(line..=line + quotes.iter().find_map(|quote| quoted_lines(quote, rest))? - 1)
    });
    // Within a quote of several lines, the stated line has the first claim.
    let stated = finding.line;
    let mut places: Vec<u32> =
        spans.flat_map(|span| Some(stated).filter(|line| span.contains(line)).into_iter().chain(span)).collect();
    places.extend(after_removed_code(finding, code, &quotes));
    let mut narrow = |keeps: &dyn Fn(u32) -> bool, reason: &'static str| {
        places.retain(|line| keeps(*line));
        places.first().copied().ok_or(reason)
    };
    narrow(&|_| true, "the evidence is not on or near that line")?;
    narrow(&|line| shown.contains(line), "the model was not shown that line")?;
    finding.line =
        narrow(&|line| code.answering_for(&finding.file, line).is_some(), "the change did not touch that line")?;

    code.quote(finding);
    finding.identify(&finding.evidence.clone());
    Ok(code.answering_for(&finding.file, finding.line).unwrap_or(&finding.file).into())
}

/// The line that stands for a nearby deletion whose code is quoted. That line may be blank, and have nothing to quote.
fn after_removed_code(finding: &Finding, code: &Codebase, quotes: &[String]) -> Option<u32> {
    let file = code.changed_file(&finding.file).filter(|own| !own.is_deleted)?;
    let before: Vec<&str> = file.before.lines().collect();
    let is_quoted = |old: u32| {
        let rest = before.get(old as usize - 1..).unwrap_or_default();
        quotes.iter().any(|quote| quoted_lines(quote, rest).is_some())
    };
    // What a designer writes in a statement's place has mostly nothing to do with it.
    let (is_a_form, text) = (code.form(&file.path).is_some(), code.text(&file.path).ok()?);
    let deletions =
        file.edits.iter().filter(|edit| is_a_form || edit.new.clone().all(|line| text.line(line).trim().is_empty()));
    let mut nearby = deletions
        .map(|edit| (*file.touched_by(edit).start(), edit))
        .filter(|(line, _)| line.abs_diff(finding.line) <= NEARBY);
    nearby.find(|(_, edit)| edit.old.clone().any(is_quoted)).map(|(line, _)| line)
}

/// For a line that a change leaves alone, in a file that it does not.
pub fn nearest_changed_line(path: &str, line: u32, code: &Codebase) -> Option<u32> {
    let file = code.changed_file(path).filter(|own| !own.is_deleted && !own.touches(line))?;
    let nearest_of = |lines: RangeInclusive<u32>| line.min(*lines.end()).max(*lines.start());
    file.touched().map(nearest_of).min_by_key(|own| own.abs_diff(line))
}

/// Whether its quote is nowhere in its file, which is worse than a wrong line.
pub fn is_invented(finding: &Finding, code: &Codebase) -> bool {
    let text = squeeze(code.text(&finding.file).unwrap_or_default().as_str());
    !text.contains(&squeeze(&without_margins(&finding.evidence)))
}

/// How many lines the quote takes, if it starts on the first of these.
fn quoted_lines(quote: &str, lines: &[&str]) -> Option<u32> {
    let mut code = squeeze(lines.first()?);
    let first_length = code.len();
    // A brace or a keyword could be found anywhere, so it counts only as a whole line.
    let is_an_expression = quote.len() == 3
        && quote.starts_with(char::is_alphanumeric)
        && quote.contains(['+', '-', '*', '/', '<', '>', '=']);
    if quote.is_empty() || (quote.len() < 4 && quote != code && !is_an_expression) {
        return None;
    }
    for (taken, line) in (1..=40).zip(lines[1..].iter().chain([&""])) {
        if code.find(quote).is_some_and(|start| start < first_length) {
            return Some(taken);
        }
        code += &squeeze(line);
    }
    None
}

/// Models often copy the line number and diff sign along with the code, or wrap it in backticks.
fn without_margins(evidence: &str) -> String {
    let lines = evidence.trim().trim_matches('`').trim_end_matches(['…', '.']).lines().map(|line| {
        let unsigned = line.trim_start().trim_start_matches(['+', '-']).trim_start();
        let line = unsigned.trim_start_matches(|character: char| character.is_ascii_digit());
        line.trim_start_matches([':', '|', '+', ' '])
    });
    lines.collect()
}
