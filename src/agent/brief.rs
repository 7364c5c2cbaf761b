//! What a review is told about the team's rules and the shape of the solution, within a cap.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use minijinja::context;

use super::prompts::say;
use crate::codebase::{Assessment, Codebase, mask};
use crate::error::Result;
use crate::finding::said::Precedent;
use crate::finding::{Finding, models_hash};
use crate::model::Room;
use crate::text::{clip, count, folder_of, printable, some_of, stem_of};
use crate::workspace::{Globs, Kind, TeamRule};

/// The most that the brief weighs. Every request pays for it.
const MOST: u64 = 2_000;
const PROJECTS: usize = 2;
const PRECEDENTS: usize = 8;

pub struct Brief {
    pub text: String,
    /// A notice that names the team's rules for which there was no room.
    pub left_out: Option<String>,
}

struct Statement {
    text: String,
    /// Where the team wrote it; unset for what is no rule.
    source: Option<String>,
    /// Its place in the brief.
    position: usize,
}

impl Brief {
    /// A statement goes in whole or not at all.
    pub fn new(code: &Codebase, assessment: &Assessment, window: u64) -> Result<Self> {
        let paths: Vec<&str> = assessment.for_the_model.iter().map(String::as_str).collect();
        let mut statements = guidance(code, &paths)?;
        let projects = structure(code, &assessment.riskiest_first).into_iter();
        statements.extend(projects.map(|text| Statement { text, source: None, position: 0 }));
        statements.extend(precedents(code, assessment, &paths));
        statements.extend(team_rules(code, &paths));

        let (mut room, mut told, mut left_out) = (Room((window / 16).min(MOST)), Vec::new(), Vec::new());
        for Statement { text, source, position } in statements {
            let line = format!("- {}\n", printable(&mask(&text)));
            if room.take(&line) {
                told.push((position, line));
            } else if let Some(source) = source {
                left_out.push(source);
            }
        }
        told.sort_by_key(|(position, _)| *position);
        let left_out = (!left_out.is_empty()).then(|| {
            let (number, places) = (count(left_out.len(), "statement"), some_of(&left_out, 12));
            format!("There was no room to tell the model {number} of the team's rules: {places}.")
        });
        Ok(Self { text: told.into_iter().map(|(_, line)| line).collect::<String>().trim_end().into(), left_out })
    }
}

fn guidance(code: &Codebase, paths: &[&str]) -> Result<Vec<Statement>> {
    let mut statements = Vec::new();
    for (number, guidance) in (1..).zip(&code.conventions.settings.guidance) {
        let globs = Globs::new(&guidance.paths)?;
        if globs.is_empty() || paths.iter().any(|path| globs.matches(&code.conventions.as_settings_see(path))) {
            let scope = if globs.is_empty() { String::new() } else { format!(", for {}", guidance.paths.join(", ")) };
            let (text, source) = (
                format!("sterling.toml{scope}: {}", guidance.text.trim()),
                format!("guidance {number} in sterling.toml"),
            );
            statements.push(Statement { text, source: Some(source), position: 0 });
        }
    }
    Ok(statements)
}

/// What the team has turned down in code like this: in these files, on a line that they have too, of a rule
/// that fires in them, or with a name that they use.
fn precedents(code: &Codebase, assessment: &Assessment, paths: &[&str]) -> Vec<Statement> {
    if assessment.precedents.is_empty() {
        return Vec::new();
    }
    let texts: Vec<_> =
        paths.iter().filter_map(|path| Some((code.lines_to_review(path), code.text(path).ok()?))).collect();
    let lines = || texts.iter().flat_map(|(lines, text)| lines.ranges().flatten().map(|line| text.line(line)));
    let (hashes, names): (HashSet<String>, HashSet<&str>) =
        (lines().map(models_hash).collect(), lines().flat_map(names_in).collect());
    let leads = assessment.leads.iter().map(|lead| &lead.finding);
    let rules: HashSet<&str> = assessment.findings.kept.iter().chain(leads).map(|own| own.rule.as_str()).collect();
    let likeness = |Precedent { finding, why }: &Precedent| {
        let shares_a_name =
            [&finding.evidence, &finding.symbol, why].iter().any(|own| names_in(own).any(|name| names.contains(name)));
        [
            hashes.contains(&finding.code_hash),
            paths.contains(&&*finding.file),
            shares_a_name,
            rules.contains(&*finding.rule),
        ]
    };
    let mut alike: Vec<&Precedent> = assessment.precedents.iter().filter(|own| likeness(own).contains(&true)).collect();
    alike.sort_by_cached_key(|own| Reverse((own.finding.is_from_model(), likeness(own))));
    let mut reasons = HashSet::new();
    let statement = |Precedent { finding, why }: &Precedent| {
        let Finding { file, symbol, rule, message, .. } = finding;
        let text =
            say("precedent", context! { file, symbol, rule, message => clip(message, 160), why => clip(why, 240) });
        Statement { text, source: None, position: 0 }
    };
    alike.into_iter().filter(|own| reasons.insert(&own.why)).take(PRECEDENTS).map(statement).collect()
}

