//! Asks live servers what they offer. Nothing is ever called or read.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};
use tokio::time::{Instant, timeout_at};
use wardsmith_core::json::rounded;
use wardsmith_service::MAX_MESSAGE_BYTES;

use super::revision::{Revision, our_info};
use super::servers::Server;
use super::upstream::{Greeting, List, Upstream, UpstreamError};

/// What one server offers.
#[derive(Debug, Clone)]
pub struct ListedServer {
    pub server: Server,
    /// Each definition as the server sent it, but under the name by which a gateway's policy knows it.
    pub tools: Vec<Value>,
    /// The text that the server asks clients to show to the model.
    pub instructions: Option<String>,
}

/// What the servers that answered offer, and why the others did not.
pub struct Listing {
    pub listed: Vec<ListedServer>,
    pub failed: Vec<ListError>,
}

/// All the standing text of one server, under its own names.
#[derive(Debug, Clone)]
pub struct Survey {
    pub tools: Vec<Value>,
    pub instructions: Option<String>,
    /// Its title and description.
    pub about: Option<Value>,
    pub prompts: Vec<Value>,
    /// Resources, then templates.
    pub resources: Vec<Value>,
    /// The lists that could not be read to their end. What the others hold is still worth a look.
    pub unread: Vec<String>,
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
pub fn list_tools(servers: &[Server], limit: Duration) -> Result<Listing, ListError> {
    let runtime = runtime()?;
    let visits = servers.iter().map(|server| visit(server, limit, async |upstream| list_one(server, upstream).await));
    let results = runtime.block_on(futures::future::join_all(visits));
    runtime.shutdown_background();
    let (mut listed, mut failed) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(server) => listed.push(server),
            Err(error) => failed.push(error),
        }
    }
    let mut owners = HashMap::new();
    for ListedServer { server, tools, .. } in &listed {
        for name in tools.iter().filter_map(|tool| tool["name"].as_str()) {
            if let Some(first) = owners.insert(name, &server.name).filter(|first| **first != server.name) {
                return Err(ListError::Collision {
                    tool: name.into(),
                    first: first.clone(),
                    second: server.name.clone(),
                });
            }
        }
    }
    Ok(Listing { listed, failed })
}

/// Reads all that a server would show to a model. Blocks, as [`list_tools`] does.
pub fn survey(server: &Server, limit: Duration) -> Result<Survey, ListError> {
    let runtime = runtime()?;
    let surveyed = runtime.block_on(visit(server, limit, async |upstream| {
        let (hello, mut unread) = (upstream.hello(), Vec::new());
        let tools = whole(upstream, List::Tools).await?;
        let mut list = async |list: List| match hello.capabilities.contains_key(list.capability()) {
            true => whole(upstream, list).await.unwrap_or_else(|error| {
                unread.push(format!("server `{}`, asked for {}, {error}", server.name, list.method()));
                Vec::new()
            }),
            false => Vec::new(),
        };
        let prompts = list(List::Prompts).await;
        let resources = [list(List::Resources).await, list(List::Templates).await].concat();
        Ok(Survey { tools, instructions: hello.instructions.clone(), about: hello.about(), prompts, resources, unread })
    }));
    runtime.shutdown_background();
    surveyed
}

/// A list's items as plain JSON, which is how a lock holds them.
async fn whole(upstream: &Upstream, list: List) -> Result<Vec<Value>, UpstreamError> {
    Ok(upstream.list(list, None).await?.items.iter().map(|item| rounded(item).into_owned()).collect())
}

async fn list_one(server: &Server, upstream: &Upstream) -> Result<ListedServer, UpstreamError> {
    let mut tools = whole(upstream, List::Tools).await?;
    for tool in &mut tools {
        if let Some(own) = tool["name"].as_str() {
            tool["name"] = server.policy_name(own).into();
        }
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
