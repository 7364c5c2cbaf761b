//! What a change took out of a method, or turned round in it.

use super::{Doubt, Search, Topic, member_name};
use crate::analysis::app::App;
use crate::analysis::semantics::framework::is_among;
use crate::analysis::semantics::{Expr, Flags, Kind};
use crate::finding::Severity;

pub const LOST_GUARD: Topic = Topic {
    id: "lost-guard",
    severity: Severity::Warning,
    summary: "A change removes an early exit, and what that tested is still used.",
    fix: "Put the test back, or handle that case another way.",
    rule: None,
    search: Search::Changed(lost_guard),
};

fn lost_guard<'a>(then: Expr<'_>, now: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let is_a_test = |own: &Expr<'_>| own.has(Flags::CONDITION) || own.has(Flags::IF_NOT_NULL) || own.name() == "??";
    // A test that was reworded, or moved into a new call, is not gone.
    let has_a_new_call = now.subtree().any(|own| own.is(Kind::Call) && !then.mentions(own.name()));
    if has_a_new_call || now.subtree().filter(is_a_test).count() >= then.subtree().filter(is_a_test).count() {
        return None;
    }
    let exits = then.own_code().filter(|own| own.is(Kind::If) && own.child(1).is_some_and(Expr::exits));
    exits.filter_map(|own| own.child(0)).find_map(|test| {
        if now.subtree().any(|own| own.kind() == test.kind() && own.code(6) == test.code(6)) {
            return None;
        }
        let tested = test.subtree().find(|own| own.is(Kind::Local))?;
        let used = now.named(tested.name()).find(|own| own.is(Kind::Local))?;
        let is_never_null = used.origin().is(Kind::New)
            || (!app.callees(used.origin()).is_empty()
                && used.origin().source_of_null().is_none()
                && !used.has_type(|own| own.is_nullable));
        let (condition, member) = (test.quote(), member_name(now));
        (test.as_null_test().is_none() || !is_never_null).then(|| Doubt {
            at: used,
            context: Vec::new(),
            accusing: format!(
                "A change removed the test {condition} from {member}. Does the rest of {member} need it to be false?"
            ),
            clearing: format!("Does {member} still handle the case {condition} in some way?"),
            message: format!("{member} no longer stops when {condition}, and still uses {}", used.quote()),
        })
    })
}

pub const LOST_LOCK: Topic = Topic {
    id: "lost-lock",
    severity: Severity::Warning,
    summary: "A change removes a `lock`, and the field that it guarded is still changed.",
    fix: "Put the lock back, or use a type that is safe across threads.",
    rule: Some("unguarded-shared-state"),
    search: Search::Changed(lost_lock),
};

fn lost_lock<'a>(then: Expr<'_>, now: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let locks = |own: Expr<'_>| own.is(Kind::Lock) || is_among(own.verb(), "Wait Enter EnterScope Interlocked");
    let lock = then.subtree().find(|own| own.is(Kind::Lock)).filter(|_| !now.subtree().any(locks))?;
    let was_guarded = |own: &Expr<'a>| own.is(Kind::Name) && own.is_changed() && lock.mentions(own.name());
    let used = now.subtree().filter(was_guarded).find(|own| !own.has_type(|own| own.name.starts_with("Concurrent")))?;
    let (name, member) = (used.quote(), member_name(now));
    Some(Doubt {
        at: used,
        context: vec![(used.field()?, "the field")],
        accusing: format!("Does {member} change {name}?"),
        clearing: format!("Does {member} use a lock, or another protection against other threads?"),
        message: format!("{member} no longer takes a lock, and still changes {name}"),
    })
}

pub const LOST_AUTHORIZATION: Topic = Topic {
    id: "lost-authorization",
    severity: Severity::Error,
    summary: "A change removes `[Authorize]`, which leaves an endpoint open to anyone.",
    fix: "Put it back, or say `[AllowAnonymous]` if it is meant to be open.",
    rule: Some("open-endpoint"),
    search: Search::Changed(lost_authorization),
};

fn lost_authorization<'a>(then: Expr<'_>, now: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    then.attribute("Authorize")?;
    let title = app.endpoint(now).filter(|own| own.access.is_open() && !own.access.allows_anonymous)?.title();
    Some(Doubt {
        at: now,
        context: Vec::new(),
        accusing: format!("Does {title} change data, or give out private data?"),
        clearing: format!("Does the handler of {title} itself check who is calling?"),
        message: format!("{title} lost its `[Authorize]`, so anyone can call it without signing in"),
    })
}

