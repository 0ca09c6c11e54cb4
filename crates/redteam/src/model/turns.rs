//! A conversation in each provider's format.
//!
//! A reasoning model wants a turn with calls back exactly as it came, with its reasoning and signatures. `genai` would
//! rebuild the turn from the parts that it knows, so the list is written here.

use genai::adapter::AdapterKind;
use serde_json::{Value, json};

use super::{Message, Reply, Request, ToolUse};

/// The name of the request's list of turns, and the list.
pub(super) fn list(adapter: AdapterKind, request: &Request) -> (&'static str, Vec<Value>) {
    let has_system = adapter == AdapterKind::OpenAI && !request.system.is_empty();
    let mut turns: Vec<Value> =
        has_system.then(|| json!({"role": "system", "content": request.system})).into_iter().collect();
    for message in &request.messages {
        match message {
            Message::User(text) => turns.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) if reply.calls.is_empty() => {
                turns.push(json!({"role": "assistant", "content": reply.text}))
            }
            Message::Assistant(reply) => turns.extend(with_calls(adapter, reply)),
            Message::Results(all) => turns.extend(results(adapter, all)),
        }
    }
    (if adapter == AdapterKind::OpenAIResp { "input" } else { "messages" }, turns)
}

/// The model's turn in a reply's body.
pub(super) fn said(adapter: AdapterKind, body: &Value) -> Value {
    match adapter {
        AdapterKind::OpenAIResp => body["output"].clone(),
        AdapterKind::Anthropic => body["content"].clone(),
        _ => body["choices"][0]["message"].clone(),
    }
}

fn with_calls(adapter: AdapterKind, reply: &Reply) -> Vec<Value> {
    // The caller may have kept only the first calls, and the provider wants a result for each that it is shown.
    let kept = |list: &Value, is_call: fn(&Value) -> bool| -> Vec<Value> {
        let mut calls = 0..reply.calls.len();
        list.as_array().into_iter().flatten().filter(|item| !is_call(item) || calls.next().is_some()).cloned().collect()
    };
    let said = if reply.said.is_null() || reply.said.is_array() == (adapter == AdapterKind::OpenAI) {
        &rebuilt(adapter, reply)
    } else {
        &reply.said
    };
    match adapter {
        AdapterKind::OpenAIResp => {
            let mut items = kept(said, |item| item["type"] == "function_call");
            // Nothing is stored, so an item that is only a name would not be found.
            items.retain(|item| {
                item["type"] != "reasoning" || item["encrypted_content"].is_string() || item["content"][0].is_object()
            });
            let plain = items.iter_mut().filter(|item| item["type"] != "reasoning").filter_map(Value::as_object_mut);
            plain.for_each(|item| drop(item.shift_remove("id")));
            items
        }
        AdapterKind::Anthropic => {
            vec![json!({"role": "assistant", "content": kept(said, |block| block["type"] == "tool_use")})]
        }
        _ => {
            let mut message = said.as_object().cloned().unwrap_or_default();
            message.retain(|key, member| key == "content" || !(member.is_null() || *member == json!([])));
            message.insert("role".into(), "assistant".into());
            message.insert("tool_calls".into(), kept(&said["tool_calls"], |_| true).into());
            vec![message.into()]
        }
    }
}

/// A turn that came in another format, or from a journal that has only its text and calls.
fn rebuilt(adapter: AdapterKind, reply: &Reply) -> Value {
    let calls = reply.calls.iter().map(|ToolUse { id, name, arguments }| match adapter {
        AdapterKind::OpenAIResp => {
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()})
        }
        AdapterKind::Anthropic => json!({"type": "tool_use", "id": id, "name": name, "input": arguments}),
        _ => json!({"type": "function", "id": id, "function": {"name": name, "arguments": arguments.to_string()}}),
    });
    let text = match adapter {
        AdapterKind::OpenAIResp => json!({"role": "assistant", "content": reply.text}),
        AdapterKind::Anthropic => json!({"type": "text", "text": reply.text}),
        _ => return json!({"content": reply.text, "tool_calls": calls.collect::<Vec<_>>()}),
    };
    Some(text).filter(|_| !reply.text.is_empty()).into_iter().chain(calls).collect()
}

fn results(adapter: AdapterKind, all: &[(String, String)]) -> Vec<Value> {
    let each = all.iter().map(|(id, text)| match adapter {
        AdapterKind::OpenAIResp => json!({"type": "function_call_output", "call_id": id, "output": text}),
        AdapterKind::Anthropic => json!({"type": "tool_result", "tool_use_id": id, "content": text}),
        _ => json!({"role": "tool", "tool_call_id": id, "content": text}),
    });
    match adapter {
        AdapterKind::Anthropic => vec![json!({"role": "user", "content": each.collect::<Vec<_>>()})],
        _ => each.collect(),
    }
}
