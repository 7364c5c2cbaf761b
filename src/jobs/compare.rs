//! The deterministic half of a change's review: measure both sides, and keep what the change brought.
//!
//! The change is untrusted, so whatever could quiet a rule is taken from the base.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::distrust;
use super::policy::Policy;
use super::survey::Survey;
use crate::agent::{Changed, Codebase};
use crate::analysis::grade::Grade;
use crate::analysis::{FileFacts, Index, Member, generated, secrets};
use crate::error::Result;
use crate::finding::{Dropped, Finding, Skipped};
use crate::report::{ChangedFileReport, TouchedMember};
use crate::text::{count, name_of, some_of};
use crate::workspace::projects::{self, Project};
use crate::workspace::{ChangeSet, ChangedFile, Conventions, Globs, Kind};

/// A new file that calls itself generated is shown to the model up to this many lines.
const SHOWN_GENERATED_LINES: u32 = 300;

/// A changed file at the base.
struct Before {
    facts: FileFacts,
    grade: Grade,
    /// Suppressed ones too: they are no news either.
    findings: Vec<Finding>,
}

pub fn compare(survey: &Survey, set: ChangeSet, is_trusted: bool) -> Result<Codebase> {
    let ChangeSet { title, description, head: mut workspace, mut files, touched, .. } = set;
    let conventions = Conventions::load(&workspace)?;
    Policy::check_rule_names(&conventions)?;
    let included = Globs::new(&survey.scope.include)?;
    let is_wanted = |path: &str| workspace.in_focus(path) && (included.is_empty() || included.matches(path));
    let notices = caveats(&touched, |whole| whole.strip_prefix(&workspace.prefix).is_some_and(is_wanted));
    files.retain(|file| is_wanted(&file.path));
    // What leaves an excluded folder has never been reviewed.
    let was_excluded = |file: &&mut ChangedFile| {
        file.old_path.as_ref().is_some_and(|old| *old != file.path && conventions.excludes(old))
    };
    for file in files.iter_mut().filter(was_excluded) {
        *file = ChangedFile::new(&file.path, None, &workspace.read(&file.path).unwrap_or_default().text, &[]);
    }
    let mut named: BTreeSet<String> = workspace
        .skipped
        .iter()
        .map(|skipped| skipped.path.clone())
        .filter(|path| Kind::of(path).is_none() || is_wanted(path))
        .collect();
    named.extend(files.iter().map(|file| file.path.clone()));
    let sources: HashMap<&str, &ChangedFile> = files
        .iter()
        .filter(|file| Kind::of(&file.path).is_some_and(Kind::is_analysed))
        .map(|file| (file.path.as_str(), file))
        .collect();

    let measure_base = |file: &&ChangedFile| survey.measure_text(file.old_path.as_deref()?, &file.before).ok();
    let old: HashMap<String, FileFacts> = sources
        .par_iter()
        .filter_map(|(_, file)| measure_base(file))
        .map(|facts| (facts.path.clone(), facts))
        .collect();
    let was_generated = |file: &ChangedFile| {
        let facts = file.old_path.as_ref().and_then(|path| old.get(path));
        facts.is_some_and(|facts| generated::by_any_mark(facts, &file.before))
    };
    let believes = |path: &str| is_trusted || sources.get(path).is_none_or(|file| was_generated(file));
    let (facts, mut skipped) = match sources.is_empty() {
        true => (Vec::new(), std::mem::take(&mut workspace.skipped)),
        false => survey.measure_all(&mut workspace, &conventions, believes)?,
    };
    skipped.sort();
    let (mut new, unchanged): (Vec<FileFacts>, Vec<FileFacts>) =
        facts.into_iter().partition(|facts| sources.contains_key(&*facts.path));

    let projects =
        if is_trusted { projects::load(&workspace) } else { distrust::projects_as_at_base(&workspace, &files) };
    let (mut code, before) =
        judge_base(Codebase::new(workspace, conventions, Index::default(), skipped), unchanged, old, &projects);
    let before_of = |file: &ChangedFile| file.old_path.as_ref().and_then(|path| before.get(path));

    let mut change = Changed { description: secrets::mask(&description).into(), ..Changed::default() };
    change.report.title = secrets::mask(&title).into();
    for facts in &mut new {
        let file = sources[&*facts.path];
        let old = before_of(file).map(|before| &before.facts);
        distrust::note_added_suppressions(facts, file, old, is_trusted, &mut change);
        if !is_trusted {
            distrust::take_back_traits(facts, old, &projects);
        }
        if let Some(line) = facts.unparsed_branch.filter(|line| file.touched().any(|touched| touched.end() >= line)) {
            change
                .report
                .not_reviewed
                .push(Skipped::failure(&file.path, format!("too many #if configurations, from line {line}")));
        }
        let is_marked = || generated::by_any_mark(facts, &code.workspace.read(&file.path).unwrap_or_default().text);
        if file.old_path.is_none()
            && facts.lines > SHOWN_GENERATED_LINES
            && !survey.scope.include_generated
            && is_marked()
        {
            change.withheld.insert(file.path.clone());
        }
    }
    change.report.added_suppressions.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    change.report.added_suppressions.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
    new.append(&mut code.index.files);
    code.index = Index::new(new, projects);
    let in_scope: Vec<bool> = code.index.files.iter().map(|facts| sources.contains_key(&*facts.path)).collect();
    change.files = files.clone();
    change.files.iter_mut().for_each(|file| file.before = secrets::mask(&file.before).into());
    (code.change, code.notices) = (Some(change), notices);
    Survey::judge(&mut code, &in_scope, &HashMap::new());
    keep_what_is_new(&mut code, &before);

    let described = files
        .iter()
        .filter(|file| sources.contains_key(&*file.path))
        .map(|file| describe(&code, file, before_of(file)))
        .collect();
    if let Some(change) = &mut code.change {
        change.report.files = described;
        change.report.not_reviewed.extend(code.skipped.iter().filter(|skipped| named.contains(&skipped.path)).cloned());
    }
    Ok(code)
}

