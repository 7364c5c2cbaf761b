use crate::analysis::flow::TABLE;
use crate::analysis::rules::database::query_steps;
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::framework::is_among;
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "table-loaded-then-filtered",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &[],
    cwe: &[1049],
    summary: "A whole table is loaded, and then filtered in memory.",
    why: "Every row crosses the network to keep a few, so it gets slower with each row that is added.",
    fix: "Filter before `ToList`, so that the database does it.",
    bad: "User Find(DbSet<User> users, int id) => users.ToList().First(user => user.Id == id);",
    good: "User Find(DbSet<User> users, int id) => users.First(user => user.Id == id);",
    quiet: "a query that has a filter already, a list that is used again, migrations and seeders. It is a note where \
        the filter calls a method that the database may not have and where a filtered query is paged or filtered again \
        in memory, and a lead where a helper does the loading or the filter is a `Func`. In a whole application those \
        leads are notes.",
    search: Search::Bodies { kinds: &[Kind::Call, Kind::Member], check },
};

fn check<'a>(filter: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    if !matches!(
        filter.name(),
        "Where" | "First" | "FirstOrDefault" | "Single" | "SingleOrDefault" | "Any" | "Count" | "Sum" | "Skip" | "Take"
    ) {
        return None;
    }
    let list = filter.receiver()?;
    // After `all = all.Where(…)` the other rows are gone.
    let narrowed = filter.accesses().last().unwrap_or(filter).parent().filter(|own| own.is_named(Kind::Assign, "="));
    let replaces_it = narrowed.and_then(|own| own.child(0)).filter(|own| own.is_same(list));
    let is_used_again = list.declaration().is_some_and(|own| {
        (own.uses().nth(1).is_some() && own.uses().next() != replaces_it)
            || filter
                .ancestors()
                .take_while(|outer| !outer.contains(own))
                .any(|outer| matches!(outer.kind(), Kind::Loop | Kind::ForEach | Kind::Lambda))
    });
    let load = Some(list.origin()).filter(|_| !is_used_again)?;
    let is_held_as_a_sequence = || {
        list.declaration().and_then(Expr::written).is_some_and(|own| &*own.name == "IEnumerable")
            && query_steps(load).is_some_and(|steps| steps.iter().all(keeps_all))
    };
    let has_a_test = filter.argument(0).is_some_and(|own| own.is(Kind::Lambda));
    let verdict = if loads_a_table(load) || is_held_as_a_sequence() || (has_a_test && selects_all(load)) {
        let is_untranslatable =
            |own: Expr<'a>| own.is(Kind::Call) && !is_among(own.name(), "Contains StartsWith ToLower ToUpper Any");
        let needs_memory =
            load.name().ends_with("Enumerable") || filter.arguments().flat_map(Expr::subtree).any(is_untranslatable);
        Verdict::fault_if(!needs_memory)
    } else if filter.name() == "Skip" && load.chain().any(|link| loaded_query(link).is_some()) {
        Verdict::note()
    } else if filter.argument(0).is_some_and(|own| own.is_path() && own.has_type(|own| own.name == "Func"))
        && query_steps(list).is_some()
    {
        Verdict::lead("The filter is a `Func`, which the database cannot run, so all rows are loaded. Are they few?")
    } else {
        let property = || load.field().map(|own| own.overrides().first().copied().unwrap_or(own));
        let helper =
            found.app.callees(load).first().copied().or_else(property).filter(|_| filter.argument(0).is_some())?;
        let whole = helper.results().next()?.origin();
        let steps = helper.results().map(|own| rows_from(helper, own.origin())).collect::<Option<Vec<_>>>()?.concat();
        let question = format!(
            "`{}` loads a whole table, and `{}` keeps a part of it. Will that table stay small?",
            helper.name(),
            filter.name()
        );
        // A table that refers to another grows with it. One that is searched by its own key is mostly a short list.
        let is_by_a_reference = filter.arguments().flat_map(Expr::subtree).any(|own| {
            own.is(Kind::Member) && own.name().len() > 2 && (own.name().ends_with("Id") || own.name().ends_with("ID"))
        });
        let is_whole = steps.iter().all(keeps_all);
        let verdict = if is_whole && (is_by_a_reference || filter.name() == "Where" || !found.app.is_whole) {
            Verdict::lead(question).or_a_note_in(found.app)
        } else {
            Some(Verdict::note()).filter(|_| {
                filter.name() == "Where" && filter.arguments().flat_map(Expr::subtree).all(|own| !own.is(Kind::Call))
            })?
        };
        verdict.with(whole, "the rows are loaded here")
    };
    if !filter.runs_once() {
        found.add(filter, format!("Every row is loaded before `{}` is applied", filter.name()), verdict);
    }
    Some(())
}

/// A helper that gives a query as a plain sequence has it loaded too.
fn rows_from<'a>(helper: Expr<'a>, result: Expr<'a>) -> Option<Vec<Expr<'a>>> {
    loaded_query(result).or_else(|| query_steps(result).filter(|_| helper.has_type(|own| own.name == "IEnumerable")))
}

fn loads_a_table(load: Expr<'_>) -> bool {
    loaded_query(load).is_some_and(|steps| steps.iter().all(keeps_all))
}

/// Dapper's `SELECT … FROM Orders`, with nothing after the table.
fn selects_all(load: Expr<'_>) -> bool {
    let is_bare = |sql: String| matches!(sql.to_ascii_uppercase().split_whitespace().collect::<Vec<_>>()[..], ["SELECT", first, .., "FROM", _] if first != "TOP");
    load.verb() == "Query"
        && TABLE.database.matches(load)
        && load.argument(0).and_then(Expr::constant_text).is_some_and(is_bare)
}

fn keeps_all(step: &Expr<'_>) -> bool {
    !step.is(Kind::Call)
        || step.target().is_some_and(|own| !own.is_extension)
        || is_among(step.name(), "Set AsNoTracking AsQueryable Include ThenInclude OrderBy OrderByDescending")
}

fn loaded_query(load: Expr<'_>) -> Option<Vec<Expr<'_>>> {
    matches!(load.verb(), "ToList" | "ToArray" | "AsEnumerable" | "AsAsyncEnumerable" | "ToAsyncEnumerable")
        .then(|| query_steps(load.receiver()?))?
}
