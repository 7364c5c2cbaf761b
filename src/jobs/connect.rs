//! From a request's settings to a model that is ready to be asked.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::Request;
use crate::agent::Codebase;
use crate::agent::cache::Cache;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::model::{Client, LocalServer, Model, Recorder, RecordingHeader, Replay, Session};
use crate::settings::{
    Connection, DEFAULT_MAX_ITERATIONS, DEFAULT_TOKEN_BUDGET, Limits, ModelOptions, Price, Protocol, UserSettings,
};
use crate::text::{digest, thousands};

const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(300);

pub enum Availability {
    Ready(Box<Reviewer>),
    /// The user asked for no model.
    Declined,
    /// No model was named, and none answers at the default address. This says why.
    Absent(String),
}

pub struct Reviewer {
    pub session: Session,
    pub limits: Limits,
    replay: Option<Arc<Replay>>,
    found: Found,
}

/// A model, and what its source says about it.
#[derive(Clone)]
pub struct Found {
    model: Arc<dyn Model>,
    provider: &'static str,
    price: Option<Price>,
    /// A server that we started runs for as long as this is kept.
    _server: Option<Arc<LocalServer>>,
}

pub async fn connect(request: &Request, started: Instant) -> Result<Availability> {
    let options = &request.model;
    if options.disabled {
        return Ok(Availability::Declined);
    }
    let replay = options.replay.as_deref().map(Replay::open).transpose()?.map(Arc::new);
    // A replay gives the same bytes anywhere, so no settings of this machine have a say in it.
    let files = if replay.is_some() { UserSettings::default() } else { UserSettings::load(options.config.as_deref())? };
    let mut limits = files.limits(&request.limits);
    if replay.is_some() || options.record.is_some() {
        (limits.no_cache, limits.jobs) = (true, Some(1));
    }

    let found = if let Some(replay) = &replay {
        let header = &replay.header;
        (limits.max_iterations, limits.token_budget) = (Some(header.max_iterations), Some(header.token_budget));
        (limits.context_window, limits.max_output_tokens) = (header.set_context_window, header.max_output_tokens);
        Found { model: replay.clone(), provider: "replay", price: header.price, _server: None }
    } else if let Some(found) = &request.connected {
        found.clone()
    } else if let Some(model) = &request.own_model {
        Found { model: model.clone(), provider: "custom", price: None, _server: None }
    } else {
        let connection = Connection::resolve(options, &files)?;
        let is_named = connection.named || options.local.is_some() || options.record.is_some();
        let deadline = limits.timeout.and_then(|timeout| started.checked_add(timeout));
        let reached = async {
            match deadline {
                Some(deadline) => tokio::time::timeout_at(deadline, reach(request, connection, &mut limits)).await,
                None => Ok(reach(request, connection, &mut limits).await),
            }
        };
        let reached = request
            .cancel
            .run_until_cancelled(reached)
            .await
            .ok_or_else(|| Error::failed("interrupted; nothing was written"))?;
        match reached.unwrap_or_else(|_| Err(Error::failed("the model server was not ready within the time limit"))) {
            Ok(found) => found,
            Err(error) if !is_named => return Ok(Availability::Absent(error.to_string())),
            Err(error) => return Err(error),
        }
    };

    let (requests, tokens) =
        (limits.max_iterations.unwrap_or(DEFAULT_MAX_ITERATIONS), limits.token_budget.unwrap_or(DEFAULT_TOKEN_BUDGET));
    let session = Session {
        model: found.model.clone(),
        provider: found.provider,
        price: found.price,
        budget: Arc::new(Budget::new(requests, tokens, started, limits.timeout)),
        events: request.events(),
        cancel: request.cancel.clone(),
        context_window: limits.context_window,
        max_output_tokens: limits.max_output_tokens,
        learnt: Mutex::default(),
    };
    if session.window() < 16_000 && request.connected.is_none() {
        session.events.note(format!(
            "the model's window is {} tokens, so it sees little code at a time. Raise it to 32,768 if you can: \
             the context length in LM Studio, OLLAMA_CONTEXT_LENGTH for Ollama, -c for llama-server",
            thousands(session.window())
        ));
    }
    Ok(Availability::Ready(Box::new(Reviewer { session, limits, replay, found })))
}

