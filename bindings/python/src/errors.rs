//! Our failures as the package's exceptions.

use std::fmt::Display;
use std::io;
use std::path::Path;

use data_encoding::HEXLOWER;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use wardsmith_checkpoint::{Fault, Refusal};
use wardsmith_policy::Verdict;
use wardsmith_warrant::{Denial, MintError};

pyo3::import_exception!(wardsmith._errors, Denied);
pyo3::import_exception!(wardsmith._errors, ApprovalRequired);
pyo3::import_exception!(wardsmith._errors, Unavailable);

pub fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

pub fn unavailable(cause: impl Display) -> PyErr {
    Unavailable::new_err(cause.to_string())
}

/// Keeps the error's kind, so that Python raises `FileNotFoundError` and its like.
pub fn in_file(path: &Path) -> impl FnOnce(io::Error) -> PyErr {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display())).into()
}

pub fn fault(fault: Fault) -> PyErr {
    unavailable(format!("Wardsmith cannot go on, because {fault}: {}", fault.detail()))
}

pub fn refused(refusal: &Refusal) -> PyErr {
    let (message, Refusal { gate, rule, reason, .. }) = (refusal.to_string(), refusal);
    if refusal.verdict != Verdict::Ask {
        return Denied::new_err((message, gate.clone(), rule.clone(), reason.clone()));
    }
    let id = refusal.held.as_ref().filter(|held| held.grounds.signers.is_none()).map(|held| held.id.clone());
    let hash = refusal.denial.as_ref().and_then(request_hash);
    ApprovalRequired::new_err((message, gate.clone(), rule.clone(), reason.clone(), id, hash))
}

pub fn denied(denial: Denial) -> PyErr {
    let (message, hash, rule) = (denial.to_string(), request_hash(&denial), denial.code.as_str());
    match hash {
        Some(hash) => ApprovalRequired::new_err((message, "warrant", rule, denial.reason, None::<String>, hash)),
        None => Denied::new_err((message, "warrant", rule, denial.reason)),
    }
}

pub fn unsigned(error: MintError) -> PyErr {
    match &error {
        MintError::Refused(denial) => denied(Denial { reason: error.to_string(), ..denial.clone() }),
        MintError::NoRandomness(_) => unavailable(error),
        _ => invalid(error),
    }
}

fn request_hash(denial: &Denial) -> Option<String> {
    denial.wanted.as_ref().map(|wanted| HEXLOWER.encode(&wanted.request_hash))
}
