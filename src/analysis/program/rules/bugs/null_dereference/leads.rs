//! Code that allows for null in one place and not in the next. Only a reader can tell which of them is right.

use super::{is_null_at_times, may_be_set_between};
use crate::analysis::flow::{Guard, TABLE};
use crate::analysis::rules::{Found, Verdict};
use crate::analysis::semantics::{Expr, Flags, Kind};

/// `uses` are those of the subject that follow the test, and throw on null.
pub fn after_a_test<'a>(
    test: Expr<'a>,
    subject: Expr<'a>,
    mut uses: impl Iterator<Item = Expr<'a>> + Clone,
    found: &mut Found<'a>,
) {
    if let Some(used) = uses.clone().next()
        && is_half_guarded(used, test)
        && !test.changes_before(used, subject)
        && !may_be_set_between(test, used, subject)
    {
        let name = subject.quote();
        let question = format!(
            "The test keeps a null {name} from here only together with another condition. Does that one always hold for null?"
        );
        ask(question, used, test, found);
    }
    if let Some(used) = uses.find(|used| test.statement().is_some_and(|own| own.precedes(*used)))
        && (is_null_at_times(used) || comes_next(test, used))
        && falls_through(test, used, subject)
    {
        ask(
            format!("The code goes on when {} is null, and uses it here. Is it never null?", subject.quote()),
            used,
            test,
            found,
        );
    }
}

fn ask<'a>(question: String, used: Expr<'a>, test: Expr<'a>, found: &mut Found<'a>) {
    let verdict = Verdict::lead(question).or_a_note_in(found.app).with(test, "null is expected here");
    found.add(used, format!("The code allows for a null {} nearby, and not here", used.quote()), verdict);
}

/// The use is the very next statement after `if (a != null) …`, where it is easily left outside the braces.
fn comes_next<'a>(test: Expr<'a>, used: Expr<'a>) -> bool {
    let branch = test.parent().filter(|own| own.is(Kind::If) && own.child(2).is_none());
    test.as_null_test().is_some_and(|(_, is_null)| !is_null)
        && used.statement().is_some_and(|own| branch.is_some() && own.earlier().next() == branch)
}

/// `if (a == null && b) return; a.Run();`, where no other guard settles `a` or `b`.
fn is_half_guarded<'a>(used: Expr<'a>, test: Expr<'a>) -> bool {
    let is_null = test.as_null_test().is_some_and(|(_, is_null)| is_null);
    let joins = |outer: &Expr<'a>| outer.is_named(Kind::Binary, if is_null { "&&" } else { "||" });
    let Some(whole) = test.ancestors().take_while(joins).last() else { return false };
    let (own, others): (Vec<_>, Vec<_>) = used.guards().into_iter().partition(|guard| guard.test == whole);
    let is_shared = |part: Expr<'a>| part.is_path() && whole.mentions(part.name());
    own.iter().any(|guard| guard.holds != is_null) && !others.iter().any(|guard| guard.test.subtree().any(is_shared))
}

/// `if (a == null) Log(); a.Run();` or `if (a != null) a.Stop(); a.Run();`, with no further test of `a`.
fn falls_through<'a>(test: Expr<'a>, used: Expr<'a>, subject: Expr<'a>) -> bool {
    let is_null = test.as_null_test().is_some_and(|(_, is_null)| is_null);
    let decides = |outer: &Expr<'a>| outer.is_named(Kind::Binary, if is_null { "||" } else { "&&" });
    let whole = test.ancestors().take_while(decides).last().unwrap_or(test);
    let Some(branch) = whole.parent().filter(|own| own.is(Kind::If) && own.always_runs_before(used)) else {
        return false;
    };
    let for_null = branch.child(if is_null { 1 } else { 2 });
    let may_mend_it = |own: Expr<'a>| {
        own.is(Kind::Assign)
            || own.exits()
            || (own.is(Kind::Call) && own.has(Flags::STATEMENT) && !TABLE.logs.matches(own))
    };
    // A flag or a value that the branch sets may stand for the test.
    let stands_for_it =
        |own: Expr<'a>| own.is_path() && (own.is_same(subject) || branch.named(own.name()).any(Expr::is_written));
    let is_tested_again = |guard: &Guard<'a>| branch.precedes(guard.test) && guard.test.subtree().any(stands_for_it);
    !for_null.is_some_and(|own| own.subtree().any(may_mend_it))
        && !used.guards().iter().any(is_tested_again)
        && !test.changes_before(used, subject)
        && !may_be_set_between(branch, used, subject)
        && used.statement().is_some_and(|own| !own.named(subject.name()).any(allows_for_null))
}

fn allows_for_null(used: Expr<'_>) -> bool {
    used.has(Flags::FORGIVEN) || used.accessed().is_some_and(|own| own.has(Flags::IF_NOT_NULL))
}

/// `a?.Size > 0 || a.IsOpen`, `a.Size + a?.Margin` or `string.IsNullOrEmpty(a) && a.Length > 3`: one expression
/// allows for null and fails on it.
pub fn in_one_expression<'a>(allowing: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let is_a_test = allowing.is(Kind::Call) && allowing.name().starts_with("IsNullOr");
    let subject = match is_a_test {
        true => allowing.argument(0).or(allowing.receiver()),
        false => allowing.receiver().filter(|_| allowing.has(Flags::IF_NOT_NULL)),
    };
    let subject = subject.filter(|own| own.is_path() && !own.is(Kind::This))?;
    let whole = allowing
        .and_ancestors()
        .take_while(|own| !own.is_function())
        .find(|own| own.has(Flags::CONDITION | Flags::STATEMENT))?;
    let is_unprotected = |used: &Expr<'a>| {
        let about_it = |guard: &&Guard<'a>| guard.test.mentions(subject.name());
        let lets_null_by = |guard: &Guard<'a>| {
            let is_positive = guard.test.child(1).is_some_and(|own| own.is_constant() && !own.is(Kind::Null));
            match guard.test.name() {
                _ if !guard.test.contains(allowing) => false,
                _ if is_a_test => guard.test == allowing && guard.holds,
                "==" | ">" | "<" | ">=" | "<=" => is_positive && !guard.holds,
                _ => false,
            }
        };
        used.guards().iter().filter(about_it).all(lets_null_by)
    };
    let mut uses = whole.named(subject.name()).take(20).filter(|own| own.function() == allowing.function());
    let used = uses
        .find(|own| own.is_same(subject) && own.is_dereferenced() && !allows_for_null(*own) && is_unprotected(own))?;
    // `a?.Run(a.Size)` skips its arguments too.
    let is_skipped = allowing
        .ancestors()
        .chain([allowing])
        .any(|own| own.contains(used) && own.chain().any(|link| link == allowing));
    let is_inverted = is_a_test && used.guards().iter().any(|guard| guard.test == allowing);
    if is_skipped
        || !(is_inverted || is_null_at_times(used))
        || used.function()?.named_until(subject.name(), whole).any(|own| own.is_same(subject) && own.is_dereferenced())
    {
        return None;
    }
    let question =
        format!("One expression allows for a null {} and then fails on it. Is it never null?", subject.quote());
    ask(question, used, allowing, found);
    Some(())
}
