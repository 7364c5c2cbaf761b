//! An application that tests passwords itself has to count the failures itself.

use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Verdict};
use crate::analysis::secrets::{Telling, says_one_of};
use crate::analysis::semantics::{Expr, Kind};

/// How many calls may lie between an endpoint and its test of a password.
const CALLS: usize = 4;
/// How much of each file on the way is searched for a sign of counting.
const LOOK_AT: usize = 20_000;

/// A test of a password that anybody can ask for, with nothing on the way that counts or slows the attempts.
pub fn check<'a>(test: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    (found.wants_leads() && tests_a_password(test)).then_some(())?;
    // One question does for a member, and for a helper with its call.
    test.member().subtree().find(|own| tests_a_password(*own)).filter(|first| *first == test)?;
    (!found.app.callees(test).iter().any(|own| own.subtree().any(tests_a_password))).then_some(())?;
    let (endpoint, calls) = found.app.open_request_path(test, CALLS)?;
    let way = || calls.iter().chain([&test]);
    let names = || way().map(|own| own.member().name()).chain([&*endpoint.route]);
    let signs_in = names().any(is_about_signing_in)
        && !names().any(|name| says_one_of("reset|change|register", name))
        && way().any(|own| own.member().subtree().any(is_a_password));
    let is_limited = || {
        TABLE.limits_attempts.members().any(|name| test.index.uses_named(name).next().is_some())
            || way().flat_map(|own| own.index.entry(own.file(), 0).subtree().take(LOOK_AT)).any(speaks_of_attempts)
    };
    if signs_in && !is_limited() {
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

/// A package's test of a hash, or a comparison or a helper that has both what is stored and what is given.
fn tests_a_password(test: Expr<'_>) -> bool {
    let operands: Vec<Expr<'_>> = match (test.kind(), test.name()) {
        (Kind::Binary, "==" | "!=") => test.children().collect(),
        (Kind::Call, _) if TABLE.tests_a_password.matches(test) => return test.target().is_none(),
        (Kind::Call, "Equals" | "SequenceEqual" | "FixedTimeEquals") => test.children().collect(),
        (Kind::Call, _) if test.arguments().any(is_stored) && test.awaited().has_type(|own| own.name == "bool") => {
            test.arguments().collect()
        }
        _ => return false,
    };
    let stored = operands.iter().find_map(|own| Some((*own, own.subtree().take(8).find(|part| is_stored(*part))?)));
    let Some((operand, stored)) = stored else { return false };
    // `form.Password == form.Repeated` holds one object against itself.
    let is_given =
        |own: Expr<'_>| is_a_password(own) && !own.receiver().zip(stored.receiver()).is_some_and(|(a, b)| a.is_same(b));
    let holds_it =
        |own: Expr<'_>| own.origin().verb().ends_with("Hash") || own.origin().subtree().take(30).any(is_given);
    operands.into_iter().any(|own| own != operand && holds_it(own))
}

/// A record's password, or its hash.
fn is_stored(read: Expr<'_>) -> bool {
    read.is(Kind::Member)
        && ["Password", "Hash", "Secret"].iter().any(|end| read.name().ends_with(end))
        && !read.is_constant()
}

fn is_a_password(named: Expr<'_>) -> bool {
    !named.is(Kind::Text) && Telling::of(named.name()) == Some(Telling::Password)
}

fn is_about_signing_in(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('-', "");
    ["login", "logon", "signin", "auth", "token", "session"].iter().any(|word| name.contains(word))
}

fn speaks_of_attempts(named: Expr<'_>) -> bool {
    let name = named.name().to_ascii_lowercase();
    let counts_failures =
        name.contains("fail") && ["count", "record"].iter().any(|word| name.replace("account", "").contains(word));
    let slows = ["lockout", "locked", "attempt", "captcha", "throttl", "ratelimit", "limiter"]
        .iter()
        .any(|word| name.contains(word));
    !named.is(Kind::Text) && (counts_failures || slows)
}
