//! RULES.md: what the team has written down about its code, each with its source.

use std::collections::BTreeMap;

use super::facts::{Facts, section};
use crate::codebase::mask;
use crate::error::Result;
use crate::report::escape::plain;
use crate::text::{clip, count, name_of, some_of};
use crate::workspace::projects::properties;

/// Properties that decide what code is accepted, unlike those that describe a package.
const RULE_PROPERTIES: [&str; 9] =
    ["Nullable", "Warn", "LangVersion", "Analy", "Enforce", "Implicit", "TargetFramework", "Unsafe", "Documentation"];

pub fn scan(facts: &Facts) -> Result<Vec<String>> {
    let (workspace, settings) = (&facts.code.workspace, &facts.code.conventions.settings);
    let cell = |text: &str| plain(&clip(&mask(text), 300));
    let files = |names: &'static [&str]| {
        workspace.convention_files.iter().filter(move |(path, _)| names.contains(&name_of(path)))
    };

    let mut written = workspace.team_rules();
    written.retain(|rule| rule.is_demand || !rule.is_heading());
    written.sort_by_key(|rule| !rule.is_demand);
    let written = |is_about_process: bool| {
        let rules = written.iter().filter(|rule| rule.is_about_process() == is_about_process);
        rules.map(|rule| vec![cell(&rule.text), facts.source(rule.path, rule.line)]).collect()
    };

    let mut build = Vec::new();
    for (path, text) in files(&["Directory.Build.props"]) {
        for (name, value) in
            properties(text).into_iter().filter(|(name, _)| RULE_PROPERTIES.iter().any(|part| name.contains(part)))
        {
            let line = (1..)
                .zip(text.lines())
                .find(|(_, line)| line.contains(&format!("<{name}>")))
                .map_or(0, |(number, _)| number);
            build.push(vec![cell(&name), cell(&value), facts.source(path, line)]);
        }
    }

    let mut editor = Vec::new();
    for (path, text) in files(&[".editorconfig", ".globalconfig"]) {
        for (line, glob, settings) in editor_sections(text) {
            editor.extend(
                summarise(&settings)
                    .into_iter()
                    .map(|summary| vec![cell(glob), plain(&mask(&summary)), facts.source(path, line)]),
            );
        }
    }

    let guidance = settings
        .guidance
        .iter()
        .map(|guidance| vec![cell(&format!("guidance {}", guidance.paths.join(", "))), cell(&guidance.text)]);
    let levels = settings
        .rules
        .iter()
        .map(|(rule, level)| vec![cell(rule), level.severity().map_or("off".into(), |severity| severity.to_string())]);
    let excluded = (!settings.exclude.is_empty()).then(|| vec!["exclude".into(), cell(&settings.exclude.join(", "))]);
    let sections = vec![
        section("Written rules", "Rule | Source", written(false)),
        section("Build settings", "Property | Value | Source", build),
        section("Editor and analyzer settings", "Files | Settings | Source", editor),
        section("sterling.toml", "Setting | Value", guidance.chain(levels).chain(excluded).collect()),
        section("Asked of contributors", "Request | Source", written(true)),
    ];
    let is_empty = sections.iter().all(String::is_empty);
    Ok(if is_empty {
        vec![
            "No AGENTS.md, CONTRIBUTING.md, .editorconfig, Directory.Build.props or sterling.toml states a rule."
                .into(),
        ]
    } else {
        sections
    })
}

type Setting<'a> = (&'a str, &'a str);

/// Each section's line, glob and settings.
fn editor_sections(text: &str) -> Vec<(u32, &str, Vec<Setting<'_>>)> {
    let mut sections = vec![(1, "all", Vec::new())];
    for (number, line) in (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.starts_with(['#', ';'])) {
        if let Some(glob) = line.strip_prefix('[') {
            sections.push((number, glob.strip_suffix(']').unwrap_or(glob), Vec::new()));
        } else if let (Some((key, value)), Some((.., settings))) = (line.split_once('='), sections.last_mut()) {
            let value = value.split(['#', ';']).next().unwrap_or_default();
            if !["root", "is_global"].contains(&key.trim()) {
                settings.push((key.trim(), value.trim()));
            }
        }
    }
    sections
}

/// What is enforced is spelled out, and the many preferences of style are counted.
fn summarise(settings: &[Setting<'_>]) -> Vec<String> {
    let (mut stated, mut preferences, mut by_severity): (Vec<String>, usize, BTreeMap<&str, Vec<&str>>) =
        Default::default();
    for (key, value) in settings {
        let is_enforced = value.ends_with("warning") || value.ends_with("error");
        match key.strip_prefix("dotnet_diagnostic.").and_then(|rest| rest.strip_suffix(".severity")) {
            Some(id) => by_severity.entry(value).or_default().push(id),
            None if is_enforced
                || !["dotnet_", "csharp_", "visual_basic_", "resharper_"]
                    .iter()
                    .any(|start| key.starts_with(start)) =>
            {
                stated.push(format!("{key} = {value}"))
            }
            None => preferences += 1,
        }
    }
    let stated = (!stated.is_empty()).then(|| some_of(stated, 12));
    let severities =
        by_severity.into_iter().map(|(severity, ids)| format!("severity {severity}: {}", some_of(ids, 20)));
    let preferences = (preferences > 0).then(|| format!("{}, not enforced", count(preferences, "style preference")));
    stated.into_iter().chain(severities).chain(preferences).collect()
}
