//! What `review`, `analyze` and `pr` share: survey, review, triage, report.

pub mod baseline;
mod request;

use tokio::time::Instant;

pub use request::{Outcome, Request, blocking};

use crate::agent::{self, Ledger, ModelPart};
use crate::atomic;
use crate::codebase::{Assessment, Codebase, Survey};
use crate::error::{Context, Error, Result};
use crate::finding::said::{Precedent, Said};
use crate::finding::{Finding, Origin, Severity};
use crate::report::destination::{Destinations, Output};
use crate::report::{Format, Report};
use crate::roslyn::{self, Compiler, Sdk};
use crate::run::Events;
use crate::triage::{self, Baseline, Conclusion, Coverage, LastReview, OtherTools, Since, sarif_log};
use crate::workspace::{ChangeSet, Skipped, Workspace};
use baseline::Found;

/// Lines above and below a finding in the HTML page.
const EXCERPT_REACH: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Review,
    Analyze,
    Change,
}

pub struct Pipeline<'a> {
    request: &'a Request,
    job: Job,
    started: Instant,
    destinations: Destinations,
    baseline: Option<Baseline>,
    /// What is in the file that `--write-baseline` replaces.
    replaced: Option<Baseline>,
    sdk: Option<Sdk>,
    notices: Vec<String>,
    /// What stands on a change's pull request already.
    pub said: Vec<Said>,
}

/// A run's outcome, and what it was made from.
pub struct Finished {
    pub outcome: Outcome,
    pub code: Codebase,
    pub assessment: Assessment,
    pub model: ModelPart,
}

impl Finished {
    /// Freeing the facts of a large code base takes a while, and nobody has to wait for that.
    pub fn into_outcome(self) -> Outcome {
        let Self { outcome, code, .. } = self;
        rayon::spawn(move || drop(code));
        outcome
    }
}

impl<'a> Pipeline<'a> {
    pub async fn run(self, survey: impl FnOnce(Survey) -> Result<Codebase> + Send + 'static) -> Result<Finished> {
        // Survey.
        let (code, mut assessment, mut others) = *self.survey(survey).await?;
        (assessment.precedents, assessment.said) = (self.precedents(&code), self.said.clone());
        // No model has a say in what a gate counts.
        assessment.are_notes_judged = code.change.is_none() && self.request.gate.fail_on != Some(Severity::Info);

        // Review, with the compiler beside it. Both are boxed, to keep a job's future small on its caller's stack.
        let (model, (compiled, failure)) =
            tokio::try_join!(Box::pin(self.ask_model(&code, &assessment)), Box::pin(self.compile(&code, &assessment)))?;
        if let Some(why) = failure {
            others.gaps.push(Skipped::failure("(Roslyn)", format!("Roslyn did not finish: {why}")));
        } else if self.sdk.is_some() {
            others.ran.insert(Origin::Compiler);
        }

        // Triage.
        let ledger = model.review().map(|review| &review.ledger);
        let nothing_said = Ledger::default();
        let said = ledger.unwrap_or(&nothing_said);
        let found = triage::gather(&code, &assessment, compiled, said);
        let coverage = Coverage::new(&code, &assessment, ledger, others);
        let renewed = self.replaced.as_ref().map(|old| old.renewed(&found, &code, &assessment, &coverage));
        let mut conclusion = Conclusion::new(&code, &assessment, found, said, coverage, self.baseline.as_ref());
        Box::pin(offer_edits(self.request, self.compiler(), &code, &mut conclusion.findings)).await;
        conclusion.since = self.since_the_last_review(&code, &assessment, &conclusion);

        // Report.
        let report = Report::assemble(&code, &assessment, &model, conclusion, self.notices.clone(), &self.request.gate);
        let outcome = self.deliver(report, &code, &model, renewed);
        Ok(Finished { outcome, code, assessment, model })
    }

    /// Checks all that can be checked before tokens are spent. `distrusted` is the change, unless it is trusted.
    pub async fn prepare(
        request: &'a Request,
        job: Job,
        workspace: &Workspace,
        distrusted: Option<&ChangeSet>,
        started: Instant,
    ) -> Result<Self> {
        let usual = if job == Job::Review { Format::Markdown } else { Format::Text };
        let mut destinations = Destinations::named(&request.output, request.format, &request.also, usual)?;
        if job == Job::Review && request.output == Output::Default {
            destinations = destinations.with_default_in(&workspace.root)?;
        }
        let mut replaced = None;
        if let Some(path) = &request.gate.write_baseline {
            if job == Job::Change {
                return Err(Error::usage("a baseline is written from a whole directory: use `sterling analyze`"));
            }
            atomic::check_writable(path).or_failed(format_args!("cannot write {}", path.display()))?;
            replaced = Some(Baseline::load_or_new(path)?.seen_from(workspace));
        }
        let (baseline, notice) = match baseline::find(request.gate.baseline.as_deref(), workspace, distrusted) {
            // The team's baseline may be the very one that is about to be written for the first time.
            Err(_) if request.gate.baseline.is_none() && replaced.is_some() => (None, None),
            Err(error) => return Err(error),
            Ok(Found::Nothing) => (None, None),
            Ok(Found::Trusted(baseline)) => (Some(baseline), None),
            Ok(Found::AtTheBase(baseline)) => (
                Some(baseline),
                Some("The change edits the baseline. Its edits count once they are merged, or with --trust-change."),
            ),
            Ok(Found::Edited) => {
                (None, Some("The change edits the baseline, which therefore counts only with --trust-change."))
            }
        };
        Ok(Self {
            request,
            job,
            started,
            destinations,
            baseline,
            replaced,
            sdk: if request.scope.roslyn { Some(Sdk::find().await?) } else { None },
            notices: notice.into_iter().map(String::from).collect(),
            said: Vec::new(),
        })
    }

