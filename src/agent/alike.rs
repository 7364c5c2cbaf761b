//! The places that share rare names with a change. Resolved calls miss a twin that had to change in step, a binding
//! in markup or a key in a string, and cannot tell which of a member's many uses matters.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;

use crate::codebase::{Codebase, Lines};
use crate::text::is_in_a_name;
use crate::workspace::Kind;

/// How much a name counts: one that an edit brings or takes away, one that it keeps, its member's and its type's.
const EDITED: f32 = 1.0;
const KEPT: f32 = 0.7;
const MEMBER: f32 = 1.2;
const TYPE: f32 = 0.4;
/// The share of that for a name of a package, which unrelated code has too.
const FOREIGN: f32 = 0.5;
/// A name on so many other lines tells nothing.
const COMMON: f32 = 400.0;
/// Names within so many lines of each other belong together, and count for this much there.
const NEAR: u32 = 4;
const BESIDE: f32 = 0.6;
/// For a file that is changed, or names a changed type.
const ACQUAINTED: f32 = 1.5;
/// What a name still counts in a kind of file once a place with it has been taken from that kind.
const AGAIN: f32 = 0.8;
/// About what one name counts that a few other lines have.
const LEAST: f32 = 4.0;
/// A longer line is a minified script's.
const MINIFIED: usize = 500;
const CANDIDATES: usize = 300;
const NAMES: usize = 2_000;

pub struct Alike<'a> {
    pub path: &'a str,
    pub lines: RangeInclusive<u32>,
    /// The name that tells the most.
    pub name: String,
}

/// A line with some of the names.
struct Spot<'a> {
    path: &'a str,
    line: u32,
    /// Each name with how much it counts here.
    names: Vec<(usize, f32)>,
}

/// The most alike first, and none of what is `in_view`.
pub fn to_a_change<'a>(code: &'a Codebase, in_view: &BTreeMap<&str, Lines>, most: usize) -> Vec<Alike<'a>> {
    let (names, types) = names_of_the_change(code, in_view);
    let (names, mut weights): (Vec<String>, Vec<f32>) = names.into_iter().take(NAMES).unzip();
    let Some(any_name) = AhoCorasick::new(&names).ok().filter(|_| !names.is_empty()) else { return Vec::new() };
    let paths = code.workspace.files(|kind| !matches!(kind, Kind::Doc | Kind::Settings | Kind::Project));
    let is_product = |path: &&str| !code.index().is_test_path(path) && !code.conventions.excludes(path);
    let paths: Vec<&str> = paths
        .map(|(path, _)| path)
        .filter(is_product)
        .filter(|path| !code.is_skipped(path) && code.form(path).is_none())
        .collect();
    let in_file = |path: &&'a str| {
        let text = code.workspace.read(path).unwrap_or_default().text;
        let is_acquainted = in_view.contains_key(path) || types.iter().any(|name| text.contains(name));
        let mut found = if any_name.is_match(&text) { lines_with(&names, &text) } else { BTreeMap::new() };
        found.retain(|line, _| in_view.get(path).is_none_or(|seen| !seen.contains(*line)));
        (*path, if is_acquainted { ACQUAINTED } else { 1.0 }, found)
    };
    let files: Vec<_> = paths.par_iter().map(in_file).collect();

    let mut counts = vec![0.0_f32; names.len()];
    files.iter().flat_map(|(.., found)| found.values().flatten()).for_each(|name| counts[*name] += 1.0);
    for (weight, count) in weights.iter_mut().zip(counts) {
        *weight *= (COMMON / count.max(1.0)).ln().max(0.0);
    }
    let spots =
        files.iter().flat_map(|(path, boost, found)| found.keys().map(|line| Spot::at(path, *line, *boost, found)));
    let mut spots: Vec<(f32, Spot<'a>)> =
        spots.map(|own| (own.score(&weights), own)).filter(|(score, _)| *score >= LEAST).collect();
    spots.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut spots: Vec<Spot<'a>> = spots.into_iter().take(CANDIDATES).map(|(_, spot)| spot).collect();

    let mut taken = Vec::new();
    while taken.len() < most
        && let Some(best) = best_of(&spots, &weights)
    {
        let Spot { path, line, names: found } = spots.remove(best);
        let telling = found.iter().max_by(|a, b| (weights[a.0] * a.1).total_cmp(&(weights[b.0] * b.1)));
        let name = telling.map(|(name, _)| names[*name].clone()).unwrap_or_default();
        let of_that_kind = spots.iter_mut().filter(|own| Kind::of(own.path) == Kind::of(path));
        let repeated = of_that_kind.flat_map(|own| &mut own.names).filter(|own| found.iter().any(|it| it.0 == own.0));
        repeated.for_each(|(_, share)| *share *= AGAIN);
        spots.retain(|own| own.path != path || own.line.abs_diff(line) > 2 * NEAR);
        taken.push(Alike { path, lines: around(code, path, line), name });
    }
    taken
}

