//! The ledger: small windows, loops side by side, the cache, and recordings.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Barrier, Mutex};

use crate::support::*;

const NO_LIMITS: [&str; 4] = ["--max-iterations", "100000", "--token-budget", "1000000000"];

fn size(request: &Request) -> u64 {
    request.bytes.len() as u64 / 4 + request.body["max_tokens"].as_u64().unwrap()
}

#[track_caller]
fn assert_all_read(report: &Value, files: usize) {
    assert_eq!(report["run"]["stop"], "finished");
    assert_eq!(report["run"]["lines_read"], report["run"]["lines_total"]);
    assert_eq!(report["findings"].as_array().unwrap().len(), files);
    assert_eq!(report["summary"], "The summary.");
}

#[test]
fn any_window_from_4096_gets_through_all_the_code_without_an_overflow() {
    let repo = Repo::generated(40, 60);
    for window in [4_096, 8_192, 32_768] {
        let server = Server::model(window, read_everything);
        assert_all_read(&repo.review(&server, &[&NO_LIMITS[..], &["--no-cache"]].concat()).exits(0).json(), 40);
        assert!(server.posts().iter().all(|request| size(request) <= window));
        assert!(
            server.posts().iter().filter(|request| request.messages().len() == 2).count() > 2,
            "several conversations"
        );
    }
    let page = repo.read("QUALITY.md");
    assert_eq!(page.split("<details>").next().unwrap().matches("**error**").count(), 40);
}

#[test]
fn calls_that_fill_a_small_window_by_themselves_are_answered_in_the_next_conversation() {
    let server = Server::model(4_096, |request| match request.messages().len() {
        2 if !request.last_text().contains("# ") => Step::Calls(
            (0..40).map(|file| call("read_file", json!({"path": format!("Area{}/Part{file}.cs", file % 5)}))).collect(),
        ),
        2 => finish(&[finding("Area0/Part0.cs", 1, "public class Part0")]),
        _ => hand_in(&[]),
    });
    let report = Repo::generated(40, 20).review(&server, &[]).exits(0).json();
    assert_eq!(places(&report), ["Area0/Part0.cs 1 correctness"]);
}

#[test]
fn done_ends_only_the_conversation_when_the_model_was_asked_to_hand_in() {
    let server = Server::model(8_192, |request| match read_everything(request) {
        Step::Calls(calls) if request.last_text().contains("conversation is full") => {
            let arguments = calls[0]["arguments"].as_str().unwrap().replace("\"done\":false", "\"done\":true");
            Step::Calls(vec![json!({"name": "write_report", "arguments": arguments})])
        }
        other => other,
    });
    assert_all_read(&Repo::generated(12, 60).review(&server, &NO_LIMITS).exits(0).json(), 12);
}

#[test]
fn an_overflow_shrinks_the_window_and_the_review_goes_on() {
    let repo = Repo::generated(12, 60);
    for overflow in [
        Response::json(
            400,
            json!({"error": {"type": "exceed_context_size_error", "message": "too big", "n_ctx": 8_000}}),
        ),
        refusal(400, "This model's maximum context length is 8000 tokens."),
        refusal(400, "prompt is too long: 9000 tokens > 8000 maximum"),
        refusal(400, "Your input exceeds the context window of this model."),
        refusal(400, "The input token count (9000) exceeds the maximum number of tokens allowed (8000)."),
        refusal(500, "no user query found in messages"),
        Response::json(200, json!({"error": "The model is loaded with a smaller context length"})),
        Response::events(&[json!("[DONE]")]),
    ] {
        let reply = move |request: &Request| {
            if request.bytes.len() > 24_000 { Step::Raw(overflow.clone()) } else { read_everything(request) }
        };
        let ran = repo.review(&Server::model(20_000, reply), &[&NO_LIMITS[..], &["--no-cache"]].concat());
        assert_all_read(&ran.exits(0).says("did not fit the model's window").json(), 12);
    }
}

#[test]
fn a_small_window_that_the_server_never_names_is_found() {
    let server = Server::model(128_000, |request| match size(request) {
        ..=8_192 => read_everything(request),
        _ => Step::Raw(refusal(400, "Your input exceeds the context window of this model.")),
    });
    assert_all_read(&Repo::generated(30, 60).review(&server, &NO_LIMITS).exits(0).json(), 30);
}

