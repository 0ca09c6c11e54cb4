//! A streamed Message. Blocks are numbered afresh, since SDKs find a block by its place in their list.

use std::collections::HashMap;

use serde_json::{Value, json};
use wardsmith_core::json::parse_data;

use super::{is_call, is_cut, read, settle_reason};
use crate::filter::Filter;
use crate::members::{append, items, remove, set, text, written};
use crate::proposed::Proposed;
use crate::turn::Turn;

#[derive(Default)]
pub(crate) struct Stream {
    /// What became of each of the provider's blocks, by its index.
    blocks: HashMap<Option<u64>, Block>,
    held: Vec<Held>,
    /// How many blocks the application has been sent.
    sent: usize,
    has_started: bool,
    /// The `message_delta` events, and then the one that ends the stream.
    deltas: Vec<Value>,
    last: Option<Value>,
}

#[derive(Clone, Copy)]
enum Block {
    /// With its index for the application, and its place in what the model said.
    Passed(usize, usize),
    Held(usize),
}

struct Held {
    place: usize,
    input: String,
    is_whole: bool,
}

impl Filter for Stream {
    fn take(&mut self, mut event: Value, turn: &mut Turn, out: &mut Vec<Value>) -> bool {
        match text(&event, "type") {
            "message_start" if event.get("content_block").is_none() => self.start(event, turn, out),
            "content_block_start" if !event["message"].is_object() => self.open(event, turn, out),
            // Blocks are judged only where the format puts them.
            _ if event.get("content_block").is_some() || event["message"].is_object() => {}
            "content_block_delta" | "content_block_stop" => self.extend(event, turn, out),
            "message_delta" => {
                turn.count(&mut event);
                self.deltas.push(event);
            }
            "message_stop" | "error" => self.last = Some(event),
            _ if event.get("index").is_some() => self.extend(event, turn, out),
            _ => out.push(event),
        }
        self.last.is_some()
    }

    fn end(&mut self, _closed: bool, turn: &mut Turn) -> Option<Vec<Value>> {
        let (last, mut deltas) = (self.last.take(), std::mem::take(&mut self.deltas));
        if last.as_ref().is_some_and(|last| last["type"] == "error") {
            return Some(last.into_iter().collect());
        }
        let reason = deltas.iter().rev().map(|event| &event["delta"]["stop_reason"]).find(|reason| !reason.is_null());
        if reason.is_none() && last.is_none() {
            return None;
        }
        if let Some(held) = self.held.last_mut().filter(|held| held.place + 1 == turn.said.len()) {
            held.is_whole &= !reason.is_some_and(is_cut);
        }
        let (allowed, mut events, mut index) = (self.judge(turn), Vec::new(), self.sent);
        if let Some(notice) = turn.notice() {
            events.extend(whole_block(
                index,
                json!({"type": "text", "text": ""}),
                json!({"type": "text_delta", "text": notice}),
            ));
            index += 1;
        }
        events.extend(allowed.into_iter().zip(index..).flat_map(|(call, index)| whole_call(index, call)));
        for event in &mut deltas {
            event.get_mut("delta").into_iter().for_each(|delta| settle_reason(delta, turn));
            turn.annotate(event);
        }
        self.blocks.clear();
        Some(
            events.into_iter().chain(deltas).chain([last.unwrap_or_else(|| json!({"type": "message_stop"}))]).collect(),
        )
    }
}

