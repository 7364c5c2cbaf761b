//! Guided review: who gets it, how answers become findings, and the guarantees that it shares with the loop.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

/// Two questions: a warning on line 4, then a note on line 3.
const CODE: &str = "\
class Shelf(DbContext db)
{
    bool IsStocked(Item item) { item.Seen = true; return db.SaveChanges() > 0; }
    int Took(int most = 512) => Take(512);
}
";
const BOTH: [&str; 2] = ["Shelf.cs 3 question-that-writes", "Shelf.cs 4 parameter-ignored"];
const LEAD: &str = "class A\n{\n    Task Wait(int seconds) => Task.Delay(seconds);\n}\n";

fn shelf() -> Repo {
    Repo::with(&[("Shelf.cs", CODE)])
}

/// A model that confirms every question, and does this in the loop.
fn in_the_loop(turn: impl Fn() -> Step + Send + Sync + 'static) -> Server {
    let answer = confirm_all();
    Server::model(16_000, move |request| if request.body["tools"].is_array() { turn() } else { answer(request) })
}

fn turns_of_the_loop(server: &Server) -> usize {
    server.posts().iter().filter(|request| request.body["tools"].is_array()).count()
}

fn notices(report: &Value) -> String {
    report["notices"].to_string()
}

#[test]
fn a_finding_has_codes_place_quote_and_words_and_the_report_clears_nothing() {
    let (repo, server) = (shelf(), Server::model(8_000, confirm_all()));
    let ran =
        repo.review(&server, &["--guided"]).exits(0).says("question 1 of 2, parameter-ignored at Shelf.cs:4: a fault");
    let report = ran.says("Shelf.cs:4: warning: `most` is never used").json();

    assert_eq!(places(&report), BOTH);
    assert_eq!(report["findings"][1]["source"], "model");
    assert_eq!(report["findings"][1]["evidence"], "    int Took(int most = 512) => Take(512);");
    assert_eq!(
        report["run"]["guided"],
        json!({"reason": "that was asked for", "questions": 2, "answered": 2, "confirmed": 2})
    );
    assert_eq!(report["run"]["lines_read"], 0);
    has(&report["coverage"].to_string(), "answered 2 questions about it, and did not read it in full");
    has(&repo.read("QUALITY.md"), "its silence clears nothing");
    repo.review(&server, &["--guided", "--fail-on", "error", "--gate-model"]).exits(3);
}

#[test]
fn a_request_forces_reasoning_first_and_shares_all_but_the_question() {
    let server = Server::model(8_000, confirm_all());
    shelf().review(&server, &["--guided"]).exits(0);
    let posts = server.posts();

    let shape = &posts[0].body["response_format"]["json_schema"]["schema"]["properties"];
    assert_eq!(shape.as_object().unwrap().keys().collect::<Vec<_>>(), ["reasoning", "answer"]);
    assert!(posts.iter().all(|post| post.body.get("tools").is_none() && post.messages()[0] == posts[0].messages()[0]));
    let (first, second) = (
        posts[0].last_text().rsplit_once("Question:").unwrap(),
        posts[1].last_text().rsplit_once("Question:").unwrap(),
    );
    assert!(first.0 == second.0 && first.1 != second.1);
    lacks(first.0, "IsStocked");
}

#[test]
fn a_model_that_always_says_the_same_gets_no_finding() {
    for (answer, requests, dropped) in [("Yes.", 2, 0), ("No.", 4, 2)] {
        let server = Server::model(8_000, move |_| Step::Say(answer));
        let report = shelf().review(&server, &["--guided"]).exits(0).json();
        assert_eq!((places(&report).len(), server.posts().len()), (0, requests));
        assert_eq!(
            rows(&report["dropped"], &["reason"]),
            vec!["the model did not confirm it both ways round"; dropped]
        );
    }
}

#[test]
fn leads_come_first_and_only_two_answers_that_agree_settle_one() {
    for (answers, findings, leads) in [(["No", "Yes"], 1, 0), (["Yes", "No"], 0, 0), (["Yes", "Yes"], 0, 1)] {
        let repo = Repo::with(&[("Shelf.cs", CODE), ("A.cs", LEAD)]);
        let server = Server::scripted([answers[0], answers[1], "Yes", "Yes"].map(Step::Say));
        let report = repo.review(&server, &["--guided"]).exits(0).json();

        has(server.posts()[0].last_text(), "Does it hold milliseconds all the same?");
        assert_eq!(places(&report), vec!["A.cs 3 unit-mismatch"; findings]);
        assert_eq!(report["leads"].as_array().unwrap().len(), leads);
    }
}

