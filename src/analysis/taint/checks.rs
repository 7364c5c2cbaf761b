//! Whether the code has looked at a value before it uses it.

use crate::analysis::flow::{Guard, Patterns, TABLE, Weakness};
use crate::analysis::semantics::{Expr, Flags, Kind};

/// How many nodes of one test, and how many statements before the use, are looked at.
const LOOK_AT: usize = 100;

pub enum Check<'a> {
    /// It rules the harm out.
    Enough,
    Unclear(Expr<'a>),
}

/// The best check on a local or a path, or on one `member` of it.
pub fn on<'a>(used: Expr<'a>, member: Option<&str>, weakness: &Weakness) -> Option<Check<'a>> {
    let root = used.chain().last()?;
    let subject = |part: Expr<'a>| {
        let whole = Some(part).filter(|own| own.name() == used.name() && own.is_same(used))?;
        match (member, whole.accessed()) {
            (Some(member), Some(access)) => Some(access).filter(|access| access.name() == member),
            (Some(_), None) => whole.passed_to().map(|_| whole),
            (None, _) => Some(whole),
        }
    };
    // A test of what was made from the value, such as its full path or the record that it names.
    let made_of = |part: Expr<'a>| {
        let value = part.declaration().filter(|own| Some(*own) != root.declaration()).and_then(Expr::value);
        let is_another_part = move |own: &Expr<'a>| own.chain().any(|link| weakness.looks_past.matches(link));
        value.into_iter().filter(move |own| !is_another_part(own)).flat_map(Expr::subtree).take(LOOK_AT)
    };
    let is_derived = |part: &Expr<'a>| made_of(*part).any(|own| subject(own).is_some());
    let mut unclear = None;
    for guard in used.guards() {
        // The test may have been given a name first, as in `var isLocal = Url.IsLocalUrl(next)`.
        let guard = Guard { test: guard.test.origin(), ..guard };
        let is_blank = guard.holds && guard.test.name().starts_with("IsNullOr");
        if guard.null().or(guard.test.argument(0).filter(|_| is_blank)).is_some_and(|own| own.is_same(used)) {
            return Some(Check::Enough);
        }
        for part in guard.test.subtree().take(LOOK_AT) {
            let verdict = match subject(part) {
                Some(subject) => judge(subject, guard, weakness),
                None if is_derived(&part) => {
                    judge(part, guard, weakness).or(names_a_record(part, guard).then_some(true))
                }
                None if made_of(part).any(|own| is_derived(&own)) => {
                    judge(part, guard, weakness).filter(|is_enough| *is_enough)
                }
                None => None,
            };
            match verdict {
                Some(true) => return Some(Check::Enough),
                Some(false) => unclear = unclear.or(Some(guard.test)),
                None => {}
            }
        }
    }
    for outer in used.and_ancestors().take_while(|outer| !outer.is(Kind::Function)) {
        if outer.is(Kind::Case) && outer.parent()?.child(0).and_then(subject).is_some() {
            return Some(Check::Enough);
        }
        for statement in outer.earlier().take(LOOK_AT).filter(|own| own.has(Flags::STATEMENT)) {
            let (call, test) = (
                statement.unawaited(),
                statement.of_kind(Kind::If).and_then(|own| own.child(0)).into_iter().flat_map(Expr::subtree),
            );
            // As in `if (size > 100) size = 100;`.
            let corrects = || statement.named(used.name()).any(Expr::is_written);
            let judged = |own: Expr<'a>| judge(subject(own)?, Guard { test: own, holds: true }, weakness);
            match test.filter_map(judged).max().filter(|_| corrects()) {
                Some(true) => return Some(Check::Enough),
                Some(false) => unclear = unclear.or(statement.child(0)),
                None => {}
            }
            let can_refuse = || {
                call.target().map_or(
                    !TABLE.says_nothing.matches(call) && !TABLE.logs.matches(call) && !TABLE.fills.matches(call),
                    |own| own.function.subtree().any(|own| own.is(Kind::Throw)),
                )
            };
            if call.is(Kind::Call)
                && call.arguments().any(|own| subject(own).is_some() || is_derived(&own))
                && !weakness.sinks.matches(call)
                && can_refuse()
            {
                if call.target().is_some_and(|own| confines(own.function, weakness)) {
                    return Some(Check::Enough);
                }
                unclear = unclear.or(Some(call).filter(|own| own.target().is_some() || own.name().contains("Valid")));
            }
        }
    }
    unclear.map(Check::Unclear)
}

