//! Measuring both sides of a change. The change is untrusted, so whatever could quiet a rule is
//! taken from the base.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use super::forms::FormChange;
use super::measurer::Measurer;
use super::survey::{Survey, concerns, load_conventions};
use super::texts::{mask, mask_file};
use super::{Change, Codebase, DOCUMENTATION, ProjectFiles, SettingsFiles, distrust, remaining_uses};
use crate::analysis::program::SharedFile;
use crate::analysis::program::design::Design;
use crate::analysis::{Measured, Program, generated};
use crate::error::Result;
use crate::text::{name_of, some_of};
use crate::workspace::projects::{self, Project};
use crate::workspace::{ChangeSet, ChangedFile, Conventions, Globs, Kind, Skipped, Workspace};

/// A new file that calls itself generated is shown to the model up to this many lines.
const SHOWN_GENERATED_LINES: u32 = 300;

/// The C# and Razor files of both sides.
#[derive(Default)]
struct Sides {
    unchanged: Vec<SharedFile>,
    before: Vec<Measured>,
    after: Vec<Measured>,
    skipped: Vec<Skipped>,
}

impl Survey {
    pub fn change(&self, set: ChangeSet, is_trusted: bool) -> Result<Codebase> {
        let ChangeSet { title, description, head: workspace, mut files, touched, base_commit, .. } = set;
        let conventions = load_conventions(&workspace)?;
        let (included, excluded) = (Globs::new(&self.scope.include)?, Globs::new(&self.scope.exclude)?);
        let is_wanted = |path: &str| workspace.in_focus(path) && (included.is_empty() || included.matches(path));
        let is_excluded = |path: &str| excluded.matches(path) || conventions.excludes(path);
        files.retain(|file| is_wanted(&file.path));
        for file in &mut files {
            // What leaves an excluded folder has never been reviewed.
            if file.old_path.as_ref().is_some_and(|old| *old != file.path && conventions.excludes(old)) {
                *file = ChangedFile::new(&file.path, None, &workspace.read(&file.path).unwrap_or_default().text, &[]);
            }
        }
        let (sides, projects) = rayon::join(
            || self.both_sides(&workspace, &conventions, &files, is_trusted),
            || if is_trusted { projects::load(&workspace) } else { distrust::projects_as_at_base(&workspace, &files) },
        );
        let Sides { unchanged, before, after, mut skipped } = sides?;

        let old_sources: Vec<String> = before.iter().map(|file| file.facts.path.clone()).collect();
        let base = program(&unchanged, before, &projects);
        let mut replaced: Vec<usize> = old_sources.iter().filter_map(|path| base.index.position(path)).collect();
        replaced.sort_unstable();
        let not_measured =
            files.iter().filter(|file| file.is_deleted || !Kind::of(&file.path).is_some_and(Kind::is_analysed));
        skipped.extend(
            not_measured.filter_map(|file| self.why_skipped(file, &workspace, &conventions, is_excluded(&file.path))),
        );
        skipped.sort();
        skipped.dedup_by(|a, b| a.path == b.path);
        let forms = take_forms(&mut skipped, &files, &workspace, &conventions);

        let mut change = Change {
            title: mask(&title).into(),
            description: mask(&description).into(),
            old_paths: files.iter().filter_map(|file| file.old_path.clone()).collect(),
            files,
            base,
            base_commit,
            replaced,
            is_trusted,
            caveats: caveats(&touched),
            forms,
            ..Change::default()
        };
        let unlisted: HashSet<&str> = workspace.skipped.iter().map(|skipped| skipped.path.as_str()).collect();
        let is_own = |path: &str| change.file(path).is_some() || (unlisted.contains(path) && concerns(path, is_wanted));
        change.skipped = skipped.iter().filter(|skipped| is_own(&skipped.path)).cloned().collect();
        change.passed_over = passed_over(&touched, &change, &workspace.prefix, is_wanted);
        let after = self.check_claims(after, &mut change, &workspace, &projects);
        let program = program(&unchanged, after, &projects);

        let is_settings = |file: &&ChangedFile| Kind::of(&file.path) == Some(Kind::Settings) && !file.is_deleted;
        let settings = change.files.iter().filter(|file| is_settings(file) && change.is_reviewed(&file.path));
        let settings = SettingsFiles::search(settings.map(|file| (&*file.path, Some(file))), &workspace, &program);
        let project_files = ProjectFiles::of_change(&projects, &change.files, &workspace, &conventions);
        change.bystanders =
            unchanged.iter().map(|file| &file.facts.path).filter(|path| is_wanted(path)).cloned().collect();
        let is_readable =
            |path: &str| !is_excluded(path) && skipped.binary_search_by(|own| own.path.as_str().cmp(path)).is_err();
        change.remaining_uses = remaining_uses::find(&change, &program.index, &workspace, is_readable);
        for file in &mut change.files {
            file.before = mask_file(&file.path, &file.before).into();
        }

        let in_scope: Vec<bool> = program.index.files.iter().map(|facts| change.file(&facts.path).is_some()).collect();
        let (design, texts) = (Design::of(&program.index, &in_scope, &Default::default()), Default::default());
        Ok(Codebase {
            workspace,
            conventions,
            program,
            in_scope,
            settings,
            project_files,
            skipped,
            design,
            history: Default::default(),
            defined: self.scope.define.clone(),
            change: Some(change),
            texts,
        })
    }

