//! Other roads through the riskiest code than file by file, for a second look at it.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::Program;
use super::risk::Risk;
use crate::analysis::app::Lifetime;
use crate::analysis::flow::threads::other_thread;
use crate::analysis::semantics::{Expr, Flags, Kind, Passage};

/// All roads together have half of the product's lines, and at most this many.
const ALL_LINES: u32 = 10_000;
const ROAD_LINES: u32 = 400;
const CANDIDATES: usize = 2_000;
/// How far calls are followed, and how many functions are visited.
const CALLS: usize = 3;
const VISITS: usize = 40;
const CALLERS: usize = 3;
/// What has more callers is a logger or the like, and would be on every road.
const CALLERS_OF_A_HELPER: usize = 12;
/// A passage of at most so many lines may be on two roads, and a longer one on one.
const SHORT: u32 = 15;

/// A file's position, and one of its passages.
pub type Station = (usize, Passage);

pub struct Road {
    /// Such as `GET /orders, from the request through Orders.Find`.
    pub title: String,
    /// The risky member that it was laid through.
    pub focus: Station,
    /// The focus and the rest, in the order in which they run.
    pub stations: Vec<Station>,
}

/// The most promising first.
pub fn roads(program: &Program, risks: &[&Risk]) -> Vec<Road> {
    let mut riskiest: Vec<(f32, Station)> = Vec::new();
    for (file, risk) in risks.iter().enumerate() {
        let passages = risk.odds.iter().zip(&program.index.files[file].passages);
        // The margin keeps one dense line from coming first.
        riskiest.extend(passages.map(|(odds, own)| (odds / (own.length() + 20) as f32, (file, *own))));
    }
    riskiest.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut left = (riskiest.iter().map(|(_, (_, own))| own.length()).sum::<u32>() / 2).min(ALL_LINES);
    let (mut roads, mut taken) = (Vec::new(), FxHashMap::<Station, u32>::default());
    for (_, focus) in riskiest.into_iter().take(CANDIDATES) {
        if left == 0 {
            break;
        }
        let Some(member) = member_in(program, focus).filter(|_| !taken.contains_key(&focus)) else { continue };
        let shared = by_shared_state(program, member);
        let is_by_state = shared.is_some();
        let (title, code) = shared.or_else(|| by_request(program, member)).unwrap_or_else(|| by_calls(program, member));
        let is_open = |(file, own): &Station| {
            !risks[*file].odds.is_empty()
                && taken.get(&(*file, *own)).is_none_or(|roads| own.length() <= SHORT && *roads < 2)
        };
        let stations = within_length(focus, code.into_iter().filter_map(station_of).filter(is_open));
        // Calls within one file were seen together the first time.
        if stations.iter().any(|other| other.0 != focus.0 || (is_by_state && *other != focus)) {
            left = left.saturating_sub(stations.iter().map(|(_, own)| own.length()).sum());
            stations.iter().for_each(|own| *taken.entry(*own).or_default() += 1);
            roads.push(Road { title, focus, stations });
        }
    }
    roads
}

fn member_in(program: &Program, (file, passage): Station) -> Option<Expr<'_>> {
    let index = &program.index;
    let mut members = index.types_in(file).flat_map(|id| &index.outline(id).members);
    members.find(|own| passage.lines().contains(&own.start_line)).map(|own| index.entry(file, own.entry))
}

fn station_of(code: Expr<'_>) -> Option<Station> {
    Some((code.file(), code.facts().passages[code.facts().passage_at(code.line())?]))
}

fn within_length(focus: Station, all: impl Iterator<Item = Station>) -> Vec<Station> {
    let (mut stations, mut left) = (Vec::new(), ROAD_LINES.saturating_sub(focus.1.length()).max(ROAD_LINES / 4));
    for station in all.chain([focus]) {
        let length = if station == focus { 0 } else { station.1.length() };
        if length <= left && !stations.contains(&station) {
            left -= length;
            stations.push(station);
        }
    }
    stations
}

/// Every user of a field that the member changes, if that is static, a singleton's, or used on another thread.
fn by_shared_state<'a>(program: &Program, member: Expr<'a>) -> Option<(String, Vec<Expr<'a>>)> {
    let is_shared = |field: &Expr<'a>| {
        let is_singleton = |own| program.app.services_of(&own).any(|service| service.lifetime == Lifetime::Singleton);
        field.has(Flags::STATIC)
            || field.own_type().is_some_and(is_singleton)
            || (field.owner() == member.owner()
                && field.member_uses().into_iter().any(|used| other_thread(used).is_some()))
    };
    let changed = member.subtree().filter(|used| !member.has(Flags::CONSTRUCTOR) && used.is_changed());
    let field = changed.filter_map(Expr::field).find(is_shared)?;
    Some((format!("every user of {}", name_of(field)), [vec![field], field.member_uses()].concat()))
}

fn by_request<'a>(program: &Program, member: Expr<'a>) -> Option<(String, Vec<Expr<'a>>)> {
    let (endpoint, calls) = program.app.request_path(member.child(0)?, CALLS)?;
    let title = format!("{}, from the request through {}", endpoint.title(), name_of(member));
    Some((title, [calls, with_callees(program, member)].concat()))
}

fn by_calls<'a>(program: &Program, member: Expr<'a>) -> (String, Vec<Expr<'a>>) {
    let mut callers = program.app.callers(member);
    callers.sort_by_key(|call| call.file() == member.file());
    callers.truncate(CALLERS);
    (
        format!("{}, with its callers and what it calls", name_of(member)),
        [callers, with_callees(program, member)].concat(),
    )
}

/// The nearest first.
fn with_callees<'a>(program: &Program, member: Expr<'a>) -> Vec<Expr<'a>> {
    let (mut all, mut pending) = (vec![member], VecDeque::from([(member, CALLS)]));
    while let Some((code, calls)) = pending.pop_front() {
        let made = code.subtree().filter(|own| calls > 0 && own.is(Kind::Call));
        for callee in made.flat_map(|call| program.app.callees(call)) {
            if all.len() < VISITS && !all.contains(&callee) && callee.callers().len() <= CALLERS_OF_A_HELPER {
                all.push(callee);
                pending.push_back((callee, calls - 1));
            }
        }
    }
    all
}

fn name_of(member: Expr<'_>) -> String {
    let owner = member.owner().map_or("", |id| &member.index.outline(id).name);
    format!("{owner}.{}", member.name())
}