#[test]
fn a_turn_on_a_silently_truncated_prompt_is_not_believed() {
    let server = Server::model(32_000, |request| match request.bytes.len() / 4 {
        ..=5_000 => read_everything(request),
        _ => Step::Raw(finish(&[]).respond_with_usage((4_990, 20))),
    });
    assert_all_read(
        &Repo::generated(12, 60).review(&server, &NO_LIMITS).exits(0).says("going on with 4,990 tokens").json(),
        12,
    );
}

#[test]
fn a_first_part_that_lost_only_a_little_is_shown_again() {
    let seen = Arc::new(Mutex::new(String::new()));
    let whole = seen.clone();
    let server = Server::model(32_000, move |request| match request.bytes.len() / 4 {
        ..=9_000 => {
            *whole.lock().unwrap() += &request.text();
            read_everything(request)
        }
        _ => Step::Raw(finish(&[]).respond_with_usage((8_990, 20))),
    });
    let ran = Repo::generated(24, 60).review(&server, &NO_LIMITS).exits(0).says("going on with 8,990 tokens");
    assert_all_read(&ran.json(), 24);
    assert_eq!(seen.lock().unwrap().matches("return value *").count(), 24 * 60);
}

#[test]
fn a_window_too_small_for_a_review_is_an_error() {
    Repo::cart().review(&Server::model(1_024, read_everything), &[]).exits(1).says("a review needs 4,096");
}

#[test]
fn jobs_run_side_by_side_and_a_last_pass_writes_the_summary() {
    let (all_four, arrived) = (Barrier::new(4), AtomicU64::new(0));
    let server = Server::model(32_000, move |request| {
        if arrived.fetch_add(1, Ordering::SeqCst) < 4 {
            all_four.wait();
        }
        read_everything(request)
    });
    let repo = Repo::generated(40, 20);
    assert_all_read(&repo.review(&server, &["--jobs", "4", "--timeout", "60"]).exits(0).json(), 40);
    has(server.posts().last().unwrap().last_text(), "40 of 40 files read");

    for (budget, cap) in [(9_000, 50), (40_000, 50), (500_000, 2), (500_000, 13)] {
        let server = Server::model(32_000, read_everything);
        let limits =
            ["--jobs", "4", "--no-cache", "--token-budget", &budget.to_string(), "--max-iterations", &cap.to_string()];
        let report = Repo::generated(200, 40).review(&server, &limits).exits(0).json();
        assert!(tokens(&report) <= budget && server.posts().len() <= cap, "{}", report["run"]);
        assert_eq!(report["summary"], "The summary.");
    }
}

#[test]
fn a_second_run_pays_only_for_what_changed() {
    let (repo, server) = (Repo::generated(50, 12), Server::model(32_000, read_everything));
    let without_receipt = || repo.read("QUALITY.md").split("## Receipt").next().unwrap().to_owned();
    let first = repo.review(&server, &[]).exits(0).json();
    let (page, requests) = (without_receipt(), server.posts().len());

    let second = repo.review(&server, &[]).exits(0).json();
    assert_eq!((server.posts().len(), tokens(&second)), (requests, 0));
    assert_eq!((&second["findings"], without_receipt()), (&first["findings"], page));

    repo.write("Area2/Part7.cs", repo.read("Area2/Part7.cs").replace("value *", "value -"));
    let third = repo.review(&server, &[]).exits(0).json();
    assert_all_read(&third, 50);
    assert_eq!(server.posts().last().unwrap().text().matches(", lines 1-").count(), 1);
    assert!(tokens(&third) * 100 < tokens(&first) * 15, "{} after {}", tokens(&third), tokens(&first));

    for arguments in [&["--no-cache"][..], &["--model", "another"], &["--cache-dir", "../elsewhere"]] {
        assert!(tokens(&repo.review(&server, arguments).exits(0).json()) > tokens(&first) / 2);
    }
}