    /// For a file that is not measured: a deleted one, or one that is not C#.
    fn why_skipped(
        &self,
        file: &ChangedFile,
        workspace: &Workspace,
        conventions: &Conventions,
        is_excluded: bool,
    ) -> Option<Skipped> {
        let was_generated = || generated::by_name(&file.path) || generated::by_header(&file.before);
        let is_generated = conventions.generated(&file.path).unwrap_or(file.is_deleted && was_generated());
        if is_excluded {
            Some(Skipped::on_purpose(&file.path, "excluded"))
        } else if is_generated && !self.scope.include_generated {
            Some(Skipped::generated(&file.path))
        } else if file.is_deleted {
            None
        } else {
            workspace.read(&file.path).err().map(|reason| Skipped::failure(&file.path, reason))
        }
    }

    fn both_sides(
        &self,
        workspace: &Workspace,
        conventions: &Conventions,
        files: &[ChangedFile],
        is_trusted: bool,
    ) -> Result<Sides> {
        let sources = files.iter().filter(|file| Kind::of(&file.path).is_some_and(Kind::is_analysed));
        let sources: HashMap<&str, &ChangedFile> = sources.map(|file| (file.path.as_str(), file)).collect();
        if files.is_empty() {
            let mut skipped = workspace.skipped.clone();
            skipped.sort();
            return Ok(Sides { skipped, ..Sides::default() });
        }
        let measurer = Measurer::new(self, workspace, conventions);
        let measure_base = |file: &ChangedFile| measurer.text(file.old_path.as_deref()?, &file.before).ok();
        let before = sources.par_iter().filter_map(|(_, file)| measure_base(file));
        let mut before: HashMap<String, Measured> = before.map(|old| (old.facts.path.clone(), old)).collect();
        let was_generated = |file: &ChangedFile| {
            let old = file.old_path.as_ref().and_then(|path| before.get(path));
            old.is_some_and(|old| generated::by_any_mark(&old.facts, &file.before))
        };
        let believes = |path: &str| is_trusted || sources.get(path).is_none_or(|file| was_generated(file));
        let (measured, skipped) = measurer.all(believes)?;
        measurer.cache.close();
        let (after, unchanged): (Vec<Measured>, Vec<Measured>) =
            measured.into_iter().partition(|file| sources.contains_key(&*file.facts.path));
        // The source of a copy is still there, and the copy counts as new.
        for file in &unchanged {
            before.remove(&file.facts.path);
        }
        let unchanged = unchanged.into_iter().map(Into::into).collect();
        Ok(Sides { unchanged, before: before.into_values().collect(), after, skipped })
    }

