//! Relative paths with forward slashes, and globs over them.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::error::{Context, Result};

/// `path` as seen from `folder`, without `.` and `..`; nothing when it climbs out of the top.
pub fn normalize(folder: &str, path: &str) -> Option<String> {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

/// Globs as in `.gitignore`: one without a slash matches at any depth, and a folder matches all
/// that is in it.
#[derive(Debug, Clone, Default)]
pub struct Globs(Option<GlobSet>);

impl Globs {
    pub fn new(patterns: &[String]) -> Result<Self> {
        if patterns.is_empty() {
            return Ok(Self(None));
        }
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let slashed = pattern.replace('\\', "/");
            let trimmed = slashed.trim_end_matches('/');
            let depth = if trimmed.contains('/') { "" } else { "**/" };
            let trimmed = trimmed.trim_start_matches("./").trim_start_matches('/');
            for glob in [format!("{depth}{trimmed}"), format!("{depth}{trimmed}/**")] {
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                set.add(glob.or_usage(format_args!("`{pattern}` is not a glob"))?);
            }
        }
        Ok(Self(Some(set.build().or_usage("the globs are too large")?)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.as_ref().is_some_and(|set| set.is_match(path))
    }
}
