//! Keeping what a change brought, and dropping what its base had too.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::codebase::{Change, Codebase};
use crate::finding::matching::{Keys, Place, pair};
use crate::finding::{Finding, Reason, Triaged, member_of};

pub fn keep(findings: Vec<Finding>, at_base: Triaged, code: &Codebase, change: &Change) -> Triaged {
    // What the base suppressed is news once the suppression is gone, but not because it was reformatted.
    let suppressed = at_base.dropped.into_iter().map(|dropped| dropped.finding);
    let suppressing: HashSet<&str> = change.added_suppressions.iter().map(|added| added.file.as_str()).collect();
    let new_paths: HashMap<&str, &str> =
        change.files.iter().filter_map(|file| Some((file.old_path.as_deref()?, file.path.as_str()))).collect();
    let path_now = |found: &Finding| new_paths.get(&*found.file).copied();
    let mut earlier = at_base.kept;
    earlier.extend(suppressed.filter(|found| path_now(found).is_some_and(|path| suppressing.contains(path))));

    let files = code.files_in_scope().into_iter().map(|file| &code.index().files[file]);
    let members: HashSet<(&str, &str)> =
        files.flat_map(|facts| facts.all_members().map(|member| (&*facts.path, &*member.name))).collect();
    let earlier_keys = earlier.iter().map(|then| {
        let (file, is_changed) = (path_now(then).unwrap_or(&then.file), path_now(then).is_some());
        Keys {
            file,
            place: Some(Place { file: &then.file, line: then.line, kind: &then.rule }),
            file_is_gone: change.file(file).is_some_and(|file| file.is_deleted),
            member_is_gone: is_changed && !members.contains(&(file, member_of(&then.symbol))),
            ..Keys::of(then)
        }
    });
    let keys_now = findings.iter().map(|now| {
        let at_base = match change.file(&now.file) {
            Some(file) => file.old_path.as_deref().zip(file.old_line(now.line)),
            None => Some((now.file.as_str(), now.line)),
        };
        Keys { place: at_base.map(|(file, line)| Place { file, line, kind: &now.rule }), ..Keys::of(now) }
    });
    let mut partners = pair(&earlier_keys.collect::<Vec<_>>(), &keys_now.collect::<Vec<_>>()).into_iter();
    Triaged::one_by_one(findings, |finding| {
        // What the change makes weightier is news.
        if partners.next().flatten().is_some_and(|then| earlier[then].weight() >= finding.weight()) {
            return Err(Reason::Inherited);
        }
        // The base did not have it, so the change caused it: most likely by an edit in its own member.
        let member = code.index().file(&finding.file).and_then(|facts| facts.member_at(finding.line));
        if move_to_touched_line(finding, member.map(|member| member.span()), code).is_err() {
            finding.message =
                format!("{}. The change causes this without touching the line", finding.message.trim_end_matches('.'));
            finding.is_outside_the_diff = true;
        }
        Ok(())
    })
}

/// Puts a tool's finding on the nearest touched line of its own code, or else of `around`.
pub fn move_to_touched_line(
    finding: &mut Finding,
    around: Option<RangeInclusive<u32>>,
    code: &Codebase,
) -> Result<(), Reason> {
    let stated = finding.line;
    let nearest = |lines: RangeInclusive<u32>| {
        let outwards = (0..=lines.end() - lines.start()).flat_map(|step| [stated.saturating_sub(step), stated + step]);
        outwards.filter(|line| lines.contains(line)).find(|line| code.is_touched(&finding.file, *line))
    };
    let line = nearest(stated..=finding.span.end_line.max(stated)).or_else(|| nearest(around?));
    finding.line = line.ok_or("the change did not touch that line")?;
    if finding.line != stated {
        finding.message += &format!(" (at line {stated})");
        code.quote(finding);
    }
    Ok(())
}
