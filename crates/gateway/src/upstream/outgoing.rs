//! What may be sent to a server.
//!
//! A request's method is private to this file. It is either a [`Free`] one, which runs and reads nothing, or it comes
//! from a [`Permit`], together with the arguments that were judged. So a route that skips the checkpoint cannot name
//! `tools/call`, `resources/read`, `prompts/get` or `completion/complete`, and does not compile.

use axum::http::HeaderMap;
use serde_json::Value;
use wardsmith_checkpoint::Permit;

use crate::wire::{Message, Object, set_meta};

/// The requests that need no permit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Free {
    Initialize,
    Discover,
    SetLogLevel,
    List(List),
    Listen,
    Subscribe,
    Unsubscribe,
    GetTask,
    TaskResult,
    UpdateTask,
    CancelTask,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum List {
    Tools,
    Prompts,
    Resources,
    Templates,
    Tasks,
}

impl Free {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Initialize => "initialize",
            Self::Discover => "server/discover",
            Self::SetLogLevel => "logging/setLevel",
            Self::List(List::Tools) => "tools/list",
            Self::List(List::Prompts) => "prompts/list",
            Self::List(List::Resources) => "resources/list",
            Self::List(List::Templates) => "resources/templates/list",
            Self::List(List::Tasks) => "tasks/list",
            Self::Listen => "subscriptions/listen",
            Self::Subscribe => "resources/subscribe",
            Self::Unsubscribe => "resources/unsubscribe",
            Self::GetTask => "tasks/get",
            Self::TaskResult => "tasks/result",
            Self::UpdateTask => "tasks/update",
            Self::CancelTask => "tasks/cancel",
        }
    }
}

impl List {
    pub(crate) fn method(self) -> &'static str {
        Free::List(self).name()
    }

    /// The member of a page that holds its items.
    pub(crate) fn field(self) -> &'static str {
        if self == Self::Templates { "resourceTemplates" } else { self.capability() }
    }

    pub(crate) fn capability(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Prompts => "prompts",
            Self::Resources | Self::Templates => "resources",
            Self::Tasks => "tasks",
        }
    }
}

/// A request to send.
#[derive(Clone)]
pub(crate) struct Outgoing {
    method: String,
    pub(super) params: Object,
    /// `Mcp-Param-*` headers, for a server that has a use for them.
    pub headers: HeaderMap,
    /// The client session that it is made for. Ours have none, and are never handed a server's questions.
    pub session: Option<u64>,
}

impl Outgoing {
    pub(crate) fn new(method: Free, params: Object) -> Self {
        Self::of(method.name(), params)
    }

    /// The tool call that was permitted, under the server's `own` name for the tool. `rest` has `_meta` and the like.
    pub(crate) fn call(permit: &Permit, own: &str, mut rest: Object) -> Self {
        rest.insert("name".into(), own.into());
        rest.insert("arguments".into(), permit.call().arguments.clone());
        Self::of("tools/call", rest)
    }

    /// The read, prompt or completion that was permitted. What was judged takes the place of its namesakes in `rest`.
    pub(crate) fn permitted(permit: &Permit, mut rest: Object) -> Self {
        let judged = permit.call().arguments.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        rest.extend(judged.map(|(key, value)| (key.clone(), value.clone())));
        Self::of(&permit.call().tool, rest)
    }

    fn of(method: &str, params: Object) -> Self {
        Self { method: method.to_owned(), params, headers: HeaderMap::new(), session: None }
    }

    pub(crate) fn for_session(self, session: u64) -> Self {
        Self { session: Some(session), ..self }
    }

    pub(crate) fn method(&self) -> &str {
        &self.method
    }

    pub(crate) fn answers(&self) -> Option<&Value> {
        self.params.get("inputResponses")
    }

    pub(crate) fn set_meta(&mut self, key: &str, value: Value) {
        set_meta(&mut self.params, key, value);
    }

    /// Makes it the next round of itself, with the server's own state and the client's answers.
    pub(crate) fn go_on(&mut self, state: Option<Value>, answers: Object) {
        self.params.shift_remove("requestState");
        self.params.extend(state.map(|state| ("requestState".to_owned(), state)));
        self.params.insert("inputResponses".into(), answers.into());
    }

    pub(super) fn into_message(self, id: u64) -> Message {
        Message::Request { id: id.into(), method: self.method, params: self.params }
    }
}
