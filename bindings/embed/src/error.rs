//! Failures, sorted as both packages raise them.

use std::fmt::Display;
use std::io;
use std::path::Path;

use data_encoding::HEXLOWER;
use serde::Serialize;
use wardsmith_checkpoint::{Fault, Refusal};
use wardsmith_policy::Verdict;
use wardsmith_warrant::{Denial, MintError};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// The program gave something that cannot be used.
    Invalid(String),
    /// The store or the audit log cannot be used.
    Unavailable(String),
    File(io::Error),
    Refused(Box<Refused>),
}

/// A call that must not run.
#[derive(Debug, Serialize)]
pub struct Refused {
    /// Fit for the model.
    pub message: String,
    pub gate: String,
    pub rule: String,
    pub reason: String,
    /// A person could let it through.
    pub is_held: bool,
    /// Where the policy holds it.
    pub approval_id: Option<String>,
    /// Where the warrant does.
    pub request_hash: Option<String>,
}

pub fn invalid(cause: impl Display) -> Error {
    Error::Invalid(cause.to_string())
}

pub fn unavailable(cause: impl Display) -> Error {
    Error::Unavailable(cause.to_string())
}

/// Keeps the error's kind, so that a missing file can be told from others.
pub fn in_file(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::File(io::Error::new(error.kind(), format!("{}: {error}", path.display())))
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        unavailable(format!("Wardsmith cannot go on, because {fault}: {}", fault.detail()))
    }
}

impl From<Box<Refusal>> for Error {
    fn from(refusal: Box<Refusal>) -> Self {
        let (message, Refusal { verdict, gate, rule, reason, held, denial, .. }) = (refusal.to_string(), *refusal);
        let approval_id = held.filter(|held| held.grounds.signers.is_none()).map(|held| held.id);
        let (is_held, request_hash) = (verdict == Verdict::Ask, denial.as_ref().and_then(request_hash));
        Self::Refused(Box::new(Refused { message, gate, rule, reason, is_held, approval_id, request_hash }))
    }
}

impl From<Denial> for Error {
    fn from(denial: Denial) -> Self {
        let (message, request_hash) = (denial.to_string(), request_hash(&denial));
        let (gate, rule, is_held) = ("warrant".into(), denial.code.to_string(), request_hash.is_some());
        Self::Refused(Box::new(Refused {
            message,
            gate,
            rule,
            reason: denial.reason,
            is_held,
            approval_id: None,
            request_hash,
        }))
    }
}

impl From<MintError> for Error {
    fn from(error: MintError) -> Self {
        match &error {
            MintError::Refused(denial) => Denial { reason: error.to_string(), ..denial.clone() }.into(),
            MintError::NoRandomness(_) => unavailable(error),
            _ => invalid(error),
        }
    }
}

fn request_hash(denial: &Denial) -> Option<String> {
    denial.wanted.as_ref().map(|wanted| HEXLOWER.encode(&wanted.request_hash))
}
