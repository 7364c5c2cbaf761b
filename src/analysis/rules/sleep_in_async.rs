use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};

pub const RULE: Rule = Rule {
    id: "sleep-in-async",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["CA1849", "S4462", "MA0042", "VSTHRD103"],
    cwe: &[],
    summary: "`Thread.Sleep` is called in async code.",
    why: "It holds a thread for the whole wait, and cannot be cancelled.",
    fix: "Use `await Task.Delay(…)`.",
    bad: "async Task Poll() { Thread.Sleep(500); await Fetch(); }",
    good: "async Task Poll() { await Task.Delay(500); await Fetch(); }",
    quiet: "a sleep whose nearest enclosing function is not async, one beside its `Task.Delay` in a member that \
        offers both forms, and test code. It is a note in `Main`. \
        In a whole application it is a note once it has shipped, unless a request gets there.",
    search: Search::Syntax { kinds: &["invocation_expression"], check, confirm },
};

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let call = node.as_call().filter(|call| {
        call.name == "Sleep" && call.is_on("Thread") && node.can_await() && !node.has_async_twin("Delay")
    })?;
    check.report(node, call.name_node, "`Thread.Sleep` blocks the thread in async code");
    Some(())
}

fn confirm<'a>(sleep: Expr<'a>, found: &mut Found<'a>) -> Option<Verdict> {
    (!sleep.is_test()).then(|| match sleep.member().verb() {
        "Main" => Verdict::note(),
        _ => Verdict::fault_until_shipped_unless_served(sleep, found.app),
    })
}
