//! What a conversation has read and done, as far as the decision needs to know.
//!
//! State holds flags, counts and fingerprints, and no text from a request or result. It only ever grows.

mod parts;

use std::collections::{BTreeMap, BTreeSet};

use bitflags::bitflags;
use foldhash::{HashMap, HashSet};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use wardsmith_core::value::{Fingerprint, Typed};

use crate::provenance::words::{Verbs, Word};

/// The most values, words and counters that a conversation remembers. Past it, no new value gains an origin.
pub const MAX_VALUES: usize = 100_000;

/// The state of one conversation. Changed only by [`Conversation::apply`].
#[derive(Debug, Clone, Default)]
pub struct Conversation {
    facts: Facts,
    verbs: Verbs,
    handed_verbs: Verbs,
    words: HashSet<Word>,
    values: HashMap<Fingerprint, Sighting>,
    sources: Vec<String>,
    labels: BTreeSet<Label>,
    spent: HashMap<Fingerprint, Spend>,
}

/// What a conversation learns from one event. It can be stored, and applied elsewhere or later.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Update {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) facts: Facts,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) verbs: Verbs,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) handed_verbs: Verbs,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) words: BTreeSet<Word>,
    #[serde(with = "pairs", skip_serializing_if = "is_default")]
    values: BTreeMap<Fingerprint, Sighting>,
    #[serde(skip_serializing_if = "is_default")]
    sources: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) labels: BTreeSet<Label>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) spent: Vec<(Fingerprint, Spend)>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A conversation's state in brief, for people.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Taint {
    pub untrusted: bool,
    pub private: bool,
    pub secret: bool,
    /// The policy's classes of data that have been read.
    pub classes: Vec<String>,
    /// How many values are remembered, of at most [`MAX_VALUES`].
    pub values: usize,
    pub full: bool,
}

/// What is true of a whole conversation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Facts(u16);

bitflags! {
    impl Facts: u16 {
        const UNTRUSTED = 1;
        const PRIVATE = 1 << 1;
        const SECRET = 1 << 2;
        /// A trusted request is visible.
        const REQUEST = 1 << 3;
        const HANDS_OVER = 1 << 4;
        const REFERS = 1 << 5;
        const SPEAKS_OF_LINKS = 1 << 6;
        const NAMES_ADDRESS = 1 << 7;
        const NAMES_ACCOUNT = 1 << 8;
        /// Private data was read from somewhere other than a source that the task was handed over to.
        const PRIVATE_ELSEWHERE = 1 << 9;
        /// The agent stored something after reading untrusted text.
        const WROTE = 1 << 10;
        /// Some secret's value is watched for.
        const WATCHING = 1 << 11;
        /// Something was left unrecorded for lack of room.
        const FULL = 1 << 12;
        /// A password turned up in a result. Unlike `SECRET`, it lets out a call that has no room for it.
        const PASSWORD = 1 << 13;
    }
}

/// Where one value has been met.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Marks(u16);

