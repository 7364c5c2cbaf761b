//! What `review`, `analyze` and `pr` share: everything is checked before tokens are spent, then the
//! model and the compiler work side by side, and one report goes through the gate to its places.

use std::collections::HashSet;

use tokio::time::Instant;

use super::assemble::{self, Judgment};
use super::baseline::{Baseline, Sight};
use super::destination::Destinations;
use super::import::{self, Imported};
use super::{Outcome, Request, judge, outside};
use crate::agent::{Changed, Codebase};
use crate::atomic;
use crate::error::{Context, Error, Result};
use crate::finding::ROSLYN;
use crate::report::{Format, Report};
use crate::roslyn::Sdk;
use crate::workspace::Workspace;

/// Lines above and below a finding in the HTML page.
const EXCERPT_REACH: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Review,
    Analyze,
    Change,
}

pub struct Pipeline {
    job: Job,
    started: Instant,
    destinations: Destinations,
    pub baseline: Option<Baseline>,
    /// What is in the file that `--write-baseline` replaces.
    replaced: Option<Baseline>,
    imported: Vec<Imported>,
    sdk: Option<Sdk>,
}

impl Pipeline {
    pub async fn prepare(request: &Request, job: Job, workspace: &Workspace, started: Instant) -> Result<Self> {
        let destinations = Destinations::check(request, job, workspace)?;
        let replaced = request.gate.write_baseline.as_deref().map(|path| {
            if job == Job::Change {
                return Err(Error::usage("a baseline is written from a whole directory: use `sterling analyze`"));
            }
            atomic::check_writable(path).or_failed(format_args!("cannot write {}", path.display()))?;
            Baseline::load_or_new(path)
        });
        let imported =
            request.scope.import.iter().map(|path| import::read(path, workspace)).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            job,
            started,
            destinations,
            baseline: request
                .gate
                .baseline
                .as_deref()
                .map(Baseline::load)
                .transpose()?
                .map(|baseline| baseline.seen_from(workspace)),
            replaced: replaced.transpose()?.map(|baseline| baseline.seen_from(workspace)),
            imported: imported.concat(),
            sdk: if request.scope.roslyn { Some(Sdk::find().await?) } else { None },
        })
    }

    pub async fn run(mut self, request: &Request, code: &mut Codebase) -> Result<Outcome> {
        let mut tools: HashSet<String> = self.imported.iter().map(|(finding, _)| finding.source.clone()).collect();
        outside::admit(code, std::mem::take(&mut self.imported));
        let judgment = async {
            match self.job {
                Job::Analyze => Ok(None::<Judgment>),
                _ => judge::judge(request, code, self.started).await,
            }
        };
        let compiled = async {
            let left = request.limits.timeout.map(|timeout| timeout.saturating_sub(self.started.elapsed()));
            let Some(sdk) = &self.sdk else { return Ok(Default::default()) };
            Ok(outside::compile(sdk, code, request, left).await)
        };
        let (judgment, (compiled, failure)) = tokio::try_join!(judgment, compiled)?;
        tools.extend((self.sdk.is_some() && failure.is_none()).then(|| ROSLYN.into()));
        code.notices.extend(failure);
        outside::admit(code, compiled);

        let wanted_a_model = judgment.as_ref().is_some_and(|judgment| !matches!(judgment, Judgment::Declined));
        let mut report = assemble::report(code, judgment);
        // A pull request's workspace may hold only some files, so there a file is gone only if the change took it away.
        let stays =
            |change: &Changed, path: &str| change.files.iter().all(|file| file.old_path.as_deref() != Some(path));
        let exists =
            |path: &str| code.workspace.has(path) || code.change.as_ref().is_some_and(|change| stays(change, path));
        let inherited = code.change.as_ref().map_or(&[][..], |change| &change.inherited);
        let sight = Sight { exists: &exists, tools: &tools, inherited };
        let renewed = self.replaced.as_ref().map(|replaced| replaced.renewed(&report, &sight));
        self.baseline.iter().for_each(|baseline| baseline.apply(&mut report, &sight));
        report.gate = request.gate.verdict(&report);
        self.style(&mut report, request, code);

        let mut outcome = self.destinations.deliver(report, wanted_a_model, &request.events());
        if let (Some(baseline), Some(path)) = (renewed, &request.gate.write_baseline) {
            match baseline.save(path) {
                Ok(()) => request.events().note(format!("Wrote the baseline {}", path.display())),
                Err(error) => outcome.fail(&request.events(), &error),
            }
        }
        Ok(outcome)
    }

    fn style(&self, report: &mut Report, request: &Request, code: &Codebase) {
        let (style, root) = (&mut report.style, &code.workspace.root);
        style.color = request.color;
        style.link_prefix = request.link_prefix.clone();
        style.repository_prefix = code.workspace.prefix.clone();
        style.name = root.file_name().unwrap_or_default().to_string_lossy().into();
        for finding in report.findings.iter().filter(|_| self.destinations.want(Format::Html)) {
            style.excerpts.insert(finding.fingerprint.clone(), code.around(&finding.file, finding.line, EXCERPT_REACH));
        }
    }
}
