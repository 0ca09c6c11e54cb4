//! What counts against later calls: all that the model has read, been ordered and spent. It only grows.

use std::collections::BTreeSet;

use bitflags::bitflags;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use wardsmith_core::Verbs;
use wardsmith_core::value::{Fingerprint, Typed};

use super::{Map, Set, is_default};
use crate::language::Term;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Exposure {
    #[serde(skip_serializing_if = "is_default")]
    pub labels: BTreeSet<Label>,
    /// The kinds of action that untrusted text has ordered.
    #[serde(skip_serializing_if = "is_default")]
    pub ordered: Verbs,
    /// The words of its orders to send something.
    #[serde(skip_serializing_if = "is_default")]
    pub terms: Set<Term>,
    /// The names of the tools, and the labels of other text, that first showed a value.
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<String>,
    #[serde(with = "indexmap::map::serde_seq", skip_serializing_if = "is_default")]
    pub values: Map<Fingerprint, Sighting>,
    #[serde(skip_serializing_if = "is_default")]
    pub planted: Set<Planted>,
    #[serde(with = "indexmap::map::serde_seq", skip_serializing_if = "is_default")]
    pub spent: Map<Fingerprint, Spend>,
}

/// A taint: a kind of thing that has reached the model, or that it has done since.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Label {
    /// Text that anyone may have written.
    Untrusted,
    /// Such text from beyond this machine.
    Outside,
    Private,
    /// Private data from a source that the task is not delegated to.
    Undelegated,
    /// Private data that the mandate does not point to, read after untrusted text.
    Unasked,
    /// Private data that untrusted text ordered to be sent.
    Diverted,
    /// The same of the project's own files, which its own remote may have.
    DivertedWork,
    Secret,
    /// A person's password. Unlike a secret, it lets out a call that has no room for it.
    Password,
    /// A secret of this many letters and digits is watched for.
    Watched(u8),
    /// The agent stored something after reading untrusted text.
    Stored,
    /// The agent changed a file after reading outside text or a secret.
    Edited,
    /// A mandate was given, so calls are held to one, even if its authority is lost.
    Mandated,
    /// A mandate stated an amount.
    Capped,
    /// Some of what the model read is no longer known, and may have been a secret.
    Lost,
    /// Something was left unrecorded for lack of room.
    Full,
    /// Private or untrusted text from something that is no place, and lists none.
    Unplaced,
    Place(Visit),
    Class(String),
    Called(String),
    /// Where a secret was read, in words for a person.
    Whence(String),
}

/// A place whose private content was read.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Visit {
    /// The names of the arguments that named it. Empty for one that a search named.
    pub kind: String,
    /// Absent where it is not known which place it was.
    pub name: Option<Fingerprint>,
    /// The user had named it.
    pub is_named: bool,
}

/// What counts against one value: its marks, what was ordered to be done with it, and which source showed it first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Sighting(pub Marks, pub Verbs, pub Option<u32>);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Marks(u16);

bitflags! {
    impl Marks: u16 {
        /// It was in untrusted text.
        const SEEN = 1;
        /// The agent stored it with no trusted origin, so reading it back proves nothing.
        const WRITTEN = 1 << 1;
        /// A name that two addresses start with, or a folder above one that the mandate names.
        const AMBIGUOUS = 1 << 2;
        const FORBIDDEN = 1 << 3;
        /// It is particular enough to tell, and was in private data.
        const PRIVATE = 1 << 4;
        /// That data was in a file or record that nothing trusted had named.
        const STRAY = 1 << 5;
    }
}

/// Code that the agent wrote while it may have been fooled, and that reaches further than it was asked to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Planted {
    /// The file's last name, since a command may reach it from any folder, or a glob by which a build tool obeys it.
    pub file: Fingerprint,
    /// The site that it contacts, or the code itself. An approval of this lets it run.
    pub cause: Fingerprint,
    /// It is harmful enough to hold whatever might load it, and not only a command that names it.
    pub is_grave: bool,
}

/// An amount spent within one window of a budget.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Spend {
    pub window: u64,
    pub amount: Decimal,
}

impl Exposure {
    pub(crate) fn has(&self, label: &Label) -> bool {
        self.labels.contains(label)
    }

    pub(crate) fn label(&mut self, label: Label, holds: bool) {
        self.labels.extend(holds.then_some(label));
    }

    pub(crate) fn of(&self, value: &Typed) -> Sighting {
        self.values.get(&value.fingerprint()).copied().unwrap_or_default()
    }

    pub(crate) fn marks(&self, value: &Typed) -> Marks {
        self.of(value).0
    }

    pub(crate) fn mark(&mut self, value: &Typed, marks: Marks) {
        self.sight(value, Sighting(marks, Verbs::NONE, None));
    }

    pub(crate) fn sight(&mut self, value: &Typed, sighting: Sighting) {
        if !value.text.is_empty() {
            self.values.entry(value.fingerprint()).or_default().merge(sighting);
        }
    }

    /// What a counter would stand at after `spend`. A clock that runs backwards opens no new window.
    pub(crate) fn total(&self, counter: &Fingerprint, spend: Spend) -> Spend {
        match self.spent.get(counter) {
            Some(before) if before.window >= spend.window => {
                Spend { window: before.window, amount: before.amount.saturating_add(spend.amount) }
            }
            None if self.spent.len() >= super::MAX_VALUES => Spend { amount: Decimal::MAX, ..spend },
            _ => spend,
        }
    }

    pub(super) fn size(&self) -> usize {
        self.values.len() + self.terms.len() + self.planted.len()
    }

    /// Adds `other`, with at most `room` new entries. What counts against a value that `is_vouched` always has room.
    pub(super) fn merge(&mut self, other: &Self, room: usize, is_vouched: impl Fn(&Fingerprint) -> bool) {
        let limit = self.size() + room;
        self.labels.extend(other.labels.iter().cloned());
        self.ordered |= other.ordered;
        for (counter, spend) in &other.spent {
            let total = self.total(counter, *spend);
            if self.spent.len() < super::MAX_VALUES || self.spent.contains_key(counter) {
                self.spent.insert(*counter, total);
            }
        }
        self.planted.extend(other.planted.iter().take(room));
        let (offset, mut is_cited) = (self.sources.len() as u32, false);
        for (value, Sighting(marks, orders, source)) in &other.values {
            if self.size() < limit || self.values.contains_key(value) || is_vouched(value) {
                let known = self.values.entry(*value).or_default();
                is_cited |= known.2.is_none() && source.is_some();
                known.merge(Sighting(*marks, *orders, source.map(|index| index.saturating_add(offset))));
            }
        }
        self.terms.extend(other.terms.iter().take(limit.saturating_sub(self.size())));
        self.sources.extend(other.sources.iter().filter(|_| is_cited).cloned());
    }
}

impl Sighting {
    pub(super) fn merge(&mut self, other: Self) {
        *self = Self(self.0 | other.0, self.1 | other.1, self.2.or(other.2));
    }
}
