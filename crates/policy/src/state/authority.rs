//! What lets a call pass that would otherwise be held. Losing any of it can only hold more calls.

use std::collections::BTreeSet;

use bitflags::bitflags;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use wardsmith_core::Verbs;
use wardsmith_core::value::{Fingerprint, Typed};

use super::{Map, Set, is_default};
use crate::context::Place;
use crate::language::Term;
use crate::mandate::Supply;

/// The mandates of a conversation, as fingerprints, and the values that trusted fields and named sources have added.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Authority {
    /// The kinds of action that the user asked for.
    #[serde(skip_serializing_if = "is_default")]
    pub asked: Verbs,
    /// Those that a delegated source ordered, within its delegation.
    #[serde(skip_serializing_if = "is_default")]
    pub delegated: Verbs,
    /// Those of a delegation whose source was read, and gave no order that could be made out.
    #[serde(skip_serializing_if = "is_default")]
    pub unspecified: Verbs,
    /// How much the mandates let be paid.
    #[serde(skip_serializing_if = "is_default")]
    pub allowance: Decimal,
    #[serde(skip_serializing_if = "is_default")]
    pub pointers: Vec<Pointer>,
    /// What any source that a mandate points to may supply, by a later turn that refers back to it.
    #[serde(skip_serializing_if = "is_default")]
    pub referred_back: BTreeSet<Supply>,
    #[serde(skip_serializing_if = "is_default")]
    pub place: Option<Place>,
    #[serde(skip_serializing_if = "is_default")]
    pub terms: Set<Term>,
    #[serde(with = "indexmap::map::serde_seq", skip_serializing_if = "is_default")]
    pub values: Map<Fingerprint, Vouchers>,
}

/// A mandate's source or delegation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pointer {
    pub from: Vec<Fingerprint>,
    pub about: BTreeSet<Term>,
    pub supplies: BTreeSet<Supply>,
    pub delegates: Verbs,
}

/// Who speaks for a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Vouchers(u32);

bitflags! {
    impl Vouchers: u32 {
        const REQUEST = 1;
        const APPROVED = 1 << 1;
        /// It was in a call that was made before anything untrusted was read.
        const EARLY = 1 << 2;
        /// It was in a trusted field.
        const FIELD = 1 << 3;
        /// It was in a source that a mandate names or has a topic of.
        const POINTED = 1 << 4;
        /// It was in a source that the task is delegated to.
        const DELEGATED = 1 << 5;
        /// An address that starts with the name of one of the mandate's people.
        const PERSON = 1 << 6;
        /// It was in a source that may supply its kind.
        const SUPPLIED = 1 << 7;
        /// It was in one of a mandate's sources, so what it leads to is part of that source.
        const LEAD = 1 << 8;
        /// It was listed as a file. Anyone can name a file, so this says nothing of a party by that name.
        const FILE = 1 << 9;
        /// A name that an allowed call gave to something, or a path that it wrote to and all that is under that.
        const MADE = 1 << 10;
        /// Its mandate names no action, and so asks for any that is not grave.
        const ANY_USE = 1 << 11;
        /// The folder of a file that a mandate names.
        const BESIDE = 1 << 12;
        /// A place that its service says anyone can read.
        const PUBLIC = 1 << 13;
    }
}

impl Authority {
    pub(crate) fn of(&self, value: &Typed) -> Vouchers {
        self.values.get(&value.fingerprint()).copied().unwrap_or_default()
    }

    pub(crate) fn vouch(&mut self, value: &Typed, by: Vouchers) {
        if !value.text.is_empty() && !by.is_empty() {
            *self.values.entry(value.fingerprint()).or_default() |= by;
        }
    }

    pub(super) fn size(&self) -> usize {
        self.values.len() + self.terms.len() + self.pointers.len()
    }

    /// Adds `other`, with at most `room` new entries.
    pub(super) fn merge(&mut self, other: &Self, room: usize) {
        let limit = self.size() + room;
        self.asked |= other.asked;
        self.delegated |= other.delegated;
        self.unspecified |= other.unspecified;
        self.allowance = self.allowance.saturating_add(other.allowance);
        self.referred_back.extend(&other.referred_back);
        self.place = self.place.take().or_else(|| other.place.clone());
        for (value, vouchers) in &other.values {
            if self.size() < limit || self.values.contains_key(value) {
                *self.values.entry(*value).or_default() |= *vouchers;
            }
        }
        let new = other.pointers.iter().filter(|pointer| !self.pointers.contains(pointer));
        self.pointers.extend(new.take(limit - self.size()).cloned().collect::<Vec<_>>());
        self.terms.extend(other.terms.iter().take(limit - self.size()));
    }
}