    /// Notes what the changed files say in order to be checked less, and takes back what is not believed.
    fn check_claims(
        &self,
        mut after: Vec<Measured>,
        change: &mut Change,
        workspace: &Workspace,
        projects: &[Project],
    ) -> Vec<Measured> {
        let (mut added, mut withheld) = (Vec::new(), BTreeSet::new());
        for Measured { facts, .. } in &mut after {
            let Some(file) = change.file(&facts.path) else { continue };
            added.extend(distrust::added_suppressions(facts, file, change.before(file)));
            if !change.is_trusted {
                distrust::take_back_traits(facts, change.before(file), projects);
            }
            let is_new_and_long = file.old_path.is_none() && facts.lines > SHOWN_GENERATED_LINES;
            let is_marked = || generated::by_any_mark(facts, &workspace.read(&file.path).unwrap_or_default().text);
            if is_new_and_long && !self.scope.include_generated && is_marked() {
                withheld.insert(file.path.clone());
            }
        }
        added.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        added.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
        (change.added_suppressions, change.withheld) = (added, withheld);
        after
    }
}

/// Takes the designer files whose change is worth a review out of the `skipped`, unless the team has put them there.
fn take_forms(
    skipped: &mut Vec<Skipped>,
    files: &[ChangedFile],
    workspace: &Workspace,
    conventions: &Conventions,
) -> BTreeMap<String, FormChange> {
    let is_generated = |file: &&ChangedFile| {
        skipped.binary_search(&Skipped::generated(&file.path)).is_ok() && conventions.generated(&file.path).is_none()
    };
    let form = |file: &ChangedFile| Some((file.path.clone(), FormChange::of(file, workspace)?));
    let forms: BTreeMap<String, FormChange> = files.iter().filter(is_generated).filter_map(form).collect();
    skipped.retain(|own| !forms.contains_key(&own.path));
    forms
}

fn program(unchanged: &[SharedFile], changed: Vec<Measured>, projects: &[Project]) -> Program {
    Program::new(unchanged.iter().cloned().chain(changed.into_iter().map(Into::into)).collect(), projects.to_vec())
}

/// The touched paths that are not of the change's files. `touched` starts at the top of the repository.
fn passed_over(
    touched: &BTreeSet<String>,
    change: &Change,
    prefix: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Skipped> {
    let skipped: HashSet<&str> = change.skipped.iter().map(|skipped| skipped.path.as_str()).collect();
    let mut others = Vec::new();
    for whole in touched {
        let path = pathdiff::diff_paths(whole, prefix).unwrap_or_default().to_string_lossy().replace('\\', "/");
        if change.file(&path).is_some() || change.old_paths.contains(&path) || skipped.contains(&*path) {
            continue;
        }
        others.push(Skipped::on_purpose(
            &path,
            match Kind::of(&path) {
                Some(Kind::Doc) => DOCUMENTATION,
                _ if !whole.starts_with(prefix) || !is_wanted(&path) => "outside the reviewed path or --include",
                None | Some(Kind::Client) => "not a kind of file that Sterling reviews",
                Some(_) => "its text is as it was",
            },
        ));
    }
    others
}

fn caveats(touched: &BTreeSet<String>) -> Vec<String> {
    let settings: Vec<&String> =
        touched.iter().filter(|path| ["sterling.toml", ".editorconfig"].contains(&name_of(path))).collect();
    if touched.is_empty() {
        vec!["The change holds no edit.".into()]
    } else if settings.is_empty() {
        Vec::new()
    } else {
        vec![format!("The change edits {}, but the base's settings count.", some_of(&settings, 3))]
    }
}