/// The first of the best, if it is good enough.
fn best_of(spots: &[Spot<'_>], weights: &[f32]) -> Option<usize> {
    let scores = spots.iter().map(|spot| spot.score(weights)).enumerate().rev();
    scores.filter(|(_, score)| *score >= LEAST).max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(position, _)| position)
}

impl<'a> Spot<'a> {
    fn at(path: &'a str, line: u32, boost: f32, found: &BTreeMap<u32, Vec<usize>>) -> Self {
        let near = found.range(line.saturating_sub(NEAR)..=line + NEAR).flat_map(|(_, names)| names);
        let share = |name: &usize| if found[&line].contains(name) { boost } else { boost * BESIDE };
        let names = near.collect::<BTreeSet<_>>().into_iter().map(|name| (*name, share(name))).collect();
        Self { path, line, names }
    }

    fn score(&self, weights: &[f32]) -> f32 {
        self.names.iter().map(|(name, share)| weights[*name] * share).sum()
    }
}

fn around(code: &Codebase, path: &str, line: u32) -> RangeInclusive<u32> {
    match code.index().file(path).and_then(|facts| facts.member_at(line)) {
        Some(member) => line.saturating_sub(NEAR).max(member.start_line)..=(line + NEAR).min(*member.span().end()),
        None => line.saturating_sub(1).max(1)..=line + 1,
    }
}

/// The names on the changed lines in view with their weights, in order, and the types that hold those lines.
fn names_of_the_change(code: &Codebase, in_view: &BTreeMap<&str, Lines>) -> (BTreeMap<String, f32>, BTreeSet<String>) {
    let (mut weights, mut types) = (BTreeMap::<String, f32>::new(), BTreeSet::new());
    let mut count = |name: &str, weight: f32| {
        let own = weights.entry(name.into()).or_default();
        let is_foreign = name.starts_with(char::is_uppercase)
            && !code.index().declares_member(name)
            && !code.index().declares_type(name);
        *own = own.max(if is_foreign { FOREIGN * weight } else { weight });
    };
    for (path, seen) in in_view.iter().filter(|(path, _)| !code.index().is_test_path(path)) {
        let (Some(file), Ok(text)) = (code.changed_file(path), code.text(path)) else { continue };
        let before: Vec<&str> = file.before.lines().collect();
        for edit in file.edits.iter().filter(|edit| seen.contains(*file.touched_by(edit).start())) {
            let old = edit.old.clone().filter_map(|line| before.get(line as usize - 1));
            let old: BTreeSet<&str> = old.flat_map(|line| names_in(line)).collect();
            let new: BTreeSet<&str> = edit.new.clone().flat_map(|line| names_in(text.line(line))).collect();
            old.symmetric_difference(&new).for_each(|name| count(name, EDITED));
            old.intersection(&new).for_each(|name| count(name, KEPT));
            let Some(facts) = code.index().file(path).filter(|_| !old.is_empty() || !new.is_empty()) else { continue };
            let line = *file.touched_by(edit).start();
            facts.member_at(line).into_iter().for_each(|member| count(&member.name, MEMBER));
            types.extend(facts.outline.type_at(line).map(|own| own.name.to_string()));
        }
    }
    types.iter().for_each(|name| count(name, TYPE));
    (weights, types)
}

/// By line, the positions of the names that are on it.
fn lines_with(names: &[String], text: &str) -> BTreeMap<u32, Vec<usize>> {
    let on = |line: &str| {
        names_in(line)
            .filter_map(|name| names.binary_search_by(|own| own.as_str().cmp(name)).ok())
            .collect::<BTreeSet<_>>()
    };
    (1..)
        .zip(text.lines())
        .map(|(number, line)| (number, Vec::from_iter(on(line))))
        .filter(|(_, found)| !found.is_empty())
        .collect()
}

/// Outside a string, a word in small letters is a keyword or a local's name. Comments are prose.
fn names_in(line: &str) -> impl Iterator<Item = &str> {
    let code = line.trim_start().split(" //").next().unwrap_or_default();
    let is_an_import = code.starts_with("using ") && !code.contains('=');
    let is_prose = ["//", "/*", "* ", "#"].iter().any(|start| code.starts_with(start));
    let code = if is_an_import || is_prose || code.len() > MINIFIED { "" } else { code };
    let names =
        code.split(|own| !is_in_a_name(own)).filter(|word| word.contains(|own: char| own.is_uppercase() || own == '_'));
    let keys = code.split(['"', '\'']).skip(1).step_by(2).filter(|text| text.chars().all(is_in_a_name));
    names.chain(keys).filter(|name| name.len() > 2)
}
