//! Where reports go. Every place is checked before tokens are spent, and no report is lost.

use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Outcome, Output, Request};
use crate::atomic;
use crate::error::{Context, Error, Result};
use crate::report::{Format, Marker, Report};
use crate::workspace::Workspace;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Review,
    Analyze,
}

/// The main report first. One without a path is handed back as text.
pub struct Destinations(Vec<(Format, Option<PathBuf>)>, Job);

impl Destinations {
    pub fn check(request: &Request, job: Job, workspace: &Workspace) -> Result<Self> {
        let by_extension = match &request.output {
            Output::File(path) => {
                path.extension().and_then(|extension| extension.to_str()?.replace("md", "markdown").parse().ok())
            }
            _ => None,
        };
        let format =
            request.format.or(by_extension).unwrap_or(if job == Job::Review { Format::Markdown } else { Format::Text });
        let mut destinations = Vec::new();
        for (format, output) in [(format, request.output.clone())].iter().chain(&request.also) {
            let path = match output {
                Output::File(path) => Some(path.clone()),
                Output::Default if job == Job::Review && *format == Format::Markdown => {
                    let path = workspace.root.join("QUALITY.md");
                    check_is_ours(&path)?;
                    Some(path)
                }
                Output::Default | Output::Text => None,
            };
            if let Some(path) = path.as_ref().filter(|path| !is_stream(path)) {
                atomic::check_writable(path).or_failed(format_args!("cannot write {}", path.display()))?;
            }
            destinations.push((*format, path));
        }
        Ok(Self(destinations, job))
    }

    pub fn deliver(self, mut report: Report, request: &Request) -> Result<Outcome> {
        let events = request.events();
        report.style.color = request.color;
        let got_nothing =
            self.1 != Job::Analyze && !request.model.disabled && Marker::for_report(&report) == Marker::Measured;
        let (mut text, mut written, mut has_failed) = (String::new(), Vec::new(), false);
        for (format, path) in self.0 {
            let Some(path) = path else {
                text += &report.display(format);
                written.push(None);
                continue;
            };
            if got_nothing && marker_at(&path) == Some(Marker::WithModel) {
                events.warn(format!(
                    "no model contributed to this run, so the earlier report in {} was left as it was",
                    path.display()
                ));
                written.push(None);
                continue;
            }
            let page = report.render(format);
            let result = if is_stream(&path) { std::fs::write(&path, &page) } else { atomic::write(&path, &page) };
            if let Err(cause) = &result {
                events.warn(format!(
                    "cannot write {}: {cause}. The report goes to standard output instead",
                    path.display()
                ));
                text += &page;
                has_failed = true;
            }
            written.push(result.ok().map(|()| path));
        }
        let exit_code = match &report.run {
            _ if has_failed => 1,
            Some(run) if !run.complete => 4,
            _ => 0,
        };
        Ok(Outcome {
            stop: report.run.as_ref().map(|run| run.stop),
            report,
            path: written.swap_remove(0),
            text,
            exit_code,
        })
    }
}

/// A device or a pipe, such as `/dev/null`, is written to and never replaced.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// Refuses a default path that holds anything but an earlier page of Sterling's.
pub fn check_is_ours(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_symlink() => Err("is a symbolic link"),
        Ok(_) if marker_at(path).is_none() => Err("was not written by Sterling"),
        _ => Ok(()),
    }
    .map_err(|why| {
        Error::failed(format!(
            "{} {why}, so it is left alone: move it, or name another place with --output",
            path.display()
        ))
    })
}

pub fn marker_at(path: &Path) -> Option<Marker> {
    let mut start = Vec::new();
    path.is_file().then(|| std::fs::File::open(path).ok())??.take(512).read_to_end(&mut start).ok()?;
    Marker::of(&String::from_utf8_lossy(&start))
}
