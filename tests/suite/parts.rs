//! A directory comes part by part: what a part holds, and what survives from one to the next.

use crate::support::*;

const LEDGER: &str = "\
using System;

namespace Books;

/// <summary>The ledger.</summary>
public class Ledger
{
    private readonly decimal rate = 0.2m;

    /// <summary>
    /// Gives the tax in cents, which is never below zero, whatever the amount is that the caller passes in.
    /// </summary>
    /// <param name=\"amount\">The amount to be taxed.</param>
    public decimal Tax(decimal amount)
    {
        var tax = amount * rate;

        return Money.Round(tax);
    }
}
";

#[test]
fn a_part_leaves_out_what_cannot_be_wrong_and_has_what_decides() {
    let repo = Repo::with(&[
        ("Books/Ledger.cs", LEDGER),
        ("Money.cs", "static class Money\n{\n    public static decimal Round(decimal sum) => (int)sum;\n}\n"),
    ]);
    let server = Server::scripted([finish(&[])]);
    let report = repo.review(&server, &["--include", "Books/**"]).exits(0).json();
    let opening = server.posts()[0].last_text().to_owned();
    for part in ["6: public class Ledger", "8: private readonly", "11: /// Gives the tax", "17: \n", "3: public static"]
    {
        has(&opening, part);
    }
    for part in ["using System", "namespace", "The ledger.", "<param"] {
        lacks(&opening, part);
    }
    assert_eq!(rows(&report["reading_order"], &["line", "end_line"]), ["6 6", "8 8", "14 19"]);
    assert_eq!(rows(&json!([report["run"]]), &["iterations", "lines_read", "lines_total"]), ["1 8 8"]);
}

#[test]
fn code_that_is_changed_and_fixed_often_comes_first_and_later_history_is_not_read() {
    let repo = Repo::generated(3, 4);
    repo.commit("Start");
    let first = || repo.analyze(&[])["reading_order"][0]["file"].clone();
    assert_eq!(first(), "Area0/Part0.cs");
    repo.write("Area2/Part2.cs", repo.read("Area2/Part2.cs").replace("* 1", "* 7"));
    let early = repo.commit("Fix a wrong factor");
    assert_eq!(first(), "Area2/Part2.cs");
    for factor in ["* 2", "* 3"] {
        repo.write("Area1/Part1.cs", repo.read("Area1/Part1.cs").replace(factor, "* 9"));
        repo.commit("Fix another");
    }
    assert_eq!(first(), "Area1/Part1.cs");

    let labels = json!([{"file": "Area1/Part1.cs", "line": 1}, {"file": "Area1/Part1.cs", "line": 13}]);
    repo.write("../cases.jsonl", json!({"id": "then", "repo": "own/src", "head": early, "labels": labels}).to_string());
    repo.git(&["clone", ".", "../clones/own/src"]);
    let server = Server::model(32_000, read_everything);
    let command =
        ["eval", "../cases.jsonl", "--repos", "../clones", "--format", "json", "--endpoint", &server.url("/v1")];
    let scorecard = repo.run(&command).exits(0).json();
    assert_eq!(scorecard["mode"], "review");
    assert_eq!(rows(&json!([scorecard["models"][0]["by_source"]["model"]]), &["labels", "found"]), ["2 1"]);
    let opening = server.posts()[0].last_text().to_owned();
    assert!(opening.find("# Area2/Part2.cs") < opening.find("# Area1/Part1.cs"));
    lacks(&opening, "* 9");
}

#[test]
fn each_line_is_sent_once_even_to_a_model_that_says_done_every_time() {
    let server = Server::model(8_192, |_| finish(&[]));
    let report = Repo::generated(12, 60).review(&server, &[]).exits(0).json();
    assert_eq!(report["run"]["lines_read"], report["run"]["lines_total"]);
    let all: String = server.posts().iter().map(Request::text).collect();
    assert_eq!(all.matches("return value *").count(), 12 * 60);
}

