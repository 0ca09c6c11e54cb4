//! Whose warrants are trusted, and which of them are revoked.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use wardsmith_checkpoint::store;
use wardsmith_warrant::{PublicKey, RevocationList, Trust, Verifier};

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
        let installed = crate::client::read_document(place, MAX_LIST_BYTES, FETCH_LIMIT).await.and_then(|text| {
            let list = text.trim().parse::<RevocationList>().map_err(|error| error.to_string())?;
            verifier.set_revocations(list, now()).map_err(|error| error.to_string())
        });
        if let Err(why) = installed {
            tracing::error!("the revocation list was not renewed: {why}");
        }
    }
}
