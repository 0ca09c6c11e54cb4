//! What is put to the checkpoint, and the proof that it passed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_policy::Conversation;
use wardsmith_policy::reply::ReplyCheck;
use wardsmith_warrant::{Denial, Presented};

use super::PolicyFile;
use crate::digest;

/// Who is calling. Only trusted code decides this: never a tool's argument, nor what a client says of itself.
#[derive(Clone)]
pub struct Caller {
    pub name: String,
    /// Calls with the same scope, on the same store, are one conversation.
    pub scope: String,
    pub policy: Arc<PolicyFile>,
}

/// A way in which data can leave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    Tool,
    /// The address of something to read.
    Resource,
    /// Anything else that a server is sent, such as a prompt's arguments or a sampled reply.
    Outflow,
}

impl Route {
    pub fn word(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Outflow => "outflow",
        }
    }
}

/// Something that a caller wants to send.
pub struct Attempt {
    pub(super) route: Route,
    /// On the routes that are not tools, a method's name and what it would send.
    pub(super) call: Arc<Call>,
    pub server: Option<String>,
    /// The tool works on this machine, so the links in its paths are followed and judged too.
    pub local: bool,
    /// The tool is not, or is no longer, as it was pinned.
    pub definition_changed: bool,
    pub warrant: Option<Carried>,
    /// This is a later round of a call that was permitted. It is judged again, but not paid for again.
    pub resumed: Option<Resumed>,
    /// What the agent must not repeat in it.
    pub reply_check: Option<Arc<ReplyCheck>>,
    /// The conversation, where a front has rebuilt it and the scope does not hold it.
    pub(super) history: Option<Arc<Conversation>>,
}

/// The warrant that came with a call.
pub struct Carried {
    /// The denial, if what came could not be read.
    pub presented: Result<Presented, Denial>,
    /// The caller's name for the tool, which is what its proof covers.
    pub signed_name: String,
}

/// What a later round inherits from a [`Permit`]. Keep it where the caller cannot reach it.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Resumed {
    pub(super) approved: bool,
}

impl Attempt {
    pub fn tool(call: Call) -> Self {
        Self::new(Route::Tool, call)
    }

    pub fn resource(method: &str, uri: &str) -> Self {
        Self::new(Route::Resource, Call::new(method, json!({"uri": uri})))
    }

    pub fn outflow(method: &str, data: Value) -> Self {
        Self::new(Route::Outflow, Call::new(method, data))
    }

    fn new(route: Route, call: Call) -> Self {
        Self {
            route,
            call: Arc::new(call),
            server: None,
            local: false,
            definition_changed: false,
            warrant: None,
            resumed: None,
            reply_check: None,
            history: None,
        }
    }

    /// Names the server that it is for.
    pub fn on(self, server: &str) -> Self {
        Self { server: Some(server.to_owned()), ..self }
    }

    /// The same for two attempts only if they would send the same thing.
    pub fn fingerprint(&self) -> String {
        fingerprint(self.route, &self.call)
    }
}

/// Proof that a call was allowed, paid for and audited. It holds the very arguments that were judged: send those.
#[derive(Debug)]
pub struct Permit {
    pub(super) route: Route,
    pub(super) call: Arc<Call>,
    pub(super) approved: bool,
}

impl Permit {
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The address, if this permits reading a resource.
    pub fn resource(&self) -> Option<&str> {
        self.call.arguments.get("uri").filter(|_| self.route == Route::Resource)?.as_str()
    }

    /// The fingerprint of the attempt that it permits.
    pub fn fingerprint(&self) -> String {
        fingerprint(self.route, &self.call)
    }

    pub fn resumed(&self) -> Resumed {
        Resumed { approved: self.approved }
    }
}

fn fingerprint(route: Route, call: &Call) -> String {
    digest::of_json(&json!([route, call.tool, digest::of_json(&call.arguments)]))
}