/// The texts that the team's rules come from. `sterling.toml` is in the cache's key already.
pub fn sources(code: &Codebase) -> Vec<&str> {
    let docs = code.workspace.convention_files.iter().filter(|(path, _)| Kind::of(path) == Some(Kind::Doc));
    docs.map(|(_, text)| text.as_str()).collect()
}

/// The projects of the riskiest files.
fn structure(code: &Codebase, files: &[usize]) -> Vec<String> {
    let mut seen = BTreeSet::new();
    let projects = files
        .iter()
        .filter_map(|file| code.index().project_of(*file))
        .filter(|own| !own.is_test && seen.insert(&own.path));
    let describe = |project: &crate::workspace::projects::Project| {
        let nullable = project.property(&code.workspace, &["Nullable"]).map(|setting| format!("nullable: {setting}"));
        let references = some_of(project.references.iter().map(|path| stem_of(path)), 4);
        let references = (!references.is_empty()).then(|| format!("refers to {references}"));
        let facts: Vec<String> =
            [project.frameworks(&code.workspace), nullable, references].into_iter().flatten().collect();
        (!facts.is_empty()).then(|| clip(&format!("Project {}: {}", project.name, facts.join("; ")), 160).into_owned())
    };
    let mut described: Vec<String> = projects.take(PROJECTS).filter_map(describe).collect();
    described.dedup();
    described
}

/// Those that are about these files, the most pertinent first: demands, and what names changed code.
fn team_rules(code: &Codebase, paths: &[&str]) -> Vec<Statement> {
    let mut changed: Vec<String> = Vec::new();
    for file in paths.iter().filter_map(|path| code.changed_file(path)) {
        let text = code.text(&file.path).unwrap_or_default();
        changed.extend(file.touched().flatten().map(|line| text.line(line).to_owned()));
    }
    let names: BTreeSet<&str> = changed.iter().flat_map(|text| names_in(text)).collect();
    let names_changed_code = |rule: &TeamRule<'_>| names_in(&rule.text).any(|name| names.contains(name));

    let folders: BTreeSet<String> =
        paths.iter().map(|path| format!("{}{}", code.workspace.prefix, folder_of(path))).collect();
    let applies = |rule: &TeamRule<'_>| {
        let next_folder = folders.range(rule.folder().to_owned()..).next();
        next_folder.is_some_and(|folder| folder.starts_with(rule.folder()))
            && (!rule.is_about_process() || names_changed_code(rule))
    };
    let mut rules: Vec<(usize, TeamRule<'_>)> =
        (1..).zip(code.workspace.team_rules()).filter(|(_, rule)| applies(rule)).collect();
    rules.sort_by_cached_key(|(_, rule)| {
        Reverse((
            !rule.is_for_contributors(),
            u8::from(names_changed_code(rule)) + u8::from(rule.is_demand),
            rule.folder().len(),
        ))
    });
    let statement = |(position, rule): (usize, TeamRule<'_>)| {
        let source = format!("{}:{}", rule.path, rule.line);
        Statement { text: format!("{source}: {}", rule.text), source: Some(source), position }
    };
    rules.into_iter().map(statement).collect()
}

/// Words that only code has, such as `DateTime`.
fn names_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| {
        word.len() > 4 && word.chars().skip(1).any(char::is_uppercase) && word.chars().any(char::is_lowercase)
    })
}
