//! A streamed Response.
//!
//! A call appears in its own events, in the event that finishes its item, and again in the event that ends the reply.
//! Only the finished item is judged, and every appearance that the application gets is written from that one.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use wardsmith_core::json::digest;

use super::{call_id, is_call, is_cut, judge, notice, words};
use crate::filter::Filter;
use crate::members::{items, set, text};
use crate::turn::Turn;

/// How the names of the events that carry only words start.
const WORDS: [&str; 4] = ["response.output_text.", "response.content_part.", "response.refusal.", "response.reasoning"];

#[derive(Default)]
pub(crate) struct Stream {
    /// The items that the application has been sent, in its numbering. Null for one that was never announced.
    sent: Vec<Value>,
    /// From the provider's indices to those.
    places: HashMap<Option<u64>, usize>,
    /// From the places of the finished items to their places in what the model said.
    finished: HashMap<usize, usize>,
    held: Vec<Value>,
    /// How many calls with each id have been streamed. Some providers give several calls one.
    streamed: HashMap<String, usize>,
    /// The digests of the events that finished them, since some providers send one twice.
    seen: HashSet<String>,
    /// The reply ended before the model did.
    is_cut: bool,
    /// A notice to send before the next try, without which the last one's reasoning would be followed by nothing.
    owed: Option<Value>,
    last: Option<Value>,
    is_retry: bool,
}

impl Filter for Stream {
    fn take(&mut self, mut event: Value, turn: &mut Turn, out: &mut Vec<Value>) -> bool {
        let (kind, index) = (text(&event, "type").to_owned(), event["output_index"].as_u64());
        if let Some(notice) = self.owed.take() {
            turn.shown.text.extend(words(&notice));
            out.extend(whole_item(self.sent.len(), &notice));
            self.sent.push(notice);
        }
        let output = event.get_mut("response").map(|response| rename(response, turn));
        match &*kind {
            // An item is judged only where the format puts it.
            _ if event.get("item").is_some() && (output.is_some() || kind == "error") => {}
            "response.completed" | "response.incomplete" => {
                self.is_cut = kind == "response.incomplete" || is_cut(&event["response"]);
                self.settle(items(&output.unwrap_or_default()), turn, out);
                self.last = Some(event);
            }
            "response.failed" | "error" => {
                self.held.clear();
                self.last = Some(event);
            }
            _ if output.is_some() => out.extend(Some(event).filter(|_| !self.is_retry)),
            _ if event.get("item").is_some_and(|item| is_call(item, turn)) => {
                self.places.remove(&index);
                if kind == "response.output_item.done" && self.seen.insert(digest(&json!([index, event["item"]]))) {
                    *self.streamed.entry(call_id(&event["item"]).to_owned()).or_default() += 1;
                    self.hold(event["item"].take(), turn);
                }
            }
            "response.output_item.added" | "response.output_item.done" => {
                let known = self.places.get(&index).copied().filter(|_| kind.ends_with("done"));
                let place = known.unwrap_or_else(|| self.make_place(index, turn, out));
                self.sent[place] = event["item"].clone();
                if kind.ends_with("done") {
                    self.finish(place, turn);
                }
                set(&mut event, "output_index", place);
                out.push(event);
            }
            _ if kind.contains("function_call") || kind.contains("tool_call") => {}
            _ if event.get("output_index").is_none() => {
                out.extend(Some(event).filter(|_| !kind.contains("_call") || turn.bench.has_provider_tools));
            }
            _ => {
                let is_words = WORDS.iter().any(|start| kind.starts_with(start));
                let known = self.places.get(&index).copied();
                if let Some(place) = known.or_else(|| is_words.then(|| self.make_place(index, turn, out))) {
                    set(&mut event, "output_index", place);
                    out.push(event);
                }
            }
        }
        self.last.is_some()
    }

    fn end(&mut self, _closed: bool, turn: &mut Turn) -> Option<Vec<Value>> {
        let (mut last, mut events) = (self.last.take()?, Vec::new());
        self.release(true, turn, &mut events);
        let notice = notice(turn);
        self.owed = notice.clone().filter(|_| self.sent.last().is_some_and(|item| item["type"] == "reasoning"));
        events.extend(notice.iter().flat_map(|message| whole_item(self.sent.len(), message)));
        if let Some(response) = last.get_mut("response") {
            let output = self.sent.iter().filter(|item| !item.is_null()).cloned().chain(notice);
            set(response, "output", output.collect::<Vec<_>>());
            turn.count(response);
            turn.annotate(response);
        }
        events.push(last);
        (self.places, self.finished, self.streamed, self.seen, self.is_cut) = Default::default();
        self.is_retry = true;
        Some(events)
    }
}

impl Stream {
    fn hold(&mut self, item: Value, turn: &mut Turn) {
        turn.said.push(item.clone());
        self.held.push(item);
    }

    /// Numbers a new item. The calls before it go first, so that they keep their place and its text need not wait.
    fn make_place(&mut self, index: Option<u64>, turn: &mut Turn, out: &mut Vec<Value>) -> usize {
        self.release(false, turn, out);
        self.places.insert(index, self.sent.len());
        self.sent.push(Value::Null);
        self.sent.len() - 1
    }

