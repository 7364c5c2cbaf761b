//! Values that a test for null cannot find missing.

use crate::analysis::rules::Verdict;
use crate::analysis::rules::database::reaches_a_database;
use crate::analysis::semantics::framework::is_among;
use crate::analysis::semantics::{Expr, Flags, Kind, framework};

/// Why a value is never null. It is a `slip` where its author must have meant another test.
pub fn why(subject: Expr<'_>, slip: Verdict) -> Option<(String, Verdict)> {
    let defined = subject.definitions();
    let value = match defined[..] {
        [only] if only.is(Kind::Variable) && !only.has(Flags::ITEM) => only.value().unwrap_or(subject),
        _ => subject,
    };
    let call = value.unawaited();
    if call.chain().any(|link| link.has(Flags::IF_NOT_NULL)) {
        return None;
    }
    if subject.is_named(Kind::Binary, "+")
        && !subject.has(Flags::PARENTHESIZED)
        && subject.has_type(|own| own.name == "string")
    {
        return Some(("`+` binds first, and a joined text is never null".into(), Verdict::fault()));
    }
    // Whoever writes the type out knows that it is a task.
    let is_untyped = subject.declaration().is_none_or(|own| own.written().is_none());
    let starts_a_task = || {
        value.target().is_some_and(|own| own.function.has(Flags::ASYNC))
            || (value.name().ends_with("Async")
                && is_untyped
                && value.has_type(|own| own.is_task() && !own.is_nullable))
    };
    if value.is(Kind::Call) && starts_a_task() {
        return Some(("it tests the task, which is not awaited, and not its result".into(), Verdict::fault()));
    }
    if call.is(Kind::Call)
        && call.target().is_none()
        && is_among(call.verb(), "Where Select First Single")
        && call.type_of().is_some_and(|own| !own.guessed)
    {
        let fails = matches!(call.verb(), "First" | "Single");
        let why = if fails { "throws when it finds nothing" } else { "gives an empty sequence, and never null" };
        return (!fails || call.name().ends_with("Async")).then(|| {
            (format!("`{}` {why}", call.name()), if fails || call.verb() == "Where" { slip } else { Verdict::note() })
        });
    }
    // Beside a test for no items it does no harm, and alone it stands in that test's place.
    let is_alone =
        subject.parent().is_some_and(|test| test.has(Flags::CONDITION) && test.as_null_test().is_some_and(|own| own.1));
    if is_alone && matches!(call.verb(), "ToList" | "ToArray") && reaches_a_database(call) {
        return Some((format!("`{}` gives an empty list, and never null", call.name()), Verdict::note()));
    }
    let always_makes_one =
        |own: Expr<'_>| own.results().next().is_some() && own.results().all(|result| result.origin().is(Kind::New));
    if call.is(Kind::Call)
        && call.target().is_some_and(|own| always_makes_one(own.function) && own.function.overrides().is_empty())
    {
        return subject
            .parent()?
            .as_null_test()
            .filter(|(_, is_null)| *is_null)
            .map(|_| (format!("`{}` always gives a new object", call.name()), Verdict::note()));
    }
    let declared = subject.declaration().or_else(|| subject.field())?.written_type()?;
    (framework::is_value_type(&declared)
        && !declared.is_nullable
        && declared.name == subject.declaration().or(subject.field())?.written()?.name.as_ref())
    .then(|| (format!("a `{}` is never null", declared.name), Verdict::note()))
}
