//! The code and docs that decide whether a change or a part is right, as numbered text for a model.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::alike::{self, Alike};
use super::ledger::Ledger;
use super::mentions::mentions;
use super::shown::{Excerpt, GAP, How, Shown, dedent, margin_of, numbered};
use crate::analysis::program::related::{BARE, FOR_A_TEST, Finder, Related, called_by, length};
use crate::analysis::semantics::{Expr, Kind};
use crate::codebase::{Change, Codebase, Lines, MaskedText};
use crate::model::Room;
use crate::text::printable;

/// About the most lines of one piece.
const RELATED_LINES: usize = 32;
const LINES_FOR_A_RANK: u32 = 16;
/// How far a piece grows to hold a whole statement, or the last lines of its member.
const STATEMENT_LINES: u32 = 8;
const DOC_LINES: usize = 5;
/// The rank of a bare declaration that has a doc.
const DOCUMENTED: u32 = 3;
const ALIKE: usize = 12;
const ALIKE_FOR_A_RANK: u32 = 4;
const REMAINING_USES: usize = 3;
const POINTERS: usize = 3;

struct Piece<'a> {
    path: &'a str,
    lines: RangeInclusive<u32>,
    why: String,
}

type InView<'a> = BTreeMap<&'a str, Lines>;

/// The most telling code that bears on the lines in `diff`, and pointers to some of the rest.
pub fn to_a_change(
    code: &Codebase,
    change: &Change,
    diff: &[Shown],
    room: Room,
    is_stopped: &(dyn Fn() -> bool + Sync),
) -> (Excerpt, Vec<String>) {
    let in_view = by_file(diff);
    // A common name has many uses that are none of the removed member's, so only the first few come first.
    let mut still_named = remaining_uses(change, &in_view);
    let mut pieces: Vec<Piece<'_>> = still_named.by_ref().take(REMAINING_USES).collect();
    let changed = |path: &str, line: u32| code.is_touched(path, line);
    pieces.extend(docs(code, &in_view, changed));
    pieces.extend(bearing_on(code, change, &in_view, is_stopped));
    pieces.extend(still_named);
    choose(code, pieces, in_view, room)
}

/// The users of the members in which the model suspects a line, unless it has been shown them.
pub fn to_suspicions(code: &Codebase, ledger: &Ledger, in_view: &[Shown], room: Room) -> Excerpt {
    let mut finder = Finder::new(&code.program);
    for Shown { path, lines, .. } in in_view.iter().filter(|shown| shown.how == How::Suspected) {
        if let Some(file) = code.index().position(path).filter(|file| !code.index().is_test(*file)) {
            finder.add_users_at(file, *lines.start());
        }
    }
    let mut users = finder.finish();
    users.sort_by_key(|own| own.rank);
    let seen = by_file(in_view);
    let is_new = |Piece { path, lines, .. }: &Piece<'_>| {
        let earlier = ledger.files.get(*path).map(|file| &file.shown);
        !earlier.into_iter().chain(seen.get(path)).any(|own| own.contains(lines.start().midpoint(*lines.end())))
    };
    let pieces = users.into_iter().map(|own| Piece::of(code, own)).filter(is_new).collect();
    choose(code, pieces, seen, room).0
}

/// The docs that name a `part` of a directory, and the short members that it calls.
pub fn to_a_part(code: &Codebase, part: &[Shown], in_view: &[Shown], room: Room) -> Excerpt {
    let (index, to_review) = (code.index(), part.iter().filter(|shown| shown.how == How::ToReview));
    let to_review = by_file(to_review);
    let files = to_review.iter().filter_map(|(path, lines)| Some((index.position(path)?, lines)));
    let calls = files.filter(|(file, _)| !index.is_test(*file)).flat_map(|(file, lines)| {
        index.entry(file, 0).subtree().filter(|own| own.is(Kind::Call) && lines.contains(own.line()))
    });
    let mut pieces = docs(code, &to_review, |_, _| true);
    pieces.extend(called_by(&code.program, calls).into_iter().map(|related| Piece::of(code, related)));
    choose(code, pieces, by_file(in_view.iter().filter(|shown| shown.how != How::AsContext)), room).0
}

fn by_file<'a>(all: impl IntoIterator<Item = &'a Shown>) -> InView<'a> {
    let mut lines = InView::new();
    for shown in all.into_iter().filter(|shown| shown.how != How::Removed) {
        lines.entry(&shown.path).or_default().add(&shown.lines);
    }
    lines
}

