//! `list_files`: the reading order, or a search.

use std::collections::HashSet;

use minijinja::context;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Advice, Output, Toolbox, search};
use crate::agent::prompts::say;
use crate::model::weight;
use crate::text::{clip, count, folder_of, name_of, printable};
use crate::workspace::Kind;

/// How many matches are shown from outside a folder that has none.
const ELSEWHERE: usize = 5;

#[derive(Deserialize, JsonSchema)]
pub struct ListFiles {
    /// Only this folder
    path: Option<String>,
    contains: Option<String>,
    page: Option<usize>,
}

pub fn run(toolbox: &Toolbox<'_>, arguments: ListFiles) -> Result<Output, Advice> {
    let named = arguments.path.filter(|path| path != "/").unwrap_or_default();
    let outside = || say("outside_root", context! { path => printable(&clip(&named, 200)) });
    let folder = toolbox.code.workspace.relative(&named).ok_or_else(outside)?.to_ascii_lowercase();
    let wanted = arguments.contains.filter(|text| !text.trim().is_empty());
    let mut paths = ordered_paths(toolbox);
    if wanted.is_some() {
        paths.extend(generated_parts(toolbox, &folder));
    }
    let (paths, outside): (Vec<&str>, Vec<&str>) = paths.into_iter().partition(|path| {
        let path = path.to_ascii_lowercase();
        folder.is_empty() || path.strip_prefix(&folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    });

    let page = arguments.page.unwrap_or(1).max(1);
    let output = match wanted {
        Some(text) => {
            let text = text.trim_start().trim_end_matches(['\r', '\n']);
            inside(toolbox, &paths, text, page).or_else(|| (page == 1).then(|| elsewhere(toolbox, &outside, text))?)
        }
        None => list(toolbox, &paths, arguments.page),
    };
    Ok(match output {
        None => Output { text: say("nothing_listed", context! { page }), ..Output::default() },
        Some(output) if weight(&output.text) > toolbox.room => Output::no_room(),
        Some(output) => output,
    })
}

fn inside(toolbox: &Toolbox<'_>, paths: &[&str], wanted: &str, page: usize) -> Option<Output> {
    let (mut found, more) = search::run(toolbox, paths, wanted, page)?;
    if more > 0 {
        found.text += &say("more_pages", context! { more, page => page + 1 });
    }
    Some(found)
}

/// A wrong guess at the folder must not pass for proof that there is no such code.
fn elsewhere(toolbox: &Toolbox<'_>, outside: &[&str], wanted: &str) -> Option<Output> {
    let (found, more) = search::run(&Toolbox { page_size: ELSEWHERE, ..*toolbox }, outside, wanted, 1)?;
    Some(Output { text: say("found_elsewhere", context! { lines => found.text, more }), ..found })
}

/// The files to review, then the other code, then project files and docs.
fn ordered_paths<'a>(toolbox: &Toolbox<'a>) -> Vec<&'a str> {
    let code = toolbox.code;
    let own: HashSet<&str> = toolbox.files.iter().map(String::as_str).collect();
    let index = code.index();
    let mut others: Vec<usize> = (0..index.files.len()).collect();
    others.sort_by_key(|file| index.is_test(*file) || index.files[*file].traits.is_migration);
    let others = others.into_iter().map(|file| index.files[file].path.as_str());
    let rest = code.workspace.files(|kind| !kind.is_analysed()).map(|(path, _)| path);
    let forms = code.change.iter().flat_map(|change| change.forms.keys().map(String::as_str));
    let others = others
        .chain(forms)
        .chain(rest.filter(|path| !code.conventions.excludes(path)))
        .filter(|path| !own.contains(path));
    let all = toolbox.files.iter().map(String::as_str).chain(others);
    all.filter(|path| code.workspace.has(path) && Kind::of(path) != Some(Kind::Settings)).collect()
}

/// What a tool has written of the classes under review, as `Form.Designer.cs` is of `Form.cs`, and the file that is
/// `named`. Other generated code is mostly bulk.
fn generated_parts<'a>(toolbox: &Toolbox<'a>, named: &str) -> impl Iterator<Item = &'a str> {
    let class_of = |path: &'a str| (folder_of(path), name_of(path).split('.').next());
    let own: HashSet<_> = toolbox.files.iter().map(|path| class_of(path)).collect();
    let generated = toolbox.code.skipped.iter().filter(|own| own.is_generated()).map(|own| own.path.as_str());
    generated.filter(move |path| own.contains(&class_of(path)) || path.eq_ignore_ascii_case(named))
}

/// Numbered pages never change. Without a number, the list starts at what is still unread.
fn list(toolbox: &Toolbox<'_>, paths: &[&str], page: Option<usize>) -> Option<Output> {
    let (code, ledger, size) = (toolbox.code, toolbox.ledger.lock(), toolbox.page_size);
    let is_own = |path: &&str| toolbox.files.iter().any(|own| own == path);
    let own = paths.partition_point(is_own);
    // Files outside the review are listed only for a folder that has nothing else.
    let paths = if own > 0 { &paths[..own] } else { paths };
    let is_read = |path: &str| ledger.first_unread(code, path, &[]).is_none();
    let positions: Vec<usize> = match page {
        None if !paths.iter().all(|path| is_read(path)) => {
            (0..paths.len()).filter(|at| !is_read(paths[*at])).take(size).collect()
        }
        _ => (0..paths.len()).skip(page.unwrap_or(1).saturating_sub(1).saturating_mul(size)).take(size).collect(),
    };
    let after = positions.last()? + 1;

    let mut text = String::new();
    for path in positions.into_iter().map(|at| paths[at]) {
        let mut parts = vec![printable(path)];
        if let Some(file) = code.index().position(path) {
            let (facts, rating) = (&code.index().files[file], &toolbox.assessment.ratings[file]);
            let findings = count(toolbox.assessment.findings_in(path).len(), "finding");
            parts.push(format!(
                "{}, {} lines, complexity {}, {findings}",
                rating.grade,
                facts.lines,
                facts.worst_complexity()
            ));
            if !rating.risk.reasons.is_empty() {
                parts.push(rating.risk.reasons.join(", "));
            }
            match ledger.first_unread(code, path, &[]) {
                Some(1) => {}
                Some(first) => parts.push(format!("unread from line {first}")),
                None => parts.push("read".into()),
            }
        }
        text += &(parts.join(" | ") + "\n");
    }
    if after < paths.len() {
        text += &say("more_pages", context! { more => paths.len() - after, page => after / size + 1 });
    }
    Some(Output { text, ..Output::default() })
}
