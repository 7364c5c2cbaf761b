//! The command line. A flag means the same in every command that has it.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{FalseyValueParser, RangedU64ValueParser};
use clap::{Args, Parser, Subcommand};
use sterling::{Format, Output, Request};

const EXAMPLES: &str = "\
Examples:
  sterling ./src                          Review with the model loaded in LM Studio; writes src/QUALITY.md
  sterling ./src --config-key ollama      The same with Ollama
  sterling analyze ./src                  Measurements and rules only, without a model

Exit status: 0 done, 1 failed, 2 wrong usage or settings, 3 a gate failed, 4 the model gave no final report.";

/// Reviews C# code: the tools do the math, a model does the judgment, and code checks the model.
#[derive(Parser)]
#[command(name = "sterling", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub review: ReviewFlags,
}

#[derive(Subcommand)]
pub enum Command {
    /// Review a directory with a model, and write QUALITY.md there (the default)
    Review(ReviewFlags),
    /// Print measurements and rule findings; never calls a model
    Analyze(CommonFlags),
    /// List the rules, or explain one
    Rules {
        /// A rule's id, or an equivalent one such as CA2200
        id: Option<String>,
    },
}

#[derive(Args)]
pub struct ReviewFlags {
    #[command(flatten)]
    pub common: CommonFlags,
    #[command(flatten)]
    model: ModelFlags,
}

