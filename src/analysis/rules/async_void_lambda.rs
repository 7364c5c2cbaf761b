use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::flow::TABLE;
use crate::analysis::semantics::Kind;

pub const RULE: Rule = Rule {
    id: "async-void-lambda",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["VSTHRD101", "MA0147"],
    cwe: &[248],
    summary: "An async lambda is passed where nothing awaits it.",
    why: "A lambda that is taken as an `Action`, as by `List.ForEach` or `Parallel.ForEach`, becomes `async void`: \
        the call returns before the work is done, and an exception in it ends the process.",
    fix: "Use `foreach` with `await`, `Task.WhenAll` or `Parallel.ForEachAsync`.",
    bad: "void Send(List<Mail> all) => all.ForEach(async mail => await mail.SendAsync());",
    good: "async Task Send(List<Mail> all) { foreach (var mail in all) await mail.SendAsync(); }",
    quiet: "a callee that is not known to take an `Action`, event subscriptions, test code that asserts nothing in it, and a lambda that \
        catches what it throws. It is a note where the `Action` is kept for later, as a command's or a timer's is. \
        In a whole application it is a note once it has shipped, unless a request gets to the loop and the lambda catches nothing.",
    search: Search::Syntax { kinds: &["lambda_expression", "anonymous_method_expression"], check, confirm },
};

fn check<'a>(lambda: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let modifier = lambda.child("modifier").filter(|_| lambda.has_modifier("async"))?;
    let taker = lambda.passed_to().map_or("An `Action`".into(), |call| format!("`{}`", call.name));
    let message =
        format!("{taker} does not await this async lambda: it returns early, and an exception ends the process");
    check.report(lambda, modifier, message);
    Some(())
}

fn confirm<'a>(lambda: Expr<'a>, found: &mut Found<'a>) -> Option<Verdict> {
    let (call, guards_itself) = (lambda.passed_to(), lambda.own_code().any(|own| own.is(Kind::Catch)));
    // In a test it does harm only where a failed assertion would go unseen.
    if lambda.is_test() && !["Assert", "Should"].iter().any(|name| lambda.mentions(name)) {
        return None;
    }
    if call.is_some_and(|call| {
        TABLE.takes_an_action.matches(call) && call.verb() == call.name() && call.target().is_none()
    }) {
        return Some(match call?.is(Kind::Call) {
            true if guards_itself => Verdict::fault_until_shipped(found.app),
            true => Verdict::fault_until_shipped_unless_served(call?, found.app),
            false => Verdict::note(),
        });
    }
    lambda.expected_type().filter(|own| own.is_framework(&["Action"]) && !lambda.is_test() && !guards_itself)?;
    // Whoever runs it at once takes it to be done when it returns.
    let parameter = call.and_then(|call| call.target()?.parameter_for(call, lambda));
    let runs = |used: &Expr<'a>| used.accessed().is_some() && used.function() == parameter.and_then(Expr::parent);
    let uses = || parameter.into_iter().flat_map(Expr::uses);
    Some(match uses().find(runs).filter(|_| uses().all(|used| used.passed_to().is_none())) {
        Some(run) => Verdict::fault_until_shipped(found.app).with(run, "it is run here, and not awaited"),
        None => Verdict::note(),
    })
}
