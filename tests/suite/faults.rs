//! Servers that fail, and places that a report cannot go.

use crate::support::*;

#[test]
fn a_server_that_cannot_be_used_fails_the_run_and_leaves_the_earlier_report() {
    let repo = Repo::cart();
    repo.run(&["--no-model"]).exits(0);
    let earlier = repo.read("QUALITY.md");
    repo.write("More.cs", CART);

    let closed = ClosedPort::new();
    repo.run(&["--endpoint", &closed.url()]).exits(1).says("Is it running?");
    for (response, cause) in [
        (refusal(401, "bad key"), "HTTP 401: bad key. Check the API key"),
        (refusal(404, "nothing here"), "usually ends in /v1"),
        (Response::new(200, "text/html", "<html>Sign in</html>"), "an HTML page"),
        (Response::json(200, json!({"error": "Unexpected endpoint or method."})), "Unexpected endpoint"),
        (Response::json(200, json!({"data": []})), "it lists no model"),
        (Response::new(307, "text/plain", "").header("location", &closed.url()), "Redirects are not followed"),
    ] {
        let server = Server::start(move |_| response.clone());
        repo.review(&server, &[]).exits(1).says(cause);
        assert!(server.posts().is_empty());
    }
    for (response, cause) in
        [(refusal(401, "expired"), "expired"), (Response::new(200, "text/html", "<html>"), "an HTML page")]
    {
        repo.review(&Server::scripted([Step::Raw(response)]), &[]).exits(1).says(cause);
    }
    assert_eq!(repo.read("QUALITY.md"), earlier);
}

#[test]
fn passing_faults_are_retried() {
    let cut = Response::events(&[delta(
        json!({"tool_calls": [{"index": 0, "id": "a", "function": {"name": "read_file", "arguments": "{"}}]}),
    )]);
    let server = Server::scripted([
        Step::Raw(refusal(429, "slow down").header("retry-after", "1")),
        Step::Raw(refusal(529, "overloaded").header("retry-after-ms", "7").header("retry-after", "200")),
        Step::Raw(refusal(503, "busy").header("retry-after", "Wed, 21 Oct 2015 07:28:00 GMT")),
        read("Cart.cs"),
        Step::Raw(Response::default()),
        Step::Raw(cut.clone()),
        hand_in(&[off_by_one()]),
        Step::Raw(Response { stalls: true, ..cut }),
        finish(&[]),
    ]);
    let ran = Repo::cart().review(&server, &["--idle-timeout", "1"]).exits(0);
    let ran = ran
        .says("slow down; trying again in 1.0s")
        .says("overloaded; trying again in 7.0ms")
        .says("busy; trying again in 0.0ns");
    let report = ran.says("the reply broke off").says("the server sent nothing for 1s").json();
    assert_eq!(rows(&json!([report["run"]]), &["iterations", "tokens_estimated"]), ["9 true"]);
}

#[test]
fn a_server_that_dies_midway_costs_no_finding() {
    let repo = Repo::cart();
    let server =
        Server::scripted([read("Cart.cs"), hand_in(&[off_by_one()]), Step::Raw(refusal(400, "model unloaded"))]);
    assert_eq!(repo.review(&server, &[]).exits(4).says("model unloaded").json()["run"]["stop"], "model_error");
    has(&repo.read("QUALITY.md"), "Wrong at Cart.cs:8.");
}

#[test]
fn a_stream_may_be_split_anywhere() {
    let mut bug = off_by_one();
    bug["message"] = json!("Überspringt 最初の item 🛒");
    let Step::Calls(calls) = finish(&[bug]) else { unreachable!() };
    let response = Step::Calls(calls).respond_with_usage((2_000, 50));
    let server = Server::scripted([read("Cart.cs"), Step::Raw(Response { trickles: true, ..response })]);
    assert_eq!(
        Repo::cart().review(&server, &[]).exits(0).json()["findings"][0]["message"],
        "Überspringt 最初の item 🛒"
    );
}

#[test]
fn a_place_that_cannot_take_the_report_is_found_before_any_request() {
    let (repo, server) = (Repo::cart(), Server::scripted([]));
    repo.review(&server, &["--output", "missing/report.md"]).exits(1).says("cannot write missing/report.md");
    repo.review(&server, &["--also", "json=."]).exits(1).says("cannot write .");
    repo.write("QUALITY.md", "# Our quality goals");
    repo.review(&server, &[]).exits(1).says("was not written by Sterling");
    assert_eq!(repo.read("QUALITY.md"), "# Our quality goals");
    assert!(server.requests().is_empty());

    repo.run(&["--no-model", "--output", "QUALITY.md"]).exits(0);
    repo.run(&["--no-model"]).exits(0).says("No model reviewed this code");
}

#[cfg(unix)]
#[test]
fn the_default_report_is_never_written_through_a_link() {
    let repo = Repo::cart();
    repo.run(&["--no-model", "--output", "../elsewhere.md"]).exits(0);
    std::os::unix::fs::symlink(repo.outside("elsewhere.md"), repo.path("QUALITY.md")).unwrap();
    repo.run(&["--no-model"]).exits(1).says("is a symbolic link");
}

#[test]
fn a_report_that_can_no_longer_be_written_goes_to_standard_output() {
    let repo = Repo::cart();
    let folder = repo.path("out");
    std::fs::create_dir(&folder).unwrap();
    let server = Server::model(32_000, move |_| {
        std::fs::remove_dir(&folder).unwrap();
        finish(&[])
    });
    has(&repo.review(&server, &["--output", "out/report.md"]).exits(1).stdout, "The summary.");
}

#[test]
fn no_mistake_replaces_a_file_that_is_worth_more() {
    let (repo, server) = (Repo::cart(), Server::scripted([read("Cart.cs"), finish(&[off_by_one()])]));
    repo.review(&server, &["--record", "../turns.jsonl", "--output", "../report.json"]).exits(0);
    let kept = || ["../turns.jsonl", "../report.json", "Cart.cs"].map(|path| repo.read(path));
    let before = kept();
    repo.review(&server, &["--record", "../turns.jsonl", "--token-budget", "100"]).exits(2);
    repo.review(&Server::scripted([]), &["--record", "../turns.jsonl"]).exits(1);
    repo.review(&server, &["--record", "Cart.cs"]).exits(2).says("not a Sterling recording");
    repo.review(&Server::model(32_000, |_| Step::Say("Hm.")), &["--output", "../report.json"]).exits(4);
    repo.run(&["analyze", "--output", "../report.json", "--also", "html=../report.json"]).exits(2).says("two reports");
    assert_eq!(kept(), before);
}
