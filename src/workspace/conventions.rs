//! What a team wrote down in `sterling.toml`, `.editorconfig`, `.globalconfig` and `.gitattributes`.

use std::collections::HashMap;

use ec4rs::{ConfigParser, Section};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{Globs, Workspace, normalize};
use crate::error::{Error, Result};
use crate::finding::Severity;
use crate::settings::ProjectSettings;
use crate::text::{folder_of, folders_above, name_of};

#[derive(Default)]
pub struct Conventions {
    pub settings: ProjectSettings,
    /// The folder of `sterling.toml` in the repository, which its globs start from.
    settings_folder: String,
    excludes: Globs,
    tests: Globs,
    not_tests: Globs,
    pub layers: Vec<Layer>,
    prefix: String,
    /// Both by their folder.
    editor_configs: HashMap<String, EditorConfig>,
    global_configs: HashMap<String, EditorConfig>,
    /// By folder, the patterns that are `linguist-generated`.
    attributes: HashMap<String, Gitignore>,
}

/// By their names, some projects and what they must not refer to.
pub struct Layer {
    pub projects: Globs,
    pub may_not_use: Globs,
}

struct EditorConfig {
    is_root: bool,
    sections: Vec<Section>,
}

impl Conventions {
    pub fn load(workspace: &Workspace) -> Result<Self> {
        let mut conventions = Self { prefix: workspace.prefix.clone(), ..Self::default() };
        let mut files: Vec<(&String, &String)> = workspace.convention_files.iter().collect();
        files.sort_by_key(|(path, _)| folder_of(path).len());
        for (path, text) in files {
            let folder = folder_of(path);
            match name_of(path) {
                "sterling.toml" if workspace.prefix.starts_with(folder) => {
                    conventions.settings = ProjectSettings::parse(text, path)?;
                    conventions.settings_folder = folder.into();
                }
                ".editorconfig" => conventions.editor_configs.extend(editor_config(folder, text)),
                ".globalconfig" => conventions.global_configs.extend(editor_config(folder, &format!("[*]\n{text}"))),
                ".gitattributes" => {
                    conventions.attributes.extend(generated_patterns(text).map(|set| (folder.into(), set)))
                }
                _ => {}
            }
        }
        conventions.excludes = Globs::new(&conventions.settings.exclude)?;
        conventions.tests = Globs::new(&conventions.settings.tests.include)?;
        conventions.not_tests = Globs::new(&conventions.settings.tests.exclude)?;
        for layer in &conventions.settings.layers {
            let (projects, may_not_use) = (Globs::new(&layer.projects)?, Globs::new(&layer.may_not_use)?);
            conventions.layers.push(Layer { projects, may_not_use });
        }
        Ok(conventions)
    }

    /// The path of the team's baseline, from the top of the repository.
    pub fn baseline(&self) -> Result<Option<String>> {
        let within = |named: &String| {
            let path = normalize(&self.settings_folder, named)
                .filter(|_| !named.starts_with(['/', '\\']) && !named.contains(':'));
            path.ok_or_else(|| Error::usage(format!("sterling.toml: the baseline {named} lies outside the repository")))
        };
        self.settings.baseline.as_ref().map(within).transpose()
    }

    /// Whether the team says that a file or a project is test code, or says that it is not.
    pub fn is_test(&self, path: &str) -> Option<bool> {
        let path = self.as_settings_see(path);
        if self.not_tests.matches(&path) { Some(false) } else { self.tests.matches(&path).then_some(true) }
    }

    pub fn excludes(&self, path: &str) -> bool {
        !self.excludes.is_empty() && self.excludes.matches(&self.as_settings_see(path))
    }

    /// A path of the review as the globs of `sterling.toml` see it.
    pub fn as_settings_see(&self, path: &str) -> String {
        format!("{}{path}", &self.prefix[self.settings_folder.len()..])
    }

    /// Whether the team says that a file is generated, or says that it is not.
    pub fn generated(&self, path: &str) -> Option<bool> {
        if let Some(value) = self.editor_value(path, "generated_code") {
            return Some(value == "true");
        }
        let path = format!("{}{path}", self.prefix);
        folders_above(&path).find_map(|folder| {
            let verdict = self.attributes.get(folder)?.matched(&path[folder.len()..], false);
            (!verdict.is_none()).then(|| verdict.is_ignore())
        })
    }

    /// The severity that `.editorconfig` gives to the first of `ids` that it names; `Some(None)`
    /// hides the finding.
    pub fn severity<'a>(&self, path: &str, ids: impl IntoIterator<Item = &'a str>) -> Option<Option<Severity>> {
        let mut keys = ids.into_iter().map(|id| format!("dotnet_diagnostic.{}.severity", id.to_ascii_lowercase()));
        keys.find_map(|key| self.severity_at(path, &key))
    }

    /// The one that it gives to all analyzers at once.
    pub fn blanket_severity(&self, path: &str) -> Option<Option<Severity>> {
        self.severity_at(path, "dotnet_analyzer_diagnostic.severity")
    }

    fn severity_at(&self, path: &str, key: &str) -> Option<Option<Severity>> {
        match self.editor_value(path, key)?.as_str() {
            "none" | "silent" => Some(None),
            "suggestion" => Some(Some(Severity::Info)),
            "warning" => Some(Some(Severity::Warning)),
            "error" => Some(Some(Severity::Error)),
            _ => None,
        }
    }

    fn editor_value(&self, path: &str, key: &str) -> Option<String> {
        let path = format!("{}{path}", self.prefix);
        let kinds = [&self.editor_configs, &self.global_configs].into_iter();
        for (configs, folder) in kinds.flat_map(|configs| folders_above(&path).map(move |folder| (configs, folder))) {
            let Some(config) = configs.get(folder) else { continue };
            for section in config.sections.iter().rev() {
                if let Some(value) = section.props().get_raw_for_key(key).into_option()
                    && section.applies_to(&path[folder.len()..])
                {
                    return value.split(['#', ';']).next().map(|value| value.trim().to_ascii_lowercase());
                }
            }
            if config.is_root {
                break;
            }
        }
        None
    }
}

/// The compiler passes over lines that it cannot read, so they are no error here either.
fn editor_config(folder: &str, text: &str) -> Option<(String, EditorConfig)> {
    let readable = |line: &&str| {
        line.starts_with('[') || line.split_once('=').is_some_and(|(key, value)| !key.is_empty() && !value.is_empty())
    };
    let text = text.lines().map(str::trim).filter(readable).collect::<Vec<_>>().join("\n");
    let parser = ConfigParser::new(text.as_bytes()).ok()?;
    Some((folder.into(), EditorConfig { is_root: parser.is_root, sections: parser.flatten().collect() }))
}

fn generated_patterns(text: &str) -> Option<Gitignore> {
    let mut patterns = GitignoreBuilder::new("");
    for line in text.lines() {
        let mut words = line.split_whitespace();
        let Some(pattern) = words.next().filter(|word| !word.starts_with('#')) else { continue };
        let negation = words.find_map(|attribute| match attribute {
            "linguist-generated" | "linguist-generated=true" => Some(""),
            "-linguist-generated" | "linguist-generated=false" => Some("!"),
            _ => None,
        });
        if let Some(negation) = negation {
            // Git passes over a pattern that it cannot read.
            let _ = patterns.add_line(None, &format!("{negation}{pattern}"));
        }
    }
    patterns.build().ok().filter(|patterns| !patterns.is_empty())
}
