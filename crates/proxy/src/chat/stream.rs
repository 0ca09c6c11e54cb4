//! A streamed Chat Completion. A call's fragments are joined, and it is sent in one piece: the piece that was judged.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};

use super::{drop_tokens, judge};
use crate::dialect::{Filter, append, items, remove, set, text};
use crate::turn::Turn;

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
    text: String,
    calls: Vec<Value>,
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
        for (index, choice) in std::mem::take(&mut self.choices) {
            let chunk = |choice: Value| {
                let mut chunk = self.frame.clone();
                set(&mut chunk, "choices", vec![choice]);
                chunk
            };
            let (mut delta, mut said) = (json!({}), json!({"role": "assistant", "content": choice.text}));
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
            let reason = judge(&mut delta, &end["finish_reason"], !turn.shown.text.is_empty(), turn);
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
        held.text.push_str(text(&delta, "content"));
        if index == 0 {
            turn.shown.text.extend([text(&delta, "content"), text(&delta, "refusal")]);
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
    fn add(&mut self, fragment: &Value) {
        // Some providers give every call the same index, or none, and tell them apart by id alone.
        let is_other = |call: &Value| {
            let (known, given) = (text(call, "id"), text(fragment, "id"));
            !known.is_empty() && !given.is_empty() && known != given
        };
        let index = fragment["index"].as_u64();
        let known = self.places.get(&index).copied().filter(|place| !is_other(&self.calls[*place]));
        let place = known.unwrap_or_else(|| {
            self.calls.push(json!({}));
            self.calls.len() - 1
        });
        self.places.insert(index, place);
        join(&mut self.calls[place], fragment);
        remove(&mut self.calls[place], "index");
    }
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
