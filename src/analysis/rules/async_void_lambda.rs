use super::{Check, Node, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "async-void-lambda",
    severity: Severity::Warning,
    equivalents: &["VSTHRD101", "MA0147"],
    summary: "An async lambda is passed where nothing awaits it.",
    why: "`List.ForEach` and `Parallel.ForEach` take an `Action`, so the lambda becomes `async void`: the call \
        returns before the work is done, and an exception in it ends the process.",
    fix: "Use `foreach` with `await`, `Task.WhenAll` or `Parallel.ForEachAsync`.",
    bad: "void Send(List<Mail> all) => all.ForEach(async mail => await mail.SendAsync());",
    good: "async Task Send(List<Mail> all) { foreach (var mail in all) await mail.SendAsync(); }",
    quiet: "a callee that is not known to take an `Action`, and event subscriptions.",
    kinds: &["lambda_expression", "anonymous_method_expression"],
    check,
};

fn check<'a>(lambda: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let call = lambda
        .passed_to()
        .filter(|call| matches!(call.name, "ForEach" | "For" | "Invoke") && lambda.has_modifier("async"))?;
    let is_static = call.is_on("Parallel") || call.is_on("Array");
    let items = check.type_of(call.receiver.filter(|_| is_static || call.name == "ForEach")?);
    let message = format!(
        "`{}` does not await this async lambda: it returns early, and an exception ends the process",
        call.name
    );
    check.report(lambda, lambda.child("modifier")?, message).only_if(move |lookup| {
        is_static || lookup.type_of(&items).is_some_and(|items| lookup.is_framework(&items, &["List", "ImmutableList"]))
    });
    Some(())
}
