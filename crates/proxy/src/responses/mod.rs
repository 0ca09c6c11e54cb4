//! OpenAI Responses, where the provider may hold the history.

mod stream;

use serde_json::{Value, json};
use wardsmith_checkpoint::digest;
use wardsmith_core::Call;
use wardsmith_policy::Conversation;

pub(super) use self::stream::Stream;
use super::dialect::{self, qualified, remove, set, text};
use super::history::{Entry, History};
use super::memory::{Followed, unseen};
use super::turn::Turn;

/// Of a conversation that the application resends, and that has more values than this, only the cautions are kept.
const MAX_RESENT_VALUES: usize = 1000;
/// The items in which the provider reports what its own tools did.
const PROVIDER_RUN: [&str; 11] = [
    "web_search_call",
    "file_search_call",
    "code_interpreter_call",
    "image_generation_call",
    "mcp_call",
    "mcp_approval_request",
    "program",
    "clock_call",
    "video_read_call",
    "video_metadata_call",
    "tool_search_call",
];

pub(super) fn history(request: &Value) -> Option<History> {
    let follows = request["previous_response_id"].as_str().or(conversation(request)).map(str::to_owned);
    let mut history = History { follows, ..History::default() };
    // Other requests can add to a conversation, and a stored prompt can hold any turns.
    if conversation(request).is_some() || !request["prompt"].is_null() {
        history.entries.push(Entry::Gap);
    }
    history.message("system", &request["instructions"]);
    let input = match &request["input"] {
        Value::Array(items) => items.as_slice(),
        Value::Null => &[],
        words => {
            history.message("user", words.as_str().and(Some(words))?);
            &[]
        }
    };
    for item in input {
        match text(item, "type") {
            "" | "message" if item.get("role").is_some() => history.message(text(item, "role"), &item["content"]),
            "reasoning" | "additional_tools" | "configuration_update" | "compaction_trigger" => {}
            "" | "item_reference" | "compaction" | "image_generation_call" => history.entries.push(Entry::Gap),
            kind if kind.ends_with("_call_output") => history.result(call_id(item), &item["output"], false),
            kind if kind.ends_with("_call") && !PROVIDER_RUN.contains(&kind) => {
                history.reply(|reply| reply.calls.push((call_id(item).to_owned(), read(item))));
            }
            _ => history.foreign("a tool of the provider's", item.clone()),
        }
    }
    Some(history)
}

fn conversation(request: &Value) -> Option<&str> {
    request["conversation"].as_str().or(request["conversation"]["id"].as_str())
}

fn call_id(item: &Value) -> &str {
    item["call_id"].as_str().unwrap_or(text(item, "id"))
}

/// A tool that the provider defines and the application runs goes by its type: `shell`, `apply_patch`, `computer`.
fn read(item: &Value) -> Call {
    let name = qualified(&item["namespace"], text(item, "name"));
    let call = match text(item, "type") {
        "function_call" => dialect::call(&name, &item["arguments"]),
        "custom_tool_call" => Call::new(name, json!({"input": item["input"]})),
        "computer_call" => Call::new("computer", json!({"action": item["action"], "actions": item["actions"]})),
        kind => {
            let body = ["action", "operation", "arguments"].iter().find_map(|key| item.get(key));
            dialect::call(kind.trim_end_matches("_call"), body.unwrap_or(item))
        }
    };
    if item["status"] == "incomplete" { dialect::unfinished(call) } else { call }
}

/// Whether the application might run this item. A kind that we do not know is judged if it looks like a call.
fn is_call(item: &Value, turn: &Turn) -> bool {
    let kind = text(item, "type");
    let is_hosted =
        PROVIDER_RUN.contains(&kind) || (kind == "shell_call" && item["environment"]["container_id"].is_string());
    if is_hosted || kind.ends_with("_output") {
        return is_hosted && !turn.bench.has_provider_tools;
    }
    kind.ends_with("_call") || ["call_id", "arguments", "action"].iter().any(|key| item.get(key).is_some())
}

fn words(item: &Value) -> impl Iterator<Item = &str> {
    let parts = dialect::items(&item["content"]).iter().filter(|_| item["type"] == "message");
    parts.map(|part| part["text"].as_str().unwrap_or(text(part, "refusal")))
}