async fn reach(request: &Request, mut connection: Connection, limits: &mut Limits) -> Result<Found> {
    let events = request.events();
    let mut server = None;
    if let Some(model) = &request.model.local {
        let started = LocalServer::start(model, limits.context_window, limits.jobs.unwrap_or(1), &events).await?;
        connection = Connection::local(started.endpoint.clone());
        server = Some(Arc::new(started));
    }
    limits.context_window = limits.context_window.or(connection.settings.context_window);
    limits.max_output_tokens = limits.max_output_tokens.or(connection.settings.max_output_tokens);
    let idle_timeout =
        limits.idle_timeout.or(limits.timeout.map(|timeout| timeout / 3)).unwrap_or(DEFAULT_IDLE_TIMEOUT);
    let provider =
        connection.provider.unwrap_or(if connection.protocol == Protocol::Messages { "anthropic" } else { "openai" });
    let price = connection.settings.price;
    Ok(Found {
        model: Arc::new(Client::connect(connection, idle_timeout, &events).await?),
        provider,
        price,
        _server: server,
    })
}

impl Reviewer {
    /// A request for one step of a longer job: it asks this model, and its report stays in memory.
    pub fn lend(&self, request: &Request) -> Request {
        Request { connected: Some(self.found.clone()), limits: self.limits.clone(), ..request.for_a_step() }
    }

    /// Starts the recording, or checks that the code is what a replay was recorded on.
    pub fn attach_recording(&mut self, request: &Request, code: &Codebase) -> Result<()> {
        let files = || -> BTreeMap<String, String> {
            let paths = code.index.files.iter().map(|file| &file.path);
            paths.map(|path| (path.clone(), digest(&[code.text(path).unwrap_or_default().trim_end()]))).collect()
        };
        if let Some(replay) = &self.replay {
            replay.check_code(&files())?;
        }
        if let Some(path) = &request.model.record {
            let session = &self.session;
            let header = RecordingHeader {
                version: 1,
                model: session.model.name(),
                context_window: session.model.context_window(),
                set_context_window: session.context_window,
                max_iterations: session.budget.max_requests,
                token_budget: session.budget.max_tokens,
                max_output_tokens: session.max_output_tokens,
                price: session.price,
                files: files(),
            };
            self.session.model = Arc::new(Recorder::create(path, session.model.clone(), header)?);
        }
        Ok(())
    }

    /// `setup` is the command and whatever else the model is told.
    pub fn cache(&self, code: &Codebase, setup: &[&str]) -> Option<Cache> {
        let model = self.session.model.name();
        let open =
            || Cache::open(self.limits.cache_dir.as_deref(), &[setup, &[&model]].concat(), code, &self.session.events);
        (!self.limits.no_cache).then(open).flatten()
    }
}

/// A session with a budget of its own, for a request that [`Reviewer::lend`] made.
pub async fn session_for(request: &Request) -> Result<Session> {
    Ok(require(request).await?.session)
}

/// The request's model, which has to be there.
pub async fn require(request: &Request) -> Result<Reviewer> {
    match connect(request, Instant::now()).await? {
        Availability::Ready(reviewer) => Ok(*reviewer),
        Availability::Declined => Err(Error::usage("this needs a model")),
        Availability::Absent(why) => Err(Error::failed(format!("no model answers: {why}"))),
    }
}

impl Request {
    /// The same request for a configured model, with nothing of another model's flags.
    pub(super) fn for_model(&self, key: &str) -> Self {
        let model =
            ModelOptions { config: self.model.config.clone(), config_key: Some(key.into()), ..ModelOptions::default() };
        Self { model, own_model: None, ..self.for_a_step() }
    }
}
