use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Flags, Kind, framework};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "field-never-set",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["CS0649", "S3459"],
    cwe: &[457],
    summary: "A read-only field is never given a value, and is used.",
    why: "It is always null, so the use throws. Mostly a constructor has forgotten one of its parameters.",
    fix: "Set it in the constructor.",
    bad: "readonly ILogger log; void Fail() => log.LogError(\"It failed\");",
    good: "readonly ILogger log = NullLogger.Instance; void Fail() => log.LogError(\"It failed\");",
    quiet: "a field that a generator or a serializer may set, as one with an attribute or in a partial class, and one \
        that is tested for null.",
    search: Search::Bodies { kinds: &[Kind::Field], check },
};

fn check<'a>(field: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let class = field
        .parent()
        .filter(|_| field.has(Flags::READONLY) && !field.has(Flags::PROPERTY) && field.child(0).is_none())?;
    let uses = || class.named(field.name()).filter(|own| *own != field);
    if uses().any(|own| own.is(Kind::Init) || own.is_written()) || class.attributes().next().is_some() {
        return None;
    }
    let outline = field.index.outline(field.owner()?);
    let own = field.written_type()?;
    let is_a_reference = own.is_a_class()
        || framework::is_interface_or_open(own.name)
        || own.is_framework(&["string", "List", "Dictionary"]);
    if outline.is_partial || !outline.is_a_class || !is_a_reference {
        return None;
    }
    let is_tested = |own: Expr<'a>| own.parent().is_some_and(|outer| outer.as_null_test().is_some());
    let is_a_packages_call =
        |access: Expr<'a>| !access.has(Flags::IF_NOT_NULL) && !access.index.declares_member(access.name());
    let throws = |own: &Expr<'a>| {
        own.field() == Some(field)
            && (own.is_dereferenced() || own.accessed().is_some_and(is_a_packages_call))
            && !found.app.is_unused(*own)
    };
    let used = uses().find(throws).filter(|_| !uses().any(is_tested))?;
    let message = format!("`{}` is never set, so it is always null", field.name());
    found.add(field, message, Verdict::fault().with(used, "this throws"));
    Some(())
}
