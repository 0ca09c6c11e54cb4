//! A client, as the relay sees it.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};

use axum::http::HeaderMap;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot, watch};
use wardsmith_checkpoint::sync::lock;
use wardsmith_checkpoint::{Caller, digest};

use super::link::{Slot, Topic, Watch};
use crate::revision::{Revision, key, our_info};
use crate::upstream::Greeting;
use crate::wire::{Message, Object, Reply, RpcError, code, meta, object, text};

/// Where messages for a client go.
pub(crate) type Outbox = mpsc::Sender<Message>;

/// One request, and the way back to its client.
pub(crate) struct Request {
    pub client: Client,
    pub id: Value,
    pub method: String,
    pub params: Object,
    /// The HTTP headers that it came with.
    pub headers: Option<HeaderMap>,
}

#[derive(Clone)]
pub(crate) struct Client {
    pub session: Arc<Session>,
    pub outbox: Outbox,
}

/// A session of the handshake era, or a single stateless request.
pub(crate) struct Session {
    /// Tells clients apart on a shared connection. Stateless requests of one scope have the same.
    pub id: u64,
    pub caller: Caller,
    pub greeting: Greeting,
    /// Sessions with the same owner share their connections to servers.
    pub(super) owner: String,
    /// One for each server, found on first use.
    pub(super) slots: OnceLock<Vec<Arc<Slot>>>,
    /// The stream for messages that belong to no request.
    pub standing: watch::Sender<Option<Outbox>>,
    pub(super) interest: Mutex<Interest>,
    /// Our requests to it that await an answer.
    questions: Mutex<HashMap<String, oneshot::Sender<Reply>>>,
}

/// What a client has asked to be told.
#[derive(Default)]
pub(super) struct Interest {
    pub log_level: Option<String>,
    pub watches: HashMap<Topic, Arc<Watch>>,
    /// The id and filter of a `subscriptions/listen` request.
    pub listening: Option<(Value, Object)>,
}

impl Session {
    /// Opens a session from the parameters of `initialize`.
    pub(crate) fn initialized(caller: Caller, params: &Object) -> Arc<Self> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let id = LAST_ID.fetch_add(1, Relaxed);
        let revision = text(params, "protocolVersion").and_then(Revision::named).unwrap_or(Revision::LAST_HANDSHAKE);
        let revision = revision.min(Revision::LAST_HANDSHAKE);
        let capabilities = params.get("capabilities").filter(|given| given.is_object()).cloned().unwrap_or(json!({}));
        // A server does not say whom its question is for, so a client that takes questions has servers to itself.
        let owner = match ["sampling", "elicitation", "roots"].iter().any(|name| capabilities.get(name).is_some()) {
            true => format!("session {id}"),
            false => format!("{} {} {}", revision.name(), digest::of_json(&capabilities), caller.scope),
        };
        let info = params.get("clientInfo").cloned().unwrap_or_else(our_info);
        Self::new(id, caller, Greeting { revision, capabilities, info }, owner, None)
    }

    /// Whether a request stands alone, with no handshake before it.
    pub(crate) fn is_stateless_request(method: &str, params: &Object) -> bool {
        match meta(params, key::VERSION) {
            Some(version) => version.as_str().and_then(Revision::named).is_none_or(Revision::is_stateless),
            None => method == "server/discover",
        }
    }

    /// Reads a stateless request's `_meta`.
    pub(crate) fn stateless(caller: Caller, params: &Object) -> Result<Arc<Self>, RpcError> {
        let missing = |key| RpcError::invalid_params(format!("`_meta` must hold `{key}`"));
        let version = meta(params, key::VERSION).and_then(Value::as_str).ok_or_else(|| missing(key::VERSION))?;
        let revision = Revision::named(version).filter(|revision| revision.is_stateless()).ok_or_else(|| {
            let data = json!({"requested": version, "supported": Revision::ALL.map(Revision::name)});
            RpcError::new(code::UNSUPPORTED_VERSION, "Unsupported protocol version").with_data(data)
        })?;
        let capabilities = meta(params, key::CAPABILITIES).filter(|given| given.is_object());
        let capabilities = capabilities.ok_or_else(|| missing(key::CAPABILITIES))?.clone();
        let info = meta(params, key::CLIENT_INFO).cloned().unwrap_or_else(our_info);
        let log_level = meta(params, key::LOG_LEVEL).and_then(Value::as_str).map(str::to_owned);
        let mut hasher = DefaultHasher::new();
        caller.scope.hash(&mut hasher);
        let (id, owner) = (hasher.finish() | 1 << 63, format!("stateless {}", caller.scope));
        Ok(Self::new(id, caller, Greeting { revision, capabilities, info }, owner, log_level))
    }

    fn new(id: u64, caller: Caller, greeting: Greeting, owner: String, log_level: Option<String>) -> Arc<Self> {
        let interest = Mutex::new(Interest { log_level, ..Interest::default() });
        let (slots, standing, questions) = Default::default();
        Arc::new(Self { id, caller, greeting, owner, slots, standing, interest, questions })
    }

    pub(crate) fn is_stateless(&self) -> bool {
        self.greeting.revision.is_stateless()
    }

    /// Whether it declared the capability that a question needs.
    pub(super) fn can_answer(&self, method: &str) -> bool {
        let capability = match method {
            "sampling/createMessage" => "sampling",
            "elicitation/create" => "elicitation",
            "roots/list" => "roots",
            "tasks/get" | "tasks/result" | "tasks/list" | "tasks/cancel" => "tasks",
            _ => return false,
        };
        self.greeting.capabilities[capability].is_object()
    }

    /// Whether it can put a form before its user. An empty capability means forms alone.
    pub(super) fn shows_forms(&self) -> bool {
        let modes = self.greeting.capabilities["elicitation"].as_object();
        modes.is_some_and(|modes| modes.contains_key("form") || !modes.contains_key("url"))
    }

    /// Takes the client's answer to one of our requests.
    pub(crate) fn answered(&self, id: &Value, reply: Reply) {
        if let Some(waiting) = id.as_str().and_then(|id| lock(&self.questions).remove(id)) {
            let _ = waiting.send(reply);
        }
    }

    /// Fails the requests that it will now never answer.
    pub(crate) fn hang_up(&self) {
        lock(&self.questions).clear();
    }
}

impl Client {
    /// Puts a request to a client of the handshake era. Dropping the future withdraws it.
    pub(super) async fn ask(&self, method: &str, params: Object) -> Reply {
        if !self.session.can_answer(method) {
            return Err(RpcError::new(code::NO_METHOD, format!("the client does not support {method}")));
        }
        let (open, (sender, answer)) = (OpenQuestion { client: self, id: digest::random() }, oneshot::channel());
        lock(&self.session.questions).insert(open.id.clone(), sender);
        let gone = || RpcError::new(code::INTERNAL, "the client went away");
        let request = Message::Request { id: open.id.clone().into(), method: method.to_owned(), params };
        self.outbox.send(request).await.map_err(|_| gone())?;
        answer.await.map_err(|_| gone())?
    }
}

struct OpenQuestion<'a> {
    client: &'a Client,
    id: String,
}

impl Drop for OpenQuestion<'_> {
    fn drop(&mut self) {
        if lock(&self.client.session.questions).remove(&self.id).is_some() {
            let withdrawn = Message::notification("notifications/cancelled", object(json!({"requestId": self.id})));
            let _ = self.client.outbox.try_send(withdrawn);
        }
    }
}
