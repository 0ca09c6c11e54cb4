//! What is put to the checkpoint, and the proof that it passed.

use std::sync::Arc;

use crate::links::ThisMachine;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_intent::English;
use wardsmith_policy::reply::ReplyCheck;
use wardsmith_policy::{Context, Conversation, Decision, Policy, Update};
use wardsmith_warrant::{Denial, Presented};

use crate::digest;
use crate::policy_file::PolicyFile;

/// The facts of an event that has none of its own.
pub(crate) const FACTS: Context = Context::new(&English);

/// Who is calling. Only trusted code decides this: never a tool's argument, nor what a client says of itself.
#[derive(Clone)]
pub struct Caller {
    pub name: String,
    /// Calls with the same scope, on the same store, are one conversation.
    pub scope: String,
    pub policy: Arc<PolicyFile>,
}

impl Caller {
    /// The same caller, in a scope that no other front's conversations share.
    pub fn apart(self, front: &str) -> Self {
        Self { scope: format!("{}%{front}", self.scope), ..self }
    }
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
    /// What the agent says to its user.
    Reply,
    /// A request to a model, under a warrant.
    Request,
}

impl Route {
    pub fn word(self) -> &'static str {
        match self {
            Self::Tool => "tool",
            Self::Resource => "resource",
            Self::Outflow => "outflow",
            Self::Reply => "reply",
            Self::Request => "request",
        }
    }
}

/// Something that a caller wants to send.
pub struct Attempt {
    pub(crate) route: Route,
    /// On the routes that are not tools, a method's name and what it would send.
    pub(crate) call: Arc<Call>,
    pub server: Option<String>,
    /// What to call that server to a person, if its name does not tell them.
    pub server_shown: Option<String>,
    /// The tool works on this machine, so the links in its paths are followed and judged too.
    pub local: bool,
    /// The folder that its relative paths start from. By default, the conversation's project.
    pub cwd: Option<String>,
    /// The front can have it run confined by the kernel, and will if the permit says so.
    pub can_confine: bool,
    /// The tool is not, or is no longer, as it was pinned.
    pub definition_changed: bool,
    pub warrant: Option<Carried>,
    /// This is a later round of a call that was permitted. It is judged again, but not paid for again.
    pub resumed: Option<Resumed>,
    /// What the agent must not repeat in it. By default, what the policy says with no instructions to go by.
    pub reply_check: Option<Arc<ReplyCheck>>,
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
    pub(crate) approved: bool,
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

    /// What the agent says in words. Only the check on replies judges it.
    pub fn reply(text: &str) -> Self {
        Self::new(Route::Reply, Call::new("reply", text))
    }

    fn new(route: Route, call: Call) -> Self {
        Self {
            route,
            call: Arc::new(call),
            server: None,
            server_shown: None,
            local: false,
            cwd: None,
            can_confine: false,
            definition_changed: false,
            warrant: None,
            resumed: None,
            reply_check: None,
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

    /// What the attempt itself says of its circumstances.
    pub(crate) fn facts(&self) -> Context<'_> {
        let disk = self.local.then_some(&ThisMachine as _);
        Context { cwd: self.cwd.as_deref(), can_confine: self.can_confine, disk, ..FACTS }
    }

    /// The policy's decision, and what the conversation learns if the attempt goes ahead.
    pub(crate) fn rule(&self, policy: &Policy, conversation: &Conversation, context: &Context) -> (Decision, Update) {
        let call = &*self.call;
        let (decision, admitted) = match self.route {
            Route::Tool => policy.judge(call, conversation, context),
            Route::Resource => {
                let uri = call.arguments["uri"].as_str().unwrap_or_default();
                (policy.decide_resource(uri, conversation, context), Update::default())
            }
            Route::Outflow => (policy.decide_outflow(&call.arguments, conversation, context), Update::default()),
            Route::Reply | Route::Request => (Decision::allow(), Update::default()),
        };
        let said =
            self.reply_check.clone().or_else(|| policy.reply_check("")).map(|check| check.decide(&call.arguments));
        (said.filter(|said| !said.is_allowed()).unwrap_or(decision), admitted)
    }

    pub(crate) fn permit(&self, approved: bool, decision: Decision) -> Permit {
        Permit { route: self.route, call: self.call.clone(), approved, decision: Box::new(decision) }
    }
}

/// Proof that a call was allowed, paid for and audited. It holds the very arguments that were judged: send those.
///
/// Only a [`Session`](crate::Session) makes one, and it cannot be copied:
///
/// ```compile_fail,E0277
/// fn twice(permit: wardsmith_checkpoint::Permit) -> [wardsmith_checkpoint::Permit; 2] {
///     [Clone::clone(&permit), permit]
/// }
/// ```
#[derive(Debug)]
pub struct Permit {
    route: Route,
    call: Arc<Call>,
    approved: bool,
    decision: Box<Decision>,
}

impl Permit {
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The `audit` rules and budgets that the call matched.
    pub fn audits(&self) -> &[String] {
        &self.decision.audits
    }

    /// Whether it took a person's approval.
    pub fn is_approved(&self) -> bool {
        self.approved
    }

    /// The decision that it rests on.
    pub fn decision(&self) -> &Decision {
        &self.decision
    }

    /// Whether the call may run only confined by the kernel. Never so unless its attempt said that it can be.
    pub fn needs_confinement(&self) -> bool {
        self.decision.confined_to.is_some()
    }

    /// The hosts that the call names and may reach while it is confined.
    pub fn hosts(&self) -> &[String] {
        self.decision.confined_to.as_deref().unwrap_or_default()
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