#[test]
fn a_server_without_forced_shapes_is_asked_without_one() {
    let answer = confirm_all();
    let server = Server::model(8_000, move |request| match request.body.get("response_format") {
        Some(_) => Step::Raw(refusal(400, "response_format is not supported")),
        None => answer(request),
    });
    assert_eq!(places(&shelf().review(&server, &["--guided"]).exits(0).json()), BOTH);
    assert_eq!(server.posts().len(), 5);
}

#[test]
fn unreadable_answers_are_no_all_clear() {
    let server = Server::model(8_000, |_| Step::Say("Let me think about that."));
    let report = shelf().review(&server, &["--guided"]).exits(4).json();
    has(&notices(&report), "its answers could not be read, which leaves 2 questions");
}

#[test]
fn a_model_that_cannot_drive_the_loop_is_moved_after_two_turns() {
    type Turn = fn() -> Step;
    let turns: [(Turn, &str); 3] = [
        (|| Step::Say("The code looks fine."), "wrote prose"),
        (|| Step::Calls(vec![call("review_code", json!({}))]), "calls were invalid"),
        (|| finish(&[finding("Shelf.cs", 3, "var total = Sum(items);")]), "source that it was never shown"),
    ];
    for (turn, reason) in turns {
        let server = in_the_loop(turn);
        let report = shelf().review(&server, &[]).exits(0).says(reason).json();

        assert_eq!((turns_of_the_loop(&server), places(&report)), (2, BOTH.map(String::from).into()), "{reason}");
        has(&notices(&report), reason);
        assert_eq!((&report["run"]["lines_read"], &report["summary"]), (&json!(0), &Value::Null), "{reason}");
    }
}

#[test]
fn with_nothing_to_ask_only_a_model_that_can_answer_at_all_completes() {
    let report = Repo::cart().review(&in_the_loop(|| Step::Say("Fine.")), &[]).exits(0).json();
    has(&notices(&report), "no model judged any of it");
    let (repo, talker) = (Repo::cart(), Server::model(16_000, |_| Step::Say("Fine.")));
    repo.review(&talker, &[]).exits(4).says("This review is incomplete");
    repo.review(&talker, &[]).exits(4).says("in an earlier run");
}

#[test]
fn one_stumble_or_stumbles_after_a_report_move_nobody() {
    let late = [hand_in(&[off_by_one()]), Step::Say("Hm."), Step::Say("Hm."), finish(&[])];
    for steps in [vec![Step::Say("Let me look."), finish(&[off_by_one()])], late.into()] {
        let report = Repo::cart().review(&Server::scripted(steps), &[]).exits(0).json();
        assert_eq!(report["run"]["guided"], Value::Null);
        assert!(places(&report).contains(&"Cart.cs 8 correctness".into()));
    }
}

#[test]
fn the_move_is_remembered_until_the_model_drives_the_loop() {
    let (repo, talker) = (shelf(), in_the_loop(|| Step::Say("Fine.")));
    repo.review(&talker, &[]).exits(0);
    repo.write("Shelf.cs", CODE.replace("most", "limit"));
    has(&notices(&repo.review(&talker, &[]).exits(0).json()), "in an earlier run");
    assert_eq!(turns_of_the_loop(&talker), 2);

    let driver = in_the_loop(|| finish(&[]));
    repo.review(&driver, &["--no-guided"]).exits(0);
    // A later bad run is guided, and is not held against it.
    repo.write("Shelf.cs", CODE);
    has(&notices(&repo.review(&talker, &[]).exits(0).json()), "wrote prose");
    assert_eq!(repo.review(&driver, &[]).exits(0).json()["run"]["guided"], Value::Null);
}

#[test]
fn a_server_without_tools_gives_a_guided_review() {
    let server = in_the_loop(|| Step::Raw(refusal(400, "this model does not support tools")));
    assert_eq!(places(&shelf().review(&server, &[]).exits(0).says("the server refused the tools").json()), BOTH);

    let props =
        json!({"/v1/models": {"data": [{"id": "m"}]}, "/props": {"chat_template_caps": {"supports_tools": false}}});
    let server = Server::with_metadata(props, confirm_all());
    assert_eq!(places(&shelf().review(&server, &[]).exits(0).says("cannot call tools").json()), BOTH);
    assert_eq!(turns_of_the_loop(&server), 0);
}

