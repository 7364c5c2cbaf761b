//! The groups of flags that commands share. A flag means the same in every command that has it.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use clap::builder::{FalseyValueParser, RangedU64ValueParser};
use sterling::{Format, Grade, Output, Request, Severity};

/// What `review`, `analyze` and `pr` all take.
#[derive(Args)]
pub struct CommonFlags {
    /// A directory, or a .sln, .slnx, .csproj or .cs file
    #[arg(value_name = "DIR", default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    tools: ToolFlags,
    #[command(flatten)]
    gate: GateFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Where the report goes; - is standard output
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
    /// text, markdown, json, html, sarif, gitlab, github, azure, msbuild or ide [default: by the output's extension, else by the command]
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// Write the same report in another format too (repeatable)
    #[arg(long, value_name = "NAME=PATH", value_parser = format_and_path)]
    also: Vec<(Format, Output)>,
    #[command(flatten)]
    pub terminal: TerminalFlags,
}

#[derive(Args)]
pub struct TerminalFlags {
    /// Plain progress lines on standard error, as when there is no terminal
    #[arg(long, env = "STERLING_HEADLESS", value_parser = FalseyValueParser::new(), help_heading = "Output")]
    pub headless: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Scope")]
struct ToolFlags {
    /// Run the compiler and the .NET SDK's analyzers too; needs the SDK
    #[arg(long)]
    roslyn: bool,
    /// Merge another analyzer's results, SARIF 1.0 or 2.1 (repeatable)
    #[arg(long, value_name = "SARIF")]
    import: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Gate")]
struct GateFlags {
    /// Exit 3 on a finding of this severity or higher: info, warning or error
    #[arg(long, value_name = "SEVERITY", env = "STERLING_FAIL_ON")]
    fail_on: Option<Severity>,
    /// Exit 3 on a file graded below this: A, B, C or D
    #[arg(long, value_name = "GRADE", env = "STERLING_MIN_GRADE")]
    min_grade: Option<Grade>,
    /// Count the model's findings for --fail-on too
    #[arg(long, requires = "fail_on")]
    gate_model: bool,
    /// Lead with, and gate on, only what is new or worse than in this file [default: the one in sterling.toml]
    #[arg(long, value_name = "FILE", env = "STERLING_BASELINE")]
    baseline: Option<PathBuf>,
    /// Keep today's findings and grades in this file
    #[arg(long, value_name = "FILE")]
    write_baseline: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct RecordingFlags {
    /// Keep the model's turns in this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["replay", "no_model"])]
    pub record: Option<PathBuf>,
    /// Run offline, with the turns of a recording
    #[arg(long, value_name = "FILE", conflicts_with_all = ["local", "no_model"])]
    pub replay: Option<PathBuf>,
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
    #[arg(long, value_name = "MODEL", num_args = 0..=1, default_missing_value = "")]
    local: Option<String>,
    /// Ask no model: measurements and rules only
    #[arg(long, conflicts_with = "local")]
    no_model: bool,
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
    /// How long the server may stay silent [default: 300 or a third of --timeout, and longer while a local model reads]
    #[arg(long, value_name = "SECONDS", env = "STERLING_IDLE_TIMEOUT", value_parser = seconds)]
    idle_timeout: Option<Duration>,
    /// Loops, or questions, to run side by side [default: 1]
    #[arg(long, value_name = "N", env = "STERLING_JOBS", value_parser = RangedU64ValueParser::<usize>::new().range(1..=64))]
    jobs: Option<usize>,
    /// End once all has been read, and take no second look at the riskiest code or a long change
    #[arg(long, env = "STERLING_NO_SECOND_LOOK", value_parser = FalseyValueParser::new())]
    no_second_look: bool,
    /// Ask the model narrow questions [default: when it cannot drive the loop]
    #[arg(long, overrides_with = "no_guided")]
    guided: bool,
    /// Keep the model in the loop, whatever it does there
    #[arg(long, overrides_with = "guided")]
    no_guided: bool,
    #[command(flatten)]
    cache: CacheFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct CacheFlags {
    /// Where to keep each file's facts and what the model has reviewed [default: the user's cache folder]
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

impl CommonFlags {
    pub fn headless(&self) -> bool {
        self.output.terminal.headless
    }

    pub fn request(&self) -> Request {
        let mut request = self.scope.apply(self.output.apply(Request::new(&self.path)));
        (request.scope.roslyn, request.scope.import) = (self.tools.roslyn, self.tools.import.clone());
        let (gate, flags) = (&mut request.gate, &self.gate);
        (gate.fail_on, gate.min_grade, gate.count_model) = (flags.fail_on, flags.min_grade, flags.gate_model);
        (gate.baseline, gate.write_baseline) = (flags.baseline.clone(), flags.write_baseline.clone());
        request
    }
}

impl OutputFlags {
    pub fn apply(&self, mut request: Request) -> Request {
        request.output = self.output.clone().map_or(Output::Default, output_at);
        (request.format, request.also) = (self.format, self.also.clone());
        request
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

        let (limits, flags) = (&mut request.limits, &self.limits);
        limits.max_iterations = flags.max_iterations;
        limits.token_budget = flags.token_budget;
        limits.context_window = flags.context_window;
        limits.max_output_tokens = flags.max_output_tokens;
        limits.timeout = flags.timeout;
        limits.idle_timeout = flags.idle_timeout;
        limits.jobs = flags.jobs;
        limits.no_second_look = flags.no_second_look;
        limits.guided = (flags.guided || flags.no_guided).then_some(flags.guided);
        flags.cache.apply(request)
    }
}

impl CacheFlags {
    pub fn apply(&self, mut request: Request) -> Request {
        (request.limits.cache_dir, request.limits.no_cache) = (self.cache_dir.clone(), self.no_cache);
        request
    }
}