/// Why a change may have fewer findings than its author expects.
fn caveats(touched: &BTreeSet<String>, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let outside: Vec<&String> =
        touched.iter().filter(|path| Kind::of(path).is_some_and(Kind::is_analysed) && !is_wanted(path)).collect();
    let settings: Vec<&String> =
        touched.iter().filter(|path| ["sterling.toml", ".editorconfig"].contains(&name_of(path))).collect();
    let notices = [
        touched.is_empty().then(|| "The change holds no edit to code.".into()),
        (!outside.is_empty()).then(|| {
            format!(
                "Outside the reviewed path or --include, and not reviewed: {} ({}).",
                count(outside.len(), "changed source file"),
                some_of(&outside, 3)
            )
        }),
        (!settings.is_empty())
            .then(|| format!("The change edits {}, but the base's settings count.", some_of(&settings, 3))),
    ];
    notices.into_iter().flatten().collect()
}

/// Judges the changed files as they were, and leaves the unchanged files' facts in the index.
fn judge_base(
    mut code: Codebase,
    mut facts: Vec<FileFacts>,
    old: HashMap<String, FileFacts>,
    projects: &[Project],
) -> (Codebase, HashMap<String, Before>) {
    // The source of a copy is still there, and the copy counts as new.
    let old: Vec<FileFacts> =
        old.into_values().filter(|old| facts.iter().all(|facts| facts.path != old.path)).collect();
    let paths: BTreeSet<String> = old.iter().map(|facts| facts.path.clone()).collect();
    facts.extend(old);
    code.index = Index::new(facts, projects.to_vec());
    let in_scope: Vec<bool> = code.index.files.iter().map(|facts| paths.contains(&facts.path)).collect();
    Survey::judge(&mut code, &in_scope, &HashMap::new());
    let found = |file: usize| {
        code.index
            .rule_findings(file)
            .into_iter()
            .filter(|found| found.exemption.is_none())
            .map(|found| found.finding)
            .collect()
    };
    let verdicts: Vec<(Grade, Vec<Finding>)> =
        (0..in_scope.len()).filter(|file| in_scope[*file]).map(|file| (code.views[file].grade, found(file))).collect();
    let old = code.index.files.extract_if(.., |facts| paths.contains(&facts.path));
    let before = old
        .zip(verdicts)
        .map(|(facts, (grade, findings))| (facts.path.clone(), Before { facts, grade, findings }))
        .collect();
    (code.findings, code.dropped) = Default::default();
    (code, before)
}

