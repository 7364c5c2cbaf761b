//! What a member expects of a call, against what the other side does.

use super::{Doubt, Search, Topic, member_name};
use crate::analysis::app::App;
use crate::analysis::flow::TABLE;
use crate::analysis::program::rules::leads::unit_mismatch::{unit_of, unit_taken_by};
use crate::analysis::secrets::words_of;
use crate::analysis::semantics::framework::{is_among, is_fraction, is_integer};
use crate::analysis::semantics::{Expr, Flags, Kind, Target};
use crate::finding::Severity;

pub const WRONG_UNIT: Topic = Topic {
    id: "wrong-unit",
    severity: Severity::Warning,
    summary: "An argument is named for one unit, and the method uses its parameter as another.",
    fix: "Convert the value, or pass a `TimeSpan`.",
    rule: Some("unit-mismatch"),
    search: Search::At(&[Kind::Call], wrong_unit),
};

fn wrong_unit<'a>(call: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    call.arguments().find_map(|argument| {
        // A factor of one digit converts nothing.
        let is_small = |own: &Expr<'a>| own.is(Kind::Number) && own.name().len() == 1;
        let is_scaled = argument.is_named(Kind::Binary, "*") && argument.children().any(|own| is_small(&own));
        let named = if is_scaled { argument.children().find(|own| !is_small(own))? } else { argument };
        let given = unit_of(named.name()).filter(|_| named.is_path())?;
        let parameter = Target::of(call, *app.callees(call).first()?).parameter_for(call, argument)?;
        parameter.written().filter(|own| is_integer(&own.name) || is_fraction(&own.name))?;
        let (used, wanted) = parameter.uses().find_map(|own| Some((own, unit_taken_by(own.passed_to()?)?)))?;
        let (name, value) = (call.name(), argument.quote());
        (given != wanted).then(|| Doubt {
            at: argument,
            context: vec![(used, "the unit shows here")],
            accusing: format!("Is {value} a number of {given}?"),
            clearing: format!("Is {value} converted to {wanted} before it is passed to `{name}`?"),
            message: format!("{value} is in {given}, and `{name}` uses it as {wanted}"),
        })
    })
}

pub const STATUS_UNCHECKED: Topic = Topic {
    id: "status-unchecked",
    severity: Severity::Warning,
    summary: "An HTTP response's body is used, and its status never is.",
    fix: "Call `EnsureSuccessStatusCode`, or test the status, before the body is read.",
    rule: None,
    search: Search::At(&[Kind::Call], status_unchecked),
};

fn status_unchecked<'a>(call: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let is_a_client = |own: Expr<'a>| own.name() == "CreateClient" || own.has_type(|own| own.name == "HttpClient");
    if !is_among(call.verb(), "Get Send Post PostAsJson Put PutAsJson") || !is_a_client(call.receiver()?) {
        return None;
    }
    let (response, uses) = (call.variable()?.name(), call.places_of_use());
    let body = *uses.first()?;
    if !uses.iter().all(|own| own.accessed().is_some_and(|part| matches!(part.name(), "Content" | "Headers"))) {
        return None;
    }
    // Some services report a failure in the body.
    if call.member().own_code().any(|own| own.is(Kind::Throw) && call.precedes(own)) {
        return None;
    }
    let member = member_name(call);
    Some(Doubt {
        at: body,
        context: vec![(call, "the request")],
        accusing: format!("Does {member} use the body of `{response}` as data?"),
        clearing: format!("Does {member} call `EnsureSuccessStatusCode`, or test the status code of `{response}`?"),
        message: format!("The status of `{response}` is never checked, so the body of an error is taken for the data"),
    })
}

pub const RESULT_DISCARDED: Topic = Topic {
    id: "result-discarded",
    severity: Severity::Warning,
    summary: "A method that does nothing but work out a value is called, and the value is dropped.",
    fix: "Return or assign the result.",
    rule: Some("ignored-result"),
    search: Search::At(&[Kind::Call], result_discarded),
};

fn result_discarded<'a>(call: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let is_a_statement = call.awaited().has(Flags::STATEMENT) && call.awaited().parent()?.is(Kind::Block);
    // In a `try`, the call is there to see whether it throws.
    if !is_a_statement || call.around().any(|outer| outer.is(Kind::Try)) {
        return None;
    }
    words_of(call.name()).first().filter(|first| is_among(first, "get to with"))?;
    let callee = *app.callees(call).first().filter(|own| own.written().is_some_and(|own| &*own.name != "void"))?;
    let has_an_effect = |own: Expr<'a>| {
        matches!(own.kind(), Kind::Throw | Kind::Await)
            || own.is_written()
            || (own.is(Kind::Call) && own.has(Flags::STATEMENT))
    };
    let result = callee.results().next().filter(|_| app.find_within(callee, 3, has_an_effect).is_none())?;
    let name = call.name();
    Some(Doubt {
        at: call,
        context: vec![(result, "it only returns this")],
        accusing: format!("Is the only purpose of `{name}` to return a value?"),
        clearing: format!("Does `{name}` change a field, write a file or have another side effect?"),
        message: format!("The result of `{name}` is thrown away, and the call does nothing else"),
    })
}

pub const ARGUMENT_REORDERED: Topic = Topic {
    id: "argument-reordered",
    severity: Severity::Warning,
    summary: "A method sorts its argument in place, and the caller then picks an item by its position.",
    fix: "Pass a copy, or take the item before the call.",
    rule: None,
    search: Search::At(&[Kind::Call], argument_reordered),
};

