//! Showing a long change once more. A model that has found a fault in it dwells on that, and passes over the other lines.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use super::diff::diff;
use super::ledger::Ledger;
use super::reading::Reading;
use super::second_look::{Look, place};
use super::shown::Excerpt;
use crate::codebase::{Assessment, Codebase};
use crate::model::weight;

/// A diff of the product's files up to this weight is taken in at one reading.
const SHORT: u64 = 4_000;

pub struct SecondReading<'a> {
    code: &'a Codebase,
    assessment: &'a Assessment,
    is_wanted: bool,
    /// The files that it has been offered for in this run, and the places of their findings at that time.
    start: Mutex<(Vec<String>, HashSet<(String, u32)>)>,
}

impl<'a> SecondReading<'a> {
    pub fn new(code: &'a Codebase, assessment: &'a Assessment, is_wanted: bool) -> Self {
        Self { code, assessment, is_wanted, start: Mutex::default() }
    }

    /// For the `files` of one loop, once they are read.
    pub fn is_due(&self, ledger: &Ledger, files: &[String], room: u64) -> bool {
        let own = || files.iter().filter_map(|path| ledger.files.get(path));
        self.is_wanted
            && own().any(|file| !file.findings.is_empty())
            && own().all(|file| file.read.again.count() == 0)
            && weight(&self.diff(ledger, files, room).text) > SHORT
    }

    /// The diff for it.
    pub fn begin(&self, ledger: &Ledger, files: &[String], room: u64) -> Excerpt {
        let (offered, places) = &mut *self.start.lock().unwrap_or_else(PoisonError::into_inner);
        offered.extend_from_slice(files);
        places.extend(files.iter().filter_map(|path| ledger.files.get(path)).flat_map(|own| &own.findings).map(place));
        self.diff(ledger, files, room)
    }

    /// The riskiest of the product's files, as far as they fit.
    fn diff(&self, ledger: &Ledger, files: &[String], room: u64) -> Excerpt {
        let is_wanted = |path: &&String| !self.code.index().is_test_path(path) && !ledger.passed.contains(*path);
        let mut all = Excerpt::default();
        for file in files.iter().filter(is_wanted).filter_map(|path| self.code.changed_file(path)) {
            let left = room.saturating_sub(weight(&all.text));
            let excerpt = diff(self.code, self.assessment, file, &Reading::NOTHING, left);
            let is_cut = excerpt.is_cut;
            all.append(excerpt);
            if is_cut {
                break;
            }
        }
        all
    }

    /// What it added in this run, if there was one.
    pub fn account(&self, ledger: &Ledger) -> Option<Look> {
        let (offered, places) = &*self.start.lock().unwrap_or_else(PoisonError::into_inner);
        let files = || ledger.files.iter().filter(|(path, _)| offered.contains(path)).map(|(_, file)| file);
        let lines = files().map(|file| file.read.again.count()).sum();
        let added = files().flat_map(|file| &file.findings).map(place).filter(|own| !places.contains(own)).collect();
        (lines > 0).then(|| Look { road: "the change beside more related code".into(), lines, added })
    }
}
