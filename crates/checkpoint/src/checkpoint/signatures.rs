//! Calls that a warrant holds for its approvers' signatures.
//!
//! A signature may travel with the call. Otherwise the call waits with the others that are held, and the signatures
//! that it is given are kept in the store until it is made again.

use std::time::Duration;

use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};
use wardsmith_warrant::{Approval as Signature, ApprovalTerms, Denial, Hash, PublicKey, SigningKey, Wanted};

use super::{Checkpoint, approvals};
use crate::approval::{self, Answer, Answered, Approval, Approver, PREFIX};
use crate::attempt::{Attempt, Caller};
use crate::fault::Fault;
use crate::store::{self, Store, Write};

/// How long a signature that is given here is good for.
const LIFE: Duration = Duration::from_secs(600);

/// Whose signatures a held call needs, and on what.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signers {
    /// In hex. It covers the warrant, the tool and the arguments.
    pub request_hash: String,
    pub keys: Vec<PublicKey>,
    pub need: usize,
}

/// Why a signature was not taken.
#[derive(Debug, thiserror::Error)]
pub enum SignError {
    #[error("this call is not held by a warrant, so it needs no key")]
    NotWanted,
    #[error("this key is not one of the warrant's approvers")]
    NotAnApprover,
    #[error("the call no longer waits")]
    Gone,
    #[error(transparent)]
    NoRandomness(#[from] wardsmith_warrant::NoRandomness),
    #[error(transparent)]
    Fault(#[from] Fault),
}

/// The signatures that the store has for one call.
pub(super) struct Kept {
    key: String,
    stored: Option<String>,
    pub signatures: Vec<String>,
}

impl Signers {
    pub(super) fn of(denial: &Denial) -> Option<Self> {
        let Wanted { request_hash, need, approvers, .. } = denial.wanted.clone()?;
        Some(Self { request_hash: HEXLOWER.encode(&request_hash), keys: approvers, need })
    }

    pub(super) fn kept(&self, store: &Store) -> Result<Kept, Fault> {
        let key = format!("signed:{}", self.request_hash);
        let stored = store.get(&key)?;
        let signatures = stored.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        Ok(Kept { key, stored, signatures })
    }

    fn hash(&self) -> Option<Hash> {
        HEXLOWER.decode(self.request_hash.as_bytes()).ok()?.try_into().ok()
    }
}

impl Kept {
    /// The write that uses them up. `None` if another call has come first.
    pub(super) fn used(&self, store: &Store) -> Result<Option<Write>, Fault> {
        let unchanged = store.get(&self.key)?.filter(|now| Some(now) == self.stored.as_ref());
        Ok(unchanged.map(|stored| Write::remove(self.key.clone(), stored)))
    }
}

/// Takes back the request of a call that has come with its own signatures, so that nobody signs for it a second time.
pub(super) fn no_longer_waits(store: &Store, caller: &Caller, attempt: &Attempt) -> Result<Option<Write>, Fault> {
    let key = format!("{PREFIX}{}", approval::id_of(caller, attempt));
    let Some(stored) = store.get(&key)? else { return Ok(None) };
    let is_for_signers = serde_json::from_str::<Approval>(&stored)?.grounds.signers.is_some();
    Ok(is_for_signers.then(|| Write::remove(key, stored)))
}

impl Checkpoint {
    /// Signs a held call with an approver's key. It is audited first. Gives how many more signatures it needs.
    pub fn sign(&self, held: &Approval, key: &SigningKey, by: &str) -> Result<usize, SignError> {
        let signers = held.grounds.signers.as_ref().ok_or(SignError::NotWanted)?;
        if !signers.keys.contains(&key.public()) {
            return Err(SignError::NotAnApprover);
        }
        let now = u64::try_from(store::now() / 1000).unwrap_or_default();
        let request_hash = signers.hash().ok_or(SignError::Gone)?;
        let terms =
            ApprovalTerms { request_hash, external_id: by.into(), approved_at: now, expires_at: now + LIFE.as_secs() };
        let (signature, approver) =
            (Signature::sign(key, terms)?, Approver::local(&format!("{by}, with key {}", key.public())));
        self.write_audit(&approvals::entry(held, Answer::Once, &approver))?;
        let record = format!("{PREFIX}{}", held.id);
        let added = self.using_store(|store| {
            loop {
                let Some(open) = store.get(&record)? else { return Ok(None) };
                if serde_json::from_str::<Approval>(&open)?.ticket() != held.ticket() {
                    return Ok(None);
                }
                let Kept { key, stored, mut signatures } = signers.kept(store)?;
                let counts = |one: Signature| one.approver() != signature.approver() && one.terms().expires_at > now;
                signatures.retain(|earlier| earlier.parse().is_ok_and(counts));
                signatures.push(signature.to_string());
                let (lacking, expires) =
                    (signers.need.saturating_sub(signatures.len()), store::later(store::now(), LIFE));
                let mut writes = vec![Write::swap(key, stored, serde_json::to_string(&signatures)?, expires)];
                if lacking == 0 {
                    let answered = Answered { answer: Answer::Once, by: by.into(), at: store::now(), has_run: false };
                    writes.extend([
                        Write::remove(record.clone(), open),
                        Approval { answered: Some(answered), ..held.clone() }.closed()?,
                    ]);
                }
                if store.commit(None, &writes)? {
                    return Ok(Some(lacking));
                }
            }
        });
        added?.ok_or(SignError::Gone)
    }
}
