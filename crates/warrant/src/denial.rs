//! Why a call was refused.

use std::fmt;

use crate::cbor::Malformed;
use crate::keys::{Hash, PublicKey};

/// A refusal. Its reason may name tools and arguments, but never quotes a value of the call or of the warrant.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason} ({code})")]
pub struct Denial {
    pub code: Code,
    pub reason: String,
    /// With [`Code::ApprovalRequired`]: what would let the call through.
    pub wanted: Option<Wanted>,
}

/// The approvals that a gated call still lacks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wanted {
    /// What an approver signs.
    pub request_hash: Hash,
    pub got: usize,
    pub need: usize,
    /// Whose signatures count.
    pub approvers: Vec<PublicKey>,
}

/// The kind of a refusal, as receipts record it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Code {
    /// The carrier, the chain or the arguments cannot be read, or are over a limit.
    Malformed,
    UntrustedRoot,
    SignatureInvalid,
    /// The links do not follow from one another.
    ChainBroken,
    /// A link allows more than its parent.
    Widened,
    Expired,
    NotYetValid,
    Revoked,
    /// There is no revocation list as recent as the verifier demands.
    RevocationListStale,
    ToolNotAuthorized,
    InsufficientClearance,
    ProofInvalid,
    ConstraintViolation,
    ApprovalRequired,
    BudgetExceeded,
    /// A single-use proof or approval was used before.
    Replayed,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Malformed => "malformed",
            Self::UntrustedRoot => "untrusted-root",
            Self::SignatureInvalid => "signature-invalid",
            Self::ChainBroken => "chain-broken",
            Self::Widened => "invalid-attenuation",
            Self::Expired => "warrant-expired",
            Self::NotYetValid => "warrant-not-yet-valid",
            Self::Revoked => "warrant-revoked",
            Self::RevocationListStale => "revocation-list-stale",
            Self::ToolNotAuthorized => "tool-not-authorized",
            Self::InsufficientClearance => "insufficient-clearance",
            Self::ProofInvalid => "pop-signature-invalid",
            Self::ConstraintViolation => "constraint-violation",
            Self::ApprovalRequired => "approval-required",
            Self::BudgetExceeded => "budget-exceeded",
            Self::Replayed => "replayed",
        }
    }

    pub(crate) fn because(self, reason: impl Into<String>) -> Denial {
        Denial { code: self, reason: reason.into(), wanted: None }
    }

    /// Refuses for `reason` unless `holds`.
    pub(crate) fn unless(self, holds: bool, reason: &str) -> Result<(), Denial> {
        if holds { Ok(()) } else { Err(self.because(reason)) }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl From<Malformed> for Denial {
    fn from(error: Malformed) -> Self {
        Code::Malformed.because(error.0)
    }
}
