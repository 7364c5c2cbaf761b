//! What the rules find in the code under review, and for a change at its base too.

use std::collections::HashSet;

use crate::analysis::program::rules::leads::changed_contract;
use crate::analysis::rules::{Effort, Found};
use crate::codebase::{Change, Codebase};
use crate::finding::{Finding, Severity, Triaged};

pub fn in_directory(code: &Codebase) -> Triaged {
    let mut found = within(code.program.findings_from(|_| Some(Effort::Full)).0, |path| code.is_in_scope(path));
    for remote in found.kept.iter_mut().filter(|own| own.is_remote) {
        (remote.question, remote.severity) = (None, Severity::Info);
    }
    found.and(outside_source(code))
}

/// The head's findings where the change may have brought one, and the base's in the same files. A file
/// that it leaves alone is one of them when a rule finds more there now, as when a method that it
/// calls has become async.
pub fn in_change(code: &Codebase, change: &Change) -> (Triaged, Vec<Finding>) {
    let near = near_to(code, change);
    let effort = |path: &str| if near.contains(path) { Effort::Full } else { Effort::ForFindings };
    let (now, starts) = code.program.findings_from(|path| Some(effort(path)));
    // At the base, only the searches matter that start in a changed file or have a result at the head.
    let matters = |path: &str| starts.contains(path) || change.old_paths.contains(path);
    let (then, _) = change.base.findings_from(|path| matters(path).then(|| effort(path)));
    fn claim(found: &Finding) -> impl Eq + std::hash::Hash + '_ {
        (&found.file, found.line, found.span.column, &found.rule, found.weight(), found.held_back)
    }
    let known: HashSet<_> = then.kept.iter().map(claim).collect();
    let news =
        now.kept.iter().filter(|found| change.bystanders.contains(&found.file) && !known.contains(&claim(found)));
    let affected: HashSet<String> = news.map(|found| found.file.clone()).collect();
    drop(known);

    let is_replaced =
        |path: &str| change.base.index.position(path).is_some_and(|at| change.replaced.binary_search(&at).is_ok());
    let then = within(then, |path| affected.contains(path) || is_replaced(path)).kept;
    let now = within(now, |path| affected.contains(path) || change.file(path).is_some());
    (
        now.and(changed_contracts(code, change)).and(outside_source(code)),
        [then, code.settings.findings_at_base.clone(), code.project_files.findings_at_base.clone()].concat(),
    )
}

/// The changed files, those that use them or that they use, and those that name a member whose declaration has changed.
fn near_to<'a>(code: &'a Codebase, change: &'a Change) -> HashSet<&'a str> {
    let index = code.index();
    let changed = change.files.iter().filter_map(|file| index.position(&file.path));
    let near =
        changed.flat_map(|file| index.dependents[file].iter().chain(&index.dependencies[file]).copied().chain([file]));
    let declared =
        change.files.iter().filter_map(|file| Some((file, index.position(&file.path)?))).flat_map(|(file, at)| {
            let members = index.types_in(at).flat_map(|id| &index.outline(id).members);
            members.filter(move |own| file.touches(index.entry(at, own.entry).line())).map(|own| &*own.name)
        });
    let users = declared.flat_map(|name| index.files_using(name)).copied();
    near.chain(users).map(|file| &*index.files[file].path).chain(change.old_paths.iter().map(String::as_str)).collect()
}

fn within(mut found: Triaged, is_wanted: impl Fn(&str) -> bool) -> Triaged {
    found.kept.retain(|finding| is_wanted(&finding.file));
    found.dropped.retain(|dropped| is_wanted(&dropped.finding.file));
    found
}

fn outside_source(code: &Codebase) -> Triaged {
    Triaged { kept: [&code.settings.findings[..], &code.project_files.findings].concat(), dropped: Vec::new() }
}

fn changed_contracts(code: &Codebase, change: &Change) -> Triaged {
    let (head, base) = (code.index(), &change.base.index);
    let mut found = Found::new(&code.program.app, &changed_contract::RULE);
    for file in &change.files {
        let before = change.before(file).and_then(|facts| base.position(&facts.path));
        if let Some((before, after)) = before.zip(head.position(&file.path)).filter(|(_, after)| !head.is_test(*after))
        {
            let is_touched = |path: &str, line| code.is_touched(path, line);
            changed_contract::search(base.entry(before, 0), head.entry(after, 0), &is_touched, &mut found);
        }
    }
    found.findings
}
