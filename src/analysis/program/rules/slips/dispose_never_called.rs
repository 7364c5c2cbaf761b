use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, FileFacts, Flags, Index, Kind, Type, TypeId};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "dispose-never-called",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["S2953"],
    cwe: &[772],
    summary: "A Blazor component has a `Dispose`, and does not implement its interface.",
    why: "Blazor disposes a component only through the interface. Its handlers and timers go on running after the \
        user has left, and keep it alive.",
    fix: "Add `@implements IDisposable`, or `IAsyncDisposable` for `DisposeAsync`.",
    bad: "class Clock : ComponentBase { public void Dispose() => timer.Elapsed -= Tick; }",
    good: "class Clock : ComponentBase, IDisposable { public void Dispose() => timer.Elapsed -= Tick; }",
    quiet: "a component whose base comes from a package, an empty method, and one that its own file calls.",
    search: Search::Bodies { kinds: &[Kind::Function], check },
};

fn check<'a>(method: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let is_plain =
        method.verb() == "Dispose" && method.has(Flags::PUBLIC) && !method.has(Flags::OVERRIDE | Flags::VIRTUAL);
    let own = Some(method).filter(|own| is_plain && own.parameters().next().is_none())?.own_type()?;
    let does_something =
        |own: Expr<'a>| matches!(own.kind(), Kind::Assign | Kind::Call) && own.name() != "SuppressFinalize";
    let is_a_use = |own: Expr<'a>| !own.is(Kind::Function) && own.receiver().is_none_or(|on| on.is(Kind::This));
    if is_a_bare_component(&own, method.index)
        && method.last_child()?.subtree().any(does_something)
        && !method.index.entry(method.file(), 0).named(method.name()).any(is_a_use)
    {
        let contract = if method.name() == "Dispose" { "IDisposable" } else { "IAsyncDisposable" };
        let message =
            format!("`{}` does not implement `{contract}`, so Blazor never calls its `{}`", own.name, method.name());
        found.add(method, message, Verdict::fault());
    }
    Some(())
}

/// Neither it, a base nor an heir can implement one of a package's interfaces.
fn is_a_bare_component(own: &Type<'_>, index: &Index) -> bool {
    let parts = own.declarations();
    let is_markup = |id: &TypeId| index.outline(*id).entry == 0 && index.files[id.file].path.ends_with(".razor");
    let mut foreign = own.lineage().filter(|(_, parts)| parts.is_empty()).map(|(base, _)| base.name);
    let gives_all_a_base = |file: &FileFacts| {
        file.path.ends_with("_Imports.razor") && file.outline.types.iter().any(|own| !own.bases.is_empty())
    };
    (parts.iter().any(is_markup) || own.extends(|name| name == "ComponentBase"))
        && foreign.all(|name| matches!(name, "ComponentBase" | "LayoutComponentBase"))
        && parts.iter().all(|id| index.derived_from(*id).is_empty())
        && !index.files.iter().any(|file| gives_all_a_base(file))
}
