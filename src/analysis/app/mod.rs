//! A map of the application: its endpoints and who may call them, its services and their lifetimes.

mod access;
mod controllers;
mod fast_endpoints;
pub mod map;
mod mapped;
mod pages;
mod reach;
mod remote_calls;
mod saved;
mod services;
mod usage;

use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub use access::Access;
pub use services::{Lifetime, Service};

use super::semantics::{Expr, Index, Place, Type, TypeId};
use access::Defaults;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Controller,
    Mapped,
    Page,
    Component,
    Hub,
    Grpc,
}

#[derive(Debug, Clone)]
pub struct Endpoint {
    /// An HTTP method, or `ANY`, `HUB` or `GRPC`.
    pub method: String,
    pub route: String,
    pub access: Access,
    /// Where it is declared or mapped.
    pub place: Place,
    /// The method or lambda that answers, where that is known.
    pub handler: Option<Place>,
    /// What its siblings share with it: a controller, a page, or the method that maps them.
    pub family: Place,
}

impl Endpoint {
    pub fn title(&self) -> String {
        format!("{} {}", self.method, self.route)
    }

    pub fn writes(&self) -> bool {
        matches!(&*self.method, "POST" | "PUT" | "PATCH" | "DELETE")
    }
}

#[derive(Default)]
pub struct App {
    /// In file and line order.
    pub endpoints: Vec<Endpoint>,
    pub services: Vec<Service>,
    /// It is a whole program, so what it has shipped has been seen to run.
    pub is_whole: bool,
    /// It is no library for others either.
    has_all_callers: bool,
    by_handler: FxHashMap<Place, Vec<usize>>,
    /// By the type that is asked for, and by the one that is given.
    by_type: FxHashMap<TypeId, Vec<usize>>,
    /// By a message's type, the calls that hand it to a mediator.
    sent: FxHashMap<TypeId, Vec<Place>>,
    /// By a type that a writing endpoint takes, that endpoint.
    handed_in: OnceLock<FxHashMap<TypeId, usize>>,
    /// By a name, whether any call of it is under `using`.
    under_using: Mutex<FxHashMap<String, bool>>,
}

impl App {
    pub fn of(index: &Index) -> Self {
        let defaults = Defaults::of(index);
        let in_file = |file: usize| {
            let mut found = pages::in_file(index, file, &defaults);
            for id in index.types_in(file).filter(|id| index.parts(*id).first() == Some(id)) {
                found.extend(controllers::in_type(index, id, &defaults));
                found.extend(remote_calls::in_type(index, id, &defaults));
                found.extend(fast_endpoints::in_type(index, id).unwrap_or_default());
            }
            found.extend(mapped::in_file(index, file, &defaults));
            found
        };
        let product = (0..index.files.len()).into_par_iter().filter(|file| !index.is_test(*file));
        let mut app = Self { endpoints: product.flat_map_iter(in_file).collect(), ..Self::default() };
        app.endpoints.sort_by_key(|endpoint| endpoint.place);
        for (position, endpoint) in app.endpoints.iter_mut().enumerate() {
            endpoint.access.tests_a_role = endpoint.handler.is_some_and(|own| access::tests_a_role(index.at(own)));
            app.by_handler.entry(endpoint.handler.unwrap_or(endpoint.place)).or_default().push(position);
        }
        let extent = usage::extent(index, app.endpoints.len());
        (app.is_whole, app.has_all_callers) = (extent != usage::Extent::Part, extent == usage::Extent::Application);
        app.services = services::all(index);
        for (position, service) in app.services.iter().enumerate() {
            for id in
                service.service.into_iter().chain(service.implementation.filter(|own| Some(*own) != service.service))
            {
                app.by_type.entry(id).or_default().push(position);
            }
        }
        for call in
            ["Send", "SendAsync", "Publish", "PublishAsync"].into_iter().flat_map(|name| index.calls_named(name))
        {
            if let Some(id) =
                call.argument(0).and_then(Expr::type_of).and_then(|own| own.declarations().first().copied())
            {
                app.sent.entry(id).or_default().push(call.place());
            }
        }
        app
    }

    /// Of the endpoints that a function answers, the one that is open to most.
    pub fn endpoint(&self, handler: Expr<'_>) -> Option<&Endpoint> {
        let all = self.by_handler.get(&handler.place())?.iter().map(|position| &self.endpoints[*position]);
        all.min_by_key(|endpoint| (endpoint.access.is_privileged(), !endpoint.access.is_open()))
    }

    /// The endpoint whose own code this is.
    pub fn endpoint_around(&self, code: Expr<'_>) -> Option<&Endpoint> {
        code.and_ancestors().find_map(|outer| self.endpoint(outer))
    }

    /// Whether an endpoint is declared in a file.
    pub fn serves_in(&self, file: usize) -> bool {
        self.endpoints.binary_search_by_key(&file, |own| own.place.file()).is_ok()
    }

    /// Whether a file's code can be in one process with an endpoint.
    pub fn runs_in_a_server(&self, index: &Index, file: usize) -> bool {
        self.endpoints.iter().any(|own| index.run_together(own.place.file(), file))
    }

    /// The registrations that name a type, on either side.
    pub fn services_of<'s>(&'s self, own: &Type<'_>) -> impl Iterator<Item = &'s Service> + use<'s> {
        let positions = own.declarations().first().and_then(|id| self.by_type.get(id));
        positions.into_iter().flatten().map(|position| &self.services[*position])
    }

    /// Whether the program that some code is a part of signs its users in by cookie, which a browser sends unasked.
    pub fn has_cookies(code: Expr<'_>) -> bool {
        let by_cookie = [
            "AddCookie",
            "ConfigureApplicationCookie",
            "AddIdentity",
            "AddDefaultIdentity",
            "AddNegotiate",
            "UseCookieAuthentication",
        ];
        let mut calls = by_cookie.into_iter().flat_map(|name| code.index.calls_named(name));
        calls.any(|own| code.index.run_together(own.file(), code.file()))
    }

    /// Whether the product puts one of its first calls of the same name under `using`.
    pub fn is_ever_under_using(&self, call: Expr<'_>) -> bool {
        const CALLS: usize = 400;
        let all = || self.under_using.lock().expect("nothing panics while it is held");
        let known = all().get(call.name()).copied();
        known.unwrap_or_else(|| {
            let is_so = call.index.uses_named(call.name()).take(CALLS).any(Expr::is_under_using);
            all().insert(call.name().into(), is_so);
            is_so
        })
    }

    /// Endpoints with the same family, each handler once.
    pub fn families(&self) -> Vec<Vec<&Endpoint>> {
        let mut all: Vec<&Endpoint> = self.endpoints.iter().filter(|endpoint| endpoint.handler.is_some()).collect();
        all.sort_by_key(|endpoint| (endpoint.family, endpoint.handler, !endpoint.writes()));
        all.dedup_by_key(|endpoint| (endpoint.family, endpoint.handler));
        all.chunk_by(|a, b| a.family == b.family).map(<[_]>::to_vec).collect()
    }
}

/// One route from its parts. A part that starts with `/` or `~/` is no start of its own here.
fn join_route<'p>(parts: impl IntoIterator<Item = &'p str>) -> String {
    let parts =
        parts.into_iter().map(|part| part.trim_start_matches('~').trim_matches('/')).filter(|part| !part.is_empty());
    format!("/{}", parts.collect::<Vec<_>>().join("/"))
}

/// The fixed text of an argument, or its code in angle brackets.
fn text_of(value: Expr<'_>) -> String {
    value.constant_text().unwrap_or_else(|| format!("<{}>", value.code(3)))
}
