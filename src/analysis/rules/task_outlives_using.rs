use super::disposed_return::is_disposed_on_return;
use super::{Check, Node, Rule, Search, Severity, Shipped, in_product};
use crate::analysis::syntax::shapes::returns_task;

pub const RULE: Rule = Rule {
    id: "task-outlives-using",
    severity: Severity::Error,
    once_shipped: Shipped::IsANote,
    equivalents: &["MA0100", "CA2025", "RCS1229"],
    cwe: &[672],
    summary: "A task is returned from inside the `using` of something that it needs.",
    why: "The resource is disposed as soon as the method returns, while the task is still working with it.",
    fix: "Make the method async, and `return await`.",
    bad: r#"Task<string> Load() { using var http = new HttpClient(); return http.GetStringAsync("/a"); }"#,
    good: r#"async Task<string> Load() { using var http = new HttpClient(); return await http.GetStringAsync("/a"); }"#,
    quiet: "`Task.FromResult` and the like, a call that does not use the resource itself, and test code.",
    search: Search::Syntax { kinds: &["return_statement"], check, confirm: in_product },
};

fn check<'a>(statement: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let call = statement.children().next()?.bare().as_call().filter(|call| !call.name.starts_with("From"))?;
    statement.function().filter(|function| returns_task(*function) && !function.has_modifier("async"))?;
    let used = call.receiver.and_then(|receiver| receiver.subtree().find(|node| node.is("identifier")));
    let resource = used.into_iter().chain(call.arguments()).find(|name| is_disposed_on_return(*name, &check.locals))?;
    check.report(
        statement,
        call.name_node,
        format!(
            "`{}` is disposed when this returns, while the task from `{}` still uses it",
            resource.text(),
            call.name
        ),
    );
    Some(())
}
