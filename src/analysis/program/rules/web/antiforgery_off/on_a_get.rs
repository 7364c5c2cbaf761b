//! No token is ever checked for a GET, so a link on another site can run an action that changes data on one.

use crate::analysis::app::{App, Endpoint};
use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Verdict};
use crate::analysis::secrets::says_one_of;
use crate::analysis::semantics::{Expr, Index, Kind, framework};

/// One question does for a controller.
pub fn check<'a>(index: &'a Index, family: &[&'a Endpoint], found: &mut Found<'a>) -> Option<()> {
    let gets = family.iter().filter(|own| matches!(&*own.method, "GET" | "ANY"));
    // An application's own filter may sign users in, and a token in its forms shows that it does so by cookie.
    let has_forms = || index.calls_named("AntiForgeryToken").next().is_some();
    let is_a_change = |own: &Endpoint| own.handler.is_some_and(|own| says_it_changes(index.at(own)));
    let gets = gets.filter(|own| !own.access.is_open() || (is_a_change(own) && has_forms()));
    let handlers =
        gets.filter_map(|own| Some((own.title(), index.at(own.handler?)))).filter(|(_, own)| is_a_command(*own));
    let all: Vec<_> = handlers.filter_map(|(title, own)| Some((title, own, change_in(own, found.app)?))).collect();
    let ((title, handler, change), others) = all.split_first()?;
    let verdict =
        Verdict::lead(format!("{title} changes data on a GET, for which no token is checked. Is that harmless?"));
    let verdict = others
        .iter()
        .fold(verdict.with(*change, "it is changed here"), |own, (_, other, _)| own.with(*other, "so does this"));
    found.add(
        *handler,
        format!("{title} changes data on a GET, so another site can run it for a signed-in user"),
        verdict,
    );
    Some(())
}

/// It takes only what can be guessed, and shows no page. What a mail or a provider links to has a secret beside that.
fn is_a_command(handler: Expr<'_>) -> bool {
    let takes = |is_it: fn(&str) -> bool| handler.parameters().any(|own| own.has_type(|own| is_it(own.name)));
    let takes_a_secret =
        handler.parameters().any(|own| says_one_of("token|code|key|state|hash|secret|signature", own.name()));
    let is_by_id = takes(framework::is_integer) && !takes(|name| name == "string");
    (is_by_id || (says_it_changes(handler) && !takes_a_secret))
        && handler.results().any(|own| own.name().starts_with("Redirect"))
        && !handler.results().any(|own| own.mentions("View") || own.mentions("Page"))
        // The automatic check leaves a GET out.
        && (!super::has(handler, "validate") || super::has(handler, "auto"))
}

/// A store that code does not know may lie behind a call that says what it does.
fn change_in<'a>(handler: Expr<'a>, app: &App) -> Option<Expr<'a>> {
    // `Remove` is a list's and the session's too.
    let is_a_change = |call: &Expr<'a>| call.is(Kind::Call) && says_it_changes(*call) && call.name() != "Remove";
    let named = handler.subtree().find(is_a_change);
    named.or_else(|| app.find_within(handler, 3, |own| TABLE.writes.matches(own)))
}

fn says_it_changes(named: Expr<'_>) -> bool {
    ["Delete", "Discard", "Revert", "Restore", "Remove", "Toggle", "Approve", "Disable"]
        .iter()
        .any(|verb| named.name().starts_with(verb))
}
