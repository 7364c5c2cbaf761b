use crate::analysis::flow::TABLE;
use crate::analysis::rules::database::query_steps;
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict, flows};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "unbounded-number",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[770],
    summary: "A number from a request decides how much is loaded, allocated or waited for. Always a lead.",
    why: "One request with a huge page size or length takes the memory or the database that all the others need.",
    fix: "Clamp it to a maximum, or give it a `[Range]`.",
    bad: r#"void Map(WebApplication app) => app.MapGet("/", (int count, DbSet<Order> db) => db.Take(count).ToList());"#,
    good: r#"void Map(WebApplication app) => app.MapGet("/", (int count, DbSet<Order> db) => db.Take(Math.Min(count, 100)).ToList());"#,
    quiet: "a number that is compared, clamped or has a `[Range]`, `Take` on what is in memory already, a limit \
        that may be left out, and an endpoint that needs a role or a policy. In a whole application, a query for the \
        rows with one id; any other query's size is a note there.",
    search: Search::Afar { kinds: &[Kind::Call, Kind::New], check },
};

fn check<'a>(sink: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let values = TABLE.number.sinks.values(sink);
    if values.is_empty()
        || (sink.name() == "Take"
            && !sink.receiver()?.has_type(|own| own.name.ends_with("Queryable") || own.name == "DbSet"))
    {
        return None;
    }
    let flow =
        values.into_iter().filter_map(|own| found.flow_to(own, &TABLE.number)).find(|flow| flow.doubt.is_none())?;
    // A limit that may be left out bounds nothing, and one answer does for a repository's file.
    let narrows_a_query = sink.parent().is_some_and(|own| own.is_named(Kind::Assign, "="));
    let is_optional =
        sink.is_conditional() && (narrows_a_query || flow.steps.iter().any(|own| own.has_type(|own| own.is_nullable)));
    let is_small = flow.steps.iter().any(|own| own.has_type(|own| matches!(own.name, "byte" | "short" | "ushort")));
    if is_optional
        || (found.app.is_whole && is_of_one_owner(sink))
        || is_small
        || found
            .findings
            .kept
            .iter()
            .any(|own| own.rule == RULE.id && own.related.first().is_some_and(|source| source.file != own.file))
    {
        return None;
    }
    let (number, title) = (flow.steps.last()?.quote(), flow.endpoint?.title());
    let question = format!(
        "{number} comes from {title}, and no upper limit was found on its way here. Is a value of a billion harmless?"
    );
    // A page is never larger than its table, which most applications live with.
    let verdict =
        if sink.name() == "Take" { Verdict::lead(question).or_a_note_in(found.app) } else { Verdict::lead(question) };
    found.add(
        sink,
        format!("A caller of {title} can make {number} as large as it likes"),
        flows::with_steps(verdict, &flow),
    );
    Some(())
}

/// A query that keeps the rows of one user or one parent has few, however many are asked for.
fn is_of_one_owner(take: Expr<'_>) -> bool {
    let is_an_id = |own: Expr<'_>| own.is(Kind::Member) && (own.name().ends_with("Id") || own.name().ends_with("ID"));
    let names_one = |test: Expr<'_>| {
        test.is_named(Kind::Binary, "==")
            && test.children().any(is_an_id)
            && !test.children().any(|own| own.is_constant() || own.is(Kind::Null))
            && !test.around().any(|outer| outer.name() == "||")
    };
    let mut filters = take.receiver().and_then(query_steps).into_iter().flatten().filter(|own| own.name() == "Where");
    filters.any(|filter| !filter.is_conditional() && filter.arguments().flat_map(Expr::subtree).any(names_one))
}
