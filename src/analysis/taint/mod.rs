//! Whether a value can come from a client. The search runs backwards from where the value is used:
//! through locals and fields, into what is called, and out to callers.

mod application;
mod bags;
mod checks;
mod cuts;
mod entries;
mod locals;
mod objects;
mod open_text;
mod steps;
mod verdicts;

use rustc_hash::FxHashSet;

pub use application::doubt_in_an_application;
pub use open_text::{is_a_setting, open_text};

use super::app::{App, Endpoint};
use super::flow::Weakness;
use super::semantics::{Expr, Flags, Kind, Target};

/// How many expressions one search looks at, how long a flow may be, and through how many callers it goes.
const STEPS: u32 = 600;
const LENGTH: usize = 50;
const CALLERS: u32 = 5;
/// How deep it goes into what is called, and how many assignments to one field it looks at.
const CALLEES: usize = 3;
const ASSIGNMENTS: usize = 24;
/// Through how many fields a value is followed, and how many expressions all such ways may cost together.
const FIELDS: u32 = 2;
const STEPS_AFTER_A_FIELD: u32 = 150;

/// The way of a client's data to a place.
pub struct Flow<'a> {
    /// From the source on.
    pub steps: Vec<Expr<'a>>,
    /// Unset where the source is not an endpoint's own code, unless only privileged ones get there.
    pub endpoint: Option<&'a Endpoint>,
    pub doubt: Option<Doubt<'a>>,
}

/// Why a flow may do no harm.
#[derive(Clone, Copy, PartialEq)]
pub enum Doubt<'a> {
    /// This test looks at the value, and code cannot tell whether it is enough.
    Checked(Expr<'a>),
    /// It goes through a field that may be another object's.
    Stored,
    /// Only a caller with a role, a policy or a key can send it.
    Privileged,
    /// A whole application has run with it, and may be safe for a reason that code does not see. This ends the
    /// sentence that names the source.
    Unseen(&'static str),
    /// The same, where harm is so seldom that only a change is asked about it.
    Remote(&'static str),
}

/// The search's state on one way back.
#[derive(Clone, Default)]
struct Way<'a> {
    trail: Vec<Expr<'a>>,
    /// The members of the current value in which the wanted one lies, outermost last.
    path: Vec<&'a str>,
    /// The calls that the search has gone into, with the function of each.
    calls: Vec<(Expr<'a>, Expr<'a>)>,
    callers: u32,
    fields: u32,
    doubt: Option<Doubt<'a>>,
}

struct Search<'a> {
    app: &'a App,
    weakness: &'a Weakness,
    through_fields: bool,
    steps_left: u32,
    steps_after_a_field: u32,
    seen: FxHashSet<(Expr<'a>, Option<&'a str>, Option<Expr<'a>>, bool)>,
    /// The search goes on after a flow that is in doubt.
    best: Option<Flow<'a>>,
}

/// The surest flow to a value. One `through_fields` that may be another object's is always in doubt.
pub fn flow_to<'a>(value: Expr<'a>, weakness: &'a Weakness, app: &'a App, through_fields: bool) -> Option<Flow<'a>> {
    let (steps_left, seen) = (STEPS, FxHashSet::default());
    let mut search = Search { app, weakness, through_fields, steps_left, steps_after_a_field: 0, seen, best: None };
    search.follow(value, &Way::default());
    search.best
}

/// A function that hands its parameter to a sink as it is, is a sink itself. So this gives the values
/// that its callers pass, and each fault is reported where the value is made.
pub fn values_for<'a>(value: Expr<'a>, weakness: &'a Weakness, app: &'a App) -> Vec<Expr<'a>> {
    let (mut pending, mut values) = (vec![(value, 3_u32)], Vec::new());
    while let Some((value, hops)) = pending.pop().filter(|_| values.len() < 200) {
        let parameter = value.origin().as_given();
        let is_passed_on = |parameter: &Expr<'a>| {
            hops > 0
                && parameter.parent().is_some_and(|function| app.endpoint(function).is_none())
                && checks::on(value, &[], weakness).is_none()
        };
        match parameter.filter(is_passed_on).map(|parameter| arguments_for(parameter, app)) {
            Some(given) if !given.is_empty() => pending.extend(given.into_iter().map(|own| (own, hops - 1))),
            _ => values.push(value),
        }
    }
    values
}

/// Whether its member goes on to test what it has made, as it does a full path against its folder.
pub fn is_tested_later(made: Expr<'_>, weakness: &Weakness) -> bool {
    made.member().subtree().take(2_000).any(|own| made.precedes(own) && weakness.guards.matches(own))
}

