//! Whether a report passes what the user asked of it.

use std::path::PathBuf;

use crate::analysis::grade::Grade;
use crate::finding::{Finding, Severity};
use crate::report::{GateReport, Report};
use crate::text::{count, printable, some_of};

/// What fails a run, and what is already known.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Gate {
    /// Fail on a finding of this severity or a higher one.
    pub fail_on: Option<Severity>,
    /// Fail on a file with a grade below this one.
    pub min_grade: Option<Grade>,
    /// Count the model's findings too, and fail if no model read the code. Without this, a gate is repeatable.
    pub count_model: bool,
    /// Count only what is new or worse than in this file.
    pub baseline: Option<PathBuf>,
    /// Write today's findings and grades to this file.
    pub write_baseline: Option<PathBuf>,
}

impl Gate {
    /// The reasons why a report fails; none when it passes. A baseline counts as far as the job
    /// that made the report was given one.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), sterling::Error> {
    /// let report = sterling::analyze(sterling::Request::new("examples/shop")).await?.report;
    /// let mut gate = sterling::Gate::default();
    /// gate.min_grade = Some(sterling::Grade::C);
    /// assert!(gate.check(&report).is_empty());
    /// gate.fail_on = Some(sterling::Severity::Warning);
    /// assert!(!gate.check(&report).is_empty());
    /// # Ok(()) }
    /// ```
    pub fn check(&self, report: &Report) -> Vec<String> {
        let mut reasons = Vec::new();
        let mut fail = |places: Vec<String>, noun: &str, what: String| {
            reasons.extend(
                (!places.is_empty())
                    .then(|| printable(&format!("{} {what}: {}", count(places.len(), noun), some_of(&places, 5)))),
            );
        };
        if let Some(least) = self.fail_on {
            let counts =
                |finding: &&Finding| finding.severity >= least && (self.count_model || !finding.is_from_model());
            let places = report
                .news()
                .filter(counts)
                .map(|finding| format!("{}:{} ({})", finding.file, finding.line, finding.rule));
            let noun = if report.baseline.is_some() { "new finding" } else { "finding" };
            fail(places.collect(), noun, format!("of severity {least} or higher"));
        }
        if let Some(least) = self.min_grade {
            let low = report
                .all_files()
                .filter(|file| file.grade > least && file.earlier_grade.is_none_or(|earlier| file.grade > earlier));
            fail(
                low.map(|file| format!("{} ({})", file.path, file.grade)).collect(),
                "file",
                format!("graded below {least}"),
            );
        }
        let unchecked = report
            .change
            .iter()
            .flat_map(|change| &change.not_reviewed)
            .filter(|file| file.failed && self.is_asked_for());
        fail(
            unchecked.map(|file| format!("{} ({})", file.path, file.reason)).collect(),
            "changed file",
            "could not be checked".into(),
        );
        let unread = report.change.iter().flat_map(|change| &change.unread).filter(|_| self.count_model);
        fail(unread.cloned().collect(), "changed file", "not read in full by the model".into());
        reasons.extend((self.count_model && went_unread(report)).then(|| "no model read any of the code".into()));
        reasons
    }

    fn is_asked_for(&self) -> bool {
        self.fail_on.is_some() || self.min_grade.is_some()
    }

    pub(super) fn verdict(&self, report: &Report) -> Option<GateReport> {
        let reasons = self.check(report);
        self.is_asked_for().then_some(GateReport { passed: reasons.is_empty(), reasons })
    }
}

/// Whether there was code for a model, and none read it. With a model, a change names its unread files instead.
fn went_unread(report: &Report) -> bool {
    match (&report.change, &report.run) {
        (Some(change), run) => {
            run.is_none() && change.files.iter().any(|file| file.grade.is_some() && !file.added_lines.is_empty())
        }
        (None, Some(run)) => run.lines_read == 0 && run.lines_total > 0,
        (None, None) => report.all_files().next().is_some(),
    }
}
