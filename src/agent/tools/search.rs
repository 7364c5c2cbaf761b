//! The lines that hold a text. A few come with their code, which spares the request that would ask for it.

use std::ops::RangeInclusive;

use minijinja::context;
use rayon::prelude::*;

use super::{Output, Toolbox};
use crate::agent::prompts::say;
use crate::agent::shown::{Excerpt, GAP, How, Shown, dedent, margin_of, numbered};
use crate::analysis::syntax::Member;
use crate::codebase::Lines;
use crate::model::weight;
use crate::text::{clip, printable};

/// The most that the lines may weigh with the code around them, and with the bodies that they declare.
const WITH_CODE: u64 = 900;
const WITH_BODIES: u64 = 1_800;
/// A member up to this many lines is shown whole, and so much of one whose name is what was found.
const SHORT: u32 = 16;
const DECLARED: u32 = 60;
/// Lines before and after a match in a longer member.
const AROUND: u32 = 4;

type Match<'a> = (&'a str, u32);

pub fn run(toolbox: &Toolbox<'_>, paths: &[&str], wanted: &str, page: usize) -> Option<Output> {
    let wanted = wanted.to_ascii_lowercase();
    let lines_in = |path: &str| -> Vec<u32> {
        let lower = toolbox.code.text(path).unwrap_or_default().as_str().to_ascii_lowercase();
        (1..).zip(lower.lines()).filter(|(_, line)| line.contains(&wanted)).map(|(number, _)| number).collect()
    };
    let matches: Vec<Match<'_>> =
        paths.par_iter().flat_map_iter(|path| lines_in(path).into_iter().map(move |line| (*path, line))).collect();
    let skipped = (page - 1).saturating_mul(toolbox.page_size);
    let on_page = matches.get(skipped..)?.chunks(toolbox.page_size).next()?;

    let within = |most: u64, reach| {
        Some(render(toolbox, on_page, reach)).filter(|own| weight(&own.text) <= most.min(toolbox.room / 4))
    };
    let with_code = within(WITH_CODE, around).or_else(|| within(WITH_BODIES, if_declared));
    let Excerpt { mut text, shown, .. } = with_code.unwrap_or_else(|| render(toolbox, on_page, |line, _| line..=line));
    if skipped + on_page.len() < matches.len() {
        text += &say("more_pages", context! { more => matches.len() - skipped - on_page.len(), page => page + 1 });
    }
    Some(Output { text, shown, ..Output::default() })
}

fn if_declared(line: u32, member: &Member) -> RangeInclusive<u32> {
    if line == member.line { member.start_line..=(line + DECLARED).min(*member.span().end()) } else { line..=line }
}

fn around(line: u32, member: &Member) -> RangeInclusive<u32> {
    match member.lines <= SHORT {
        true => member.span(),
        false if line == member.line => if_declared(line, member),
        false => line.saturating_sub(AROUND).max(member.start_line)..=(line + AROUND).min(*member.span().end()),
    }
}

/// Each member is named with its lines, so that it can be asked for.
fn render(toolbox: &Toolbox<'_>, matches: &[Match<'_>], reach: fn(u32, &Member) -> RangeInclusive<u32>) -> Excerpt {
    let (mut excerpt, index) = (Excerpt::default(), toolbox.code.index());
    for in_a_file in matches.chunk_by(|a, b| a.0 == b.0) {
        let path = in_a_file[0].0;
        let text = toolbox.code.text(path).unwrap_or_default();
        let member_at = |line: u32| index.file(path)?.member_at(line);
        excerpt.text += &(printable(path) + "\n");
        for in_a_member in
            in_a_file.chunk_by(|a, b| member_at(a.1).map(Member::span) == member_at(b.1).map(Member::span))
        {
            let member = member_at(in_a_member[0].1);
            let has_code = member.filter(|_| !index.is_test_path(path));
            let lines: Lines =
                in_a_member.iter().map(|(_, line)| has_code.map_or(*line..=*line, |own| reach(*line, own))).collect();
            if let Some(member) = member.filter(|own| lines.first_missing(own.span()).is_some()) {
                excerpt.text +=
                    &format!("@@ {}, lines {}-{}\n", printable(&member.name), member.start_line, member.span().end());
            }
            for (position, range) in lines.ranges().enumerate() {
                if position > 0 && range.start() != range.end() {
                    excerpt.text += GAP;
                }
                let margin = margin_of(range.clone().map(|line| text.line(line)));
                excerpt.shown.push(Shown::new(path, range.clone(), How::AsContext));
                for line in range.filter(|line| !text.line(*line).trim().is_empty()) {
                    excerpt.text += &numbered(line, &clip(dedent(text.line(line), margin), 200));
                }
            }
        }
    }
    excerpt
}
