//! Answers a client's requests from the servers behind the gateway, with the checkpoint on every route.
//!
//! Each method is handled by name. One that is not known here is refused, since we could not say what it sends out.

mod approval;
mod catalogue;
mod chats;
mod greeting;
mod link;
mod lists;
mod notices;
mod pool;
mod resources;
mod rounds;
mod session;
mod tasks;
mod tools;
mod traced;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;
use wardsmith_checkpoint::{Checkpoint, Fault, Refusal};
use wardsmith_service::Limits;

use self::pool::Pool;
pub(crate) use self::session::{Client, Outbox, Request, Session};
use super::servers::Server;
use super::upstream::UpstreamError;
use super::wire::{Object, Reply, RpcError, code, text};

/// How a call that needs approval reaches a person.
#[derive(Debug, Clone, Copy)]
pub struct Asking {
    /// Ask through the client, where it supports elicitation.
    pub elicit: bool,
    /// How long to hold the call open for an answer. Without it, elicitation gets two minutes and other means none:
    /// the call is refused at once, and goes through when it is repeated after approval.
    pub wait: Option<Duration>,
}

/// Everything between the fronts and the servers.
pub struct Relay {
    checkpoint: Arc<Checkpoint>,
    pool: Pool,
    asking: Asking,
    limits: Limits,
    /// The operator trusts clients to say, in `_meta`, which chat a request is from and what its user asked for.
    trusts_meta: bool,
    /// Calls to servers of the handshake era that wait for a stateless client to come back with an answer.
    parked: Mutex<HashMap<String, rounds::Parked>>,
}

impl Relay {
    /// Servers are started when a client first needs them.
    pub fn new(
        checkpoint: Arc<Checkpoint>,
        servers: Vec<Server>,
        asking: Asking,
        limits: Limits,
        trusts_meta: bool,
    ) -> Arc<Self> {
        Arc::new_cyclic(|relay| {
            let pool = Pool::new(servers, relay.clone(), &limits);
            Self { checkpoint, pool, asking, limits, trusts_meta, parked: Mutex::default() }
        })
    }

