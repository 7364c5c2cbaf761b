use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::secrets::words_of;
use crate::analysis::semantics::{Expr, Kind, Setting};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "copied-source",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[],
    summary: "Two properties are filled from one value, though each has a namesake to be filled from.",
    why: "A line was copied and only half changed, so one value is stored twice and the other is lost.",
    fix: "Fill it from its namesake.",
    bad: "void Move(int left, int top) { Left = left; Top = left; }",
    good: "void Move(int left, int top) { Left = left; Top = top; }",
    quiet: "a namesake of another type, a property that starts with another word, and one that the member reads \
        elsewhere. It is a lead unless the namesake is a parameter.",
    search: Search::Bodies { kinds: &[Kind::Init, Kind::Assign], check },
};

fn check<'a>(line: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let Setting { value, object, name } = line.as_setting()?;
    let target = if line.is(Kind::Init) { line } else { line.child(0).filter(|_| line.name() == "=")? };
    if !matches!(value.kind(), Kind::Member | Kind::Local) || value.is_namesake_of(target) {
        return None;
    }
    let fills_its_namesake = |other: Expr<'a>| {
        let its_target = if other.is(Kind::Init) { Some(other) } else { other.child(0) };
        its_target.is_some_and(|own| value.is_namesake_of(own))
            && other.as_setting().is_some_and(|own| own.value.is_same(value))
    };
    let mut users = line.parent()?.named(value.name()).take(20).filter_map(Expr::parent);
    let twin = users.find(|own| own.parent() == line.parent() && fills_its_namesake(*own))?;
    let namesake = match value.receiver() {
        Some(source) if object.is_some_and(|own| own.is_same(source)) => return None,
        // An editor completes a name from its start. Unlike names are mostly given one value on purpose.
        Some(_) if words_of(name).first() != words_of(value.name()).first() => return None,
        Some(source) => {
            let is_read = line.member().named(name).any(|own| own.receiver().is_some_and(|own| own.is_same(source)));
            *source.type_of().filter(|_| !is_read)?.members(name).next()?.0.first()?
        }
        None => line.function()?.parameters().find(|own| own.is_namesake_of(target) && own.uses().next().is_none())?,
    };
    if namesake.written_type()?.is_same(&value.type_of()?) {
        let message = format!(
            "`{name}` is set to {}, as `{}` is, and its namesake is never read",
            value.quote(),
            twin.as_setting()?.name
        );
        // A parameter is there to be used, and an object has many properties that are not.
        let verdict = match value.is(Kind::Local) {
            true => Verdict::fault(),
            false => Verdict::lead(format!("{message}. Is the same value meant for both?")),
        };
        found.add(line, message, verdict.with(namesake, "this is its namesake"));
    }
    Some(())
}
