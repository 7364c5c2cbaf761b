//! `read_file`: numbered source.

use minijinja::context;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Advice, MAX_RESULT, Output, Toolbox};
use crate::agent::prompts::say;
use crate::agent::remarks;
use crate::agent::shown::{How, Shown, dedent, in_full, margin_of};
use crate::model::{Room, weight};
use crate::text::printable;

/// The heading, and the advice on how to get the rest.
const MARGINS: u64 = 60;
const SHORT_FILE: u32 = 300;

#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    #[serde(alias = "file")]
    path: String,
    start_line: Option<u32>,
    end_line: Option<u32>,
}

pub fn run(toolbox: &Toolbox<'_>, arguments: &ReadFile) -> Result<Output, Advice> {
    let (path, text) = toolbox.open(&arguments.path)?;
    let (total, shown_path) = (text.line_count(), printable(path));
    let last = arguments.end_line.filter(|line| *line > 0).unwrap_or(total).min(total);
    let unread =
        || toolbox.ledger.lock().first_unread(toolbox.code, path, toolbox.in_view).filter(|line| *line <= last);
    let first = arguments.start_line.or_else(unread).unwrap_or(1).max(1);
    if first > last {
        return Err(say("past_the_end", context! { path => shown_path, lines => total }));
    }

    let mut left = Room(toolbox.room.min(MAX_RESULT).saturating_sub(MARGINS + weight(path)));
    let (mut rendered, mut clipped): (Vec<String>, Vec<u32>) = Default::default();
    // In a change this is only a look-up, so blank lines and the margin are left out.
    let is_a_look_up = toolbox.code.change.is_some();
    let margin = if is_a_look_up { margin_of((first..=last).map(|line| text.line(line))) } else { "" };
    for number in first..=last {
        if is_a_look_up && !rendered.is_empty() && text.line(number).trim().is_empty() {
            rendered.push(String::new());
            continue;
        }
        // A line that even an empty conversation cannot hold would otherwise never be got past.
        let must_fit = number == first && toolbox.in_view.is_empty() && left.0 > MARGINS;
        let (row, is_whole) =
            in_full(number, dedent(text.line(number), margin), if must_fit { left.0 } else { u64::MAX });
        if !left.take(&row) {
            break;
        }
        rendered.push(row);
        if !is_whole {
            clipped.push(number);
        }
    }
    let mut next = first + rendered.len() as u32;
    // While other files take the room, a scrap is of no use, and a short file is better read whole later.
    let should_wait = rendered.len() < 20 || (total <= SHORT_FILE && toolbox.room < MAX_RESULT);
    if rendered.is_empty() || (next <= last && should_wait && !toolbox.in_view.is_empty()) {
        return Ok(Output::no_room());
    }
    // Stop between two members, unless that wastes most of the room.
    let facts = toolbox.code.index().file(path);
    if let Some(cut_member) = facts.and_then(|facts| facts.member_at(next)).filter(|_| next <= last)
        && cut_member.start_line > first + (next - first) / 2
    {
        next = cut_member.start_line;
        rendered.truncate((next - first) as usize);
    }

    let mut text = format!("# {shown_path}, lines {first}-{} of {total}\n{}", next - 1, rendered.concat());
    text += &remarks::on_lines(toolbox.assessment, path, |line| (first..next).contains(&line), &mut left);
    text += &remarks::handed_in(&toolbox.ledger.lock(), path, |line| (first..next).contains(&line), &mut left);
    if next <= last {
        text += &say("more_lines", context! { next, last, is_large => last - next > 400 });
    }
    let how = if toolbox.code.text(path).is_ok() { How::ToReview } else { How::AsContext };
    let mut shown = vec![Shown::new(path, first..=next - 1, how)];
    shown.extend(
        clipped.into_iter().filter(|line| *line < next).map(|line| Shown::new(path, line..=line, How::Clipped)),
    );
    Ok(Output {
        text,
        shown,
        has_more: next <= last && (arguments.start_line.is_none() || toolbox.room < MAX_RESULT),
        lacked_room: next <= last && toolbox.room < MAX_RESULT,
        handed_in: None,
    })
}
