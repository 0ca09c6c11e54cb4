//! Whether a good call would be allowed now.

use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde_json::Value;
use wardsmith_policy::draft::WarrantUse;

use super::Checkpoint;
use crate::audit::Entry;
use crate::fault::Fault;
use crate::store;
use crate::sync::lock;

/// Anyone may ask, so the store is written to no more often than this.
const WRITE_PERIOD: Duration = Duration::from_secs(1);

impl Checkpoint {
    /// Whether calls could be judged, stored and audited now.
    pub fn health(&self) -> Result<(), Fault> {
        self.recall::<Value>("health")?;
        // A full or read-only store still answers reads.
        if store::now() >= store::later(self.last_written.load(Relaxed), WRITE_PERIOD) {
            self.keep("health".into(), &true, WRITE_PERIOD)?;
            self.last_written.store(store::now(), Relaxed);
        }
        // A replica that is not ready gets no calls, so nothing else would show that its log has recovered.
        if self.audit.is_failing() {
            self.write_audit(&Entry::new("probe"))?;
        }
        match self.receipts.as_ref().is_some_and(crate::Receipts::has_just_failed) {
            true => Err(Fault::Audit(io::Error::other("a receipt could not be written"))),
            false => Ok(()),
        }
    }

    /// Why even a good call, or one with a good warrant, would be refused now. Observing refuses none for its warrant.
    pub fn unreadiness(&self) -> Option<String> {
        let needs_warrants =
            || lock(&self.policies).iter().any(|it| it.current().draft().warrant == WarrantUse::Required);
        match self.health() {
            Err(fault) => Some(fault.to_string()),
            Ok(()) if self.is_observing() => None,
            Ok(()) if !self.verifier.has_roots() && needs_warrants() => {
                Some("a policy requires warrants, and no root is trusted".into())
            }
            Ok(()) => self.verifier.can_accept(store::now().unsigned_abs() / 1000).err().map(|denial| denial.reason),
        }
    }
}
