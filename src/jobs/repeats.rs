//! Which findings an earlier review of the same pull request has already said.

use std::collections::HashSet;

use crate::finding::{Finding, member_of};
use crate::forge::Said;
use crate::report::Report;
use crate::text::digest;

/// What a comment is known by: who found it, and hashes of its code, its member and its file.
pub fn key(report: &Report, finding: &Finding) -> String {
    parts(report, finding).join("-")
}

fn parts(report: &Report, finding: &Finding) -> [String; 4] {
    let finder = if finding.is_from_model() { "model" } else { "tool" };
    [finder.into(), short(&finding.identity), short(member_of(&finding.symbol)), short(&report.whole_path(finding))]
}

fn short(text: &str) -> String {
    digest(&[text])[..8].into()
}

/// Each earlier comment accounts for one finding at most, and the surest pairs go first.
pub fn not_said_yet<'a>(report: &'a Report, earlier: &[Said]) -> Vec<&'a Finding> {
    let prefix = &report.style.repository_prefix;
    let paths: HashSet<String> = report.all_files().map(|file| short(&format!("{prefix}{}", file.path))).collect();
    let mut left: Vec<(Vec<&str>, &Said)> = earlier.iter().map(|said| (said.key.split('-').collect(), said)).collect();
    left.retain(|(parts, _)| parts.len() == 4);

    type IsSame<'a> = &'a dyn Fn(&[&str], &[String], Option<u64>) -> bool;
    let tests: [IsSame<'_>; 4] = [
        // The comment still stands on the code, whatever its member is called now.
        &|then, now, distance| then[..2] == now[..2] && distance == Some(0),
        &|then, now, _| then == now,
        // Its file was renamed.
        &|then, now, _| then[..3] == now[..3] && !paths.contains(then[3]),
        // A model may pick the next line for the same concern.
        &|then, now, distance| then[0] == "model" && now[0] == "model" && distance.is_some_and(|lines| lines <= 1),
    ];
    let mut unsaid: Vec<&Finding> = report.news().collect();
    for is_same in tests {
        unsaid.retain(|finding| {
            let (now, own_path) = (parts(report, finding), report.whole_path(finding));
            let distance = |said: &Said| {
                let (_, line) = said.place.as_ref().filter(|(path, _)| *path == own_path)?;
                Some(line.abs_diff(finding.line.into()))
            };
            left.iter().position(|(then, said)| is_same(then, &now, distance(said))).map(|at| left.remove(at)).is_none()
        });
    }
    unsaid
}
