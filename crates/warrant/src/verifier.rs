//! Judges a call against what was presented with it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use serde_json::Value as Json;

use crate::cache::Cache;
use crate::carrier::Presented;
use crate::cbor::Malformed;
use crate::chain::{Chain, VerifiedChain};
use crate::denial::{Code, Denial};
use crate::keys::PublicKey;
use crate::revocation::{RevocationError, RevocationList};
use crate::verdict::Verdict;

/// Whom a verifier believes, and what it demands.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trust {
    pub roots: Vec<PublicKey>,
    /// Denies everything unless a revocation list was signed within this many seconds.
    pub max_list_age: Option<u64>,
    /// The clearance that a leaf needs, by tool. `*` covers the tools that are not named.
    pub clearances: BTreeMap<String, u8>,
    /// Makes every proof and approval single-use, whatever the chain says.
    pub single_use: bool,
    /// How many seconds ahead a signer's clock may be. Expiry has no grace.
    pub skew: u64,
}

impl Trust {
    pub fn roots(roots: impl IntoIterator<Item = PublicKey>) -> Self {
        let roots = roots.into_iter().collect();
        Self { roots, max_list_age: None, clearances: BTreeMap::new(), single_use: false, skew: 30 }
    }
}

/// Trust and revocation as they stood at one moment.
#[derive(Debug, Clone)]
pub(crate) struct Standing {
    pub trust: Trust,
    /// The latest list from each key that was a root when it signed. What a retired root revoked stays revoked.
    lists: Vec<Arc<RevocationList>>,
}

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

    /// Checks a chain alone, as it stands at `now`. It is for showing a chain, and allows no call.
    pub fn verify(&self, chain: Chain, now: u64) -> Result<VerifiedChain, Denial> {
        let standing = self.standing();
        let verified = chain.verify(&standing.trust.roots)?;
        standing.check(verified.chain(), now).map(|()| verified)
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

impl Standing {
    /// All that can change about a verified chain.
    pub fn check(&self, chain: &Chain, now: u64) -> Result<(), Denial> {
        chain.check_root(&self.trust.roots)?;
        if let Some(age) = self.trust.max_list_age {
            let fresh = self.newest_list().is_some_and(|list| now <= list.issued_at().saturating_add(age));
            Code::RevocationListStale
                .unless(fresh, "the revocation list is missing, or older than this verifier allows")?;
        }
        chain.warrants().try_for_each(|warrant| {
            let revoked = self.lists.iter().any(|list| list.revokes(&warrant.id));
            Code::Revoked.unless(!revoked, "the warrant, or one that it comes from, is revoked")?;
            Code::Expired.unless(now < warrant.expires_at, "the warrant has expired")?;
            let begun = warrant.issued_at <= now.saturating_add(self.trust.skew);
            Code::NotYetValid.unless(begun, "the warrant is issued in the future; compare the clocks")
        })
    }

    pub fn newest_list(&self) -> Option<&RevocationList> {
        let trusted = self.lists.iter().filter(|list| self.trust.roots.contains(&list.issuer()));
        trusted.map(Arc::as_ref).max_by_key(|list| list.issued_at())
    }
}
