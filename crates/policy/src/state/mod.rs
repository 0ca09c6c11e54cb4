//! A conversation's state: its authority and its exposure, kept apart so that forgetting the first is always safe.
//!
//! It holds labels, counts and fingerprints, and of a request or result no text but the names of secrets.

mod authority;
mod exposure;
mod sharing;
mod stored;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

pub(crate) use self::authority::{Authority, Pointer, Vouchers};
pub(crate) use self::exposure::{Exposure, Label, Marks, Planted, Sighting, Spend, Visit};

/// The most values and words that a conversation remembers. Past it, no new value gains an origin.
pub const MAX_VALUES: usize = 100_000;

/// In order of arrival, so that replicas which run out of room keep the same entries.
type Map<K, V> = IndexMap<K, V, RandomState>;
type Set<K> = IndexSet<K, RandomState>;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The state of one conversation. It is the sum of its updates.
#[derive(Debug, Clone, Default)]
pub struct Conversation {
    pub(crate) authority: Authority,
    pub(crate) exposure: Exposure,
}

/// What a conversation learns from one event. It can be stored, and applied elsewhere or later.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "stored::Stored")]
pub struct Update {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) authority: Authority,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) exposure: Exposure,
}

/// A conversation's state in brief, for people.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Taint {
    pub untrusted: bool,
    pub private: bool,
    /// A secret was read, or may have been in a part of the state that is lost.
    pub secret: bool,
    /// The policy's classes of data that have been read.
    pub classes: Vec<String>,
    /// How many values are remembered, of at most [`MAX_VALUES`].
    pub values: usize,
    pub full: bool,
}

impl Conversation {
    pub fn apply(&mut self, update: &Update) {
        let Self { authority, exposure } = self;
        // What a later turn forbids, an earlier one no longer names.
        for (value, _) in update.exposure.values.iter().filter(|(_, sighting)| sighting.0.contains(Marks::FORBIDDEN)) {
            authority.values.get_mut(value).into_iter().for_each(|vouchers| *vouchers = Vouchers::empty());
        }
        authority.merge(&update.authority, MAX_VALUES.saturating_sub(authority.size() + exposure.size()));
        let room = MAX_VALUES.saturating_sub(authority.size() + exposure.size());
        exposure.merge(&update.exposure, room, |value| authority.values.contains_key(value));
        exposure.label(Label::Full, authority.size() + exposure.size() >= MAX_VALUES);
    }

    /// One update that rebuilds this conversation from an empty one.
    pub fn snapshot(&self) -> Update {
        Update { authority: self.authority.clone(), exposure: self.exposure.clone() }
    }

    /// All that counts against later calls. Another conversation that applies it gains no authority.
    pub fn cautions(&self) -> Update {
        let mut exposure = self.exposure.clone();
        // That a value was merely seen holds nothing back once its vouchers are gone, and is most of the state.
        let is_watching = self.exposure.labels.iter().any(|label| matches!(label, Label::Watched(_)));
        exposure
            .values
            .retain(|_, Sighting(marks, orders, _)| is_watching || *marks != Marks::SEEN || !orders.is_empty());
        exposure.values.values_mut().for_each(|sighting| sighting.2 = None);
        exposure.sources.clear();
        Update { exposure, ..Update::default() }
    }

    pub fn taint(&self) -> Taint {
        let has = |label| self.exposure.has(&label);
        let classes = self.exposure.labels.iter().filter_map(|label| match label {
            Label::Class(name) => Some(name.clone()),
            _ => None,
        });
        Taint {
            untrusted: has(Label::Untrusted),
            private: has(Label::Private),
            secret: has(Label::Secret) || has(Label::Password) || has(Label::Lost),
            classes: classes.collect(),
            // A value that is both vouched for and seen has two entries, of which the second always has room.
            values: self.size().min(MAX_VALUES),
            full: has(Label::Full),
        }
    }

    /// How many values and words it remembers.
    pub fn size(&self) -> usize {
        self.authority.size() + self.exposure.size()
    }

    /// The tools and texts that first showed a value, in order.
    pub fn sources(&self) -> &[String] {
        &self.exposure.sources
    }

    /// Whether some of what the model read is no longer known.
    pub fn is_lost(&self) -> bool {
        self.exposure.has(&Label::Lost)
    }

    /// Whether the user has had a turn.
    pub fn has_mandate(&self) -> bool {
        self.exposure.has(&Label::Mandated)
    }
}

impl Update {
    /// For a model that has read and done things of which no record is left. The gates then assume the worst of them.
    pub fn lost() -> Self {
        use Label::{Edited, Lost, Mandated, Outside, Private, Stored, Undelegated, Unplaced, Untrusted};
        let labels = [Lost, Untrusted, Outside, Private, Undelegated, Unplaced, Stored, Edited, Mandated].into();
        Self { exposure: Exposure { labels, ..Exposure::default() }, ..Self::default() }
    }

    /// Whether applying it would change nothing, so that it need not be stored.
    pub fn is_empty(&self) -> bool {
        is_default(self)
    }

    /// The same, for a call that has been paid for already.
    pub fn without_spending(mut self) -> Self {
        self.exposure.spent.clear();
        self
    }

    /// Takes out what it spends of budgets per minute, hour or day, which outlast a conversation.
    pub fn take_timed_spending(&mut self) -> Self {
        let spent = self.exposure.spent.extract_if(.., |_, spend| spend.window > 0).collect();
        Self { exposure: Exposure { spent, ..Exposure::default() }, ..Self::default() }
    }

    /// Leaves out what the conversation already knows, and what it has no room for.
    pub(crate) fn without_known(mut self, known: &Conversation) -> Self {
        let (Self { authority, exposure }, has_room) = (&mut self, known.size() < MAX_VALUES);
        authority
            .values
            .retain(|value, new| known.authority.values.get(value).map_or(has_room, |old| !old.contains(*new)));
        authority.terms.retain(|term| has_room && !known.authority.terms.contains(term));
        exposure.labels.retain(|label| !known.exposure.has(label));
        exposure.ordered = exposure.ordered.without(known.exposure.ordered);
        exposure.terms.retain(|term| has_room && !known.exposure.terms.contains(term));
        exposure.values.retain(|value, new| match known.exposure.values.get(value) {
            Some(old) => {
                let mut merged = *old;
                merged.merge(*new);
                merged != *old
            }
            None => has_room || known.authority.values.contains_key(value),
        });
        if exposure.values.is_empty() {
            exposure.sources.clear();
        }
        self
    }
}