impl Stream {
    fn start(&mut self, mut event: Value, turn: &mut Turn, out: &mut Vec<Value>) {
        let Some(message) = event.get_mut("message") else { return };
        turn.count(message);
        turn.ids = turn.ids.take().or(message["id"].as_str().map(|id| (id.to_owned(), id.to_owned())));
        // A call that the provider's own code makes comes whole, inside this first event.
        let blocks = items(&message["content"]).to_vec();
        set(message, "content", json!([]));
        if let Some(reason) = message.get_mut("stop_reason").map(Value::take).filter(|reason| !reason.is_null()) {
            let delta = json!({"stop_reason": reason, "stop_sequence": null});
            self.deltas.push(json!({"type": "message_delta", "delta": delta, "usage": message["usage"]}));
        }
        if !std::mem::replace(&mut self.has_started, true) {
            out.push(event);
        }
        for (index, block) in blocks.into_iter().enumerate() {
            self.open(json!({"type": "content_block_start", "index": index, "content_block": block}), turn, out);
            self.extend(json!({"type": "content_block_stop", "index": index}), turn, out);
        }
    }

    fn open(&mut self, mut event: Value, turn: &mut Turn, out: &mut Vec<Value>) {
        let (index, place) = (event["index"].as_u64(), turn.said.len());
        turn.said.push(event["content_block"].clone());
        if is_call(&event["content_block"], turn) {
            self.blocks.insert(index, Block::Held(self.held.len()));
            return self.held.push(Held { place, input: String::new(), is_whole: false });
        }
        // Calls keep their place among the blocks, and text does not wait for the reply's end.
        if self.held.iter().all(|held| held.is_whole) {
            for call in self.judge(turn) {
                out.extend(whole_call(self.sent, call));
                self.sent += 1;
            }
        }
        turn.shown.text.push_str(text(&event["content_block"], "text"));
        self.blocks.insert(index, Block::Passed(self.sent, place));
        set(&mut event, "index", self.sent);
        self.sent += 1;
        out.push(event);
    }

    fn extend(&mut self, mut event: Value, turn: &mut Turn, out: &mut Vec<Value>) {
        let delta = &event["delta"];
        match self.blocks.get(&event["index"].as_u64()).copied() {
            Some(Block::Held(at)) => {
                self.held[at].input.push_str(text(delta, "partial_json"));
                self.held[at].is_whole = event["type"] == "content_block_stop";
            }
            Some(Block::Passed(index, place)) => {
                turn.shown.text.push_str(text(delta, "text"));
                let said = &mut turn.said[place];
                for key in ["text", "thinking", "signature", "content", "encrypted_content", "partial_json"] {
                    delta[key].as_str().inspect(|more| append(said, key, more));
                }
                if event["type"] == "content_block_stop" {
                    let input = remove(said, "partial_json").and_then(|input| parse_data(input.as_str()?).ok());
                    input.into_iter().for_each(|input| set(said, "input", input));
                }
                set(&mut event, "index", index);
                out.push(event);
            }
            None => {}
        }
    }

    /// The held calls that are allowed.
    fn judge(&mut self, turn: &mut Turn) -> Vec<Value> {
        if !self.held.is_empty() {
            self.blocks.retain(|_, block| matches!(block, Block::Passed(..)));
        }
        let judged = self.held.drain(..).filter_map(|Held { place, mut input, is_whole }| {
            let mut block = turn.said[place].clone();
            if input.trim().is_empty() {
                input = block.get("input").map_or_else(|| "{}".into(), written);
            }
            set(&mut block, "input", parse_data(&input).unwrap_or_else(|_| input.as_str().into()));
            if block["input"].is_object() {
                turn.said[place] = block.clone();
            }
            turn.judge(Proposed::new(block, read).unfinished_if(!is_whole))
        });
        judged.collect()
    }
}

fn whole_call(index: usize, mut block: Value) -> [Value; 3] {
    // What could not be read is text, which only an observing proxy lets through.
    let input = block["input"].as_str().map_or_else(|| written(&block["input"]), str::to_owned);
    set(&mut block, "input", json!({}));
    whole_block(index, block, json!({"type": "input_json_delta", "partial_json": input}))
}

fn whole_block(index: usize, block: Value, delta: Value) -> [Value; 3] {
    [
        json!({"type": "content_block_start", "index": index, "content_block": block}),
        json!({"type": "content_block_delta", "index": index, "delta": delta}),
        json!({"type": "content_block_stop", "index": index}),
    ]
}