#[derive(Args)]
pub struct CommonFlags {
    /// A directory, or a .sln, .slnx, .csproj or .cs file
    #[arg(value_name = "DIR", default_value = ".")]
    path: PathBuf,
    /// Where the report goes; - is standard output
    #[arg(long, short, value_name = "PATH", help_heading = "Output")]
    output: Option<PathBuf>,
    /// text, markdown or json [default: by the output's extension, else by the command]
    #[arg(long, value_name = "NAME", help_heading = "Output")]
    format: Option<Format>,
    /// Write the same report in another format too (repeatable)
    #[arg(long, value_name = "NAME=PATH", value_parser = format_and_path, help_heading = "Output")]
    also: Vec<(Format, Output)>,
    /// Plain progress lines on standard error, as when there is no terminal
    #[arg(long, env = "STERLING_HEADLESS", value_parser = FalseyValueParser::new(), help_heading = "Output")]
    pub headless: bool,
    #[command(flatten)]
    scope: ScopeFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Scope")]
pub struct ScopeFlags {
    /// Review only these paths; the rest is still indexed (repeatable)
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Leave these paths out (repeatable)
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Analyse generated files too
    #[arg(long)]
    include_generated: bool,
    /// A preprocessor symbol that is defined (repeatable)
    #[arg(long, value_name = "SYMBOL")]
    define: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelFlags {
    /// The server's base URL [default: LM Studio, http://localhost:1234/v1]
    #[arg(long, value_name = "URL", env = "STERLING_ENDPOINT", hide_env_values = true)]
    endpoint: Option<String>,
    /// The model's name on that server [default: the loaded one]
    #[arg(long, value_name = "NAME", env = "STERLING_MODEL")]
    model: Option<String>,
    /// A settings file: Sterling's TOML, or an appsettings.json
    #[arg(long, value_name = "FILE", env = "STERLING_CONFIG")]
    config: Option<PathBuf>,
    /// A named model: default, ollama, openai, anthropic, or one from the settings
    #[arg(long, value_name = "KEY", env = "STERLING_CONFIG_KEY")]
    config_key: Option<String>,
    /// Start llama-server with a GGUF file or a Hugging Face name
    #[arg(long, value_name = "MODEL", num_args = 0..=1, default_missing_value = "", conflicts_with = "replay")]
    local: Option<String>,
    /// Ask no model: measurements and rules only
    #[arg(long, conflicts_with_all = ["local", "record", "replay"])]
    no_model: bool,
    /// Keep the model's turns in this file
    #[arg(long, value_name = "FILE", conflicts_with = "replay")]
    record: Option<PathBuf>,
    /// Run offline, with the turns of a recording
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
struct LimitFlags {
    /// Requests to the model, retries included [default: 50]
    #[arg(long, value_name = "N", env = "STERLING_MAX_ITERATIONS", value_parser = clap::value_parser!(u32).range(1..))]
    max_iterations: Option<u32>,
    /// Input and output tokens of the whole run [default: 500000]
    #[arg(long, value_name = "N", env = "STERLING_TOKEN_BUDGET", value_parser = positive())]
    token_budget: Option<u64>,
    /// The model's context size [default: asked of the server]
    #[arg(long, value_name = "N", env = "STERLING_CONTEXT_WINDOW", value_parser = positive())]
    context_window: Option<u64>,
    /// The cap on one reply [default: 8192, or a quarter of a smaller window]
    #[arg(long, value_name = "N", env = "STERLING_MAX_OUTPUT_TOKENS", value_parser = positive())]
    max_output_tokens: Option<u64>,
    /// A limit on the whole run
    #[arg(long, value_name = "SECONDS", env = "STERLING_TIMEOUT", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How long the server may stay silent [default: 300, or a third of --timeout]
    #[arg(long, value_name = "SECONDS", env = "STERLING_IDLE_TIMEOUT", value_parser = seconds)]
    idle_timeout: Option<Duration>,
    /// Loops to run side by side [default: 1]
    #[arg(long, value_name = "N", env = "STERLING_JOBS", value_parser = RangedU64ValueParser::<usize>::new().range(1..=64))]
    jobs: Option<usize>,
    /// Where to keep what the model has reviewed [default: the user's cache folder]
    #[arg(long, value_name = "DIR", env = "STERLING_CACHE_DIR")]
    cache_dir: Option<PathBuf>,
    /// Neither read nor write the cache
    #[arg(long, env = "STERLING_NO_CACHE", value_parser = FalseyValueParser::new())]
    no_cache: bool,
}

fn positive() -> RangedU64ValueParser {
    RangedU64ValueParser::new().range(1..=1_000_000_000_000_000)
}

fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or_else(|| "expected a number of seconds above 0".into())
}

fn format_and_path(text: &str) -> Result<(Format, Output), String> {
    let (name, path) = text
        .split_once('=')
        .filter(|(_, path)| !path.is_empty())
        .ok_or("expected NAME=PATH, such as json=report.json")?;
    Ok((name.parse().map_err(|error: sterling::Error| error.to_string())?, output_at(path.into())))
}

pub fn output_at(path: PathBuf) -> Output {
    if path.as_os_str() == "-" { Output::Text } else { Output::File(path) }
}

impl ReviewFlags {
    pub fn request(&self) -> Request {
        self.model.apply(self.common.request())
    }
}

impl CommonFlags {
    pub fn request(&self) -> Request {
        let mut request = Request::new(&self.path);
        request.output = self.output.clone().map_or(Output::Default, output_at);
        request.format = self.format;
        request.also = self.also.clone();
        self.scope.apply(request)
    }
}

impl ScopeFlags {
    pub fn apply(&self, mut request: Request) -> Request {
        let scope = &mut request.scope;
        scope.include = self.include.clone();
        scope.exclude = self.exclude.clone();
        scope.include_generated = self.include_generated;
        // As in a project's DefineConstants.
        scope.define = self
            .define
            .iter()
            .flat_map(|symbols| symbols.split([';', ',']))
            .map(|symbol| symbol.trim().into())
            .collect();
        request
    }
}

impl ModelFlags {
    pub fn apply(&self, mut request: Request) -> Request {
        // CI systems pass an unset input as an empty variable.
        let given = |text: &Option<String>| text.clone().filter(|text| !text.is_empty());
        let model = &mut request.model;
        model.endpoint = given(&self.endpoint);
        model.name = given(&self.model);
        model.config = self.config.clone();
        model.config_key = given(&self.config_key);
        model.local = self.local.clone();
        model.disabled = self.no_model;
        model.record = self.record.clone();
        model.replay = self.replay.clone();

        let (limits, flags) = (&mut request.limits, &self.limits);
        limits.max_iterations = flags.max_iterations;
        limits.token_budget = flags.token_budget;
        limits.context_window = flags.context_window;
        limits.max_output_tokens = flags.max_output_tokens;
        limits.timeout = flags.timeout;
        limits.idle_timeout = flags.idle_timeout;
        limits.jobs = flags.jobs;
        limits.cache_dir = flags.cache_dir.clone();
        limits.no_cache = flags.no_cache;
        request
    }
}
