use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::semantics::Kind;

pub const RULE: Rule = Rule {
    id: "certificate-check-off",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &["CA5359", "S4830", "MA0039"],
    cwe: &[295],
    summary: "Every TLS certificate is accepted.",
    why: "Anyone on the network path can pose as the server, and read or change the traffic.",
    fix: "Remove the callback, and trust the server's certificate authority instead.",
    bad: "void Set(HttpClientHandler handler) => handler.ServerCertificateCustomValidationCallback = (_, _, _, _) => true;",
    good: "void Set(HttpClientHandler handler) => handler.ServerCertificateCustomValidationCallback = (_, _, _, errors) => errors == 0;",
    quiet: "a callback with a real condition, one that is set only under an `if` or an `#if`, and test code. It is a \
        note in a member such as `SkipCertificateValidation`, and for a client that is named for loopback. For a \
        single client it is an error where it is new, and a note once it has shipped. In a whole application, so it is \
        for the whole process.",
    search: Search::Syntax { kinds: &["assignment_expression", "object_creation_expression"], check, confirm },
};

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let is_the_callback = |name: &str| name.contains("Certificate") && name.ends_with("ValidationCallback");
    let at = match node.field("type") {
        Some(created) => Some(created).filter(|own| own.simple_name() == "SslStream")?,
        None => node.field("left").filter(|left| is_the_callback(left.simple_name()))?,
    };
    check.report(node, at, "This accepts every TLS certificate, so anyone on the network path can pose as the server");
    Some(())
}

fn confirm<'a>(setting: Expr<'a>, found: &mut Found<'a>) -> Option<Verdict> {
    let given = if setting.is(Kind::New) { setting.argument(2) } else { setting.last_child() }?.origin();
    let callback = given.of_kind(Kind::New).and_then(|delegate| delegate.argument(0)).unwrap_or(given);
    let function = callback.of_kind(Kind::Lambda).or_else(|| callback.method_group());
    let always_agrees = |own: Expr<'a>| {
        own.results().next().is_some()
            && own.results().all(|result| result.is_literal("true"))
            && !own.own_code().any(|own| own.is(Kind::Throw))
    };
    let accepts_all = function.map_or(callback.name() == "DangerousAcceptAnyServerCertificateValidator", always_agrees);
    if !accepts_all
        || setting.is_test()
        || setting.is_conditional()
        || setting.name() == "-="
        || !setting.guards().is_empty()
    {
        return None;
    }
    let whole = setting.ancestors().filter(|outer| outer.statement() == Some(*outer) && !outer.is(Kind::Block)).last();
    let is_local = whole.unwrap_or(setting).subtree().any(|own| own.name().contains("Loopback"));
    // One for the whole process is seldom meant, and one for a single client often is.
    let is_global = setting.mentions("ServicePointManager");
    Some(match is_local || is_named_for_it(setting.member().name()) {
        true => Verdict::note(),
        false if is_global => Verdict::fault_until_shipped(found.app),
        false => Verdict::fault_if_new(),
    })
}

/// Whoever calls `SkipCertificateValidation` has asked for this.
fn is_named_for_it(member: &str) -> bool {
    member.contains("Cert") && ["Skip", "Ignore"].iter().any(|verb| member.starts_with(verb))
}
