//! What a member is given that may be null, or may have failed.

use super::{Doubt, Search, Topic, member_name};
use crate::analysis::app::App;
use crate::analysis::flow::TABLE;
use crate::analysis::semantics::{Expr, Flags, Kind, framework};
use crate::finding::Severity;

pub const NULL_RESULT: Topic = Topic {
    id: "null-result",
    severity: Severity::Warning,
    summary: "A method can return null and its result is used untested, where a request gives the key or a loop goes through it.",
    fix: "Test the result, and handle the case in which there is none.",
    rule: Some("unchecked-result"),
    search: Search::At(&[Kind::Call], null_result),
};

fn null_result<'a>(call: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let (used, callee) = (untested_use(call)?, *app.callees(call).first()?);
    let as_a_choice = || {
        callee
            .results()
            .filter(|own| own.is(Kind::Conditional))
            .flat_map(Expr::alternatives)
            .find(|own| own.is(Kind::Null))
    };
    let source = call.source_of_null().or_else(as_a_choice)?;
    // Most other look-ups are by a key that is known to exist.
    let is_from_a_request = app.endpoint_around(call).is_some_and(|endpoint| {
        let given = call.arguments().filter_map(|own| own.chain().last()?.declaration()?.parent());
        call.guards().iter().all(|guard| !call.arguments().any(|key| guard.test.mentions(key.name())))
            && given.map(Expr::place).any(|function| Some(function) == endpoint.handler)
    });
    let is_a_list = source.is(Kind::Null) && used.parent()?.has(Flags::ITEM);
    let (name, member, access) = (call.name(), member_name(call), used.accessed().unwrap_or(used).quote());
    (is_from_a_request || is_a_list).then(|| Doubt {
        at: used,
        context: vec![(source, "null comes from here"), (call, "the call")],
        accusing: format!("Can `{name}` return null?"),
        clearing: format!("Does {member} test the result of `{name}` for null?"),
        message: format!("`{name}` can return null, and {access} in {member} then throws"),
    })
}

pub const USUALLY_TESTED: Topic = Topic {
    id: "usually-tested",
    severity: Severity::Info,
    summary: "Three in four callers test a method's result for null, and this one uses it untested.",
    fix: "Test the result as the other callers do, or say why it cannot be null here.",
    rule: Some("unchecked-result"),
    search: Search::At(&[Kind::Call], usually_tested),
};

fn usually_tested<'a>(call: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let used = untested_use(call).filter(|_| null_result(call, app).is_none())?;
    let test = usual_test(call)?;
    let (name, member, access) = (call.name(), member_name(call), used.accessed().unwrap_or(used).quote());
    Some(Doubt {
        at: used,
        context: vec![(test, "this caller tests it"), (call, "the call")],
        accusing: format!("Does {} test {} for null?", member_name(test), test.quote()),
        clearing: format!("Does {member} test the result of `{name}` for null?"),
        message: format!("Most callers test the result of `{name}` for null, and {member} uses {access} untested"),
    })
}

/// Another caller's test for null, if three in four of those that use the result have one.
fn usual_test(call: Expr<'_>) -> Option<Expr<'_>> {
    let others = call.target()?.function.callers().into_iter().take(40).filter(|own| own.member() != call.member());
    let is_a_test = |used: &Expr<'_>| {
        used.parent().is_some_and(|outer| outer.as_null_test().is_some() || outer.has(Flags::IF_NOT_NULL))
    };
    let (mut tests, mut untested) = (Vec::new(), 0);
    for uses in others.map(Expr::places_of_use) {
        let test = uses.iter().copied().find(is_a_test);
        untested += usize::from(test.is_none() && uses.iter().any(|used| used.is_dereferenced()));
        tests.extend(test);
    }
    tests.first().copied().filter(|_| tests.len() >= 2 && tests.len() >= 3 * untested)
}

pub const DEFAULT_DEREFERENCED: Topic = Topic {
    id: "default-dereferenced",
    severity: Severity::Warning,
    summary: "The result of a search by `FirstOrDefault` or the like is used untested.",
    fix: "Handle the case in which nothing matches, or use `First` if something always does.",
    rule: Some("unchecked-result"),
    search: Search::At(&[Kind::Call], default_dereferenced),
};

