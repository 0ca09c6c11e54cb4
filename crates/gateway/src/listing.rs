//! Asks live servers what they offer. Nothing is ever called or read.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};
use tokio::time::{Instant, timeout_at};
use wardsmith_service::MAX_MESSAGE_BYTES;

use super::revision::{Revision, our_info};
use super::servers::Server;
use super::upstream::{Greeting, Upstream, UpstreamError};

/// What one server offers.
#[derive(Debug, Clone)]
pub struct ListedServer {
    pub server: Server,
    /// Each definition as the server sent it, but under the name by which a gateway's policy knows it.
    pub tools: Vec<Value>,
    /// The text that the server asks clients to show to the model.
    pub instructions: Option<String>,
}

/// All the standing text of one server, under its own names.
#[derive(Debug, Clone)]
pub struct Survey {
    pub tools: Vec<Value>,
    pub instructions: Option<String>,
    pub prompts: Vec<Value>,
    /// Resources, then templates.
    pub resources: Vec<Value>,
}

#[derive(Debug, thiserror::Error)]
pub enum ListError {
    /// The server died, hung or could not be understood.
    #[error("server `{server}` {cause}")]
    Unfinished { server: String, cause: String },
    #[error("two tools would be called `{tool}`, in `{first}` and in `{second}`; rename one, or change a \"prefix\"")]
    Collision { tool: String, first: String, second: String },
}

/// Lists every page of each server's tools, all servers at once, giving each `limit` to finish.
///
/// Blocks, so call it outside an async runtime. When it returns, every process that it started has been ended.
pub fn list_tools(servers: &[Server], limit: Duration) -> Result<Vec<ListedServer>, ListError> {
    let runtime = runtime()?;
    let visits = servers.iter().map(|server| visit(server, limit, async |upstream| list_one(server, upstream).await));
    let results = runtime.block_on(futures::future::join_all(visits));
    runtime.shutdown_background();
    let listed = results.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut owners = HashMap::new();
    for ListedServer { server, tools, .. } in &listed {
        for name in tools.iter().filter_map(|tool| tool["name"].as_str()) {
            if let Some(first) = owners.insert(name, &server.name) {
                return Err(ListError::Collision {
                    tool: name.into(),
                    first: first.clone(),
                    second: server.name.clone(),
                });
            }
        }
    }
    Ok(listed)
}

/// Reads all that a server would show to a model. Blocks, as [`list_tools`] does.
pub fn survey(server: &Server, limit: Duration) -> Result<Survey, ListError> {
    let runtime = runtime()?;
    let surveyed = runtime.block_on(visit(server, limit, async |upstream| {
        let list = async |capability: &str, method, field| match upstream.hello().capabilities.contains_key(capability)
        {
            true => upstream.list(method, field, None).await.map(|listed| listed.items),
            false => Ok(Vec::new()),
        };
        let tools = upstream.list("tools/list", "tools", None).await?.items;
        let prompts = list("prompts", "prompts/list", "prompts").await?;
        let mut resources = list("resources", "resources/list", "resources").await?;
        resources.extend(list("resources", "resources/templates/list", "resourceTemplates").await?);
        Ok(Survey { tools, instructions: upstream.hello().instructions.clone(), prompts, resources })
    }));
    runtime.shutdown_background();
    surveyed
}

async fn list_one(server: &Server, upstream: &Upstream) -> Result<ListedServer, UpstreamError> {
    let mut tools = upstream.list("tools/list", "tools", None).await?.items;
    for tool in &mut tools {
        let own = tool["name"].as_str().ok_or_else(|| UpstreamError::Protocol("a tool has no name".into()))?;
        tool["name"] = server.policy_name(own).into();
    }
    Ok(ListedServer { server: server.clone(), tools, instructions: upstream.hello().instructions.clone() })
}

/// Connects, does `work` and ends the connection, all within `limit`.
async fn visit<T>(
    server: &Server,
    limit: Duration,
    work: impl AsyncFnOnce(&Upstream) -> Result<T, UpstreamError>,
) -> Result<T, ListError> {
    // Some servers offer a tool only to a client that could answer its questions.
    let capabilities = json!({"sampling": {}, "elicitation": {"form": {}, "url": {}}, "roots": {}});
    let greeting = Greeting { revision: Revision::LAST_HANDSHAKE, capabilities, info: our_info() };
    let (deadline, silent) = (Instant::now() + limit, |_| UpstreamError::Silent(limit));
    let visiting = async {
        let connecting = Upstream::connect(server, &greeting, MAX_MESSAGE_BYTES, None);
        let upstream = timeout_at(deadline, connecting).await.map_err(silent)??;
        let outcome = timeout_at(deadline, work(&upstream)).await;
        upstream.close().await;
        outcome.map_err(silent)?
    };
    visiting.await.map_err(|cause| ListError::Unfinished { server: server.name.clone(), cause: cause.to_string() })
}

fn runtime() -> Result<Runtime, ListError> {
    let runtime = Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| ListError::Unfinished { server: "*".into(), cause: error.to_string() })
}
