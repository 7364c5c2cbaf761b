use super::database::{may_run_a_query, reaches_a_database};
use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::syntax::shapes::is_function;

pub const RULE: Rule = Rule {
    id: "query-in-loop",
    severity: Severity::Info,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[1073],
    summary: "The database is queried once for each item of a loop.",
    why: "The time grows with the number of items, by one round trip each: the N+1 problem.",
    fix: "Load what the loop needs in one query before it, with `Include` or `Where(x => ids.Contains(x.Id))`.",
    bad: "async Task Fill(DbSet<Line> lines, List<Order> all) { foreach (var o in all) o.Lines = await lines.Where(l => l.OrderId == o.Id).ToListAsync(); }",
    good: "async Task<List<Line>> Load(DbSet<Line> lines, List<int> ids) => await lines.Where(l => ids.Contains(l.OrderId)).ToListAsync();",
    quiet: "`while` and `for` loops, which poll, retry or page; loops over batches or over a fixed list; a query \
        that does not depend on the item; a search that stops at its first hit; writes; migrations, seeders and test code. \
        Listed as dropped: a query for only some items, and `Find` before `Remove`.",
    search: Search::Syntax { kinds: &["invocation_expression"], check, confirm },
};

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let call = node.as_call().filter(|call| may_run_a_query(call.name))?;
    let body = node
        .ancestors()
        .take_while(|outer| !is_function(*outer))
        .find(|outer| outer.role() == "body" && outer.parent().is_some_and(|parent| parent.is("foreach_statement")))?;
    let (item, items) = (body.parent()?.field_text("left"), body.parent()?.field("right")?);
    let names = format!("{item} {}", items.text()).to_ascii_lowercase();
    let is_bounded = ["batch", "chunk", "page"].iter().any(|word| names.contains(word))
        || items.kind().contains("array_creation")
        || items.is("collection_expression");
    if is_bounded || !node.mentions(item) || stops_at_first_hit(body) {
        return None;
    }
    let mut within = [node].into_iter().chain(node.ancestors()).take_while(|outer| body.contains(*outer));
    let removes = body.subtree().filter_map(Node::as_call).any(|call| call.name == "Remove");
    let exemption = within
        .any(|outer| matches!(outer.role(), "consequence" | "alternative"))
        .then_some("it runs only for some items")
        .or((call.name.starts_with("Find") && removes).then_some("it loads an entity in order to remove it"));
    let message = format!("`{}` queries the database once for each item of {}", call.name, check.quote(items));
    check.report(node, call.name_node, message).exempt(exemption);
    Some(())
}

fn confirm<'a>(call: Expr<'a>, _: &mut Found<'a>) -> Option<Verdict> {
    (reaches_a_database(call) && !call.runs_once()).then(Verdict::fault)
}

/// A search that ends with `if (found) return found;` seldom gets past its first items.
fn stops_at_first_hit(body: Node<'_>) -> bool {
    let taken = body.children().last().and_then(|last| last.of_kind("if_statement")?.field("consequence"));
    let exit = taken.map(|taken| if taken.is("block") { taken.children().last().unwrap_or(taken) } else { taken });
    exit.is_some_and(|exit| exit.is("return_statement") || exit.is("break_statement"))
}
