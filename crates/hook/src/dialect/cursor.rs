//! Cursor, from its documentation.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{after, event, reply, start, tool_use};
use crate::event::{Event, Kind, Part, ToolUse};
use crate::payload::Payload;

pub(super) fn read(name: &str, payload: &mut Payload) -> Result<Event, String> {
    let kind = match name {
        "sessionStart" | "SessionStart" => start(payload),
        "beforeSubmitPrompt" | "UserPromptSubmit" => {
            let attachments = payload.take("/attachments");
            let files = attachments.as_array().into_iter().flatten().filter_map(|file| file["file_path"].as_str());
            let typed = Part::Typed(payload.text("/prompt").unwrap_or_default());
            let parts = [typed].into_iter().chain(files.map(|path| Part::File(path.into()))).collect();
            Kind::Prompt(parts)
        }
        "afterAgentResponse" => reply(payload, "/text"),
        "preToolUse" | "PreToolUse" | "beforeMCPExecution" => Kind::Before(tool(name, payload)?),
        "beforeShellExecution" => {
            Kind::Before(ToolUse::new("Shell", json!({"command": payload.required("/command")?}), None))
        }
        // Only this event has a file's contents. `preToolUse` has judged the read.
        "beforeReadFile" => {
            let read = ToolUse::new("Read", json!({"file_path": payload.required("/file_path")?}), None);
            after(read, payload.take("/content"), true)
        }
        "postToolUse" | "PostToolUse" => after(tool(name, payload)?, shown(payload.take("/tool_output")), true),
        "postToolUseFailure" | "PostToolUseFailure"
            if payload.text("/failure_type").as_deref() != Some("permission_denied") =>
        {
            after(tool(name, payload)?, payload.take("/error_message"), false)
        }
        _ => Kind::Other,
    };
    let event = event(payload, "/conversation_id", kind)?;
    let event = Event { root: payload.text("/workspace_roots/0").map(PathBuf::from), ..event };
    Ok(match payload.text("/subagent_id").filter(|_| name == "subagentStart") {
        Some(agent) => {
            let parent = payload.text("/parent_conversation_id").unwrap_or(event.session);
            Event { session: agent, parent: Some(parent), ..event }
        }
        None => event,
    })
}

fn tool(event: &str, payload: &mut Payload) -> Result<ToolUse, String> {
    let mut tool = tool_use(payload)?;
    let name = &tool.call.tool;
    if let Some(name) = name.strip_prefix("MCP:").or((event == "beforeMCPExecution").then_some(name)) {
        let server = payload.text("/mcp_server_name").unwrap_or_else(|| ToolUse::UNNAMED_SERVER.into());
        tool.call.tool = format!("mcp__{server}__{name}");
    }
    Ok(ToolUse { folder_argument: Some("cwd"), ..tool })
}

fn shown(output: Value) -> Value {
    let parsed = output.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok()).unwrap_or(output);
    match parsed.as_object() {
        Some(fields) if fields.contains_key("exitCode") && fields.len() == 2 && parsed["output"].is_string() => {
            parsed["output"].clone()
        }
        _ => parsed,
    }
}
