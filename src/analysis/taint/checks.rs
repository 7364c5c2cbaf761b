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

/// The best check on a local or a path, or on the member of it that `members` lead to, outermost last.
pub fn on<'a>(used: Expr<'a>, members: &[&str], weakness: &Weakness) -> Option<Check<'a>> {
    let root = used.chain().last()?;
    let subject = |part: Expr<'a>| {
        let mut subject = Some(part).filter(|own| own.name() == used.name() && own.is_same(used))?;
        for member in members.iter().rev() {
            match subject.accessed() {
                Some(access) if access.name() == *member => subject = access,
                // An object may be asked to check what it holds.
                Some(access) => {
                    return access.meant().filter(|own| subject != part && own.mentions(member)).map(|_| subject);
                }
                None => return subject.passed_to().map(|_| subject),
            }
        }
        Some(subject)
    };
    // A test of what was made from the value, such as its full path or the record that it names.
    let made_of = |part: Expr<'a>| {
        let declared = part.declaration().filter(|own| Some(*own) != root.declaration());
        let is_another_part = |own: &Expr<'a>| own.chain().any(|link| weakness.looks_past.matches(link));
        let given_out = declared
            .filter(|own| own.has(Flags::OUT))
            .and_then(Expr::passed_to)
            .filter(|own| own.name() == "TryCreate");
        let value = declared.and_then(Expr::value).filter(|own| !is_another_part(own));
        value.or(given_out).into_iter().flat_map(Expr::subtree).take(LOOK_AT)
    };
    // What a service makes of a whole form, as a sign-in does, says nothing of one field, unless it is there to check it.
    let is_about_it = |own: Expr<'a>| {
        let is_the_whole = own.passed_to().is_some_and(|call| !call.name().contains("Valid")) && !members.is_empty();
        subject(own).is_some_and(|subject| subject != own || !is_the_whole)
    };
    let is_derived = |part: &Expr<'a>| made_of(*part).any(is_about_it);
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
        let has_a_label =
            || outer.children().any(|own| own.has(Flags::CONDITION) && names_a_value(own) && own.name() != "_");
        if outer.is(Kind::Case) && outer.parent()?.child(0).and_then(subject).is_some() && has_a_label() {
            return Some(Check::Enough);
        }
        for statement in outer.earlier().take(LOOK_AT).filter(|own| own.has(Flags::STATEMENT)) {
            let (call, test) = (
                statement.unawaited(),
                statement.of_kind(Kind::If).and_then(|own| own.child(0)).into_iter().flat_map(Expr::subtree),
            );
            // As in `if (size > 100) size = 100;`.
            let corrects = || statement.named(used.name()).any(Expr::is_written);
            let judged =
                |own: Expr<'a>| judge(subject(own)?, Guard { test: statement.child(0)?, holds: false }, weakness);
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
        return match user.name() {
            _ if [&TABLE.says_nothing, &weakness.looks_past, &weakness.sinks].iter().any(|own| own.matches(user)) => {
                None
            }
            _ if weakness.guards.matches(user) && seeks_harmless_text(user, weakness) => None,
            _ if guard.wants(user) == Some(false) && fails_for_almost_anything(user) => None,
            // A list of what is refused never has it all.
            _ if is_listed => Some(guard.wants(user) != Some(false)),
            "Host" if user.parent().is_some_and(|own| differs(own, guard)) => Some(false),
            _ => Some(decides(user, user, weakness) || in_helper()),
        };
    }
    let comparison = tested.parent().filter(|outer| matches!(outer.kind(), Kind::Binary | Kind::Is))?;
    let other = comparison.children().find(|own| *own != tested)?;
    match comparison.name() {
        _ if comparison.as_null_test().is_some() || other.is_literal("") || other.name() == "Empty" => None,
        _ if differs(comparison, guard) || (comparison.is(Kind::Is) && !names_a_value(other)) => None,
        "<" | "<=" | ">" | ">=" if other.is_literal("0") || other.is_literal("1") => None,
        _ => Some(true),
    }
}

/// Whether the code gets here because a comparison's operands are not equal.
fn differs(comparison: Expr<'_>, guard: Guard<'_>) -> bool {
    matches!(comparison.name(), "==" | "!=")
        && !comparison.children().any(|own| own.is(Kind::Bool))
        && guard.wants(comparison) == Some(comparison.name() == "!=")
}

/// Unlike `null or ""`, `string text` and `{ Length: > 0 }`.
fn names_a_value(pattern: Expr<'_>) -> bool {
    let is_a_value = |own: Expr<'_>| match own.kind() {
        Kind::Text | Kind::Number => !own.is_literal("") && !own.is_literal("0"),
        Kind::Pattern => own.children().next().is_none() && own.written().is_some_and(|own| &*own.name != "string"),
        kind => matches!(kind, Kind::Name | Kind::Member | Kind::Bool),
    };
    pattern.subtree().any(is_a_value)
}

/// That a value is in no cache, is no number, or lacks one folder's name at its start says nothing of what it is.
fn fails_for_almost_anything(test: Expr<'_>) -> bool {
    let names_a_folder =
        |text: String| text.ends_with('/') && text.contains(char::is_alphanumeric) && !text.contains(':');
    TABLE.fails_for_most.matches(test)
        || (test.name() == "StartsWith" && test.argument(0).and_then(Expr::constant_text).is_some_and(names_a_folder))
}

/// As `StartsWith("/")`, `StartsWith("https://")` and `Contains("thumb")` do, which a harmful value passes too.
fn seeks_harmless_text(test: Expr<'_>, weakness: &Weakness) -> bool {
    let Some(text) = test.argument(0).and_then(Expr::constant_text).filter(|own| !own.contains("..")) else {
        return false;
    };
    match test.name() {
        "StartsWith" if weakness.only_at_the_start => matches!(text.trim_end_matches([':', '/']), "http" | "https"),
        "StartsWith" => !text.contains(char::is_alphanumeric),
        "Contains" | "IndexOf" => text.chars().all(char::is_alphanumeric),
        _ => false,
    }
}

/// `caller` is the test itself, or the call of the helper that it is in.
fn decides(test: Expr<'_>, caller: Expr<'_>, weakness: &Weakness) -> bool {
    // `root/../secret` starts with its root, however well that is normalised.
    let compares_it_raw = |known: &Patterns| {
        let is_of_the_root = |own: Expr<'_>| test.argument(0).is_some_and(|root| root.origin().contains(own));
        let mut around = [test, caller].into_iter().flat_map(|own| own.member().subtree().take(20 * LOOK_AT));
        test.name() == "StartsWith" && !around.any(|own| known.matches(own) && !is_of_the_root(own))
    };
    let guards = || {
        weakness.guards.matches(test)
            && !seeks_harmless_text(test, weakness)
            && !weakness.normalisers.as_ref().is_some_and(compares_it_raw)
    };
    (guards() || TABLE.settles.matches(test)) && !test.children().any(|own| weakness.looks_past.matches(own))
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
