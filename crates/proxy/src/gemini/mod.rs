//! Gemini's own API, `generateContent`. Its requests may spell each member in either of two ways.

mod stream;

use serde_json::{Value, json};
use wardsmith_core::Call;

pub(super) use self::stream::Stream;
use crate::authorship::Reader;
use crate::history::{Entry, History, decoded_text};
use crate::members::{items, items_mut, one_or_many, remove, set, text};
use crate::proposed::Proposed;
use crate::turn::{self, Turn};

const CALL: [&str; 2] = ["functionCall", "function_call"];
const RESULT: [&str; 2] = ["functionResponse", "function_response"];
const SIGNATURE: &str = "thoughtSignature";

fn either<'a>(holder: &'a Value, [one, other]: [&str; 2]) -> &'a Value {
    if holder[one].is_null() { &holder[other] } else { &holder[one] }
}

pub(super) fn history(request: &Value) -> Option<History> {
    let mut history = History { has_loose_ids: true, ..History::default() };
    // A cache is made by a route that is not checked, and can hold any turns.
    let cache = either(request, ["cachedContent", "cached_content"]).as_str().filter(|name| !name.is_empty());
    history.entries.extend(cache.map(|name| Entry::Handle(format!("cache {name}"))));
    let standing = one_or_many(&either(request, ["systemInstruction", "system_instruction"])["parts"]);
    standing.iter().for_each(|part| history.message("system", &part["text"]));
    let contents = Some(&request["contents"]).filter(|contents| contents.is_array() || contents.is_object())?;
    for content in one_or_many(contents) {
        let role = match text(content, "role").to_ascii_lowercase().as_str() {
            "model" | "assistant" => "assistant",
            "user" | "" => "user",
            _ => "tool",
        };
        let (parts, mut reader) = (one_or_many(&content["parts"]), Reader::default());
        // Clients put the rest of a result beside it, and the user's next words in a content of their own.
        let role =
            if role == "user" && parts.iter().any(|part| !either(part, RESULT).is_null()) { "tool" } else { role };
        for part in parts {
            let (result, bytes) = (either(part, RESULT), either(part, ["inlineData", "inline_data"]));
            if is_call(part) {
                history.reply(|reply| reply.calls.push(read(part)));
            } else if !result.is_null() {
                add_result(&mut history, result);
            } else if part["text"].is_string() && part["thought"] != true {
                history.part(role, &part["text"], &mut reader);
            } else if !bytes.is_null() {
                history.foreign("an attachment", decoded_text(text(bytes, "data")));
            } else if !is_thought(part) {
                history.foreign("an attachment, or a tool of the provider's", part.clone());
            }
        }
    }
    Some(history)
}

fn is_thought(part: &Value) -> bool {
    let keys = part.as_object().into_iter().flatten().filter(|(_, member)| !member.is_null()).map(|(key, _)| key);
    keys.into_iter().all(|key| key == "text" || key.starts_with("thought"))
}

/// A result must be an object, so clients put a tool's own under a key.
fn add_result(history: &mut History, result: &Value) {
    let (response, name) = (&result["response"], text(result, "name"));
    let only = response.as_object().filter(|members| members.len() == 1).and_then(|members| members.iter().next());
    let (content, failed) = match only.map(|(key, member)| (key.as_str(), member)) {
        Some(("output" | "result" | "content", own)) => (own, false),
        Some(("error", own)) => (own, true),
        _ => (response, false),
    };
    history.result(&pairing_id(result), Some(name), content, failed);
    if !one_or_many(&result["parts"]).is_empty() {
        history.foreign("an attachment", Value::Null);
    }
}

/// Results are matched to calls by name and order. Ids are optional, and clients add them to one side alone.
fn pairing_id(call_or_result: &Value) -> String {
    text(call_or_result, "name").to_owned()
}

fn is_call(part: &Value) -> bool {
    !either(part, CALL).is_null()
}

/// A part that has a call in both spellings could be read as either, so it is given no tool.
fn read(part: &Value) -> (String, Call) {
    let call = either(part, CALL);
    let tool = if CALL.iter().all(|key| !part[key].is_null()) { "" } else { text(call, "name") };
    (pairing_id(call), Call::new(tool, call["args"].clone()))
}

/// Takes back a request for arguments in fragments. The application would have got each call in one piece anyway.
pub(super) fn want_whole_calls(request: &mut Value) -> bool {
    let mut is_changed = false;
    for outer in ["toolConfig", "tool_config"] {
        for inner in ["functionCallingConfig", "function_calling_config"] {
            let Some(settings) = request.get_mut(outer).and_then(|all| all.get_mut(inner)) else { continue };
            for key in ["streamFunctionCallArguments", "stream_function_call_arguments"] {
                is_changed |= remove(settings, key).is_some();
            }
        }
    }
    is_changed
}

