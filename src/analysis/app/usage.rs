//! Whether a code base is a whole application, and which of its methods it never uses.

use super::App;
use crate::analysis::semantics::framework::is_among;
use crate::analysis::semantics::{Expr, Flags, Index, Kind, Type};
use crate::workspace::projects::Project;

/// A smaller program is mostly a sample or a part, whose users lie elsewhere.
const FILES: usize = 60;
/// A library may have a small tool beside it.
const FILES_OF_PROGRAMS: usize = 10;
/// A server's host may be a few files, with all else in libraries.
const ENDPOINTS: usize = 50;
/// How many methods are looked at on the way to one that is used.
const CALLERS: u32 = 3;

pub(super) fn is_whole(index: &Index, endpoints: usize) -> bool {
    let product: Vec<usize> =
        (0..index.files.len()).filter(|file| !index.is_test(*file) && !index.is_sample(*file)).collect();
    let programs = product.iter().filter_map(|file| index.project_of(*file)).filter(|own| own.is_program);
    // A launcher is a few files, and is built with most of the others.
    let launches_it = |(project, own): (usize, &Project)| {
        own.is_program
            && programs.clone().any(|other| other.path == own.path)
            && (own.is_native_client
                || endpoints >= ENDPOINTS
                || 4 * product.iter().filter(|file| index.is_built_with(project, **file)).count() >= 3 * product.len())
    };
    product.len() >= FILES
        && (programs.clone().count() > FILES_OF_PROGRAMS || index.projects.iter().enumerate().any(launches_it))
}

impl App {
    /// Whether code is a sample that lies beside a whole application.
    pub fn is_beside_it(&self, code: Expr<'_>) -> bool {
        self.is_whole && code.index.is_sample(code.file())
    }

    /// Whether code lies in a method of a whole application that only unused code names, and no framework can find.
    pub fn is_unused(&self, code: Expr<'_>) -> bool {
        self.is_unused_within(code, CALLERS)
    }

    fn is_unused_within(&self, code: Expr<'_>, methods: u32) -> bool {
        const BY_CONVENTION: &str = "Main Configure ConfigureServices ConfigureContainer Invoke Handle Consume Dispose";
        let method = code.member();
        let is_plain = method.is(Kind::Function)
            && !method.is_top_level()
            && !method.has(Flags::CONSTRUCTOR | Flags::OVERRIDE | Flags::EXPLICIT)
            && method.attributes().next().is_none()
            && !method.facts().is_razor
            && !is_among(method.verb(), BY_CONVENTION);
        if !self.is_whole || methods == 0 || !is_plain || self.endpoint_around(code).is_some() {
            return false;
        }
        // A package's base class, or markup beside a partial class, can call it by its name.
        let is_known = |own: Type<'_>| own.lineage().all(|(_, parts)| !parts.is_empty());
        let is_a_handler = method.parameters().any(|own| own.has_type(|own| own.name.ends_with("EventArgs")));
        let name = method.name();
        let mut uses = code.index.entry(code.file(), 0).named(name).chain(code.index.uses_named(name));
        method.own_type().is_some_and(is_known)
            && !is_a_handler
            && uses.all(|own| own.is(Kind::Function) || method.contains(own) || self.is_unused_within(own, methods - 1))
    }
}
