//! OpenCode, whose plugin of ours sends each function's arguments as `{"hook", "input", "output"}`.
//!
//! The plugin adds `cwd`, and a subagent's `parent`.

use serde_json::Value;

use super::{after, arguments, event};
use crate::event::{Event, Kind, Part, Start, ToolUse};
use crate::payload::Payload;

pub(super) fn read(name: &str, payload: &mut Payload) -> Result<Event, String> {
    let mut parent = payload.text("/parent");
    let kind = match (name, payload.text("/input/type").as_deref()) {
        ("chat.message", _) if parent.is_none() => {
            let parts = payload.take("/output/parts");
            Kind::Prompt(parts.as_array().into_iter().flatten().filter_map(part).collect())
        }
        ("tool.execute.before", _) => Kind::Before(tool(payload, "/input", "/output/args")?),
        ("tool.execute.after", _) => {
            let shown = payload.take(if payload.has("/output/output") { "/output/output" } else { "/output" });
            after(tool(payload, "/input", "/input/args")?, shown, true)
        }
        ("event", Some("message.part.updated")) if payload.has("/input/properties/part/state/error") => {
            let tool = tool(payload, "/input/properties/part", "/input/properties/part/state/input")?;
            after(tool, payload.take("/input/properties/part/state/error"), false)
        }
        ("event", Some("session.created")) => {
            parent = payload.text("/input/properties/info/parentID");
            // Nothing but its title marks a fork.
            let is_fork = payload.text("/input/properties/info/title").is_some_and(|title| title.contains(" (fork #"));
            Kind::Start(if is_fork { Start::Forked } else { Start::Empty })
        }
        // The plugin's own word for a session that it did not see created.
        ("event", Some("session.resumed")) => Kind::Start(Start::Resumed),
        _ => Kind::Other,
    };
    let session = if name == "event" { "/input/properties/sessionID" } else { "/input/sessionID" };
    Ok(Event { parent, ..event(payload, session, kind)? })
}

fn part(part: &Value) -> Option<Part> {
    let text = part["text"].as_str()?;
    // `opencode run` puts quotes around an argument that has a space in it.
    let bare = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let bare = bare.filter(|bare| !bare.replace("\\\"", "").contains('"'));
    Some(match part["synthetic"] == true {
        true => Part::Attached(text.into()),
        false => Part::Typed(bare.map_or(text.into(), |bare| bare.replace("\\\"", "\""))),
    })
}

fn tool(payload: &mut Payload, at: &str, given: &str) -> Result<ToolUse, String> {
    let (name, id) = (payload.required(&format!("{at}/tool"))?, payload.text(&format!("{at}/callID")));
    Ok(ToolUse { folder_argument: Some("workdir"), ..ToolUse::new(name, arguments(payload.take(given)), id) })
}
