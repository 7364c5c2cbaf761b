//! One HTTP request to a model server, in whichever protocol it speaks.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use futures_util::{Stream, StreamExt};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Response, Url};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use sse_stream::SseByteStream;
use tokio::time::timeout;

use super::fault::{Kind, cause_in};
use super::probe::{self, Server};
use super::{Answer, Model, ModelError, Prompt, Reader, Reply, chat, messages, responses};
use crate::error::{Context, Result};
use crate::http;
use crate::run::Events;
use crate::settings::{Connection, Protocol};

/// Far more than any output cap allows, even at one chunk a token.
const MAX_REPLY_BYTES: usize = 32 * 1024 * 1024;

/// Fields that some servers refuse by name, and that a request can do without.
const OPTIONAL_FIELDS: [&str; 5] = ["temperature", "top_p", "stream_options", "cache_control", "include"];

pub struct Client {
    pub(super) connection: Connection,
    pub(super) http: reqwest::Client,
    idle_timeout: Duration,
    server: Mutex<Server>,
    /// The fields that the server has complained about.
    complaints: Mutex<BTreeSet<&'static str>>,
}

impl Client {
    /// Checks, from metadata alone, that the server is there and can do a review.
    pub async fn connect(connection: Connection, idle_timeout: Duration, events: &Events) -> Result<Self> {
        let http = http::client(&connection.endpoint, headers(&connection)?, connection.settings.ca_file.as_deref())?;
        let mut client =
            Self { connection, http, idle_timeout, server: Mutex::default(), complaints: Mutex::default() };
        client.server = Mutex::new(probe::examine(&client, events).await?);
        Ok(client)
    }

    pub(super) fn url(&self, route: &str) -> Url {
        let mut url = self.connection.endpoint.clone();
        url.set_path(&format!("{}/{route}", self.connection.endpoint.path()));
        url
    }

    /// Servers repeat a wrong key in their complaint.
    pub(super) fn without_key(&self, text: &str) -> String {
        let key = self.connection.api_key.as_ref().map(ExposeSecret::expose_secret).filter(|key| key.len() >= 6);
        key.map_or(text.into(), |key| text.replace(key, "[masked]"))
    }

