use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::secrets::words_of;
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "swapped-arguments",
    severity: Severity::Warning,
    once_shipped: Shipped::IsANote,
    equivalents: &["S2234"],
    cwe: &[683],
    summary: "Two arguments are each named like the other's parameter.",
    why: "They have the same type, so the compiler cannot tell, and the method gets each value for the other.",
    fix: "Swap them, or name the arguments if this is meant.",
    bad: "void Join(int userId, int groupId) { } void JoinNow(int userId, int groupId) => Join(groupId, userId);",
    good: "void Join(int userId, int groupId) { } void JoinNow(int userId, int groupId) => Join(userId, groupId);",
    quiet: "named arguments, a method that calls itself or makes its own mirror image, and a member that makes the \
        call both ways round. It is a lead unless they are texts, flags or ids that go to a constructor, or are handed \
        on by an endpoint or a member of the same verb.",
    search: Search::Bodies { kinds: &[Kind::Call, Kind::New], check },
};

fn check<'a>(call: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    // Resolving a call costs more than all else here.
    call.written_arguments().filter(|own| is_a_name(*own)).nth(1)?;
    let target = call.target().filter(|own| own.function != call.member())?;
    let is_a_mirror_image = call.is(Kind::New) && target.function.owner() == call.owner();
    let pairs = target.pairs(call).filter(|_| !is_a_mirror_image)?;
    let is_for = |value: Expr<'a>, parameter: Expr<'a>| {
        is_a_name(value) && value.parent() == Some(call) && value.is_namesake_of(parameter)
    };
    let ((one, first), (other, second)) = pairs.iter().enumerate().find_map(|(position, &(value, parameter))| {
        let crosses = |&&(other, its): &&(Expr<'a>, Expr<'a>)| {
            !is_for(value, parameter) && is_for(value, its) && is_for(other, parameter)
        };
        Some(((value, parameter), *pairs[position + 1..].iter().find(crosses)?))
    })?;
    let is_straight = |twin: Expr<'a>| twin != call && twin.kind() == call.kind() && !twin.is_same(call);
    // An interface may name them in another order than its class does.
    let position = target.function.parameters().position(|own| own == first)?;
    let agrees = |body: &Expr<'a>| body.parameters().nth(position).is_none_or(|own| !one.is_namesake_of(own));
    if !call.member().named(call.name()).take(50).any(is_straight) && target.function.overrides().iter().all(agrees) {
        let message =
            format!("{} is passed as `{}`, and {} as `{}`", one.quote(), first.name(), other.quote(), second.name());
        // Sizes and objects are turned round to rotate, undo or answer something.
        let is_a_label =
            first.name().ends_with("Id") || first.has_type(|own| matches!(own.name, "string" | "bool" | "Guid"));
        // So are two texts, by a member that is the reverse of what it calls.
        let hands_them_on = call.is(Kind::New)
            || found.app.endpoint_around(call).is_some()
            || words_of(call.member().name()).first() == words_of(call.name()).first();
        let verdict = if is_a_label && hands_them_on {
            Verdict::fault()
        } else {
            Verdict::lead(format!("{message}. Are they turned round on purpose?"))
        };
        found.add(call, message, verdict.with(first, "the parameters are in this order"));
    }
    Some(())
}

/// `x` and `y` are turned round on purpose.
fn is_a_name(value: Expr<'_>) -> bool {
    value.is_path() && value.name().len() > 2
}