fn argument_reordered<'a>(call: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let reorders = |name: &str| ["Sort", "Reverse", "Shuffle", "Order"].iter().any(|word| name.contains(word));
    call.arguments().filter(|_| !reorders(call.name())).find_map(|list| {
        let is_picked = |own: &Expr<'a>| own.is(Kind::Index) || is_among(own.name(), "First Last");
        let later = list.declaration()?.uses().filter(|own| call.precedes(*own));
        let pick = later.filter_map(Expr::accessed).find(is_picked)?;
        let parameter = Target::of(call, *app.callees(call).first()?).parameter_for(call, list)?;
        let mut calls = parameter.uses().filter_map(Expr::parent);
        let sort = calls.find(|own| own.is(Kind::Call) && own.has(Flags::STATEMENT) && reorders(own.name()))?;
        let (name, list, item) = (call.name(), list.quote(), pick.quote());
        Some(Doubt {
            at: call,
            context: vec![(sort, "it is reordered here"), (pick, "the old order is expected here")],
            accusing: format!("Does `{name}` call `{}` on its parameter `{}`?", sort.name(), parameter.name()),
            clearing: format!("Does `{name}` make a copy of its argument first?"),
            message: format!("`{name}` reorders {list} in place, so {item} is another item afterwards"),
        })
    })
}

pub const TASK_ESCAPES_TRY: Topic = Topic {
    id: "task-escapes-try",
    severity: Severity::Warning,
    summary: "A task is returned from inside a `try` without `await`.",
    fix: "Make the method async, and `return await`.",
    rule: Some("task-outlives-using"),
    search: Search::At(&[Kind::Return], task_escapes_try),
};

fn task_escapes_try<'a>(exit: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let call = exit.child(0)?.of_kind(Kind::Call).filter(|own| !own.name().starts_with("From"))?;
    exit.function().filter(|own| !own.has(Flags::ASYNC))?.written().filter(|own| own.name.ends_with("Task"))?;
    let guarded =
        exit.around().find(|own| own.is(Kind::Try) && own.child(0).is_some_and(|block| block.contains(exit)))?;
    let name = call.name();
    let (block, harm) = match guarded.children_of(Kind::Catch).next() {
        Some(_) => ("catch", "misses its failures"),
        None => ("finally", "runs before it has ended"),
    };
    Some(Doubt {
        at: call,
        context: Vec::new(),
        accusing: format!("Is the `{block}` block meant for the work that `{name}` does?"),
        clearing: format!("Is the keyword `await` in front of the call of `{name}`?"),
        message: format!("The task of `{name}` is returned without `await`, so the `{block}` block {harm}"),
    })
}

pub const FILTER_NEVER_MATCHES: Topic = Topic {
    id: "filter-never-matches",
    severity: Severity::Warning,
    summary: "An exception is made with a message alone, and a caller's `catch` filters on another of its properties.",
    fix: "Use the constructor that sets the property.",
    rule: None,
    search: Search::At(&[Kind::Throw], filter_never_matches),
};

fn filter_never_matches<'a>(throw: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let made = throw.child(0)?.of_kind(Kind::New).filter(|own| own.children().count() == 1)?;
    made.argument(0).filter(|own| matches!(own.kind(), Kind::Text | Kind::Interpolated))?;
    let callers = app.callers(throw.function()?).into_iter().take(20);
    let mut handlers = callers.flat_map(Expr::around).flat_map(|outer| outer.children_of(Kind::Catch));
    let tested = handlers.find_map(|handler| {
        let caught = handler.child(0).filter(|own| own.written().is_some_and(|own| *own.name == *made.name()))?;
        let filter = handler.child(1).filter(|own| own.is_named(Kind::Binary, "==") || own.is(Kind::Is))?;
        let property = filter.child(0).filter(|own| own.is(Kind::Member) && own.name() != "Message")?;
        (property.receiver()?.declaration() == Some(caught)).then_some(property)
    })?;
    let (kind, property, caller) = (made.name(), tested.name(), member_name(tested));
    Some(Doubt {
        at: throw,
        context: vec![(tested, "the filter is here")],
        accusing: format!("Does the `catch` in {caller} test the exception's `{property}`?"),
        clearing: format!("Is `new {kind}` given a second argument, after its message?"),
        message: format!("This `{kind}` has no `{property}`, so the `catch` filter in {caller} never matches it"),
    })
}

pub const QUESTION_THAT_WRITES: Topic = Topic {
    id: "question-that-writes",
    severity: Severity::Info,
    summary: "A method is named like a question, and saves a change.",
    fix: "Name it for what it does, or move the change to a method of its own.",
    rule: None,
    search: Search::At(&[Kind::Function], question_that_writes),
};

fn question_that_writes<'a>(method: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    words_of(method.name()).first().filter(|first| is_among(first, "has is can"))?;
    let change = method.own_code().find(|own| own.is(Kind::Member) && own.is_written())?;
    app.find_within(method, 2, |own| TABLE.writes.matches(own))?;
    let name = method.name();
    Some(Doubt {
        at: method,
        context: Vec::new(),
        accusing: format!("The name `{name}` sounds like a check. Does the method also change data?"),
        clearing: format!("Does `{name}` only read data, and change nothing?"),
        message: format!("`{name}` is named like a question, but changes {} and saves it", change.quote()),
    })
}
