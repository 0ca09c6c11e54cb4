//! OpenAI Chat Completions, with the older `functions` form.

mod stream;

use serde_json::{Value, json};
use wardsmith_core::Call;

pub(super) use self::stream::Stream;
use super::dialect::{self, append, items, remove, set, text};
use super::history::History;
use super::turn::{self, Turn};

pub(super) fn history(request: &Value) -> Option<History> {
    let mut history = History::default();
    for message in request["messages"].as_array()? {
        match text(message, "role") {
            "tool" => history.result(text(message, "tool_call_id"), &message["content"], false),
            "function" => history.result(text(message, "name"), &message["content"], false),
            "assistant" => {
                history.message("assistant", &message["content"]);
                history.message("assistant", &message["refusal"]);
                let older = message.get("function_call").filter(|call| !call.is_null()).map(read_older);
                let calls = items(&message["tool_calls"]).iter().map(read).chain(older);
                history.reply(|reply| reply.calls.extend(calls));
            }
            role => history.message(role, &message["content"]),
        }
    }
    Some(history)
}

/// A call with its id. One that has both bodies could be read as either, so it is given no tool.
fn read(call: &Value) -> (String, Call) {
    let read = match (&call["function"], &call["custom"]) {
        (Value::Null, custom) => Call::new(text(custom, "name"), json!({"input": custom["input"]})),
        (function, Value::Null) => dialect::call(text(function, "name"), &function["arguments"]),
        _ => Call::new("", Value::Null),
    };
    (text(call, "id").to_owned(), read)
}

/// The older form has no id: its result names the function.
fn read_older(call: &Value) -> (String, Call) {
    (text(call, "name").to_owned(), dialect::call(text(call, "name"), &call["arguments"]))
}

pub(super) fn screen(reply: &mut Value, turn: &mut Turn) -> Option<()> {
    let Some(choices) = reply.get_mut("choices").filter(|choices| !choices.is_null()) else {
        // Some providers report an error with status 200.
        return reply.get("error").map(drop);
    };
    for (index, choice) in choices.as_array_mut()?.iter_mut().enumerate() {
        let reason = choice["finish_reason"].clone();
        let message = choice.get_mut("message").filter(|message| message.is_object())?;
        if !message["tool_calls"].is_array() && !message["tool_calls"].is_null() {
            return None;
        }
        if index == 0 {
            turn.shown.text = format!("{}{}", text(message, "content"), text(message, "refusal"));
        }
        turn.said.push(message.clone());
        let has_text = !text(message, "content").is_empty();
        let reason = judge(message, &reason, has_text, turn);
        set(choice, "finish_reason", reason);
        if !turn.refused.is_empty() {
            drop_tokens(choice);
        }
    }
    Some(())
}

/// Some providers list every token of a choice, those of its calls too.
fn drop_tokens(choice: &mut Value) {
    for key in ["logprobs", "token_ids"] {
        choice.get_mut(key).map(Value::take);
    }
}

/// Leaves in a message, or a delta, the allowed calls and a notice of the others. Gives the reason that it ends for.
fn judge(message: &mut Value, reason: &Value, has_text: bool, turn: &mut Turn) -> Value {
    let (is_cut, refused_before) =
        (matches!(reason.as_str(), Some("length" | "content_filter" | "error")), turn.refused.len());
    let mut allows = |(id, call): (String, Call), is_last: bool| {
        turn.allows(&id, if is_cut && is_last { dialect::unfinished(call) } else { call })
    };
    if let Some(calls) = message.get_mut("tool_calls").and_then(Value::as_array_mut).filter(|calls| !calls.is_empty()) {
        let mut left = calls.len();
        calls.retain(|call| {
            left -= 1;
            allows(read(call), left == 0)
        });
        // Some providers number the calls of a whole reply too.
        let numbered = calls.iter_mut().enumerate().filter(|(_, call)| call.get("index").is_some());
        numbered.for_each(|(index, call)| set(call, "index", index));
        if calls.is_empty() {
            remove(message, "tool_calls");
        }
    }
    if !message["function_call"].is_null() && !allows(read_older(&message["function_call"]), true) {
        remove(message, "function_call");
    }
    let Some(notice) = turn::notice(&turn.refused[refused_before..]) else { return reason.clone() };
    match message.get_mut("content") {
        _ if turn.bench.wants_json => append(message, "refusal", &notice),
        Some(Value::Array(parts)) => parts.push(json!({"type": "text", "text": notice})),
        _ => append(message, "content", &if has_text { format!("\n\n{notice}") } else { notice }),
    }
    let has_calls = !items(&message["tool_calls"]).is_empty() || !message["function_call"].is_null();
    if has_calls || is_cut { reason.clone() } else { "stop".into() }
}

pub(super) fn tell(request: &mut Value, turn: &Turn) -> Option<()> {
    let [message] = turn.said.as_slice() else { return None };
    let results = turn.refused.iter().map(|(id, refusal)| match message["function_call"].is_null() {
        true => json!({"role": "tool", "tool_call_id": id, "content": refusal.to_string()}),
        false => json!({"role": "function", "name": id, "content": refusal.to_string()}),
    });
    request.get_mut("messages")?.as_array_mut()?.extend([message.clone()].into_iter().chain(results));
    Some(())
}
