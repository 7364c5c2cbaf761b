//! Settings files, which one rule searches for credentials.

use std::collections::HashSet;

use crate::analysis::Program;
use crate::analysis::settings_files::credentials;
use crate::finding::Finding;
use crate::settings::own_keys;
use crate::text::folder_of;
use crate::workspace::projects::Project;
use crate::workspace::{ChangedFile, Decoded, Skipped, Workspace};

#[derive(Default)]
pub struct SettingsFiles {
    /// Those that were searched, in path order.
    pub paths: Vec<String>,
    pub findings: Vec<Finding>,
    /// In a change, the credentials that those files had at the base and still have.
    pub findings_at_base: Vec<Finding>,
    pub unreadable: Vec<Skipped>,
}

impl SettingsFiles {
    /// Each file comes with what a change did to it, if one is reviewed.
    pub(super) fn search<'a>(
        files: impl Iterator<Item = (&'a str, Option<&'a ChangedFile>)>,
        workspace: &Workspace,
        program: &Program,
    ) -> Self {
        let mut all = Self::default();
        for (path, changed) in files {
            match workspace.read(path) {
                Ok(decoded) => all.add(path, &decoded, changed, program),
                Err(reason) => all.unreadable.push(Skipped::failure(path, reason)),
            }
        }
        all
    }

    fn add(&mut self, path: &str, decoded: &Decoded, changed: Option<&ChangedFile>, program: &Program) {
        self.paths.push(path.into());
        let search = |path: &str, text: &str| credentials(path, text, own_keys(), program.app.is_whole);
        let found = search(path, &decoded.text);
        // As in source, the rule spares tests.
        let owners = program.index.projects.iter().filter(|project| folder_of(path).starts_with(project.folder()));
        if found.is_empty() || owners.max_by_key(|project| project.folder().len()).is_some_and(Project::is_test) {
            return;
        }
        for mut finding in found {
            finding.span.bytes = decoded.stored_line(finding.line);
            self.findings.push(finding);
        }
        if let Some(ChangedFile { old_path: Some(old_path), before, .. }) = changed {
            // A finding does not depend on the secret's text, but one secret in place of another is news.
            let bare = |line: &str| line.trim().trim_end_matches(',').to_owned();
            let (now, then): (HashSet<String>, Vec<String>) =
                (decoded.text.lines().map(bare).collect(), before.lines().map(bare).collect());
            let stayed = |finding: &Finding| then.get(finding.line as usize - 1).is_some_and(|line| now.contains(line));
            self.findings_at_base.extend(search(old_path, before).into_iter().filter(stayed));
        }
    }
}
