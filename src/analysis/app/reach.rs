//! Following calls through the application, by way of its container and its mediator.

use rustc_hash::FxHashSet;

use super::{App, Endpoint};
use crate::analysis::flow::TABLE;
use crate::analysis::semantics::{Expr, Flags, Kind};

/// How many functions one search visits, and how many implementations of one interface.
const VISITS: usize = 60;
const IMPLEMENTATIONS: usize = 4;

impl App {
    /// The code that a call can run: of several implementations, those that the container has.
    pub fn callees<'a>(&self, call: Expr<'a>) -> Vec<Expr<'a>> {
        let Some(target) = call.target() else { return self.handlers_of(call) };
        let mut bodies = [vec![target.function], target.function.overrides()].concat();
        bodies.retain(|function| function.has_body() && function.can_be_reached_by(call));
        let is_registered =
            |function: &Expr<'a>| function.own_type().is_some_and(|own| self.services_of(&own).next().is_some());
        if bodies.len() > 1 && bodies.iter().any(is_registered) {
            bodies.retain(is_registered);
        }
        bodies.truncate(IMPLEMENTATIONS);
        bodies
    }

    fn handlers_of<'a>(&self, call: Expr<'a>) -> Vec<Expr<'a>> {
        let message = call.argument(0).filter(|_| matches!(call.verb(), "Send" | "Publish")).and_then(Expr::type_of);
        let Some((message, id)) = message.and_then(|own| Some((own.clone(), *own.declarations().first()?))) else {
            return Vec::new();
        };
        let files = call.index.dependents[id.file]
            .iter()
            .chain([&id.file])
            .take(VISITS)
            .filter(|file| !call.index.is_test(**file));
        let handlers = files
            .flat_map(|file| ["Handle", "HandleAsync"].map(|name| call.index.entry(*file, 0).named(name)))
            .flatten();
        handlers
            .filter(|own| own.parameters().next().is_some_and(|first| first.has_type(|own| own.is_same(&message))))
            .collect()
    }

    /// Its calls, or for a message's handler the calls that send the message.
    pub fn callers<'a>(&self, function: Expr<'a>) -> Vec<Expr<'a>> {
        let message = function.parameters().next().filter(|_| function.verb() == "Handle").and_then(Expr::type_of);
        let sent = message.and_then(|own| self.sent.get(own.declarations().first()?)).into_iter().flatten();
        sent.map(|place| function.index.at(*place)).chain(function.callers()).collect()
    }

    /// An endpoint that runs this code within so many calls, and those calls, outermost first.
    pub fn request_path<'a>(&self, code: Expr<'a>, calls: usize) -> Option<(&Endpoint, Vec<Expr<'a>>)> {
        self.path_from(|_| true, code, calls)
    }

    /// The same, from an endpoint that needs no role or policy.
    pub fn public_request_path<'a>(&self, code: Expr<'a>, calls: usize) -> Option<(&Endpoint, Vec<Expr<'a>>)> {
        self.path_from(|endpoint| !endpoint.access.is_privileged(), code, calls)
    }

    /// The same, from one that needs no sign-in.
    pub fn open_request_path<'a>(&self, code: Expr<'a>, calls: usize) -> Option<(&Endpoint, Vec<Expr<'a>>)> {
        self.path_from(|endpoint| endpoint.access.is_open(), code, calls)
    }

    fn path_from<'a>(
        &self,
        is_wanted: fn(&Endpoint) -> bool,
        code: Expr<'a>,
        calls: usize,
    ) -> Option<(&Endpoint, Vec<Expr<'a>>)> {
        let (mut paths, mut seen) = (vec![vec![code]], FxHashSet::default());
        for next in 0..if self.endpoints.is_empty() { 0 } else { VISITS } {
            let path = paths.get(next)?.clone();
            if let Some(endpoint) = self.endpoint_around(path[0]).filter(|own| is_wanted(own)) {
                return Some((endpoint, path[..path.len() - 1].to_vec()));
            }
            // A lambda may well run later, or once.
            let function = path[0].function().filter(|own| own.is(Kind::Function) && !own.has(Flags::CONSTRUCTOR));
            if let Some(function) = function.filter(|own| path.len() <= calls && seen.insert(*own)) {
                paths.extend(self.callers(function).into_iter().take(VISITS).map(|call| [&[call], &path[..]].concat()));
            }
        }
        None
    }

    /// The first thing that `wanted` takes in some code, or in what that calls within so many calls.
    pub fn find_within<'a>(&self, code: Expr<'a>, calls: u32, wanted: impl Fn(Expr<'a>) -> bool) -> Option<Expr<'a>> {
        let mut pending = vec![(code, calls)];
        for next in 0..VISITS {
            let (code, calls) = *pending.get(next)?;
            if let Some(found) = code.subtree().find(|own| wanted(*own)) {
                return Some(found);
            }
            for call in code.subtree().filter(|own| calls > 0 && own.is(Kind::Call)).take(VISITS) {
                if pending.len() < VISITS {
                    let callees =
                        self.callees(call).into_iter().filter(|own| pending.iter().all(|(seen, _)| seen != own));
                    pending.extend(callees.map(|own| (own, calls - 1)).collect::<Vec<_>>());
                }
            }
        }
        None
    }

    /// Where an endpoint gets to a database, if it does within four calls.
    pub fn database_use<'a>(&self, handler: Expr<'a>) -> Option<Expr<'a>> {
        let starts_a_query = |call: Expr<'a>| {
            call.receiver().is_some_and(|on| on.index.is_table(on.name()) && on.has_type(|own| own.name == "DbSet"))
        };
        self.find_within(handler, 4, |own| own.is(Kind::Call) && (TABLE.database.matches(own) || starts_a_query(own)))
    }
}
