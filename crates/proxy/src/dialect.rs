//! The three wire formats, behind one face.

use serde_json::Value;
use wardsmith_core::{Call, json};

use super::history::History;
use super::rejection::Rejection;
use super::turn::Turn;
use super::{chat, messages, responses};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Chat,
    Responses,
    Messages,
}

/// Rewrites a streamed reply: text goes on at once, and calls wait until they are whole and judged.
///
/// What it gives out is the data of server-sent events.
pub(super) trait Filter: Send {
    /// Takes one event. True if it is the reply's last.
    fn take(&mut self, event: Value, turn: &mut Turn, out: &mut Vec<Value>) -> bool;

    /// The events that end the reply, or `None` if the stream stopped short. `closed` says that it sent `[DONE]`.
    ///
    /// If the model is asked again they are dropped, and the next reply's events go on from where this one stood.
    fn end(&mut self, closed: bool, turn: &mut Turn) -> Option<Vec<Value>>;
}

impl Dialect {
    pub fn history(self, request: &Value) -> Result<History, Rejection> {
        let history = match self {
            Self::Chat => chat::history(request),
            Self::Responses => responses::history(request),
            Self::Messages => messages::history(request),
        };
        let list = if self == Self::Responses { "input" } else { "messages" };
        history.ok_or_else(|| Rejection::malformed(format!("the request's `{list}` is not a list")))
    }

    /// Takes the refused calls out of a whole reply, and says why in their place. `None` if it is no such reply.
    pub fn screen(self, reply: &mut Value, turn: &mut Turn) -> Option<()> {
        match self {
            Self::Chat => chat::screen(reply, turn),
            Self::Responses => responses::screen(reply, turn),
            Self::Messages => messages::screen(reply, turn),
        }
    }

    pub fn filter(self) -> Box<dyn Filter> {
        match self {
            Self::Chat => Box::<chat::Stream>::default(),
            Self::Responses => Box::<responses::Stream>::default(),
            Self::Messages => Box::<messages::Stream>::default(),
        }
    }

    /// Adds the model's reply to a request, with each refusal as its call's result. `None` if that cannot be said.
    pub fn tell(self, request: &mut Value, turn: &Turn) -> Option<()> {
        match self {
            Self::Chat => chat::tell(request, turn),
            Self::Responses => responses::tell(request, turn),
            Self::Messages => messages::tell(request, turn),
        }
    }
}

/// A call whose arguments came as JSON text, or as a value. What cannot be read stays text, which the decision refuses.
pub(super) fn call(tool: &str, arguments: &Value) -> Call {
    match arguments.as_str() {
        Some(text) if text.trim().is_empty() => Call::new(tool, Value::Null),
        Some(text) => Call::new(tool, json::parse(text).unwrap_or_else(|_| text.into())),
        None => Call::new(tool, arguments.clone()),
    }
}

/// A call that the model did not finish, whatever its arguments look like so far.
pub(super) fn unfinished(call: Call) -> Call {
    Call::new(call.tool, call.arguments.to_string())
}

/// The name under which a lock knows a tool of a group, as it does a tool of an MCP server.
pub(super) fn qualified(group: &Value, name: &str) -> String {
    group.as_str().map_or_else(|| name.to_owned(), |group| format!("{group}__{name}"))
}

/// A member's text, or nothing.
pub(super) fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

/// A list's items, or none.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Takes a member out of an object. Null counts as absent.
pub(super) fn remove(value: &mut Value, key: &str) -> Option<Value> {
    value.as_object_mut()?.shift_remove(key).filter(|member| !member.is_null())
}

/// Sets a member, if `value` is an object. Indexing anything else would panic.
pub(super) fn set(value: &mut Value, key: &str, member: impl Into<Value>) {
    value.as_object_mut().map(|members| members.insert(key.to_owned(), member.into()));
}

/// Adds to the end of a member's text.
pub(super) fn append(value: &mut Value, key: &str, more: &str) {
    match value.get_mut(key) {
        Some(Value::String(text)) => text.push_str(more),
        _ => set(value, key, more),
    }
}
