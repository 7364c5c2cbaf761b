//! A scripted model that reads everything in batches, and knows only what is in its conversation.

use serde_json::{Value, json};

use super::{Request, Step, call, finding};

/// Hands in one finding for each file whose first line it was just shown, and reads on.
pub fn read_everything(request: &Request) -> Step {
    let since = request.messages().rsplit(|message| message["role"] == "assistant").next().unwrap();
    let news: Vec<&str> = since
        .iter()
        .filter(|message| message["role"] != "system")
        .flat_map(|message| message["content"].as_str().unwrap().lines())
        .collect();
    let says = |text: &str| news.iter().any(|line| line.contains(text));

    let first_lines = news.windows(2).filter_map(|pair| {
        Some((pair[0].strip_prefix("# ")?.split_once(", lines 1-")?.0, pair[1].strip_prefix("1: ")?))
    });
    let findings: Vec<Value> =
        first_lines.filter(|(_, code)| !code.trim().is_empty()).map(|(path, code)| finding(path, 1, code)).collect();
    if says("your last turn") || says("Everything has been read") || says("The reading is over") {
        return Step::Calls(vec![call(
            "write_report",
            json!({"findings": findings, "summary": "The summary.", "done": true}),
        )]);
    }

    let named = news
        .iter()
        .filter_map(|line| line.strip_prefix("Read next: "))
        .flat_map(|line| line.split(" Others read").next().unwrap().split(", "));
    let listed = news
        .iter()
        .filter(|line| line.contains(" lines, complexity ") && !line.ends_with("| read"))
        .map(|line| line.split(" | ").next().unwrap());
    let next: Vec<&str> =
        named.map(|path| path.rsplit_once(" (").map_or(path, |(path, _)| path)).chain(listed).take(12).collect();
    let has_read = news.iter().any(|line| line.starts_with("# "));
    let is_over = next.is_empty() && !has_read && says("| read");

    let mut calls = Vec::new();
    if has_read || is_over || says("conversation is full") {
        calls.push(call(
            "write_report",
            json!({"findings": findings, "summary": is_over.then_some("The summary."), "done": is_over}),
        ));
    }
    calls.extend(next.iter().map(|path| call("read_file", json!({"path": path}))));
    if next.is_empty() && !is_over {
        calls.push(call("list_files", json!({})));
    }
    Step::Calls(calls)
}
