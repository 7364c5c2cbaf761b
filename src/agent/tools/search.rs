//! The lines that hold a text. A few come with their code, which spares the request that would ask for it.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::{Output, Toolbox};
use crate::agent::related::with_its_doc;
use crate::agent::shown::{Excerpt, How, Shown, dedent, margin_of, numbered};
use crate::analysis::syntax::Member;
use crate::codebase::Lines;
use crate::model::weight;
use crate::text::{is_in_a_name, printable};

/// The most that the lines may weigh with the code around them, and with the bodies that they declare.
const WITH_CODE: u64 = 900;
const WITH_BODIES: u64 = 1_800;
/// A member up to this many lines is shown whole, and so much of one whose name is what was found.
const SHORT: u32 = 16;
const DECLARED: u32 = 60;
/// Lines before and after a match in a longer member.
const AROUND: u32 = 4;

type Match<'a> = (&'a str, u32);
/// The lines to show for a match in a member.
type Reach<'a> = &'a dyn Fn(u32, &Member) -> RangeInclusive<u32>;

/// One page of the matches, and how many follow it.
pub fn run(toolbox: &Toolbox<'_>, paths: &[&str], wanted: &str, page: usize) -> Option<(Output, usize)> {
    let (as_written, wanted) = (wanted, wanted.to_ascii_lowercase());
    let lines_in = |path: &str| -> Vec<u32> {
        let lower = toolbox.code.text_to_look_up(path).unwrap_or_default().as_str().to_ascii_lowercase();
        (1..).zip(lower.lines()).filter(|(_, line)| line.contains(&wanted)).map(|(number, _)| number).collect()
    };
    let mut matches: Vec<Match<'_>> =
        paths.par_iter().flat_map_iter(|path| lines_in(path).into_iter().map(move |line| (*path, line))).collect();
    // Of several pages, the first is for what is written just so, and is no part of a longer name.
    if matches.len() > toolbox.page_size {
        matches.sort_by_cached_key(|(path, line)| {
            let text = toolbox.code.text_to_look_up(path).unwrap_or_default();
            let mut after = text.line(*line).split(as_written).skip(1).peekable();
            (after.peek().is_none(), after.all(|rest| rest.starts_with(is_in_a_name)))
        });
    }
    let skipped = (page - 1).saturating_mul(toolbox.page_size);
    let on_page = &by_file(matches.get(skipped..)?.chunks(toolbox.page_size).next()?);

    let is_sought =
        |line: u32, member: &Member| line == member.line && wanted.contains(&member.name.to_ascii_lowercase());
    let body = |line: u32, member: &Member| if is_sought(line, member) { start_of(member) } else { line..=line };
    let code =
        |line: u32, member: &Member| if is_sought(line, member) { start_of(member) } else { around(line, member) };
    let within = |most: u64, reach: Reach<'_>| {
        Some(render(toolbox, on_page, Some(&wanted), reach))
            .filter(|own| weight(&own.text) <= most.min(toolbox.room / 4))
    };
    let with_code = within(WITH_CODE, &code).or_else(|| within(WITH_BODIES, &body));
    let Excerpt { text, shown, .. } =
        with_code.unwrap_or_else(|| render(toolbox, on_page, None, &|line, _| line..=line));
    Some((Output { text, shown, ..Output::default() }, matches.len() - skipped - on_page.len()))
}

/// The files keep the order of their first matches.
fn by_file<'a>(matches: &[Match<'a>]) -> Vec<Match<'a>> {
    let mut sorted = matches.to_vec();
    sorted.sort_by_key(|(path, line)| (matches.iter().position(|own| own.0 == *path), *line));
    sorted
}

fn start_of(member: &Member) -> RangeInclusive<u32> {
    member.start_line..=(member.line + DECLARED).min(*member.span().end())
}

fn around(line: u32, member: &Member) -> RangeInclusive<u32> {
    let reach = if member.lines <= SHORT { SHORT } else { AROUND };
    line.saturating_sub(reach).max(member.start_line)..=(line + reach).min(*member.span().end())
}

/// A type or a property whose name is in the `sought` text comes with the start of its body.
fn render(toolbox: &Toolbox<'_>, matches: &[Match<'_>], sought: Option<&str>, reach: Reach<'_>) -> Excerpt {
    let (mut excerpt, index) = (Excerpt::default(), toolbox.code.index());
    for in_a_file in matches.chunk_by(|a, b| a.0 == b.0) {
        let path = in_a_file[0].0;
        let text = toolbox.code.text_to_look_up(path).unwrap_or_default();
        let member_at = |line: u32| index.file(path).filter(|_| !index.is_test_path(path))?.member_at(line);
        let of_a_type = |line: u32| {
            let own = index.file(path)?.outline.type_at(line).filter(|own| own.line == line)?;
            sought?.contains(&own.name.to_ascii_lowercase()).then(|| own.start_line..=own.end_line.min(line + DECLARED))
        };
        // A field's or a property's doc may be all that states its unit.
        let of_a_property = |line: u32| {
            let (file, members) = (index.position(path)?, &index.file(path)?.outline.type_at(line)?.members);
            let own =
                members.iter().find(|own| own.parameters.is_none() && index.entry(file, own.entry).line() == line)?;
            let lines = with_its_doc(&text, own.start_line)..=own.end_line.min(line + DECLARED);
            sought?.contains(&own.name.to_ascii_lowercase()).then_some(lines)
        };
        let declared = |line: u32| of_a_type(line).or_else(|| of_a_property(line));
        let shown_for =
            |line: u32| declared(line).or_else(|| Some(reach(line, member_at(line)?))).unwrap_or(line..=line);
        let lines: Lines = in_a_file.iter().map(|(_, line)| shown_for(*line)).collect();
        excerpt.text += &(printable(path) + "\n");
        let mut named = None;
        for range in lines.ranges() {
            // A member that is shown in part is named with its lines, so that it can be asked for.
            let in_part = member_at(*range.end()).filter(|own| lines.first_missing(own.span()).is_some());
            if let Some(member) = in_part.filter(|own| named.replace(own.line) != Some(own.line)) {
                excerpt.text +=
                    &format!("@@ {}, lines {}-{}\n", printable(&member.name), member.start_line, member.span().end());
            }
            let margin = margin_of(range.clone().map(|line| text.line(line)));
            let filled = range.clone().filter(|line| !text.line(*line).trim().is_empty());
            excerpt.text.extend(filled.map(|line| numbered(line, dedent(text.line(line), margin))));
            excerpt.shown.push(Shown::new(path, range, How::AsContext));
        }
    }
    excerpt
}
