//! Which files a review may read. It is an allow-list, so keys and data stay out whatever they are
//! called.

use crate::text::{folder_of, name_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    CSharp,
    Razor,
    /// Source that no rule reads: markup, SQL, scripts, containers and pipelines.
    OtherSource,
    /// A web page's or a plugin's own code, styles, templates and lists of libraries. It is not reviewed, but may be
    /// the other side of what is.
    Client,
    Project,
    /// Its values may be secrets of any shape, so a model sees none of them.
    Settings,
    Doc,
}

impl Kind {
    pub fn of(path: &str) -> Option<Self> {
        let name = name_of(path).to_ascii_lowercase();
        let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
        let is_named = |start: &str| name.split('.').next() == Some(start) || extension == start;
        Some(match extension {
            "cs" => Self::CSharp,
            "razor" | "cshtml" => Self::Razor,
            _ if name.starts_with(".env") => Self::Settings,
            "xaml" | "axaml" | "aspx" | "ascx" | "master" | "proto" | "sql" => Self::OtherSource,
            "sh" | "bash" | "ps1" | "psm1" | "cmd" | "bat" | "cake" | "csx" | "bicep" | "tf" => Self::OtherSource,
            "js" | "jsx" | "ts" | "tsx" | "vue" | "svelte" | "py" if !is_vendored(path, stem) => Self::Client,
            "css" | "scss" | "liquid" | "hbs" if !is_vendored(path, stem) => Self::Client,
            "json" if ["libman", "package"].contains(&stem) => Self::Client,
            "yml" | "yaml" if is_pipeline(path, stem) => Self::OtherSource,
            "csproj" | "props" | "targets" | "sln" | "slnx" | "slnf" | "shproj" | "projitems" | "nuspec" => {
                Self::Project
            }
            "config" | "env" | "ini" | "pubxml" | "yml" | "yaml" => Self::Settings,
            "json" if is_settings_name(stem) => Self::Settings,
            "md" | "markdown" | "rst" | "adoc" => Self::Doc,
            _ if ["dockerfile", "containerfile", "jenkinsfile", "makefile"].into_iter().any(is_named) => {
                Self::OtherSource
            }
            _ => return None,
        })
    }

    pub fn is_analysed(self) -> bool {
        matches!(self, Self::CSharp | Self::Razor)
    }
}

fn is_vendored(path: &str, stem: &str) -> bool {
    [".min", ".bundle"].iter().any(|ending| stem.ends_with(ending))
        || folder_of(path).split('/').any(|folder| ["lib", "libs", "vendor", "dist"].contains(&folder))
}

/// By the names and folders in which CI services look for their definitions.
fn is_pipeline(path: &str, stem: &str) -> bool {
    let folders = [".github", ".gitlab", ".circleci", ".azuredevops", ".azure-pipelines", ".pipelines", "pipelines"];
    ["action", ".gitlab-ci", "appveyor", ".travis"].contains(&stem)
        || stem.contains("pipeline")
        || folder_of(path).split('/').any(|folder| folders.contains(&folder))
}

/// Most JSON in a repository is data, such as translations.
fn is_settings_name(stem: &str) -> bool {
    ["settings", "config", "secrets", "connectionstrings"].iter().any(|word| stem.contains(word))
        || ["host", "global"].contains(&stem)
}

pub const USUAL_BASELINE: &str = "sterling.baseline.json";

/// Files that hold a team's settings or rules. They count in the folders above the root too.
pub const CONVENTION_FILES: [&str; 13] = [
    "sterling.toml",
    USUAL_BASELINE,
    ".editorconfig",
    ".globalconfig",
    ".gitattributes",
    "Directory.Build.props",
    "Directory.Build.targets",
    "AGENTS.md",
    "CLAUDE.md",
    "CONTRIBUTING.md",
    ".github/copilot-instructions.md",
    ".github/CONTRIBUTING.md",
    "docs/CONTRIBUTING.md",
];

pub fn is_convention(path: &str) -> bool {
    CONVENTION_FILES.iter().any(|name| path.strip_suffix(name).is_some_and(|folder| name_of(folder).is_empty()))
}

/// Folders of build output and tools, wherever they are.
pub fn is_build_folder(name: &str) -> bool {
    ["bin", "obj", ".git", ".vs", "node_modules"].iter().any(|folder| name.eq_ignore_ascii_case(folder))
}

/// Folders that Unity fills, which are real code anywhere but at a Unity project's root.
pub fn is_unity_folder(name: &str) -> bool {
    ["Library", "Temp", "Build", "Builds", "Logs", "UserSettings"]
        .iter()
        .any(|folder| name.eq_ignore_ascii_case(folder))
}
