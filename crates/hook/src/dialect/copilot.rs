//! Copilot CLI, in its own dialect and in the one that borrows Claude Code's names.

use serde_json::Value;

use super::{after, arguments, cut, event, start};
use crate::event::{Event, Kind, Part, ToolUse};
use crate::payload::Payload;

/// The borrowed names of its tools, and their own.
const TOOLS: [(&str, &str); 12] = [
    ("Bash", "bash"),
    ("Read", "view"),
    ("Write", "create"),
    ("Edit", "edit"),
    ("Grep", "grep"),
    ("Glob", "glob"),
    ("WebFetch", "web_fetch"),
    ("WebSearch", "web_search"),
    ("Agent", "task"),
    ("Task", "task"),
    ("AskUserQuestion", "ask_user"),
    ("TodoWrite", "update_todo"),
];

/// Its own payloads name no event, but each has a field that the ones after it lack.
pub(super) fn event_name(payload: &Payload) -> Option<String> {
    let signs = [
        ("/toolResult", "postToolUse"),
        ("/error", if payload.has("/toolName") { "postToolUseFailure" } else { "errorOccurred" }),
        ("/toolName", "preToolUse"),
        ("/source", "sessionStart"),
        ("/prompt", "userPromptSubmitted"),
        ("/agentName", "subagentStart"),
    ];
    signs.into_iter().find(|(field, _)| payload.has(field)).map(|(_, name)| name.into())
}

pub(super) fn read(name: &str, payload: &mut Payload) -> Result<Event, String> {
    let agent = payload.text("/agentId").or(payload.text("/agent_id"));
    let kind = match name {
        "sessionStart" | "SessionStart" => start(payload),
        "userPromptSubmitted" | "UserPromptSubmit" if agent.is_none() => {
            let prompt = payload.text("/prompt").unwrap_or_default();
            let (typed, _) = cut(&prompt, &["<system_notification>"]);
            Kind::Prompt(vec![Part::Typed(typed.into())])
        }
        "preToolUse" | "PreToolUse" => Kind::Before(tool(payload)?),
        "postToolUse" => result(payload, "/toolResult", "resultType", "textResultForLlm")?,
        "PostToolUse" => result(payload, "/tool_result", "result_type", "text_result_for_llm")?,
        "postToolUseFailure" | "PostToolUseFailure" => after(tool(payload)?, payload.take("/error"), false),
        _ => Kind::Other,
    };
    let event = event(payload, if payload.has("/session_id") { "/session_id" } else { "/sessionId" }, kind)?;
    Ok(match (agent, payload.text("/parentAgentId").or(payload.text("/parent_agent_id"))) {
        (Some(agent), Some(parent)) => Event { session: agent, parent: Some(parent), ..event },
        _ => event,
    })
}

fn tool(payload: &mut Payload) -> Result<ToolUse, String> {
    if !payload.has("/tool_name") {
        return Ok(ToolUse::new(payload.required("/toolName")?, arguments(payload.take("/toolArgs")), None));
    }
    let (name, given) = (payload.required("/tool_name")?, payload.take("/tool_input"));
    let (is_text, arguments) = (given.is_string(), arguments(given));
    let own = match TOOLS.iter().find(|(borrowed, _)| *borrowed == name) {
        Some((_, "edit")) if is_text && arguments.get("path").is_none() => "apply_patch",
        Some((_, own)) => own,
        None => &name,
    };
    Ok(ToolUse::new(own, arguments, None))
}

fn result(payload: &mut Payload, field: &str, kind: &str, text: &str) -> Result<Kind, String> {
    let mut result = payload.take(field);
    let succeeded = result[kind] == "success";
    Ok(after(tool(payload)?, result.get_mut(text).map(Value::take).unwrap_or(result), succeeded))
}
