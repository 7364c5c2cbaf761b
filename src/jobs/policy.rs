//! What the team has already decided about a finding: its severity, or that it is not to be shown.

use rayon::prelude::*;

use crate::agent::Codebase;
use crate::analysis::rules::{RULES, Rule};
use crate::analysis::suppression::{Suppression, Target};
use crate::error::{Error, Result};
use crate::finding::{Dropped, Finding};
use crate::workspace::Conventions;

#[derive(Clone, Copy)]
pub struct Policy<'a> {
    /// Whether a suppression in the file of this path counts.
    pub trusts: &'a (dyn Fn(&str, &Suppression) -> bool + Sync),
}

/// A suppression with its file in the index.
type Placed<'a> = (usize, &'a Suppression);

impl Policy<'_> {
    pub const TRUSTING: Policy<'static> = Policy { trusts: &|_, _| true };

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
    pub fn apply_to_rules(self, code: &Codebase, in_scope: &[bool]) -> Vec<(Vec<Finding>, Vec<Dropped>)> {
        let project_wide = project_wide(code);
        let judge_file = |file: usize| {
            let (mut kept, mut dropped) = (Vec::new(), Vec::new());
            for found in if in_scope[file] { code.index.rule_findings(file) } else { Vec::new() } {
                let verdict = match found.exemption {
                    Some(reason) => Err(found.finding.dropped(reason)),
                    None => self.apply(code, &project_wide, file, found.finding, &Rule::ids(found.rule)),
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
    pub fn apply(
        self,
        code: &Codebase,
        project_wide: &[Placed<'_>],
        file: usize,
        mut finding: Finding,
        ids: &[&str],
    ) -> std::result::Result<Finding, Dropped> {
        let in_settings = ids
            .iter()
            .find_map(|id| code.conventions.settings.rules.get(*id))
            .map(|level| (level.severity(), "sterling.toml"));
        match in_settings
            .or_else(|| Some((code.conventions.severity(&finding.file, ids.iter().copied())?, ".editorconfig")))
        {
            Some((None, place)) => return Err(finding.dropped(format!("suppressed by {place}"))),
            Some((Some(severity), _)) => finding.severity = severity,
            None => {}
        }

        let (index, facts) = (&code.index, &code.index.files[file]);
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
        let own = facts.suppressions.iter().map(|suppression| (file, suppression));
        let covering: Vec<Placed<'_>> = own.chain(project_wide.iter().copied()).filter(covers).collect();
        if let Some((_, trusted)) =
            covering.iter().find(|(written_in, suppression)| (self.trusts)(&index.files[*written_in].path, suppression))
        {
            return Err(finding.dropped(format!("suppressed by {}", trusted.how)));
        }
        if let Some((_, untrusted)) = covering.first() {
            finding.message += &format!(
                ". This change adds a suppression for it ({}), which counts only with --trust-change",
                untrusted.how
            );
        }
        Ok(finding)
    }
}

/// The suppressions that reach beyond the file that they are written in.
pub fn project_wide(code: &Codebase) -> Vec<Placed<'_>> {
    let all = code
        .index
        .files
        .iter()
        .enumerate()
        .flat_map(|(file, facts)| facts.suppressions.iter().map(move |suppression| (file, suppression)));
    all.filter(|(_, suppression)| matches!(suppression.target, Target::Symbol(_))).collect()
}
