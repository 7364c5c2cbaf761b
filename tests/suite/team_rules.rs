//! A team's rules reach the model whole, or a notice says which did not.

use crate::support::*;

fn told(files: &[(&str, &str)], window: u64) -> (String, Value) {
    let (repo, server) = (Repo::branched(files), Server::model(window, |_| finish(&[])));
    repo.write("Cart.cs", CART);
    let notices = repo.pr_with(&server, &[]).exits(0).json()["notices"].clone();
    (server.posts()[0].text(), notices)
}

#[test]
fn two_projects_of_one_name_are_described_once() {
    let project = "<Project><PropertyGroup><TargetFramework>net8.0</TargetFramework></PropertyGroup></Project>";
    let (repo, server) =
        (Repo::branched(&[("A/Shop.csproj", project), ("B/Shop.csproj", project)]), Server::scripted([finish(&[])]));
    repo.write("A/Cart.cs", CART);
    repo.write("B/Till.cs", "class Till { }");
    repo.pr_with(&server, &[]).exits(0);
    assert_eq!(server.posts()[0].text().matches("Project Shop: net8.0").count(), 1);
}

#[test]
fn rules_arrive_whole_in_any_form_and_language() {
    let long = "Keep each amount a decimal until it is shown. ".repeat(20) + "Then round it once.";
    let agents = format!(
        "# Rules\n\n- 金额必须使用十进制类型。\n\nNever use these:\n\n- DateTime.Now\n- Guid.NewGuid\n\n## No SQL in views\n\n\
         | Layer | May call |\n|---|---|\n| Web | Application |\n\n```\nResult<T> instead of throwing\n```\n\n{long}\n"
    );
    let guidance = format!("[[guidance]]\ntext = \"{}\"\n", long.replace("once", "twice"));
    let files = [
        ("AGENTS.md", &*agents),
        ("sterling.toml", &guidance),
        ("CONTRIBUTING.md", "Beträge niemals als double speichern.\n"),
    ];
    let (prompt, notices) = told(&files, 128_000);
    for rule in [
        "AGENTS.md:3: 金额必须使用十进制类型。",
        "Never use these: DateTime.Now; Guid.NewGuid",
        "No SQL in views",
        "Web | Application",
        "Result<T> instead of throwing",
        "Then round it once.",
        "Then round it twice.",
        "Beträge niemals",
    ] {
        has(&prompt, rule);
    }
    assert_eq!(notices, json!([]));
}

#[test]
fn those_that_do_not_fit_are_named() {
    let agents = format!("- Never block.\n- {}\n- Always log.\n", "Keep it short. ".repeat(200));
    let (prompt, notices) = told(&[("AGENTS.md", &agents)], 8_192);
    has(&prompt, "Never block.\n- AGENTS.md:3: Always log.");
    lacks(&prompt, "Keep it short");
    assert_eq!(notices, json!(["There was no room to tell the model 1 statement of the team's rules: AGENTS.md:2."]));
}

#[test]
fn of_a_page_for_contributors_only_the_sections_about_code_are_told() {
    let page = "# Contributing\n\nYou should be kind to the others.\n\n## Code of conduct\n\nNever shout at the team.\n\n\
        ## Coding style\n\n### Money\n\nNever round the totals.\n\n## Setting up\n\nAlways trust the certificate.\n";
    let (prompt, _) = told(&[("CONTRIBUTING.md", page)], 128_000);
    has(&prompt, "CONTRIBUTING.md:13: Never round the totals.");
    for other in ["be kind", "Never shout", "Always trust"] {
        lacks(&prompt, other);
    }
}
