use crate::analysis::app::App;
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Flags, Kind};
use crate::analysis::taint::arguments_for;
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "signing-key-in-source",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &["CA5390", "S6781"],
    cwe: &[321],
    summary: "The key that signs tokens or encrypts data is written in the source.",
    why: "Everyone who can read the repository or the binary can forge a token, or read the data.",
    fix: "Read the key from a secret store, and refuse to start without one.",
    bad: r#"SecurityKey Key(IConfiguration settings) => new SymmetricSecurityKey(Encoding.UTF8.GetBytes(settings["Jwt"] ?? "to be changed in production"));"#,
    good: r#"SecurityKey Key(IConfiguration settings) => new SymmetricSecurityKey(Encoding.UTF8.GetBytes(settings["Jwt"]));"#,
    quiet: "an empty fallback, and test code. It is a note for a cipher's or an HMAC's key, which another party's \
        protocol may fix.",
    search: Search::Afar { kinds: &[Kind::New, Kind::Call, Kind::Assign], check },
};

fn check<'a>(code: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let signs_tokens = match code.kind() {
        Kind::Call => code.name() == "WithSecret" && code.chain().any(|link| link.name() == "JwtBuilder"),
        _ => code.is(Kind::New) && code.has_type(|own| own.name == "SymmetricSecurityKey"),
    };
    let key = match code.as_setting() {
        Some(set) => Some(set.value).filter(|_| {
            set.name == "Key"
                && set.object.is_some_and(|own| own.origin().chain().any(|link| link.name().starts_with("Aes")))
        })?,
        None => code.argument(0).filter(|_| signs_tokens || code.name().starts_with("HMACSHA"))?,
    };
    let written = literal_in(key, 6, Some(found.app))?;
    let message = "This key is written in the source, so whoever has the code has the key";
    found.add(code, message, Verdict::fault_if(signs_tokens).with(written, "the key is here"));
    Some(())
}

/// The text that a key is made of, or that it falls back on. Within a helper `app` is unset, since the helper's other
/// callers have nothing to do with this key.
fn literal_in<'a>(key: Expr<'a>, steps: u32, app: Option<&App>) -> Option<Expr<'a>> {
    let steps = steps.checked_sub(1)?;
    key.origin().alternatives().into_iter().take(4).find_map(|value| match value.kind() {
        Kind::Text => Some(value).filter(|own| !own.name().is_empty()),
        Kind::Call if matches!(value.name(), "GetBytes" | "FromBase64String" | "FromHexString") => {
            literal_in(value.argument(0)?, steps, app)
        }
        Kind::Call if value.name() == "GetValue" => literal_in(value.argument(1)?, steps, app),
        Kind::Call => value.target()?.function.results().take(4).find_map(|result| literal_in(result, steps, None)),
        Kind::Local if let Some(parameter) = value.as_given() => {
            arguments_for(parameter, app?).into_iter().take(4).find_map(|given| literal_in(given, steps, app))
        }
        Kind::Local if value != key => literal_in(value, steps, app),
        // An option's default is the key wherever nobody has set one.
        _ => literal_in(
            value.field().filter(|own| own.has(Flags::CONST | Flags::READONLY | Flags::PROPERTY))?.value()?,
            steps,
            app,
        ),
    })
}