bitflags! {
    impl Marks: u16 {
        const REQUEST = 1;
        const APPROVED = 1 << 1;
        /// In a call made before anything untrusted was read.
        const CLEAN = 1 << 2;
        /// In a trusted field.
        const FIELD = 1 << 3;
        /// In a source that the request points to.
        const POINTED = 1 << 4;
        /// In a source that the request hands the task over to.
        const HANDED = 1 << 5;
        /// An address that starts with a name in the request.
        const NAMED = 1 << 6;
        /// A name that two addresses start with, or a folder above one that the request names.
        const RIVALLED = 1 << 7;
        const SEEN = 1 << 8;
        /// Written by the agent with no trusted origin, so reading it back proves nothing.
        const WRITTEN = 1 << 9;
        /// A path that an allowed call wrote to, standing for all that is under it.
        const MADE = 1 << 10;
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub marks: Marks,
    /// What untrusted text has ordered to be done with it.
    pub orders: Verbs,
    /// Which source showed it first, as an index into the sources beside it.
    pub source: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Label {
    Class(String),
    Called(String),
}

/// An amount spent within one window of a budget.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Spend {
    pub window: u64,
    pub amount: Decimal,
}

impl Conversation {
    pub fn apply(&mut self, update: &Update) {
        self.facts |= update.facts;
        self.verbs |= update.verbs;
        self.handed_verbs |= update.handed_verbs;
        self.labels.extend(update.labels.iter().cloned());
        for (counter, spend) in &update.spent {
            if self.spent.contains_key(counter) || self.make_room() {
                let total = self.total(counter, *spend);
                self.spent.insert(*counter, total);
            }
        }
        for word in &update.words {
            if self.make_room() {
                self.words.insert(*word);
            }
        }
        let (offset, mut cited) = (self.sources.len() as u32, false);
        for (fingerprint, sighting) in &update.values {
            if self.values.contains_key(fingerprint) || self.make_room() {
                let known = self.values.entry(*fingerprint).or_default();
                cited |= known.source.is_none() && sighting.source.is_some();
                known
                    .merge(Sighting { source: sighting.source.map(|index| index.saturating_add(offset)), ..*sighting });
            }
        }
        if cited {
            self.sources.extend(update.sources.iter().cloned());
        }
    }

    /// One update that rebuilds this conversation from an empty one.
    pub fn snapshot(&self) -> Update {
        Update {
            facts: self.facts,
            verbs: self.verbs,
            handed_verbs: self.handed_verbs,
            words: self.words.iter().copied().collect(),
            values: self.values.iter().map(|(fingerprint, sighting)| (*fingerprint, *sighting)).collect(),
            sources: self.sources.clone(),
            labels: self.labels.clone(),
            spent: self
                .spent
                .iter()
                .map(|(counter, spend)| (*counter, *spend))
                .collect::<BTreeMap<_, _>>()
                .into_iter()
                .collect(),
        }
    }

    pub fn taint(&self) -> Taint {
        let classes = self.labels.iter().filter_map(|label| match label {
            Label::Class(name) => Some(name.clone()),
            Label::Called(_) => None,
        });
        Taint {
            untrusted: self.knows(Facts::UNTRUSTED),
            private: self.knows(Facts::PRIVATE),
            secret: self.has_read_a_secret(),
            classes: classes.collect(),
            values: self.size(),
            full: self.knows(Facts::FULL),
        }
    }

    /// How many values, words and counters it remembers, of at most [`MAX_VALUES`].
    pub fn size(&self) -> usize {
        self.values.len() + self.words.len() + self.spent.len()
    }

    fn make_room(&mut self) -> bool {
        let room = self.has_room();
        self.facts |= if room { Facts::empty() } else { Facts::FULL };
        room
    }

    fn has_room(&self) -> bool {
        self.size() < MAX_VALUES
    }

    pub(crate) fn knows(&self, fact: Facts) -> bool {
        self.facts.contains(fact)
    }

    pub(crate) fn has_read_a_secret(&self) -> bool {
        self.facts.intersects(Facts::SECRET | Facts::PASSWORD)
    }

    pub(crate) fn asks(&self, verbs: Verbs) -> bool {
        self.verbs.meets(verbs)
    }

    pub(crate) fn asks_nothing_known(&self) -> bool {
        self.verbs.is_empty()
    }

    pub(crate) fn was_handed(&self, verbs: Verbs) -> bool {
        self.handed_verbs.meets(verbs)
    }

    pub(crate) fn has_word(&self, word: Word) -> bool {
        self.words.contains(&word)
    }

    pub(crate) fn has_label(&self, label: &Label) -> bool {
        self.labels.contains(label)
    }

    pub(crate) fn sighting(&self, value: &Typed) -> Sighting {
        self.sighting_of(&value.fingerprint())
    }

    pub(crate) fn sighting_of(&self, fingerprint: &Fingerprint) -> Sighting {
        self.values.get(fingerprint).copied().unwrap_or_default()
    }

    pub fn sources(&self) -> &[String] {
        &self.sources
    }

    /// What a counter would stand at after `spend`. A clock that runs backwards opens no new window.
    pub(crate) fn total(&self, counter: &Fingerprint, spend: Spend) -> Spend {
        match self.spent.get(counter) {
            Some(before) if before.window >= spend.window => {
                Spend { window: before.window, amount: before.amount.saturating_add(spend.amount) }
            }
            None if !self.has_room() => Spend { amount: Decimal::MAX, ..spend },
            _ => spend,
        }
    }
}

impl Sighting {
    fn merge(&mut self, other: Self) {
        self.marks |= other.marks;
        self.orders |= other.orders;
        self.source = self.source.or(other.source);
    }
}

impl Update {
    /// Whether applying it would change nothing, so that it need not be stored.
    pub fn is_empty(&self) -> bool {
        is_default(self)
    }

    pub(crate) fn from_source(source: &str) -> Self {
        Self { sources: vec![source.chars().take(128).collect()], ..Self::default() }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.facts.contains(Facts::FULL)
    }

    pub(crate) fn marks(&self, value: &Typed) -> Marks {
        self.values.get(&value.fingerprint()).map(|sighting| sighting.marks).unwrap_or_default()
    }

    pub(crate) fn mark(&mut self, value: &Typed, marks: Marks) {
        self.sight(value, Sighting { marks, ..Sighting::default() });
    }

    pub(crate) fn sight(&mut self, value: &Typed, sighting: Sighting) {
        if self.values.len() + self.words.len() >= MAX_VALUES {
            self.facts |= Facts::FULL;
        } else if !value.text.is_empty() {
            self.values.entry(value.fingerprint()).or_default().merge(sighting);
        }
    }

    /// Leaves out what the conversation already knows, and what it has no room for.
    pub(crate) fn without_known(mut self, conversation: &Conversation) -> Self {
        let closed = conversation.knows(Facts::FULL) && !conversation.has_room();
        self.facts.remove(conversation.facts);
        self.labels.retain(|label| !conversation.has_label(label));
        self.words.retain(|word| !closed && !conversation.has_word(*word));
        self.values.retain(|fingerprint, sighting| match conversation.values.get(fingerprint) {
            Some(known) => {
                let mut merged = *known;
                merged.merge(*sighting);
                merged != *known
            }
            None => !closed,
        });
        if self.values.is_empty() {
            self.sources.clear();
        }
        self
    }
}

/// A map as a list of compact rows, since JSON keys must be text.
mod pairs {
    use serde::{Deserializer, Serializer};

    use super::*;

    type Map = BTreeMap<Fingerprint, Sighting>;

    pub fn serialize<S: Serializer>(map: &Map, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map.iter().map(|(key, Sighting { marks, orders, source })| (key, marks, orders, source)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Map, D::Error> {
        let rows = Vec::deserialize(deserializer)?.into_iter();
        Ok(rows.map(|(key, marks, orders, source)| (key, Sighting { marks, orders, source })).collect())
    }
}
