//! A streamed Chat Completion. A call's fragments are joined, and it is sent in one piece: the piece that was judged.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Ending, drop_tokens, judge, words};
use crate::filter::Filter;
use crate::members::{append, items, remove, set, text};
use crate::turn::Turn;

/// How many calls back a fragment's id is looked for.
const MAX_INTERLEAVED: usize = 128;

#[derive(Default)]
pub(crate) struct Stream {
    choices: BTreeMap<u64, Choice>,
    /// The members that every chunk repeats, for the chunks that we write.
    frame: Value,
    /// Chunks that come after a choice's end, such as the count of tokens.
    trailing: Vec<Value>,
    failure: Option<Value>,
    /// The choices whose `role` has been sent. SDKs join texts, so it must not come twice, as it does from Ollama.
    has_role: HashSet<u64>,
    is_retry: bool,
}

#[derive(Default)]
struct Choice {
    /// The message without its calls: its text, and its reasoning in whatever members the provider has for that.
    said: Value,
    calls: Vec<Value>,
    /// The places of the calls that began by repeating the one before, and may be nothing more than that.
    echoes: HashSet<usize>,
    /// The place of the call that the latest fragment was of.
    writing: Option<usize>,
    /// Where in `calls` each of the provider's indices leads.
    places: HashMap<Option<u64>, usize>,
    older: Value,
    /// The choice as the chunk that ended it has it.
    end: Option<Value>,
}

impl Filter for Stream {
    fn take(&mut self, mut chunk: Value, turn: &mut Turn, out: &mut Vec<Value>) -> bool {
        if !chunk["error"].is_null() {
            remove(&mut chunk, "choices");
            self.failure = Some(chunk);
            return true;
        }
        turn.count(&mut chunk);
        let given = chunk.get_mut("choices").map(Value::take).unwrap_or_default();
        let mut choices = if let Value::Array(choices) = given { choices } else { Vec::new() };
        let had_choices = !choices.is_empty();
        if had_choices && self.frame.is_null() {
            self.frame = chunk.clone();
            remove(&mut self.frame, "usage");
        }
        if self.is_retry && chunk.get("id").is_some() {
            set(&mut chunk, "id", self.frame["id"].clone());
        }
        choices.retain_mut(|choice| self.hold(choice, turn));
        let is_empty = choices.is_empty();
        chunk.get_mut("choices").into_iter().for_each(|place| *place = std::mem::take(&mut choices).into());
        match is_empty {
            true if had_choices && chunk["usage"].is_null() => {}
            true if self.choices.values().any(|choice| choice.end.is_some()) => self.trailing.push(chunk),
            _ => out.push(chunk),
        }
        false
    }

    fn end(&mut self, closed: bool, turn: &mut Turn) -> Option<Vec<Value>> {
        if let Some(failure) = self.failure.take() {
            return Some(vec![failure]);
        }
        if !closed && (self.choices.is_empty() || self.choices.values().any(|choice| choice.end.is_none())) {
            return None;
        }
        let mut chunks = Vec::new();
        for (index, mut choice) in std::mem::take(&mut self.choices) {
            choice.drop_echoes();
            let chunk = |choice: Value| {
                let mut chunk = self.frame.clone();
                set(&mut chunk, "choices", vec![choice]);
                chunk
            };
            let (mut delta, mut said) = (json!({}), json!({"role": "assistant", "content": ""}));
            gather(&mut said, &choice.said);
            // With no reason given, a call that has no arguments yet may have been about to get some.
            let is_bare = |call: &Value| {
                call["function"].is_object() && call["function"]["arguments"].as_str().is_none_or(str::is_empty)
            };
            let is_doubtful = choice.end.is_none() && choice.calls.last().is_some_and(is_bare);
            let implied = if choice.calls.is_empty() { "stop" } else { "tool_calls" };
            if !choice.calls.is_empty() {
                said["tool_calls"] = choice.calls.clone().into();
                let numbered = choice.calls.into_iter().map(|mut call| {
                    set(&mut call, "index", 0);
                    call
                });
                delta["tool_calls"] = numbered.collect();
            }
            if !choice.older.is_null() {
                (said["function_call"], delta["function_call"]) = (choice.older.clone(), choice.older);
            }
            turn.said.push(said);
            let mut end = choice.end.unwrap_or_else(|| json!({"index": index, "finish_reason": implied}));
            let ending = Ending::of(&end);
            let ending = Ending { writing: choice.writing, is_cut: ending.is_cut || is_doubtful, ..ending };
            let reason = judge(&mut delta, ending, !turn.shown.text.is_empty(), turn);
            let calls = remove(&mut delta, "tool_calls").unwrap_or_default();
            let deltas = items(&calls).iter().map(|call| json!({"tool_calls": [call]}));
            for delta in deltas.chain([delta]).filter(|delta| *delta != json!({})) {
                chunks.push(chunk(json!({"index": index, "delta": delta, "finish_reason": null})));
            }
            set(&mut end, "delta", json!({}));
            set(&mut end, "finish_reason", reason);
            chunks.push(chunk(end));
        }
        chunks.last_mut().into_iter().for_each(|last| turn.annotate(last));
        chunks.append(&mut self.trailing);
        self.is_retry = true;
        Some(chunks)
    }
}

