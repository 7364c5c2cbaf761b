//! Every rule against its fixture and its own examples, and the ways to switch a rule off.

use std::path::Path;

use crate::support::*;

fn rule_ids(repo: &Repo) -> Vec<String> {
    repo.run(&["rules"]).exits(0).stdout.lines().map(|line| line.split(' ').next().unwrap().into()).collect()
}

fn lines_of(rule: &str, code: &str) -> Vec<u64> {
    let report = Repo::with(&[("Code.cs", code)]).analyze(&[]);
    assert_eq!(report["files"][0]["notes"], json!([]), "{rule}");
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["rule"] == rule).map(|finding| finding["line"].as_u64().unwrap()).collect()
}

#[test]
fn each_rule_fires_on_the_marked_lines_of_its_fixture_and_on_no_other() {
    let mut wrong = Vec::new();
    for rule in rule_ids(&Repo::with(&[])) {
        let code = std::fs::read_to_string(Path::new("tests/fixtures/rules").join(&rule).with_extension("cs")).unwrap();
        let marked: Vec<u64> =
            (1..).zip(code.lines()).filter(|(_, line)| line.ends_with("// fires")).map(|(number, _)| number).collect();
        let found = lines_of(&rule, &code);
        if marked.is_empty() || found != marked {
            wrong.push(format!("{rule}: marked {marked:?}, found {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// A fixture cannot hold this case, as its marker would be the comment that explains the line.
#[test]
fn one_property_copied_from_the_wrong_object_is_a_self_assignment() {
    let code = "class A { void Copy(Box to, Box from) { to.Size = from.Size; to.Name = to.Name; } }";
    assert_eq!(lines_of("self-assignment", code), [1]);
}

#[test]
fn the_examples_in_each_rules_page_are_true_and_the_docs_hold_that_page() {
    let repo = Repo::with(&[]);
    let mut pages = Vec::new();
    for rule in rule_ids(&repo) {
        let page = repo.run(&["rules", &rule]).exits(0).stdout;
        let examples = page
            .split("```csharp")
            .skip(1)
            .map(|block| format!("class C {{ {} }}", block.split("```").next().unwrap()));
        assert_eq!(examples.map(|code| lines_of(&rule, &code).len()).collect::<Vec<_>>(), [1, 0], "{rule}");
        pages.push(page);
    }
    let introduction = "# Rules\n\n`sterling rules ID` prints any of these. [Analysis](analysis.md) says how to change or silence one.\n\n";
    assert_current("docs/rules.md", &(introduction.to_owned() + &pages.join("\n")));
    has(&repo.run(&["rules", "ca2200"]).stdout, "## rethrow-loses-stack");
    repo.run(&["rules", "no-such"]).exits(2).says("there is no rule `no-such`");
}

#[test]
fn what_the_code_says_is_honoured_and_counted() {
    let code = r#"
namespace Shop;
class A
{
#pragma warning disable VSTHRD100, CS0168 // an old interface
    async void Pragma() { }
#pragma warning restore VSTHRD100
    async void Restored() { }
    [SuppressMessage("Major Bug", "S3168:Return a task")]
    async void Attribute() { }
    [SuppressMessage("Usage", "CA2200")]
    async void OtherId() { }
    // sterling-ignore async-void: nobody waits
    async void Above() { }
    async void Beside() { } // sterling-ignore async-void
    async void After() { }
    async void Sonar() { } // NOSONAR
    async void Global() { }
    string text = "// sterling-ignore async-void";
    async void AfterText() { }
#pragma warning disable
    async void All() { }
}"#;
    let global = r#"[assembly: SuppressMessage("", "async-void", Scope = "member", Target = "~M:Shop.A.Global")]"#;
    let repo = Repo::with(&[("A.cs", code), ("GlobalSuppressions.cs", global)]);
    assert_eq!(
        rows(&repo.analyze(&[])["findings"], &["symbol"]),
        ["A.Restored", "A.OtherId", "A.After", "A.AfterText"]
    );
    has(&repo.run(&["analyze"]).stdout, "7 findings suppressed");
}

#[test]
fn editorconfig_and_sterling_toml_set_severities_excludes_and_thresholds() {
    let code = "class A { async void M() { try { } catch { } } }";
    let repo = Repo::with(&[
        (
            ".editorconfig",
            "root = true\nnot a setting\n[*.cs]\ndotnet_diagnostic.VSTHRD100.severity = error # strict\n",
        ),
        ("App/Old/.editorconfig", "[*.cs]\ndotnet_diagnostic.vsthrd100.severity = none"),
        ("sterling.toml", "exclude = [\"App/Vendor\"]\n[rules]\nempty-catch = \"info\"\n[thresholds]\nlines = 0"),
        ("App/New.cs", code),
        ("App/Old/Old.cs", code),
        ("App/Vendor/Lib.cs", code),
    ]);
    repo.commit("All");
    let report = repo.analyze(&["App"]);
    assert_eq!(
        rows(&report["findings"], &["file", "rule", "severity"]),
        ["New.cs async-void error", "New.cs empty-catch info", "Old/Old.cs empty-catch info"]
    );
    assert_eq!(rows(&report["dropped"], &["file", "reason"]), ["Old/Old.cs suppressed by .editorconfig"]);
    assert_eq!(rows(&report["files"], &["path", "grade"]), ["New.cs C", "Old/Old.cs B"]);

    repo.write("sterling.toml", "[rules]\nempty-cach = \"off\"");
    repo.run(&["analyze"]).exits(2).says("there is no rule `empty-cach`");
    repo.write("sterling.toml", "[thresholds]\ncomplexty = 3");
    repo.run(&["analyze"]).exits(2).says("line 2: unknown field `complexty`");
}

#[test]
fn a_credential_is_masked_in_every_output_and_in_all_that_the_model_gets() {
    let code =
        "class A { string Load(HttpClient http) => http.GetStringAsync(\"http://shop:Wint3r-0ak@db/\").Result; }";
    let repo = Repo::with(&[("A.cs", code), ("README.md", "Use `Server=db;Password=Wint3r-0ak;`")]);
    let look = vec![
        call("read_file", json!({"path": "A.cs"})),
        call("read_file", json!({"path": "README.md"})),
        call("analyze_file", json!({"paths": ["A.cs"]})),
        call("list_files", json!({"contains": "Wint3r"})),
    ];
    let server = Server::scripted([Step::Calls(look), finish(&[])]);
    let ran = repo.review(&server, &["--also", "text=-"]).exits(0);
    has(&ran.stdout, "hard-coded-credential");
    let results = server.posts()[1].results().join("\n");
    has(&results, "Password=[masked];");
    has(&results, "Nothing matches");
    for text in [results, ran.stdout, repo.read("QUALITY.md")] {
        lacks(&text, "Wint3r");
    }
}
