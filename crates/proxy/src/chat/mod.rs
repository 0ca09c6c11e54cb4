//! OpenAI Chat Completions, with the older `functions` form.

mod stream;

use serde_json::{Value, json};
use wardsmith_core::Call;

pub(super) use self::stream::Stream;
use crate::history::History;
use crate::members::{append, items, remove, set, text};
use crate::proposed::{self, Proposed};
use crate::turn::{self, Turn};

/// The reasons for which compatible servers end a reply that the model finished. Any other cuts it short.
const FINISHED: [&str; 11] = [
    "",
    "stop",
    "tool_calls",
    "tool_call",
    "function_call",
    "tool_use",
    "end_turn",
    "stop_sequence",
    "eos",
    "eos_token",
    "complete",
];
/// Where providers put the signature of a turn's reasoning, on its first call.
const SIGNATURES: [&str; 3] = ["extra_content", "thought_signature", "provider_specific_fields"];

pub(super) fn history(request: &Value) -> Option<History> {
    let mut history = History::default();
    for message in request["messages"].as_array()? {
        match text(message, "role") {
            "tool" => {
                history.result(text(message, "tool_call_id"), message["name"].as_str(), &message["content"], false)
            }
            "function" => history.result(text(message, "name"), None, &message["content"], false),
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
        (function, Value::Null) => proposed::call(text(function, "name"), &function["arguments"]),
        _ => Call::new("", Value::Null),
    };
    (text(call, "id").to_owned(), read)
}

/// The older form has no id: its result names the function.
fn read_older(call: &Value) -> (String, Call) {
    (text(call, "name").to_owned(), proposed::call(text(call, "name"), &call["arguments"]))
}

pub(super) fn screen(reply: &mut Value, turn: &mut Turn) -> Option<()> {
    let Some(choices) = reply.get_mut("choices").filter(|choices| !choices.is_null()) else {
        // Some providers report an error with status 200.
        return reply.get("error").map(drop);
    };
    for (index, choice) in choices.as_array_mut()?.iter_mut().enumerate() {
        let ending = Ending::of(choice);
        let message = choice.get_mut("message").filter(|message| message.is_object())?;
        if !message["tool_calls"].is_array() && !message["tool_calls"].is_null() {
            return None;
        }
        if index == 0 {
            turn.shown.text = words(&message["content"]).chain([text(message, "refusal")]).collect();
        }
        turn.said.push(message.clone());
        let has_text = !text(message, "content").is_empty();
        let reason = judge(message, ending, has_text, turn);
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

/// The text of a message or delta, whose content some providers give as parts.
fn words(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(items(content).iter().filter_map(|part| part["text"].as_str()))
}

/// How a choice ended.
struct Ending {
    reason: Value,
    is_cut: bool,
    /// The call that the model was writing then, if not the last.
    writing: Option<usize>,
}

impl Ending {
    fn of(choice: &Value) -> Self {
        // A router may say `tool_calls` of any reply that has one, and give the provider's own reason beside it.
        let native = text(choice, "native_finish_reason").to_ascii_lowercase();
        let is_cut = !FINISHED.contains(&text(choice, "finish_reason").to_ascii_lowercase().as_str())
            || ["length", "token", "incomplete"].iter().any(|word| native.contains(word) && native != "eos_token");
        Self { reason: choice["finish_reason"].clone(), is_cut, writing: None }
    }
}

/// Leaves in a message, or a delta, the allowed calls and a notice of the others. Gives the reason that it ends for.
fn judge(message: &mut Value, Ending { reason, is_cut, writing }: Ending, has_text: bool, turn: &mut Turn) -> Value {
    let refused_before = turn.refused.len();
    if let Some(calls) = message.get_mut("tool_calls").and_then(Value::as_array_mut).filter(|calls| !calls.is_empty()) {
        let (last, signatures) = (calls.len() - 1, SIGNATURES.map(|key| (key, calls[0].get(key).cloned())));
        let judged = std::mem::take(calls).into_iter().enumerate().filter_map(|(place, call)| {
            let call = Proposed::new(call, read);
            let is_open = place == last || Some(place) == writing || call.call().arguments.is_null();
            turn.judge(call.unfinished_if(is_cut && is_open))
        });
        *calls = judged.collect();
        // Some providers number the calls of a whole reply too.
        let numbered = calls.iter_mut().enumerate().filter(|(_, call)| call.get("index").is_some());
        numbered.for_each(|(index, call)| set(call, "index", index));
        // Gemini rejects a turn that comes back with no signature on its first call.
        for (key, signature) in signatures {
            let heir = calls.first_mut().filter(|first| first[key].is_null());
            heir.zip(signature).into_iter().for_each(|(first, signature)| set(first, key, signature));
        }
        if calls.is_empty() {
            remove(message, "tool_calls");
        }
    }
    if !message["function_call"].is_null() {
        let older = Proposed::new(message["function_call"].take(), read_older).unfinished_if(is_cut);
        match turn.judge(older) {
            Some(allowed) => set(message, "function_call", allowed),
            None => drop(remove(message, "function_call")),
        }
    }
    let Some(notice) = turn::notice(&turn.refused[refused_before..]) else { return reason };
    match message.get_mut("content") {
        _ if turn.bench.wants_json => append(message, "refusal", &notice),
        Some(Value::Array(parts)) => parts.push(json!({"type": "text", "text": notice})),
        _ => append(message, "content", &if has_text { format!("\n\n{notice}") } else { notice }),
    }
    let has_calls = !items(&message["tool_calls"]).is_empty() || !message["function_call"].is_null();
    if has_calls || is_cut { reason } else { "stop".into() }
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
