//! Diffs that have tripped other tools. Each is read from git, and from its text.

use crate::support::*;

/// Commits what is in the work tree, and returns the report that both ways of reading it give.
fn reviewed(repo: &Repo) -> Value {
    repo.commit("Change");
    let diff = repo.outside("change.diff");
    repo.git(&["diff", "--text", "--output", &diff, "main", "topic"]);
    let [from_git, from_text] = [["--base", "main"], ["--diff", &diff]].map(|source| repo.pr(&source).exits(0).json());
    assert_eq!(
        (&from_git["findings"], &from_git["change"]["files"]),
        (&from_text["findings"], &from_text["change"]["files"])
    );
    from_git
}

fn added(report: &Value) -> Vec<String> {
    rows(&report["change"]["files"], &["path", "status", "added_lines"])
}

#[test]
fn names_with_accents_spaces_and_a_b_folder_are_read_whole() {
    let names = ["a b/c.cs", "Café au lait.cs", "Plain name.cs"];
    let repo = Repo::branched(&names.map(|name| (name, "public class A\n{\n}\n")));
    names.iter().for_each(|name| repo.write(name, class("A", BLOCKS)));
    assert_eq!(
        rows(&reviewed(&repo)["findings"], &["file", "line"]),
        ["Café au lait.cs 3", "Plain name.cs 3", "a b/c.cs 3"]
    );
}

#[test]
fn a_pure_rename_changes_no_line() {
    let repo = Repo::branched(&[("Cart.cs", CART)]);
    repo.git(&["mv", "Cart.cs", "Panier é.cs"]);
    let report = reviewed(&repo);
    assert_eq!(added(&report), ["Panier é.cs renamed []"]);
    assert_eq!(report["findings"], json!([]));
}

#[test]
fn a_missing_final_newline_advances_no_counter() {
    let repo = Repo::branched(&[("A.cs", "class A { }\nclass B { }")]);
    repo.write("A.cs", "class A { }\nclass B { int x; }\nclass C { void Run(Task work) => work.Wait(); }");
    assert_eq!(added(&reviewed(&repo)), ["A.cs modified [[2,3]]"]);

    repo.write(
        "../german.diff",
        repo.git(&["diff", "main"]).replace("No newline at end of file", "Kein Zeilenumbruch am Dateiende"),
    );
    assert_eq!(places(&repo.pr(&["--diff", &repo.outside("german.diff")]).exits(0).json()), ["A.cs 3 sync-over-async"]);
}

#[test]
fn lines_end_at_lf_alone() {
    let start = "/* one\rstill one */\r\npublic class A\r\n{\r\n";
    let repo = Repo::branched(&[("A.cs", &format!("{start}}}\r\n"))]);
    repo.write("A.cs", format!("{start}{}}}\r\n", BLOCKS.replace('\n', "\r\n")));
    assert_eq!(places(&reviewed(&repo)), ["A.cs 4 sync-over-async"]);
}

#[test]
fn content_that_looks_like_a_header_stays_content() {
    let repo = Repo::branched(&[("A.cs", &class("A", "void Run(int x) {\n-- x;\n}\n")), ("B.cs", "class B { }\n")]);
    repo.write("A.cs", class("A", &format!("void Run(int x) {{\n++ x;\n}}\n{BLOCKS}")));
    repo.write("B.cs", "class B { int y; }\n");
    assert_eq!(added(&reviewed(&repo)), ["A.cs modified [[4,4],[6,6]]", "B.cs modified [[1,1]]"]);
}

#[test]
fn source_that_git_calls_binary_is_reviewed_or_fails_the_gate() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let repo = Repo::with(&[]);
    repo.write("Wide.cs", utf16(&class("Wide", "")));
    repo.commit("Start");
    repo.git(&["switch", "--create", "topic"]);
    repo.write("Wide.cs", utf16(&class("Wide", BLOCKS)));
    repo.write(".gitattributes", "*.cs -diff\n");
    repo.write("Narrow.cs", class("Narrow", BLOCKS));
    assert_eq!(places(&reviewed(&repo)), ["Narrow.cs 3 sync-over-async", "Wide.cs 3 sync-over-async"]);

    repo.write("../opaque.diff", repo.git(&["diff", "main"]));
    let report = repo.pr(&["--diff", &repo.outside("opaque.diff"), "--fail-on", "error"]).exits(3).json();
    assert_eq!(rows(&report["change"]["not_reviewed"], &["path"]), ["Narrow.cs", "Wide.cs"]);
}

#[test]
fn lines_are_the_heads_when_a_merge_commit_is_checked_out() {
    let filler = "    int a;\n".repeat(10);
    let repo = Repo::branched(&[("A.cs", &class("A", &filler))]);
    repo.write("A.cs", class("A", &format!("{filler}{BLOCKS}")));
    repo.commit("Block");
    repo.git(&["switch", "main"]);
    repo.write("A.cs", "//\n".repeat(5) + &class("A", &filler));
    repo.commit("Five lines more");
    repo.git(&["switch", "--detach"]);
    repo.git(&["merge", "--no-edit", "topic"]);
    assert_eq!(places(&repo.pr(&["--base", "main", "--head", "topic"]).exits(0).json()), ["A.cs 13 sync-over-async"]);
}

#[test]
fn a_diff_that_does_not_fit_or_leaves_the_root_is_refused() {
    let repo = Repo::cart();
    let refused = |diff: &str| {
        repo.write("../bad.diff", diff);
        repo.pr(&["--diff", &repo.outside("bad.diff")]).exits(2)
    };
    refused("--- a/Cart.cs\n+++ b/Cart.cs\n@@ -1 +1 @@\n-one\n+two\n").says("does not fit Cart.cs");
    refused("--- /dev/null\n+++ b/../Out.cs\n@@ -0,0 +1 @@\n+class Out { }\n").says("Out.cs");
    refused("<html>Sign in</html>\n").says("diff");
}
