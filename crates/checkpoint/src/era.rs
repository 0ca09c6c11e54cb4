//! Notices that a shared store has forgotten.
//!
//! A replica's own notes cannot tell a new conversation from a lost one that only another replica served. So the store
//! keeps a record of its era, which each replica remembers on disk. Whoever finds it gone begins an era marked as lost.
//! Until a person accepts the loss, every conversation is taken to have read and spent things of which no record is left.

use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::digest;
use crate::fault::Fault;
use crate::store::{self, ERA, Moment, Store, Write};
use crate::sync::lock;
use crate::witness::Witness;

/// A stretch of time in which the store has kept all that it was given.
#[derive(Serialize, Deserialize)]
struct Era {
    id: String,
    /// What ended the one before.
    loss: Option<Loss>,
}

/// The shared store has lost state.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    /// When that was noticed. Nothing was judged between the loss and then.
    pub at: Moment,
    /// A person has said that the conversations from before it have ended.
    pub is_accepted: bool,
}

/// The era that this process last saw, and the text of its record.
#[derive(Default)]
pub(crate) struct Eras(Mutex<Option<(String, Era)>>);

impl Eras {
    /// Takes in the era's record as it was just read, which is empty if there is none. False if it must be read again.
    pub(crate) fn settle(&self, stored: &str, store: &Store, witness: &Witness) -> Result<bool, Fault> {
        let mut seen = lock(&self.0);
        if seen.as_ref().is_some_and(|(text, _)| text == stored) {
            return Ok(true);
        }
        let known = seen.as_ref().map(|(_, era)| era.id.clone()).or_else(|| witness.era());
        let is_lost = match serde_json::from_str::<Era>(stored) {
            Ok(era) if era.loss.is_some() || known.as_ref().is_none_or(|known| *known == era.id) => {
                witness.note_era(&era.id);
                *seen = Some((stored.to_owned(), era));
                return Ok(true);
            }
            // A newcomer, which knew of no earlier era, found the store empty.
            Ok(_) => true,
            Err(_) => known.is_some() || !stored.is_empty(),
        };
        let era = Era { id: digest::random(), loss: is_lost.then(|| Loss { at: store::now(), is_accepted: false }) };
        let old = Some(stored.to_owned()).filter(|stored| !stored.is_empty());
        if store.commit(None, &[record(old, serde_json::to_string(&era)?)])? && is_lost {
            witness.report_loss();
        }
        Ok(false)
    }

    /// Reads the era of a shared store, and gives its loss.
    pub(crate) fn refresh(&self, store: &Store, witness: &Witness) -> Result<Option<Loss>, Fault> {
        while store.file().is_none() && !self.settle(&store.get(ERA)?.unwrap_or_default(), store, witness)? {}
        Ok(self.loss())
    }

    pub(crate) fn loss(&self) -> Option<Loss> {
        lock(&self.0).as_ref().and_then(|(_, era)| era.loss)
    }

    pub(crate) fn awaits_a_person(&self) -> bool {
        self.loss().is_some_and(|loss| !loss.is_accepted)
    }

    /// Accepts the loss that a person was shown. False if there has been another since.
    pub(crate) fn accept(&self, shown: Loss, store: &Store) -> Result<bool, Fault> {
        let seen = lock(&self.0);
        let Some((stored, era)) = seen.as_ref().filter(|(_, era)| era.loss == Some(shown)) else { return Ok(false) };
        let accepted = Era { id: era.id.clone(), loss: Some(Loss { is_accepted: true, ..shown }) };
        Ok(store.commit(None, &[record(Some(stored.clone()), serde_json::to_string(&accepted)?)])?)
    }
}

/// A write that changes nothing, and spoils its commit if the era is no longer the one in which the step was decided.
pub(crate) fn still(stored: &str) -> Write {
    record(Some(stored.to_owned()), stored.to_owned())
}

fn record(old: Option<String>, new: String) -> Write {
    Write::swap(ERA.into(), old, new, store::later(store::now(), Duration::MAX))
}
