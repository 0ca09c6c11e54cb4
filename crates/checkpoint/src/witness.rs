//! A note of each scope, kept outside the store, by which a store that has lost one is told from a clean start.
//!
//! The notes are beside the audit log. They are a second chance, so failing to write one fails nothing.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::WholeFile;
use crate::audit::Entry;
use crate::digest;
use crate::home::{Home, append_private};
use crate::store::{self, Mark, Moment, Store};
use crate::sync::lock;

/// A scope's expiry is noted again when it has moved this far.
const STEP: Duration = Duration::from_secs(60);
/// How long after its expiry a scope is remembered to have existed.
const LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

pub(crate) struct Witness {
    folder: Option<PathBuf>,
    /// Tells apart the stores that share an audit log.
    store: String,
    /// What has yet to be warned of and audited.
    news: Mutex<Vec<Entry>>,
}

/// Where a scope's log stood when it began, or last grew more tainted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Note {
    epoch: String,
    length: i64,
    expires: Moment,
    taint: (bool, bool),
}

pub(crate) enum Fate {
    Lost,
    Expired,
}

impl Note {
    /// What has become of the scope, if its log does not come as far as this note.
    pub(crate) fn fate(&self, end: &Mark) -> Option<Fate> {
        match end.length {
            0 if self.expires <= store::now() => Some(Fate::Expired),
            0 => Some(Fate::Lost),
            length => (end.epoch == self.epoch && length < self.length).then_some(Fate::Lost),
        }
    }
}

impl Witness {
    pub(crate) fn new(store: &Store, audit: &Path) -> Self {
        let is_plain = audit.is_file() && !audit.starts_with("/dev");
        let folder = if is_plain {
            Some(audit.with_extension("scopes"))
        } else {
            Home::root().ok().map(|root| root.join("scopes"))
        };
        let folder = folder.and_then(|folder| std::path::absolute(folder).ok());
        Self { folder, store: store.identity().to_owned(), news: Mutex::default() }
    }

    pub(crate) fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    pub(crate) fn read(&self, scope: &str) -> Option<Note> {
        read(&self.path(scope)?)
    }

    /// Notes a scope's log as it now ends, if `last` no longer stands for it.
    pub(crate) fn update(&self, scope: &str, last: &mut Note, end: &Mark, taint: (bool, bool)) {
        if (&last.epoch, last.taint) == (&end.epoch, taint)
            && (last.expires..store::later(last.expires, STEP)).contains(&end.expires)
        {
            return;
        }
        *last = Note { epoch: end.epoch.clone(), length: end.length, expires: end.expires, taint };
        self.write(self.path(scope), last);
    }

    /// The id of the shared store's era, as it was last seen from here.
    pub(crate) fn era(&self) -> Option<String> {
        read(&self.era_path()?)
    }

    pub(crate) fn note_era(&self, id: &str) {
        if self.era().as_deref() != Some(id) {
            self.write(self.era_path(), &id);
        }
    }

    fn era_path(&self) -> Option<PathBuf> {
        Some(self.path("")?.with_extension("era"))
    }

    fn write(&self, path: Option<PathBuf>, note: &impl Serialize) {
        let (Some(folder), Some(path)) = (&self.folder, path) else { return };
        let write = || -> std::io::Result<()> {
            // This makes the folder, and makes it private.
            append_private(&path)?;
            WholeFile::private(&path)?.with(serde_json::to_vec(note)?)?.replace_unsynced()
        };
        if let Err(error) = write() {
            tracing::warn!(
                "a loss of the state could go unnoticed, since {} cannot be written: {error}",
                folder.display()
            );
        }
    }

    /// Of many gateways that try at once, one is told true.
    pub(crate) fn remove(&self, scope: &str) -> bool {
        self.path(scope).is_some_and(|path| std::fs::remove_file(path).is_ok())
    }

    pub(crate) fn report(&self, scope: &str, event: &str, reason: &str) {
        tracing::warn!("scope {scope:?}: {reason}");
        lock(&self.news).push(Entry { scope: Some(scope.into()), reason: Some(reason.into()), ..Entry::new(event) });
    }

    pub(crate) fn report_loss(&self) {
        let reason = "the shared store has lost state, so outward calls and spending are held in every conversation; \
                      end those that were open, then run `wardsmith taint clear --lost`";
        tracing::error!("{reason}");
        lock(&self.news).push(Entry { reason: Some(reason.into()), ..Entry::new("lost") });
    }

    pub(crate) fn take_news(&self) -> Vec<Entry> {
        std::mem::take(&mut lock(&self.news))
    }

    pub(crate) fn sweep(&self) {
        for file in self.folder.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
            let age = file.metadata().and_then(|file| file.modified()).ok().and_then(|then| then.elapsed().ok());
            if age > Some(LIFE)
                && read(&file.path()).is_some_and(|note: Note| store::later(note.expires, LIFE) < store::now())
            {
                let _ = std::fs::remove_file(file.path());
            }
        }
    }

    fn path(&self, scope: &str) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(&digest::of_bytes(format!("{}{scope}", self.store))[..32]))
    }
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}