    pub(crate) fn checkpoint(&self) -> &Arc<Checkpoint> {
        &self.checkpoint
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    async fn answer(self: &Arc<Self>, mut request: Request) -> Reply {
        let stateless = request.client.session.is_stateless();
        let cacheable = request.method.ends_with("/list") && !request.method.starts_with("tasks/")
            || matches!(request.method.as_str(), "resources/read" | "server/discover");
        refuse_lookalikes(&request.params)?;
        // All but the commonest are boxed, which keeps the future that each call moves about small.
        let chat = self.attribute(&mut request)?;
        let reply = match request.method.as_str() {
            "tools/call" => chats::CHAT.scope(chat, self.call_tool(request)).await,
            _ => chats::CHAT.scope(chat, Box::pin(self.handle_other(request))).await,
        };
        match reply {
            Ok(result) if stateless => Ok(for_stateless(result, cacheable)),
            Ok(mut result) => {
                result.shift_remove("resultType");
                Ok(result)
            }
            Err(mut error) => {
                if stateless && error.code() == code::NO_RESOURCE {
                    error.0["code"] = code::INVALID_PARAMS.into();
                }
                Err(error)
            }
        }
    }

    async fn handle_other(self: &Arc<Self>, request: Request) -> Reply {
        match (request.method.as_str(), request.client.session.is_stateless()) {
            ("initialize", false) | ("server/discover", true) => self.greet(request).await,
            ("ping", false) => Ok(Object::new()),
            ("logging/setLevel", false) => self.set_log_level(request).await,
            ("tools/list", _) => self.list_tools(request).await,
            ("prompts/list" | "resources/list" | "resources/templates/list", _) => self.list(request).await,
            ("prompts/get", _) => self.get_prompt(request).await,
            ("resources/read", _) => self.read_resource(request).await,
            ("completion/complete", _) => self.complete(request).await,
            ("resources/subscribe", false) => self.subscribe(request).await,
            ("resources/unsubscribe", false) => self.unsubscribe(&request),
            ("subscriptions/listen", true) => self.listen(request).await,
            ("tasks/get" | "tasks/cancel", _) | ("tasks/result", false) | ("tasks/update", true) => {
                self.task_request(request).await
            }
            ("tasks/list", false) => self.list_tasks(request).await,
            _ => Err(RpcError::no_method()),
        }
    }

    /// Reloads changed policies and lets go of what has expired, for as long as it is polled.
    pub(crate) async fn upkeep(&self, idle_limit: Option<Duration>) {
        loop {
            tokio::time::sleep(Checkpoint::UPKEEP_PERIOD).await;
            if self.checkpoint.upkeep() {
                self.announce("notifications/tools/list_changed");
            }
            self.drop_expired_rounds();
            self.pool.tidy(idle_limit);
        }
    }

    /// Waits for the servers that are still starting.
    pub(crate) async fn settle(&self) {
        self.pool.settle().await;
    }

    /// Ends every server and writes out what observing has recorded.
    pub(crate) async fn close(&self) {
        self.checkpoint.finish();
        self.pool.close().await;
    }

    /// Why the gateway has nothing to offer, if its only server has never once come up.
    pub(crate) fn never_started(&self) -> Option<String> {
        self.pool.never_started()
    }

    /// Records text that a server sent outside a tool's result. It must not reach the client if this fails.
    fn note(&self, session: &Session, server: &Server, what: &str, text: &Value) -> Result<(), RpcError> {
        Ok(self.guard(session).tell(|it| it.read(&format!("{what} from {}", server.name), text))?)
    }

    /// Pins what a server says in fields of its own beside a greeting or a list, since some client may show it.
    fn note_margin(&self, session: &Session, server: &Server, beside: &str, rest: Object) -> Reply {
        if let Some(text) = prose(&rest, &["resultType", "ttlMs", "cacheScope", "_meta"]) {
            self.observe_standing(session, &server.name, &format!("notes on {beside}"), &text)?;
        }
        Ok(rest)
    }

    /// Records a reply that is not a tool's, unless it is empty.
    fn note_reply(&self, session: &Session, server: &Server, what: &str, reply: &Reply) -> Result<(), RpcError> {
        let text = match reply {
            Ok(result) => prose(result, &["resultType", "ttlMs", "cacheScope", "requestState", "_meta"]),
            // Clients probe for methods, and the answer that there is none is not shown to a model.
            Err(error) if error.code() == code::NO_METHOD && error.message() == "Method not found" => None,
            Err(error) => Some(Value::clone(&error.0)),
        };
        text.map_or(Ok(()), |text| self.note(session, server, what, &text))
    }
}

/// What is left of a message without its bookkeeping, if any of that is text.
fn prose(members: &Object, bookkeeping: &[&str]) -> Option<Value> {
    fn has_text(value: &Value) -> bool {
        match value {
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => items.iter().any(has_text),
            Value::Object(members) => members.iter().any(|(key, value)| key.contains(' ') || has_text(value)),
            _ => false,
        }
    }
    let rest = members.iter().filter(|(key, _)| !bookkeeping.contains(&key.as_str()));
    Some(rest.map(|(key, value)| (key.clone(), value.clone())).collect()).filter(has_text)
}

/// Go and .NET servers match keys without regard to case, so `Name` beside `name` could be read in its place.
fn refuse_lookalikes(params: &Object) -> Result<(), RpcError> {
    const JUDGED: [&str; 9] =
        ["name", "arguments", "uri", "ref", "argument", "taskId", "inputResponses", "requestState", "_meta"];
    let mimics = |key: &String| {
        !JUDGED.contains(&key.as_str()) && (!key.is_ascii() || JUDGED.iter().any(|real| real.eq_ignore_ascii_case(key)))
    };
    match params.keys().any(mimics) {
        true => Err(RpcError::invalid_params("a parameter's name could be mistaken for another's")),
        false => Ok(()),
    }
}

fn for_stateless(mut result: Object, cacheable: bool) -> Object {
    result.entry("resultType").or_insert_with(|| "complete".into());
    if cacheable && text(&result, "resultType") == Some("complete") {
        result.entry("ttlMs").or_insert(0.into());
        // What a caller may see depends on its policy, and reading it must taint its own scope.
        result.insert("cacheScope".into(), "private".into());
    }
    result
}

fn required<'a>(params: &'a Object, key: &str) -> Result<&'a str, RpcError> {
    text(params, key).ok_or_else(|| RpcError::invalid_params(format!("`{key}` must be a string")))
}

/// The error for a server that gave no answer. A server's own words are left out: they have not met the checkpoint.
fn unavailable(server: &Server, error: &UpstreamError) -> RpcError {
    tracing::warn!(server = server.name, "the server {error}");
    let cause = match error {
        UpstreamError::Refused(error) => format!("answered with error {}", error.code()),
        UpstreamError::Protocol(_) => "sent a message that is malformed or larger than the limit".to_owned(),
        other => other.to_string(),
    };
    RpcError::new(code::UNAVAILABLE, format!("Wardsmith: server `{}` {cause}", server.name))
}

impl From<Fault> for RpcError {
    fn from(fault: Fault) -> Self {
        Self::new(code::UNAVAILABLE, format!("Wardsmith withheld the answer, because {fault}"))
    }
}

impl From<Box<Refusal>> for RpcError {
    fn from(refusal: Box<Refusal>) -> Self {
        Self::new(code::REFUSED, &refusal).with_data(refusal.to_json())
    }
}
