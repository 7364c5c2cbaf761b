//! What a member reads from a database, and what it saves.

use super::{Doubt, Search, Topic, member_name};
use crate::analysis::app::App;
use crate::analysis::flow::TABLE;
use crate::analysis::semantics::framework::is_among;
use crate::analysis::semantics::{Expr, Flags, Kind};
use crate::finding::Severity;

pub const SHARED_CONTEXT: Topic = Topic {
    id: "shared-context",
    severity: Severity::Error,
    summary: "Two tasks run at once, and both use one `DbContext`.",
    fix: "Await them in turn, or give each a context of its own from an `IDbContextFactory`.",
    rule: None,
    search: Search::At(&[Kind::Call], shared_context),
};

fn shared_context<'a>(join: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    // A context in a local is the method's own.
    let context_of = |used: Expr<'a>| {
        let declared = used.declaration().or_else(|| used.of_kind(Kind::Name)?.field())?;
        let is_a_context = || used.has_type(|own| own.extends(|name| name.ends_with("DbContext")));
        (declared.parent()?.is(Kind::Type) && used.accessed().is_some() && is_a_context()).then_some(declared)
    };
    let tasks = join.arguments().filter(|_| join.name() == "WhenAll").map(Expr::origin);
    let tasks = tasks.filter(|own| own.is(Kind::Call) && own.awaited() == *own);
    let uses: Vec<_> =
        tasks.filter_map(|task| Some((task, app.find_within(task, 2, |own| context_of(own).is_some())?))).collect();
    let [(first, used), (second, also_used), ..] = uses[..] else { return None };
    let (first, second, context) = (first.name(), second.name(), used.quote());
    (context_of(used) == context_of(also_used)).then(|| Doubt {
        at: join,
        context: vec![(used, "one task uses the context here"), (also_used, "the other uses it here")],
        accusing: format!("Do `{first}` and `{second}` both use {context}?"),
        clearing: format!("Does each of `{first}` and `{second}` create a database context of its own?"),
        message: format!("`{first}` and `{second}` run at once on one `DbContext`, which throws on a second operation"),
    })
}

pub const QUERY_IN_MEMORY: Topic = Topic {
    id: "query-in-memory",
    severity: Severity::Warning,
    summary: "A caller filters a query that it gets as an `IEnumerable`, or pages one that it gets as a list.",
    fix: "Return `IQueryable`, or pass the filter in.",
    rule: Some("table-loaded-then-filtered"),
    search: Search::At(&[Kind::Call], query_in_memory),
};

fn query_in_memory<'a>(filter: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    filter.argument(0).filter(|_| is_among(filter.name(), "Where First FirstOrDefault Single SingleOrDefault Skip"))?;
    let call = filter.receiver()?.origin().of_kind(Kind::Call)?;
    let source = *app.callees(call).first()?;
    let query = source.results().next()?.origin();
    let is_a_query = |link: Expr<'a>| link.has_type(|own| own.name.ends_with("Queryable") || own.name == "DbSet");
    // A list says that it is loaded. It is still the wrong thing to take one page from.
    let is_too_late = match query.chain().any(|link| link.name().starts_with("To")) {
        true => filter.name() == "Skip" && call.places_of_use().len() == 1,
        false => &*source.written()?.name == "IEnumerable",
    };
    if !is_too_late || !query.chain().any(is_a_query) {
        return None;
    }
    let (name, step) = (call.name(), filter.name());
    Some(Doubt {
        at: call,
        context: vec![(query, "the query ends here")],
        accusing: format!("Do the items that `{name}` returns come from a database?"),
        clearing: format!("Is the declared return type of `{name}` `IQueryable`?"),
        message: format!(
            "`{name}` does not return an `IQueryable`, so all of its rows are loaded before `{step}` is applied"
        ),
    })
}

pub const LOST_UPDATE: Topic = Topic {
    id: "lost-update",
    severity: Severity::Warning,
    summary: "A stored number is tested, lowered and saved, with no transaction or concurrency token.",
    fix: "Add a concurrency token, or test and change it in one `ExecuteUpdate`.",
    rule: None,
    search: Search::At(&[Kind::Assign], lost_update),
};

