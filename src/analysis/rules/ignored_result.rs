use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::semantics::Kind;
use crate::analysis::semantics::framework::{STRING_COPIES, is_among};

pub const RULE: Rule = Rule {
    id: "ignored-result",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["CA1806", "S2201", "MA0060"],
    cwe: &[252],
    summary: "The result of a method that changes nothing is thrown away.",
    why: "Strings, dates and immutable collections return a changed copy, and LINQ returns a new sequence. A \
        controller's `NotFound()` only makes an answer. The call on its own does nothing.",
    fix: "Assign or return the result.",
    bad: "void Clean(string name) { name.Trim(); Save(name); }",
    good: "void Clean(string name) { name = name.Trim(); Save(name); }",
    quiet: "a receiver whose type is not known, such as a `StringBuilder` from a package, and test code. \
        In a whole application it is a note once it has shipped, other than for an answer.",
    search: Search::Syntax { kinds: &["expression_statement"], check, confirm },
};

/// Methods that return a changed copy, and the types that have them.
const COPIES: [(&str, &str); 4] = [
    (STRING_COPIES, "string"),
    (
        "AddYears AddMonths AddDays AddHours AddMinutes AddSeconds AddMilliseconds ToUniversalTime ToLocalTime",
        "DateTime DateTimeOffset DateOnly",
    ),
    (
        "Where Select OrderBy OrderByDescending Distinct Concat Append Union Except Skip",
        "List Array IEnumerable IList IReadOnlyList IQueryable HashSet ICollection",
    ),
    ("Add AddRange Remove SetItem", "ImmutableList ImmutableArray ImmutableDictionary ImmutableHashSet"),
];

/// What a controller or a page has to return for it to take effect.
const ANSWERS: &str = "BadRequest NotFound Unauthorized Forbid Challenge Conflict Problem ValidationProblem StatusCode \
    Redirect LocalRedirect RedirectToAction RedirectToPage RedirectToRoute";

fn owners_of(method: &str) -> Vec<&'static str> {
    COPIES.iter().filter(|(methods, _)| is_among(method, methods)).flat_map(|(_, owners)| owners.split(' ')).collect()
}

fn check<'a>(statement: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let call = statement.children().next()?.bare().as_call()?;
    if call.receiver.is_none_or(|own| matches!(own.text(), "this" | "Results" | "TypedResults"))
        && is_among(call.name, ANSWERS)
    {
        let message = format!("`{}` only makes an answer, and nothing returns it, so the handler goes on", call.name);
        check.report(statement, call.name_node, message);
    } else if call.receiver.is_some() && !owners_of(call.name).is_empty() {
        let message =
            format!("`{}` returns its result and changes nothing, so this statement has no effect", call.name);
        check.report(statement, call.name_node, message);
    }
    Some(())
}

fn confirm<'a>(call: Expr<'a>, found: &mut Found<'a>) -> Option<Verdict> {
    if is_among(call.name(), ANSWERS) {
        let is_a_handler = call
            .own_type()
            .is_some_and(|own| own.extends(|name| is_among(name, "Controller ControllerBase ApiController PageModel")))
            || call.receiver().is_some_and(|own| own.is(Kind::Name) && own.field().is_none());
        return (is_a_handler && call.target().is_none() && !call.is_test()).then(Verdict::fault);
    }
    let is_pure = call
        .receiver()
        .filter(|_| !call.is_test())?
        .has_type(|own| !own.guessed && own.is_framework(&owners_of(call.name())));
    (is_pure && call.index.extensions_named(call.name(), call.file()).is_empty())
        .then(|| Verdict::fault_until_shipped(found.app))
}