#[test]
fn the_model_can_ask_for_other_code_and_pass_on_a_folder() {
    let calls = vec![
        call("write_report", json!({"findings": [], "pass": ["Area2"], "done": false})),
        call("read_file", json!({"path": "Area4/Part9.cs"})),
    ];
    let first = script([Step::Calls(calls)]);
    let server = Server::model(8_192, move |request| match first(request) {
        Step::Raw(_) => read_everything(request),
        step => step,
    });
    let report = Repo::generated(10, 60).review(&server, &[]).exits(0).json();
    let asked = server.posts();
    assert!(!asked[1].messages().contains(&asked[0].messages()[1]), "the first part is not sent again");
    has(&asked[1].text(), "The results of your last calls:\n\n# Area4/Part9.cs");
    assert!(asked[1..].iter().all(|request| !request.text().contains("# Area2/")));
    let passed = rows(&report["coverage"], &["path", "reason"]).into_iter().filter(|row| !row.ends_with("null"));
    let expected = ["Area2/Part2.cs the model passed on it", "Area2/Part7.cs the model passed on it"];
    assert_eq!(passed.collect::<Vec<_>>(), expected);
}

fn suspects(line: u32) -> Step {
    let suspicions = json!([{"file": "Cart.cs", "line": line, "question": "Is the first price a header?"}]);
    Step::Calls(vec![
        call("write_report", json!({"suspicions": suspicions, "summary": "Prices are in cents.", "done": false})),
        call("list_files", json!({"contains": "Total("})),
    ])
}

#[test]
fn a_suspicion_comes_back_with_its_code_the_notes_and_the_look_ups() {
    let in_a_change = Repo::branched(&[]);
    in_a_change.write("Cart.cs", CART);
    for is_a_change in [false, true] {
        let run = |last: Step| {
            let server = Server::scripted([suspects(8), last]);
            let ran = match is_a_change {
                true => in_a_change.pr_with(&server, &["--no-cache"]),
                false => Repo::cart().review(&server, &[]),
            };
            (ran.exits(0).json(), server.posts()[1].clone())
        };
        let (report, second) = run(finish(&[off_by_one()]));
        assert_eq!(second.messages().len(), 2);
        for part in ["Cart.Total: Is the first price a header?", "8:     for (var i = 1;", "Prices are in cents."] {
            has(second.last_text(), part);
        }
        has(second.last_text(), "The results of your last calls:\n\n# list_files Total(\nCart.cs\n5: ");
        // A short diff comes back whole.
        assert_eq!(second.last_text().contains("13: "), is_a_change);
        assert_eq!(
            (rows(&report["findings"], &["line"]), &report["leads"]),
            (vec!["8".into(), "13".into()], &json!([]))
        );

        assert_eq!(run(withdraw("Cart.cs", 8)).0["leads"], json!([]));
        let unanswered = rows(&run(finish(&[])).0["leads"], &["line", "question"]);
        assert_eq!(unanswered, ["8 Is the first price a header?"]);
    }
}

#[test]
fn a_suspicion_that_is_raised_again_comes_back_again_with_what_was_removed() {
    let repo = Repo::branched(&[("Cart.cs", &CART.replace("i = 1", "i = 0"))]);
    repo.write("Cart.cs", CART);
    let server = Server::scripted([suspects(8), suspects(8), finish(&[off_by_one()])]);
    repo.pr_with(&server, &[]).exits(0);
    has(server.posts()[2].last_text(), "-:     for (var i = 0; i < prices.Count; i++)\n+8:     for (var i = 1;");
}

#[test]
fn a_suspicion_of_an_unchanged_line_comes_back_with_a_line_that_a_finding_can_stand_on() {
    for (line, is_told) in [(9, true), (8, false)] {
        let repo = Repo::branched(&[("Cart.cs", &CART.replace("i = 1", "i = 0"))]);
        repo.write("Cart.cs", CART);
        let server = Server::scripted([suspects(line), finish(&[])]);
        repo.pr_with(&server, &[]).exits(0);
        assert_eq!(server.posts()[1].last_text().contains("must stand on another, such as 8"), is_told);
    }
}

#[test]
fn a_short_diff_comes_back_whole_with_a_suspicion_and_a_long_one_does_not() {
    for (lines, comes_back) in [(1, true), (400, false)] {
        let repo = Repo::branched(&[]);
        repo.write("Cart.cs", CART);
        repo.write("Tax.cs", class("Tax", &"    void Add() { rate += Rates.Standard; }\n".repeat(lines)));
        let server = Server::scripted([suspects(8), finish(&[])]);
        repo.pr_with(&server, &[]).exits(0);
        let second = server.posts()[1].last_text().to_owned();
        assert_eq!(second.contains("rate += Rates.Standard"), comes_back, "{second}");
        assert_eq!(second.matches("+8:").count(), 1, "{second}");
    }
}

