//! Servers that miscount, never stop, only pretend to write, ask for a wait, or refuse.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::support::*;

#[test]
fn the_budget_holds_whatever_the_server_counts() {
    let repo = Repo::generated(120, 40);
    type Usage = (u64, u64);
    let miscounts: [fn(Usage) -> Usage; 6] = [
        |_| (1, 1),
        |_| (0, 0),
        |_| (2_000, 20),
        |(input, _)| (input, 0),
        |(_, output)| (0, output),
        |(input, output)| (input / 10, output / 10),
    ];
    for (kind, miscount) in miscounts.into_iter().enumerate() {
        let spent = Arc::new(AtomicU64::new(0));
        let meter = spent.clone();
        let server = Server::model(32_000, move |request| {
            let step = read_everything(request);
            let usage = step.usage(request);
            meter.fetch_add(usage.0 + usage.1, Ordering::SeqCst);
            Step::Raw(step.respond_with_usage(miscount(usage)))
        });
        let report = repo.review(&server, &["--no-cache", "--token-budget", "60000"]).exits(0).json();
        assert!(spent.load(Ordering::SeqCst) <= 60_000, "{kind}: {spent:?}");
        assert_eq!(rows(&json!([report["run"]]), &["stop", "tokens_estimated"]), ["token_budget true"], "{kind}");
        assert!(report["run"]["output_tokens"].as_u64().unwrap() > 100, "{kind}");
    }
}

#[test]
fn thinking_that_is_counted_beside_the_completion_is_billed() {
    let details = json!({"reasoning_tokens": 700});
    let usage = json!({"prompt_tokens": 1_500, "completion_tokens": 30, "completion_tokens_details": details});
    let report = json!({"tool_calls": [{"id": "a", "function": call("write_report", json!({"done": true}))}]});
    let server =
        Server::scripted([Step::Raw(Response::events(&[delta(report), finished("stop"), json!({"usage": usage})]))]);
    assert_eq!(Repo::cart().review(&server, &["--max-iterations", "1"]).json()["run"]["output_tokens"], 730);
}

#[test]
fn a_connection_that_the_server_closes_late_costs_no_request() {
    let reply = |function: Value| {
        let message = json!({"tool_calls": [{"id": "a", "function": function}]});
        let usage = json!({"prompt_tokens": 1_500, "completion_tokens": 30});
        let body = json!({"choices": [{"message": message, "finish_reason": "tool_calls"}], "usage": usage});
        Step::Raw(Response { lingers: true, ..Response::json(200, body) })
    };
    let calls = [call("list_files", json!({})), call("write_report", json!({"summary": "Fine.", "done": true}))];
    let ran = Repo::cart().review(&Server::scripted(calls.map(reply)), &[]).exits(0);
    assert!(!ran.stderr.contains("trying again"), "{}", ran.stderr);
    assert_eq!(rows(&json!([ran.json()["run"]]), &["input_tokens", "tokens_estimated"]), ["3000 false"]);
}

/// For each protocol and each part of a reply: the model's key, what opens the stream, and one piece of `text`.
fn pieces(text: &str) -> Vec<(&'static str, Value, Value)> {
    let call = |function: Value| delta(json!({"tool_calls": [{"index": 0, "id": "a", "function": function}]}));
    let block = |block: Value| json!({"type": "content_block_start", "index": 0, "content_block": block});
    let more = |delta: Value| json!({"type": "content_block_delta", "index": 0, "delta": delta});
    let (role, created) = (delta(json!({"role": "assistant"})), json!({"type": "response.created"}));
    vec![
        ("default", role.clone(), delta(json!({"content": text}))),
        ("default", role, delta(json!({"reasoning": text}))),
        ("default", call(json!({"name": "write_report"})), call(json!({"arguments": text}))),
        ("anthropic", block(json!({"type": "thinking"})), more(json!({"thinking": text}))),
        (
            "anthropic",
            block(json!({"type": "tool_use", "id": "a", "name": "write_report"})),
            more(json!({"partial_json": text})),
        ),
        ("openai", created, json!({"type": "response.output_text.delta", "delta": text})),
    ]
}

