//! What warrants need from a checkpoint: trusted roots, a fresh revocation list, and a place to record spending.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use wardsmith_policy::{Decision, Gate};
use wardsmith_warrant::{Decimal, Denial, PublicKey, RevocationList, Spend, Trust, Verifier};

use super::{Fault, Refusal};
use crate::store::{self, Moment, Store, StoreError, Write};

const FETCH_LIMIT: Duration = Duration::from_secs(10);
const MAX_LIST_BYTES: usize = 16 << 20;

/// The `warrants` section of a gateway's configuration.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WarrantSettings {
    pub roots: Vec<PublicKey>,
    /// A file or URL that holds the signed revocation list.
    pub revocations: Option<String>,
    /// Warrants are refused while the list is older than this many seconds. By default, five minutes.
    pub max_list_age: Option<u64>,
    /// Makes every proof single-use, whatever its chain says.
    pub single_use: bool,
    pub clearances: BTreeMap<String, u8>,
    /// The private key that signs receipts, and the file that they go to.
    pub receipt_key: Option<PathBuf>,
    pub receipts: Option<PathBuf>,
}

impl WarrantSettings {
    pub fn trust(&self) -> Trust {
        Trust {
            max_list_age: self.max_list_age.or(self.revocations.as_ref().map(|_| 300)),
            single_use: self.single_use,
            clearances: self.clearances.clone(),
            ..Trust::roots(self.roots.iter().cloned())
        }
    }

    /// Reads the revocation list into `verifier`. If this keeps failing, the list ages and warrants are refused.
    pub async fn load_revocations(&self, verifier: &Verifier) {
        let Some(place) = &self.revocations else { return };
        let now = || u64::try_from(store::now() / 1000).unwrap_or_default();
        let installed = crate::service::read_document(place, MAX_LIST_BYTES, FETCH_LIMIT).await.and_then(|text| {
            let list = text.trim().parse::<RevocationList>().map_err(|error| error.to_string())?;
            verifier.set_revocations(list, now()).map_err(|error| error.to_string())
        });
        if let Err(why) = installed {
            tracing::error!("the revocation list was not renewed: {why}");
        }
    }
}

/// Follows the roots in a configuration file, and the revocation list, for as long as it is polled.
///
/// `extra_roots` are trusted whatever the file says. A file that no longer loads changes nothing.
pub async fn keep_trust_current(
    verifier: &Verifier,
    config: &Path,
    mut settings: WarrantSettings,
    extra_roots: &[PublicKey],
) {
    loop {
        let period = settings.trust().max_list_age.map_or(5, |age| age / 4).clamp(1, 5);
        tokio::time::sleep(Duration::from_secs(period)).await;
        if let Ok(crate::service::Config { warrants: mut latest, .. }) = crate::service::Config::read(config) {
            latest.roots.extend_from_slice(extra_roots);
            if latest != settings {
                tracing::warn!("warrants are now checked against {} roots", latest.roots.len());
                verifier.set_trust(latest.trust());
                settings = latest;
            }
        }
        settings.load_revocations(verifier).await;
    }
}

/// The writes that record a call's spending. Each depends on what was read here, so two calls cannot spend the same.
pub(super) fn spend(store: &Store, spend: &Spend) -> Result<Result<Vec<Write>, Denial>, Fault> {
    let moment = |seconds: u64| -> Moment { store::later(0, Duration::from_secs(seconds)) };
    let never = store::later(store::now(), Duration::MAX);
    let mut writes = Vec::new();
    for once in &spend.once {
        let key = format!("used:{}", once.key);
        if store.get(&key)?.is_some() {
            return Ok(Err(once.denial()));
        }
        writes.push(Write::swap(key, None, String::new(), moment(once.expires_at)));
    }
    for charge in &spend.charges {
        let key = format!("spent:{}", charge.key);
        let stored = store.get(&key)?;
        let spent = stored.as_deref().map_or(Ok(Decimal::ZERO), str::parse);
        match charge.added_to(spent.map_err(|_| StoreError::Unusable("a budget's counter is damaged".into()))?) {
            Ok(total) => {
                writes.push(Write::swap(key, stored, total.to_string(), charge.expires_at.map_or(never, moment)))
            }
            Err(denial) => return Ok(Err(denial)),
        }
    }
    Ok(Ok(writes))
}

pub(super) fn refusal(denial: Denial) -> Box<Refusal> {
    let mut refusal = Refusal::of(Decision::deny(Gate::Warrant, denial.code.as_str(), &denial.reason));
    refusal.denial = Some(denial);
    refusal
}
