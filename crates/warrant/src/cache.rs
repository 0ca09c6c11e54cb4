//! Verified chains, remembered by their exact text within a bound on memory.
//!
//! An entry says only what cannot change: that the links are signed and narrow. Roots, time and revocation are judged
//! on every call, so there is nothing here to invalidate.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::chain::VerifiedChain;
use crate::gate::Gate;

const MAX_TURNED_AWAY: usize = 1 << 14;

/// Two generations: when the young one is full it becomes the old one, and what was not used meanwhile is dropped.
#[derive(Debug, Default)]
pub(crate) struct Cache {
    young: HashMap<Box<str>, Arc<VerifiedChain>>,
    old: HashMap<Box<str>, Arc<VerifiedChain>>,
    young_bytes: usize,
    /// Hashes of the chains that came once while the young generation was full.
    turned_away: HashSet<u64>,
    pub bound: usize,
}

impl Cache {
    pub(crate) fn bounded(bound: usize) -> Self {
        Self { bound, ..Self::default() }
    }

    pub(crate) fn get(&mut self, text: &str) -> Option<Arc<VerifiedChain>> {
        if let Some(chain) = self.young.get(text) {
            return Some(Arc::clone(chain));
        }
        let chain = self.old.remove(text)?;
        self.keep(text, &chain, footprint(text, &chain));
        Some(chain)
    }

    /// With no room to spare, a chain is kept only when it comes again, so that chains for one call push no others out.
    pub(crate) fn insert(&mut self, text: &str, chain: &Arc<VerifiedChain>) {
        let bytes = footprint(text, chain);
        if self.turned_away.len() >= MAX_TURNED_AWAY {
            self.turned_away.clear();
        }
        if self.has_room(bytes) || !self.turned_away.insert(self.turned_away.hasher().hash_one(text)) {
            self.keep(text, chain, bytes);
        }
    }

    fn has_room(&self, bytes: usize) -> bool {
        self.young_bytes + bytes <= self.bound / 2
    }

    fn keep(&mut self, text: &str, chain: &Arc<VerifiedChain>, bytes: usize) {
        if bytes > self.bound / 2 {
            return;
        }
        if !self.has_room(bytes) {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += bytes;
        self.young.insert(text.into(), Arc::clone(chain));
    }

    pub(crate) fn len(&self) -> usize {
        self.young.len() + self.old.len()
    }
}

/// An estimate on the high side. The text is held as the key, as the payloads, and as their decoded strings.
fn footprint(text: &str, chain: &VerifiedChain) -> usize {
    const NODE: usize = 1024;
    let parts = chain.chain().warrants().map(|warrant| {
        let terms = &warrant.terms;
        let sets = terms.authority.sets();
        let in_sets = sets.iter().flat_map(|(_, set)| set.constraints.values());
        let constraints =
            in_sets.chain(terms.gates.values().flat_map(Gate::constraints)).map(crate::Constraint::footprint);
        NODE * (2 + sets.len() + terms.gates.len() + terms.budgets.len()) + constraints.sum::<usize>()
    });
    3 * text.len() + parts.sum::<usize>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Chain, Draft, SigningKey, Terms};

    #[test]
    fn chains_that_come_once_push_out_none_that_is_in_use() {
        let key = SigningKey::from_seed(&[1; 32]).unwrap();
        let chain = Chain::mint(&key, Draft::new(Terms::default(), key.public(), 60), 0).unwrap();
        let (chain, mut cache) = (Arc::new(chain.verify(&[key.public()]).unwrap()), Cache::bounded(64 << 10));
        (0..100).for_each(|number| cache.insert(&number.to_string(), &chain));
        assert!(cache.get("0").is_some() && cache.get("99").is_none());
        cache.insert("99", &chain);
        assert!(cache.get("0").is_some() && cache.get("99").is_some());
        (100..2 * MAX_TURNED_AWAY).for_each(|number| cache.insert(&number.to_string(), &chain));
        assert!(cache.turned_away.len() <= MAX_TURNED_AWAY);
    }
}
