//! Reads a log a line at a time, so that its size does not matter.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;
use wardsmith_checkpoint::audit::{Entry, VERSION};
use wardsmith_core::Saved;

use crate::exit::Failure;
use crate::terminal::printable;

/// A longer line is no entry, and is passed over without being held in memory.
const MAX_LINE_BYTES: u64 = 1 << 20;

pub(super) struct Record {
    pub time: Timestamp,
    pub entry: Entry,
}

pub(super) struct Reader {
    name: String,
    file: BufReader<File>,
    bytes: Vec<u8>,
    line_number: u64,
    any_readable: bool,
    unreadable: u64,
    first_unreadable: Option<u64>,
}

/// The one field that every version of a line has.
#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Reader {
    pub(super) fn open(path: &Path) -> Result<Self, Failure> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Failure::input(format!("cannot read {name}: {error}")))?;
        Ok(Self {
            name,
            file: BufReader::new(file),
            bytes: Vec::new(),
            line_number: 0,
            any_readable: false,
            unreadable: 0,
            first_unreadable: None,
        })
    }

    /// The next entry. A full disk can tear a line, so one that cannot be read is counted and the rest still are.
    pub(super) fn next_record(&mut self) -> Result<Option<Record>, Failure> {
        while self.read_line().map_err(|error| Failure::input(format!("cannot read {}: {error}", self.name)))? {
            let line = self.line();
            let entry = serde_json::from_str::<Entry>(line).ok().filter(|entry| entry.version == VERSION);
            if let Some(record) = entry.and_then(|entry| Some(Record { time: entry.time.parse().ok()?, entry })) {
                self.any_readable = true;
                return Ok(Some(record));
            }
            match serde_json::from_str(line) {
                Ok(Versioned { version }) if version > VERSION.into() => {
                    return Err(Failure::input(format!(
                        "{}, line {}: this is audit format {version}, and this release reads format {VERSION}; \
                         upgrade Wardsmith",
                        self.name, self.line_number
                    )));
                }
                _ if self.bytes.trim_ascii().is_empty() => {}
                _ => {
                    self.unreadable += 1;
                    self.first_unreadable.get_or_insert(self.line_number);
                }
            }
        }
        Ok(None)
    }

    fn read_line(&mut self) -> std::io::Result<bool> {
        self.bytes.clear();
        self.line_number += 1;
        let length = self.file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.bytes)?;
        if length as u64 == MAX_LINE_BYTES && !self.bytes.ends_with(b"\n") {
            self.file.skip_until(b'\n')?;
        }
        Ok(length > 0)
    }

    /// The text of the latest line.
    pub(super) fn line(&self) -> &str {
        str::from_utf8(&self.bytes).unwrap_or_default().without_bom().trim()
    }

    /// Warns of the lines that could not be read, and counts them. A file of nothing else is not an audit log.
    pub(super) fn finish(self) -> Result<u64, Failure> {
        let Some(first) = self.first_unreadable else { return Ok(0) };
        if !self.any_readable {
            return Err(Failure::input(format!(
                "{} is not an audit log: no line of it is an entry in UTF-8",
                self.name
            )));
        }
        let (name, count) = (printable(&self.name), self.unreadable);
        eprintln!("warning: {name}: left out {count} unreadable line(s), the first at line {first}");
        Ok(count)
    }
}
