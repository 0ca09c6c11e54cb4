//! Whom a verifier believes, and which warrants they have revoked.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::chain::Chain;
use crate::denial::{Code, Denial};
use crate::keys::PublicKey;
use crate::revocation::RevocationList;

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
    pub lists: Vec<Arc<RevocationList>>,
}

impl Standing {
    pub(crate) fn is_single_use(&self, chain: &Chain) -> bool {
        self.trust.single_use || chain.warrants().any(|warrant| warrant.terms.single_use)
    }

    /// All that can change about a verified chain.
    pub(crate) fn check(&self, chain: &Chain, now: u64) -> Result<(), Denial> {
        chain.check_root(&self.trust.roots)?;
        self.check_list(now)?;
        chain.warrants().try_for_each(|warrant| {
            let revoked = self.lists.iter().any(|list| list.revokes(&warrant.id));
            Code::Revoked.unless(!revoked, "the warrant, or one that it comes from, is revoked")?;
            Code::Expired.unless(now < warrant.expires_at, "the warrant has expired")?;
            let begun = warrant.issued_at <= now.saturating_add(self.trust.skew);
            Code::NotYetValid.unless(begun, "the warrant is issued in the future; compare the clocks")
        })
    }

    pub(crate) fn check_list(&self, now: u64) -> Result<(), Denial> {
        if let Some(age) = self.trust.max_list_age {
            let fresh = self.newest_list().is_some_and(|list| now <= list.issued_at().saturating_add(age));
            Code::RevocationListStale
                .unless(fresh, "the revocation list is missing, or older than this verifier allows")?;
        }
        Ok(())
    }

    pub(crate) fn newest_list(&self) -> Option<&RevocationList> {
        let trusted = self.lists.iter().filter(|list| self.trust.roots.contains(&list.issuer()));
        trusted.map(Arc::as_ref).max_by_key(|list| list.issued_at())
    }
}
