//! The deterministic half of every job: read, measure and index the code, and apply the rules.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;
use tokio_util::sync::CancellationToken;

use super::Request;
use super::policy::Policy;
use crate::agent::{Codebase, FileView};
use crate::analysis::design::Design;
use crate::analysis::grade::grade;
use crate::analysis::risk::Risk;
use crate::analysis::{FileFacts, Index, Source, generated, measure};
use crate::error::{Error, Result};
use crate::finding::{Finding, Severity, Skipped};
use crate::settings::Scope;
use crate::text::count;
use crate::workspace::git::{Git, top_of};
use crate::workspace::{Conventions, Globs, Kind, Workspace, projects};

pub struct Survey {
    pub scope: Scope,
    /// Read git's history for hotspots.
    pub with_history: bool,
    pub cancel: CancellationToken,
}

impl Survey {
    pub fn of(request: &Request) -> Self {
        let with_history = request.model.record.is_none() && request.model.replay.is_none();
        Self { scope: request.scope.clone(), with_history, cancel: request.cancel.clone() }
    }

    /// Surveys a whole directory.
    pub fn run(&self, mut workspace: Workspace) -> Result<Codebase> {
        let conventions = Conventions::load(&workspace)?;
        Policy::check_rule_names(&conventions)?;
        let history = (self.with_history && top_of(&workspace.root).is_some()).then(|| {
            let git = Git::new(&workspace.root);
            std::thread::spawn(move || git.change_counts())
        });
        let (facts, skipped) = self.measure_all(&mut workspace, &conventions, |_| true)?;
        let index = Index::new(facts, projects::load(&workspace));
        // A repository without commits, or without git to read them, just has no hotspots.
        let changes = history.and_then(|thread| thread.join().ok()?.ok()).unwrap_or_default();

        let included = Globs::new(&self.scope.include)?;
        let is_wanted = |path: &str| workspace.in_focus(path) && (included.is_empty() || included.matches(path));
        let in_scope: Vec<bool> = index.files.iter().map(|file| is_wanted(&file.path)).collect();
        if !in_scope.contains(&true) && !skipped.iter().any(|skipped| skipped.failed && is_wanted(&skipped.path)) {
            let left_out = index.files.len() + skipped.len();
            let why = if left_out > 0 {
                format!(": {} excluded, generated or not included", count(left_out, "file"))
            } else {
                String::new()
            };
            return Err(Error::usage(format!("no C# files to review in {}{why}", workspace.root.display())));
        }
        let mut code = Codebase::new(workspace, conventions, index, skipped);
        Self::judge(&mut code, &in_scope, &changes);
        Ok(code)
    }

    /// Measures every C# and Razor file, on all cores and the largest first. `believes` says
    /// whether a file may call itself generated.
    pub fn measure_all(
        &self,
        workspace: &mut Workspace,
        conventions: &Conventions,
        believes: impl Fn(&str) -> bool + Sync,
    ) -> Result<(Vec<FileFacts>, Vec<Skipped>)> {
        let excluded = Globs::new(&self.scope.exclude)?;
        let mut skipped = std::mem::take(&mut workspace.skipped);
        let mut files: Vec<(&str, u64)> = workspace.files(Kind::is_analysed).collect();
        files.sort_by_key(|(_, size)| Reverse(*size));
        let pending = files.into_iter().take_while(|_| !self.cancel.is_cancelled()).par_bridge();
        let (facts, failures): (Vec<FileFacts>, Vec<Skipped>) = pending.partition_map(|(path, _)| {
            self.measure(workspace, conventions, &excluded, path, believes(path))
                .map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left)
        });
        if self.cancel.is_cancelled() {
            return Err(Error::failed("interrupted before the code was measured; nothing was written"));
        }
        skipped.extend(failures);
        skipped.sort();
        Ok((facts, skipped))
    }

    fn measure(
        &self,
        workspace: &Workspace,
        conventions: &Conventions,
        excluded: &Globs,
        path: &str,
        is_believed: bool,
    ) -> std::result::Result<FileFacts, Skipped> {
        if excluded.matches(path) || conventions.excludes(path) {
            return Err(Skipped::on_purpose(path, "excluded"));
        }
        let declared = if self.scope.include_generated {
            Some(false)
        } else {
            conventions.generated(path).or((!is_believed).then_some(false))
        };
        if declared.unwrap_or_else(|| generated::by_name(path)) {
            return Err(Skipped::on_purpose(path, "generated"));
        }
        let decoded = workspace.read(path).map_err(|reason| Skipped::failure(path, reason))?;
        if declared.is_none() && generated::by_header(&decoded.text) {
            return Err(Skipped::on_purpose(path, "generated"));
        }
        let mut facts = self.measure_text(path, &decoded.text).map_err(|reason| Skipped::failure(path, reason))?;
        if declared.is_none() && generated::by_attributes(&facts) {
            return Err(Skipped::on_purpose(path, "generated"));
        }
        if decoded.lossy {
            facts
                .notes
                .push("has bytes that are not valid UTF-8; they were replaced, and the file was analysed".into());
        }
        Ok(facts)
    }

    pub fn measure_text(&self, path: &str, text: &str) -> std::result::Result<FileFacts, String> {
        measure(Source { path, text, is_razor: Kind::of(path) == Some(Kind::Razor) }, &self.scope.define)
    }

    /// Applies the rules and the team's suppressions, then grades and ranks the files.
    pub fn judge(code: &mut Codebase, in_scope: &[bool], changes: &HashMap<String, u32>) {
        let (index, conventions) = (&code.index, &code.conventions);
        let design = Design::of(index, in_scope, changes);
        let verdicts = Policy::of(code).apply_to_rules(in_scope);
        let view = |(file, findings): (usize, &Vec<Finding>)| {
            let warnings = findings.iter().filter(|finding| finding.severity > Severity::Info).count();
            let (grade, grade_reasons) = grade(&index.files[file], warnings, &conventions.settings.thresholds);
            FileView {
                in_scope: in_scope[file],
                grade,
                grade_reasons,
                risk: Risk::of(index, file, grade, warnings, &design),
            }
        };
        code.views = verdicts.iter().map(|(findings, _)| findings).enumerate().map(view).collect();
        code.design = design;
        for (findings, dropped) in verdicts {
            code.findings.extend(findings);
            code.dropped.extend(dropped);
        }
    }
}