pub(super) fn screen(reply: &mut Value, turn: &mut Turn) -> Option<()> {
    if let Value::Array(chunks) = reply {
        *chunks = stream::screen_all(std::mem::take(chunks), turn)?;
        return Some(());
    }
    if reply["candidates"].is_null() {
        return ["error", "promptFeedback", "usageMetadata"].iter().find_map(|key| reply.get(key)).map(drop);
    }
    for (index, candidate) in reply.get_mut("candidates")?.as_array_mut()?.iter_mut().enumerate() {
        let parts = take_parts(candidate)?;
        if index == 0 {
            turn.shown.text.extend(parts.iter().map(words));
        }
        turn.said.push(json!({"role": "model", "parts": parts}));
        let (ends_in_call, has_text) = (parts.last().is_some_and(is_call), !turn.shown.text.is_empty());
        judge(candidate, parts, ends_in_call, has_text, turn);
    }
    Some(())
}

/// `None` if they are not where the format has them.
fn take_parts(candidate: &mut Value) -> Option<Vec<Value>> {
    let Some(content) = candidate.as_object_mut()?.get_mut("content").filter(|content| !content.is_null()) else {
        return Some(Vec::new());
    };
    match content.as_object_mut()?.get_mut("parts").map(Value::take) {
        None | Some(Value::Null) => Some(Vec::new()),
        Some(Value::Array(parts)) => Some(parts),
        Some(_) => None,
    }
}

fn put_parts(candidate: &mut Value, parts: Vec<Value>) {
    if candidate["content"].is_null() && !parts.is_empty() {
        set(candidate, "content", json!({"role": "model"}));
    }
    candidate.get_mut("content").into_iter().for_each(|content| set(content, "parts", parts.clone()));
}

fn words(part: &Value) -> &str {
    if part["thought"] == true { "" } else { text(part, "text") }
}

/// Gives a candidate those of `parts` that may go on, and a notice of the others.
fn judge(candidate: &mut Value, parts: Vec<Value>, ends_in_call: bool, has_text: bool, turn: &mut Turn) {
    let is_cut = ends_in_call && !matches!(text(candidate, "finishReason"), "STOP" | "");
    let signature = parts.iter().find(|part| is_call(part)).and_then(|call| call.get(SIGNATURE)).cloned();
    let (refused_before, last) = (turn.refused.len(), parts.len().saturating_sub(1));
    let mut kept = Vec::new();
    for (place, part) in parts.into_iter().enumerate() {
        if !is_call(&part) {
            kept.push(part);
            continue;
        }
        let call = either(&part, CALL);
        let is_fragment = call["willContinue"] == true || !items(&call["partialArgs"]).is_empty();
        kept.extend(turn.judge(Proposed::new(part, read).unfinished_if(is_fragment || (is_cut && place == last))));
    }
    if let Some(notice) = turn::notice(&turn.refused[refused_before..]) {
        let first_call = kept.iter().position(is_call).unwrap_or(kept.len());
        kept.insert(first_call, json!({"text": if has_text { format!("\n\n{notice}") } else { notice }}));
        // Only a turn's first call is signed, and the provider rejects a turn that comes back without that.
        let heir = (first_call + 1).min(kept.len() - 1);
        if let Some(signature) = signature.filter(|_| kept[heir].get(SIGNATURE).is_none()) {
            set(&mut kept[heir], SIGNATURE, signature);
        }
        remove(candidate, "logprobsResult");
    }
    put_parts(candidate, kept);
}

pub(super) fn tell(request: &mut Value, turn: &Turn) -> Option<()> {
    let [said] = turn.said.as_slice() else { return None };
    let calls = items(&said["parts"]).iter().filter(|part| is_call(part)).map(|part| either(part, CALL));
    let results = calls.zip(&turn.refused).map(|(call, (_, refusal))| {
        let mut result = json!({"name": call["name"], "response": {"error": refusal.to_string()}});
        call.get("id").into_iter().for_each(|id| result["id"] = id.clone());
        json!({"functionResponse": result})
    });
    let told = [said.clone(), json!({"role": "user", "parts": results.collect::<Vec<_>>()})];
    let contents = request.get_mut("contents")?;
    if contents.is_object() {
        *contents = vec![contents.take()].into();
    }
    // A content may leave out its role only while it is the only one.
    items_mut(request, "contents").filter(|one| one["role"].is_null()).for_each(|one| set(one, "role", "user"));
    request.get_mut("contents")?.as_array_mut()?.extend(told);
    Some(())
}
