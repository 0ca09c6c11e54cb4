//! Codex.

use super::{after, cut, event, reply, start, tool_use};
use crate::event::{Event, Kind, Part, ToolUse};
use crate::payload::Payload;

pub(super) fn read(name: &str, payload: &mut Payload) -> Result<Event, String> {
    let kind = match name {
        "SessionStart" => start(payload),
        // A subagent's prompt is the model's.
        "UserPromptSubmit" if !payload.has("/agent_id") => {
            let prompt = payload.text("/prompt").unwrap_or_default();
            let (typed, piped) = cut(&prompt, &["<stdin>"]);
            let piped = (!piped.is_empty()).then(|| Part::Outside(piped.into()));
            Kind::Prompt([Part::Typed(typed.into())].into_iter().chain(piped).collect())
        }
        "PreToolUse" => Kind::Before(ToolUse { within: payload.text("/parent_tool_use_id"), ..tool_use(payload)? }),
        "PostToolUse" => after(tool_use(payload)?, payload.take("/tool_response"), true),
        "Stop" => reply(payload, "/last_assistant_message"),
        _ => Kind::Other,
    };
    event(payload, "/session_id", kind)
}
