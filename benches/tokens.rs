//! What the loop costs on a real code base, against a scripted model that answers each part.
//!
//!     cargo bench --bench tokens -- DIR

#[expect(dead_code, unused_imports, reason = "the benchmark needs only a part of the tests' helpers")]
#[path = "../tests/suite/support/mod.rs"]
mod support;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use support::{Repo, Request, Server, Step, Value, finding, json, read_everything, refusal, report, rows, tokens};

const NO_LIMITS: [&str; 5] = ["--no-cache", "--max-iterations", "1000000", "--token-budget", "100000000000"];

type Model = fn(&Request) -> Step;

fn main() {
    if let Some(folder) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        println!(
            "| Window | Requests | Overflows | Files read | Findings handed in / reported | Tokens | Over numbered source | Without context and second look |"
        );
        println!("|--:|--:|--:|--:|--:|--:|--:|--:|");
        [4_096, 8_192, 32_768].into_iter().for_each(|window| whole_review(&folder, window));
        [32_768, 128_000].into_iter().for_each(|window| on_default_limits(&folder, window));
    }
    second_runs();
    side_by_side();
}

/// One finding for each file of a part, on the first line that is shown of it.
fn findings_in(request: &Request) -> Vec<Value> {
    let lines: Vec<&str> = request.last_text().lines().filter(|line| *line != "…").collect();
    let first_line = |pair: &[&str]| {
        let (path, (line, code)) = (pair[0].strip_prefix("# ")?.split_once(", lines ")?.0, pair[1].split_once(": ")?);
        Some(finding(path, line.parse().ok()?, code)).filter(|_| !code.trim().is_empty())
    };
    lines.windows(2).filter_map(first_line).collect()
}

fn find_in_each_file(request: &Request) -> Step {
    let is_over = request.last_text().contains("`done: true`");
    report(json!({"findings": findings_in(request), "summary": is_over.then_some("The summary."), "done": is_over}))
}

fn whole_review(folder: &str, window: u64) {
    let overflows =
        move |request: &Request| request.bytes.len() as u64 / 4 + request.body["max_tokens"].as_u64().unwrap() > window;
    let server = Server::model(window, move |request| {
        if overflows(request) {
            Step::Raw(refusal(400, "maximum context length exceeded"))
        } else {
            find_in_each_file(request)
        }
    });
    let repo = Repo::with(&[]);
    let report = repo.review(&server, &[&NO_LIMITS[..], &[folder, "--output", "report.md"]].concat()).exits(0).json();
    assert_eq!(report["run"]["lines_read"], report["run"]["lines_total"]);

    let (mut source_bytes, mut handed_in, mut reviewed) = (0, HashSet::new(), HashMap::new());
    for request in server.posts() {
        let news = request.messages().rsplit(|message| message["role"] == "assistant").next().unwrap();
        let lines = news.iter().flat_map(|message| message["content"].as_str().unwrap().lines());
        let is_numbered = |line: &&str| line.split_once(':').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
        let mut file = "";
        for line in lines {
            if is_numbered(&line) {
                source_bytes += line.len() + 1;
                let number = line.split_once(':').unwrap().0;
                if !file.is_empty() {
                    reviewed.insert(format!("{file}:{number}"), line.len() + 1);
                }
            } else if line.starts_with('#') {
                file = line.strip_prefix("# ").map_or("", |heading| heading.split(", lines ").next().unwrap());
            }
        }
        handed_in.extend(rows(&json!(findings_in(&request)), &["file", "line"]));
    }
    println!(
        "| {window} | {} | {} | {} | {} / {} | {} | {:.3} | {:.2} |",
        report["run"]["iterations"],
        server.posts().iter().filter(|request| overflows(request)).count(),
        report["run"]["files_read"],
        handed_in.len(),
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["source"] == "model").count(),
        tokens(&report),
        tokens(&report) as f64 / (source_bytes as f64 / 4.0),
        tokens(&report) as f64 / (reviewed.values().sum::<usize>() as f64 / 4.0),
    );
}

fn on_default_limits(folder: &str, window: u64) {
    let models: [(&str, Model); 2] = [("no findings", read_everything), ("a finding a file", find_in_each_file)];
    for (name, model) in models {
        let (repo, server) = (Repo::with(&[]), Server::model(window, model));
        let report = repo.review(&server, &["--no-cache", folder, "--output", "report.md"]).exits(0).json();
        let (lines, requests, tokens) = (&report["run"]["lines_read"], &report["run"]["iterations"], tokens(&report));
        println!("Default limits, window {window}, {name}: {lines} lines, {requests} requests, {tokens} tokens");
    }
}

fn second_runs() {
    let (repo, server) = (Repo::generated(50, 25), Server::model(32_768, read_everything));
    let run = || tokens(&repo.review(&server, &[]).exits(0).json());
    let (first, unchanged) = (run(), run());
    repo.write("Area2/Part7.cs", repo.read("Area2/Part7.cs").replace('*', "-"));
    println!(
        "\n50 files: {first} tokens, then {unchanged} unchanged, then {:.1}% with one file changed",
        100.0 * run() as f64 / first as f64
    );
}

fn side_by_side() {
    let repo = Repo::generated(320, 25);
    let server = Server::model(32_768, |request| {
        std::thread::sleep(Duration::from_secs(1));
        read_everything(request)
    });
    let [one, four] = ["1", "4"].map(|jobs| {
        let started = Instant::now();
        let report = repo
            .review(&server, &["--no-cache", "--max-iterations", "200", "--token-budget", "2000000", "--jobs", jobs])
            .exits(0)
            .json();
        assert!(report["run"]["files_read"] == 320 && tokens(&report) <= 2_000_000);
        started.elapsed().as_secs_f64()
    });
    println!(
        "320 files at 1 s a reply: {one:.1} s with --jobs 1, {four:.1} s with --jobs 4, {:.1} times faster",
        one / four
    );
}