#[test]
fn a_reply_that_ignores_the_cap_is_cut_off_there_and_billed() {
    for (key, opening, piece) in pieces(&"word ".repeat(20)) {
        let flood = Response { stalls: true, ..Response::events(&[vec![opening], vec![piece; 2_000]].concat()) };
        let server = Server::model(32_000, move |_| Step::Raw(flood.clone()));
        let flags = ["--config-key", key, "--max-output-tokens", "256", "--max-iterations", "2", "--no-guided"];
        let report = Repo::cart().review(&server, &flags).exits(4).says("ignored the output cap").json();
        let output = report["run"]["output_tokens"].as_u64().unwrap();
        assert!((512..800).contains(&output) && report["run"]["tokens_estimated"] == true, "{key}: {output}");
        let next = server.posts()[1].body.to_string();
        has(&next, "output limit");
        lacks(&next, r#""type":"thinking""#);
    }
}

#[test]
fn a_body_that_never_ends_is_cut_off_too() {
    let body = format!(r#"{{"choices": [{{"message": {{"content": "{}"#, "word ".repeat(400_000));
    let flood = Response { stalls: true, ..Response::new(200, "application/json", body) };
    let server = Server::scripted([Step::Raw(flood), finish(&[])]);
    let ran = Repo::cart().review(&server, &["--token-budget", "1000000"]).exits(0).says("ignored the output cap");
    assert!(tokens(&ran.json()) > 50_000);
}

#[test]
fn only_what_the_model_writes_resets_the_idle_timeout() {
    // Each would trickle for minutes, and then end in another way than a stall.
    let beats = |opening: Value, beat: Value| Response::events(&[vec![opening], vec![beat; 20_000]].concat());
    let mut streams: Vec<_> = pieces("").into_iter().map(|(key, opening, beat)| (key, beats(opening, beat))).collect();
    streams.push(("default", beats(delta(json!({})), delta(json!({"content": " "})))));
    streams.push(("anthropic", beats(json!({"type": "message_start"}), json!({"type": "ping"}))));
    streams.push(("default", Response::new(200, "application/json", "\n".repeat(300_000))));
    std::thread::scope(|scope| {
        for (key, stream) in streams {
            scope.spawn(move || {
                let server = Server::scripted([Step::Raw(Response { trickles: true, ..stream })]);
                let flags = ["--config-key", key, "--idle-timeout", "1", "--max-iterations", "1"];
                Repo::cart().review(&server, &flags).exits(1).says("the server sent nothing for 1s");
            });
        }
    });
}

#[test]
fn a_wait_that_is_given_in_the_body_is_honoured() {
    let limited = |error: Value| Response::json(429, json!({"error": error}));
    let error = json!({"code": "rate_limit_exceeded", "message": "Please try again in 0.031s."});
    let failed = json!({"type": "response.failed", "response": {"instructions": "context window", "error": error}});
    for (response, wait) in [
        (Response::json(429, json!([{"error": {"details": [{"retryDelay": "0.012s"}]}}])), "12.0ms"),
        (refusal(429, "Please try again in 20ms. Visit our site."), "20.0ms"),
        (refusal(429, "Please retry after 0.04 seconds."), "40.0ms"),
        (limited(json!({"message": "Please retry in 0.06s", "details": [{"retryDelay": "0s"}]})), "60.0ms"),
        (limited(json!({"metadata": {"retry_after_seconds": 0.05}})), "50.0ms"),
        (limited(json!({"retry_after_ms": 9})), "9.0ms"),
        (refusal(429, "Try again in 9s").header("retry-after-ms", "3"), "3.0ms"),
        (Response::events(&[failed]), "31.0ms"),
        (Response::events(&[json!({"type": "error", "error": error})]), "31.0ms"),
    ] {
        let server = Server::scripted([Step::Raw(response), finish(&[])]);
        Repo::cart().review(&server, &[]).exits(0).says(&format!("; trying again in {wait}"));
    }
    for too_long in
        ["Please try again in 4m61.5s.", "Try again in 2 hours", "Please wait 86400 seconds before retrying."]
    {
        let server = Server::scripted([Step::Raw(refusal(429, too_long)), finish(&[])]);
        Repo::cart().review(&server, &[]).exits(1);
        assert_eq!(server.posts().len(), 1, "{too_long}");
    }
}

#[test]
fn a_refusal_ends_the_run_at_once_and_is_called_one() {
    let declined = json!([{"type": "message", "content": [{"type": "refusal", "refusal": "Not this code"}]}]);
    let filtered = json!({"status": "incomplete", "incomplete_details": {"reason": "content_filter"}, "output": []});
    for (key, response, cause) in [
        ("default", Response::events(&[finished("content_filter")]), "content filter stopped"),
        ("default", Response::events(&[delta(json!({"refusal": "Not this code"})), finished("stop")]), "Not this code"),
        ("anthropic", Response::json(200, json!({"content": [], "stop_reason": "refusal"})), "it declined"),
        ("openai", Response::json(200, json!({"status": "completed", "output": declined})), "Not this code"),
        ("openai", Response::json(200, filtered), "content filter stopped"),
    ] {
        let server = Server::scripted([Step::Raw(response)]);
        let report = Repo::cart().review(&server, &["--config-key", key]).exits(4).says(cause).json();
        assert_eq!((server.posts().len(), &report["run"]["stop"]), (1, &json!("refused")));
    }
    let filter =
        Response::json(400, json!({"error": {"code": "content_filter", "message": "The prompt was filtered"}}));
    let server = Server::scripted([read("Cart.cs"), hand_in(&[off_by_one()]), Step::Raw(filter)]);
    let report = Repo::cart().review(&server, &[]).exits(4).says("The prompt was filtered").json();
    assert_eq!((&report["run"]["stop"], &report["findings"][0]["line"]), (&json!("refused"), &json!(8)));
}
