//! Gemini CLI.

use serde_json::Value;

use super::{after, cut, event, reply, start, tool_use};
use crate::event::{Event, Kind, Part, ToolUse};
use crate::payload::Payload;

const ATTACHMENTS: &str = "--- Content from referenced files ---";

pub(super) fn read(name: &str, payload: &mut Payload) -> Result<Event, String> {
    let kind = match name {
        "SessionStart" => start(payload),
        "BeforeAgent" => Kind::Prompt(parts(&payload.text("/prompt").unwrap_or_default())),
        "AfterAgent" => reply(payload, "/prompt_response"),
        "BeforeTool" => Kind::Before(tool(payload)?),
        "AfterTool" => {
            let succeeded = !payload.has("/tool_response/error");
            let shown = match payload.has("/tool_response/llmContent") {
                true => shown(payload.take("/tool_response/llmContent")),
                false => payload.take("/tool_response"),
            };
            after(tool(payload)?, shown, succeeded)
        }
        _ => Kind::Other,
    };
    event(payload, "/session_id", kind)
}

fn parts(prompt: &str) -> Vec<Part> {
    let (typed, attached) = cut(prompt, &[ATTACHMENTS]);
    let mut parts = vec![Part::Typed(typed.into())];
    if !attached.is_empty() {
        // A server's resource is attached as a file is, and a stranger may have written it.
        let mut names = attached.lines().filter_map(|line| line.strip_prefix("Content from @"));
        let part = if names.any(|name| name.contains("://")) { Part::Outside } else { Part::Attached };
        parts.push(part(attached.into()));
    }
    parts
}

fn tool(payload: &mut Payload) -> Result<ToolUse, String> {
    let mut tool = tool_use(payload)?;
    if let (Some(server), Some(name)) =
        (payload.text("/mcp_context/server_name"), payload.text("/mcp_context/tool_name"))
    {
        tool.call.tool = format!("mcp__{server}__{name}");
    }
    Ok(ToolUse { folder_argument: Some("dir_path"), ..tool })
}

/// The text of the parts, without the wrapper that would keep JSON from being read as JSON.
fn shown(content: Value) -> Value {
    let bare = |text: &str| {
        let inner = text.strip_prefix("<untrusted_context>").and_then(|rest| rest.strip_suffix("</untrusted_context>"));
        inner.map_or(text, str::trim).to_owned()
    };
    let texts: Option<Vec<_>> = match &content {
        Value::String(text) => Some(vec![bare(text)]),
        Value::Array(parts) => parts.iter().map(|part| part["text"].as_str().map(bare)).collect(),
        _ => None,
    };
    texts.map_or(content, |texts| texts.join("\n").into())
}
