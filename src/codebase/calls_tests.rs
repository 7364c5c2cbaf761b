//! The second half of `benches/calls/run`, which lives here because calls are no part of the public API.

use std::collections::BTreeMap;
use std::path::Path;

use super::Survey;
use crate::analysis::semantics::Kind;
use crate::run::Events;
use crate::settings::{Limits, Scope};
use crate::workspace::Workspace;

#[test]
#[ignore = "benches/calls/run gives it a code base, and what Roslyn makes of that"]
fn calls_equal_roslyns() {
    let variable = |name| std::env::var(name).unwrap();
    let listing = std::fs::read_to_string(variable("CALLS_BY_ROSLYN")).unwrap();
    // Calls of one name on one line are compared as a set.
    let mut by_roslyn: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (site, target) in listing.lines().filter_map(|row| row.rsplit_once('\t')) {
        by_roslyn.entry(site).or_default().push(target);
    }
    let (scope, limits) = (Scope::default(), Limits { no_cache: true, ..Limits::default() });
    let survey = Survey { scope, limits, history_up_to: None, cancel: Default::default(), events: Events(None) };
    let code = survey.directory(Workspace::open(Path::new(&variable("CALLS_IN"))).unwrap()).unwrap();

    let (mut equal, mut different, mut unresolved, mut unbound) = (0, 0, 0, 0);
    let entries = (0..code.index().files.len()).flat_map(|file| code.index().entry(file, 0).subtree());
    for call in entries.filter(|own| own.is(Kind::Call)) {
        let site = format!("{}:{}\t{}", call.facts().path, call.line(), call.name());
        let Some(targets) = by_roslyn.get(&*site) else { continue };
        match call.target().map(|own| format!("{}:{}", own.function.facts().path, own.function.line())) {
            Some(own) if targets.contains(&&*own) => equal += 1,
            Some(_) if targets.contains(&"unknown") => unbound += 1,
            Some(own) => {
                different += 1;
                println!("{site}\t{own}, and not {targets:?}");
            }
            None if targets.iter().all(|target| target.contains(':')) => {
                unresolved += 1;
                println!("{site}\tnothing, and not {targets:?}");
            }
            None => {}
        }
    }
    println!("{equal} equal, {different} different, {unresolved} unresolved; {unbound} that Roslyn could not bind");
    assert!(equal > 0 && 100 * equal >= 98 * (equal + different));
}
