use super::at_project;
use crate::analysis::rules::{Rule, Search, Shipped};
use crate::finding::{Finding, Severity};
use crate::text::stem_of;
use crate::workspace::Layer;
use crate::workspace::projects::Project;

pub const RULE: Rule = Rule {
    id: "forbidden-reference",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[],
    summary: "A project refers to one that its layer may not use.",
    why: "The team has said in `sterling.toml`, under `[[layers]]`, that this dependency must not exist.",
    fix: "Remove the reference, and have the lower layer declare an interface for what it needs.",
    bad: r#"<ProjectReference Include="../Shop.Infrastructure/Shop.Infrastructure.csproj" />"#,
    good: r#"<ProjectReference Include="../Shop.Contracts/Shop.Contracts.csproj" />"#,
    quiet: "test projects, and what a project gets through another.",
    search: Search::Apart,
};

pub fn findings(projects: &[Project], layers: &[Layer]) -> Vec<Finding> {
    let mut found = Vec::new();
    for layer in layers {
        for project in projects.iter().filter(|own| !own.is_test() && layer.projects.matches(&own.name)) {
            let used =
                project.references.iter().map(|path| stem_of(path)).chain(project.packages.iter().map(String::as_str));
            found.extend(used.filter(|name| layer.may_not_use.matches(name)).map(|name| {
                at_project(
                    &RULE,
                    project,
                    name,
                    format!("`{}` refers to `{name}`, which sterling.toml forbids", project.name),
                )
            }));
        }
    }
    found
}
