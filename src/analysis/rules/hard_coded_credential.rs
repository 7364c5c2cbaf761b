use super::{Check, Expr, Found, Node, Rule, Search, Severity, Shipped, Verdict};
use crate::analysis::secrets::{Telling, is_label};

pub const RULE: Rule = Rule {
    id: "hard-coded-credential",
    severity: Severity::Error,
    once_shipped: Shipped::Stands,
    equivalents: &["S2068", "S6418"],
    cwe: &[798],
    summary: "A password, key or token is written in the source or in a settings file.",
    why: "Everyone who can read the repository or the binary has it, and it stays in the history. Sterling masks \
        it in every report, and in all that it sends to a model.",
    fix: "Revoke it, and read its replacement from configuration or a secret store.",
    bad: r#"const string Database = "Server=db;User=shop;Password=Wint3r-0ak!";"#,
    good: r#"string Database(IConfiguration settings) => settings.GetConnectionString("Shop");"#,
    quiet: "placeholders and samples, values that are words (names of settings, headers and routes), a value that \
        repeats its name, licence keys, sample data, a design-time database on localhost, comments, tests and \
        migrations; error codes, routes, messages and ids under a name such as `InvalidPassword`. In settings files: \
        references to variables, encrypted values, keys that are public or belong to an emulator, and passwords for this \
        machine or for a container in development; keys in the settings of tests and samples, in the source of a desktop or \
        mobile program, and in a connection string in source that names this machine, are notes. These are still masked. A key that is known only by its name, \
        outside the settings for production, is an error where it is new, and a note once it has shipped. \
        In a whole application, so is one in any settings, a password alone in the source, and a connection string \
        that names no host on the internet.",
    search: Search::Syntax { kinds: &["compilation_unit"], check, confirm },
};

const SHORTEST_KEY: usize = 20;

fn check<'a>(file: Node<'a>, check: &mut Check<'a>) -> Option<()> {
    let mut literals =
        file.subtree().filter(|node| matches!(node.kind(), "string_literal" | "string_content")).peekable();
    for secret in check.secrets.iter().filter(|secret| secret.is_credible) {
        while literals.next_if(|literal| literal.range().end <= secret.range.start).is_some() {}
        let line = file.tree.line_range(file.tree.line_at(secret.range.start));
        let before = &file.tree.text[line.start..secret.range.start.max(line.start)];
        let literal = *literals.peek()?;
        let is_named_only =
            secret.kind == "credential" && is_label(name_in(before), &file.tree.text[secret.range.clone()]);
        if literal.range().start <= secret.range.start && !is_named_only && !is_no_secret(before, literal) {
            let message = format!("This {} is written in the source", secret.kind);
            let is_known_by_its_name =
                secret.kind == "credential" && Telling::of(name_in(before)) != Some(Telling::Password);
            check
                .report_range(literal, secret.range.clone(), secret.range.clone(), message)
                .only_if_new(is_known_by_its_name);
        }
    }
    Some(())
}

fn confirm<'a>(literal: Expr<'a>, found: &mut Found<'a>) -> Option<Verdict> {
    // A program on its user's device has no place to hide its key from that user.
    let is_handed_out = literal.index.project_of(literal.file()).is_some_and(|own| own.is_native_client);
    let is_for_this_machine = ["localhost", "127.0.0.1"].iter().any(|host| literal.name().contains(host));
    // A host of one word is a container's, or on a developer's network.
    let is_a_default = literal.name().contains([';', '@']) && !literal.name().contains('.');
    // A password with no address beside it is mostly a first one, which the user is to change. A service's key is longer.
    let is_a_first_one = !literal.name().contains([';', '/']) && literal.name().len() < SHORTEST_KEY;
    let verdict = match is_handed_out || is_for_this_machine {
        true => Verdict::note(),
        false if is_a_default || is_a_first_one => Verdict::fault_until_shipped(found.app),
        false => Verdict::fault(),
    };
    (!literal.runs_once()).then(|| verdict.even_if_unused())
}

/// The last name before a literal, leaving out a property's accessors.
fn name_in(before: &str) -> &str {
    let mut names = before.rsplit(|character: char| !character.is_alphanumeric() && character != '_');
    names.find(|name| !["", "get", "set", "init", "private"].contains(name)).unwrap_or_default()
}

/// A licence, an assembly's public key, sample data, or the throwaway database that Entity Framework's tools connect to.
fn is_no_secret(before: &str, literal: Node<'_>) -> bool {
    let owner = literal.owner();
    let bases = owner.and_then(|owner| owner.child("base_list"));
    let declared = literal.ancestors().find(|outer| outer.is("variable_declarator"));
    let name = declared.map_or("", |declarator| declarator.field_text("name"));
    before.contains("License")
        || before.to_ascii_lowercase().contains("publickeytoken")
        || ["Sample", "Dummy", "Fake"].iter().any(|word| name.starts_with(word))
        || owner
            .is_some_and(|owner| ["SampleData", "DemoData"].iter().any(|word| owner.field_text("name").contains(word)))
        || (["localhost", "(local)"].iter().any(|host| before.contains(host))
            && bases.is_some_and(|bases| bases.mentions("IDesignTimeDbContextFactory")))
}
