//! The model's four tools. Each is a struct of arguments, from which its schema is derived, and a
//! function. A mistake in a call is an `Err` with advice for the model, and never ends a run.

mod analyze_file;
mod list_files;
mod read_file;
mod search;
mod statements;
mod write_report;

use std::sync::{Arc, LazyLock};

use minijinja::context;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::prompts::say;
use super::shared_ledger::SharedLedger;
use super::shown::Shown;
use crate::codebase::{Assessment, Codebase, MaskedText};
use crate::model::{Flaw, ToolCall};
use crate::text::{clip, count, name_of, printable};
use crate::workspace::Kind;

pub use write_report::words;

pub const NAMES: [&str; 4] = ["list_files", "analyze_file", "read_file", "write_report"];

/// The most that one result may weigh, however much room there is.
const MAX_RESULT: u64 = 9_000;

/// What one call can see.
#[derive(Clone, Copy)]
pub struct Toolbox<'a> {
    pub code: &'a Codebase,
    pub assessment: &'a Assessment,
    pub ledger: &'a SharedLedger,
    /// The files to review, riskiest first.
    pub files: &'a [String],
    /// The most that the result may weigh.
    pub room: u64,
    pub page_size: usize,
    /// Lines of this conversation that no report has followed yet.
    pub in_view: &'a [Shown],
    /// Lines that an earlier report has followed, and that a later one may still be about.
    pub reported_on: &'a [Shown],
    /// False in the replay of a recording that does not say which lines were shown.
    pub knows_what_was_shown: bool,
}

#[derive(Default)]
pub struct Output {
    pub text: String,
    pub shown: Vec<Shown>,
    /// The same call would now give what follows.
    pub has_more: bool,
    /// The conversation had no room for all of it.
    pub lacked_room: bool,
    pub handed_in: Option<write_report::HandedIn>,
}

impl Output {
    fn no_room() -> Self {
        Self { text: say("no_room", context! {}), has_more: true, lacked_room: true, ..Self::default() }
    }
}

type Advice = String;

impl<'a> Toolbox<'a> {
    pub fn new(code: &'a Codebase, assessment: &'a Assessment, ledger: &'a SharedLedger, files: &'a [String]) -> Self {
        Self {
            code,
            assessment,
            ledger,
            files,
            room: MAX_RESULT,
            page_size: 40,
            in_view: &[],
            reported_on: &[],
            knows_what_was_shown: true,
        }
    }

    pub fn run(&self, call: &ToolCall) -> Result<Output, Advice> {
        if let Some((flaw, written)) = &call.flaw {
            self.refuse_findings_in(written);
            return Err(match flaw {
                Flaw::CutOff => say("cut_off", context! {}),
                Flaw::NotJson(cause) => bad_arguments(format!("not valid JSON: {cause}")),
            });
        }
        let arguments = serde_json::from_str(&call.arguments).map_err(bad_arguments)?;
        match call.name.as_str() {
            "list_files" => list_files::run(self, parse(arguments).map_err(bad_arguments)?),
            "analyze_file" => analyze_file::run(self, &parse(arguments).map_err(bad_arguments)?),
            "read_file" => read_file::run(self, &parse(arguments).map_err(bad_arguments)?),
            "write_report" => write_report::run(self, arguments),
            other => {
                self.refuse_findings_in(&call.arguments);
                Err(say("unknown_tool", context! { name => printable(&clip(other, 60)) }))
            }
        }
    }

    /// Findings in text that cannot be run as a call are not lost: each waits to be sent again.
    pub fn refuse_findings_in(&self, written: &str) {
        write_report::refuse_unread(self, written);
    }