    fn server(&self) -> Server {
        self.server.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn request(&self, prompt: &Prompt) -> (&'static str, Value, Box<dyn Reader>) {
        let (route, mut body, reader): (_, _, Box<dyn Reader>) = match self.connection.protocol {
            Protocol::Chat => ("chat/completions", chat::body(prompt), Box::<chat::ChatReader>::default()),
            Protocol::Messages => ("messages", messages::body(prompt), Box::<messages::MessagesReader>::default()),
            Protocol::Responses => ("responses", responses::body(prompt), Box::<responses::ResponsesReader>::default()),
        };
        let (server, settings) = (self.server(), &self.connection.settings);
        let complaints = self.complaints.lock().unwrap_or_else(PoisonError::into_inner);
        let effort = settings.reasoning_effort.as_deref().or(complaints.contains("reasoning_effort").then_some("none"));
        body["model"] = server.model.into();
        body["stream"] = true.into();
        // Left out, Ollama uses 1.0, whatever the model's own setting.
        body["temperature"] = json!(settings.temperature.or(server.is_ollama.then_some(0.2)));
        body["top_p"] = json!(settings.top_p);
        match self.connection.protocol {
            Protocol::Chat => body["reasoning_effort"] = json!(effort),
            Protocol::Responses => body["reasoning"] = json!(effort.map(|effort| json!({"effort": effort}))),
            Protocol::Messages => {}
        }
        let is_openai = matches!(self.connection.provider, Some("openai" | "azure.ai.openai"));
        if self.connection.protocol == Protocol::Chat && is_openai != complaints.contains("max_completion_tokens") {
            body["max_completion_tokens"] = body["max_tokens"].take();
        }
        if let Some(fields) = body.as_object_mut() {
            let is_refused = |name: &str| OPTIONAL_FIELDS.contains(&name) && complaints.contains(name);
            fields.retain(|name, value| !value.is_null() && !is_refused(name) && *value != json!([]));
        }
        (route, body, reader)
    }

    /// Whether a refusal names a field that the next request can send another way.
    fn learn_from(&self, refusal: &str, sent: &Value) -> bool {
        let sent_fields = OPTIONAL_FIELDS.into_iter().filter(|field| sent.get(field).is_some());
        let mut named =
            sent_fields.chain(["max_completion_tokens", "reasoning_effort"]).filter(|field| refusal.contains(field));
        named.any(|field| self.complaints.lock().unwrap_or_else(PoisonError::into_inner).insert(field))
    }

    async fn exchange(&self, prompt: &Prompt) -> std::result::Result<Reply, ModelError> {
        let (route, body, mut reader) = self.request(prompt);
        let started = Instant::now();
        let response = self.in_time(self.http.post(self.url(route)).json(&body).send()).await?;
        let response = response.map_err(|error| ModelError::from_transport(&error))?;
        if !response.status().is_success() {
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            let text = self.whole_body(response).await.unwrap_or_default();
            let fault = ModelError::from_response(status, &headers, &text);
            let can_adapt =
                matches!(status, 400 | 422) && fault.kind == Kind::Permanent && self.learn_from(&text, &body);
            return Err(if can_adapt {
                ModelError { kind: Kind::Transient, retry_after: Some(Duration::ZERO), ..fault }
            } else {
                fault
            });
        }

        let content_type =
            response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let read = if content_type.contains("json") || content_type.contains("html") {
            self.read_whole(response, &mut *reader).await
        } else {
            self.read_stream(response, &mut *reader, started).await
        };
        let reply = reader.reply();
        let received = reply.text.len()
            + reply.reasoning.len()
            + reply.calls.iter().map(|call| call.arguments.len()).sum::<usize>();
        read.map_err(|fault| ModelError { received: received as u64, billed: fault.billed || received > 0, ..fault })?;
        Ok(reply)
    }

    async fn read_whole(&self, response: Response, reader: &mut dyn Reader) -> std::result::Result<(), ModelError> {
        let text = self.whole_body(response).await?;
        let body: Value = serde_json::from_str(&text).unwrap_or_default();
        ModelError::inside(&body).map_or(Ok(()), Err)?;
        reader.take(&body);
        let unusable =
            || ModelError::transient(format!("the server's answer is not a model's reply: {}", cause_in(&text)));
        if reader.is_complete() { Ok(()) } else { Err(unusable().billed()) }
    }

    async fn read_stream(
        &self,
        response: Response,
        reader: &mut dyn Reader,
        started: Instant,
    ) -> std::result::Result<(), ModelError> {
        let mut events = std::pin::pin!(SseByteStream::new(capped(response)));
        let silence = || ModelError::new(Kind::Silence, "the server sent an empty reply").billed();
        let mut is_first = true;
        loop {
            let event = match self.in_time(events.next()).await {
                Ok(Some(Ok(event))) => event,
                // Only the usage can be missing by now, and that can be estimated.
                _ if reader.is_complete() => return Ok(()),
                Ok(None) if is_first => return Err(silence()),
                Ok(_) => return Err(ModelError::transient("the reply broke off").billed()),
                Err(stalled) => return Err(stalled),
            };
            let Some(data) = event.data.filter(|data| !data.trim().is_empty()) else { continue };
            if data.trim() == "[DONE]" {
                return if is_first { Err(silence()) } else { Ok(()) };
            }
            if std::mem::take(&mut is_first) {
                tracing::Span::current().record("gen_ai.response.time_to_first_chunk", started.elapsed().as_secs_f64());
            }
            let garbled = |_| ModelError::transient(format!("the reply is garbled: {}", cause_in(&data))).billed();
            let chunk: Value = serde_json::from_str(&data).map_err(garbled)?;
            ModelError::inside(&chunk).map_or(Ok(()), Err)?;
            reader.take(&chunk);
            if reader.is_complete() && (chunk["type"] == "message_stop" || chunk["response"].is_object()) {
                return Ok(());
            }
        }
    }

    pub(super) async fn whole_body(&self, response: Response) -> std::result::Result<String, ModelError> {
        let (mut chunks, mut body) = (std::pin::pin!(capped(response)), Vec::new());
        while let Some(chunk) = self.in_time(chunks.next()).await? {
            body.extend(chunk.map_err(|error| ModelError::from_transport(&error))?);
        }
        Ok(self.without_key(&String::from_utf8_lossy(&body)))
    }

    async fn in_time<T>(&self, step: impl Future<Output = T>) -> std::result::Result<T, ModelError> {
        let stalled = || {
            format!("the server sent nothing for {:.0?}; a slow model needs a longer --idle-timeout", self.idle_timeout)
        };
        timeout(self.idle_timeout, step).await.map_err(|_| ModelError::transient(stalled()).billed())
    }
}

impl Model for Client {
    fn name(&self) -> String {
        self.server().model
    }

    fn context_window(&self) -> Option<u64> {
        self.server().window
    }

    fn ask<'a>(&'a self, prompt: &'a Prompt) -> Answer<'a> {
        Box::pin(async move {
            let span = tracing::Span::current();
            span.record("server.address", self.connection.endpoint.host_str());
            span.record("server.port", self.connection.endpoint.port_or_known_default().map(i64::from));
            let mut reply = self
                .exchange(prompt)
                .await
                .map_err(|fault| ModelError { message: self.without_key(&fault.message), ..fault })?;
            reply.text = self.without_key(&reply.text);
            reply.calls.iter_mut().for_each(|call| call.arguments = self.without_key(&call.arguments));
            // A model that loads on demand tells its window only now.
            let mut server = self.server();
            if server.is_unloaded {
                probe::ask_local_server(self, &mut server).await;
                server.is_unloaded = false;
                *self.server.lock().unwrap_or_else(PoisonError::into_inner) = server;
            }
            Ok(reply)
        })
    }
}

fn capped(response: Response) -> impl Stream<Item = reqwest::Result<bytes::Bytes>> {
    let mut total = 0;
    response.bytes_stream().take_while(move |chunk| {
        total += chunk.as_ref().map_or(0, |chunk| chunk.len());
        std::future::ready(total <= MAX_REPLY_BYTES)
    })
}

fn headers(connection: &Connection) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    let (name, scheme) = match (connection.protocol, connection.provider) {
        (Protocol::Messages, _) => ("x-api-key", ""),
        (_, Some("azure.ai.openai")) => ("api-key", ""),
        _ => ("authorization", "Bearer "),
    };
    if connection.protocol == Protocol::Messages {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    if let Some(key) = &connection.api_key {
        let mut value =
            HeaderValue::try_from(format!("{scheme}{}", key.expose_secret())).or_usage("the API key cannot be sent")?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}
