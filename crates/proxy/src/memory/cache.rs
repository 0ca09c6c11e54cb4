//! Conversations as they stood at their last request, so that the next need only add what is new.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use wardsmith_checkpoint::sync::lock;
use wardsmith_policy::{Conversation, Policy};

/// The most values held, over all conversations. Past it they are dropped, and rebuilt from their next requests.
const MAX_VALUES: usize = 2_000_000;
/// What an entry weighs besides its values, so that empty ones are bounded too.
const ENTRY_WEIGHT: usize = 100;

#[derive(Default)]
pub(crate) struct Cache(Mutex<(HashMap<String, Cached>, usize)>);

pub(super) struct Cached {
    pub policy: Arc<Policy>,
    pub conversation: Arc<Conversation>,
    pub inherits: bool,
    pub noted: String,
    pub mandates: Vec<String>,
}

impl Cache {
    pub(super) fn put(&self, key: String, cached: Cached) {
        let (entries, weight) = &mut *lock(&self.0);
        if *weight > MAX_VALUES {
            entries.clear();
            *weight = 0;
        }
        *weight += cached.weight();
        *weight -= entries.insert(key, cached).map_or(0, |old| old.weight());
    }

    /// What another policy made of a conversation is of no use.
    pub(super) fn take(&self, key: &str, policy: &Arc<Policy>) -> Option<Cached> {
        let (entries, weight) = &mut *lock(&self.0);
        let cached = entries.remove(key)?;
        *weight -= cached.weight();
        Arc::ptr_eq(&cached.policy, policy).then_some(cached)
    }
}

impl Cached {
    fn weight(&self) -> usize {
        ENTRY_WEIGHT + self.conversation.size()
    }
}
