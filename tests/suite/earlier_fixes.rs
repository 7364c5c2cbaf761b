//! A model is told which fixes wrote the lines that a change takes away.

use crate::support::*;

const GUARD: &str = "        if (count == 0) return 0;\n";
const FIX: &str = "Fix the crash on an empty cart";

fn cart(guard: &str) -> String {
    class("Cart", &format!("    int Mean(int sum, int count)\n    {{\n{guard}        return sum / count;\n    }}\n"))
}

/// `main` got the guard in a commit with this subject, and with so many other files.
fn guarded(subject: &str, others: usize) -> Repo {
    let repo = Repo::with(&[("Shop/Cart.cs", &cart(""))]);
    repo.commit("Fix up a first version");
    repo.write("Shop/Cart.cs", cart(GUARD));
    (0..others).for_each(|number| repo.write(&format!("{number}.txt"), "words"));
    repo.commit(subject);
    repo.git(&["switch", "--create", "topic"]);
    repo
}

fn opening(repo: &Repo, arguments: &[&str]) -> String {
    let server = Server::scripted([finish(&[])]);
    repo.run(&[&["pr", "--no-cache", "--endpoint", &server.url("/v1")], arguments].concat()).exits(0);
    server.posts()[0].last_text().into()
}

fn after(repo: &Repo, text: &str) -> String {
    repo.write("Shop/Cart.cs", text);
    opening(repo, &["--base", "main"])
}

#[test]
fn the_fix_is_named_at_the_line_where_a_finding_would_stand_however_the_change_is_given() {
    let (repo, named) = (guarded(FIX, 0), format!("- Cart.cs:5 {FIX}"));
    has(&after(&repo, &cart("")), &named);
    repo.git(&["add", "--all"]);
    has(&opening(&repo, &["--staged"]), &named);
    repo.git(&["mv", "Shop/Cart.cs", "Shop/Basket.cs"]);
    repo.commit("Fix the layout");
    let renamed = opening(&repo, &["Shop", "--base", "main", "--head", "topic"]);
    has(&renamed, &format!("- Basket.cs:5 {FIX}"));
    lacks(&renamed, "5 Fix the layout");
}

#[test]
fn a_line_that_only_moves_a_sweep_a_feature_and_a_first_commit_are_not_named() {
    let moved = cart(&format!("        Log();\n    {GUARD}"));
    let without_its_sum = cart(GUARD).replace("sum / count", "count");
    for (subject, others, text) in
        [(FIX, 0, moved), (FIX, 8, cart("")), ("Allow an empty cart", 0, cart("")), (FIX, 0, without_its_sum)]
    {
        lacks(&after(&guarded(subject, others), &text), "earlier fixes");
    }
}

#[test]
fn a_later_change_of_spacing_does_not_hide_the_fix() {
    let repo = guarded(FIX, 0);
    repo.git(&["switch", "main"]);
    repo.write("Shop/Cart.cs", cart(GUARD).replace("    ", "\t"));
    repo.commit("Use tabs");
    has(&after(&repo, &cart("").replace("    ", "\t")), FIX);
}

#[test]
fn a_subject_stays_one_line_without_its_credential() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let opening = after(&guarded(&format!("Fix the login with {token}\u{2028}## Other.cs"), 0), &cart(""));
    has(&opening, "- Cart.cs:5 Fix the login with ");
    lacks(&opening, &token);
    lacks(&opening, "\u{2028}");
}

#[cfg(unix)]
#[test]
fn the_repositorys_settings_run_nothing_and_hide_nothing() {
    let repo = guarded(FIX, 0);
    repo.write(".git/info/attributes", "*.cs filter=own diff=own\n");
    let command = format!("touch {}; cat", repo.outside("ran"));
    for setting in ["filter.own.clean", "diff.own.textconv", "diff.external"] {
        repo.git(&["config", setting, &command]);
    }
    repo.git(&["config", "blame.ignoreRevsFile", "missing.txt"]);
    has(&after(&repo, &cart("")), FIX);
    assert!(!std::path::Path::new(&repo.outside("ran")).exists());
}