#[test]
fn a_finding_is_checked_again_when_code_that_it_depends_on_changes() {
    let caller = "class Caller\n{\n    int M(Helper helper) => helper.Find().Length;\n}\n";
    let repo = Repo::with(&[("Caller.cs", caller), ("Helper.cs", "class Helper { public string Find() => null; }")]);
    let bug = finding("Caller.cs", 3, "helper.Find().Length");
    repo.review(&Server::scripted([read("Caller.cs"), read("Helper.cs"), finish(&[bug])]), &[]).exits(0);
    repo.write("Helper.cs", "class Helper { public string Find() => \"\"; }");

    let elsewhere = Server::scripted([pass(&["Caller.cs"])]);
    assert_eq!(rows(&repo.review(&elsewhere, &[]).exits(0).json()["findings"], &["line"]), ["3"]);
    repo.write("Helper.cs", "class Helper { public string Find() => \"found\"; }");
    let looking = Server::scripted([withdraw("Caller.cs", 3)]);
    assert_eq!(repo.review(&looking, &["--no-second-look"]).exits(0).json()["findings"], json!([]));
    has(looking.posts()[0].last_text(), "fixed or wrong.\n- Caller.cs:3 error");
    has(looking.posts()[0].last_text(), "3: int M(Helper helper)");
}

#[test]
fn a_killed_run_resumes_and_a_damaged_cache_is_ignored() {
    let repo = Repo::with(&[("Cart.cs", CART), ("Next.cs", "class Next { }")]);
    let without_next = report(json!({"findings": [off_by_one()], "pass": ["Next.cs"], "done": false}));
    let server = Server::scripted([read("Cart.cs"), without_next, Step::Raw(Response::stall())]);
    let mut child = repo.review_command(&server, &[]).stderr(std::process::Stdio::null()).spawn().unwrap();
    server.wait_for_posts(3);
    child.kill().unwrap();
    child.wait().unwrap();

    let server = Server::scripted([read("Next.cs"), finish(&[])]);
    assert_eq!(rows(&repo.review(&server, &[]).exits(0).json()["findings"], &["source"]), ["model", "analyzer"]);
    has(server.posts()[0].last_text(), "# Next.cs, lines 1-1");
    lacks(server.posts()[0].last_text(), "# Cart.cs");

    for entry in std::fs::read_dir(repo.outside("cache/sterling/ledger-5")).unwrap().map(Result::unwrap) {
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&entry.metadata().unwrap().permissions()) & 0o077, 0);
        std::fs::write(entry.path(), std::fs::read_to_string(entry.path()).unwrap().replace(['1', '8'], "2")).unwrap();
    }
    let server = Server::scripted([finish(&[])]);
    assert_eq!(rows(&repo.review(&server, &[]).exits(0).json()["findings"], &["source"]), ["analyzer"]);
    has(server.posts()[0].last_text(), "# Cart.cs");
}

#[test]
fn a_recording_replays_to_the_same_bytes_elsewhere_until_the_code_changes() {
    let (repo, failures) = (Repo::generated(12, 60), AtomicU64::new(0));
    repo.commit("History must not matter");
    let server = Server::model(8_192, move |request| match failures.fetch_add(1, Ordering::SeqCst) {
        2 => Step::Raw(refusal(503, "the-secret-key is busy").header("retry-after", "0")),
        _ => read_everything(request),
    });
    let recording = repo.outside("run.jsonl");
    let mut command = repo.review_command(&server, &["--record", &recording, "--max-iterations", "9", "--jobs", "4"]);
    let recorded = Ran::of(command.env("STERLING_API_KEY", "the-secret-key")).exits(0);
    lacks(&std::fs::read_to_string(&recording).unwrap(), "the-secret-key");

    let elsewhere = Repo::generated(12, 60);
    assert_eq!(elsewhere.run(&["--replay", &recording, "--also", "json=-"]).exits(0).stdout, recorded.stdout);
    assert_eq!(elsewhere.read("QUALITY.md"), repo.read("QUALITY.md"));
    elsewhere.write("Area1/Part1.cs", "class Changed { }");
    elsewhere.run(&["--replay", &recording]).exits(1).says("no longer matches the recording: Area1/Part1.cs");
    elsewhere.run(&["--replay", "Area1/Part1.cs"]).exits(2).says("is not part of a Sterling recording");
}