/// The message that stands in for the refused calls.
fn notice(turn: &Turn) -> Option<Value> {
    let part = match turn.notice()? {
        notice if turn.bench.wants_json => json!({"type": "refusal", "refusal": notice}),
        notice => json!({"type": "output_text", "text": notice, "annotations": []}),
    };
    let id = format!("msg_{}", digest::random());
    Some(json!({"type": "message", "id": id, "status": "completed", "role": "assistant", "content": [part]}))
}

pub(super) fn screen(reply: &mut Value, turn: &mut Turn) -> Option<()> {
    let (id, is_cut) = (text(reply, "id").to_owned(), reply["status"] == "incomplete" || reply["status"] == "failed");
    turn.ids = Some((id.clone(), id));
    let Some(output) = reply.get_mut("output").filter(|output| !output.is_null()) else {
        return reply.get("error").map(drop);
    };
    let output = output.as_array_mut()?;
    turn.said.clone_from(output);
    output.retain(|item| {
        turn.shown.text.extend(words(item));
        let call =
            || if is_cut && item["status"] != "completed" { dialect::unfinished(read(item)) } else { read(item) };
        !is_call(item, turn) || turn.allows(call_id(item), call())
    });
    output.extend(notice(turn));
    Some(())
}

/// The refusals, as results of the calls that can take one in words.
fn results(turn: &Turn) -> impl Iterator<Item = Value> {
    turn.refused.iter().filter_map(|(id, refusal)| {
        let kind = text(turn.said.iter().find(|item| call_id(item) == id)?, "type");
        let result = json!({"type": format!("{kind}_output"), "call_id": id, "output": refusal.to_string()});
        matches!(kind, "function_call" | "custom_tool_call").then_some(result)
    })
}

fn input_list(request: &mut Value) -> Option<&mut Vec<Value>> {
    match request["input"].take() {
        Value::Null => request["input"] = json!([]),
        Value::String(words) => request["input"] = json!([{"role": "user", "content": words}]),
        list => request["input"] = list,
    }
    request["input"].as_array_mut()
}

pub(super) fn tell(request: &mut Value, turn: &Turn) -> Option<()> {
    let results: Vec<Value> = results(turn).collect();
    if results.len() < turn.refused.len() {
        return None;
    }
    if conversation(request).is_some() {
        // The provider has added the last input and its reply to the conversation.
        request["input"] = results.into();
        return Some(());
    }
    let is_stored = request["store"] != false;
    let said = turn
        .said
        .iter()
        .filter(|item| is_stored || item["type"] != "reasoning" || item["encrypted_content"].is_string());
    let said = said.cloned().map(|mut item| {
        // An id would be looked up among the stored items.
        if !is_stored && item["type"] != "reasoning" {
            remove(&mut item, "id");
        }
        item
    });
    input_list(request)?.extend(said.chain(results));
    Some(())
}

/// Makes a request that follows a remembered reply fit the provider's view of it. True if it had to change.
pub(super) fn resume(request: &mut Value, followed: &Followed) -> bool {
    let is_renamed = request["previous_response_id"].as_str().is_some_and(|id| id != followed.id);
    if is_renamed {
        set(request, "previous_response_id", followed.id.as_str());
    }
    if !followed.owed.is_empty() {
        input_list(request).map(|input| input.splice(..0, followed.owed.iter().cloned()).count());
    }
    is_renamed || !followed.owed.is_empty()
}

/// What to remember of a reply that the provider stores, and the name by which a later request would follow it.
pub(super) fn to_follow<'a>(
    request: &'a Value,
    history: &History,
    turn: &'a Turn,
    after: &Conversation,
) -> Option<(&'a str, Followed)> {
    let (shown_id, id) = turn.ids.as_ref().filter(|_| request["store"] != false || conversation(request).is_some())?;
    // An application that resends its history is unlikely to stop, and all of its state at every turn is a lot to keep.
    let resends =
        history.follows.is_none() && history.entries.iter().any(|entry| matches!(entry, Entry::Result { .. }));
    let state = match resends && after.taint().values > MAX_RESENT_VALUES {
        false => after.snapshot(),
        true => {
            let mut brief = Conversation::default();
            [after.cautions(), unseen(&turn.bench.policy)].iter().for_each(|update| brief.apply(update));
            brief.snapshot()
        }
    };
    let followed = Followed { state, open: turn.shown.calls.clone(), owed: results(turn).collect(), id: id.clone() };
    Some((conversation(request).unwrap_or(shown_id), followed))
}