fn lost_update<'a>(change: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let stored = change.child(0).filter(|own| own.is(Kind::Member) && change.name() == "-=")?;
    change.guards().iter().find(|guard| {
        guard.test.name().starts_with(['<', '>']) && guard.test.children().any(|own| own.is_same(stored))
    })?;
    app.request_path(change, 4)?;
    saved_after(change, app)?;
    let entity = stored.field()?.parent()?;
    let has_a_token = ["Timestamp", "ConcurrencyCheck"].iter().any(|name| entity.mentions(name))
        || ["IsConcurrencyToken", "IsRowVersion"].iter().any(|name| change.index.calls_named(name).next().is_some());
    if has_a_token || is_all_or_nothing(change, app) {
        return None;
    }
    let (stored, member) = (stored.quote(), member_name(change));
    Some(Doubt {
        at: change,
        context: Vec::new(),
        accusing: format!("Does {member} first test {stored}, and then change and save it?"),
        clearing: format!("Does {member} use a lock or a transaction?"),
        message: format!(
            "Two requests can both pass the test of {stored} before either saves, and one change is then lost"
        ),
    })
}

pub const SAVED_BY_HALVES: Topic = Topic {
    id: "saved-by-halves",
    severity: Severity::Warning,
    summary: "A loop saves for each item, and can throw for a later one, with no transaction.",
    fix: "Save once after the loop, or use a transaction.",
    rule: None,
    search: Search::At(&[Kind::ForEach], saved_by_halves),
};

fn saved_by_halves<'a>(each: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let is_uncaught = |own: &Expr<'a>| own.is(Kind::Throw) && !own.around().any(|outer| outer.is(Kind::Try));
    // The items of one call belong together.
    each.child(0)?.value()?.chain().last()?.declaration()?.of_kind(Kind::Parameter)?;
    each.own_code().find(is_uncaught)?;
    let call = each.last_child()?.own_code().find(|own| own.is(Kind::Call) && saves(*own, app))?;
    if is_all_or_nothing(each, app) {
        return None;
    }
    let (name, member) = (call.name(), member_name(each));
    Some(Doubt {
        at: call,
        context: Vec::new(),
        accusing: format!("Does the loop in {member} contain a `throw`?"),
        clearing: format!("Does {member} use a transaction, or undo its saves in a `catch`?"),
        message: format!("`{name}` saves for each item, so when a later item throws, the earlier changes stay"),
    })
}

pub const DONE_TWICE: Topic = Topic {
    id: "done-twice",
    severity: Severity::Warning,
    summary: "A method turns some states away, acts, and sets a state that it does not turn away.",
    fix: "Return early when the state is already set.",
    rule: None,
    search: Search::At(&[Kind::Assign], done_twice),
};

fn done_twice<'a>(change: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let (state, value) = (change.child(0)?.of_kind(Kind::Member)?, change.child(1)?.of_kind(Kind::Member)?);
    let is_a_test = |test: Expr<'a>| test.is(Kind::Binary) && test.child(0).is_some_and(|own| own.is_same(state));
    let tests: Vec<_> = change.guards().into_iter().filter(|guard| is_a_test(guard.test)).collect();
    let only_excludes = !tests.is_empty() && tests.iter().all(|guard| (guard.test.name() == "==") != guard.holds);
    if !value.is_constant() || !only_excludes || change.member().named(value.name()).count() > 1 {
        return None;
    }
    let sends = |own: Expr<'a>| own.is(Kind::Call) && is_among(own.verb(), "Post PostAsJson Send SendMail Publish");
    let earlier = change.earlier().map(Expr::unawaited).filter(|own| own.is(Kind::Call));
    let action = earlier.take(5).find(|own| app.find_within(*own, 2, sends).is_some())?;
    let (name, member, value) = (action.name(), member_name(change), value.quote());
    Some(Doubt {
        at: tests[0].test,
        context: vec![(action, "this is done again")],
        accusing: format!("Is `{name}` an action that should happen only once for a record?"),
        clearing: format!("Does the condition of the `if` in {member} mention {value}?"),
        message: format!("{member} does not turn away what is {value} already, so a second call repeats `{name}`"),
    })
}

fn saves(call: Expr<'_>, app: &App) -> bool {
    let writes = |own: Expr<'_>| TABLE.writes.matches(own);
    writes(call) || app.callees(call).into_iter().any(|callee| app.find_within(callee, 1, writes).is_some())
}

fn saved_after<'a>(change: Expr<'a>, app: &App) -> Option<Expr<'a>> {
    change.member().own_code().find(|own| change.precedes(*own) && own.is(Kind::Call) && saves(*own, app))
}

/// A transaction or a lock is taken in its member, or in one that calls that.
fn is_all_or_nothing(code: Expr<'_>, app: &App) -> bool {
    let protects = |own: Expr<'_>| {
        own.is(Kind::Lock)
            || own.name().contains("Transaction")
            || (own.verb() == "Wait" && !own.has(Flags::NO_RECEIVER))
    };
    let callers = app.callers(code.member()).into_iter().take(10);
    callers.chain([code]).any(|own| own.member().subtree().any(protects))
}