    /// The path that the model means, and the file's masked text.
    fn open(&self, named: &str) -> Result<(&'a str, Arc<MaskedText>), Advice> {
        let (workspace, path) = (&self.code.workspace, printable(&clip(named, 200)));
        let Some(found) = workspace.locate(named).filter(|found| Kind::of(found) != Some(Kind::Settings)) else {
            let Some(relative) = workspace.relative(named) else { return Err(say("outside_root", context! { path })) };
            let mut passed_over = self.code.change.iter().flat_map(|change| &change.passed_over);
            if workspace.exists(&relative)
                || passed_over.any(|own| own.path == relative)
                || (Kind::of(&relative).is_none() && name_of(&relative).contains('.'))
            {
                return Err(say("not_readable", context! { path }));
            }
            let mut known = self.code.index().files.iter().map(|file| &file.path);
            let similar = known
                .find(|known| name_of(known).eq_ignore_ascii_case(name_of(&relative)))
                .map(|known| printable(known));
            return Err(say("unknown_path", context! { path, similar }));
        };
        let text = self.code.text_to_look_up(found).map_err(|reason| say("unreadable", context! { path, reason }))?;
        Ok((found, text))
    }
}

/// One call of a reading tool from outside a review, where nothing has been read yet.
#[cfg(feature = "mcp")]
pub fn run_alone(code: &Codebase, assessment: &Assessment, call: &ToolCall) -> Result<String, Advice> {
    Toolbox::new(code, assessment, &SharedLedger::default(), &assessment.for_the_model)
        .run(call)
        .map(|output| output.text)
}

fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(arguments).map_err(|error| error.to_string())
}

fn bad_arguments(cause: impl ToString) -> Advice {
    say("bad_arguments", context! { cause => printable(&clip(&cause.to_string(), 200)) })
}

pub fn is_reading(call: &ToolCall) -> bool {
    call.flaw.is_none() && NAMES[..3].contains(&call.name.as_str())
}

/// What a call is about, for the progress display.
pub fn subject(call: &ToolCall) -> String {
    let arguments: Value = serde_json::from_str(&call.arguments).unwrap_or_default();
    if let Some(findings) = arguments["findings"].as_array() {
        return count(findings.len(), "finding");
    }
    let named = [&arguments["path"], &arguments["contains"]]
        .into_iter()
        .chain(arguments["paths"].as_array().into_iter().flatten());
    crate::text::some_of(named.filter_map(Value::as_str), 3)
}

/// The tools as `{"name", "description", "parameters"}`.
pub fn specifications() -> &'static [Value] {
    static ALL: LazyLock<Vec<Value>> = LazyLock::new(|| {
        let schemas = [
            schema::<list_files::ListFiles>(),
            schema::<analyze_file::AnalyzeFile>(),
            schema::<read_file::ReadFile>(),
            schema::<write_report::WriteReport>(),
        ];
        let described = NAMES.into_iter().zip(schemas);
        described
            .map(|(name, schema)| json!({"name": name, "description": say(name, context! {}), "parameters": schema}))
            .collect()
    });
    &ALL
}

/// The same without what only the review of a directory has.
pub fn for_a_change() -> &'static [Value] {
    static ALL: LazyLock<Vec<Value>> = LazyLock::new(|| {
        let mut all = specifications().to_vec();
        for fields in all.iter_mut().filter_map(|tool| tool["parameters"]["properties"].as_object_mut()) {
            fields
                .retain(|name, _| !["harmless", "pass", "worst", "themes", "recommendations"].contains(&name.as_str()));
        }
        all
    });
    &ALL
}

/// A schema that every server takes: inlined, and without what costs tokens and says nothing.
pub fn schema<T: JsonSchema>() -> Schema {
    let trim = RecursiveTransform(|schema: &mut Schema| {
        for noise in ["title", "format", "minimum", "default"] {
            schema.remove(noise);
        }
        if let Some(Value::Array(types)) = schema.get("type") {
            schema.insert("type".into(), types[0].clone());
        }
        if let Some(Value::Array(values)) = schema.get_mut("enum") {
            values.retain(|value| !value.is_null());
        }
    });
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.with_transform(trim).into_generator().into_root_schema_for::<T>()
}
