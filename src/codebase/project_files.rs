//! What the rules find in project files.

use std::collections::HashSet;

use crate::analysis::program::Program;
use crate::analysis::program::rules::projects::findings;
use crate::finding::Finding;
use crate::workspace::projects::{self, Project};
use crate::workspace::{ChangedFile, Conventions, Kind, Workspace};

#[derive(Default)]
pub struct ProjectFiles {
    /// Those of a directory that were checked.
    pub paths: HashSet<String>,
    pub findings: Vec<Finding>,
    pub findings_at_base: Vec<Finding>,
}

impl ProjectFiles {
    /// The projects that have code under review.
    pub(super) fn of_directory(program: &Program, in_scope: &[bool], workspace: &Workspace, own: &Conventions) -> Self {
        let Program { index, app, .. } = program;
        let owners = (0..in_scope.len()).filter(|file| in_scope[*file]).filter_map(|file| index.project_of(file));
        let paths: HashSet<String> = owners.map(|project| project.path.clone()).collect();
        let projects: Vec<Project> = index.projects.iter().filter(|own| paths.contains(&own.path)).cloned().collect();
        // A program on its users' machines is tied to the runtime that they have. A server's is the team's to choose.
        let is_exposed = |project: &Project| {
            let is_its_own = |file: &usize| index.project_of(*file).is_some_and(|own| own.path == project.path);
            !app.is_whole || (0..in_scope.len()).find(is_its_own).is_some_and(|file| app.runs_in_a_server(index, file))
        };
        let findings = on_their_lines(findings(&projects, &own.layers, &is_exposed), workspace);
        Self { paths, findings, ..Self::default() }
    }

    /// An edit of a shared props file bears on all projects, so all are compared.
    pub(super) fn of_change(head: &[Project], files: &[ChangedFile], workspace: &Workspace, own: &Conventions) -> Self {
        if !files.iter().any(|file| Kind::of(&file.path) == Some(Kind::Project)) {
            return Self::default();
        }
        let findings_at_base = findings(&projects::load_before(workspace, files), &own.layers, &|_| true);
        let findings = on_their_lines(findings(head, &own.layers, &|_| true), workspace);
        // They are paired by what they are about, since their lines at the base are not looked up.
        let findings_at_base = findings_at_base.into_iter().map(|found| Finding { line: 0, ..found }).collect();
        Self { findings, findings_at_base, ..Self::default() }
    }
}

/// A name that comes from a shared file leaves its finding on the project's first line.
fn on_their_lines(mut findings: Vec<Finding>, workspace: &Workspace) -> Vec<Finding> {
    for finding in &mut findings {
        let (name, text) =
            (std::mem::take(&mut finding.evidence), workspace.read(&finding.file).unwrap_or_default().text);
        let forms = [format!("{name}.csproj"), format!("\"{name}\""), name];
        let line = forms.iter().find_map(|form| text.lines().position(|line| line.contains(form)));
        finding.line = line.unwrap_or(0) as u32 + 1;
    }
    findings
}
