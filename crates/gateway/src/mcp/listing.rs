//! Asks live servers for their tool definitions, and for nothing else.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::revision::{Revision, our_info};
use super::servers::Server;
use super::upstream::{Greeting, Upstream, UpstreamError};
use super::wire::MAX_MESSAGE_BYTES;

/// What one server offers.
#[derive(Debug, Clone)]
pub struct ListedServer {
    pub server: Server,
    /// Each definition as the server sent it, but under the name by which a gateway's policy knows it.
    pub tools: Vec<Value>,
    /// The text that the server asks clients to show to the model.
    pub instructions: Option<String>,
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
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| ListError::Unfinished { server: "*".into(), cause: error.to_string() })?;
    let results = runtime.block_on(futures::future::join_all(servers.iter().map(|server| async move {
        let listed = list_one(server, limit).await;
        listed.map_err(|cause| ListError::Unfinished { server: server.name.clone(), cause: cause.to_string() })
    })));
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

async fn list_one(server: &Server, limit: Duration) -> Result<ListedServer, UpstreamError> {
    // Some servers offer a tool only to a client that could answer its questions.
    let capabilities = json!({"sampling": {}, "elicitation": {"form": {}, "url": {}}, "roots": {}});
    let greeting = Greeting { revision: Revision::LAST_HANDSHAKE, capabilities, info: our_info() };
    let deadline = tokio::time::Instant::now() + limit;
    let connecting = Upstream::connect(server, &greeting, MAX_MESSAGE_BYTES, None);
    let upstream: Arc<Upstream> =
        tokio::time::timeout_at(deadline, connecting).await.map_err(|_| UpstreamError::Silent(limit))??;
    let listed = tokio::time::timeout_at(deadline, upstream.list("tools/list", "tools", None)).await;
    upstream.close().await;
    let mut tools = listed.map_err(|_| UpstreamError::Silent(limit))??.items;
    for tool in &mut tools {
        let own = tool["name"].as_str().ok_or_else(|| UpstreamError::Protocol("a tool has no name".into()))?;
        tool["name"] = server.policy_name(own).into();
    }
    Ok(ListedServer { server: server.clone(), tools, instructions: upstream.hello().instructions.clone() })
}