#[test]
fn of_a_long_diff_the_suspected_file_comes_back_whole() {
    let repo = Repo::branched(&[]);
    let far_below = format!("{CART}{}", class("Coupon", "    int Off() => 7;\n"));
    repo.write("Cart.cs", far_below);
    repo.write("Tax.cs", class("Tax", &"    void Add() { rate += Rates.Standard; }\n".repeat(400)));
    let server = Server::scripted([suspects(8), finish(&[])]);
    repo.pr_with(&server, &[]).exits(0);
    has(server.posts()[1].last_text(), "int Off() => 7;");
}

#[test]
fn a_suspicion_outlives_a_run_that_broke_off() {
    let repo = Repo::cart();
    assert_eq!(rows(&repo.review(&Server::scripted([suspects(8)]), &[]).exits(4).json()["leads"], &["line"]), ["8"]);
    let server = Server::scripted([finish(&[off_by_one()])]);
    assert_eq!(repo.review(&server, &[]).exits(0).json()["leads"], json!([]));
    has(server.posts()[0].last_text(), "Is the first price a header?");
}

#[test]
fn a_finding_can_be_amended_and_a_rules_finding_can_matter_most() {
    let amendment = json!({"file": "Cart.cs", "line": 8, "reason": "Rare.", "severity": "warning", "message": "Skips one.", "fix": "Start at 0."});
    let last = json!({"disputes": [amendment], "worst": ["Cart.cs:13", "Cart.cs:2"], "summary": "Fine.", "done": true});
    let (repo, server) = (Repo::cart(), Server::scripted([hand_in(&[off_by_one()]), report(last)]));
    let report = repo.review(&server, &[]).exits(0).json();
    has(
        server.posts()[1].last_text(),
        "- Cart.cs:8 error: Wrong at Cart.cs:8.\n- Cart.cs:13 warning (rule sync-over-async)",
    );
    assert_eq!(
        rows(&report["findings"], &["line", "severity", "message", "fix"])[0],
        "8 warning Skips one. Start at 0."
    );
    assert_eq!((rows(&report["most_important"], &["line"]), &report["dropped"]), (vec!["13".into()], &json!([])));
    has(&repo.read("QUALITY.md"), "1. **warning** (rule: sync-over-async)");
}

#[test]
fn the_summary_sees_every_finding_also_when_a_limit_ends_the_reading() {
    for limits in [&[][..], &["--max-iterations", "3"], &["--token-budget", "70000"]] {
        let server = Server::model(32_000, read_everything);
        let report = Repo::generated(120, 12).review(&server, limits).exits(0).json();
        let (last, findings) = (server.posts().pop().unwrap(), rows(&report["findings"], &["file"]));
        assert!(findings.len() > 40, "{limits:?}");
        for file in findings {
            assert!(last.text().contains(&format!("- {file}:1 error")) || last.text().contains(&format!("# {file},")));
        }
    }
}

#[test]
fn notes_that_do_not_fit_are_said_to_be_missing() {
    let server = Server::model(8_192, |request| match read_everything(request) {
        step if request.last_text().contains("`done: true`") => step,
        _ => report(json!({"summary": format!("{} {}", request.bytes.len(), "Long. ".repeat(60)), "done": false})),
    });
    Repo::generated(12, 60).review(&server, &[]).exits(0);
    has(server.posts()[3].last_text(), "Your notes (there is no room for");
}

