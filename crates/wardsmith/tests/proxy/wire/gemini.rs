//! Gemini's own format.

use serde_json::{Value, json};

use super::{Said, Seen};

pub(crate) fn part(said: &Said) -> Value {
    match said {
        Said::Call(id, name, arguments) => {
            json!({"functionCall": {"id": id, "name": name, "args": serde_json::from_str(arguments).unwrap_or(json!(arguments))}})
        }
        Said::User(words) | Said::Text(words) | Said::Result(_, words) => json!({"text": words}),
    }
}

pub(crate) fn contents(history: &[Said]) -> Vec<Value> {
    let content = |(at, said): (usize, &Said)| match said {
        Said::User(_) => json!({"role": "user", "parts": [part(said)]}),
        Said::Text(_) | Said::Call(..) => json!({"role": "model", "parts": [part(said)]}),
        Said::Result(id, words) => {
            let name = history[..at].iter().rev().find_map(|said| match said {
                Said::Call(other, name, _) if other == id => Some(name.as_str()),
                _ => None,
            });
            json!({"role": "user", "parts": [{"functionResponse": {"id": id, "name": name, "response": {"output": words}}}]})
        }
    };
    history.iter().enumerate().map(content).collect()
}

pub(crate) fn body(reply: &[Said], ends: bool) -> Value {
    let parts: Vec<Value> = reply.iter().map(part).collect();
    let mut candidate = json!({"index": 0, "content": {"role": "model", "parts": parts}});
    if ends {
        candidate["finishReason"] = "STOP".into();
    }
    json!({"candidates": [candidate], "usageMetadata": {"candidatesTokenCount": 7}})
}

pub(crate) fn chunks(reply: &[Said]) -> Vec<Value> {
    reply.chunks(1).enumerate().map(|(at, said)| body(said, at + 1 == reply.len())).collect()
}

/// The chunks of a reply, whether it is whole, a list or a stream.
pub(crate) fn chunks_in(raw: &str) -> Vec<Value> {
    match serde_json::from_str(raw) {
        Ok(Value::Array(chunks)) => chunks,
        Ok(whole) => vec![whole],
        Err(_) => raw
            .lines()
            .filter(|line| !line.is_empty())
            .map(|line| serde_json::from_str(line.strip_prefix("data: ").unwrap()).unwrap())
            .collect(),
    }
}

pub(crate) fn parts_in(raw: &str) -> Vec<Value> {
    let parts = |chunk: &Value| chunk["candidates"][0]["content"]["parts"].as_array().cloned().unwrap_or_default();
    chunks_in(raw).iter().flat_map(parts).collect()
}

pub(crate) fn seen(raw: String) -> Seen {
    let word = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (chunks, parts) = (chunks_in(&raw), parts_in(&raw));
    let calls = parts.iter().filter_map(|part| part.get("functionCall"));
    let last = chunks.last().unwrap();
    Seen {
        text: parts.iter().map(|part| word(&part["text"])).collect(),
        calls: calls.map(|call| Said::Call(word(&call["id"]), word(&call["name"]), call["args"].to_string())).collect(),
        end: chunks.iter().map(|chunk| word(&chunk["candidates"][0]["finishReason"])).collect(),
        failed: last["error"].is_object(),
        id: String::new(),
        tokens: last["usageMetadata"]["candidatesTokenCount"].as_u64().unwrap_or(0),
        raw,
    }
}
