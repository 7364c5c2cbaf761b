// Sterling as steps of another program: context pages, then a review, then a gate.
//
//     cargo run --example workflow -- DIR OUTPUT_FOLDER

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use serde_json::json;
use sterling::{
    Answer, CancellationToken, Error, Event, Finding, Gate, Limits, Message, Model, ModelError, ModelOptions, Output,
    Prompt, Reply, Request, Scan, Scope, Severity, ToolCall,
};

/// Stands where a program's own client would. It reads the riskiest file and finds nothing.
struct Skimmer;

impl Model for Skimmer {
    fn name(&self) -> String {
        "skimmer".into()
    }

    fn ask<'a>(&'a self, prompt: &'a Prompt) -> Answer<'a> {
        Box::pin(async move {
            let call = match prompt.messages.as_slice() {
                [Message::User(_)] => ToolCall::new("list_files", &json!({})),
                [_, _, Message::ToolResult(_, listing)] => {
                    let (riskiest, _) = listing.split_once(" | ").ok_or(ModelError::permanent("no file is listed"))?;
                    ToolCall::new("read_file", &json!({"path": riskiest}))
                }
                _ => ToolCall::new("write_report", &json!({"summary": "Skimmed one file.", "done": true})),
            };
            let mut reply = Reply::default();
            reply.calls.push(call);
            Ok(reply)
        })
    }
}

#[tokio::main]
pub async fn main() -> Result<ExitCode, Error> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let (directory, output) = (arguments.next().unwrap_or(".".into()), arguments.next().unwrap_or("context".into()));
    let reasons = workflow(directory, output).await?;
    reasons.iter().for_each(|reason| println!("gate: {reason}"));
    Ok(if reasons.is_empty() { ExitCode::SUCCESS } else { ExitCode::from(3) })
}

pub async fn workflow(directory: PathBuf, output: PathBuf) -> Result<Vec<String>, Error> {
    let cancel = CancellationToken::new();
    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    let mut request = Request::new(directory);
    (request.cancel, request.events) = (cancel.clone(), Some(sender));
    let (scope, limits): (&mut Scope, &mut Limits) = (&mut request.scope, &mut request.limits);
    scope.exclude.push("Migrations".into());
    (limits.token_budget, limits.no_cache) = (Some(100_000), true);
    tokio::spawn(async move {
        while let Some(event) = events.recv().await {
            // A rule of this program's own: stop when one request gets too large.
            if matches!(event, Event::Answered { input_tokens: 30_000.., .. }) {
                cancel.cancel();
            }
        }
    });

    let (mut facts_only, mut scan) = (request.clone(), Scan::default());
    let model: &mut ModelOptions = &mut facts_only.model;
    model.disabled = true;
    facts_only.output = Output::File(output.clone());
    scan.scanners = vec!["rules".into(), "structure".into()];
    println!("context: {:?}", sterling::context(facts_only, scan).await?.paths);

    request.own_model = Some(Arc::new(Skimmer));
    request.output = Output::File(output.join("QUALITY.md"));
    let outcome = sterling::review(request).await?;
    println!("review: {:?} in {:?}", outcome.stop, outcome.path);
    outcome.report.findings().iter().for_each(|Finding { file, line, rule, .. }| println!("  {file}:{line} {rule}"));

    let mut gate = Gate::default();
    gate.fail_on = Some(Severity::Error);
    Ok(gate.check(&outcome.report))
}
