//! From files and texts to their facts, by way of the cache.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::Survey;
use super::cache_folder::private_folder;
use super::facts_cache::{self, FactsCache};
use crate::analysis::{Measured, Source, generated, measure};
use crate::error::{Error, Result};
use crate::settings::own_keys;
use crate::workspace::{Conventions, Globs, Kind, Skipped, Workspace};

pub struct Measurer<'a> {
    survey: &'a Survey,
    workspace: &'a Workspace,
    conventions: &'a Conventions,
    pub cache: FactsCache,
}

/// Tells when the analysis of so many bytes has taken too long. Real code takes a tenth of that.
pub(super) fn time_limit(bytes: usize) -> impl Fn() -> bool {
    let deadline = Instant::now() + Duration::from_secs(2) + Duration::from_micros(3 * bytes as u64);
    move || Instant::now() > deadline
}

impl<'a> Measurer<'a> {
    pub fn new(survey: &'a Survey, workspace: &'a Workspace, conventions: &'a Conventions) -> Self {
        let Survey { limits, events, .. } = survey;
        let folder = || private_folder(limits.cache_dir.as_deref(), facts_cache::FORMAT, events);
        let cache = (!limits.no_cache).then(folder).flatten().map(|folder| FactsCache::open(&folder, &workspace.root));
        Self { survey, workspace, conventions, cache: cache.unwrap_or_default() }
    }

    /// Measures every C# and Razor file, on all cores and the largest first. `believes` says
    /// whether a file may call itself generated.
    pub fn all(&self, believes: impl Fn(&str) -> bool + Sync) -> Result<(Vec<Measured>, Vec<Skipped>)> {
        let (workspace, conventions) = (self.workspace, self.conventions);
        let excluded = Globs::new(&self.survey.scope.exclude)?;
        let mut skipped = workspace.skipped.clone();
        for missing in skipped.iter_mut().filter(|own| excluded.matches(&own.path) || conventions.excludes(&own.path)) {
            *missing = Skipped::on_purpose(&missing.path, "excluded");
        }
        let mut files: Vec<(&str, u64)> = workspace.files(Kind::is_analysed).collect();
        files.sort_by_key(|(_, size)| Reverse(*size));
        let pending = files.into_iter().take_while(|_| !self.survey.cancel.is_cancelled()).par_bridge();
        let (measured, failures): (Vec<Measured>, Vec<Skipped>) = pending.partition_map(|(path, _)| {
            self.file(&excluded, path, believes(path))
                .map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left)
        });
        if self.survey.cancel.is_cancelled() {
            return Err(Error::stopped("interrupted before the code was measured; nothing was written"));
        }
        skipped.extend(failures);
        skipped.sort();
        Ok((measured, skipped))
    }

    fn file(&self, excluded: &Globs, path: &str, is_believed: bool) -> Result<Measured, Skipped> {
        let (workspace, conventions) = (self.workspace, self.conventions);
        if excluded.matches(path) || conventions.excludes(path) {
            return Err(Skipped::on_purpose(path, "excluded"));
        }
        let declared = if self.survey.scope.include_generated {
            Some(false)
        } else {
            conventions.generated(path).or((!is_believed).then_some(false))
        };
        if declared.unwrap_or_else(|| generated::by_name(path)) {
            return Err(Skipped::generated(path));
        }
        let decoded = workspace.read(path).map_err(|reason| Skipped::failure(path, reason))?;
        if declared.is_none() && generated::by_header(&decoded.text) {
            return Err(Skipped::generated(path));
        }
        let mut file = self.text(path, &decoded.text).map_err(|reason| Skipped::failure(path, reason))?;
        if declared.is_none() && generated::by_attributes(&file.facts) {
            return Err(Skipped::generated(path));
        }
        if decoded.lossy {
            file.facts.notes.push(
                "has bytes that are not valid in its encoding; they were replaced, and the file was analysed".into(),
            );
        }
        for candidate in &mut file.candidates {
            candidate.locate(|part| decoded.stored_bytes(part));
        }
        Ok(file)
    }

    pub fn text(&self, path: &str, text: &str) -> Result<Measured, String> {
        let is_razor = Kind::of(path) == Some(Kind::Razor);
        let is_late = time_limit(text.len());
        let source =
            Source { path, text, is_razor, is_out_of_time: &|| is_late() || self.survey.cancel.is_cancelled() };
        let defined = &self.survey.scope.define;
        let mut file = self.cache.get_or(&[path, text, &defined.join(";")], || measure(source, defined, own_keys()))?;
        file.facts.traits.is_test_by_settings = self.conventions.is_test(path);
        Ok(file)
    }
}
