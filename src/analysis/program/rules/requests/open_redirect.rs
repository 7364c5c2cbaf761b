use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Rule, Search, Shipped, flows};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "open-redirect",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["CA3007", "S5146"],
    cwe: &[601],
    summary: "A request decides where the browser is sent.",
    why: "A link to this trusted site can end on another, which is how sign-in pages are used for phishing.",
    fix: "Use `LocalRedirect`, or test the address with `Url.IsLocalUrl`.",
    bad: r#"void Map(WebApplication app) => app.MapGet("/", (string back) => Results.Redirect(back));"#,
    good: r#"void Map(WebApplication app) => app.MapGet("/", (string back) => Results.LocalRedirect(back));"#,
    quiet: "a value after a fixed start, and an address that is tested. It is a lead where a test that code cannot \
        judge lies on the way, where the value is stored in between, where only a privileged caller can send it, \
        and for Blazor's `NavigateTo` and a sign-in's `RedirectUri`. In a whole application a stored value gets a note, outside a change.",
    search: Search::Afar { kinds: &[Kind::Call, Kind::New, Kind::Assign, Kind::Init], check },
};

fn check<'a>(sink: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    flows::report(sink, &TABLE.redirect, "this redirect's address", "a link to this site can end on any other", found);
    Some(())
}