/// What the product's callers pass for a parameter.
pub fn arguments_for<'a>(parameter: Expr<'a>, app: &App) -> Vec<Expr<'a>> {
    let callers = parameter.parent().map(|own| [app.callers(own), own.builders()].concat()).unwrap_or_default();
    callers.into_iter().take(100).filter_map(|call| argument_for(parameter, call)).collect()
}

pub fn argument_for<'a>(parameter: Expr<'a>, call: Expr<'a>) -> Option<Expr<'a>> {
    let function = parameter.parent()?;
    let position = function.parameters().position(|own| own == parameter)?;
    // A mediator passes the message on to a handler of another name.
    if call.is(Kind::Call) && call.name() != function.name() {
        return call.argument(position).filter(|_| position == 0);
    }
    // Only the interface that is called may have the defaults for what is left out.
    Target::of(call, function).argument_for(call, position).or_else(|| call.target()?.argument_for(call, position))
}

impl<'a> Search<'a> {
    fn is_over(&self) -> bool {
        self.steps_left == 0 || self.best.as_ref().is_some_and(|flow| flow.doubt.is_none())
    }

    fn is_worth_following(&self, way: &Way<'a>) -> bool {
        let is_no_better = way.doubt.is_some() && self.best.is_some();
        let is_spent = way.fields > 0 && self.steps_after_a_field > STEPS_AFTER_A_FIELD;
        !self.is_over() && !is_no_better && !is_spent && way.trail.len() <= LENGTH
    }

    fn follow_all(&mut self, values: impl IntoIterator<Item = Expr<'a>>, way: &Way<'a>) {
        let mut values = values.into_iter();
        while self.is_worth_following(way)
            && let Some(value) = values.next()
        {
            self.follow(value, way);
        }
    }

    fn follow(&mut self, value: Expr<'a>, way: &Way<'a>) {
        let key = (value, way.path.last().copied(), way.calls.last().map(|(call, _)| *call), way.doubt.is_some());
        if !self.is_worth_following(way) || value.is(Kind::Text) || !self.seen.insert(key) {
            return;
        }
        self.steps_left -= 1;
        self.steps_after_a_field += u32::from(way.fields > 0);
        let mut way = way.clone();
        way.trail.push(value);
        self.step(value, way);
    }

    fn arrive(&mut self, way: Way<'a>, endpoint: Option<&'a Endpoint>) {
        // A gRPC service that no web host maps is a desktop program's pipe to itself.
        let is_a_pipe = |endpoint: &Endpoint| {
            endpoint.method == "GRPC"
                && self.app.is_whole
                && way.trail[0].index.calls_named("MapGrpcService").next().is_none()
        };
        if endpoint.is_some_and(is_a_pipe) {
            return;
        }
        // A controller's own helper that reads the request may be reached only by those with a role.
        let behind_a_role = || {
            let source = way.trail.last().filter(|own| !self.weakness.sources.matches(**own))?;
            let (endpoint, _) = self.app.request_path(*source, 2)?;
            let is_its_own = source.index.at(endpoint.handler?).owner() == source.owner()
                && !source.member().has(Flags::PUBLIC | Flags::STATIC);
            (is_its_own && self.app.public_request_path(*source, 4).is_none()).then_some(endpoint)
        };
        let endpoint = endpoint.or_else(behind_a_role);
        let is_privileged = endpoint.is_some_and(|endpoint| endpoint.access.is_privileged());
        // Two doubts are one too many to ask about.
        if is_privileged && way.doubt.is_some() {
            return;
        }
        let doubt = way.doubt.or(is_privileged.then_some(Doubt::Privileged));
        if doubt.is_none() || self.best.is_none() {
            self.best = Some(Flow { steps: way.trail.into_iter().rev().collect(), endpoint, doubt });
        }
    }
}

impl<'a> Way<'a> {
    fn entering(&self, call: Expr<'a>, function: Expr<'a>) -> Self {
        Self { calls: [&self.calls[..], &[(call, function)]].concat(), ..self.clone() }
    }

    fn through_a_field(&self) -> Option<Self> {
        Some(Self { fields: self.fields + 1, ..self.doubted(Doubt::Stored).filter(|_| self.fields < FIELDS)? })
    }

    fn doubted(&self, doubt: Doubt<'a>) -> Option<Self> {
        (self.doubt.is_none() || self.doubt == Some(doubt)).then(|| Self { doubt: Some(doubt), ..self.clone() })
    }
}
