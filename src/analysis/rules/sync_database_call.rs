use super::database::{may_reach_a_database, reaches_a_database};
use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};

pub const RULE: Rule = Rule {
    id: "sync-database-call",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["CA1849", "S6966", "VSTHRD103", "MA0042"],
    cwe: &[],
    summary: "Async code waits for the database with a blocking call.",
    why: "The thread is held for the whole round trip, which is what the method was made async to avoid.",
    fix: "Await the `…Async` form of the call.",
    bad: "async Task Save(DbContext db) { await Check(); db.SaveChanges(); }",
    good: "async Task Save(DbContext db) { await Check(); await db.SaveChangesAsync(); }",
    quiet: "a receiver that is not known to be Entity Framework or ADO.NET, code that cannot await (inside a `lock` \
        or a plain lambda), a member that offers the async form too, migrations, seeders and test code. It is a note where the \
        only database is SQLite, and in a web application where no request gets there, or only a privileged one.",
    search: Search::Syntax { kinds: &["invocation_expression"], check, confirm },
};

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let call = node
        .as_call()
        .filter(|call| !call.name.ends_with("Async") && may_reach_a_database(call.name) && node.can_await())?;
    let twin = format!("{}Async", call.name);
    if node.has_async_twin(&twin) {
        return None;
    }
    let message = format!("`{}` blocks the thread on the database, in async code; `{twin}` does not", call.name);
    check.report(node, call.name_node, message);
    Some(())
}

fn confirm<'a>(call: Expr<'a>, found: &mut Found<'a>) -> Option<Verdict> {
    (reaches_a_database(call) && !call.runs_once()).then_some(())?;
    if has_only_sqlite(call) {
        return Some(Verdict::note());
    }
    // A held thread does harm where many are held at once.
    let Some((endpoint, _)) = found.app.public_request_path(call, 4) else {
        return Some(Verdict::fault_if(found.app.endpoints.is_empty()));
    };
    let note = format!("each request to {} holds a thread there", endpoint.title());
    Some(Verdict::fault().with(call.index.at(endpoint.place), note))
}

/// SQLite has no asynchronous input and output, so its `…Async` methods block too.
fn has_only_sqlite(call: Expr<'_>) -> bool {
    let uses = |provider: &'static str| call.index.calls_named(provider).next().is_some();
    uses("UseSqlite") && !["UseSqlServer", "UseNpgsql", "UseMySql", "UseMySQL", "UseOracle"].into_iter().any(uses)
}