#[test]
fn prose_that_runs_on_is_stopped_and_a_long_call_in_text_is_not() {
    let stream = |text: String, stalls: bool| {
        let mut events: Vec<Value> = text.split_inclusive(' ').map(|word| delta(json!({"content": word}))).collect();
        events.extend((!stalls).then(|| finished("stop")));
        Step::Raw(Response { stalls, ..Response::events(&events) })
    };
    // The stream never ends, so only the early stop gets the run past it.
    let server = in_the_loop(move || stream("public class Made { } ".repeat(250), true));
    assert_eq!(places(&shelf().review(&server, &["--idle-timeout", "20"]).exits(0).json()), BOTH);
    assert_eq!(turns_of_the_loop(&server), 2);

    let arguments = json!({"findings": [], "summary": "All is well. ".repeat(200), "done": true});
    let server =
        in_the_loop(move || stream(json!({"name": "write_report", "arguments": arguments}).to_string(), false));
    assert_eq!(shelf().review(&server, &[]).exits(0).json()["run"]["guided"], Value::Null);
}

#[test]
fn the_default_cap_suits_many_questions_and_one_that_was_set_is_kept() {
    let methods: String =
        (0..40).map(|number| format!("    int Took{number}(int most = 512) => Take(512);\n")).collect();
    let repo = Repo::with(&[("A.cs", &format!("class A\n{{\n{methods}}}\n"))]);
    let run = |flags: &[&str]| {
        repo.review(&in_the_loop(|| Step::Say("Fine.")), &[flags, &["--no-cache"]].concat()).exits(0).json()
    };

    let side_by_side = run(&["--guided", "--jobs", "4"]);
    assert_eq!((&side_by_side["run"]["iterations"], places(&side_by_side).len()), (&json!(80), 40));
    assert_eq!(side_by_side["findings"], run(&[])["findings"]);

    let capped = run(&["--max-iterations", "8"]);
    assert_eq!((&capped["run"]["iterations"], &capped["run"]["stop"]), (&json!(8), &json!("max_iterations")));
    has(&notices(&capped), "With 37 questions left");
    let poor = run(&["--guided", "--token-budget", "3000"]);
    assert!(tokens(&poor) <= 3_000 && poor["run"]["stop"] == "token_budget" && !places(&poor).is_empty());
}

#[test]
fn a_run_that_broke_off_keeps_its_findings_and_the_next_goes_on() {
    let (repo, answer, requests) = (shelf(), confirm_all(), AtomicUsize::new(0));
    let breaking = Server::model(8_000, move |request| match requests.fetch_add(1, Ordering::SeqCst) {
        0 | 1 => answer(request),
        _ => Step::Raw(refusal(400, "unloaded")),
    });
    assert_eq!(places(&repo.review(&breaking, &["--guided"]).exits(4).json()), BOTH[1..]);
    has(&repo.read("QUALITY.md"), "is never used");

    let server = Server::model(8_000, confirm_all());
    assert_eq!(places(&repo.review(&server, &["--guided"]).exits(0).json()), BOTH);
    // An edit elsewhere moves the lines, and changes no question.
    repo.write("Shelf.cs", format!("using System;\n{CODE}"));
    assert_eq!(places(&repo.review(&server, &["--guided"]).exits(0).json()).len(), 2);
    assert_eq!(server.posts().len(), 2);
}

#[test]
fn a_recording_replays_to_the_same_report() {
    for flags in [&[][..], &["--guided"], &["--max-iterations", "5"], &["--guided", "--max-iterations", "2"]] {
        let (repo, server) = (shelf(), in_the_loop(|| Step::Say("Fine.")));
        let recording = repo.outside("run.jsonl");
        let recorded = repo.review(&server, &[flags, &["--record", &recording]].concat()).exits(0).json();
        let replayed = repo.run(&["--replay", &recording, "--also", "json=-"]).exits(0).json();
        assert_eq!(recorded, replayed, "{flags:?}");
        assert!(!places(&replayed).is_empty());
    }
}

#[test]
fn a_question_holds_no_credential_and_names_the_teams_rules_that_it_left_out() {
    let code = CODE.replace("=> Take(512);", "{ var password = \"hunter2-Xk39-Zq81\"; return Take(512); }");
    let repo = Repo::with(&[("Shelf.cs", &code), ("sterling.toml", "[[guidance]]\ntext = \"Money is decimal.\"\n")]);
    let server = Server::model(8_000, confirm_all());
    has(&notices(&repo.review(&server, &["--guided"]).exits(0).json()), "guidance 1 in sterling.toml");
    has(server.posts()[0].last_text(), "var password");
    assert!(server.posts().iter().all(|post| !post.text().contains("hunter2")));
}

