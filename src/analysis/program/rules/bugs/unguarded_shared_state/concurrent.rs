//! Plain collections beside or within a concurrent one, which shows that their author expects threads.

use crate::analysis::flow::threads::{is_guarded, runs_in_parallel};
use crate::analysis::rules::{Found, Verdict};
use crate::analysis::semantics::{Expr, Kind, Type};

/// A callback fills a concurrent collection from outside it, which shows that threads meet there, and a plain one too.
pub fn beside_one<'a>(change: Expr<'a>, local: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let callback =
        change.function().filter(|own| own.is(Kind::Lambda) && local.is(Kind::Variable) && !own.contains(local))?;
    let is_concurrent = |own: &Expr<'a>| {
        own.declaration()
            .is_some_and(|own| !callback.contains(own) && own.has_type(|own| own.name.starts_with("Concurrent")))
    };
    if !local.has_type(|own| own.is_framework(&["List", "Dictionary", "HashSet"])) {
        return None;
    }
    let other = callback.own_code().take(300).filter_map(Expr::changed_in_place).find(is_concurrent)?;
    if is_guarded(change, 0) || callback.passed_to().is_some_and(runs_in_parallel) {
        return None;
    }
    let name = local.name();
    let question = format!(
        "This callback fills the concurrent {} and the plain `{name}`. Does it run on one thread only?",
        other.quote()
    );
    let verdict = Verdict::lead(question).with(other, "this is made for threads");
    found.add(change, format!("`{name}` is changed without a lock"), verdict);
    Some(())
}

/// The map keeps its threads apart, and not those that change a list within it.
pub fn within_one<'a>(change: Expr<'a>, changed: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let taken = Some(changed).filter(|_| change.is(Kind::Call) && found.wants_leads())?.origin();
    let map = taken.receiver().filter(|_| taken.name() == "GetOrAdd" || taken.is(Kind::Index))?.field()?;
    let is_plain = |own: &Type<'a>| own.is_framework(&["List", "HashSet", "Dictionary", "Queue"]);
    if map.has_type(|own| own.name == "ConcurrentDictionary" && own.arguments.last().is_some_and(is_plain))
        && !is_guarded(change, 2)
    {
        let name = map.name();
        let question = format!(
            "`{name}` is made for threads, and the collections in it are not. Can two threads never change the same one?"
        );
        found.add(
            change,
            format!("A collection in `{name}` is changed without a lock"),
            Verdict::lead(question).with(map, "it is declared here"),
        );
    }
    Some(())
}
