//! Anthropic Messages.

mod stream;

use serde_json::{Value, json};
use wardsmith_core::Call;

pub(super) use self::stream::Stream;
use super::dialect::{self, items, qualified, set, text};
use super::history::{Entry, History};
use super::turn::Turn;

pub(super) fn history(request: &Value) -> Option<History> {
    let mut history = History::default();
    if request["thread"]["type"] == "continue" {
        history.entries.push(Entry::Gap);
    }
    history.message("system", &request["system"]);
    for message in request["messages"].as_array()? {
        let (role, content) = (text(message, "role"), &message["content"]);
        if !content.is_array() {
            history.message(role, content);
        }
        for block in items(content) {
            match text(block, "type") {
                "tool_use" => history.reply(|reply| reply.calls.push((text(block, "id").to_owned(), read(block)))),
                "tool_result" => {
                    history.result(text(block, "tool_use_id"), &block["content"], block["is_error"] == true)
                }
                "thinking" | "redacted_thinking" | "tool_addition" | "tool_removal" | "fallback" => {}
                "text" => history.part(role, block),
                _ if role == "assistant" => history.foreign("a tool of the provider's", block.clone()),
                _ => history.part(role, block),
            }
        }
    }
    Some(history)
}

fn read(block: &Value) -> Call {
    Call::new(qualified(&block["toolset_name"], text(block, "name")), block["input"].clone())
}

/// Whether the application might run this block. A kind that we do not know is judged if it looks like a call.
fn is_call(block: &Value, turn: &Turn) -> bool {
    match text(block, "type") {
        "server_tool_use" | "mcp_tool_use" => !turn.bench.has_provider_tools,
        kind => kind.ends_with("tool_use") || block.get("input").is_some(),
    }
}

fn is_cut(reason: &Value) -> bool {
    !matches!(reason.as_str(), None | Some("tool_use" | "end_turn" | "stop_sequence" | "pause_turn"))
}

/// A reply with no call left must not tell the application to wait for results.
fn settle_reason(holder: &mut Value, turn: &Turn) {
    if turn.is_stuck() && holder["stop_reason"] == "tool_use" {
        set(holder, "stop_reason", "end_turn");
    }
}

pub(super) fn screen(reply: &mut Value, turn: &mut Turn) -> Option<()> {
    let is_cut = is_cut(&reply["stop_reason"]);
    let Some(blocks) = reply.get_mut("content") else { return reply.get("error").map(drop) };
    let blocks = blocks.as_array_mut()?;
    turn.said.clone_from(blocks);
    let mut left = blocks.len();
    blocks.retain(|block| {
        left -= 1;
        if !is_call(block, turn) {
            turn.shown.text.push_str(text(block, "text"));
            return true;
        }
        turn.allows(text(block, "id"), if is_cut && left == 0 { dialect::unfinished(read(block)) } else { read(block) })
    });
    // The provider wants a turn's calls to come last when the application sends it back.
    let first_call = blocks.iter().position(|block| block["type"] == "tool_use").unwrap_or(blocks.len());
    turn.notice().into_iter().for_each(|notice| blocks.insert(first_call, json!({"type": "text", "text": notice})));
    settle_reason(reply, turn);
    Some(())
}

pub(super) fn tell(request: &mut Value, turn: &Turn) -> Option<()> {
    let results = turn.refused.iter().map(|(id, refusal)| {
        json!({"type": "tool_result", "tool_use_id": id, "is_error": true, "content": refusal.to_string()})
    });
    let said: Vec<&Value> = turn.said.iter().filter(|block| block["text"] != "").collect();
    let told = [
        json!({"role": "assistant", "content": said}),
        json!({"role": "user", "content": results.collect::<Vec<_>>()}),
    ];
    request.get_mut("messages")?.as_array_mut()?.extend(told);
    Some(())
}
