mod inside;

use crate::analysis::flow::{Piece, TABLE};
use crate::analysis::rules::{Found, Rule, Search, Verdict};
use crate::analysis::secrets::{Telling, words_of};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "sensitive-log",
    severity: Severity::Warning,
    equivalents: &[],
    cwe: &[532],
    summary: "A password, key or token is written to a log.",
    why: "Logs are kept long, copied widely, and pasted into bug reports.",
    fix: "Leave the value out, or log only who or what it belongs to.",
    bad: r#"void Check(ILogger log, string user, string password) => log.LogWarning("{User} failed with {Password}", user, password);"#,
    good: r#"void Check(ILogger log, string user, string password) => log.LogWarning("{User} failed", user);"#,
    quiet: "a value that is no text, a constant, a part of the value or its hash, and the console, where a tool may \
        show a key on purpose. It is a note for a token or a connection string, which need not be secret. \
        It is a lead for a whole object, address or header that has one inside, and for a team's own logging helper.",
    search: Search::Bodies { kinds: &[Kind::Call], check },
};

fn check<'a>(call: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    if call.name() == "EnableSensitiveDataLogging"
        && call.arguments().all(|own| own.is_literal("true"))
        && !call.is_conditional()
    {
        found.add(call, "Entity Framework logs the values of all parameters, in every environment", Verdict::note());
    }
    let is_a_known_log = TABLE.logs.matches(call);
    inside::check(call, is_a_known_log, found);
    if !is_a_known_log || call.receiver()?.name() == "Console" {
        return None;
    }
    let values = call.arguments().flat_map(|own| {
        if own.is_path() { vec![own, own.origin()] } else { own.pieces().into_iter().filter_map(Piece::hole).collect() }
    });
    let values = values.flat_map(|own| if own.is(Kind::Interpolated) { own.children().collect() } else { vec![own] });
    // `OidcConstants.Password`, from a package, is a constant too.
    let is_of_a_class = |own: Expr<'a>| {
        own.is(Kind::Member)
            && own.chain().last().is_some_and(|root| root.is(Kind::Name) && root.name().ends_with("Constants"))
    };
    for value in values.filter(|own| own.is_path() && !own.is_constant() && !is_of_a_class(*own)) {
        let words = words_of(value.name());
        let is_unsure = match (Telling::of(value.name()), words.last().map(String::as_str)) {
            (Some(Telling::Password | Telling::Secret), _) => false,
            (_, Some("cvv" | "cvc" | "ssn")) => false,
            _ if words.ends_with(&["card".into(), "number".into()]) => false,
            (_, Some("token")) => {
                !words.iter().any(|word| matches!(&**word, "access" | "refresh" | "auth" | "bearer" | "api"))
            }
            _ if words.ends_with(&["connection".into(), "string".into()]) => true,
            _ => continue,
        };
        let is_hidden = words.iter().any(|word| {
            matches!(
                &**word,
                "masked" | "redacted" | "hashed" | "sanitized" | "safe" | "continuation" | "page" | "next"
            )
        });
        if value.type_of().map_or(!is_unsure, |own| own.name == "string")
            && !is_hidden
            && !value.guards().iter().any(|guard| guard.null().is_some_and(|own| own.is_same(value)))
        {
            let verdict = Verdict::fault_if(!is_unsure);
            found.add(call, format!("{} is written to the log", value.quote()), verdict);
        }
    }
    Some(())
}