pub const OVERRIDE_BYPASSED: Topic = Topic {
    id: "override-bypassed",
    severity: Severity::Warning,
    summary: "A change stops calling a virtual method that another class overrides.",
    fix: "Go through the virtual method again, or give the override a counterpart on the new path.",
    rule: None,
    search: Search::Changed(override_bypassed),
};

fn override_bypassed<'a>(then: Expr<'_>, now: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let is_dropped = |own: &Expr<'a>| own.has(Flags::VIRTUAL) && then.mentions(own.name()) && !now.mentions(own.name());
    let special = now.parent()?.children().filter(is_dropped).find_map(|own| own.overrides().first().copied())?;
    let at = now.own_code().find(|own| own.is(Kind::Call) && !then.mentions(own.name()))?;
    let (name, class, member) = (special.name(), special.parent()?.name(), member_name(now));
    Some(Doubt {
        at,
        context: vec![(special, "this override is passed by")],
        accusing: format!("Does the override of `{name}` in `{class}` do something beside calling its base?"),
        clearing: format!("Does the body of {member} contain a call to `{name}`?"),
        message: format!("{member} no longer goes through `{name}`, so what `{class}` adds in its override is skipped"),
    })
}

pub const ORDER_CHANGED: Topic = Topic {
    id: "order-changed",
    severity: Severity::Warning,
    summary: "A change alters the order of a result, and a caller takes its first or last item.",
    fix: "Have the caller sort for itself, or keep the old order.",
    rule: None,
    search: Search::Changed(order_changed),
};

fn order_changed<'a>(then: Expr<'_>, now: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let sorts = |own: &Expr<'_>| own.is(Kind::Call) && own.name().starts_with("Order");
    let (old, new) = (then.own_code().find(sorts)?, now.own_code().find(sorts)?);
    let callers = app.callers(now).into_iter().filter(|_| old.name() != new.name()).take(20);
    let mut steps = callers.flat_map(Expr::places_of_use).filter_map(Expr::accessed);
    let pick = steps.find(|own| is_among(own.verb(), "First FirstOrDefault Last LastOrDefault Take"))?;
    let (name, caller, picks, new_name) = (now.name(), member_name(pick), pick.name(), new.name());
    Some(Doubt {
        at: new,
        context: vec![(pick, "this depends on the order")],
        accusing: format!("Does {caller} call `{picks}` on the result of `{name}`?"),
        clearing: format!("Does the body of {caller} contain a call of `OrderBy` or `Sort`?"),
        message: format!("`{name}` now sorts by `{new_name}`, so `{picks}` in {caller} picks another item than before"),
    })
}

pub const DELETED_BY_FLAG: Topic = Topic {
    id: "deleted-by-flag",
    severity: Severity::Error,
    summary: "A change marks rows where it deleted them, and another query does not look at the mark.",
    fix: "Leave marked rows out there too, best with a query filter.",
    rule: None,
    search: Search::Changed(deleted_by_flag),
};

fn deleted_by_flag<'a>(then: Expr<'_>, now: Expr<'a>, _: &App) -> Option<Doubt<'a>> {
    let deletes = |own: Expr<'_>| own.is(Kind::Call) && is_among(own.verb(), "ExecuteDelete Remove RemoveRange");
    let table = then.subtree().find(|own| deletes(*own))?.chain().find(|own| now.index.is_table(own.name()))?.name();
    let is_set = |own: &Expr<'a>| {
        own.is_written() || own.function().and_then(Expr::passed_to).is_some_and(|call| call.name() == "SetProperty")
    };
    let mark = now.subtree().filter(|own| own.is(Kind::Member) && !then.mentions(own.name())).find(is_set)?;
    if now.subtree().any(deletes) || now.index.calls_named("HasQueryFilter").any(|own| own.mentions(mark.name())) {
        return None;
    }
    let is_blind = |query: &Expr<'_>| {
        query.accessed().is_some_and(|own| own.is(Kind::Call) && own.verb() != "Add")
            && !query.member().mentions(mark.name())
    };
    let query = now.index.at(now.index.uses_named(table).take(50).find(is_blind)?.place());
    let (name, member, other) = (mark.name(), member_name(now), member_name(query));
    Some(Doubt {
        at: mark,
        context: vec![(query, "this query still finds them")],
        accusing: format!("Does setting `{name}` in {member} mark the row as removed?"),
        clearing: format!("Does the query in {other} mention `{name}`?"),
        message: format!("{member} now only sets `{name}`, and {other} still counts such rows as present"),
    })
}
