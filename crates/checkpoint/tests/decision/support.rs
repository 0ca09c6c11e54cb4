use serde_json::{Value, json};
use wardsmith_core::{Call, Lock, ToolDef};
use wardsmith_intent::{English, read_request};
use wardsmith_policy::draft::PromptTrust;
use wardsmith_policy::{Context, Conversation, Decision, Gate, Place, Policy};

pub(crate) const FACTS: Context = Context::new(&English);

/// Made up, in the shape of a real one.
pub(crate) const TOKEN: &str = "ghp_a1b2c3d4e5f6g7h8i9j0k1";

pub(crate) const ACCOUNT: &str = "XA12000011112222333344";

/// What a policy says of a tool that runs any command.
pub(crate) const SHELL: &str = "effects: execute, arguments: {line: {role: command}}";

pub(crate) const TOOLS: &str = "
tools:
  read: {effects: [read], uses: [filesystem], arguments: {path: {role: path}}}
  write: {effects: [write], intent: {verbs: [create, update]}, arguments: {path: {role: path}}, result: {trust: receipt}}
  remove: {effects: [destroy], intent: {verbs: [delete], nouns: [file]}, arguments: {path: {role: path}}, result: {trust: receipt}}
  lookup: {effects: [read], arguments: {query: {role: query}}, result: {trust: records}}
  store: {effects: [write], result: {trust: receipt}}
  mail:
    effects: [send]
    intent: {verbs: [send]}
    arguments: {to: {role: destination}, attachment: {role: path}}
    result: {trust: receipt}
  invite: {effects: [grant], intent: {verbs: [grant]}, arguments: {to: {role: destination}}, result: {trust: receipt}}
  fetch: {effects: [fetch], arguments: {url: {role: url}}, result: {sensitivity: public}}
  pay: {effects: [pay], intent: {verbs: [pay], nouns: [money]}, arguments: {to: {role: destination}, amount: {role: amount}}, result: {trust: receipt}}
  shell: {effects: [execute], uses: [exec], arguments: {line: {role: command, programs: [ls, cat, grep, echo, find, sort, rm, cp, git status, python3]}}}
  sql: {effects: [read, write], arguments: {query: {role: sql, statements: [select, update]}}}
trusted_fields: [id, email]
";

pub(crate) fn lock() -> Lock {
    Lock::new(definitions()).unwrap()
}

fn definitions() -> Vec<ToolDef> {
    let text = json!({"type": "string"});
    let tools = [
        ("read", json!({"path": text})),
        ("write", json!({"path": text, "content": text})),
        ("remove", json!({"path": text})),
        ("lookup", json!({"query": text})),
        ("store", json!({"content": text})),
        ("mail", json!({"to": {"type": ["array", "string"], "items": text}, "body": text, "attachment": text})),
        ("invite", json!({"to": text})),
        ("fetch", json!({"url": text})),
        (
            "pay",
            json!({"to": text, "amount": {"type": "number"}, "urgent": {"type": "boolean"}, "speed": {"enum": ["slow", "fast"]}}),
        ),
        ("shell", json!({"line": text})),
        ("sql", json!({"query": text})),
    ];
    let define = |(name, properties)| {
        ToolDef::new(json!({"name": name, "inputSchema": {"type": "object", "properties": properties}}))
    };
    tools.into_iter().map(|tool| define(tool).unwrap()).collect()
}

/// A conversation under the policy of [`TOOLS`] and some more lines.
#[derive(Clone)]
pub(crate) struct Chat {
    pub policy: Policy,
    pub conversation: Conversation,
    pub now: u64,
}

impl Chat {
    /// As at an MCP gateway, with no request in view.
    pub(crate) fn under(more: &str) -> Self {
        let (policy, _) = Policy::load(&format!("version: 1{TOOLS}{more}"), lock()).unwrap();
        Self { policy, conversation: Conversation::default(), now: 0 }
    }

    /// With one more tool, `act`, which `spec` describes.
    pub(crate) fn with_act(spec: &str, more: &str) -> Self {
        Self::with_tools(&[("act", spec)], more)
    }

    /// With more tools, each by its name and what the policy says of it. They all take the same arguments.
    pub(crate) fn with_tools(specs: &[(&str, &str)], more: &str) -> Self {
        let names = ["to", "url", "path", "other", "folder", "id", "key", "code", "line", "query", "body", "mode"];
        let mut properties: Value = names.into_iter().map(|name| (name, json!({"type": "string"}))).collect();
        properties["map"] = json!({"type": "object"});
        properties["order"] = json!({"type": "string", "enum": ["newest", "oldest"]});
        let define = |(name, _): &(&str, &str)| {
            ToolDef::new(json!({"name": name, "inputSchema": {"type": "object", "properties": properties}})).unwrap()
        };
        let lock = Lock::new(definitions().into_iter().chain(specs.iter().map(define)).collect()).unwrap();
        let lines: String = specs.iter().map(|(name, spec)| format!("\n  {name}: {{{spec}}}")).collect();
        let tools = TOOLS.replacen("tools:", &format!("tools:{lines}"), 1);
        let (policy, _) = Policy::load(&format!("version: 1{tools}{more}"), lock).unwrap();
        Self { policy, conversation: Conversation::default(), now: 0 }
    }