#[test]
fn a_recording_keeps_what_was_shown_and_one_of_the_first_release_claims_only_what_it_read() {
    let repo = Repo::generated(12, 60);
    let (recording, server) = (repo.outside("run.jsonl"), Server::model(8_192, read_everything));
    let recorded = repo.review(&server, &["--record", &recording, "--max-iterations", "4"]).exits(0).json();
    let replay = |lines: &[Value]| {
        std::fs::write(&recording, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
        repo.run(&["--replay", &recording, "--also", "json=-"]).exits(0).json()
    };
    let text = std::fs::read_to_string(&recording).unwrap();
    let mut lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    // With another window, this version would show other parts.
    lines[0]["context_window"] = 32_000.into();
    let replayed = replay(&lines);
    assert_eq!((&replayed["findings"], &replayed["coverage"]), (&recorded["findings"], &recorded["coverage"]));

    let mut header = lines.remove(0);
    header.as_object_mut().unwrap().retain(|key, _| !["opens_with_code", "second_look"].contains(&key.as_str()));
    let turn = |name: &str, arguments: Value| json!({"reply": {"calls": [call(name, arguments)]}});
    let findings = [finding("Area1/Part11.cs", 1, "public class Part11")];
    let replayed = replay(&[
        header,
        turn("read_file", json!({"path": "Area1/Part11.cs"})),
        turn("write_report", json!({"findings": findings, "summary": "The summary.", "done": true})),
    ]);
    assert_eq!(places(&replayed), ["Area1/Part11.cs 1 correctness"]);
    assert_eq!(rows(&json!([replayed["run"]]), &["stop", "iterations", "files_read"]), ["finished 2 1"]);
}

#[test]
fn a_reply_that_says_nothing_of_a_part_does_not_settle_it() {
    let server = Server::model(8_192, script([report(json!({"pass": ["Gone"], "done": false}))]));
    assert_eq!(Repo::generated(12, 60).review(&server, &[]).exits(4).json()["run"]["lines_read"], 0);
}

#[test]
fn code_behind_a_comment_is_shown() {
    for hidden in ["// Note\u{2028}[AllowAnonymous]\n", "[Obsolete] /*\n// */ [AllowAnonymous]\n"] {
        let (repo, server) =
            (Repo::with(&[("Api.cs", &format!("{hidden}\nclass Api {{ }}"))]), Server::scripted([finish(&[])]));
        repo.review(&server, &[]).exits(0);
        has(server.posts()[0].last_text(), "[AllowAnonymous]");
    }
}

#[test]
fn a_suspicion_is_not_lost_to_a_slip_or_to_another_finding_in_its_member() {
    let suspicion = |line: u32| json!([{"file": "Cart.cs", "line": line, "question": "Is it rounded?"}]);
    let confirmed = json!([{"file": "Cart.cs", "line": 9, "reason": "It is not.", "severity": "error"}]);
    let server = Server::scripted([
        report(json!({"findings": [], "suspicions": suspicion(90), "done": false})),
        report(json!({"findings": [], "suspicions": suspicion(9), "done": false})),
        report(json!({"findings": [], "disputes": confirmed, "done": true})),
        finish(&[]),
    ]);
    assert_eq!(rows(&Repo::cart().review(&server, &[]).exits(0).json()["leads"], &["line"]), ["9"]);
    has(server.posts()[1].last_text(), "Cart.cs:90 is not a line under review");
    has(server.posts()[3].last_text(), "not exactly one finding of yours to amend");

    let calls = [json!({"findings": [], "suspicions": suspicion(9)}), json!({"findings": [off_by_one()]})];
    let server = Server::scripted([Step::Calls(calls.map(|own| call("write_report", own)).into()), finish(&[])]);
    Repo::cart().review(&server, &[]).exits(0);
    has(server.posts()[1].last_text(), "Is it rounded?");
}

#[test]
fn two_suspicions_of_one_line_both_come_back() {
    let both =
        ["Is it null?", "Is it empty?"].map(|question| json!({"file": "Cart.cs", "line": 8, "question": question}));
    let server = Server::scripted([report(json!({"findings": [], "suspicions": both})), finish(&[])]);
    Repo::cart().review(&server, &[]).exits(0);
    has(server.posts()[1].last_text(), "Is it null? Is it empty?");
}

#[test]
fn a_dispute_settles_a_suspicion_and_only_a_second_withdraws_the_finding_on_its_line() {
    let line = off_by_one()["line"].clone();
    let suspicion = json!({"file": "Cart.cs", "line": line, "question": "Is it null?"});
    for (disputes, kept) in [(1, 1), (2, 0)] {
        let disputes = vec![json!({"file": "Cart.cs", "line": line, "reason": "No."}); disputes];
        let server = Server::scripted([
            report(json!({"findings": [off_by_one()], "suspicions": [suspicion]})),
            report(json!({"findings": [], "disputes": disputes, "summary": "Done.", "done": true})),
        ]);
        let report = Repo::cart().review(&server, &[]).exits(0).json();
        has(server.posts()[1].last_text(), "dispute the line twice");
        assert_eq!(rows(&report["findings"], &["source"]).iter().filter(|own| *own == "model").count(), kept);
    }
}

#[test]
fn a_recording_of_the_first_release_keeps_its_findings_though_its_conversations_ended_elsewhere() {
    let repo = Repo::generated(3, 60);
    let recording = repo.outside("run.jsonl");
    repo.review(&Server::model(128_000, read_everything), &["--record", &recording]).exits(0);
    let text = std::fs::read_to_string(&recording).unwrap();
    let mut header: Value = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    header.as_object_mut().unwrap().retain(|key, _| !["opens_with_code", "second_look"].contains(&key.as_str()));
    let turn = |input: u64, call: Value| json!({"reply": {"calls": [call], "input_tokens": input}}).to_string();
    let read = |path: &str| call("read_file", json!({"path": path}));
    let findings = [1, 2].map(|at| finding(&format!("Area{at}/Part{at}.cs"), 1, "public class Part"));
    let lines = [
        header.to_string(),
        turn(9_000, read("Area0/Part0.cs")),
        turn(3_000, read("Area1/Part1.cs")),
        turn(6_000, call("write_report", json!({"findings": findings, "summary": "The summary.", "done": true}))),
    ];
    std::fs::write(&recording, lines.join("\n")).unwrap();
    let replayed = repo.run(&["--replay", &recording, "--also", "json=-"]).exits(0).json();
    assert_eq!(places(&replayed), ["Area1/Part1.cs 1 correctness", "Area2/Part2.cs 1 correctness"]);
    assert_eq!(rows(&json!([replayed["run"]]), &["iterations", "files_read"]), ["3 2"]);
}

const NOTED: &str = "class Clock
{
    string Zone() { try { return Load(); } catch { return null; } }
    async Task Wait() { Thread.Sleep(5); await Task.Yield(); }
}
";

#[test]
fn a_model_may_set_a_note_aside_but_no_warning_and_nothing_that_a_gate_counts() {
    let repo = Repo::with(&[("Clock.cs", NOTED)]);
    let harmless = || {
        Server::scripted([report(
            json!({"findings": [], "harmless": ["Clock.cs:3", "Clock.cs:4"], "summary": "Fine.", "done": true}),
        )])
    };
    let server = harmless();
    let judged = repo.review(&server, &[]).exits(0).json();
    has(server.posts()[0].last_text(), "note at line 3: Every exception becomes `null`");
    assert_eq!(places(&judged), ["Clock.cs 4 sleep-in-async"]);
    assert_eq!(rows(&judged["dropped"], &["line", "reason"]), ["3 a note, which the model found harmless"]);

    let from_the_cache = repo.review(&Server::scripted([]), &[]).exits(0).json();
    assert_eq!(places(&from_the_cache), places(&judged));
    let gated = repo.review(&harmless(), &["--fail-on", "info"]).exits(3).json();
    assert_eq!(places(&gated), ["Clock.cs 3 swallowed-exception", "Clock.cs 4 sleep-in-async"]);
}

#[test]
fn the_model_is_told_of_a_failure_that_nothing_catches_in_another_file() {
    let store = "static class Store
{
    public static string Load(string path) => File.ReadAllText(path);
    public static void Drop(string path) => File.Delete(path);
    public static void Keep(string path) => Safely(() => File.Copy(path, path + Backup));
    static void Safely(Action work) { try { work(); } catch (IOException e) { Log(e); } }
}
";
    let poller = "class Poller(string path)
{
    Timer Start() => new Timer(Tick);
    void Tick(object state) { Store.Load(path); Store.Keep(path); try { Store.Drop(path); } catch (IOException e) { Log(e); } }
}
";
    let server = Server::model(32_000, read_everything);
    Repo::with(&[("Store.cs", store), ("Poller.cs", poller)]).review(&server, &[]).exits(0);
    let opening = server.posts()[0].last_text().to_owned();
    has(
        &opening,
        "if ReadAllText at line 3 throws, nothing catches it up to Poller.Tick, in a callback on another thread",
    );
    lacks(&opening, "if Delete");
    lacks(&opening, "if Copy");
}
