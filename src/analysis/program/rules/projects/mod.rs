//! What project files show.

pub mod end_of_life_framework;
pub mod forbidden_reference;

use crate::analysis::rules::Rule;
use crate::finding::Finding;
use crate::workspace::Layer;
use crate::workspace::projects::Project;

/// Each has for its evidence the name that it is about, by which its line can be found.
pub fn findings(projects: &[Project], layers: &[Layer], is_exposed: &dyn Fn(&Project) -> bool) -> Vec<Finding> {
    [end_of_life_framework::findings(projects, is_exposed), forbidden_reference::findings(projects, layers)].concat()
}

fn at_project(rule: &Rule, project: &Project, name: &str, message: String) -> Finding {
    rule.completed(
        Finding { file: project.path.clone(), line: 1, message, evidence: name.into(), ..Finding::default() },
        name,
    )
}
