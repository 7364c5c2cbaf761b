//! Which files a review may read. It is an allow-list, so keys and settings with secrets stay out
//! whatever they are called.

use crate::text::name_of;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    CSharp,
    Razor,
    /// Source that is not analysed but explains the C# around it.
    OtherSource,
    Project,
    Doc,
}

impl Kind {
    pub fn of(path: &str) -> Option<Self> {
        let name = name_of(path).to_ascii_lowercase();
        match name.rsplit_once('.')?.1 {
            "cs" => Some(Self::CSharp),
            "razor" | "cshtml" => Some(Self::Razor),
            _ if name.starts_with(".env") => None,
            "xaml" | "axaml" | "proto" | "sql" => Some(Self::OtherSource),
            "csproj" | "props" | "targets" | "sln" | "slnx" => Some(Self::Project),
            "md" | "markdown" => Some(Self::Doc),
            _ => None,
        }
    }

    pub fn is_analysed(self) -> bool {
        matches!(self, Self::CSharp | Self::Razor)
    }
}

/// Files that hold a team's settings or rules. They count in the folders above the root too.
pub const CONVENTION_FILES: [&str; 11] = [
    "sterling.toml",
    ".editorconfig",
    ".globalconfig",
    ".gitattributes",
    "Directory.Build.props",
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
