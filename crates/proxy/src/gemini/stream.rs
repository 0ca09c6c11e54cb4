//! A streamed reply of Gemini's. Each chunk is a reply of its own shape, and a call comes whole in one of them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{is_call, judge, put_parts, take_parts, words};
use crate::filter::Filter;
use crate::members::{remove, set, text};
use crate::turn::Turn;

#[derive(Default)]
pub(crate) struct Stream {
    candidates: BTreeMap<u64, Candidate>,
    /// The members of the latest chunks besides their candidates, such as the count of tokens.
    frame: Value,
    failure: Option<Value>,
}

#[derive(Default)]
struct Candidate {
    said: Vec<Value>,
    calls: Vec<Value>,
    /// Nothing of substance has come since the last call.
    ends_in_call: bool,
    /// The candidate as the chunk that ended it has it.
    end: Option<Value>,
}

impl Filter for Stream {
    fn take(&mut self, mut chunk: Value, turn: &mut Turn, out: &mut Vec<Value>) -> bool {
        let given = remove(&mut chunk, "candidates");
        if !chunk["error"].is_null() {
            self.failure = Some(chunk);
            return true;
        }
        turn.count(&mut chunk);
        match (&mut self.frame, chunk.as_object()) {
            (Value::Object(frame), Some(members)) => frame.extend(members.clone()),
            (frame, Some(_)) => *frame = chunk.clone(),
            (_, None) => return false,
        }
        let mut candidates = if let Some(Value::Array(candidates)) = given { candidates } else { Vec::new() };
        candidates.retain_mut(|candidate| self.hold(candidate, turn));
        if !candidates.is_empty() {
            set(&mut chunk, "candidates", candidates);
            out.push(chunk);
        }
        false
    }

    fn end(&mut self, _closed: bool, turn: &mut Turn) -> Option<Vec<Value>> {
        if let Some(failure) = self.failure.take() {
            return Some(vec![failure]);
        }
        let mut last = self.frame.take();
        if self.candidates.is_empty() {
            return last["promptFeedback"].get("blockReason").is_some().then(|| vec![last]);
        }
        let mut ends = Vec::new();
        // No call is judged, and so paid for, unless every candidate has ended.
        self.candidates.values().all(|candidate| candidate.end.is_some()).then_some(())?;
        for Candidate { said, calls, ends_in_call, end } in std::mem::take(&mut self.candidates).into_values() {
            turn.said.push(json!({"role": "model", "parts": said}));
            let mut end = end?;
            judge(&mut end, calls, ends_in_call, !turn.shown.text.is_empty(), turn);
            ends.push(end);
        }
        set(&mut last, "candidates", ends);
        turn.annotate(&mut last);
        Some(vec![last])
    }
}

impl Stream {
    /// Takes the calls and the end out of one chunk's candidate. False if nothing is left to send.
    fn hold(&mut self, candidate: &mut Value, turn: &mut Turn) -> bool {
        let index = candidate["index"].as_u64().unwrap_or(0);
        let (held, mut passed) = (self.candidates.entry(index).or_default(), Vec::new());
        let Some(parts) = take_parts(candidate) else { return false };
        for part in parts {
            let is_blank = part == json!({"text": ""});
            held.said.extend((!is_blank).then(|| part.clone()));
            held.ends_in_call = is_call(&part) || (held.ends_in_call && part["text"] == "");
            if is_call(&part) {
                held.calls.push(part);
            } else if !is_blank {
                turn.shown.text.push_str(if index == 0 { words(&part) } else { "" });
                passed.push(part);
            }
        }
        if !held.calls.is_empty() {
            remove(candidate, "logprobsResult");
        }
        if !text(candidate, "finishReason").is_empty() {
            held.end = Some(std::mem::replace(candidate, json!({"index": index})));
        }
        let says_more = !passed.is_empty();
        put_parts(candidate, passed);
        says_more || candidate.get("groundingMetadata").is_some() || candidate.get("citationMetadata").is_some()
    }
}

/// The same, for a stream that came as one list.
pub(super) fn screen_all(chunks: Vec<Value>, turn: &mut Turn) -> Option<Vec<Value>> {
    let (mut stream, mut out) = (Stream::default(), Vec::new());
    chunks.into_iter().any(|chunk| stream.take(chunk, turn, &mut out));
    out.extend(stream.end(false, turn)?);
    Some(out)
}
