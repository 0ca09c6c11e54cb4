//! The audit log: one line of JSON for each decision, and for each thing that a person did.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use crate::home::append_private;
use crate::sync::lock;

/// The version of the line format.
pub const VERSION: u32 = 1;

/// One line. It never holds an argument's value or a result.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub version: u32,
    /// RFC 3339, in UTC.
    pub time: String,
    /// `decision`, `approval`, `withdrawal`, `clear`, `expired`, `restored`, `lost`, `pin`, `reload`, `roots`, `sign-in` or
    /// `probe`.
    pub event: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caller: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// What was judged: a `tool` call, a `resource` address, or another `outflow` of data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// The tool's name; on the other routes, the method's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// `allow`, `ask` or `deny`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The gateway was only observing, so the call went on whatever the decision.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub observed: bool,
    /// The `audit` rules that matched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub audits: Vec<String>,
    /// The digest of the arguments as compact JSON with sorted keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments_sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warrant: Option<String>,
    /// The id of the warrant that its chain starts with, and the key that holds its last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root_warrant: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub holder: Option<String>,
    /// Who answered, cleared or accepted, and by what means.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// That person at the identity provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The command that a person runs to allow a held call, or else what would have to change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    /// That approval could be given for the conversation or the project.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub can_last: bool,
    /// When the request for approval stops waiting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy_sha256: Option<String>,
    /// The process that wrote the line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replica: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace_id: Option<String>,
    /// The keys whose warrants are now trusted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roots: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate: Option<Opinion>,
}

/// What a candidate policy would have decided.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Opinion {
    pub decision: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub policy_sha256: Option<String>,
}

impl Entry {
    /// An event that happens now.
    pub fn new(event: &str) -> Self {
        let time = format!("{:.6}", jiff::Timestamp::now());
        Self { version: VERSION, time, event: event.to_owned(), ..Self::default() }
    }

    pub fn candidate_differs(&self) -> bool {
        self.candidate.as_ref().is_some_and(|opinion| Some(&opinion.decision) != self.decision.as_ref())
    }
}

/// A file of JSON lines that many processes may append to at once.
#[derive(Debug)]
pub struct LineLog {
    path: PathBuf,
    open: Mutex<Open>,
}

#[derive(Debug)]
struct Open {
    file: File,
    /// The file may end in part of a line, which must not spoil the next one.
    torn: bool,
    failing: bool,
}

impl LineLog {
    pub fn open(path: &Path) -> io::Result<Self> {
        let open = Open { file: append_private(path)?, torn: ends_mid_line(path).unwrap_or(false), failing: false };
        Ok(Self { path: path.to_owned(), open: Mutex::new(open) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Hands one whole line to the operating system before it returns, so killing this process cannot lose it.
    pub fn write(&self, entry: &impl Serialize) -> io::Result<()> {
        let mut line = Vec::with_capacity(512);
        line.push(b'\n');
        serde_json::to_writer(&mut line, entry)?;
        line.push(b'\n');
        let mut open = lock(&self.open);
        let start = usize::from(!open.torn);
        let written = open.file.write_all(&line[start..]);
        (open.torn, open.failing) = (written.is_err(), written.is_err());
        written
    }

    /// The same, in a file that another program may lock, rewrite and replace.
    pub fn write_in_turn(&self, entry: &impl Serialize) -> io::Result<()> {
        if !self.path.is_file() {
            return self.reopen().and_then(|()| self.write(entry));
        }
        loop {
            let turn = File::open(&self.path)?;
            turn.lock()?;
            // If the lock was waited for, it may be that of a file which has since been replaced.
            let stamp = |about: std::fs::Metadata| (about.len(), about.modified().ok());
            if stamp(turn.metadata()?) == stamp(self.path.metadata()?) {
                self.reopen()?;
                // Elsewhere a lock bars our own writing too.
                let _held = cfg!(unix).then_some(turn);
                return self.write(entry);
            }
        }
    }

    /// Whether the last write failed.
    pub(crate) fn is_failing(&self) -> bool {
        lock(&self.open).failing
    }

    /// Opens the path again, so that a log which was rotated away goes on in a new file.
    pub fn reopen(&self) -> io::Result<()> {
        // Opening a pipe again could wait for ever for a reader.
        if self.path.is_file() || !self.path.exists() {
            lock(&self.open).file = append_private(&self.path)?;
        }
        Ok(())
    }
}

fn ends_mid_line(path: &Path) -> io::Result<bool> {
    if !path.is_file() {
        return Ok(false);
    }
    let (mut file, mut last) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last != *b"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_line_does_not_spoil_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("audit.jsonl");
        std::fs::write(&path, "{\"version\":1,\"ti").unwrap();
        let (log, entry) = (LineLog::open(&path).unwrap(), Entry::new("clear"));
        log.write(&entry).unwrap();
        log.write(&entry).unwrap();
        let text = std::fs::read_to_string(&path).unwrap();
        let whole: Vec<Entry> = text.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!(whole, [entry.clone(), entry]);
    }
}
