use crate::analysis::rules::{Found, Rule, Search, Verdict};
use crate::analysis::secrets::{is_one_of, words_of};
use crate::analysis::semantics::{Expr, Kind, Setting};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "insecure-cookie",
    severity: Severity::Warning,
    equivalents: &["CA5382", "CA5396", "S2092", "S3330"],
    cwe: &[1004, 614],
    summary: "A cookie that signs a user in is open to scripts or to plain HTTP.",
    why: "One injected script, or one request over HTTP, gives the session away.",
    fix: "Set `HttpOnly` and `Secure`.",
    bad: r#"void SignIn(HttpResponse response, string token) => response.Cookies.Append("auth_token", token);"#,
    good: r#"void SignIn(HttpResponse response, string token) => response.Cookies.Append("auth_token", token, new() { HttpOnly = true, Secure = true });"#,
    quiet: "a cookie whose name and value say nothing of signing in and are not encrypted, an antiforgery token, which scripts have to \
        read, an emptied cookie, and a setting under a condition. It is a note where only `Secure` is missing.",
    search: Search::Bodies { kinds: &[Kind::Assign, Kind::Init, Kind::Call, Kind::New], check },
};

fn check<'a>(code: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let Some(Setting { name, value, .. }) = code.as_setting() else { return issued(code, found) };
    let harm = match name {
        "HttpOnly" if value.is_literal("false") => "scripts can read",
        "SecurePolicy" if value.name() == "None" => "is sent over plain HTTP too",
        _ => return None,
    };
    code.ancestors()
        .find(|outer| matches!(outer.name(), "AddCookie" | "ConfigureApplicationCookie" | "AddSession"))
        .filter(|_| !code.is_conditional())?;
    let message = if name == "HttpOnly" {
        format!("With this, {harm} the sign-in cookie")
    } else {
        format!("With this, the sign-in cookie {harm}")
    };
    found.add(code, message, Verdict::fault());
    Some(())
}

fn issued<'a>(call: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let is_appended = call.name() == "Append" && call.receiver()?.name() == "Cookies";
    let name = call.argument(0).filter(|_| is_appended || call.name() == "HttpCookie")?;
    let set_later = || call.member().named("Value").find_map(|own| own.as_setting().or(own.parent()?.as_setting()));
    let value = call.argument(1).or_else(|| Some(set_later()?.value))?;
    let words =
        [name.constant_text().unwrap_or_default(), name.code(3), value.name().into(), value.origin().name().into()]
            .map(|own| words_of(&own))
            .concat();
    let has = |known: &str| words.iter().any(|word| is_one_of(known, word));
    // What the server seals for itself is of no use to a script.
    let is_sealed = value.origin().subtree().any(|own| own.is_named(Kind::Call, "Protect"));
    if !(is_sealed || has("token|jwt|session|auth|authentication|ticket"))
        || has("xsrf|csrf|antiforgery|request|download")
        || value.constant_text().is_some()
    {
        return None;
    }
    // Options from elsewhere may be right.
    let options = if is_appended { call.argument(2).map(Expr::origin) } else { Some(call) };
    let helper = options.and_then(|own| found.app.callees(own).first().copied());
    let is_known = options.is_none_or(|own| own.is(Kind::New)) || helper.is_some();
    let hides_it =
        |own: Expr<'a>| own.as_setting().is_some_and(|set| set.name == "HttpOnly" && !set.value.is_literal("false"));
    let has_a_policy = || {
        call.index
            .uses_named("HttpOnly")
            .any(|own| own.parent().and_then(Expr::as_setting).is_some_and(|set| set.value.name() == "Always"))
    };
    let setting_up = helper.unwrap_or(call.member());
    if is_known && !setting_up.subtree().any(hides_it) && !has_a_policy() {
        let message =
            format!("The cookie {} is issued without `HttpOnly`, so any script on the page can read it", name.quote());
        found.add(call, message, Verdict::fault());
    } else if is_known && !setting_up.mentions("Secure") && call.index.calls_named("UseCookiePolicy").next().is_none() {
        let message =
            format!("The cookie {} is issued without `Secure`, so it is sent over plain HTTP too", name.quote());
        found.add(call, message, Verdict::note());
    }
    Some(())
}
