//! Verified chains, remembered by their exact text within a bound on memory.
//!
//! An entry says only what cannot change: that the links are signed and narrow. Roots, time and revocation are judged
//! on every call, so there is nothing here to invalidate.

use std::sync::Arc;

use foldhash::HashMap;

use crate::chain::VerifiedChain;
use crate::gate::Gate;

/// Two generations: when the young one is full it becomes the old one, and what was not used meanwhile is dropped.
#[derive(Debug, Default)]
pub(crate) struct Cache {
    young: HashMap<Box<str>, Arc<VerifiedChain>>,
    old: HashMap<Box<str>, Arc<VerifiedChain>>,
    young_bytes: usize,
    pub bound: usize,
}

impl Cache {
    pub fn bounded(bound: usize) -> Self {
        Self { bound, ..Self::default() }
    }

    pub fn get(&mut self, text: &str) -> Option<Arc<VerifiedChain>> {
        if let Some(chain) = self.young.get(text) {
            return Some(Arc::clone(chain));
        }
        let chain = self.old.remove(text)?;
        self.insert(text, &chain);
        Some(chain)
    }

    pub fn insert(&mut self, text: &str, chain: &Arc<VerifiedChain>) {
        let bytes = footprint(text, chain);
        if bytes > self.bound / 2 {
            return;
        }
        if self.young_bytes + bytes > self.bound / 2 {
            self.old = std::mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        self.young_bytes += bytes;
        self.young.insert(text.into(), Arc::clone(chain));
    }

    pub fn len(&self) -> usize {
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
