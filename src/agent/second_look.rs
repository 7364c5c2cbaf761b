//! Showing the riskiest code again by other roads, and the account of what that added.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::ledger::Ledger;
use super::passages::Source;
use super::shown::{Excerpt, How};
use crate::analysis::program::roads::{Road, Station, roads};
use crate::codebase::{Assessment, Codebase};
use crate::finding::Finding;
use crate::model::Room;
use crate::text::printable;

pub struct SecondLook<'a> {
    code: &'a Codebase,
    assessment: &'a Assessment,
    /// Laid only once the reading is nearly done, which on large code it never is.
    roads: OnceLock<Vec<Road>>,
    /// Taken when the first road is shown.
    start: OnceLock<Start>,
}

struct Start {
    findings: HashSet<(String, u32)>,
    /// The positions of the roads that no earlier run had taken.
    waiting: Vec<usize>,
}

/// One road that a model was taken along.
#[derive(Debug, Clone)]
pub struct Look {
    pub road: String,
    pub lines: u32,
    /// The places of the findings that it added.
    pub added: Vec<(String, u32)>,
}

impl<'a> SecondLook<'a> {
    pub fn new(code: &'a Codebase, assessment: &'a Assessment, is_wanted: bool) -> Self {
        let roads = if is_wanted { OnceLock::new() } else { OnceLock::from(Vec::new()) };
        Self { code, assessment, roads, start: OnceLock::new() }
    }

    fn roads(&self) -> &[Road] {
        self.roads.get_or_init(|| {
            roads(&self.code.program, &self.assessment.ratings.iter().map(|own| &own.risk).collect::<Vec<_>>())
        })
    }

    fn path(&self, (file, _): Station) -> &str {
        &self.code.index().files[file].path
    }

    fn was_seen_again(&self, ledger: &Ledger, station: Station) -> bool {
        ledger.read(self.path(station)).again.contains(station.1.first)
    }

    fn is_waiting(&self, ledger: &Ledger, road: &Road) -> bool {
        !self.was_seen_again(ledger, road.focus) && !ledger.passed.contains(self.path(road.focus))
    }

    pub fn has_more(&self, ledger: &Ledger) -> bool {
        self.roads().iter().any(|road| self.is_waiting(ledger, road))
    }

    /// The next roads that fit, and at least the focus of one.
    pub fn next(&self, source: Source<'_>, room: u64) -> Excerpt {
        let (roads, ledger) = (self.roads(), source.ledger);
        let waiting: Vec<usize> = (0..roads.len()).filter(|at| self.is_waiting(ledger, &roads[*at])).collect();
        self.start.get_or_init(|| Start { findings: ledger.findings().map(place).collect(), waiting: waiting.clone() });
        let (mut all, mut left) = (Excerpt::default(), Room(room));
        let mut in_view = HashSet::new();
        for road in waiting.into_iter().map(|at| &roads[at]) {
            let mut stations = road.stations.clone();
            stations.retain(|own| !in_view.contains(own));
            let mut excerpt = along(source, road, &stations, left);
            // A small window holds only a part of a road.
            while excerpt.is_cut && all.text.is_empty() {
                let Some(last) = stations.iter().rposition(|own| *own != road.focus) else { break };
                stations.remove(last);
                excerpt = along(source, road, &stations, left);
            }
            let fits = left.take(&excerpt.text);
            if !all.text.is_empty() && (excerpt.is_cut || !fits) {
                all.is_cut = true;
                break;
            }
            if !fits {
                left = Room(0);
            }
            all.append(excerpt);
            in_view.extend(stations);
        }
        all
    }

    /// The looks of this run. A new finding counts for the first road that it lies on.
    pub fn account(&self, ledger: &Ledger) -> Vec<Look> {
        let Some(Start { findings, waiting }) = self.start.get() else { return Vec::new() };
        let mut new: Vec<(String, u32)> = ledger.findings().map(place).filter(|own| !findings.contains(own)).collect();
        let mut looks = Vec::new();
        for road in waiting.iter().map(|at| &self.roads()[*at]).filter(|road| self.was_seen_again(ledger, road.focus)) {
            let seen: Vec<Station> =
                road.stations.iter().copied().filter(|own| self.was_seen_again(ledger, *own)).collect();
            let is_on_it = |(path, line): &mut (String, u32)| {
                seen.iter().any(|own| self.path(*own) == path && own.1.lines().contains(line))
            };
            let added = new.extract_if(.., is_on_it).collect();
            looks.push(Look { road: road.title.clone(), lines: seen.iter().map(|own| own.1.length()).sum(), added });
        }
        looks
    }
}

pub fn place(finding: &Finding) -> (String, u32) {
    (finding.file.clone(), finding.line)
}

/// File by file, in the order in which the road first comes to each.
fn along(source: Source<'_>, road: &Road, stations: &[Station], mut left: Room) -> Excerpt {
    let mut all = Excerpt { text: printable(&format!("## {}", road.title)) + "\n", ..Excerpt::default() };
    let mut files = HashSet::new();
    for file in stations.iter().map(|(file, _)| *file).filter(|file| files.insert(*file)) {
        let mut wanted: Vec<_> = stations.iter().filter(|own| own.0 == file).map(|own| own.1.lines()).collect();
        wanted.sort_by_key(|lines| *lines.start());
        let excerpt = source.passages(file, &wanted, How::Again, &mut left, file == road.focus.0);
        all.is_cut |= excerpt.is_cut;
        all.append(excerpt);
    }
    all
}
