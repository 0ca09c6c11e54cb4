//! Makes a conversation's hooks take turns, and keeps the fact that one of them did not finish.
//!
//! A result cannot be withheld from the model. If its hook times out, is killed or finds the store locked, the next
//! hook must know, so that fact is kept outside the store: as a file that is not empty.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use wardsmith_checkpoint::digest;
use wardsmith_checkpoint::home::append_private;

use crate::host::Host;

const PATIENCE: Duration = Duration::from_secs(6);

/// The sole right to change a conversation, until it is dropped.
pub(crate) struct Turn {
    path: PathBuf,
    _lock: File,
    /// How many marks there were once this turn had made its own.
    marks: u64,
    /// An earlier hook left text unrecorded.
    pub follows_a_miss: bool,
}

impl Turn {
    /// With `shows_text`, the event counts as missed until [`finish`](Self::finish).
    pub(crate) fn take(path: &Path, shows_text: bool) -> io::Result<Self> {
        let (mut file, started) = (append_private(path)?, Instant::now());
        // On Windows a lock would bar the other hooks' marks, so it is on a file of its own.
        let lock = if cfg!(windows) { append_private(&path.with_extension("lock")) } else { file.try_clone() }?;
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::WouldBlock) if started.elapsed() < PATIENCE => {
                    std::thread::sleep(Duration::from_millis(1));
                }
                Err(error) => {
                    file.write_all(mark(shows_text))?;
                    return Err(error.into());
                }
            }
        }
        let earlier = file.metadata()?.len();
        file.write_all(mark(shows_text))?;
        Ok(Self {
            path: path.to_owned(),
            _lock: lock,
            marks: earlier + u64::from(shows_text),
            follows_a_miss: earlier > 0,
        })
    }

    /// Call it once the event, and any earlier miss, is in the store.
    pub(crate) fn finish(self) -> io::Result<()> {
        let is_all_recorded = self.marks > 0 && self.path.metadata()?.len() == self.marks;
        if is_all_recorded { File::create(&self.path).map(drop) } else { Ok(()) }
    }
}

fn mark(shows_text: bool) -> &'static [u8] {
    if shows_text { b"!" } else { b"" }
}

pub(crate) fn path(folder: &Path, host: Host, session: &str) -> PathBuf {
    folder.join(&digest::of_bytes(format!("{host}:{session}"))[..32])
}

/// For an event that never got its turn.
pub(crate) fn note_miss(path: &Path) -> io::Result<()> {
    append_private(path)?.write_all(mark(true))
}

pub(crate) fn has_miss(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| about.len() > 0)
}

/// Removes the empty files of conversations that have been quiet for longer than `life`.
pub(crate) fn sweep(folder: &Path, life: Duration) {
    for file in folder.read_dir().into_iter().flatten().flatten() {
        let age = file.metadata().ok().filter(|about| about.len() == 0).and_then(|about| about.modified().ok());
        if age.is_some_and(|modified| modified.elapsed().is_ok_and(|age| age > life)) {
            // One that stays costs a little room, and nothing else.
            let _ = std::fs::remove_file(file.path());
        }
    }
}