fn default_dereferenced<'a>(call: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let is_a_filter = |link: Expr<'a>| {
        link.argument(0).is_some_and(|own| own.is(Kind::Lambda)) && (link == call || link.name() == "Where")
    };
    let list = call
        .chain()
        .find(|link| link.is_path())
        .filter(|_| TABLE.may_be_null.matches(call) && call.chain().any(is_a_filter))?;
    let used = untested_use(call).filter(|_| call.guards().iter().all(|guard| !guard.test.mentions(list.name())))?;
    // An item of an unknown type is often a tuple, which is never null.
    used.type_of().filter(|own| own.is_declared() || own.name == "string")?;
    let (name, member, access) = (call.name(), member_name(call), used.accessed().unwrap_or(used).quote());
    Some(Doubt {
        at: used,
        context: vec![(call, "null comes from here")],
        accusing: format!("Does `{name}` search {} for an item that may not be there?", list.quote()),
        clearing: format!("Does {member} test the result of `{name}` for null?"),
        message: format!("`{name}` gives null when nothing in {} matches, and {access} then throws", list.quote()),
    })
}

/// Where a call's result would throw if it were null, unless anything allows for that.
fn untested_use(call: Expr<'_>) -> Option<Expr<'_>> {
    let used = call.places_of_use().into_iter().find(|own| own.is_dereferenced())?;
    // A query that is translated to SQL follows null as it follows any value.
    let is_in_a_query = call.function()?.is(Kind::Lambda) && !call.statement()?.parent()?.is(Kind::Block);
    let shares_its_key = |test: Expr<'_>| test.arguments().any(|own| call.arguments().any(|key| key.is_same(own)));
    let is_vouched_for = call.awaited().has(Flags::FORGIVEN)
        || call
            .guards()
            .iter()
            .flat_map(|guard| guard.test.subtree())
            .any(|own| own.is(Kind::Call) && shares_its_key(own))
        || call.around().any(|outer| outer.children_of(Kind::Catch).next().is_some());
    let is_never_null =
        used.has_type(|own| framework::is_value_type(own) || own.name.ends_with("Tuple") || own.name == "KeyValuePair");
    (!is_in_a_query && !is_vouched_for && !is_never_null && !used.is_tested() && used.definitions().len() <= 1)
        .then_some(used)
}

pub const FAILURE_IGNORED: Topic = Topic {
    id: "failure-ignored",
    severity: Severity::Error,
    summary: "A method reports a failed request by null or false, and its caller stores or drops that and goes on.",
    fix: "Test the result, and stop or undo the work when the call has failed.",
    rule: None,
    search: Search::At(&[Kind::Call], failure_ignored),
};

fn failure_ignored<'a>(call: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let (whole, statement) = (call.awaited(), call.statement()?);
    let stored = statement.as_setting().filter(|set| set.value == whole && set.object.is_some());
    let is_tested = stored.is_some_and(|set| call.member().named(set.name).nth(1).is_some());
    let goes_on = statement.parent()?.children().any(|later| statement.precedes(later));
    if (stored.is_none() && statement != whole) || is_tested || !goes_on {
        return None;
    }
    let is_a_failure = |result: &Expr<'a>| {
        (result.is(Kind::Null) || result.is_literal("false"))
            && result
                .guards()
                .iter()
                .any(|guard| !guard.holds && matches!(guard.test.name(), "IsSuccessStatusCode" | "Succeeded"))
    };
    let failure = app.callees(call).first()?.results().find(is_a_failure)?;
    let (name, member, sign) = (call.name(), member_name(call), failure.code(1));
    let result = statement.child(0).filter(|_| stored.is_some()).map_or(format!("the result of `{name}`"), Expr::quote);
    Some(Doubt {
        at: call,
        context: vec![(failure, "the failure is reported here")],
        accusing: format!("Does `{name}` return {sign} when its request fails?"),
        clearing: format!("Is there an `if` in {member} that tests {result}?"),
        message: format!("`{name}` returns {sign} when it fails, and {member} goes on as if it had worked"),
    })
}

