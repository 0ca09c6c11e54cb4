//! Anthropic Messages.

mod stream;

use serde_json::{Value, json};
use wardsmith_checkpoint::digest;
use wardsmith_core::Call;
use wardsmith_core::offer::qualified;

pub(super) use self::stream::Stream;
use crate::authorship::Reader;
use crate::history::{Entry, History};
use crate::members::{items, set, text};
use crate::proposed::Proposed;
use crate::turn::Turn;

pub(super) fn history(request: &Value) -> Option<History> {
    let mut history = History::default();
    if request["thread"]["type"] == "continue" {
        history.entries.push(Entry::Handle(thread(text(&request["thread"], "previous_message_id"))));
    }
    history.message("system", &request["system"]);
    for message in request["messages"].as_array()? {
        let (role, content) = (text(message, "role"), &message["content"]);
        if !content.is_array() {
            history.message(role, content);
        }
        let mut reader = Reader::default();
        for block in items(content) {
            match text(block, "type") {
                "tool_use" => history.reply(|reply| reply.calls.push(read(block))),
                "tool_result" => {
                    history.result(text(block, "tool_use_id"), None, &block["content"], block["is_error"] == true)
                }
                "compaction" => {
                    history.entries.extend(handle(block).map(Entry::Handle));
                    history.foreign("a summary of earlier turns", block["content"].clone());
                }
                "thinking" | "redacted_thinking" | "tool_addition" | "tool_removal" | "fallback" => {}
                _ if is_search(block) || block["type"] == "tool_search_tool_result" => {}
                kind if kind != "text" && role == "assistant" => {
                    history.foreign("a tool of the provider's", block.clone())
                }
                _ => history.part(role, block, &mut reader),
            }
        }
    }
    Some(history)
}

fn read(block: &Value) -> (String, Call) {
    let tool = qualified(&block["toolset_name"], text(block, "name"));
    (text(block, "id").to_owned(), Call::new(tool, block["input"].clone()))
}

fn thread(message_id: &str) -> String {
    format!("message {message_id}")
}

/// The name of a compaction. One that failed has no content, and replaces nothing.
fn handle(block: &Value) -> Option<String> {
    let content = [&block["content"], &block["encrypted_content"]].into_iter().filter_map(Value::as_str);
    let content = content.into_iter().find(|content| !content.is_empty()).filter(|_| block["type"] == "compaction")?;
    Some(format!("compaction {}", digest::of_bytes(content)))
}

pub(super) fn handles(request: &Value, turn: &Turn) -> Vec<String> {
    let id = turn.ids.as_ref().filter(|_| !request["thread"].is_null()).map(|(shown, _)| thread(shown));
    turn.said.iter().filter_map(handle).chain(id).collect()
}

/// The provider's search among the request's own deferred tools.
fn is_search(block: &Value) -> bool {
    block["type"] == "server_tool_use" && text(block, "name").starts_with("tool_search_tool_")
}

/// Whether the application might run this block. A kind that we do not know is judged if it looks like a call.
fn is_call(block: &Value, turn: &Turn) -> bool {
    match text(block, "type") {
        "server_tool_use" | "mcp_tool_use" => !turn.bench.has_provider_tools && !is_search(block),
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
    turn.ids = reply["id"].as_str().map(|id| (id.to_owned(), id.to_owned()));
    let Some(blocks) = reply.get_mut("content") else { return reply.get("error").map(drop) };
    let blocks = blocks.as_array_mut()?;
    turn.said.clone_from(blocks);
    for (place, block) in std::mem::take(blocks).into_iter().enumerate() {
        if is_call(&block, turn) {
            let is_last = place + 1 == turn.said.len();
            blocks.extend(turn.judge(Proposed::new(block, read).unfinished_if(is_cut && is_last)));
        } else {
            turn.shown.text.push_str(text(&block, "text"));
            blocks.push(block);
        }
    }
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
