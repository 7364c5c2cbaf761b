use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Rule, Search, Shipped, flows};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "command-injection",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &["CA3006", "S2076", "S5883"],
    cwe: &[78],
    summary: "A request decides a program or its command line.",
    why: "A space or a quote adds arguments, and through a shell it runs any command.",
    fix: "Fix the program's name, and pass each value through `ArgumentList`.",
    bad: r#"void Map(WebApplication app) => app.MapGet("/", (string name) => Process.Start("convert", $"{name} out.png"));"#,
    good: r#"void Map(WebApplication app) => app.MapGet("/", (string name) => Process.Start(new ProcessStartInfo("convert") { ArgumentList = { name } }));"#,
    quiet: "`ArgumentList`, numbers, and a value that is one of a known few. It is a lead where a test that code \
        cannot judge lies on the way, where the value is stored in between, or where only a privileged caller can send \
        it. \
        In a whole application a stored value gets a note, outside a change.",
    search: Search::Afar { kinds: &[Kind::Call, Kind::New, Kind::Assign, Kind::Init], check },
};

fn check<'a>(sink: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    flows::report(sink, &TABLE.process, "this command line", "it can add arguments or commands of its own", found);
    Some(())
}