pub const NULL_COMPARED: Topic = Topic {
    id: "null-compared",
    severity: Severity::Warning,
    summary: "A number that may be null decides a branch by `<` or `>`, which is false for null.",
    fix: "Test for null first, and decide what an unknown value means.",
    rule: None,
    search: Search::At(&[Kind::Binary], null_compared),
};

fn null_compared<'a>(test: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let is_a_branch = test.has(Flags::CONDITION) && test.parent()?.child(1).is_some_and(Expr::exits);
    let is_alone = |own: &Expr<'a>| own.declaration().is_none_or(|declared| declared.uses().count() == 1);
    let sides = test.children().filter(|_| is_a_branch && matches!(test.name(), "<" | "<=" | ">" | ">="));
    let (value, null) = sides.filter(is_alone).find_map(|value| {
        let callee = *app.callees(value.origin().of_kind(Kind::Call)?).first()?;
        Some((value, callee.results().flat_map(Expr::alternatives).find(|own| own.is(Kind::Null))?))
    })?;
    let (name, member, value, condition) = (value.origin().name(), member_name(test), value.quote(), test.quote());
    Some(Doubt {
        at: test,
        context: vec![(null, "null comes from here")],
        accusing: format!("Can `{name}` return null?"),
        clearing: format!("Does {member} test {value} for null?"),
        message: format!(
            "`{name}` can return null, and {condition} is then false, so an unknown value gets past this test"
        ),
    })
}

pub const OPTIONAL_PARAMETER: Topic = Topic {
    id: "optional-parameter",
    severity: Severity::Warning,
    summary: "A parameter is null by default, and is used untested.",
    fix: "Test it, or make it required.",
    rule: Some("null-dereference"),
    search: Search::At(&[Kind::Parameter], optional_parameter),
};

fn optional_parameter<'a>(parameter: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    // Model binding gives a handler an empty list, and not the default.
    parameter.value().filter(|own| own.is(Kind::Null) && app.endpoint_around(parameter).is_none())?;
    let used = parameter.uses().find(|own| own.is_dereferenced() && own.guards().is_empty())?;
    if used.is_tested() || parameter.uses().any(Expr::is_written) {
        return None;
    }
    let (name, member, access) = (used.quote(), member_name(used), used.accessed().unwrap_or(used).quote());
    Some(Doubt {
        at: used,
        context: Vec::new(),
        accusing: format!("Is null the default value of {name}?"),
        clearing: format!("Does {member} test {name} for null?"),
        message: format!("{name} is null by default, and {access} then throws"),
    })
}

pub const EVENT_WITHOUT_HANDLER: Topic = Topic {
    id: "event-without-handler",
    severity: Severity::Warning,
    summary: "An event is raised without a test for null.",
    fix: "Raise it with `?.Invoke`.",
    rule: None,
    search: Search::At(&[Kind::Call], event_without_handler),
};

fn event_without_handler<'a>(call: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let event = match call.receiver() {
        Some(receiver) if call.name() == "Invoke" && !call.has(Flags::IF_NOT_NULL) => receiver.field()?,
        Some(_) => return None,
        None => call.member().parent()?.children_of(Kind::Field).find(|own| own.name() == call.name())?,
    };
    let is_set = event.value().is_some() || event.parent()?.named(event.name()).any(Expr::is_written);
    let is_tested = call.member().named(event.name()).any(|own| !call.contains(own));
    if !event.written()?.name.ends_with("EventHandler") || is_set || is_tested {
        return None;
    }
    let name = event.name();
    Some(Doubt {
        at: call,
        context: vec![(event, "it starts as null")],
        accusing: format!("Is `{name}` an event or a delegate that this code invokes?"),
        clearing: format!("Does {} test `{name}` for null?", member_name(call)),
        message: format!("`{name}` is null while nobody has subscribed, and raising it then throws"),
    })
}
