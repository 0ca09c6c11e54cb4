//! The issuer's records in Redis, which its replicas share.
//!
//! The list is one record, changed only where it was last read, so no two replicas sign different lists under one
//! version. Versions follow the clock, so they go on growing even if Redis forgets, and each replica then puts back the
//! revocations that it knows.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wardsmith_checkpoint::store::{self, Store, StoreError, Write};
use wardsmith_warrant::{Link, WarrantId};

use super::{Issued, MARGIN, Records, StateError};

const LIST: &str = "issuer:list";
const ROOTS: &str = "issuer:roots";
/// How often a change may lose the race to another replica.
const MAX_TRIES: usize = 100;

pub(super) struct Shared {
    store: Store,
    /// The list as it was last read, and its text.
    known: (List, Option<String>),
    probed: store::Moment,
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct List {
    version: u64,
    revoked: BTreeMap<String, Revoked>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Revoked {
    under: Option<String>,
    expires_at: u64,
}

impl Shared {
    pub(super) fn open(url: &str) -> Result<Self, StoreError> {
        Ok(Self { store: Store::open(url)?, known: Default::default(), probed: 0 })
    }

    /// The stored list, with `change` made to it.
    fn update(&mut self, change: impl Fn(&mut List)) -> Result<&List, StoreError> {
        for _ in 0..MAX_TRIES {
            let (stored, now) = (self.store.get(LIST)?, store::now().unsigned_abs());
            let read: List = match &stored {
                _ if stored.is_some() && stored == self.known.1 => self.known.0.clone(),
                Some(text) => serde_json::from_str(text)?,
                None => List::default(),
            };
            let mut list = read.clone();
            let live = self.known.0.revoked.iter().filter(|(_, revoked)| revoked.expires_at + MARGIN / 2 > now / 1000);
            live.for_each(|(id, revoked)| _ = list.revoked.entry(id.clone()).or_insert_with(|| revoked.clone()));
            let restored = list.revoked.len() - read.revoked.len();
            change(&mut list);
            if list == read && stored.is_some() && list.version >= self.known.0.version {
                self.known = (list, stored);
                return Ok(&self.known.0);
            }
            list.version = now.max(list.version.max(self.known.0.version) + 1);
            let text = serde_json::to_string(&list)?;
            if self.store.commit(None, &[for_good(LIST, stored, text.clone())])? {
                if restored > 0 {
                    tracing::error!(
                        restored,
                        "the store had lost revocations; those that this replica knew are put back"
                    );
                }
                self.known = (list, Some(text));
                return Ok(&self.known.0);
            }
        }
        Err(contended())
    }

    fn add(&self, link: &Link, caller: &str) -> Result<(), StoreError> {
        let warrant = link.warrant();
        let issued = Issued { hash: *link.hash(), caller: caller.to_owned(), expires_at: warrant.expires_at };
        let expires = store::later(0, Duration::from_secs(warrant.expires_at.saturating_add(MARGIN)));
        let record = Write::put(key_of(warrant.id), serde_json::to_string(&issued)?, expires);
        for _ in 0..MAX_TRIES {
            let stored = self.store.get(ROOTS)?;
            let mut roots: BTreeMap<String, u64> =
                stored.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
            let (until, mut writes) = (roots.entry(warrant.issuer.to_string()).or_default(), vec![record.clone()]);
            if *until < warrant.expires_at {
                *until = warrant.expires_at;
                writes.push(for_good(ROOTS, stored, serde_json::to_string(&roots)?));
            }
            if self.store.commit(None, &writes)? {
                return Ok(());
            }
        }
        Err(contended())
    }
}

impl Records for Shared {
    fn add_issued(&mut self, link: &Link, caller: &str) -> Result<(), StateError> {
        Ok(self.add(link, caller)?)
    }

    fn issued(&mut self, id: WarrantId) -> Result<Option<Issued>, StateError> {
        Ok(self.store.get_json(&key_of(id))?)
    }

    fn live_roots(&mut self, now: u64) -> Result<Vec<(String, u64)>, StateError> {
        let roots: BTreeMap<String, u64> = self.store.get_json(ROOTS)?.unwrap_or_default();
        Ok(roots.into_iter().filter(|(_, until)| *until > now).collect())
    }

    fn revoke(&mut self, id: WarrantId, under: Option<WarrantId>, expires_at: u64) -> Result<(), StateError> {
        self.update(|list| {
            let new = Revoked { under: under.map(|root| root.to_string()), expires_at };
            let revoked = list.revoked.entry(id.to_string()).or_insert(new);
            revoked.expires_at = revoked.expires_at.max(expires_at);
        })?;
        Ok(())
    }

    fn revoked_under(&mut self, root: WarrantId) -> Result<u64, StateError> {
        let root = Some(root.to_string());
        Ok(self.update(|_| ())?.revoked.values().filter(|revoked| revoked.under == root).count() as u64)
    }

    fn list_version(&mut self) -> Result<u64, StateError> {
        Ok(self.update(|_| ())?.version)
    }

    fn list(&mut self, now: u64) -> Result<(u64, Vec<WarrantId>), StateError> {
        let list =
            self.update(|list| list.revoked.retain(|_, revoked| revoked.expires_at.saturating_add(MARGIN) >= now))?;
        let ids: Result<_, _> = list.revoked.keys().map(|id| id.parse()).collect();
        Ok((list.version, ids.map_err(|_| StoreError::Unusable("the revocation list is damaged".into()))?))
    }

    fn probe(&mut self) -> Result<(), StateError> {
        if store::now() > self.probed + 1000 {
            self.store.put("issuer:health".into(), String::new(), Duration::from_secs(1))?;
            self.probed = store::now();
        }
        Ok(())
    }
}

fn key_of(id: WarrantId) -> String {
    format!("issuer:issued:{id}")
}

fn for_good(key: &str, old: Option<String>, new: String) -> Write {
    Write::swap(key.into(), old, new, store::later(store::now(), Duration::MAX))
}

fn contended() -> StoreError {
    StoreError::Unavailable("too many issuers are writing at once".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs a server in WARDSMITH_TEST_REDIS; peers/redis/run starts one"]
    fn replicas_on_redis_share_one_list_which_only_moves_on_even_if_redis_forgets() {
        let (url, now) = (std::env::var("WARDSMITH_TEST_REDIS").unwrap(), store::now().unsigned_abs() / 1000);
        let [mut first, mut second, mut newcomer] = [(); 3].map(|()| Shared::open(&url).unwrap());
        std::thread::scope(|threads| {
            for (replica, ids) in [(&mut first, 0..20), (&mut second, 20..40)] {
                threads.spawn(|| ids.for_each(|id| replica.revoke(WarrantId([id; 16]), None, now + 600).unwrap()));
            }
        });
        second.revoke(WarrantId([99; 16]), None, now - 2 * MARGIN).unwrap();
        let (version, ids) = first.list(now).unwrap();
        assert_eq!((ids.len(), second.list(now).unwrap()), (40, (version, ids.clone())));

        assert!(first.store.take(LIST).unwrap().is_some());
        assert!(newcomer.list(now).unwrap().1.is_empty());
        let restored = second.list(now).unwrap();
        assert!(restored.0 > version && restored.1 == ids);
        assert_eq!(newcomer.list(now).unwrap(), restored);
    }
}
