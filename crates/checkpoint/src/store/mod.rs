//! State that outlives a gateway and is shared between gateways.
//!
//! It holds two things: append-only logs, and records that expire. Both are changed only by [`Store::commit`], which
//! does all that it is asked or nothing, and only if what the caller last read is still there. The store knows nothing
//! of what the entries mean, so both backends give the same guarantees with very little code.

mod redis;
mod sqlite;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// The version of the stored layout and of the entries in it.
const VERSION: i64 = 1;

/// The record by which a shared store that has forgotten is known.
pub(crate) const ERA: &str = "era";

/// Milliseconds since 1970.
pub type Moment = i64;

pub fn now() -> Moment {
    later(0, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

/// Stops at a century, which stands for never.
pub fn later(from: Moment, by: Duration) -> Moment {
    const CENTURY: Moment = 100 * 366 * 24 * 3_600_000;
    from.saturating_add(Moment::try_from(by.as_millis()).map_or(CENTURY, |by| by.min(CENTURY)))
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the state store failed: {0}")]
    Unavailable(String),
    #[error("the state is in format {0}, and this release reads format {VERSION}; upgrade Wardsmith")]
    Version(i64),
    #[error("the state cannot be used: {0}")]
    Unusable(String),
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Unusable(format!("an entry is damaged ({:?})", error.classify()))
    }
}

/// SQLite, for the gateways of one machine, or Redis, for replicas.
pub struct Store {
    backend: Box<dyn Backend>,
    file: Option<PathBuf>,
    identity: String,
}

impl Store {
    /// Opens a `redis://`, `rediss://` or `valkey://` URL, or else a SQLite file, which is made if need be.
    pub fn open(place: &str) -> Result<Self, StoreError> {
        match place.split_once("://") {
            Some(("sqlite" | "file", path)) => Self::open_file(Path::new(path)),
            Some(_) => {
                // Without its password, which may change.
                let identity = place.rsplit('@').next().unwrap_or(place).to_owned();
                Ok(Self { backend: Box::new(redis::Redis::open(place)?), file: None, identity })
            }
            None => Self::open_file(Path::new(place)),
        }
    }

    /// Opens a SQLite file, or `state.db` in a folder.
    pub fn open_file(path: &Path) -> Result<Self, StoreError> {
        let file = if path.is_dir() { path.join("state.db") } else { path.to_owned() };
        let backend = Box::new(sqlite::Sqlite::open(&file)?);
        let identity = file.canonicalize().unwrap_or_else(|_| file.clone()).display().to_string();
        Ok(Self { backend, file: Some(file), identity })
    }

    /// The same each time that this store is opened.
    pub(crate) fn identity(&self) -> &str {
        &self.identity
    }

    /// The SQLite file. `None` means that each use waits on a network.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// False, with nothing changed, if another writer came first.
    pub fn commit(&self, log: Option<&Append>, records: &[Write]) -> Result<bool, StoreError> {
        if log.is_none() && records.is_empty() { Ok(true) } else { self.backend.commit(log, records) }
    }

    /// The entries of a log that come after `seen`, or all of them if it has been started afresh since.
    pub fn read(&self, log: &str, seen: &Mark) -> Result<Tail, StoreError> {
        self.backend.read(log, seen)
    }

    pub fn get(&self, key: &str) -> Result<Option<String>, StoreError> {
        self.backend.get(key)
    }

    pub fn get_json<T: serde::de::DeserializeOwned>(&self, key: &str) -> Result<Option<T>, StoreError> {
        Ok(self.get(key)?.as_deref().map(serde_json::from_str).transpose()?)
    }

    /// Writes a record, whatever was there.
    pub fn put(&self, key: String, value: String, life: Duration) -> Result<(), StoreError> {
        self.commit(None, &[Write::put(key, value, later(now(), life))]).map(drop)
    }

    /// Removes a record and gives its value. Of many who try at once, one gets it.
    pub fn take(&self, key: &str) -> Result<Option<String>, StoreError> {
        let Some(value) = self.get(key)? else { return Ok(None) };
        Ok(self.commit(None, &[Write::remove(key.to_owned(), value.clone())])?.then_some(value))
    }
}

pub trait Backend: Send + Sync + 'static {
    fn read(&self, log: &str, seen: &Mark) -> Result<Tail, StoreError>;
    fn get(&self, key: &str) -> Result<Option<String>, StoreError>;
    fn commit(&self, log: Option<&Append>, records: &[Write]) -> Result<bool, StoreError>;
    /// The values of the records whose keys start with `prefix`.
    fn records(&self, prefix: &str) -> Result<Vec<String>, StoreError>;
    /// The names of the logs that start with `prefix`.
    fn logs(&self, prefix: &str) -> Result<Vec<String>, StoreError>;
    /// Frees the space of what has expired. Expired things are never returned, swept or not.
    fn sweep(&self) -> Result<(), StoreError>;
}

/// A place in a log. The default is that of a log which does not exist.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Mark {
    /// Random, and new each time that the log is started afresh.
    pub epoch: String,
    pub length: i64,
    pub expires: Moment,
}

#[derive(Debug, Default)]
pub struct Tail {
    pub end: Mark,
    pub entries: Vec<String>,
    /// In a shared store, the era's record at the same instant; empty if there is none.
    pub era: Option<String>,
}

/// One entry for a log.
pub struct Append<'a> {
    log: &'a str,
    expected: &'a Mark,
    entry: &'a str,
    /// The log's end once this is done.
    pub end: Mark,
}

impl<'a> Append<'a> {
    pub fn after(expected: &'a Mark, log: &'a str, entry: &'a str, expires: Moment) -> Self {
        match expected.length {
            0 => Self::replacing(expected, log, entry, expires),
            length => {
                Self { log, expected, entry, end: Mark { epoch: expected.epoch.clone(), length: length + 1, expires } }
            }
        }
    }

    /// Starts the log afresh with this entry.
    pub fn replacing(expected: &'a Mark, log: &'a str, entry: &'a str, expires: Moment) -> Self {
        Self { log, expected, entry, end: Mark { epoch: crate::digest::random(), length: 1, expires } }
    }
}

/// A change to one record.
#[derive(Debug, Clone)]
pub struct Write {
    key: String,
    /// What must be there now, if it matters.
    expected: Option<Option<String>>,
    value: Option<String>,
    expires: Moment,
}

impl Write {
    /// Puts `value`, whatever was there.
    pub fn put(key: String, value: String, expires: Moment) -> Self {
        Self { key, expected: None, value: Some(value), expires }
    }

    /// Puts `value` where `old` was read; `None` for a record that must not exist yet.
    pub fn swap(key: String, old: Option<String>, value: String, expires: Moment) -> Self {
        Self { key, expected: Some(old), value: Some(value), expires }
    }

    pub fn remove(key: String, old: String) -> Self {
        Self { key, expected: Some(Some(old)), value: None, expires: 0 }
    }
}

#[cfg(test)]
mod tests;
