//! Opens stored updates. Format 1 kept authority and exposure together, in flags; this takes them apart.

use serde::Deserialize;
use wardsmith_core::value::Fingerprint;
use wardsmith_core::{Verb, Verbs};

use super::{Authority, Exposure, Label, Marks, Sighting, Spend, Update, Vouchers};
use crate::language::Term;
use crate::mandate::Supply;

/// An entry of either format. Their keys differ, and an entry has only its own.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Stored {
    authority: Authority,
    exposure: Exposure,
    facts: u16,
    verbs: Verbs,
    handed_verbs: Verbs,
    words: Vec<Term>,
    values: Vec<(Fingerprint, u16, Verbs, Option<u32>)>,
    sources: Vec<String>,
    labels: Vec<Label>,
    spent: Vec<(Fingerprint, Spend)>,
}

/// Format 1's flags, by bit. Bits 4 and 6 had done their work when a source was read, and its values keep it.
const LABELS: [(u16, Label); 11] = [
    (0, Label::Untrusted),
    (0, Label::Outside),
    (0, Label::Unplaced),
    (1, Label::Private),
    (2, Label::Secret),
    (3, Label::Mandated),
    (9, Label::Undelegated),
    (10, Label::Stored),
    (11, Label::Watched(0)),
    (12, Label::Full),
    (13, Label::Password),
];
const REFERS: u16 = 5;
/// Each kind that a source could supply, and the bit that said the request named one itself.
const SUPPLIES: [(Supply, u16); 3] = [(Supply::Address, 7), (Supply::Account, 8), (Supply::Name, 15)];
const MARKS: [(u16, Marks); 3] = [(7, Marks::AMBIGUOUS), (8, Marks::SEEN), (9, Marks::WRITTEN)];
/// The bits of a value that vouched for it, which have kept their places.
const VOUCHERS: u16 = 0b100_0111_1111;

impl From<Stored> for Update {
    fn from(old: Stored) -> Self {
        let Stored { mut authority, mut exposure, facts, .. } = old;
        let has = |bits: u16, bit: u16| bits >> bit & 1 == 1;
        exposure.labels.extend(LABELS.into_iter().filter(|(bit, _)| has(facts, *bit)).map(|(_, label)| label));
        exposure.labels.extend(old.labels);
        exposure.sources.extend(old.sources);
        exposure.spent.extend(old.spent);
        let supplies = SUPPLIES.into_iter().filter(|(_, named)| has(facts, REFERS) && !has(facts, *named));
        authority.referred_back.extend(supplies.map(|(supply, _)| supply));
        authority.asked |= old.verbs;
        authority.delegated |= old.handed_verbs.without(Verbs::of(&[Verb::Delete, Verb::Run]));
        authority.terms.extend(old.words);
        for (value, bits, orders, source) in old.values {
            let marks: Marks = MARKS.into_iter().filter(|(bit, _)| has(bits, *bit)).map(|(_, mark)| mark).collect();
            let vouchers = Vouchers::from_bits_truncate(u32::from(bits & VOUCHERS));
            authority.values.extend((!vouchers.is_empty()).then_some((value, vouchers)));
            exposure
                .values
                .extend((!marks.is_empty() || !orders.is_empty()).then_some((value, Sighting(marks, orders, source))));
        }
        Self { authority, exposure }
    }
}