    /// An item may be finished twice: the reply's own account of it can add its encrypted reasoning.
    fn finish(&mut self, place: usize, turn: &mut Turn) {
        let said = *self.finished.entry(place).or_insert_with(|| {
            turn.shown.text.extend(words(&self.sent[place]));
            turn.said.push(Value::Null);
            turn.said.len() - 1
        });
        let (old, new) = (&turn.said[said], &self.sent[place]);
        if old["encrypted_content"].is_null() || !new["encrypted_content"].is_null() {
            turn.said[said] = new.clone();
        }
    }

    fn release(&mut self, is_end: bool, turn: &mut Turn, out: &mut Vec<Value>) {
        let count = self.held.len();
        for (place, item) in std::mem::take(&mut self.held).into_iter().enumerate() {
            if let Some(item) = judge(item, self.is_cut, is_end && place + 1 == count, turn) {
                out.extend(whole_item(self.sent.len(), &item));
                self.sent.push(item);
            }
        }
    }

    /// Takes in the reply's own account of its items, which may have some that were never streamed.
    fn settle(&mut self, output: &[Value], turn: &mut Turn, out: &mut Vec<Value>) {
        let known: HashMap<String, usize> = self
            .sent
            .iter()
            .enumerate()
            .filter_map(|(place, item)| Some((item["id"].as_str()?.to_owned(), place)))
            .collect();
        for (index, item) in (0..).map(Some).zip(output) {
            if is_call(item, turn) {
                match self.streamed.get_mut(call_id(item)).filter(|count| **count > 0) {
                    Some(count) => *count -= 1,
                    None => self.hold(item.clone(), turn),
                }
                if item["status"] == "incomplete" {
                    let last = self.held.last_mut().filter(|held| call_id(held) == call_id(item));
                    last.into_iter().for_each(|held| set(held, "status", "incomplete"));
                }
                continue;
            }
            let by_id = known.get(text(item, "id")).filter(|place| !is_call(&self.sent[**place], turn));
            let place = self.places.get(&index).or(by_id).copied().unwrap_or_else(|| {
                let place = self.make_place(index, turn, out);
                out.extend(whole_item(place, item));
                place
            });
            self.sent[place] = item.clone();
            self.finish(place, turn);
        }
    }
}

/// Gives a response the id that the application first saw, as SDKs insist, and takes its items out.
fn rename(response: &mut Value, turn: &mut Turn) -> Value {
    if let Some(id) = response["id"].as_str().map(str::to_owned) {
        let shown = turn.ids.take().map_or_else(|| id.clone(), |(shown, _)| shown);
        set(response, "id", shown.as_str());
        turn.ids = Some((shown, id));
    }
    response.get_mut("output").map(|output| std::mem::replace(output, json!([]))).unwrap_or_default()
}

/// The events that stream an item which is already whole.
fn whole_item(index: usize, item: &Value) -> Vec<Value> {
    let event = |kind: &str, mut members: Value| {
        let mut event = json!({"type": format!("response.{kind}"), "output_index": index});
        if !kind.starts_with("output_item") {
            event["item_id"] = item["id"].as_str().unwrap_or(call_id(item)).into();
        }
        members.as_object_mut().into_iter().flatten().for_each(|(key, member)| event[key] = member.take());
        event
    };
    let emptied = |key: &str, empty: Value| {
        let mut begun = item.clone();
        set(&mut begun, key, empty);
        set(&mut begun, "status", "in_progress");
        begun
    };
    let (begun, middle) = match text(item, "type") {
        "function_call" => {
            let done = json!({"name": item["name"], "arguments": item["arguments"]});
            let delta = event("function_call_arguments.delta", json!({"delta": item["arguments"]}));
            (emptied("arguments", "".into()), vec![delta, event("function_call_arguments.done", done)])
        }
        "custom_tool_call" => {
            let delta = event("custom_tool_call_input.delta", json!({"delta": item["input"]}));
            (
                emptied("input", "".into()),
                vec![delta, event("custom_tool_call_input.done", json!({"input": item["input"]}))],
            )
        }
        "message" => {
            let parts = items(&item["content"]).iter().enumerate().flat_map(|(at, part)| {
                let (kind, key) =
                    if part["type"] == "refusal" { ("refusal", "refusal") } else { ("output_text", "text") };
                let mut empty = part.clone();
                set(&mut empty, key, "");
                [
                    event("content_part.added", json!({"content_index": at, "part": empty})),
                    event(&format!("{kind}.delta"), json!({"content_index": at, "delta": part[key], "logprobs": []})),
                    event(&format!("{kind}.done"), json!({"content_index": at, key: part[key], "logprobs": []})),
                    event("content_part.done", json!({"content_index": at, "part": part})),
                ]
            });
            (emptied("content", json!([])), parts.collect())
        }
        _ => (item.clone(), Vec::new()),
    };
    let (added, done) =
        (event("output_item.added", json!({"item": begun})), event("output_item.done", json!({"item": item})));
    [added].into_iter().chain(middle).chain([done]).collect()
}
