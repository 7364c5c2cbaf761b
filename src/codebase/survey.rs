//! Reading, measuring and indexing a directory.

use tokio_util::sync::CancellationToken;

use super::measurer::Measurer;
use super::{Codebase, ProjectFiles, SettingsFiles};
use crate::analysis::Program;
use crate::analysis::catalog::all_rules;
use crate::analysis::program::design::Design;
use crate::error::{Error, Result};
use crate::run::Events;
use crate::settings::{Limits, Scope};
use crate::text::count;
use crate::workspace::git::Git;
use crate::workspace::{Conventions, Globs, Kind, Workspace, projects};

pub struct Survey {
    pub scope: Scope,
    /// The last commit whose history counts for hotspots and the reading order; unset for none.
    pub history_up_to: Option<String>,
    pub cancel: CancellationToken,
    /// They say where the cache is.
    pub limits: Limits,
    pub events: Events,
}

pub(super) fn load_conventions(workspace: &Workspace) -> Result<Conventions> {
    let conventions = Conventions::load(workspace)?;
    let is_known = |id: &&String| all_rules().any(|rule| rule.ids().contains(&id.as_str()));
    match conventions.settings.rules.keys().find(|id| !is_known(id)) {
        Some(id) => Err(Error::usage(format!("sterling.toml: there is no rule `{id}`; `sterling rules` lists them"))),
        None => Ok(conventions),
    }
}

/// A trouble with anything but a source file, such as a folder or a project, may hide any file.
pub(super) fn concerns(path: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
    !Kind::of(path).is_some_and(Kind::is_analysed) || is_wanted(path)
}

impl Survey {
    pub fn directory(&self, workspace: Workspace) -> Result<Codebase> {
        let conventions = load_conventions(&workspace)?;
        let history = self.history_up_to.clone().map(|revision| {
            let git = Git::new(&workspace.root);
            std::thread::spawn(move || git.history(&revision))
        });
        let measurer = Measurer::new(self, &workspace, &conventions);
        let (files, mut skipped) = measurer.all(|_| true)?;
        measurer.cache.close();
        let program = Program::new(files.into_iter().map(Into::into).collect(), projects::load(&workspace));
        // A repository without commits, or without git to read them, just has no history.
        let history = history.and_then(|thread| thread.join().ok()?.ok()).unwrap_or_default();

        let included = Globs::new(&self.scope.include)?;
        let is_wanted = |path: &str| workspace.in_focus(path) && (included.is_empty() || included.matches(path));
        let in_scope: Vec<bool> = program.index.files.iter().map(|file| is_wanted(&file.path)).collect();
        if !in_scope.contains(&true) && !skipped.iter().any(|skipped| skipped.failed && is_wanted(&skipped.path)) {
            let why = match in_scope.len() + skipped.len() {
                0 => String::new(),
                left_out => format!(": {} excluded, generated or not included", count(left_out, "file")),
            };
            return Err(Error::usage(format!("no C# files to review in {}{why}", workspace.root.display())));
        }
        let excluded = Globs::new(&self.scope.exclude)?;
        let settings = workspace.files(|kind| kind == Kind::Settings).map(|(path, _)| (path, None));
        let settings =
            settings.filter(|(path, _)| is_wanted(path) && !excluded.matches(path) && !conventions.excludes(path));
        let settings = SettingsFiles::search(settings, &workspace, &program);
        // What is outside the review is no gap in it.
        for file in &mut skipped {
            file.failed &=
                concerns(&file.path, is_wanted) && !excluded.matches(&file.path) && !conventions.excludes(&file.path);
        }
        let (design, texts) = (Design::of(&program.index, &in_scope, &history), Default::default());
        let project_files = ProjectFiles::of_directory(&program, &in_scope, &workspace, &conventions);
        Ok(Codebase {
            workspace,
            conventions,
            program,
            in_scope,
            settings,
            project_files,
            skipped,
            design,
            history,
            defined: self.scope.define.clone(),
            change: None,
            texts,
        })
    }
}
