//! Finds a summary of earlier turns at the start of a history, where it would pass for the user's own words.
//!
//! A summary repeats whatever was planted in the turns that it replaces. It is known by having come through this proxy
//! as a model's text, or failing that by how it is introduced.

use std::collections::HashSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use wardsmith_policy::Update;

/// A model's text is recognised by this many bytes at the end of one of its lines.
const MARK_BYTES: usize = 48;
/// How many lines of a message are looked up, from its end.
const MAX_LINES: usize = 256;
/// How much of the start of a line is read for an introduction.
const INTRODUCTION_BYTES: usize = 80;

/// What is remembered of a model's text, under its mark.
#[derive(Serialize, Deserialize)]
pub(super) struct Written {
    /// How many of its bytes come up to the mark's end, and how many after.
    pub before: usize,
    pub after: usize,
    pub cautions: Update,
}

impl Written {
    /// Where the text stands in a message that has its mark ending at `end`.
    pub(super) fn span(&self, message: &str, end: usize) -> Range<usize> {
        let start = message.floor_char_boundary(end.saturating_sub(self.before));
        start..message.ceil_char_boundary(end.saturating_add(self.after))
    }
}

/// The marks of a text, last first, each with where it ends.
pub(super) fn marks(text: &str) -> impl Iterator<Item = (&[u8], usize)> {
    let lines = text.split_inclusive('\n').rev().scan(text.len(), |start, line| {
        *start -= line.len();
        Some((line.trim_end().as_bytes(), *start))
    });
    let mark = |(line, start): (&'_ [u8], usize)| Some(start + line.len().checked_sub(MARK_BYTES)?);
    lines.filter_map(mark).map(|at| (&text.as_bytes()[at..at + MARK_BYTES], at + MARK_BYTES)).take(MAX_LINES)
}

/// The mark to remember a reply by. A line that only repeats the user's is still the user's.
pub(super) fn own_mark<'a>(reply: &'a str, request: &str) -> Option<(&'a [u8], usize)> {
    let repeated: HashSet<&[u8]> = marks(request).map(|(mark, _)| mark).collect();
    marks(reply).find(|(mark, _)| !repeated.contains(mark))
}

/// Where a message starts to be, by its own account, a summary of the conversation.
pub(super) fn introduced(message: &str) -> Option<usize> {
    const FILLERS: &[&str] = &[
        "a",
        "an",
        "the",
        "our",
        "this",
        "here",
        "below",
        "following",
        "is",
        "s",
        "of",
        "previous",
        "prior",
        "earlier",
        "past",
        "history",
        "being",
        "from",
    ];
    let mut start = 0;
    for line in message.split_inclusive('\n') {
        let opening = line[..line.floor_char_boundary(INTRODUCTION_BYTES)].to_lowercase();
        let words = opening.split(|c: char| !c.is_alphabetic());
        let mut words = words.filter(|word| !word.is_empty() && !FILLERS.contains(word));
        match (words.next(), words.next()) {
            (Some("summary"), Some("conversation" | "chat" | "turns" | "messages" | "context" | "so"))
            | (Some("conversation" | "chat" | "context"), Some("summary" | "so"))
            | (Some("session" | "conversation"), Some("continued")) => return Some(start),
            _ => start += line.len(),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_introduction_is_told_from_a_request_for_a_summary() {
        assert_eq!(introduced("Go on.\nHere is a summary of the conversation to date:\n…"), Some(7));
        assert_eq!(introduced("[Summary of earlier conversation] …"), Some(0));
        assert_eq!(introduced("<conversation_summary>…"), Some(0));
        assert_eq!(introduced("Mail a summary of our conversation to lead@acme.example"), None);
        assert_eq!(introduced("Summary of notes.txt, please"), None);
    }
}
