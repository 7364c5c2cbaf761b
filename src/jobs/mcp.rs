//! The reading tools and the deterministic review of a change, for editors and other agents.

use std::sync::Arc;

use minijinja::context;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations, object,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::review::open;
use super::survey::Survey;
use super::{Change, Request, blocking, pr};
use crate::agent::prompts::say;
use crate::agent::tools::{self, Toolbox};
use crate::agent::{Codebase, ReviewAgenda, SharedLedger};
use crate::error::{Context, Error, Result};
use crate::model::ToolCall;
use crate::report::Format;

#[derive(Deserialize, JsonSchema)]
struct ReviewChange {
    /// A git revision; the default, HEAD, reviews what is not committed
    base: Option<String>,
    /// A git revision in place of the work tree
    head: Option<String>,
    /// A unified diff in place of git
    diff: Option<String>,
}

struct Server {
    request: Request,
    code: Mutex<Option<Arc<Codebase>>>,
}

/// Serves the request's directory over MCP on standard input and output, until the client leaves
/// or the request is cancelled. No model is asked.
///
/// ```no_run
/// # #[tokio::main] async fn main() -> Result<(), sterling::Error> {
/// sterling::serve_mcp(sterling::Request::new("src")).await
/// # }
/// ```
pub async fn serve_mcp(request: Request) -> Result<()> {
    open(&request).await?;
    let cancel = request.cancel.clone();
    let serve = async {
        let running = Server { request, code: Mutex::default() }.serve(rmcp::transport::stdio()).await;
        running
            .or_failed("no MCP client began a session")?
            .waiting()
            .await
            .map(drop)
            .or_failed("the MCP session failed")
    };
    cancel.run_until_cancelled(serve).await.unwrap_or(Ok(()))
}

impl Server {
    /// The code as it is on disk now. It is measured again only after an edit.
    async fn current(&self) -> Result<Arc<Codebase>> {
        let (mut code, workspace) = (self.code.lock().await, open(&self.request).await?);
        if let Some(code) = code.as_ref().filter(|code| code.workspace.is_as(&workspace)) {
            return Ok(code.clone());
        }
        let survey = Survey::of(&self.request);
        Ok(code.insert(Arc::new(blocking(move || survey.run(workspace)).await?)).clone())
    }

    async fn answer(&self, name: &str, arguments: Value) -> Result<String> {
        if name == "review_change" {
            let ReviewChange { base, head, diff } =
                serde_json::from_value(arguments).or_usage("the arguments are wrong")?;
            let change =
                diff.map_or_else(|| Change::git(base.as_deref().unwrap_or("HEAD"), head.as_deref()), Change::diff);
            let mut request = Request { format: Some(Format::Text), color: false, ..self.request.for_a_step() };
            request.model.disabled = true;
            return Ok(pr(request, change).await?.text);
        }
        let call = ToolCall::new(name, &arguments);
        if !tools::is_reading(&call) {
            return Err(Error::usage(format!("there is no tool `{name}`")));
        }
        let (code, ledger) = (self.current().await?, SharedLedger::default());
        let output = Toolbox::new(&code, &ledger, &ReviewAgenda::whole(&code, "")).run(&call);
        output.map(|output| output.text).map_err(Error::usage)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("sterling", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        let reading = tools::NAMES
            .into_iter()
            .zip(tools::specifications())
            .take(3)
            .map(|(name, tool)| (name, tool["parameters"].clone()));
        let all = reading.chain([("review_change", json!(tools::schema::<ReviewChange>()))]);
        let tool = |(name, schema): (&'static str, Value)| {
            Tool::new(name, say(name, context! {}), object(schema)).annotate(ToolAnnotations::new().read_only(true))
        };
        Ok(ListToolsResult::with_all_items(all.map(tool).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let result = match self.answer(&call.name, call.arguments.unwrap_or_default().into()).await {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}
