//! Short pages about a repository. Code gathers the facts and fixes the order; a model, if there is
//! one, adds a reading to each page.

mod crew;
mod done;
mod facts;
mod journal;
mod markdown;
mod rules;
mod structure;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tokio::time::Instant;

use super::destination::{check_is_ours, is_worth_keeping, write};
use super::review::{open, review};
use super::survey::Survey;
use super::{Output, Request, blocking};
use crate::agent::Codebase;
use crate::agent::tools::words;
use crate::error::{Context, Error, Result};
use crate::report::Marker;
use crate::report::escape::{prose, url_path};
use crate::text::{clip, count};
use crate::workspace::Kind;
use crew::Crew;
use facts::Facts;

const ATTEMPTS: usize = 2;
const FACTS_TIME: Duration = Duration::from_secs(120);
const REVIEW_TIME: Duration = Duration::from_secs(2 * 60 * 60);

/// The blocks of a page.
type Gather = fn(&Facts<'_>) -> Result<Vec<String>>;

struct Scanner {
    name: &'static str,
    page: &'static str,
    title: &'static str,
    /// Unset for the review.
    gather: Option<Gather>,
}

/// The review comes last, since it spends whatever is left of the budget.
const SCANNERS: [Scanner; 6] = [
    Scanner { name: "markdown", page: "MAP.md", title: "Map of the docs", gather: Some(markdown::scan) },
    Scanner { name: "rules", page: "RULES.md", title: "The team's rules", gather: Some(rules::scan) },
    Scanner { name: "structure", page: "STRUCTURE.md", title: "Structure", gather: Some(structure::scan) },
    Scanner { name: "journal", page: "JOURNAL.md", title: "Journal", gather: Some(journal::scan) },
    Scanner { name: "done", page: "DONE.md", title: "Built, tested and open", gather: Some(done::scan) },
    Scanner { name: "quality", page: "QUALITY.md", title: "", gather: None },
];

/// Which pages to write.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Scan {
    /// Some of `markdown`, `rules`, `structure`, `quality`, `journal` and `done`; empty for all.
    pub scanners: Vec<String>,
    /// Have the model share the scanners among the configured models.
    pub plan: bool,
}

/// What a context run wrote.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Pages {
    /// The pages' files.
    pub paths: Vec<PathBuf>,
    /// The pages themselves, for [`Output::Text`].
    pub text: String,
    /// Every page was made, and every model that was named was reached.
    pub complete: bool,
}

/// Writes the pages into `context` in the directory, or into the request's output as a folder.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), sterling::Error> {
/// let (mut request, mut scan) = (sterling::Request::new("examples/shop"), sterling::Scan::default());
/// (request.output, request.model.disabled) = (sterling::Output::Text, true);
/// scan.scanners.push("structure".into());
/// let pages: sterling::Pages = sterling::context(request, scan).await?;
/// assert!(pages.text.contains("Shop.Api"));
/// # Ok(()) }
/// ```
pub async fn context(request: Request, scan: Scan) -> Result<Pages> {
    let (started, events) = (Instant::now(), request.events());
    let named = scan.scanners.iter().map(|name| Ok(scanner_named(name)?.name)).collect::<Result<Vec<_>>>()?;
    let scanners: Vec<&Scanner> =
        SCANNERS.iter().filter(|scanner| named.is_empty() || named.contains(&scanner.name)).collect();
    let (mut crew, survey, workspace) = (Crew::new(&request, started)?, Survey::of(&request), open(&request).await?);
    let code = Arc::new(blocking(move || survey.run(workspace)).await?);
    let folder = folder_for(&request.output, &code.workspace.root)?;
    let way_back =
        folder.as_ref().and_then(|folder| pathdiff::diff_paths(&code.workspace.root, folder)).unwrap_or_default();
    let link_prefix = way_back.iter().map(|part| url_path(&part.to_string_lossy()) + "/").collect::<String>();
    if scan.plan {
        crew.plan(&scanners.iter().map(|scanner| scanner.name).collect::<Vec<_>>()).await?;
    }

    let mut pages = Pages { complete: true, ..Pages::default() };
    for scanner in scanners.into_iter().take_while(|_| !request.cancel.is_cancelled()) {
        let path = folder.as_ref().map(|folder| folder.join(scanner.page));
        let made = async {
            path.as_deref().map(check_is_ours).transpose()?;
            let page = match scanner.gather {
                Some(gather) => {
                    with_reading(&mut crew, &request, scanner, &code, gather_facts(gather, &code, &link_prefix).await?)
                        .await?
                }
                None => quality(&mut crew, &request, &link_prefix).await?,
            };
            let got_nothing = !request.model.disabled && Marker::of(&page) == Some(Marker::Measured);
            match &path {
                Some(path) if got_nothing && is_worth_keeping(path, &events) => {}
                Some(path) => write(path, &page).map(|()| pages.paths.push(path.clone()))?,
                None => pages.text += &(page + "\n"),
            }
            Ok::<(), Error>(())
        };
        match made.await {
            Err(error) if error.is_usage() => return Err(error),
            Err(error) => {
                events.warn(format!("no {}: {error}", scanner.page));
                pages.complete = false;
            }
            Ok(()) => {}
        }
    }
    if crew.requests > 0 {
        events.note(format!("{} and {} in all", count(crew.requests, "request"), count(crew.tokens, "token")));
    }
    pages.complete &= !crew.has_failed && !request.cancel.is_cancelled();
    Ok(pages)
}

