//! Whose warrants are trusted, and which of them are revoked.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use wardsmith_checkpoint::store;
use wardsmith_warrant::{PublicKey, RevocationList, Trust, Verifier};

const MAX_LIST_BYTES: usize = 16 << 20;

/// The `warrants` section of a gateway's configuration.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WarrantSettings {
    pub roots: Vec<PublicKey>,
    /// The files or URLs that hold the signed revocation list. One that can be read is enough.
    #[serde(deserialize_with = "wardsmith_core::yaml::one_or_many")]
    pub revocations: Vec<String>,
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
            max_list_age: self.max_list_age.or(self.revocations.first().map(|_| 300)),
            single_use: self.single_use,
            clearances: self.clearances.clone(),
            ..Trust::roots(self.roots.iter().cloned())
        }
    }

    /// Reads the revocation list into `verifier`, and says if any place gave it. If none does for long, the list ages
    /// and warrants are refused.
    pub async fn load_revocations(&self, verifier: &Verifier) -> bool {
        // One place that hangs must not make the others' list grow old.
        let limit = Duration::from_secs(self.trust().max_list_age.map_or(10, |age| age / 2).clamp(1, 10));
        let load = async |place: &String| {
            let text = crate::client::read_document(place, MAX_LIST_BYTES, limit).await?;
            let list = text.trim().parse::<RevocationList>().map_err(|error| error.to_string())?;
            verifier.set_revocations(list, store::now().unsigned_abs() / 1000).map_err(|error| error.to_string())
        };
        let outcomes = futures::future::join_all(self.revocations.iter().map(load)).await;
        let is_renewed = outcomes.iter().any(Result::is_ok);
        for why in outcomes.into_iter().filter_map(Result::err).filter(|_| !is_renewed) {
            tracing::error!("the revocation list was not renewed: {why}");
        }
        is_renewed
    }
}