impl Stream {
    /// Takes the calls and the end out of one chunk's choice. False if nothing is left to send.
    fn hold(&mut self, choice: &mut Value, turn: &mut Turn) -> bool {
        let index = choice["index"].as_u64().unwrap_or(0);
        let held = self.choices.entry(index).or_default();
        // Some providers repeat the whole message, calls and all, in the last chunk.
        remove(choice, "message");
        let mut delta = choice.get_mut("delta").map(Value::take).filter(Value::is_object).unwrap_or_else(|| json!({}));
        let (calls, older) = (remove(&mut delta, "tool_calls"), remove(&mut delta, "function_call"));
        calls.iter().flat_map(items).for_each(|fragment| held.add(fragment));
        older.iter().for_each(|fragment| join(&mut held.older, fragment));
        if !held.calls.is_empty() || !held.older.is_null() {
            drop_tokens(choice);
        }
        if delta["role"].is_string() && !self.has_role.insert(index) {
            remove(&mut delta, "role");
        }
        gather(&mut held.said, &delta);
        if index == 0 {
            turn.shown.text.extend(words(&delta["content"]).chain([text(&delta, "refusal")]));
        }
        let says_more = delta.as_object().is_some_and(|delta| delta.values().any(|member| !member.is_null()));
        let ends = !text(choice, "finish_reason").is_empty();
        if ends {
            let mut end = choice.clone();
            // They are sent with the text that they are about.
            end.get_mut("logprobs").filter(|_| says_more).map(Value::take);
            held.end = Some(end);
            set(choice, "finish_reason", Value::Null);
        }
        set(choice, "delta", delta);
        choice.is_object() && (says_more || (!ends && calls.is_none() && older.is_none()))
    }
}

impl Choice {
    /// Some providers give every call the same index, or none, and some give them all the same id too.
    fn add(&mut self, fragment: &Value) {
        let (index, id) = (fragment["index"].as_u64(), text(fragment, "id"));
        let is_own =
            |place: &usize| [id, text(&self.calls[*place], "id")].contains(&"") || self.calls[*place]["id"] == id;
        let by_id = || self.calls.iter().rev().take(MAX_INTERLEAVED).position(|call| call["id"] == id);
        let known = match self.places.get(&index).copied() {
            Some(place) if !is_own(&place) => by_id().map(|back| self.calls.len() - 1 - back),
            known => known,
        };
        let place = known.filter(|place| !starts_another(&self.calls[*place], fragment)).unwrap_or_else(|| {
            let is_echo = known.is_some_and(|place| body(&self.calls[place])["name"] == body(fragment)["name"]);
            self.echoes.extend(is_echo.then_some(self.calls.len()));
            self.calls.push(json!({}));
            self.calls.len() - 1
        });
        self.places.insert(index, place);
        self.writing = Some(place);
        join(&mut self.calls[place], fragment);
        remove(&mut self.calls[place], "index");
    }

    fn drop_echoes(&mut self) {
        let (mut places, count) = (0.., self.calls.len());
        self.calls.retain(|call| !places.next().is_some_and(|place| self.echoes.contains(&place) && is_empty(call)));
        self.writing = self.writing.filter(|_| self.calls.len() == count);
    }
}

fn body(call: &Value) -> &Value {
    if call["function"].is_null() { &call["custom"] } else { &call["function"] }
}

fn is_empty(call: &Value) -> bool {
    ["arguments", "input"].iter().all(|key| body(call)[key].is_null() || body(call)[key] == "")
}

/// Whether a fragment that names a tool is the start of a new call, and not more of one that has begun.
fn starts_another(call: &Value, fragment: &Value) -> bool {
    let (known, given) = (text(body(call), "name"), text(body(fragment), "name"));
    if known.is_empty() || given.is_empty() {
        return false;
    }
    match &body(call)["arguments"] {
        // The rest of a name comes bare.
        _ if is_empty(call) => known != given && (!fragment["type"].is_null() || !is_empty(fragment)),
        Value::String(so_far) => so_far.trim_end().ends_with('}') && serde_json::from_str::<IgnoredAny>(so_far).is_ok(),
        _ => true,
    }
}

/// Adds a delta to the message that it is part of, as an SDK would.
fn gather(whole: &mut Value, delta: &Value) {
    if !whole.is_object() {
        *whole = json!({});
    }
    for (key, member) in delta.as_object().into_iter().flatten() {
        let is_label = matches!(key.as_str(), "role" | "type" | "id" | "format");
        match (&mut whole[key], member) {
            (known, Value::Null) if !known.is_null() => {}
            (Value::String(text), Value::String(more)) if !is_label => text.push_str(more),
            (Value::Array(parts), Value::String(more)) => parts.push(json!({"type": "text", "text": more})),
            (Value::Array(parts), Value::Array(more)) => more.iter().for_each(|part| match parts.last_mut() {
                Some(last) if continues(last, part) => gather(last, part),
                _ => parts.push(part.clone()),
            }),
            (known @ Value::Object(_), Value::Object(_)) => gather(known, member),
            (known, _) => *known = member.clone(),
        }
    }
}

/// Whether two entries of a list, such as `reasoning_details`, are pieces of one text. A signature ends it.
fn continues(last: &Value, part: &Value) -> bool {
    let has_text = ["text", "summary", "thinking"].iter().any(|key| last.get(key).is_some());
    has_text && text(last, "signature").is_empty() && ["type", "index"].iter().all(|key| last[key] == part[key])
}

fn join(whole: &mut Value, fragment: &Value) {
    if !whole.is_object() {
        *whole = json!({});
    }
    for (key, member) in fragment.as_object().into_iter().flatten() {
        match (key.as_str(), member) {
            (_, Value::Null) => {}
            ("function" | "custom", _) => join(&mut whole[key], member),
            // A name may come in pieces, or be repeated with each piece of the arguments.
            ("name", _) if whole[key] == *member => {}
            ("name" | "arguments" | "input", Value::String(more)) => append(whole, key, more),
            (_, Value::String(empty)) if empty.is_empty() => {}
            _ => whole[key] = member.clone(),
        }
    }
}
