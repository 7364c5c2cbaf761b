use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::secrets::words_of;
use crate::analysis::semantics::{Expr, Index, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "missing-ownership-check",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[639],
    summary: "A handler takes an id from the request and never looks at who is asking, though its siblings do. \
        Always a lead.",
    why: "Any signed-in user can then read or change another's record, by trying ids.",
    fix: "Load the record by its id and its owner, or compare the owner with the signed-in user.",
    bad: "[Authorize] class OrdersController : Controller { public object Get(int id) => Load(id, User); public object Pay(int id) => Load(id, User); public object Delete(int id) => Remove(id); }",
    good: "[Authorize] class OrdersController : Controller { public object Get(int id) => Load(id, User); public object Pay(int id) => Load(id, User); public object Delete(int id) => Remove(id, User); }",
    quiet: "an endpoint that is anonymous or needs a role or a policy, and one where fewer than two of its siblings, \
        or fewer than two in three, look at the user.",
    search: Search::Map(search),
};

fn search<'a>(index: &'a Index, found: &mut Found<'a>) {
    for family in found.app.families() {
        let guarded = family.into_iter().filter(|own| !own.access.is_open() && !own.access.is_privileged());
        let by_id: Vec<_> = guarded.filter_map(|own| Some((own, id_of(index.at(own.handler?))?))).collect();
        if !(3..500).contains(&by_id.len()) {
            continue;
        }
        let looks = |id: Expr<'a>, calls: u32| found.app.find_within(id.parent()?, calls, is_the_caller);
        let near: Vec<Option<Expr<'a>>> = by_id.iter().map(|(_, id)| looks(*id, 2)).collect();
        for ((endpoint, id), _) in by_id.iter().zip(&near).filter(|(_, look)| look.is_none()) {
            // Those that take the same id count, and one that writes may look at the caller only to note who it was.
            let siblings =
                by_id.iter().zip(&near).filter(|((_, other), _)| other.name().eq_ignore_ascii_case(id.name()));
            let checking: Vec<_> = siblings.clone().filter_map(|((other, _), look)| Some((*other, (*look)?))).collect();
            let is_usual = checking.len() >= 2 && 3 * checking.len() >= 2 * siblings.count();
            let model = checking.iter().find(|(other, _)| endpoint.writes() || !other.writes());
            let Some((_, look)) = model.filter(|_| is_usual && looks(*id, 4).is_none()) else { continue };
            let (title, name, checking) = (endpoint.title(), id.name(), checking.len());
            let question = format!(
                "{title} takes `{name}` and never looks at the caller, while {checking} of its siblings do. May every signed-in user do this for any `{name}`?"
            );
            let verdict = Verdict::lead(question).with(*look, "a sibling looks at the caller here");
            found.add(*id, format!("{title} does not check that `{name}` belongs to the caller"), verdict);
        }
    }
}

pub fn id_of(handler: Expr<'_>) -> Option<Expr<'_>> {
    handler
        .parameters()
        .find(|own| words_of(own.name()).last().is_some_and(|last| last == "id") && own.uses().next().is_some())
}

/// The framework's `User`, or something that is named for the current user or for a check of access.
pub fn is_the_caller(code: Expr<'_>) -> bool {
    let name = code.name();
    match code.kind() {
        Kind::Text => false,
        Kind::Local
            if code.declaration().and_then(Expr::written).is_some_and(|own| &*own.name == "ClaimsPrincipal") =>
        {
            true
        }
        Kind::Name if name == "User" || name.ends_with("UserId") => true,
        Kind::Member | Kind::Call if matches!(name, "User" | "GetUser") => {
            code.receiver().is_some_and(|own| own.is(Kind::This) || own.name().to_ascii_lowercase().contains("context"))
        }
        _ => [
            "urrentUser",
            "urrentCustomer",
            "urrentContext",
            "GetUserId",
            "Claims",
            "Principal",
            "Authoriz",
            "Permission",
            "HasAccess",
        ]
        .iter()
        .any(|word| name.contains(word)),
    }
}