#[test]
fn a_model_that_reasons_before_its_call_keeps_the_loop() {
    let mut events: Vec<Value> = (0..90).map(|_| delta(json!({"content": "I look at the cart. "}))).collect();
    let report = call("write_report", json!({"findings": [off_by_one()], "summary": "Done.", "done": true}));
    events
        .extend([delta(json!({"tool_calls": [{"index": 0, "id": "a", "function": report}]})), finished("tool_calls")]);
    let server = Server::model(32_000, move |_| Step::Raw(Response::events(&events)));
    assert!(places(&Repo::cart().review(&server, &[]).exits(0).json()).contains(&"Cart.cs 8 correctness".into()));
}

#[test]
fn an_answer_that_was_cut_off_is_no_answer() {
    let cut =
        || Step::Raw(Response::events(&[delta(json!({"content": "Yes, at first sight. But"})), finished("length")]));
    shelf().review(&Server::model(8_000, move |_| cut()), &["--guided"]).exits(4);
}

#[test]
fn scattered_unreadable_answers_do_not_add_up_on_the_next_run() {
    let methods: String =
        (0..8).map(|number| format!("    int Took{number}(int most = 512) => Take(512);\n")).collect();
    let repo = Repo::with(&[("A.cs", &format!("class A\n{{\n{methods}}}\n"))]);
    let is_hard = |request: &Request| ["Took1", "Took3", "Took5"].iter().any(|name| request.last_text().contains(name));
    let server = Server::model(8_000, move |request| Step::Say(if is_hard(request) { "Hm." } else { "Yes." }));
    for _ in 0..2 {
        repo.review(&server, &["--guided"]).exits(0).says("no readable answer to 3 questions");
    }
}

#[test]
fn a_share_that_was_given_up_is_read_once_another_shows_that_the_model_can_drive() {
    let repo = Repo::with(&[("One/A.cs", &class("A", "")), ("Two/B.cs", &class("B", ""))]);
    let stumbles = AtomicUsize::new(0);
    let server = Server::model(32_000, move |request| {
        if request.text().contains("class A") && stumbles.fetch_add(1, Ordering::SeqCst) < 2 {
            return Step::Say("Hm.");
        }
        while stumbles.load(Ordering::SeqCst) < 2 {
            std::thread::yield_now();
        }
        // Most often the other loop has then given up. The outcome is the same if it has not.
        std::thread::sleep(std::time::Duration::from_millis(100));
        finish(&[])
    });
    let run = &repo.review(&server, &["--jobs", "2"]).exits(0).json()["run"];
    assert_eq!((&run["files_read"], &run["guided"]), (&json!(2), &Value::Null));
}

#[test]
fn a_model_that_is_reading_its_prompt_outlasts_the_default_idle_timeout() {
    let (answer, requests) = (confirm_all(), AtomicUsize::new(0));
    let server = Server::model(8_000, move |request| {
        if requests.fetch_add(1, Ordering::SeqCst) == 0 {
            std::thread::sleep(std::time::Duration::from_secs(11));
        }
        answer(request)
    });
    // A third of the time limit is the default.
    assert_eq!(places(&shelf().review(&server, &["--guided", "--timeout", "30"]).exits(0).json()), BOTH);
    assert_eq!(server.posts().len(), 4);
}

#[test]
fn the_recording_of_a_real_small_model_is_moved_and_confirms_the_samples_faults() {
    let repo = Repo::with(&[]);
    let mut command = repo.command(&[
        "examples/shop",
        "--replay",
        "examples/shop.smollm3.jsonl",
        "--format",
        "json",
        "--output",
        "-",
    ]);
    let report = Ran::of(command.current_dir(env!("CARGO_MANIFEST_DIR"))).exits(0).json();

    assert_eq!(report["run"]["guided"]["confirmed"], 10);
    assert!(places(&report).contains(&"Shop.Core/Orders/OrderManager.cs 27 failure-ignored".into()));
}

#[test]
fn a_finding_that_gets_through_by_luck_neither_keeps_a_model_in_the_loop_nor_stands() {
    let lucky = || finding("Shelf.cs", 1, "class Shelf(DbContext db)");
    let made_up = |line: u32| finding("Shelf.cs", line, "void Cancel() { ... }");
    let mostly_made_up = vec![Step::Say("Hm."), hand_in(&[lucky(), made_up(3), made_up(4)])];
    for steps in [mostly_made_up, vec![Step::Say("Hm."), hand_in(&[lucky()]), Step::Say("Hm.")]] {
        let steps = std::sync::Mutex::new(steps.into_iter());
        let report = shelf().review(&in_the_loop(move || steps.lock().unwrap().next().unwrap()), &[]).exits(0).json();
        assert_eq!(places(&report), BOTH);
        has(&report["dropped"].to_string(), "its model could not drive the review");
    }
}
