//! What the model suspects and has yet to settle. A suspicion comes back with its code, once each time that it is raised.

use minijinja::context;
use serde::{Deserialize, Serialize};

use super::diff::diff_of_lines;
use super::grounding::nearest_changed_line;
use super::ledger::Ledger;
use super::prompts::say;
use super::shown::{Excerpt, How, Shown, dedent, margin_of, numbered};
use crate::codebase::{Codebase, Lines};
use crate::model::Room;
use crate::text::printable;

/// Lines of the member above and below the suspected one.
const REACH: u32 = 15;
/// The same where a look-up beside it shows that line too, though not what a change did there.
const REACH_BESIDE_A_LOOK_UP: u32 = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Suspicion {
    pub line: u32,
    /// The member that it is in.
    pub symbol: String,
    pub question: String,
    /// It has come back to the model.
    pub was_shown: bool,
}

/// Those in these files that have not been put to the model again.
pub fn waiting<'a>(ledger: &'a Ledger, files: &'a [String]) -> impl Iterator<Item = (&'a String, &'a Suspicion)> {
    let entries = files.iter().filter_map(|path| ledger.files.get_key_value(path));
    entries.flat_map(|(path, file)| file.suspicions.iter().filter(|own| !own.was_shown).map(move |own| (path, own)))
}

/// What else their conversation shows.
#[derive(Clone, Copy, Default)]
pub struct Beside<'a> {
    pub looked_up: &'a [Shown],
    pub diff: &'a [Shown],
}

/// As many of them as fit, and at least one.
pub fn with_their_code(code: &Codebase, ledger: &Ledger, files: &[String], beside: Beside<'_>, room: u64) -> Excerpt {
    let (mut excerpt, mut left) = (Excerpt::default(), Room(room));
    for (path, suspicion) in waiting(ledger, files) {
        let in_view = excerpt.shown.iter().chain(beside.diff).filter(|shown| shown.path == *path);
        let in_view: Lines = in_view.map(|shown| shown.lines.clone()).collect();
        let holds_it = |own: &Shown| own.path == *path && own.lines.contains(&suspicion.line);
        let reach = if beside.diff.iter().any(holds_it) {
            0
        } else if beside.looked_up.iter().any(|own| own.how == How::ToReview && holds_it(own)) {
            REACH_BESIDE_A_LOOK_UP
        } else {
            REACH
        };
        let mut block = around(code, ledger, path, suspicion, reach, &in_view);
        if !left.take(&block.text) {
            if !excerpt.text.is_empty() {
                excerpt.is_cut = true;
                break;
            }
            (block, left) = (around(code, ledger, path, suspicion, 0, &in_view), Room(0));
        }
        excerpt.append(block);
    }
    excerpt
}

fn around(code: &Codebase, ledger: &Ledger, path: &str, suspicion: &Suspicion, reach: u32, in_view: &Lines) -> Excerpt {
    let (text, line) = (code.text(path).unwrap_or_default(), suspicion.line);
    let member = code.index().file(path).and_then(|facts| facts.member_at(line));
    let span = member.map_or(1..=text.line_count(), |member| member.span());
    let lines = line.saturating_sub(reach).max(*span.start())..=(line + reach).min(*span.end());
    let values = context! {
        path => printable(path),
        line,
        symbol => printable(&suspicion.symbol),
        question => printable(&suspicion.question),
        has_a_finding => ledger.findings().any(|own| own.file == path && own.line == line),
        changed => nearest_changed_line(path, line, code),
    };
    let shown = vec![Shown::new(path, line..=line, How::Suspected)];
    let mut excerpt = Excerpt { text: say("suspicion", values) + "\n", shown, is_cut: false };
    if in_view.first_missing(lines.clone()).is_none() {
        return excerpt;
    }
    excerpt.shown.push(Shown::new(path, lines.clone(), How::AsContext));
    excerpt.text += &match code.changed_file(path).filter(|_| reach > 0) {
        Some(file) => diff_of_lines(code, file, lines, in_view),
        None => {
            let margin = margin_of(lines.clone().map(|own| text.line(own)));
            lines.map(|own| numbered(own, dedent(text.line(own), margin))).collect()
        }
    };
    excerpt
}
