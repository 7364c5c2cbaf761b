//! The pipeline builds a middleware once, so a field in which it keeps one request's data is every request's.

use crate::analysis::rules::{Found, Verdict};
use crate::analysis::semantics::{Expr, Kind};

pub fn check<'a>(assignment: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let target = assignment.child(0).filter(|own| assignment.name() == "=" && own.is(Kind::Name))?;
    let invoke = assignment.function().filter(|own| own.verb() == "Invoke")?;
    invoke.parameters().next().filter(|own| own.has_type(|own| own.name == "HttpContext"))?;
    // Its further parameters are the request's services.
    let is_of_the_request = |own: Expr<'a>| own.declaration().is_some_and(|own| own.parent() == Some(invoke));
    let field = target.field().filter(|own| own.results().next().is_none() && !assignment.is_conditional())?;
    let takes_the_next =
        |constructor: Expr<'a>| constructor.parameters().any(|own| own.has_type(|own| own.name == "RequestDelegate"));
    if assignment.child(1)?.origin().subtree().any(is_of_the_request)
        && invoke.own_type()?.constructors().into_iter().any(takes_the_next)
    {
        let message = format!("One middleware serves all requests, so each overwrites the others' {}", target.quote());
        found.add(assignment, message, Verdict::fault().with(field, "it is declared here"));
    }
    Some(())
}
