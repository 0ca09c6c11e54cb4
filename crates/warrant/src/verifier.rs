//! Judges a call against what was presented with it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use serde_json::Value as Json;

use crate::cache::Cache;
use crate::carrier::Presented;
use crate::cbor::Malformed;
use crate::chain::{Chain, VerifiedChain};
use crate::denial::Denial;
use crate::revocation::{RevocationError, RevocationList};
use crate::trust::{Standing, Trust};
use crate::verdict::Verdict;

/// Checks calls. Share one between threads: it remembers the chains that it has verified.
#[derive(Debug)]
pub struct Verifier {
    standing: RwLock<Arc<Standing>>,
    cache: Mutex<Cache>,
}

impl Verifier {
    /// A verifier that keeps up to 16 MiB of verified chains.
    pub fn new(trust: Trust) -> Self {
        Self::with_cache_bytes(trust, 16 << 20)
    }

    pub fn with_cache_bytes(trust: Trust, bytes: usize) -> Self {
        let standing = RwLock::new(Arc::new(Standing { trust, lists: Vec::new() }));
        Self { standing, cache: Mutex::new(Cache::bounded(bytes)) }
    }

    /// Judges one call at `now`, in Unix seconds. `arguments` must be as the caller sent and signed them.
    pub fn check<'a>(&self, presented: &Presented, tool: &'a str, arguments: &'a Json, now: u64) -> Verdict<'a> {
        let mut verdict = Verdict::new(self.standing(), tool, arguments, now);
        let known = self.cache().get(&presented.chain);
        let is_new = known.is_none();
        match known.map_or_else(|| verify(&presented.chain, &verdict.standing.trust).map(Arc::new), Ok) {
            Ok(chain) => verdict.judge(chain, presented),
            Err(denial) => verdict.refuse(denial),
        }
        // Only a holder may take up room: anyone who has seen a chain can spell it in endless ways.
        if let Some(chain) = verdict.held_chain().filter(|_| is_new) {
            self.cache().insert(&presented.chain, chain);
        }
        verdict
    }

    /// The chain, from the cache if it is there.
    pub(crate) fn verified(&self, text: &str) -> Result<Arc<VerifiedChain>, Denial> {
        let known = self.cache().get(text);
        known.map_or_else(|| verify(text, &self.standing().trust).map(Arc::new), Ok)
    }

    /// Whether any warrant could pass.
    pub fn has_roots(&self) -> bool {
        !self.standing().trust.roots.is_empty()
    }

    /// Checks a chain alone, as it stands at `now`. It is for showing a chain, and allows no call.
    pub fn verify(&self, chain: Chain, now: u64) -> Result<VerifiedChain, Denial> {
        let standing = self.standing();
        let verified = chain.verify(&standing.trust.roots)?;
        standing.check(verified.chain(), now).map(|()| verified)
    }

    /// Fails if every warrant would be denied at `now`, because the revocation list is missing or too old.
    pub fn can_accept(&self, now: u64) -> Result<(), Denial> {
        self.standing().check_list(now)
    }

    /// Takes effect from the next call, on chains seen before too. Revocation lists are kept.
    pub fn set_trust(&self, trust: Trust) {
        Arc::make_mut(&mut self.standing.write().unwrap_or_else(PoisonError::into_inner)).trust = trust;
    }

    /// Installs a list that a trusted root signed, unless it would undo that root's installed one.
    pub fn set_revocations(&self, list: RevocationList, now: u64) -> Result<(), RevocationError> {
        let mut standing = self.standing.write().unwrap_or_else(PoisonError::into_inner);
        if !standing.trust.roots.contains(&list.issuer()) {
            return Err(RevocationError::Untrusted);
        }
        if list.issued_at() > now.saturating_add(standing.trust.skew) {
            return Err(RevocationError::Early);
        }
        let installed = standing.lists.iter().find(|installed| installed.issuer() == list.issuer());
        if installed.map_or(Ok(true), |installed| list.supersedes(installed))? {
            let lists = &mut Arc::make_mut(&mut standing).lists;
            lists.retain(|installed| installed.issuer() != list.issuer());
            lists.push(Arc::new(list));
        }
        Ok(())
    }

    /// How many verified chains are remembered.
    pub fn cached_chains(&self) -> usize {
        self.cache().len()
    }

    pub(crate) fn standing(&self) -> Arc<Standing> {
        Arc::clone(&self.standing.read().unwrap_or_else(PoisonError::into_inner))
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn verify(text: &str, trust: &Trust) -> Result<VerifiedChain, Denial> {
    let chain: Chain = text.parse().map_err(|cause| Malformed(format!("the warrant cannot be read: {cause}")))?;
    chain.verify(&trust.roots)
}
