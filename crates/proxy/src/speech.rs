//! Puts what a model says in words to the policy's check on replies.
//!
//! A stream runs a little behind the model, so that a secret is found before its first letter has gone on.

use std::collections::{BTreeMap, VecDeque};

use serde_json::Value;

use crate::dialect::Dialect;
use crate::members::{items, one_or_many, text};
use crate::rejection::Rejection;
use crate::turn::Turn;

/// How many letters and digits are held back: a long quotation's worth, in its longest encoding.
const HELD_LETTERS: usize = 160;
/// The text is checked each time that this many more have come.
const STEP_LETTERS: usize = 64;
/// How many steps back a check reads.
const STEPS_READ: usize = 16;
/// How much further back it goes to start at a word, where an encoding starts.
const MAX_WORD_BYTES: usize = 4096;

/// The words of one reply, and the events that wait for them to be checked.
#[derive(Default)]
pub(super) struct Speech {
    /// By the index of their choice.
    said: BTreeMap<u64, String>,
    letters: usize,
    checked: usize,
    /// Where the text ended at each of the latest checks.
    steps: VecDeque<usize>,
    /// Each event, with how many letters had come by its end.
    held: VecDeque<(Value, usize)>,
}

impl Speech {
    /// Judges a reply that is not streamed.
    pub(crate) fn judge_whole(dialect: Dialect, reply: &Value, turn: &mut Turn) -> Result<(), Rejection> {
        let mut speech = Self::default();
        one_or_many(reply)
            .iter()
            .filter(|_| turn.bench.reply_check.is_some())
            .for_each(|one| speech.hear(dialect, one));
        speech.finish(turn).map(drop)
    }

    /// Takes in the events that a filter has passed, and leaves there those that may go on now.
    pub(crate) fn pass(&mut self, dialect: Dialect, events: &mut Vec<Value>, turn: &mut Turn) -> Result<(), Rejection> {
        let Some(check) = turn.bench.reply_check.clone() else { return Ok(()) };
        let is_refused = |words: &str| !check.decide(&words.into()).is_allowed();
        for event in std::mem::take(events) {
            let (before, whole) = (self.letters, repeated(dialect, &event));
            if is_refused(&whole) {
                turn.judge_words(&whole)?;
            }
            self.hear(dialect, &event);
            match self.held.is_empty() && self.letters == before {
                true => events.push(event),
                false => self.held.push_back((event, self.letters)),
            }
        }
        // Several choices come interleaved, and wait for their end.
        let only = self.said.values().next().filter(|_| self.said.len() == 1);
        if let Some(said) = only.filter(|_| self.letters >= self.checked + STEP_LETTERS) {
            let from = (self.steps.len() >= STEPS_READ).then(|| self.steps.pop_front()).flatten().unwrap_or(0);
            let word = said[..from].rfind(char::is_whitespace).filter(|at| from - at <= MAX_WORD_BYTES);
            let latest = &said[word.unwrap_or(from)..];
            if is_refused(latest) {
                turn.judge_words(latest)?;
            }
            self.steps.push_back(said.len());
            self.checked = self.letters;
            let ready = self.held.partition_point(|(_, letters)| letters + HELD_LETTERS <= self.checked);
            events.extend(self.held.drain(..ready).map(|(event, _)| event));
        }
        Ok(())
    }

    /// Judges all that has been said, and gives the events that still wait.
    pub(crate) fn finish(&mut self, turn: &mut Turn) -> Result<Vec<Value>, Rejection> {
        self.said.values().filter(|said| !said.is_empty()).try_for_each(|said| turn.judge_words(said))?;
        Ok(self.held.drain(..).map(|(event, _)| event).collect())
    }

    fn hear(&mut self, dialect: Dialect, event: &Value) {
        for (choice, words) in spoken(dialect, event).into_iter().filter(|(_, words)| !words.is_empty()) {
            self.letters += words.chars().filter(|c| c.is_alphanumeric()).count();
            self.said.entry(choice).or_default().push_str(&words);
        }
    }
}

/// The new words in a reply or an event, by choice. Reasoning is not among them.
fn spoken(dialect: Dialect, event: &Value) -> Vec<(u64, String)> {
    let by_choice = |list: &str, words: &dyn Fn(&Value) -> String| {
        let choices = items(&event[list]).iter().zip(0..);
        choices.map(|(choice, place)| (choice["index"].as_u64().unwrap_or(place), words(choice))).collect()
    };
    match dialect {
        Dialect::Chat => by_choice("choices", &|choice| {
            let message = choice.get("delta").unwrap_or(&choice["message"]);
            words(&message["content"]) + text(message, "refusal") + text(&message["audio"], "transcript")
        }),
        Dialect::Gemini => by_choice("candidates", &|candidate| words(&candidate["content"]["parts"])),
        Dialect::Messages => vec![(0, ["content", "content_block", "delta"].map(|key| words(&event[key])).concat())],
        Dialect::Responses => match text(event, "type") {
            "response.output_text.delta" | "response.refusal.delta" => vec![(0, text(event, "delta").into())],
            _ => vec![(0, items(&event["output"]).iter().map(message_words).collect())],
        },
    }
}

/// The words that a Response's event gives whole. They need not have come in pieces before.
fn repeated(dialect: Dialect, event: &Value) -> String {
    match text(event, "type") {
        _ if dialect != Dialect::Responses => String::new(),
        "response.output_text.done" | "response.refusal.done" => words(event),
        _ if event["part"]["type"] == "output_text" || event["part"]["type"] == "refusal" => words(&event["part"]),
        _ => message_words(&event["item"]),
    }
}

fn message_words(item: &Value) -> String {
    if item["type"] == "message" { words(&item["content"]) } else { String::new() }
}

/// The text of a string, a part or a list of parts.
fn words(content: &Value) -> String {
    let parts = one_or_many(content).iter().filter(|part| part["thought"] != true);
    parts.flat_map(|part| [part.as_str().unwrap_or_default(), text(part, "text"), text(part, "refusal")]).collect()
}