impl<'a> Piece<'a> {
    fn of(code: &'a Codebase, Related { file, lines, why, .. }: Related) -> Self {
        Self { path: &code.index().files[file].path, lines, why }
    }
}

fn choose<'a>(code: &Codebase, pieces: Vec<Piece<'a>>, mut seen: InView<'a>, mut room: Room) -> (Excerpt, Vec<String>) {
    let (mut chosen, mut pointers) = (Vec::new(), Vec::new());
    let mut started = BTreeSet::new();
    for piece in pieces.into_iter().filter(|piece| started.insert((piece.path, piece.lines.clone().into_inner()))) {
        let seen = seen.entry(piece.path).or_default();
        let Some(block) = render(code, &piece, seen) else { continue };
        let Piece { path, lines, why } = piece;
        let pointer = printable(&format!("{path}:{}-{} {why}", lines.start(), lines.end()));
        if room.take(&format!("{}{path}", block.text)) {
            for shown in &block.shown {
                seen.add(&shown.lines);
            }
            chosen.push((path, *lines.start(), block));
        } else if pointers.len() < POINTERS && !pointers.contains(&pointer) {
            pointers.push(pointer);
        }
    }

    chosen.sort_by_key(|(path, line, _)| (*path, *line));
    let (mut excerpt, mut last_path) = (Excerpt::default(), "");
    for (path, _, block) in chosen {
        if path != last_path {
            excerpt.text += &format!("## {}\n", printable(path));
        }
        last_path = path;
        excerpt.append(block);
    }
    (excerpt, pointers)
}

/// Nothing if all of it has been seen.
fn render(code: &Codebase, Piece { path, lines, why }: &Piece<'_>, seen: &Lines) -> Option<Excerpt> {
    let text = &code.text(path).unwrap_or_default();
    let is_filled = |line: &u32| !["", "/// <summary>", "/// </summary>"].contains(&text.line(*line).trim());
    let mut fresh =
        seen.missing_from(lines.clone()).ranges().flatten().filter(is_filled).collect::<Vec<_>>().into_iter();
    fresh.clone().next()?;
    let last = fresh.nth(RELATED_LINES).filter(|line| line + STATEMENT_LINES < *lines.end()).unwrap_or(*lines.end());
    let part = match code.index().position(path) {
        Some(_) => with_its_doc(text, statement_start(text, *lines.start()))..=statement_end(text, last),
        None => *lines.start()..=last,
    };
    let rest = if part.end() < lines.end() { format!(" (goes on to line {})", lines.end()) } else { String::new() };
    let mut block = Excerpt { text: printable(format!("@@ {why}{rest}").trim_end()) + "\n", ..Excerpt::default() };
    let margin = margin_of(part.clone().map(|line| text.line(line)));
    for line in part.filter(is_filled) {
        if !seen.contains(line) {
            block.text += &numbered(line, dedent(text.line(line), margin));
            Shown::note(&mut block.shown, path, line, How::AsContext);
        } else if !block.text.ends_with(&format!("\n{GAP}")) {
            block.text += GAP;
        }
    }
    Some(block)
}

fn ends_a_statement(line: &str) -> bool {
    let code = line.split(" //").next().unwrap_or_default().trim();
    code.is_empty() || code.ends_with([';', '{', '}', ']']) || code.starts_with(['#', '/'])
}

fn statement_start(text: &MaskedText, line: u32) -> u32 {
    (line.saturating_sub(STATEMENT_LINES).max(1)..=line)
        .rfind(|own| ends_a_statement(text.line(own - 1)))
        .unwrap_or(line)
}

fn statement_end(text: &MaskedText, line: u32) -> u32 {
    (line..=line + STATEMENT_LINES).find(|own| ends_a_statement(text.line(*own))).unwrap_or(line).min(text.line_count())
}

/// The first line of a short doc comment above this line, which may be all that states a unit or a contract.
pub fn with_its_doc(text: &MaskedText, line: u32) -> u32 {
    let is_doc = |above: &str| above.trim_start().starts_with("///") && !above.contains("<inheritdoc");
    let doc = (1..line).rev().take_while(|above| is_doc(text.line(*above))).count();
    if doc <= DOC_LINES { line - doc as u32 } else { line }
}

