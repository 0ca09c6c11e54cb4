//! Reads each host's events.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::event::{Event, Kind, Outcome, Start, ToolUse};
use crate::host::Host;
use crate::payload::Payload;

/// The host that really sent an event. Copilot and Cursor run Claude Code's hooks too, with payloads of their own.
pub(crate) fn sender(named: Host, payload: &Payload) -> Host {
    match named {
        Host::ClaudeCode if payload.has("/cursor_version") => Host::Cursor,
        Host::ClaudeCode if payload.has("/timestamp") && !payload.has("/transcript_path") => Host::Copilot,
        _ => named,
    }
}

/// The event's name. `given` is the one on the command line, for a payload that has none.
pub(crate) fn name(host: Host, given: Option<String>, payload: &Payload) -> Option<String> {
    let name = payload.text("/hook_event_name").or(payload.text("/hook")).or(given);
    name.or_else(|| (host == Host::Copilot).then(|| copilot::event_name(payload)).flatten())
}

pub(crate) fn read(host: Host, name: &str, mut payload: Payload) -> Result<Event, String> {
    let read = match host {
        Host::ClaudeCode => claude::read,
        Host::Codex => codex::read,
        Host::Gemini => gemini::read,
        Host::Copilot => copilot::read,
        Host::OpenCode => opencode::read,
        Host::Cursor => cursor::read,
    };
    let is_named_call = Host::ALL.iter().any(|other| other.call_event() == name);
    match read(name, &mut payload)? {
        // The hook was installed under the wrong host's name, and silence would let every call run.
        Event { kind: Kind::Other, .. } if is_named_call => Err(format!("`{name}` is not an event of {host}")),
        event => Ok(event),
    }
}

/// An event with the fields that most hosts share.
fn event(payload: &Payload, session: &str, kind: Kind) -> Result<Event, String> {
    let path = |field| payload.text(field).map(PathBuf::from).filter(|path| path.is_absolute());
    let (cwd, transcript) = (path("/cwd"), path("/transcript_path"));
    Ok(Event { session: payload.required(session)?, parent: None, cwd, root: None, transcript, kind })
}

/// A source that we do not know may have brought a context with it.
fn start(payload: &Payload) -> Kind {
    Kind::Start(match payload.text("/source").as_deref() {
        None | Some("startup" | "new" | "clear") => Start::Empty,
        Some("fork") => Start::Forked,
        Some(_) => Start::Resumed,
    })
}

/// A subagent's reply is to the model, and no user answers it.
fn reply(payload: &Payload, field: &str) -> Kind {
    if payload.has("/agent_id") { Kind::Other } else { Kind::Reply(payload.text(field).unwrap_or_default()) }
}

/// A call in the fields that Claude Code made common.
fn tool_use(payload: &mut Payload) -> Result<ToolUse, String> {
    let arguments = arguments(payload.take("/tool_input"));
    Ok(ToolUse::new(payload.required("/tool_name")?, arguments, payload.text("/tool_use_id")))
}

/// Arguments come as an object, as JSON in a string, or as a bare patch.
fn arguments(given: Value) -> Value {
    match given {
        Value::String(text) if text.contains("*** Begin Patch") && !text.trim_start().starts_with('{') => {
            json!({"command": text})
        }
        Value::String(text) => serde_json::from_str(&text).ok().filter(Value::is_object).unwrap_or(text.into()),
        other => other,
    }
}

fn after(tool: ToolUse, value: Value, succeeded: bool) -> Kind {
    // A bare list of content blocks gets the envelope in which a gateway would see it.
    let is_blocks = value.as_array().is_some_and(|all| all.iter().all(|block| block["type"].is_string()));
    Kind::After(tool, Outcome { value: if is_blocks { json!({"content": value}) } else { value }, succeeded })
}

/// What comes before the first of the markers, and the rest.
fn cut<'t>(text: &'t str, markers: &[&str]) -> (&'t str, &'t str) {
    text.split_at(markers.iter().filter_map(|marker| text.find(marker)).min().unwrap_or(text.len()))
}
