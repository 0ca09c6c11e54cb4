//! A failure of the checkpoint itself.

use crate::store::StoreError;

/// A failure of the checkpoint's own, which closes it. What it displays is fit for a caller; `detail` is for the log.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("its state store is unavailable")]
    Store(#[from] StoreError),
    #[error("its audit log cannot be written")]
    Audit(std::io::Error),
}

impl Fault {
    pub fn detail(&self) -> String {
        match self {
            Self::Store(error) => error.to_string(),
            Self::Audit(error) => error.to_string(),
        }
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        Self::Store(error.into())
    }
}