/// What the docs say of the types and members that hold the wanted lines in view.
fn docs<'a>(code: &'a Codebase, in_view: &InView<'_>, is_wanted: impl Fn(&str, u32) -> bool) -> Vec<Piece<'a>> {
    let (index, mut names) = (code.index(), BTreeSet::new());
    for (path, lines) in in_view {
        let Some(file) = index.position(path).filter(|file| !index.is_test(*file)) else { continue };
        for line in lines.ranges().flatten().filter(|line| is_wanted(path, *line)) {
            names.extend(index.files[file].outline.type_at(line).map(|own| &*own.name));
            names.extend(index.files[file].member_at(line).map(|own| &*own.name));
        }
    }
    let found = mentions(code, &Vec::from_iter(names)).into_iter();
    found.map(|own| Piece { path: own.path, lines: own.lines, why: format!("the docs on {}", own.name) }).collect()
}

fn remaining_uses<'a>(change: &'a Change, in_view: &InView<'_>) -> impl Iterator<Item = Piece<'a>> {
    change.remaining_uses.iter().filter(|used| in_view.contains_key(&*used.taken_from)).map(|used| Piece {
        path: &used.file,
        lines: used.line..=used.line,
        why: format!("still names {}, which the change takes away; a finding may stand here", used.name),
    })
}

/// The most telling first.
fn bearing_on<'a>(
    code: &'a Codebase,
    change: &Change,
    in_view: &InView<'_>,
    is_stopped: &(dyn Fn() -> bool + Sync),
) -> Vec<Piece<'a>> {
    let (mut finder, mut has_product_code) = (Finder::new(&code.program), false);
    for (path, seen) in in_view.iter().take_while(|_| !is_stopped()) {
        let (Some(file), Some(changed)) = (code.index().position(path), code.changed_file(path)) else { continue };
        let touched: BTreeSet<u32> = seen.ranges().flatten().filter(|line| changed.touches(*line)).collect();
        let is_removed = |old: u32| {
            changed.edit_removing(old).is_some_and(|edit| touched.contains(changed.touched_by(edit).start()))
        };
        let base = &change.base.index;
        let before = changed.old_path.as_deref().and_then(|path| base.position(path)).map(|old| base.entry(old, 0));
        finder.add(file, &touched, before.into_iter().flat_map(Expr::subtree).filter(|old| is_removed(old.line())));
        has_product_code |= !code.index().is_test(file);
    }
    let mut found = finder.finish();
    found.retain(|related| !has_product_code || related.rank < FOR_A_TEST);
    // A declaration's doc may be all that tells it from its neighbour, or that states its unit.
    for related in found.iter_mut().filter(|own| (BARE..FOR_A_TEST).contains(&own.rank) && length(&own.lines) == 1) {
        let text = code.text(&code.index().files[related.file].path).unwrap_or_default();
        if with_its_doc(&text, *related.lines.start()) < *related.lines.start() {
            related.rank = DOCUMENTED;
        }
    }
    // A long piece has to be more telling, since it takes the room of several.
    let shown_of = |related: &Related| length(&related.lines).min(RELATED_LINES as u32);
    let ranked = |own: Related| ((own.rank + shown_of(&own) / LINES_FOR_A_RANK, shown_of(&own)), Piece::of(code, own));
    let mut pieces: Vec<_> = found.into_iter().map(ranked).collect();
    if !is_stopped() {
        add_the_alike(code, in_view, &mut pieces);
    }
    pieces.sort_by_key(|(rank, _)| *rank);
    pieces.into_iter().map(|(_, piece)| piece).collect()
}

fn add_the_alike<'a>(code: &'a Codebase, in_view: &InView<'_>, pieces: &mut Vec<((u32, u32), Piece<'a>)>) {
    for (position, Alike { path, lines, name }) in (0..).zip(alike::to_a_change(code, in_view, ALIKE)) {
        // In a changed file the same names are more often about the same thing.
        let is_elsewhere = position > 0 && !in_view.contains_key(path);
        let rank = (position / ALIKE_FOR_A_RANK + 2 * u32::from(is_elsewhere), 0);
        let middle = lines.start().midpoint(*lines.end());
        let holds_it =
            |own: &Piece<'_>| own.path == path && own.lines.contains(&middle) && length(&own.lines) <= LINES_FOR_A_RANK;
        // A short piece that resolved calls have found says better why it matters.
        if let Some((own, _)) = pieces.iter_mut().filter(|(_, own)| holds_it(own)).min_by_key(|(rank, _)| *rank) {
            *own = rank.min(*own);
            continue;
        }
        let symbol = code.index().file(path).map(|facts| facts.symbol_at(middle)).unwrap_or_default();
        let why = format!("{symbol} also has {name}").trim_start().into();
        pieces.push((rank, Piece { path, lines, why }));
    }
}
