use super::{Check, Node, Rule, Severity};

pub const RULE: Rule = Rule {
    id: "unsafe-deserialization",
    severity: Severity::Warning,
    equivalents: &["CA2300", "CA2326", "S5773", "SYSLIB0011"],
    summary: "The data chooses which types are created.",
    why: "With `BinaryFormatter`, its relatives, or Json.NET's `TypeNameHandling`, whoever can write the data can \
        run code in the process.",
    fix: "Use `System.Text.Json`, leave `TypeNameHandling` at `None`, or set a binder that allows only your own types.",
    bad: "object Load(Stream data) => new BinaryFormatter().Deserialize(data);",
    good: "Order Load(Stream data) => JsonSerializer.Deserialize<Order>(data);",
    quiet: "serializing, `TypeNameHandling.None`, settings that also set a binder or that clone an object, and test code.",
    kinds: &["invocation_expression", "assignment_expression"],
    check,
};

const FORMATTERS: [&str; 5] =
    ["BinaryFormatter", "SoapFormatter", "NetDataContractSerializer", "LosFormatter", "ObjectStateFormatter"];

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let has_binder = || node.member().subtree().any(|name| name.is("identifier") && name.text().ends_with("Binder"));
    if let Some(call) = node.as_call() {
        let formatter =
            call.receiver.filter(|_| matches!(call.name, "Deserialize" | "UnsafeDeserialize" | "ReadObject"))?;
        let typed = check.type_of(check.locals.initial_value(formatter).unwrap_or(formatter));
        check
            .report(
                node,
                call.name_node,
                "This formatter creates whatever types the data names, so crafted data can run code",
            )
            .only_if(move |lookup| {
                !lookup.is_test()
                    && lookup.type_of(&typed).is_some_and(|formatter| lookup.is_framework(&formatter, &FORMATTERS))
            });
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
        check.report(node, value, message).only_if(|lookup| !lookup.is_test());
    }
    Some(())
}
