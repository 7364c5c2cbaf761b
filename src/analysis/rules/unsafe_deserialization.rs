use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::semantics::Kind;

pub const RULE: Rule = Rule {
    id: "unsafe-deserialization",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &["CA2300", "CA2326", "S5773", "SYSLIB0011"],
    cwe: &[502],
    summary: "The data chooses which types are created.",
    why: "With `BinaryFormatter`, its relatives, or Json.NET's `TypeNameHandling`, whoever can write the data can \
        run code in the process.",
    fix: "Use `System.Text.Json`, leave `TypeNameHandling` at `None`, or set a binder that allows only your own types.",
    bad: "object Load(Stream data) => new BinaryFormatter().Deserialize(data);",
    good: "Order Load(Stream data) => JsonSerializer.Deserialize<Order>(data);",
    quiet: "serializing, `TypeNameHandling.None`, settings that also set a binder or that clone an object, and test code. \
        It is a note unless it sets up MVC, or is a formatter on a request's path.",
    search: Search::Syntax { kinds: &["invocation_expression", "assignment_expression"], check, confirm },
};

const FORMATTERS: [&str; 5] =
    ["BinaryFormatter", "SoapFormatter", "NetDataContractSerializer", "LosFormatter", "ObjectStateFormatter"];

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let has_binder = || node.member().subtree().any(|name| name.is("identifier") && name.text().ends_with("Binder"));
    if let Some(call) = node.as_call() {
        call.receiver.filter(|_| matches!(call.name, "Deserialize" | "UnsafeDeserialize" | "ReadObject"))?;
        let message = "This formatter creates whatever types the data names, so crafted data can run code";
        check.report(node, call.name_node, message);
        return Some(());
    }
    let value = node.field("right")?;
    let (owner, setting) = value.as_access()?;
    let clones = ["Clone", "DeepCopy"].iter().any(|word| node.member().field_text("name").ends_with(word));
    if owner.simple_name() == "TypeNameHandling" && setting.text() != "None" && !has_binder() && !clones {
        let message = format!(
            "`TypeNameHandling.{}` lets the JSON name the types to create, so crafted data can run code",
            setting.text()
        );
        check.report(node, value, message);
    }
    Some(())
}

fn confirm<'a>(used: Expr<'a>, found: &mut Found<'a>) -> Option<Verdict> {
    let is_a_formatter =
        || used.receiver().is_some_and(|own| own.origin().has_type(|own| own.is_framework(&FORMATTERS)));
    let settings = used.of_kind(Kind::New);
    let uses = settings.and_then(Expr::parent).filter(|own| own.is(Kind::Variable)).map(|own| own.uses().collect());
    let only_writes = |uses: Vec<Expr<'a>>| {
        uses.iter().all(|own| own.passed_to().is_some_and(|call| call.name().starts_with("Serialize")))
    };
    if uses.or(settings.map(|own| vec![own])).is_some_and(only_writes)
        || used.is_test()
        || (used.is(Kind::Call) && !is_a_formatter())
    {
        return None;
    }
    let sets_up_mvc = used.ancestors().any(|outer| matches!(outer.name(), "AddNewtonsoftJson" | "AddJsonOptions"));
    Some(Verdict::fault_if(sets_up_mvc || used.is(Kind::Call) && found.app.request_path(used, 2).is_some()))
}
