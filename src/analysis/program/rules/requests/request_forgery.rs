use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Rule, Search, Shipped, flows};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "request-forgery",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["S5144"],
    cwe: &[918],
    summary: "A request decides the host that the server fetches from.",
    why: "The caller can make the server read internal services and cloud metadata, which it could not reach \
        itself.",
    fix: "Allow only known hosts, or refuse addresses that resolve to private networks.",
    bad: r#"void Map(WebApplication app) => app.MapGet("/", (HttpClient http, string url) => http.GetStringAsync(url));"#,
    good: r#"void Map(WebApplication app) => app.MapGet("/", (HttpClient http, string name) => http.GetStringAsync($"https://maps.example/{name}"));"#,
    quiet: "a value after a fixed host, and an address whose host is tested. It is a lead where a test that code \
        cannot judge lies on the way, or where the value is stored in between. What only a privileged caller can send, \
        or a signed-in user saves, is taken to be a setting. In a whole application a stored value gets a note, outside a change. It is a lead there unless the endpoint \
        is open to all, and a note once it has shipped if no endpoint of its project declares authorization, or its \
        flow is as long as `path-traversal` says.",
    search: Search::Afar { kinds: &[Kind::Call, Kind::New, Kind::Assign, Kind::Init], check },
};

fn check<'a>(sink: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    flows::report(
        sink,
        &TABLE.url,
        "the address that is fetched",
        "the server can be made to call internal hosts",
        found,
    );
    Some(())
}
