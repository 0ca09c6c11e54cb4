//! What the issuer has issued and revoked. Each change is stored before it is answered.

mod shared;
mod sqlite;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wardsmith_checkpoint::store::StoreError;
use wardsmith_warrant::{Hash, Link, WarrantId};

/// Records outlive their warrants by this many seconds, for verifiers whose clocks are behind.
const MARGIN: u64 = 3600;

/// Where the records are.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Place {
    File(PathBuf),
    /// Of Redis or Valkey. It may hold a password.
    Url(String),
}

/// The issuer's state cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("the issuer's state has format {0}, and this release reads format {VERSION}", VERSION = sqlite::VERSION)]
    Version(i64),
    #[error("the issuer's state cannot be used: {0}")]
    Database(#[from] rusqlite::Error),
    #[error("the issuer's state cannot be opened: {0}")]
    File(#[from] std::io::Error),
    #[error(transparent)]
    Shared(#[from] StoreError),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Issued {
    pub hash: Hash,
    pub caller: String,
    pub expires_at: u64,
}

pub(super) trait Records: Send {
    fn add_issued(&mut self, link: &Link, caller: &str) -> Result<(), StateError>;
    fn issued(&mut self, id: WarrantId) -> Result<Option<Issued>, StateError>;
    /// Each key under which a warrant still lives, and until when.
    fn live_roots(&mut self, now: u64) -> Result<Vec<(String, u64)>, StateError>;
    /// `under` is the root warrant on whose holder's request it is revoked.
    fn revoke(&mut self, id: WarrantId, under: Option<WarrantId>, expires_at: u64) -> Result<(), StateError>;
    fn revoked_under(&mut self, root: WarrantId) -> Result<u64, StateError>;
    /// It grows with each change to the list.
    fn list_version(&mut self) -> Result<u64, StateError>;
    /// The list's version and ids, without those that have long expired.
    fn list(&mut self, now: u64) -> Result<(u64, Vec<WarrantId>), StateError>;
    /// Fails if the state can be read and not written, where making the list would not show that.
    fn probe(&mut self) -> Result<(), StateError> {
        Ok(())
    }
}

pub(super) fn open(place: &Place) -> Result<Box<dyn Records>, StateError> {
    Ok(match place {
        Place::File(path) => Box::new(sqlite::Sqlite::open(path)?),
        Place::Url(url) => Box::new(shared::Shared::open(url)?),
    })
}