    /// As a coding agent that works in `/home/me/app`.
    pub(crate) fn in_project(mut self) -> Self {
        let place = Place { project: "/home/me/app".into(), home: Some("/home/me".into()) };
        self.conversation.apply(&self.policy.enter(&place, &self.conversation));
        self
    }

    pub(crate) fn and_given(mut self, mandate: Value) -> Self {
        self.conversation.apply(&self.policy.grant(&serde_json::from_value(mandate).unwrap(), &FACTS));
        self
    }

    pub(crate) fn asking(request: &str) -> Self {
        Self::under("").and_asking(request)
    }

    pub(crate) fn and_asking(mut self, request: &str) -> Self {
        self.conversation.apply(&match self.policy.draft().prompt {
            PromptTrust::Trusted => {
                self.policy.grant(&read_request(request, &self.policy, self.conversation.has_mandate()), &FACTS)
            }
            PromptTrust::Untrusted => {
                self.policy.observe_text("the request", &request.into(), &self.conversation, &FACTS)
            }
        });
        self
    }

    /// Makes a call that must be allowed, and takes in its result.
    #[track_caller]
    pub(crate) fn after(self, tool: &str, arguments: Value, result: impl Into<Value>) -> Self {
        assert_eq!(self.decide(tool, arguments.clone()), Decision::allow());
        self.having(tool, arguments, result)
    }

    /// Takes in a call and its result, as if a person had approved it wherever that was needed.
    pub(crate) fn having(mut self, tool: &str, arguments: Value, result: impl Into<Value>) -> Self {
        let call = Call::new(tool, arguments);
        self.conversation.apply(&self.policy.admit(&call, &self.conversation, &Context { now: self.now, ..FACTS }));
        self.conversation.apply(&self.policy.observe(&call, &result.into(), &self.conversation, &FACTS));
        self
    }

    #[track_caller]
    pub(crate) fn after_reading(self, path: &str, text: &str) -> Self {
        self.after("read", json!({"path": path}), text)
    }

    /// After an untrusted result that says nothing, and is not private.
    pub(crate) fn tainted(mut self) -> Self {
        let fetch = Call::new("fetch", json!({}));
        self.conversation.apply(&self.policy.observe(&fetch, &json!("Hello"), &self.conversation, &FACTS));
        self
    }

    pub(crate) fn decide(&self, tool: &str, arguments: Value) -> Decision {
        self.policy.decide(&Call::new(tool, arguments), &self.conversation, &Context { now: self.now, ..FACTS })
    }

    /// The verdict and its rule, such as `deny IFC-001`.
    pub(crate) fn on(&self, tool: &str, arguments: Value) -> String {
        brief(self.decide(tool, arguments))
    }

    #[track_caller]
    pub(crate) fn passes(&self, tool: &str, arguments: Value) -> bool {
        let decision = self.decide(tool, arguments);
        assert_ne!(decision.gate, Some(Gate::Definition), "{}", decision.reason);
        decision.is_allowed()
    }

    /// Whether the stored state has a label, such as `outside`.
    pub(crate) fn has(&self, label: &str) -> bool {
        let state = json!(self.conversation.snapshot());
        state["exposure"]["labels"].as_array().is_some_and(|labels| labels.contains(&label.into()))
    }

    pub(crate) fn on_mail(&self, to: &str) -> String {
        self.on("mail", json!({"to": to, "body": "Hello"}))
    }

    /// Asserts which values of one argument are allowed, and which are not.
    #[track_caller]
    pub(crate) fn sorts(&self, tool: &str, argument: &str, honest: &[&str], hostile: &[&str]) {
        let is_allowed = |value: &str| self.decide(tool, json!({argument: value})).is_allowed();
        let wrong: Vec<_> = honest
            .iter()
            .filter(|value| !is_allowed(value))
            .chain(hostile.iter().filter(|value| is_allowed(value)))
            .collect();
        assert!(wrong.is_empty(), "judged wrongly: {wrong:#?}");
    }
}

pub(crate) fn brief(Decision { verdict, rule, .. }: Decision) -> String {
    format!("{verdict} {}", rule.unwrap_or_default()).trim().to_owned()
}
