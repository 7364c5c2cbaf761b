//! A long change in which the model has found a fault is shown to it once more.

use crate::support::*;

fn line_of(number: u32) -> String {
    format!("public int Sum{number}(int first, int second) => first + second + {number};")
}

/// A new class, in which the member with a number is on that line.
fn changed(path: &str, members: u32) -> Repo {
    let tests = "<Project><ItemGroup><PackageReference Include=\"xunit\" /></ItemGroup></Project>";
    let repo = Repo::branched(&[("Cart.cs", CART), ("Tests/Tests.csproj", tests)]);
    repo.write(path, class("Sums", &(3..members + 3).map(|own| format!("    {}\n", line_of(own))).collect::<String>()));
    repo
}

fn fault(line: u32) -> Value {
    finding("Sums.cs", line, &line_of(line))
}

#[test]
fn it_has_the_diff_and_the_findings_and_the_report_says_what_it_added() {
    let (repo, server) = (changed("Sums.cs", 160), Server::scripted([finish(&[fault(5)]), finish(&[fault(90)])]));
    let report = repo.pr_with(&server, &[]).exits(0).json();
    assert_eq!(places(&report), ["Sums.cs 5 correctness", "Sums.cs 90 correctness"]);
    let asked = server.posts();
    assert_eq!((asked.len(), asked[1].messages().len()), (2, 2));
    for part in ["This is a second look", "Wrong at Sums.cs:5.", &format!("+90:     {}", line_of(90))] {
        has(asked[1].last_text(), part);
    }
    assert_eq!(rows(&report["run"]["second_looks"], &["lines"]), ["163"]);
    assert_eq!(rows(&report["run"]["second_looks"][0]["added"], &["file", "line"]), ["Sums.cs 90"]);

    let again = Server::scripted([]);
    assert_eq!(places(&repo.pr_with(&again, &[]).exits(0).json()), places(&report));
    assert_eq!(again.posts().len(), 0);
}

#[test]
fn there_is_none_of_a_short_or_a_clean_change_of_tests_or_against_the_users_wish() {
    for (path, members, lines, flags) in [
        ("Sums.cs", 20, &[5][..], &[][..]),
        ("Sums.cs", 160, &[], &[]),
        ("Tests/SumsTests.cs", 160, &[5], &[]),
        ("Sums.cs", 160, &[5], &["--no-second-look"]),
    ] {
        let found: Vec<Value> = lines.iter().map(|line| finding(path, *line, &line_of(*line))).collect();
        let server = Server::scripted([finish(&found)]);
        let report = changed(path, members).pr_with(&server, flags).exits(0).json();
        assert_eq!((server.posts().len(), &report["run"]["second_looks"]), (1, &json!([])), "{path} {members}");
        assert_eq!(places(&report).len(), lines.len());
    }
}

#[test]
fn one_that_fails_meets_a_limit_or_finds_nothing_takes_nothing_from_a_whole_review() {
    let failure = || Step::Raw(refusal(400, "no more today"));
    let suspicion = || report(json!({"suspicions": [{"file": "Sums.cs", "line": 9, "question": "Too large?"}]}));
    let prose = || Step::Say("No further findings.");
    let nothing_new = report(json!({"findings": [], "summary": "No new faults.", "done": true}));
    for (steps, requests) in [
        (vec![failure()], "9"),
        (vec![suspicion(), failure()], "9"),
        (vec![], "1"),
        (vec![prose()], "2"),
        (vec![prose(), prose(), prose(), prose()], "9"),
        (vec![nothing_new], "9"),
    ] {
        let server = Server::scripted([finish(&[fault(5)])].into_iter().chain(steps));
        let report = changed("Sums.cs", 160).pr_with(&server, &["--max-iterations", requests]).exits(0).json();
        assert_eq!(places(&report), ["Sums.cs 5 correctness"]);
        assert_eq!(rows(&report["coverage"], &["path", "model"]), ["Sums.cs true"]);
        assert_eq!((&report["run"]["complete"], &report["summary"]), (&json!(true), &json!("The summary.")));
    }
}

#[test]
fn its_recording_replays() {
    let (repo, server) = (changed("Sums.cs", 160), Server::scripted([finish(&[fault(5)]), finish(&[fault(90)])]));
    let recording = repo.outside("run.jsonl");
    let report = repo.pr_with(&server, &["--record", &recording]).exits(0).json();
    let replay = || repo.run(&["pr", "--base", "main", "--format", "json", "--replay", &recording]).exits(0).json();
    assert_eq!(replay()["run"]["second_looks"], report["run"]["second_looks"]);
    assert_eq!(places(&replay()).len(), 2);

    // A version without a second look at changes recorded only the first turn.
    let first_turn: Vec<String> = repo.read("../run.jsonl").lines().take(2).map(|line| format!("{line}\n")).collect();
    repo.write("../run.jsonl", first_turn.concat());
    assert_eq!((places(&replay()).len(), &replay()["run"]["complete"]), (1, &json!(true)));
}

#[test]
fn it_waits_until_every_loop_has_read_its_share() {
    let repo = changed("Sums.cs", 160);
    repo.write("Other/Big.cs", changed("Big.cs", 1_200).read("Big.cs").replace("Sums", "Big"));
    let server = Server::model(64_000, |request| match request.text().contains("## Sums.cs") {
        true => finish(&[fault(5)]),
        false => finish(&[]),
    });
    repo.pr_with(&server, &["--jobs", "2"]).exits(0);
    let are_second: Vec<bool> = server.posts().iter().map(|own| own.text().contains("a second look")).collect();
    assert!(are_second.len() > 3);
    assert_eq!(are_second.iter().position(|own| *own), Some(are_second.len() - 1));
}

#[test]
fn one_that_has_room_only_for_removed_lines_is_sent_once() {
    let repo = Repo::branched(&[("Sums.cs", &changed("Sums.cs", 900).read("Sums.cs"))]);
    repo.write("Sums.cs", "record Total(int Value);\n");
    let server = Server::model(64_000, |request| match request.text().contains("+1: record") {
        true => finish(&[finding("Sums.cs", 1, "record Total(int Value);")]),
        false => finish(&[]),
    });
    repo.pr_with(&server, &[]).exits(0);
    assert_eq!(server.posts().iter().filter(|own| own.text().contains("a second look")).count(), 1);
}
