use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::framework::is_among;
use crate::analysis::semantics::{Expr, Flags, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "changed-while-listed",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &[],
    cwe: &[],
    summary: "A list is changed inside a `foreach` over it.",
    why: "The loop throws an `InvalidOperationException` as it goes on to the next item.",
    fix: "Loop over a copy, or use `RemoveAll`.",
    bad: "void Tidy(List<int> ids) { foreach (var id in ids) if (id < 0) ids.Remove(id); }",
    good: "void Tidy(List<int> ids) { ids.RemoveAll(id => id < 0); }",
    quiet: "a loop that may be left after the change, a loop over a copy, and collections other than lists.",
    search: Search::Bodies { kinds: &[Kind::Call], check },
};

fn check<'a>(change: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let list = change.changed_in_place().filter(|own| own.is_path())?;
    let goes_through_it = |each: &Expr<'a>| {
        let items = each.of_kind(Kind::ForEach).and_then(|own| own.child(0)?.value());
        let mut links = items.into_iter().flat_map(|own| if own.is_same(list) { own } else { own.origin() }.chain());
        let source = links.find(|own| !is_among(own.name(), "Where Select OfType"));
        source.is_some_and(|own| own.is_same(list) && !own.changes_before(change, list))
    };
    let each = change.around().find(goes_through_it)?;
    let leaves = |block: Expr<'a>| {
        block.last_child().is_some_and(|last| last.has(Flags::STATEMENT) && last.exits() && last.name() != "continue")
    };
    let may_leave_later =
        each.own_code().any(|own| change.precedes(own) && (own.is(Kind::Return) || own.is_named(Kind::Jump, "break")));
    if list.has_type(|own| own.is_framework(&["List", "IList", "ObservableCollection"]))
        && !may_leave_later
        && !change.around().take_while(|outer| *outer != each).any(leaves)
    {
        let message = format!("{} is changed inside a `foreach` over it, which throws at the next item", list.quote());
        found.add(change, message, Verdict::fault().with(each, "this goes through it"));
    }
    Some(())
}
