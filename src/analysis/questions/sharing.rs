//! What a member shares with other requests and threads.

use super::{Doubt, Search, Topic, member_name};
use crate::analysis::app::{App, Lifetime};
use crate::analysis::program::rules::leads::missing_ownership_check::is_the_caller;
use crate::analysis::semantics::framework::is_among;
use crate::analysis::semantics::{Expr, Flags, Kind};
use crate::finding::Severity;

pub const SHARED_BUFFER: Topic = Topic {
    id: "shared-buffer",
    severity: Severity::Error,
    summary: "A singleton's method empties a field and fills it again, with no lock.",
    fix: "Use a local, or take a lock around the whole use.",
    rule: Some("unguarded-shared-state"),
    search: Search::At(&[Kind::Call], shared_buffer),
};

fn shared_buffer<'a>(clear: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let field = clear.receiver().filter(|_| clear.name() == "Clear")?.field()?;
    let member = clear.member();
    let fills = |own: Expr<'a>| own.changed_in_place().is_some_and(|own| own.origin().mentions(field.name()));
    let is_locked = member.subtree().any(|own| own.is(Kind::Lock) || is_among(own.verb(), "Wait Enter EnterScope"));
    let is_unsafe = field.has_type(|own| own.is_framework(&["StringBuilder", "List", "Dictionary", "HashSet"]));
    if is_locked || !is_unsafe || !member.subtree().any(|own| clear.precedes(own) && fills(own)) {
        return None;
    }
    let registration = registered_as_singleton(field, app).filter(|_| app.request_path(clear, 3).is_some())?;
    let (name, member) = (field.name(), member_name(clear));
    Some(Doubt {
        at: clear,
        context: vec![(field, "the field"), (registration, "all requests share one instance")],
        accusing: format!("Is `{name}` declared as a field of the class?"),
        clearing: format!("Does {member} take a lock before it uses `{name}`?"),
        message: format!("All requests share `{name}`, so two calls of {member} at once mix their data"),
    })
}

pub const CACHE_KEY: Topic = Topic {
    id: "cache-key",
    severity: Severity::Error,
    summary: "A cached value depends on the current user or on a parameter, and its key does not.",
    fix: "Put it in the key, or cache only the part that does not depend on it.",
    rule: None,
    search: Search::At(&[Kind::Call], cache_key),
};

fn cache_key<'a>(call: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let is_a_cache = |own: Expr<'a>| own.has_type(|own| own.name.ends_with("Cache"));
    call.receiver().filter(|own| is_among(call.verb(), "GetOrCreate GetOrAdd GetOrSet") && is_a_cache(*own))?;
    let (key, factory) = (call.argument(0)?, call.arguments().find(|own| own.is(Kind::Lambda))?);
    let parts: Vec<Expr<'a>> = key.origin().subtree().flat_map(|own| own.origin().subtree()).collect();
    let is_of_this_request = |own: Expr<'a>| {
        let is_current = |name: &str| name.trim_start_matches('I').starts_with("Current");
        own.is_path() && (is_the_caller(own) || own.has_type(|own| is_current(own.name)))
    };
    let is_a_plain_parameter = |own: Expr<'a>| {
        own.declaration().and_then(Expr::parent) == Some(call.member())
            && own.has_type(|own| is_among(own.name, "string int long bool Guid"))
    };
    let is_left_out = |own: Expr<'a>| parts.iter().all(|part| part.name() != own.name());
    let by_user =
        app.find_within(factory, 1, is_of_this_request).filter(|_| !parts.iter().any(|own| is_of_this_request(*own)));
    let missing = by_user.or_else(|| factory.subtree().find(|own| is_a_plain_parameter(*own) && is_left_out(*own)))?;
    let name = missing.quote();
    Some(Doubt {
        at: call,
        context: vec![(missing, "the value depends on this")],
        accusing: format!(
            "Does {} use {} to work out its result?",
            member_name(missing),
            missing.accessed().unwrap_or(missing).quote()
        ),
        clearing: format!(
            "Look only at the key, the first argument of `{}`. Does the key contain {name}?",
            call.name()
        ),
        message: format!(
            "The cached value depends on {name} and its key does not, so one caller gets another's result"
        ),
    })
}

pub const STALE_CACHE: Topic = Topic {
    id: "stale-cache",
    severity: Severity::Warning,
    summary: "A singleton keeps what it read from the database in a dictionary, and nothing ever leaves that.",
    fix: "Remove the entry when its row changes, or let entries expire.",
    rule: None,
    search: Search::At(&[Kind::Assign], stale_cache),
};

fn stale_cache<'a>(store: Expr<'a>, app: &App) -> Option<Doubt<'a>> {
    let field = store.changed_in_place().filter(|_| store.name() == "=")?.field()?;
    registered_as_singleton(field, app)?;
    let load = store.child(1)?.origin().chain().find(|own| own.is(Kind::Call))?;
    app.callees(load).into_iter().find_map(|callee| app.database_use(callee))?;
    let uses = field.member_uses();
    if uses
        .iter()
        .any(|used| used.member() != store.member() || used.accessed().is_some_and(|own| own.name().contains("Remove")))
    {
        return None;
    }
    let (name, member) = (field.name(), member_name(store));
    Some(Doubt {
        at: store,
        context: vec![(field, "it lives as long as the process")],
        accusing: format!("Can the data that {member} keeps in `{name}` change in the database later?"),
        clearing: format!("Does {member} ever remove an entry from `{name}`, or let it expire?"),
        message: format!(
            "Nothing ever leaves `{name}`, so {member} serves a row's first value until the process restarts"
        ),
    })
}

/// Where the type of an instance field is registered for the life of the process.
fn registered_as_singleton<'a>(field: Expr<'a>, app: &App) -> Option<Expr<'a>> {
    let own = field.own_type().filter(|_| !field.has(Flags::STATIC))?;
    app.services_of(&own).find(|own| own.lifetime == Lifetime::Singleton).map(|own| field.index.at(own.place))
}