/// Something was looked up by the value, and found.
fn names_a_record<'a>(derived: Expr<'a>, guard: Guard<'a>) -> bool {
    let is_looked_up = derived.origin().is(Kind::Call) && !TABLE.carries.matches(derived.origin());
    is_looked_up && guard.test.as_null_test().is_some_and(|(_, is_null)| is_null != guard.holds)
}

/// Whether a test of `subject` rules the harm out; nothing if it does not look at what the value holds.
fn judge<'a>(subject: Expr<'a>, guard: Guard<'a>, weakness: &Weakness) -> Option<bool> {
    let carries = |own: &Expr<'a>| {
        own.accessed()
            .or(own.passed_to())
            .filter(|own| TABLE.carries.matches(*own) || matches!(own.name(), "Value" | "FileName"))
    };
    let tested = std::iter::successors(Some(subject), carries).last()?;
    if let Some(user) = tested.accessed().or(tested.passed_to()) {
        let is_listed = matches!(user.name(), "Contains" | "TryGetValue") && tested.accessed().is_none();
        let in_helper = || {
            user.target()
                .is_some_and(|own| own.function.subtree().take(4 * LOOK_AT).any(|test| decides(test, user, weakness)))
        };
        return (!TABLE.says_nothing.matches(user) && !weakness.looks_past.matches(user))
            .then(|| is_listed || decides(user, user, weakness) || in_helper());
    }
    let comparison = tested.parent().filter(|outer| matches!(outer.kind(), Kind::Binary | Kind::Is))?;
    let other = comparison.children().find(|own| *own != tested)?;
    match comparison.name() {
        _ if comparison.as_null_test().is_some() || other.is_literal("") || other.name() == "Empty" => None,
        "==" | "!=" if other.is_constant() => {
            (comparison != guard.test || (comparison.name() == "==") == guard.holds).then_some(true)
        }
        "<" | "<=" | ">" | ">=" if other.is_literal("0") || other.is_literal("1") => None,
        _ => Some(true),
    }
}

/// `caller` is the test itself, or the call of the helper that it is in.
fn decides(test: Expr<'_>, caller: Expr<'_>, weakness: &Weakness) -> bool {
    // `root/../secret` starts with its root.
    let compares_it_raw = || {
        let normalises = |known: &Patterns| [test, caller].iter().any(|own| has_any(own.member(), known));
        is_held_against_a_folder(test) && weakness.normalisers.as_ref().is_some_and(|known| !normalises(known))
    };
    (weakness.guards.matches(test) && !compares_it_raw()) || TABLE.settles.matches(test)
}

/// A helper that throws unless a full path starts with a folder.
fn confines(helper: Expr<'_>, weakness: &Weakness) -> bool {
    let mut refusals = helper.subtree().filter(|own| own.is(Kind::Throw)).flat_map(Expr::guards);
    weakness.normalisers.as_ref().is_some_and(|known| has_any(helper, known))
        && refusals.any(|guard| !guard.holds && is_held_against_a_folder(guard.test))
}

fn is_held_against_a_folder(test: Expr<'_>) -> bool {
    test.name() == "StartsWith" && test.argument(0).is_some_and(|own| !own.is(Kind::Text))
}

fn has_any(member: Expr<'_>, known: &Patterns) -> bool {
    member.subtree().take(20 * LOOK_AT).any(|own| known.matches(own))
}
