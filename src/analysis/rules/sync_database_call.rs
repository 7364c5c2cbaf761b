use super::database::RoundTrip;
use super::{Check, Node, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "sync-database-call",
    severity: Severity::Warning,
    equivalents: &["CA1849", "S6966", "VSTHRD103", "MA0042"],
    summary: "Async code waits for the database with a blocking call.",
    why: "The thread is held for the whole round trip, which is what the method was made async to avoid.",
    fix: "Await the `…Async` form of the call.",
    bad: "async Task Save(DbContext db) { await Check(); db.SaveChanges(); }",
    good: "async Task Save(DbContext db) { await Check(); await db.SaveChangesAsync(); }",
    quiet: "a receiver that is not known to be Entity Framework or ADO.NET, code that cannot await (inside a `lock` \
        or a plain lambda), a member that offers the async form too, migrations, seeders and test code.",
    kinds: &["invocation_expression"],
    check,
};

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let call = node.as_call().filter(|call| !call.name.ends_with("Async"))?;
    let round_trip = RoundTrip::of(call, check).filter(|_| node.can_await())?;
    let twin = format!("{}Async", call.name);
    if node.has_async_twin(&twin) {
        return None;
    }
    let message = format!("`{}` blocks the thread on the database, in async code; `{twin}` does not", call.name);
    check
        .report(node, call.name_node, message)
        .only_if(move |lookup| !lookup.runs_once() && round_trip.reaches_database(lookup));
    Some(())
}