/// Drops the rule findings that the base had too, and grounds the others in the diff.
fn keep_what_is_new(code: &mut Codebase, before: &HashMap<String, Before>) {
    let mut earlier: Vec<&Finding> = before.values().flat_map(|before| &before.findings).collect();
    let stayed = |then: &Finding, now: &Finding| {
        let file = code.changed_file(&now.file).filter(|file| file.old_path.as_ref() == Some(&then.file));
        then.rule == now.rule && file.is_some_and(|file| file.old_line(now.line) == Some(then.line))
    };
    let moved = |then: &Finding, now: &Finding| (&then.identity, &then.symbol) == (&now.identity, &now.symbol);
    let (mut new, mut inherited) = (code.findings.clone(), Vec::new());
    for is_same in [&stayed as &dyn Fn(&Finding, &Finding) -> bool, &moved] {
        inherited.extend(new.extract_if(.., |now| {
            earlier.iter().position(|then| is_same(then, now)).map(|at| earlier.swap_remove(at)).is_some()
        }));
    }
    let mut dropped: Vec<Dropped> =
        inherited.iter().map(|finding| finding.dropped("it was there before the change")).collect();
    let mut findings = Vec::new();
    for finding in new {
        // The base did not have it, so an edit elsewhere in its member caused it.
        let member =
            code.index.file(&finding.file).and_then(|facts| facts.member_at(finding.line)).map(|member| member.span());
        match anchor(code, finding, member) {
            Ok(finding) => findings.push(finding),
            Err(outside) => dropped.push(outside),
        }
    }
    code.findings = findings;
    code.dropped.extend(dropped);
    if let Some(change) = &mut code.change {
        change.inherited = inherited;
    }
}

/// Puts a tool's finding on the nearest touched line of its own code, or else of `around`.
pub fn anchor(
    code: &Codebase,
    mut finding: Finding,
    around: Option<RangeInclusive<u32>>,
) -> std::result::Result<Finding, Dropped> {
    let stated = finding.line;
    let nearest = |lines: RangeInclusive<u32>| {
        lines.filter(|line| code.is_reviewable(&finding.file, *line)).min_by_key(|line| line.abs_diff(stated))
    };
    let Some(line) = nearest(stated..=finding.end_line.max(stated)).or_else(|| nearest(around?)) else {
        return Err(finding.dropped("the change did not touch that line"));
    };
    if line != stated {
        finding.message += &format!(" (at line {stated})");
        (finding.line, finding.column) = (line, 0);
        code.quote(&mut finding);
    }
    Ok(finding)
}

fn describe(code: &Codebase, file: &ChangedFile, before: Option<&Before>) -> ChangedFileReport {
    let position = code.index.position(&file.path);
    let members = position.iter().flat_map(|position| code.index.files[*position].all_members());
    let members = members.filter(|member| member.span().any(|line| file.touches(line))).map(|member| {
        let namesakes =
            before.iter().flat_map(|before| before.facts.all_members()).filter(|old| old.name == member.name);
        let old = namesakes
            .min_by_key(|old| (Some(old.line) != file.old_line(member.line), old.parameters != member.parameters));
        // A new overload has namesakes that are all still there.
        let is_still_there = |old: &&Member| {
            position
                .iter()
                .flat_map(|at| code.index.files[*at].all_members())
                .any(|other| other.line != member.line && file.old_line(other.line) == Some(old.line))
        };
        TouchedMember {
            name: member.name.to_string(),
            line: member.line,
            complexity_before: old.filter(|old| !is_still_there(old)).map(|old| old.complexity),
            complexity: member.complexity,
        }
    });
    ChangedFileReport {
        path: file.path.clone(),
        status: match &file.old_path {
            _ if file.is_deleted => "deleted",
            None => "added",
            Some(old) if *old != file.path => "renamed",
            Some(_) => "modified",
        },
        old_path: file.old_path.clone(),
        added_lines: file
            .edits
            .iter()
            .filter(|edit| !edit.new.is_empty())
            .map(|edit| [edit.new.start, edit.new.end - 1])
            .collect(),
        grade_before: before.map(|before| before.grade),
        grade: position.map(|position| code.views[position].grade),
        members: members.collect(),
    }
}
