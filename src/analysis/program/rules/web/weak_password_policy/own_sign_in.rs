//! An application that tests passwords itself has to count the failures itself.

use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Verdict};
use crate::analysis::secrets::{Telling, says_one_of};
use crate::analysis::semantics::{Expr, Kind};

/// How many calls may lie between an endpoint and its test of a password.
const CALLS: usize = 4;

/// A test of a password that anybody can ask for, with nothing on the way that counts or slows the attempts.
pub fn check<'a>(test: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    (found.wants_leads() && tests_a_password(test)).then_some(())?;
    let (endpoint, calls) = found.app.open_request_path(test, CALLS)?;
    let way = || calls.iter().chain([&test]);
    let signs_in = way().map(|own| own.member().name()).chain([&*endpoint.route]).any(is_about_signing_in);
    let counts = |own: Expr<'a>| {
        !own.is(Kind::Text) && says_one_of("lockout|locked|attempt|attempts|captcha|throttle|limiter", own.name())
    };
    let is_limited = way().flat_map(|own| own.index.entry(own.file(), 0).subtree()).any(counts)
        || TABLE.limits_attempts.members().any(|name| test.index.uses_named(name).next().is_some());
    let is_first = || test.member().subtree().find(|own| tests_a_password(*own)) == Some(test);
    let takes_one = way().any(|own| own.member().subtree().any(is_a_password));
    if signs_in && takes_one && !is_limited && is_first() {
        let title = endpoint.title();
        let question = format!(
            "{title} tests a password here, and nothing on the way counts failures. Is guessing slowed elsewhere?"
        );
        let verdict =
            calls.iter().fold(Verdict::lead(question), |own, call| own.with(*call, "it gets there by this call"));
        found.add(test, format!("Passwords can be tried on {title} without end"), verdict);
    }
    Some(())
}

/// A package's test of a hash, or a comparison of a stored value with a hash or with what is made from a password.
fn tests_a_password(test: Expr<'_>) -> bool {
    let is_made_from_one = |own: Expr<'_>| {
        let made = own.origin();
        made.is(Kind::Call)
            && (made.verb().ends_with("Hash") || made.arguments().flat_map(Expr::subtree).take(30).any(is_a_password))
    };
    let is_stored = |own: Expr<'_>| own.is(Kind::Member) && !own.is_constant();
    let compares = |one: Option<Expr<'_>>, other: Option<Expr<'_>>| {
        let pairs = [one.zip(other), other.zip(one)];
        pairs.into_iter().flatten().any(|(stored, given)| is_stored(stored) && is_made_from_one(given))
    };
    match (test.kind(), test.name()) {
        (Kind::Binary, "==" | "!=") => compares(test.child(0), test.child(1)),
        (Kind::Call, "Equals" | "SequenceEqual") if test.argument(1).is_none() => {
            compares(test.receiver(), test.argument(0))
        }
        (Kind::Call, "Equals" | "FixedTimeEquals") => compares(test.argument(0), test.argument(1)),
        (Kind::Call, _) if TABLE.tests_a_password.matches(test) => test.target().is_none(),
        // A helper of the application's own, which is given the password and what is stored of it.
        (Kind::Call, _) if test.argument(1).is_some() => {
            let is_a_hash =
                |own: Expr<'_>| own.is(Kind::Member) && own.name().contains("Password") && own.name().contains("Hash");
            test.arguments().any(is_a_hash)
                && test.arguments().any(|own| is_a_password(own) || is_made_from_one(own))
                && test.awaited().has_type(|own| own.name == "bool")
        }
        _ => false,
    }
}

fn is_a_password(named: Expr<'_>) -> bool {
    !named.is(Kind::Text) && named.name().contains("assw") && Telling::of(named.name()) == Some(Telling::Password)
}

fn is_about_signing_in(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ["login", "logon", "signin", "auth", "token", "session"].iter().any(|word| name.contains(word))
}
