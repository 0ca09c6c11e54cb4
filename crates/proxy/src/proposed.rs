//! A call that the model has proposed, which nothing can send on until it is permitted.

use serde_json::Value;
use wardsmith_checkpoint::Permit;
use wardsmith_core::{Call, json};

use crate::members::written;

/// Owns a call's JSON, and gives it up only against the permit for that very call.
pub(super) struct Proposed {
    id: String,
    call: Call,
    wire: Value,
}

impl Proposed {
    /// `read` gives the call's id, and the call as the application would run it.
    pub(crate) fn new(wire: Value, read: impl FnOnce(&Value) -> (String, Call)) -> Self {
        let (id, call) = read(&wire);
        Self { id, call, wire }
    }

    /// A call that the model did not finish keeps its arguments as text, which the decision refuses. However whole
    /// they look, the model may have meant to narrow them.
    pub(crate) fn unfinished_if(mut self, is_cut: bool) -> Self {
        if is_cut {
            self.call.arguments = written(&self.call.arguments).into();
        }
        self
    }

    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    pub(crate) fn call(&self) -> &Call {
        &self.call
    }

    /// `None` if the permit is another call's.
    pub(crate) fn release(self, permit: Permit) -> Option<Value> {
        (*permit.call() == self.call).then_some(self.wire)
    }
}

/// A call whose arguments came as JSON text, or as a value. What cannot be read stays text, which the decision refuses.
pub(super) fn call(tool: &str, arguments: &Value) -> Call {
    match arguments.as_str() {
        Some(text) if text.trim().is_empty() => Call::new(tool, Value::Null),
        Some(text) => Call::new(tool, json::parse_data(text).unwrap_or_else(|_| text.into())),
        None => Call::new(tool, arguments.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wardsmith_checkpoint::{Attempt, Session};
    use wardsmith_core::{Lock, ToolDef};
    use wardsmith_policy::Policy;

    use super::*;

    #[test]
    fn a_permit_releases_its_own_call_and_no_other() {
        let tool = json!({"name": "look", "inputSchema": {"type": "object", "properties": {"at": {"type": "string"}}}});
        let lock = Lock::new(vec![ToolDef::new(tool).unwrap()]).unwrap();
        let policy = Policy::load("{version: 1, tools: {look: {effects: [read]}}}", lock).unwrap().0;
        let permit = || Session::alone(&policy).call(&Attempt::tool(call("look", &json!({"at": "a"})))).unwrap();
        let proposed = |at| Proposed::new(json!({"at": at}), |wire| (String::new(), call("look", wire)));
        assert_eq!(proposed("a").release(permit()), Some(json!({"at": "a"})));
        assert_eq!(proposed("b").release(permit()), None);
    }
}