/// What the server knows of one run with random faults.
#[derive(Default)]
struct Truth {
    spent: u64,
    handed_in: BTreeSet<String>,
    said_done: bool,
}

fn run_with_faults(repo: &Repo, seed: u64) -> i32 {
    let mut random = fastrand::Rng::with_seed(seed);
    let (budget, cap, jobs) = (random.u64(6_000..90_000), random.usize(2..30), random.usize(1..4));
    let (truth, random) = (Arc::new(Mutex::new(Truth::default())), Mutex::new(random));
    let known = truth.clone();
    let server = Server::model(8_192, move |request| {
        let (mut truth, step) = (known.lock().unwrap(), read_everything(request));
        let Step::Calls(calls) = &step else { unreachable!() };
        let report: Value = serde_json::from_str(calls[0]["arguments"].as_str().unwrap()).unwrap();
        let (input, output) = step.usage(request);
        let whole = step.respond(request);
        let cut = Response { body: whole.body[..random.lock().unwrap().usize(10..60)].to_vec(), ..whole.clone() };
        let fault = match random.lock().unwrap().u8(..40) {
            0..3 => refusal(429, "slow down").header("retry-after-ms", "1"),
            3..6 => refusal(500, "oops").header("retry-after", "0"),
            6 => refusal(400, "gone"),
            7 => Response::default(),
            8 => Response { stalls: true, ..cut },
            9 => cut,
            10 => Response::new(200, "text/event-stream", b"data: {\xff\x00]\n\n".to_vec()),
            _ => {
                truth.spent += input + output;
                truth.said_done |= report["done"] == true;
                truth
                    .handed_in
                    .extend(report.get("findings").map(|findings| rows(findings, &["file"])).unwrap_or_default());
                return Step::Raw(whole);
            }
        };
        truth.spent += if fault.status <= 200 { input } else { 0 };
        Step::Raw(fault)
    });
    let limits = format!(
        "--token-budget {budget} --max-iterations {cap} --jobs {jobs} --idle-timeout 2 --no-cache --output ../{seed}.md"
    );
    let ran = repo.review(&server, &limits.split(' ').collect::<Vec<_>>());

    let truth = truth.lock().unwrap();
    assert!(truth.spent <= budget && server.posts().len() <= cap, "seed {seed}: {} of {budget}", truth.spent);
    let reported =
        if ran.code == 1 { BTreeSet::new() } else { rows(&ran.json()["findings"], &["file"]).into_iter().collect() };
    assert_eq!(reported, truth.handed_in, "seed {seed}: {}", ran.stderr);
    assert!(matches!(ran.code, 1 | 4) || (ran.code == 0 && truth.said_done), "seed {seed}: {ran:?}");
    ran.code
}

#[test]
fn random_faults_never_cost_a_finding_the_budget_or_the_truth() {
    let (repo, next_seed, codes) = (Repo::generated(12, 20), AtomicU64::new(0), Mutex::new(BTreeSet::new()));
    // Most of a run's time is spent waiting, so many can run at once.
    std::thread::scope(|scope| {
        for _ in 0..12 {
            scope.spawn(|| {
                while let seed @ ..200 = next_seed.fetch_add(1, Ordering::SeqCst) {
                    let code = run_with_faults(&repo, seed);
                    codes.lock().unwrap().insert(code);
                }
            });
        }
    });
    assert_eq!(codes.into_inner().unwrap(), BTreeSet::from([0, 1, 4]));
}

#[test]
fn a_finding_that_a_rule_displaced_returns_when_the_rule_is_switched_off() {
    let repo = Repo::cart();
    let sources = || {
        let mut blocks = finding("Cart.cs", 13, "GetStringAsync");
        (blocks["severity"], blocks["message"]) = ("warning".into(), "Load blocks on a task, and can deadlock.".into());
        let server = Server::scripted([read("Cart.cs"), finish(&[blocks])]);
        rows(&repo.review(&server, &[]).exits(0).json()["findings"], &["source"])
    };
    assert_eq!(sources(), ["analyzer"]);
    repo.write(".editorconfig", "[*.cs]\ndotnet_diagnostic.VSTHRD002.severity = none\n");
    assert_eq!(sources(), ["model"]);
}
