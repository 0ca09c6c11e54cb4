//! The names by which a reply is found again in a later history.

use data_encoding::HEXLOWER;
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};
use wardsmith_checkpoint::digest;

use super::summaries;
use crate::history::{Entry, History, Reply};

/// A text shorter than this, such as "Done", is said in many conversations.
const TELLING_CHARS: usize = 16;
/// A text that a client has cut short is known by this much of its start.
const OPENING_CHARS: usize = 48;
/// An id this long was drawn at random, and not counted.
const RANDOM_ID_BYTES: usize = 16;

/// Follows a history, and names the reply that would come next.
#[derive(Clone, Default)]
pub(super) struct Trail {
    all: Sha256,
    has_loose_ids: bool,
    pub last_request: String,
    last_request_digest: String,
}

pub(super) struct Names {
    /// Covers everything before the reply, so finding it shows that nothing was dropped.
    pub exact: String,
    /// Covers the reply and little else. It may be another conversation's too, so it never lends authority.
    pub loose: String,
    /// What may be left of the reply once a client has trimmed around it or inside it, the most telling first.
    pub remnants: Vec<String>,
    /// A remnant that says something only in a history that is plainly not whole.
    pub faint: Option<String>,
    /// Turns read as one once all between them is dropped. These would be the last turn's text and loose name.
    pub last_text: Option<String>,
    pub last_call: Option<String>,
}

impl Trail {
    pub(super) fn before(history: &History) -> Self {
        let mut trail = Self { has_loose_ids: history.has_loose_ids, ..Self::default() };
        trail.add(&json!(history.follows));
        trail
    }

    /// A model's own text is left out: nothing is learned from it, and applications tidy it.
    pub(super) fn follow(&mut self, entry: &Entry) {
        match entry {
            Entry::System(text) if summaries::introduced(text).is_some() => self.add(&("summary", text)),
            Entry::System(_) => {}
            Entry::User(text) => {
                self.add(&("user", text));
                (self.last_request, self.last_request_digest) = (text.clone(), digest::of_bytes(text));
            }
            Entry::Added(author, text) => self.add(&("added", author, text)),
            Entry::Reply(reply) => self.add(&("reply", &reply.calls)),
            Entry::Result { id, value, .. } => self.add(&("result", id, value)),
            Entry::Foreign { value, .. } => self.add(&("foreign", value)),
            Entry::Handle(name) | Entry::Reference(name) => self.add(&("handle", name)),
            Entry::Gap => self.add(&"gap"),
        }
    }

    fn add(&mut self, item: &impl Serialize) {
        // Cannot fail: every key is a string and the writer is memory.
        self.all.update(serde_json::to_vec(item).unwrap_or_default());
    }

    pub(super) fn names(&self, reply: &Reply) -> Names {
        let words = squeezed(&reply.text);
        let loose = digest::of_json(&match reply.calls.first() {
            Some((_, call)) if self.has_loose_ids => json!(("", call)),
            Some(call) => json!(call),
            // Many conversations have a reply such as "Done", and few have it to the same request.
            None => json!([self.last_request_digest, words]),
        });
        let ids = reply.calls.iter().map(|(id, _)| id).filter(|id| id.len() >= RANDOM_ID_BYTES && !self.has_loose_ids);
        let mut remnants: Vec<String> = ids.map(|id| of_call(id)).collect();
        let length = words.chars().count();
        remnants.extend((length >= TELLING_CHARS).then(|| of_text(&words)));
        let opening: String = words.chars().take(OPENING_CHARS).collect();
        remnants.extend((length >= OPENING_CHARS).then(|| format!("opening {opening}")));
        let faint = (1..TELLING_CHARS).contains(&length).then(|| of_text(&words));
        let last_text = reply.last_piece.and_then(|start| of_reply(&reply.text[start..]));
        let last_call = reply.calls.iter().skip(1).next_back().filter(|_| !self.has_loose_ids);
        let last_call = last_call.map(|call| digest::of_json(&json!(call)));
        Names {
            exact: HEXLOWER.encode(&self.all.clone().chain_update(&loose).finalize()),
            loose,
            remnants,
            faint,
            last_text,
            last_call,
        }
    }
}

/// The name of a message that is, in full, what a model wrote as a reply.
pub(super) fn of_reply(message: &str) -> Option<String> {
    Some(squeezed(message)).filter(|words| words.chars().count() >= TELLING_CHARS).map(|words| of_text(&words))
}

/// The name of a message that is, in full, what a model gave a tool: the task of a sub-agent, or a scheduled prompt.
pub(super) fn of_task(message: &str) -> Option<String> {
    let message = message.trim();
    let is_sentence = message.len() >= TELLING_CHARS && message.contains(|c: char| c == ' ' || !c.is_ascii());
    is_sentence.then(|| format!("task {}", digest::of_bytes(message)))
}

pub(super) fn of_call(id: &str) -> String {
    format!("call {id}")
}

fn of_text(words: &str) -> String {
    format!("text {}", digest::of_bytes(words))
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}
