use crate::analysis::app::Endpoint;
use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::secrets::Telling;
use crate::analysis::semantics::{Expr, Flags, Index, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "open-endpoint",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[306],
    summary: "An endpoint that changes something needs no sign-in, though its siblings do. Always a lead.",
    why: "Where each action carries its own `[Authorize]`, one that lacks it is open to the world.",
    fix: "Require authorization, or say `[AllowAnonymous]` if it is meant to be open.",
    bad: "class ItemsController : Controller { [HttpPost, Authorize] public void Add() { } [HttpPut, Authorize] public void Edit() { } [HttpDelete] public void Delete() { } }",
    good: "[Authorize] class ItemsController : Controller { [HttpPost] public void Add() { } [HttpPut] public void Edit() { } [HttpDelete] public void Delete() { } }",
    quiet: "`[AllowAnonymous]`, an endpoint that only reads, one that signs users in or out, turns callers away or takes a \
        password or a token, and a family in which most writing endpoints are open.",
    search: Search::Map(search),
};

fn search<'a>(index: &'a Index, found: &mut Found<'a>) {
    for family in found.app.families() {
        let writing: Vec<&Endpoint> =
            family.into_iter().filter(|own| own.writes() && !own.access.allows_anonymous).collect();
        let (open, closed): (Vec<&Endpoint>, Vec<&Endpoint>) =
            writing.into_iter().partition(|own| own.access.is_open());
        for endpoint in open.iter().filter(|_| closed.len() >= open.len()) {
            let decides_itself = |own: Expr<'a>| {
                ["Unauthorized", "Forbid", "Authoriz", "Signature", "SignIn", "SignOut", "Challenge"]
                    .iter()
                    .any(|word| own.name().contains(word))
                    || (own.name() != "cancellationToken" && !own.is(Kind::Text) && Telling::of(own.name()).is_some())
            };
            // Many a post only carries a query.
            let acts = |handler: Expr<'a>| {
                endpoint.method != "POST"
                    || handler.subtree().any(|own| {
                        own.has(Flags::STATEMENT) && own.unawaited().is(Kind::Call) && !TABLE.logs.matches(own)
                    })
                    || found.app.find_within(handler, 3, |own| TABLE.writes.matches(own)).is_some()
            };
            let handler = endpoint.handler.map(|own| index.at(own));
            if handler.is_some_and(|own| acts(own) && found.app.find_within(own, 1, decides_itself).is_none()) {
                let (title, sibling) = (endpoint.title(), closed[0]);
                let question = format!(
                    "{title} can be called without signing in, unlike {}. Is it meant to be open to anyone?",
                    sibling.title()
                );
                let verdict = Verdict::lead(question)
                    .with(index.at(sibling.place), format!("this sibling needs: {}", sibling.access.describe()));
                found.add(index.at(endpoint.place), format!("Anyone can call {title} without signing in"), verdict);
            }
        }
    }
}