fn scanner_named(name: &str) -> Result<&'static Scanner> {
    let unknown =
        || Error::usage(format!("`{name}` is not a scanner: use {}", SCANNERS.map(|scanner| scanner.name).join(", ")));
    SCANNERS.iter().find(|scanner| scanner.name.eq_ignore_ascii_case(name.trim())).ok_or_else(unknown)
}

fn folder_for(output: &Output, root: &Path) -> Result<Option<PathBuf>> {
    let folder = match output {
        Output::Text => return Ok(None),
        Output::File(folder) => folder.clone(),
        Output::Default if root.join("context").is_symlink() => {
            return Err(Error::failed(
                "`context` is a symbolic link, so it is left alone: name another place with --output",
            ));
        }
        Output::Default => root.join("context"),
    };
    let made = std::fs::create_dir_all(&folder).and_then(|()| dunce::canonicalize(&folder));
    made.map(Some).or_failed(format_args!("cannot create {}", folder.display()))
}

async fn gather_facts(gather: Gather, code: &Arc<Codebase>, link_prefix: &str) -> Result<String> {
    let (code, link_prefix) = (code.clone(), link_prefix.to_owned());
    let blocks = blocking(move || gather(&Facts { code: &code, link_prefix: &link_prefix }));
    let mut blocks =
        tokio::time::timeout(FACTS_TIME, blocks).await.or_failed("gathering its facts took too long")??;
    blocks.retain(|block| !block.is_empty());
    Ok(blocks.join("\n\n"))
}

#[derive(Deserialize, JsonSchema)]
struct Reading {
    reading: String,
}

async fn with_reading(
    crew: &mut Crew<'_>,
    request: &Request,
    scanner: &Scanner,
    code: &Codebase,
    facts: String,
) -> Result<String> {
    let (title, question) = (scanner.title, format!("# {}\n\n{}", scanner.title, clip(&facts, 16_000)));
    for _ in 0..ATTEMPTS {
        let Some(answer) = crew.ask::<Reading>(scanner.name, "reading", &question).await? else { break };
        match answer.and_then(|answer| checked(&answer.reading, code, &facts)) {
            Ok(reading) => {
                return Ok(format!(
                    "{}\n\n# {title}\n\n**Model's reading:** {reading}\n\n{facts}\n",
                    Marker::WithModel.comment()
                ));
            }
            Err(why) => request.events().warn(format!("{}: no reading: {why}", scanner.page)),
        }
    }
    Ok(format!("{}\n\n# {title}\n\n{facts}\n", Marker::Measured.comment()))
}

/// The reading without the sentences that name a path that does not exist.
fn checked(reading: &str, code: &Codebase, facts: &str) -> std::result::Result<String, String> {
    let is_path = |word: &&str| {
        Kind::of(word).is_some()
            || word.ends_with('/')
            || word.split('/').skip(1).any(|part| part.contains('.'))
            || word.matches('/').count() > 1
    };
    let exists = |path: &str| {
        code.workspace.exists(path.trim_matches('/'))
            || facts.contains(path)
            || code.workspace.files(|_| true).any(|(known, _)| known.ends_with(&format!("/{path}")))
    };
    let is_true = |sentence: &&str| {
        let words = sentence
            .split(|letter: char| letter.is_whitespace() || "`*(),;:'\"[]#".contains(letter))
            .map(|word| word.trim_end_matches('.'));
        words.filter(is_path).all(exists)
    };
    let kept = words(reading, 1_500).split_inclusive(". ").filter(is_true).collect::<String>();
    if kept.trim().is_empty() {
        Err("it is empty, or names only paths that do not exist".into())
    } else {
        Ok(prose(&kept))
    }
}

async fn quality(crew: &mut Crew<'_>, request: &Request, link_prefix: &str) -> Result<String> {
    for _ in 0..ATTEMPTS {
        let Some(mut step) = crew.request_for("quality", REVIEW_TIME).await? else { break };
        // A job that fails returns no receipt, so what it spends is counted from its events.
        let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
        (step.link_prefix, step.events) = (link_prefix.into(), Some(sender));
        let count_and_pass_on = async {
            while let Some(event) = events.recv().await {
                crew.note(&event);
                request.events().send(event);
            }
        };
        match tokio::join!(review(step), count_and_pass_on).0 {
            Ok(outcome) => return Ok(outcome.text),
            Err(error) => request.events().warn(format!("QUALITY.md: no review: {error}")),
        }
    }
    let mut step = Request { link_prefix: link_prefix.into(), ..request.for_a_step() };
    step.model.disabled = true;
    Ok(review(step).await?.text)
}
