//! What the team has already decided about a finding: its severity, or that it is not to be shown.

use rayon::prelude::*;

use crate::agent::Codebase;
use crate::analysis::rules::RULES;
use crate::analysis::suppression::{Suppression, Target};
use crate::error::{Error, Result};
use crate::finding::{Dropped, Finding};
use crate::workspace::Conventions;

pub struct Policy<'a> {
    code: &'a Codebase,
    /// The suppressions that reach beyond the file that they are written in.
    project_wide: Vec<Placed<'a>>,
}

/// A suppression with its file in the index.
type Placed<'a> = (usize, &'a Suppression);

impl<'a> Policy<'a> {
    pub fn of(code: &'a Codebase) -> Self {
        let files = code.index.files.iter().enumerate();
        let all = files.flat_map(|(file, facts)| facts.suppressions.iter().map(move |suppression| (file, suppression)));
        Self {
            code,
            project_wide: all.filter(|(_, suppression)| matches!(suppression.target, Target::Symbol(_))).collect(),
        }
    }

    pub fn check_rule_names(conventions: &Conventions) -> Result<()> {
        let is_known = |id: &&String| RULES.iter().any(|rule| rule.ids().contains(&id.as_str()));
        match conventions.settings.rules.keys().find(|id| !is_known(id)) {
            Some(id) => {
                Err(Error::usage(format!("sterling.toml: there is no rule `{id}`; `sterling rules` lists them")))
            }
            None => Ok(()),
        }
    }

    /// For each file, what the built-in rules report and what they drop.
    pub fn apply_to_rules(&self, in_scope: &[bool]) -> Vec<(Vec<Finding>, Vec<Dropped>)> {
        let judge_file = |file: usize| {
            let (mut kept, mut dropped) = (Vec::new(), Vec::new());
            for found in if in_scope[file] { self.code.index.rule_findings(file) } else { Vec::new() } {
                let verdict = match found.exemption {
                    Some(reason) => Err(found.finding.dropped(reason)),
                    None => self.apply(file, found.finding, &found.rule.ids()),
                };
                match verdict {
                    Ok(finding) => kept.push(finding),
                    Err(hidden) => dropped.push(hidden),
                }
            }
            (kept, dropped)
        };
        (0..in_scope.len()).into_par_iter().map(judge_file).collect()
    }

    /// The finding with the team's severity, or why it is hidden. `ids` are the names it answers to.
    pub fn apply(&self, file: usize, mut finding: Finding, ids: &[&str]) -> std::result::Result<Finding, Dropped> {
        let Codebase { conventions, index, change, .. } = self.code;
        let in_settings = ids
            .iter()
            .find_map(|id| conventions.settings.rules.get(*id))
            .map(|level| (level.severity(), "sterling.toml"));
        match in_settings.or_else(|| Some((conventions.severity(&finding.file, ids.iter().copied())?, ".editorconfig")))
        {
            Some((None, place)) => return Err(finding.dropped(format!("suppressed by {place}"))),
            Some((Some(severity), _)) => finding.severity = severity,
            None => {}
        }

        let facts = &index.files[file];
        let project = |file: usize| index.project_of(file).map(|project| &project.path);
        let covers = |(written_in, suppression): &Placed<'_>| {
            suppression.names_any(ids)
                && match &suppression.target {
                    Target::Lines(lines) => lines.contains(&finding.line),
                    Target::Symbol(symbol) => {
                        let rest = facts.full_symbol_at(finding.line).strip_prefix(&**symbol).map(String::from);
                        project(*written_in) == project(file)
                            && rest.is_some_and(|rest| symbol.is_empty() || rest.is_empty() || rest.starts_with('.'))
                    }
                }
        };
        let counts = |(written_in, suppression): &&Placed<'_>| {
            let place = (index.files[*written_in].path.clone(), *suppression.written.start());
            change.as_ref().is_none_or(|change| !change.distrusted.contains(&place))
        };
        let own = facts.suppressions.iter().map(|suppression| (file, suppression));
        let covering: Vec<Placed<'_>> = own.chain(self.project_wide.iter().copied()).filter(covers).collect();
        if let Some((_, trusted)) = covering.iter().find(counts) {
            return Err(finding.dropped(format!("suppressed by {}", trusted.how)));
        }
        if let Some((_, added)) = covering.first() {
            finding.message += &format!(
                ". This change adds a suppression for it ({}), which counts only with --trust-change",
                added.how
            );
        }
        Ok(finding)
    }
}
