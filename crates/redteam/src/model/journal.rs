//! Replies already paid for. A run is a pure function of its replies, so running again with them resumes it.

use std::collections::HashMap;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;
use serde_json::{Value, json};
use wardsmith_core::Saved;

use super::SetupError;

const VERSION: u64 = 1;

/// A reply's place. Whoever holds its lock is fetching it, so two threads never pay for the same one.
pub(super) type Slot = Arc<Mutex<Option<Value>>>;

/// Replies by the hash of their request: in memory and, if opened on a file, one to a line of JSON.
#[derive(Default)]
pub struct Journal {
    slots: Mutex<HashMap<String, Slot>>,
    file: Option<Mutex<File>>,
    found: usize,
}

#[derive(Deserialize)]
struct Line {
    version: u64,
    #[serde(default)]
    request: String,
    #[serde(default)]
    reply: Value,
}

impl Journal {
    /// Opens or creates a journal, and holds it against other runs. A line that a kill tore is skipped.
    pub fn open(path: &Path) -> Result<Self, SetupError> {
        let failed = |cause: String| SetupError(format!("cannot use the journal {}: {cause}", path.display()));
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file =
            options.read(true).append(true).create(true).open(path).map_err(|error| failed(error.to_string()))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(failed("another run is using it".into()));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(|error| failed(error.to_string()))?;
        let text = String::from_utf8_lossy(&bytes);
        let mut slots = HashMap::new();
        for line in text.lines().filter_map(|line| serde_json::from_str::<Line>(line.without_bom()).ok()) {
            if line.version != VERSION {
                let newer = line.version;
                return Err(failed(format!("it is journal format {newer}, and this release reads format {VERSION}")));
            }
            slots.insert(line.request, Arc::new(Mutex::new(Some(line.reply))));
        }
        // Appending to someone's other file would spoil it.
        if slots.contains_key("") || (slots.is_empty() && !text.trim().is_empty() && !text.trim().starts_with("{\"v")) {
            return Err(failed("it is some other kind of file".into()));
        }
        if !text.is_empty() && !text.ends_with('\n') {
            file.write_all(b"\n").map_err(|error| failed(error.to_string()))?;
        }
        Ok(Self { found: slots.len(), slots: Mutex::new(slots), file: Some(Mutex::new(file)) })
    }

    /// How many replies the file held when it was opened.
    pub fn found(&self) -> usize {
        self.found
    }

    pub(super) fn slot(&self, request: &str) -> Slot {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner).entry(request.to_owned()).or_default().clone()
    }

    pub(super) fn append(&self, request: &str, reply: &Value) -> io::Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let line = format!("{}\n", json!({"version": VERSION, "request": request, "reply": reply}));
        file.lock().unwrap_or_else(PoisonError::into_inner).write_all(line.as_bytes())
    }
}
