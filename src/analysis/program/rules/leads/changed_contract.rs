use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Kind, Target};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "changed-contract",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[],
    summary: "A change alters what a method promises, and leaves a caller as it was. Always a lead, and only in a \
        change.",
    why: "The caller still compiles, and gets a null, an exception, another default or swapped arguments that it \
        does not expect.",
    fix: "Update the caller, or keep the old behaviour under the old name.",
    bad: "User Find(int id) => users.FirstOrDefault(u => u.Id == id); // it was First\nstring Name(int id) => Find(id).Name;",
    good: "User Find(int id) => users.FirstOrDefault(u => u.Id == id);\nstring Name(int id) => Find(id)?.Name;",
    quiet: "a caller whose line the change touches, or that tests the result.",
    search: Search::Apart,
};

/// For one file of a change, at its base and at its head. `is_touched` takes a path and a line of the head.
pub fn search<'a>(before: Expr<'_>, after: Expr<'a>, is_touched: &dyn Fn(&str, u32) -> bool, found: &mut Found<'a>) {
    for now in after.subtree().filter(|own| own.is(Kind::Function) && own.signature().is_some()) {
        let is_it = |own: &Expr<'_>| {
            own.is(Kind::Function)
                && own.parent().map(Expr::name) == now.parent().map(Expr::name)
                && own.parameters().count() == now.parameters().count()
        };
        let [then] = before.named(now.name()).take(100).filter(is_it).collect::<Vec<_>>()[..] else { continue };
        if then.subtree().map(Expr::name).eq(now.subtree().map(Expr::name))
            && then.subtree().map(Expr::kind).eq(now.subtree().map(Expr::kind))
        {
            continue;
        }
        let unchanged = now.callers().into_iter().filter(|call| !is_touched(&call.facts().path, call.line()));
        let Some((call, (what, at))) = unchanged.take(50).find_map(|call| Some((call, surprise(then, now, call)?)))
        else {
            continue;
        };
        let (name, caller) = (now.name(), call.facts().symbol_at(call.line()));
        let question = format!("`{name}` {what}, and `{caller}` calls it as before. Is that call still right?");
        found.add(
            at,
            format!("`{name}` {what}, which `{caller}` does not expect"),
            Verdict::lead(question).with(call, "this call was not changed"),
        );
    }
}

/// What is different for one call, and where.
fn surprise<'a>(then: Expr<'_>, now: Expr<'a>, call: Expr<'a>) -> Option<(String, Expr<'a>)> {
    let given = Target::of(call, now).pairs(call)?;
    for (old, new) in then.parameters().zip(now.parameters()) {
        let argument = given.iter().find(|(_, parameter)| *parameter == new).map(|(argument, _)| *argument);
        let is_by_position = argument.and_then(Expr::parent).is_some_and(|outer| !outer.is(Kind::Labelled));
        if is_by_position && old.name() != new.name() && now.parameters().any(|own| own.name() == old.name()) {
            return Some((format!("now takes `{}` where it took `{}`", new.name(), old.name()), new));
        }
        if let (None, Some(was), Some(is)) = (argument, old.value(), new.value())
            && was.code(4) != is.code(4)
        {
            return Some((
                format!("now has {} as the default of `{}`, where it had {}", is.quote(), new.name(), was.quote()),
                new,
            ));
        }
    }
    let variable = call.variable();
    let used = variable.and_then(|own| own.uses().next()).unwrap_or(call.awaited());
    if let Some(null) =
        null_result(now).filter(|_| null_result(then).is_none() && used.is_dereferenced() && !used.is_tested())
    {
        return Some(("can now return null".into(), null));
    }
    let expects_null = used.is_tested() || used.parent().is_some_and(|outer| outer.as_null_test().is_some());
    let throws = now
        .own_code()
        .find(|own| own.is(Kind::Throw) || (own.is(Kind::Call) && matches!(own.verb(), "First" | "Single")));
    throws
        .filter(|_| expects_null && null_result(then).is_some() && null_result(now).is_none())
        .map(|at| ("now throws where it returned null".into(), at))
}

fn null_result(function: Expr<'_>) -> Option<Expr<'_>> {
    function
        .results()
        .flat_map(Expr::alternatives)
        .find(|own| own.is(Kind::Null) || (own.origin().source_of_null().is_some() && !own.is_tested()))
}
