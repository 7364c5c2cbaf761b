use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::framework::is_among;
use crate::analysis::semantics::{Expr, Flags, Kind, framework};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "unchecked-result",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[252, 476],
    summary: "A result that may be null or may have failed is never tested. Always a lead.",
    why: "An id that matches nothing gives a `NullReferenceException` in place of a 404, and a refused change goes \
        on as if it had been made.",
    fix: "Test the result, and handle the case in which there is none or it failed.",
    bad: r#"void Map(WebApplication app) => app.MapGet("/", (int id, DbSet<Order> db) => { var order = db.FirstOrDefault(o => o.Id == id); return order.Total; });"#,
    good: r#"void Map(WebApplication app) => app.MapGet("/", (int id, DbSet<Order> db) => { var order = db.FirstOrDefault(o => o.Id == id); return order?.Total; });"#,
    quiet: "a look-up outside an endpoint's own code, for a privileged caller or by a key that no request gives, one \
        whose exception is caught and answered, and a result that is tested, passed on or marked with `!`.",
    search: Search::Bodies { kinds: &[Kind::Call], check },
};

fn check<'a>(call: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let whole = call.awaited();
    if whole.has(Flags::STATEMENT) {
        return ignored_failure(call, found);
    }
    let variable = call.variable();
    let used = variable.map_or(Some(whole), |own| own.uses().next()).filter(|own| own.accessed().is_some())?;
    let endpoint = found.app.endpoint_around(call).filter(|own| !own.access.is_privileged())?;
    // The key comes from the request, so the client can name what is not there.
    let is_given = |own: Expr<'a>| {
        own.declaration().and_then(Expr::parent).is_some_and(|function| Some(function.place()) == endpoint.handler)
            && !own.has_type(|own| own.name == "CancellationToken")
    };
    let key = call
        .subtree()
        .filter(|own| own.chain().last() == Some(*own) && !call.chain().any(|link| link == *own))
        .find(|own| is_given(*own))?;
    let source = call
        .source_of_null()
        .filter(|_| used.is_dereferenced() && !used.is_tested() && !whole.has_type(framework::is_value_type))?;
    let shows_that_it_exists = |part: Expr<'a>| {
        let test =
            part.origin().chain().map(Expr::origin).find(|own| own.is(Kind::Call) && !TABLE.says_nothing.matches(*own));
        test.is_some_and(|own| own.mentions(key.name()))
    };
    let is_handled = call.ancestors().any(|outer| {
        outer.is(Kind::Try) && outer.children_of(Kind::Catch).any(|own| own.own_code().any(|own| own.is(Kind::Return)))
    });
    if is_handled || call.guards().iter().any(|guard| guard.test.subtree().take(50).any(shows_that_it_exists)) {
        return None;
    }
    let question = format!(
        "`{}` gives null when {} matches nothing, and the result is used untested. Does every request to {} name something that exists?",
        call.name(),
        key.quote(),
        endpoint.title()
    );
    found.add(
        used,
        format!("{} throws when `{}` finds nothing", endpoint.title(), call.name()),
        Verdict::lead(question).with(source, "null comes from here"),
    );
    Some(())
}

/// ASP.NET Identity reports a refusal in its result, and does not throw.
fn ignored_failure<'a>(call: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    const REFUSABLE: &str = "CreateAsync ChangePasswordAsync ResetPasswordAsync AddPasswordAsync ChangeEmailAsync SetEmailAsync SetUserNameAsync ConfirmEmailAsync";
    if call.name().ends_with("Async")
        && is_among(call.name(), REFUSABLE)
        && call.receiver()?.has_type(|own| own.extends(|name| name == "UserManager"))
        && !(call.verb() == "ConfirmEmail" && call.member().mentions("GenerateEmailConfirmationTokenAsync"))
        && found.app.request_path(call, 2).is_some()
    {
        let question = format!(
            "`{}` reports a refusal in its result, which is thrown away. Can it never be refused here?",
            call.name()
        );
        found.add(
            call,
            format!("When `{}` is refused, the code goes on as if it had worked", call.name()),
            Verdict::lead(question),
        );
    }
    Some(())
}
