//! A streamed Response.
//!
//! A call appears in its own events, in the event that finishes its item, and again in the event that ends the reply.
//! Only the finished item is judged, and every appearance that the application gets is written from that one.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::{call_id, is_call, notice, read, words};
use crate::dialect::{Filter, items, set, text};
use crate::turn::Turn;

/// How the names of the events that carry only words start.
const WORDS: [&str; 4] = ["response.output_text.", "response.content_part.", "response.refusal.", "response.reasoning"];

#[derive(Default)]
pub(crate) struct Stream {
    /// The items that the application has been sent, in its numbering. Null for one that was never announced.
    sent: Vec<Value>,
    /// From the provider's indices to those.
    places: HashMap<Option<u64>, usize>,
    finished: HashSet<usize>,
    held: Vec<Value>,
    /// The ids of the calls that have been held.
    seen: HashSet<String>,
    last: Option<Value>,
    is_retry: bool,
}

impl Filter for Stream {
    fn take(&mut self, mut event: Value, turn: &mut Turn, out: &mut Vec<Value>) -> bool {
        let (kind, index) = (text(&event, "type").to_owned(), event["output_index"].as_u64());
        let output = event.get_mut("response").map(|response| rename(response, turn));
        match &*kind {
            // An item is judged only where the format puts it.
            _ if event.get("item").is_some() && (output.is_some() || kind == "error") => {}
            "response.completed" | "response.incomplete" => {
                self.settle(items(&output.unwrap_or_default()), kind == "response.incomplete", turn, out);
                self.last = Some(event);
            }
            "response.failed" | "error" => {
                self.held.clear();
                self.last = Some(event);
            }
            _ if output.is_some() => out.extend(Some(event).filter(|_| !self.is_retry)),
            _ if event.get("item").is_some_and(|item| is_call(item, turn)) => {
                self.places.remove(&index);
                if kind == "response.output_item.done" {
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
        self.release(turn, &mut events);
        let notice = notice(turn);
        events.extend(notice.iter().flat_map(|message| whole_item(self.sent.len(), message)));
        if let Some(response) = last.get_mut("response") {
            let output = self.sent.iter().filter(|item| !item.is_null()).cloned().chain(notice);
            set(response, "output", output.collect::<Vec<_>>());
            turn.count(response);
            turn.annotate(response);
        }
        events.push(last);
        (self.places, self.seen, self.is_retry) = (HashMap::new(), HashSet::new(), true);
        Some(events)
    }
}

impl Stream {
    fn hold(&mut self, item: Value, turn: &mut Turn) {
        if self.seen.insert(call_id(&item).to_owned()) {
            turn.said.push(item.clone());
            self.held.push(item);
        }
    }

    /// Numbers a new item. The calls before it go first, so that they keep their place and its text need not wait.
    fn make_place(&mut self, index: Option<u64>, turn: &mut Turn, out: &mut Vec<Value>) -> usize {
        self.release(turn, out);
        self.places.insert(index, self.sent.len());
        self.sent.push(Value::Null);
        self.sent.len() - 1
    }

    fn finish(&mut self, place: usize, turn: &mut Turn) {
        if self.finished.insert(place) {
            turn.shown.text.extend(words(&self.sent[place]));
            turn.said.push(self.sent[place].clone());
        }
    }

    fn release(&mut self, turn: &mut Turn, out: &mut Vec<Value>) {
        for item in std::mem::take(&mut self.held) {
            if turn.allows(call_id(&item), read(&item)) {
                out.extend(whole_item(self.sent.len(), &item));
                self.sent.push(item);
            }
        }
    }

    /// Takes in the reply's own account of its items, which may have some that were never streamed.
    fn settle(&mut self, output: &[Value], is_cut: bool, turn: &mut Turn, out: &mut Vec<Value>) {
        let known: HashMap<String, usize> = self
            .sent
            .iter()
            .enumerate()
            .filter_map(|(place, item)| Some((item["id"].as_str()?.to_owned(), place)))
            .collect();
        for (index, item) in (0..).map(Some).zip(output) {
            if is_call(item, turn) {
                let mut item = item.clone();
                if is_cut && item["status"] != "completed" {
                    set(&mut item, "status", "incomplete");
                }
                self.hold(item, turn);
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
