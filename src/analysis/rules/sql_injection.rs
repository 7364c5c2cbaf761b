use super::{Check, Node, Rule, Severity};
use crate::analysis::infer::Typed;

pub const RULE: Rule = Rule {
    id: "sql-injection",
    severity: Severity::Error,
    equivalents: &["CA2100", "S2077", "S3649", "EF1002", "CA3001"],
    summary: "A string from outside is pasted into SQL as a value.",
    why: "Whoever controls the string controls the statement, and an honest apostrophe breaks it.",
    fix: "Pass the value as a parameter, or use Entity Framework's `FromSql`, which does.",
    bad: r#"void Find(SqlCommand sql, string name) { sql.CommandText = $"SELECT * FROM Users WHERE Name = '{name}'"; }"#,
    good: r#"void Find(SqlCommand sql, string name) { sql.CommandText = "SELECT * FROM Users WHERE Name = @name"; }"#,
    quiet: "constants, enums, numbers and other types that cannot hold SQL; values from `IOptions`; names of tables \
        and columns, which cannot be parameters; values that pass through a call, which may escape them; `FromSql` \
        and the `…Interpolated` methods; and test code.",
    kinds: &["invocation_expression", "object_creation_expression", "assignment_expression"],
    check,
};

const METHODS: [&str; 18] = [
    "FromSqlRaw",
    "ExecuteSqlRaw",
    "SqlQueryRaw",
    "ExecuteSqlCommand",
    "CreateSQLQuery",
    "Query",
    "QueryFirst",
    "QueryFirstOrDefault",
    "QuerySingle",
    "QuerySingleOrDefault",
    "QueryMultiple",
    "Execute",
    "ExecuteScalar",
    "ExecuteReader",
    "ExecuteNonQuery",
    "ExecuteQuery",
    "ExecuteCommand",
    "PrepareStatement",
];

enum Piece<'a> {
    Text(&'a str),
    Hole(Node<'a>),
}

fn check<'a>(node: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let sql = match node.kind() {
        "assignment_expression" => node
            .field("right")
            .filter(|_| node.field("left").is_some_and(|left| left.simple_name() == "CommandText"))?,
        "object_creation_expression" => {
            let created = node.field("type")?.simple_name();
            node.arguments().next().filter(|_| created.ends_with("Command") || created.ends_with("DataAdapter"))?
        }
        _ => {
            node.as_call().filter(|call| METHODS.contains(&call.name.trim_end_matches("Async")))?.arguments().next()?
        }
    };
    let pieces = pieces_of(last_assigned(sql).or_else(|| check.locals.initial_value(sql)).unwrap_or(sql));
    let Some(Piece::Text(start)) = pieces.first() else { return None };
    let verb = start.split_whitespace().next()?.to_ascii_uppercase();
    if !["SELECT", "INSERT", "UPDATE", "DELETE", "EXEC", "EXECUTE", "WITH", "MERGE"].contains(&verb.as_str()) {
        return None;
    }

    let (mut before, mut suspects) = (String::new(), Vec::new());
    for piece in pieces {
        match piece {
            Piece::Text(text) => before += text,
            Piece::Hole(hole) => {
                let is_quoted = before.matches('\'').count() % 2 == 1;
                let is_value = is_quoted || before.trim_end().ends_with(['=', '<', '>']);
                let hole = hole.bare();
                let is_computed = check.locals.initial_value(hole).is_some_and(|value| {
                    value.is("string_literal") || value.is("conditional_expression") || value.as_call().is_some()
                });
                let name = hole.simple_name().to_ascii_lowercase();
                let names_a_table =
                    ["table", "column", "schema"].iter().any(|word| name.trim_end_matches("name").ends_with(word));
                let is_configured = hole.text().to_ascii_lowercase().contains("options.value.");
                if is_value && !is_computed && !name.is_empty() && !names_a_table && !is_configured {
                    suspects.push((check.type_of(hole), is_quoted));
                }
                before += "x";
            }
        }
    }
    let message = "A string is pasted into this SQL statement, so its content can change what the statement does";
    check.report(sql, sql, message).only_if(move |lookup| {
        let may_hold_sql = |(typed, is_quoted): &(Typed, bool)| {
            !lookup.is_constant(typed)
                && lookup.type_of(typed).map_or(*is_quoted, |resolved| resolved.name() == "string")
        };
        !lookup.is_test() && suspects.iter().any(may_hold_sql)
    });
    Some(())
}

/// One variable often holds several statements in turn.
fn last_assigned(variable: Node<'_>) -> Option<Node<'_>> {
    let assigns = |node: &Node<'_>| {
        node.is("assignment_expression")
            && node.field_text("operator") == "="
            && node.field_text("left") == variable.text()
    };
    variable.of_kind("identifier")?.preceding_in(variable.member()).find(assigns)?.field("right")
}

/// An interpolated, concatenated or formatted string, in order.
fn pieces_of(whole: Node<'_>) -> Vec<Piece<'_>> {
    if let Some(call) = whole.as_call().filter(|call| call.name == "Format") {
        let arguments: Vec<Node<'_>> = call.arguments().skip_while(|argument| !argument.is("string_literal")).collect();
        let mut parts = arguments.first().and_then(|format| format.string_content()).unwrap_or_default().split('{');
        let mut pieces = vec![Piece::Text(parts.next().unwrap_or_default())];
        for (position, text) in parts.filter_map(|part| part.split_once('}')) {
            pieces.extend(
                position
                    .parse::<usize>()
                    .ok()
                    .and_then(|position| arguments.get(position + 1))
                    .map(|hole| Piece::Hole(*hole)),
            );
            pieces.push(Piece::Text(text));
        }
        return pieces;
    }
    let is_joint = |node: Node<'_>| {
        matches!(node.kind(), "interpolated_string_expression" | "interpolation")
            || (node.is("binary_expression") && node.field_text("operator") == "+")
    };
    if !is_joint(whole) {
        return Vec::new();
    }
    let parts = whole
        .descendants_except(|node| !is_joint(node))
        .filter(|node| !is_joint(*node) && !node.kind().starts_with("interpolation") && node.is_named());
    parts
        .map(|node| match node.kind() {
            "string_content" | "escape_sequence" => Piece::Text(node.text()),
            _ => node.string_content().map_or(Piece::Hole(node), Piece::Text),
        })
        .collect()
}
