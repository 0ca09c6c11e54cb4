//! Our failures as the package's exceptions.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use wardsmith_embed::{Error, Refused};

pyo3::import_exception!(wardsmith._errors, Denied);
pyo3::import_exception!(wardsmith._errors, ApprovalRequired);
pyo3::import_exception!(wardsmith._errors, Unavailable);

pub(crate) fn raised(error: impl Into<Error>) -> PyErr {
    match error.into() {
        Error::Invalid(why) => PyValueError::new_err(why),
        Error::Unavailable(why) => Unavailable::new_err(why),
        Error::File(error) => error.into(),
        Error::Refused(refused) => match *refused {
            Refused { message, gate, rule, reason, is_held: false, .. } => {
                Denied::new_err((message, gate, rule, reason))
            }
            Refused { message, gate, rule, reason, approval_id, request_hash, .. } => {
                ApprovalRequired::new_err((message, gate, rule, reason, approval_id, request_hash))
            }
        },
    }
}
