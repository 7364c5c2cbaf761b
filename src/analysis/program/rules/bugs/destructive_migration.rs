use std::collections::BTreeMap;

use crate::analysis::rules::{Found, Rule, Search, Shipped, Verdict};
use crate::analysis::semantics::{Expr, Kind};
use crate::finding::Severity;
use crate::text::folder_of;

pub const RULE: Rule = Rule {
    id: "destructive-migration",
    severity: Severity::Warning,
    once_shipped: Shipped::Stands,
    equivalents: &[],
    cwe: &[],
    summary: "A migration drops a column or a table with its data.",
    why: "When a property is renamed or retyped, the scaffolder drops the old column and adds an empty one, and the \
        values are lost when it is deployed.",
    fix: "Use `RenameColumn` or `RenameTable`, or copy the values with `Sql` before the drop.",
    bad: r#"void Up(MigrationBuilder db) { db.DropColumn("Name", "Users"); db.AddColumn<string>("FullName", "Users"); }"#,
    good: r#"void Up(MigrationBuilder db) { db.RenameColumn("Name", "Users", "FullName"); }"#,
    quiet: "`Down`, a drop after `Sql` that names what is dropped, and migrations that are not the newest of their \
        folder or of a change, which have been applied. It is a note unless it is new, and adds a column in its place. \
        The columns of one table make one finding. SQL that deletes and a column that is made smaller are notes too.",
    search: Search::Bodies { kinds: &[Kind::Function], check },
};

fn check<'a>(up: Expr<'a>, found: &mut Found<'a>) -> Option<()> {
    (up.name() == "Up").then_some(())?;
    let builder = up.parameters().next().filter(|own| own.has_type(|own| own.name == "MigrationBuilder"));
    // Entity Framework 6 has the same steps as methods of the migration, with the table before the name.
    (builder.is_some() || up.own_type()?.extends(|name| name == "DbMigration")).then_some(())?;
    let (name_at, table_at) = if builder.is_some() { (0, 1) } else { (1, 0) };
    let is_later = |other: &&std::sync::Arc<crate::analysis::FileFacts>| {
        other.traits.is_migration && folder_of(&other.path) == folder_of(&up.facts().path)
    };
    if up.index.files[up.file() + 1..].iter().take(4).any(|other| is_later(&other)) && !up.facts().traits.is_newcomer {
        return None;
    }
    let is_a_step = |own: &Expr<'a>| own.is(Kind::Call) && own.receiver().and_then(Expr::declaration) == builder;
    let steps: Vec<Expr<'a>> = up.subtree().filter(is_a_step).take(1_000).collect();
    let text = |step: Expr<'a>, name: &str, position: usize| {
        step.given(name).or(step.argument(position)).and_then(Expr::constant_text)
    };
    let first_sql = steps.iter().position(|step| step.name() == "Sql");
    let (before_sql, from_sql) = steps.split_at(first_sql.unwrap_or(steps.len()));
    if let Some(&sql) = from_sql.first() {
        let statement = text(sql, "sql", 0).unwrap_or_default().trim_start().to_ascii_uppercase();
        if ["DELETE ", "TRUNCATE ", "DROP TABLE "].iter().any(|verb| statement.starts_with(verb)) {
            found.add(sql, "This deletes rows for good, and nothing copies them first", Verdict::note());
        }
    }
    for narrowed in before_sql.iter().copied().filter(|step| is_narrowed(*step)) {
        let column = text(narrowed, "name", 0).unwrap_or_default();
        let message =
            format!("This makes the column `{column}` smaller, so longer values are cut or stop the migration");
        found.add(narrowed, message, Verdict::note());
    }
    // SQL that names what is dropped may have copied it, and so may SQL that cannot be read.
    let may_be_copied = |drop: Expr<'a>| {
        let name = text(drop, "name", name_at).or_else(|| text(drop, "name", 0)).unwrap_or_default();
        let name = name.trim_start_matches("dbo.").to_lowercase();
        let mut earlier = steps.iter().filter(|step| step.name().starts_with("Sql") && step.precedes(drop));
        let copies_it = |sql: String| {
            let sql = sql.to_lowercase();
            let only_deletes =
                sql.trim_start().starts_with("delete ") && !sql.contains("into") && !sql.contains("update");
            (sql.contains(&name) || sql.contains('*')) && !only_deletes
        };
        earlier.any(|sql| sql.name() != "Sql" || text(*sql, "sql", 0).is_none_or(copies_it))
    };
    let dropped =
        |kind: &'static str| steps.iter().copied().filter(move |own| own.name() == kind && !may_be_copied(*own));
    for (drop, table) in dropped("DropTable").filter_map(|own| Some((own, text(own, "name", 0)?))) {
        let message = format!("This drops the table `{table}` with its data, and nothing copies that first");
        found.add(drop, message, Verdict::note());
    }
    // One finding does for a table, whose owned types alone may have dozens of columns.
    let mut by_table: BTreeMap<String, Vec<Expr<'a>>> = BTreeMap::new();
    for drop in dropped("DropColumn") {
        if let Some(table) = text(drop, "name", name_at).and(text(drop, "table", table_at)) {
            by_table.entry(table).or_default().push(drop);
        }
    }
    for (table, drops) in by_table {
        let is_added =
            |own: &&Expr<'a>| own.name() == "AddColumn" && text(**own, "table", table_at).as_ref() == Some(&table);
        let verdict = steps
            .iter()
            .find(is_added)
            .map_or(Verdict::note(), |added| Verdict::fault_if_new().with(*added, "an empty column is added here"));
        let verdict = drops[1..].iter().fold(verdict, |verdict, other| verdict.with(*other, "this is dropped too"));
        let others = match drops.len() - 1 {
            0 => " with its data".to_owned(),
            more => format!(" and {more} more of that table with their data"),
        };
        let column = text(drops[0], "name", name_at)?;
        found.add(
            drops[0],
            format!("This drops the column `{table}.{column}`{others}, and nothing copies that first"),
            verdict,
        );
    }
    Some(())
}

fn is_narrowed(step: Expr<'_>) -> bool {
    let size = |name: &str| step.given(name)?.name().parse::<u32>().ok();
    let shrinks = |(new, old)| size(new).zip(size(old)).is_some_and(|(new, old)| new < old);
    step.name() == "AlterColumn" && [("maxLength", "oldMaxLength"), ("scale", "oldScale")].into_iter().any(shrinks)
}
