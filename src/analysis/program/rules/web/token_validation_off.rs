use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Kind, Setting};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "token-validation-off",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &["CA5404", "CA5405", "S5659"],
    cwe: &[347],
    summary: "A token is accepted without its signature or its expiry being checked.",
    why: "Anyone can then make a token up, or go on using one that has leaked.",
    fix: "Remove the setting, so that the check is made.",
    bad: "void Set(AuthenticationBuilder auth) => auth.AddJwtBearer(o => o.TokenValidationParameters.ValidateLifetime = false);",
    good: "void Set(AuthenticationBuilder auth) => auth.AddJwtBearer(o => o.TokenValidationParameters.ValidateLifetime = true);",
    quiet: "a setting under a condition, other than that a text is given, or beside a validator of its own. It is a \
        note for the issuer, its key and the audience, and a lead for the expiry outside the sign-in set-up, where an \
        expired token may be read on purpose, and for an identity that a request makes from a token that is only read. \
        In a whole application the expiry is a note there.",
    search: Search::Afar { kinds: &[Kind::Assign, Kind::Init, Kind::Call], check },
};

fn check<'a>(assignment: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let Some(Setting { name, value, .. }) = assignment.as_setting() else { return only_read(assignment, found) };
    let (what, validator) = match name {
        "RequireSignedTokens" => ("signature", "SignatureValidator"),
        "ValidateLifetime" => ("expiry", "LifetimeValidator"),
        "ValidateIssuer" => ("issuer", "IssuerValidator"),
        "ValidateIssuerSigningKey" => ("signing key", "IssuerSigningKeyValidator"),
        "ValidateAudience" => ("audience", "AudienceValidator"),
        "SignatureValidator" if value.is(Kind::Lambda) && value.last_child()?.subtree().len() < 12 => ("signature", ""),
        _ => return None,
    };
    let member = assignment.member();
    if assignment.is_optional()
        || (!validator.is_empty() && (!value.origin().is_literal("false") || member.mentions(validator)))
    {
        return None;
    }
    let verdict = match what {
        "issuer" | "audience" | "signing key" => Verdict::note(),
        "expiry" if !member.mentions("AddJwtBearer") => {
            Verdict::lead("Tokens are read here whatever their expiry. Is their age limited in another way?")
                .or_a_note_in(found.app)
        }
        _ => Verdict::fault(),
    };
    found.add(assignment, format!("Tokens are accepted without a check of their {what}"), verdict);
    Some(())
}

/// A token is taken apart, and an identity is made of it.
fn only_read<'a>(call: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let member = Some(call).filter(|own| matches!(own.name(), "ReadJwtToken" | "ReadJsonWebToken"))?.member();
    let identity = member.named("ClaimsIdentity").find(|own| own.is(Kind::New) && call.precedes(*own))?;
    // A client shows who is signed in, and leaves the checks to its server.
    let is_checked = ["ValidateToken", "ValidateTokenAsync"].iter().any(|name| member.mentions(name));
    let is_middleware = member.parameters().any(|own| own.has_type(|own| own.name == "HttpContext"))
        || member.verb() == "HandleAuthenticate";
    (!is_checked && (is_middleware || found.app.request_path(call, 4).is_some())).then_some(())?;
    let verdict =
        Verdict::lead("An identity is made from a token that is only read. Has its signature been checked before?");
    found.add(
        call,
        "This token's claims are believed without a check of its signature",
        verdict.with(identity, "the identity is made here"),
    );
    Some(())
}
