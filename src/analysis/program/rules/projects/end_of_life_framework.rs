use std::collections::BTreeMap;

use super::at_project;
use crate::analysis::rules::{Rule, Search, Shipped};
use crate::finding::RelatedPlace;
use crate::finding::{Finding, Severity};
use crate::workspace::projects::Project;

pub const RULE: Rule = Rule {
    id: "end-of-life-framework",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["NETSDK1138"],
    cwe: &[1104],
    summary: "A program targets a version of .NET that gets no more security fixes.",
    why: "Flaws that are found in its runtime and in ASP.NET stay open.",
    fix: "Move to a supported version.",
    bad: "<TargetFramework>net6.0</TargetFramework>",
    good: "<TargetFramework>net10.0</TargetFramework>",
    quiet: "libraries, tests, and a program with a supported target beside the old one. The dates are Microsoft's, \
        as of December 2026. It is a note for a version whose support ended in the half year before that, and for \
        a few programs that are left behind when most projects have moved on. In a whole application, a program \
        that serves no endpoint gets a warning only in a change.",
    search: Search::Apart,
};

/// What ended after this day is a note, since moving takes a team some months.
const RECENT: &str = "2026-06-26";

/// The last day of support, for the versions whose support had ended by 2026-12-26.
const ENDED: [(&str, &str); 12] = [
    ("netcoreapp1.0 netcoreapp1.1", "2019-06-27"),
    ("netcoreapp2.0", "2018-10-01"),
    ("netcoreapp2.2", "2019-12-23"),
    ("netcoreapp3.0", "2020-03-03"),
    ("netcoreapp2.1", "2021-08-21"),
    ("netcoreapp3.1", "2022-12-13"),
    ("net5.0", "2022-05-10"),
    ("net6.0", "2024-11-12"),
    ("net7.0", "2024-05-14"),
    ("net8.0 net9.0", "2026-11-10"),
    ("net40 net403 net45 net451 v4.0 v4.5 v4.5.1", "2016-01-12"),
    ("net452 net46 net461 v4.5.2 v4.6 v4.6.1", "2022-04-26"),
];

fn end_of(framework: &str) -> Option<&'static str> {
    let version = framework.split('-').next()?;
    ENDED.iter().find(|(versions, _)| versions.split(' ').any(|own| own == version)).map(|(_, day)| *day)
}

/// One finding for each version, with the other projects as related places.
pub fn findings(projects: &[Project], is_exposed: &dyn Fn(&Project) -> bool) -> Vec<Finding> {
    let mut by_version: BTreeMap<&str, Vec<&Project>> = BTreeMap::new();
    for project in projects.iter().filter(|own| own.is_program && !own.is_test()) {
        if project.targets.iter().all(|own| end_of(own).is_some())
            && let Some(newest) = project.targets.iter().max_by_key(|own| end_of(own))
        {
            by_version.entry(newest.split('-').next().unwrap_or(newest)).or_default().push(project);
        }
    }
    let is_current = |own: &String| !own.starts_with("netstandard") && end_of(own).is_none_or(|ended| ended > RECENT);
    let supported = projects.iter().filter(|own| own.targets.iter().any(is_current)).count();
    let finding = |(version, all): (&str, Vec<&Project>)| {
        let ended = end_of(version)?;
        let message = format!("`{}` targets {version}, which has had no security fixes since {ended}", all[0].name);
        let mut finding = at_project(&RULE, all[0], version, message);
        let also = |other: &&Project| RelatedPlace {
            file: other.path.clone(),
            line: 1,
            note: format!("this targets {version} too"),
        };
        finding.related = all[1..].iter().map(also).collect();
        // Where the rest has moved on, a team knows how to, and has left a sample or a tool behind.
        let is_left_behind = supported > 4 * all.len();
        let is_urgent = ended <= RECENT && !is_left_behind && all.iter().any(|own| is_exposed(own));
        finding.severity = if is_urgent { RULE.severity } else { Severity::Info };
        Some(finding)
    };
    by_version.into_iter().filter_map(finding).collect()
}
