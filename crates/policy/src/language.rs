//! What the decision borrows from a reader of natural language.
//!
//! A reader is a guess. It can tie a source to the mandate's own words, and it can find orders, which only ever take
//! authority away. It is never asked whether a call may run.

use std::ops::Range;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use wardsmith_core::{ToolDef, Verbs};

use crate::draft::ToolSpec;

/// A reader of one language. Words are given in lower case.
pub trait Language: Sync {
    /// What a word is compared by: the same for its inflections.
    fn term(&self, sense: Sense, word: &str) -> Term;

    /// The kinds of thing that a word stands for, as a policy's `nouns` name them.
    fn kinds(&self, word: &str) -> &'static [&'static str];

    /// Whether a word is too common to name anything.
    fn is_common(&self, word: &str) -> bool;

    /// The instruction in a line, if it has one. `own_verbs` are the tools' own, such as `archive`.
    fn order(&self, line: &str, own_verbs: &HashSet<String>) -> Option<Order>;

    /// What a tool does, going by its definition alone.
    fn profile(&self, definition: &ToolDef) -> ToolSpec;
}

/// An instruction in a line. It runs from its first verb to the end of the line.
pub struct Order {
    pub start: usize,
    pub verbs: Verbs,
    /// Where it says whom to send something to, if it does.
    pub recipient: Option<Range<usize>>,
}

/// In what capacity a conversation has met a word. Stored state depends on the order.
#[derive(Clone, Copy)]
pub enum Sense {
    /// Anywhere in the mandate.
    Requested,
    /// As what the mandate is about.
    Topic,
    /// As somebody's name.
    Person,
    /// In a source that the task was delegated to.
    Delegated,
    /// In untrusted text that orders something to be sent.
    Ordered,
}

/// A word's stem and sense, as stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term(u64);

impl Term {
    /// FNV-1a, which is the same in every release.
    pub fn new(sense: Sense, stem: &str) -> Self {
        let bytes = std::iter::once(sense as u8).chain(stem.bytes());
        Self(bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)))
    }
}
