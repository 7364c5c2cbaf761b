use crate::analysis::flow::TABLE;
use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict, flows};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;

pub const RULE: Rule = Rule {
    id: "xml-entities",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &["CA3075", "CA3009", "S2755"],
    cwe: &[611],
    summary: "XML is read with external entities switched on.",
    why: "A document can then name a file or an address, and have its content put into the result.",
    fix: "Leave `XmlResolver` unset, and `DtdProcessing` at `Prohibit`.",
    bad: r#"void Map(WebApplication app) => app.MapGet("/", (string xml) => new XmlDocument { XmlResolver = new XmlUrlResolver() }.LoadXml(xml));"#,
    good: r#"void Map(WebApplication app) => app.MapGet("/", (string xml) => new XmlDocument().LoadXml(xml));"#,
    quiet: "a reader with no resolver, which is the default since .NET Framework 4.5.2. It is a note where the XML is \
        not known to come from a request.",
    search: Search::Afar { kinds: &[Kind::Call, Kind::New], check },
};

fn check<'a>(sink: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    let xml = *TABLE.xml.sinks.values(sink).first()?;
    let resolves = |own: &Expr<'a>| {
        own.as_setting().is_some_and(|set| set.name == "XmlResolver" && set.value.origin().name() == "XmlUrlResolver")
    };
    let mut helpers = sink.arguments().flat_map(|own| found.app.callees(own.origin()).into_iter().chain(own.field()));
    let resolver =
        sink.member().subtree().find(resolves).or_else(|| helpers.find_map(|own| own.subtree().find(resolves)));
    if resolver.is_none() && !resolves_by_default(sink) {
        return None;
    }
    // A reader's settings have the last word on whether a DTD is read at all.
    let mut processing = sink.member().named("DtdProcessing").filter_map(Expr::setting_at).peekable();
    let reads_no_dtd =
        sink.name() == "Create" && processing.peek().is_some() && processing.all(|set| set.value.name() != "Parse");
    if reads_no_dtd {
        return None;
    }
    let verdict = match found.flow_to(xml, &TABLE.xml) {
        Some(flow) => flows::describe(&flow, "this XML reader", false, found.app),
        None => Verdict::note(),
    };
    let message = "This reads XML with external entities on, so a document can pull in local files";
    found.add(sink, message, resolver.into_iter().fold(verdict, |own, set| own.with(set, "the resolver is set here")));
    Some(())
}

/// .NET Framework gave these readers a resolver until version 4.5.2.
fn resolves_by_default(sink: Expr<'_>) -> bool {
    let is_old = |target: &String| {
        matches!(
            &**target,
            "v2.0" | "v3.0" | "v3.5" | "v4.0" | "v4.5" | "v4.5.1" | "net35" | "net40" | "net45" | "net451"
        )
    };
    let member = sink.member();
    sink.name() != "Create"
        && sink.index.project_of(sink.file()).is_some_and(|own| own.targets.iter().any(is_old))
        && !["XmlResolver", "DtdProcessing", "XmlReader"].iter().any(|name| member.named(name).any(|own| own != member))
}