    async fn survey(
        &self,
        survey: impl FnOnce(Survey) -> Result<Codebase> + Send + 'static,
    ) -> Result<Box<(Codebase, Assessment, OtherTools)>> {
        let (options, logs) = (self.request.survey(), self.request.scope.import.clone());
        // Nobody waits for the result after a time-out, so the work may end too.
        let _stops_the_work = options.cancel.clone().drop_guard();
        let work = move || {
            let (code, mut imported, mut others) = (survey(options)?, Vec::new(), OtherTools::default());
            for path in logs {
                let log = sarif_log::read(&path, &code)?;
                others.ran.extend(log.results.iter().map(|result| result.finding.origin.clone()));
                others.gaps.extend(log.gap);
                imported.extend(log.results);
            }
            let assessment = triage::assess(&code, imported);
            Ok(Box::new((code, assessment, others)))
        };
        self.request.in_time(self.started, work).await
    }

    async fn ask_model(&self, code: &Codebase, assessment: &Assessment) -> Result<ModelPart> {
        if self.job == Job::Analyze {
            return Ok(ModelPart::NotNeeded);
        }
        agent::review(self.request.wanted_model(self.started), code, assessment).await
    }

    fn compiler(&self) -> Option<Compiler<'_>> {
        Some(Compiler {
            sdk: self.sdk.as_ref()?,
            deadline: self.request.deadline(self.started),
            cancel: &self.request.cancel,
        })
    }

    async fn compile(&self, code: &Codebase, assessment: &Assessment) -> Result<(Vec<Finding>, Option<String>)> {
        let Some(compiler) = self.compiler() else { return Ok(Default::default()) };
        let (files, symbols, edited) = (&assessment.riskiest_first, &code.defined, &Default::default());
        Ok(compiler
            .findings(&roslyn::Job { workspace: &code.workspace, index: code.index(), files, symbols, edited })
            .await)
    }

    fn precedents(&self, code: &Codebase) -> Vec<Precedent> {
        let on_the_pull_request = self.said.iter().filter_map(|Said { finding, dismissal, .. }| {
            let file = finding.file.strip_prefix(&code.workspace.prefix)?.into();
            Some(Precedent { finding: Finding { file, ..finding.clone() }, why: dismissal.clone()?.why })
        });
        on_the_pull_request.chain(self.baseline.iter().flat_map(Baseline::precedents)).collect()
    }

    /// Keeps this review for the next, and tells how it compares with the last where no baseline does.
    fn since_the_last_review(
        &self,
        code: &Codebase,
        assessment: &Assessment,
        conclusion: &Conclusion,
    ) -> Option<Since> {
        let (request, had_a_model) = (self.request, conclusion.coverage.had_a_model);
        if request.is_a_step || self.job != Job::Review && !had_a_model {
            return None;
        }
        // The survey has warned already if there is no cache to be had.
        let since = LastReview::renew(
            &LastReview::store(&request.limits_with_settings(), &Events::default())?,
            code,
            assessment,
            conclusion,
        )?;
        // A recording gives the same report wherever it is replayed, and so do the rules on code that stays the same.
        let is_repeatable = request.model.record.is_some() || request.model.replay.is_some();
        let has_news = had_a_model || !since.new.is_empty() || !since.fixed.is_empty();
        (self.baseline.is_none() && !is_repeatable && has_news).then_some(since)
    }

    fn deliver(&self, mut report: Report, code: &Codebase, model: &ModelPart, renewed: Option<Baseline>) -> Outcome {
        let (request, events, style) = (self.request, self.request.events(), &mut report.style);
        style.color = request.color;
        style.link_prefix = request.link_prefix.clone();
        style.repository_prefix = code.workspace.prefix.clone();
        style.root = code.workspace.root.join("").to_string_lossy().into();
        style.name = code.workspace.root.file_name().unwrap_or_default().to_string_lossy().into();
        (style.thresholds, style.writes_a_baseline) = (code.conventions.settings.thresholds, renewed.is_some());
        if self.destinations.want(Format::Html) {
            for file in code.change.iter().flat_map(|change| &change.files) {
                style.diffs.insert(file.path.clone(), code.masked_diff(file));
            }
            for found in &report.conclusion.findings {
                style.excerpts.insert(found.fingerprint.clone(), code.around(&found.file, found.line, EXCERPT_REACH));
                for place in &found.related {
                    style
                        .lines
                        .insert((place.file.clone(), place.line), code.around(&place.file, place.line, 0).1.concat());
                }
            }
        }
        let delivered = self.destinations.deliver(&report, model, &events);
        let mut outcome = Outcome::new(report, delivered);
        if let (Some(baseline), Some(path)) = (renewed, &request.gate.write_baseline) {
            match baseline.save(path) {
                Ok(()) => events.note(format!("Wrote the baseline {}", path.display())),
                Err(error) => outcome.fail(&events, error.to_string()),
            }
        }
        outcome
    }
}

/// Gives the findings their edits. An interrupted run has no time for that.
pub async fn offer_edits(request: &Request, compiler: Option<Compiler<'_>>, code: &Codebase, findings: &mut [Finding]) {
    if request.cancel.is_cancelled() {
        return;
    }
    triage::edits::offer(code, findings);
    if let Some(compiler) = compiler {
        triage::edits::compile(code, findings, &compiler).await;
    }
}
