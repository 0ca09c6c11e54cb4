//! Keeps the provider's copy of a conversation in step with the application's, which never had the refused calls.

use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_effects::secrets;
use wardsmith_policy::Conversation;

use super::{NOTICE_ID, call_id, conversation, handle};
use crate::history::{Entry, History};
use crate::members::{items, remove, set, text};
use crate::memory::{Followed, Rebuilt, unseen};
use crate::turn::Turn;

/// Of a conversation that the application resends, and that has more values than this, only the cautions are kept.
const MAX_RESENT_VALUES: usize = 1000;
/// How many of a reply's items are remembered by their ids.
const MAX_ITEMS: usize = 256;

/// The refusals, as results of the calls that can take one in words.
fn results(turn: &Turn) -> impl Iterator<Item = Value> {
    turn.refused.iter().filter_map(|(id, refusal)| {
        let (kind, why) = (text(turn.said.iter().find(|item| call_id(item) == id)?, "type"), refusal.to_string());
        let mut result = match kind {
            "function_call" | "custom_tool_call" | "local_shell_call" => json!({"output": why}),
            "apply_patch_call" => json!({"status": "failed", "output": why}),
            "shell_call" => {
                json!({"output": [{"stdout": "", "stderr": why, "outcome": {"type": "exit", "exit_code": 1}}]})
            }
            "tool_search_call" => json!({"type": "tool_search_output", "execution": "client", "tools": []}),
            _ => return None,
        };
        result["type"] = result.get("type").cloned().unwrap_or_else(|| format!("{kind}_output").into());
        result["call_id"] = id.as_str().into();
        Some(result)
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

/// Reasoning that has nothing of its own is only a name for what the provider has stored.
fn is_bare_reasoning(item: &Value) -> bool {
    item["type"] == "reasoning" && !item["encrypted_content"].is_string() && items(&item["content"]).is_empty()
}

pub(crate) fn tell(request: &mut Value, turn: &Turn) -> Option<()> {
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
    let said = turn.said.iter().filter(|item| is_stored || !is_bare_reasoning(item)).cloned().map(|mut item| {
        // An id would be looked up among the stored items.
        if !is_stored && item["type"] != "reasoning" {
            remove(&mut item, "id");
        }
        item
    });
    input_list(request)?.extend(said.chain(results));
    Some(())
}

/// Makes a turn that lost a call acceptable when it comes back. True if the request had to change.
///
/// The provider has no item with our notice's id. It also insists that stored reasoning is followed by the very item
/// that followed it first, and the reverse. So such a turn goes back by its contents, and not by its ids.
pub(crate) fn mend(request: &mut Value) -> bool {
    let is_notice = |item: &Value| text(item, "id").starts_with(NOTICE_ID);
    let is_models = |item: &Value| {
        item["role"] == "assistant" || matches!(text(item, "type"), "reasoning" | "function_call" | "custom_tool_call")
    };
    let is_stored = request["store"] != false;
    let Some(input) = request.get_mut("input").and_then(Value::as_array_mut) else { return false };
    if !is_stored || !input.iter().any(is_notice) {
        return false;
    }
    for turn in input.chunk_by_mut(|one, next| is_models(one) && is_models(next)) {
        if turn.iter().any(is_notice) {
            for item in turn {
                if is_bare_reasoning(item) || !is_models(item) {
                    item.take();
                } else if item["type"] != "reasoning" {
                    remove(item, "id");
                }
            }
        }
    }
    input.retain(|item| !item.is_null());
    true
}

/// Makes a request that follows a remembered reply fit the provider's view of it. True if it had to change.
pub(crate) fn resume(request: &mut Value, followed: &Followed) -> bool {
    let is_renamed = request["previous_response_id"].as_str().is_some_and(|id| id != followed.id);
    if is_renamed {
        set(request, "previous_response_id", followed.id.as_str());
    }
    if !followed.owed.is_empty() {
        input_list(request).map(|input| input.splice(..0, followed.owed.iter().cloned()).count());
    }
    is_renamed || !followed.owed.is_empty()
}

pub(crate) fn handles(request: &Value, turn: &Turn) -> Vec<String> {
    let stored = turn.said.iter().filter(|_| request["store"] != false).filter_map(|item| item["id"].as_str());
    stored.rev().take(MAX_ITEMS).map(super::reference).chain(turn.said.iter().filter_map(handle)).collect()
}

/// What to remember of a reply that the provider stores, and the name by which a later request would follow it.
pub(crate) fn to_follow<'a>(
    request: &'a Value,
    history: &History,
    before: &Rebuilt,
    turn: &'a Turn,
    after: &Conversation,
) -> Option<(&'a str, Followed)> {
    let (shown_id, id) = turn.ids.as_ref().filter(|_| request["store"] != false || conversation(request).is_some())?;
    // An application that resends its history is unlikely to stop, and all of its state at every turn is a lot to keep.
    let resends =
        history.follows.is_none() && history.entries.iter().any(|entry| matches!(entry, Entry::Result { .. }));
    let (state, mandates) = match resends && after.taint().values > MAX_RESENT_VALUES {
        false => (after.snapshot(), before.mandates.clone()),
        true => {
            let mut brief = Conversation::default();
            [after.cautions(), unseen(&turn.bench.policy)].iter().for_each(|update| brief.apply(update));
            (brief.snapshot(), Vec::new())
        }
    };
    let open =
        turn.shown.calls.iter().map(|(id, call)| (id.clone(), Call::new(&call.tool, secrets::redact(&call.arguments))));
    let followed = Followed { state, mandates, open: open.collect(), owed: results(turn).collect(), id: id.clone() };
    Some((conversation(request).unwrap_or(shown_id), followed))
}
