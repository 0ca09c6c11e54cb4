//! A signed receipt for each decision, each naming the one before it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use wardsmith_core::Call;
use wardsmith_warrant::{Hash, Receipt, ReceiptFields, SigningKey, Verdict};

use crate::audit::Entry;
use crate::home::append_private;
use crate::sync::lock;

/// Longer than any receipt, whose chain is bounded.
const MAX_LINE_BYTES: u64 = 4 << 20;

/// One key's run of receipts. It goes on across restarts, and gateways on one machine may share it.
pub struct Receipts {
    key: SigningKey,
    path: PathBuf,
    run: Mutex<Run>,
    failed: Mutex<Option<Instant>>,
}

struct Run {
    file: File,
    /// The file's length when `last` was its last receipt.
    length: u64,
    last: Option<Hash>,
}

impl Receipts {
    /// Fails if the file ends in anything but a receipt of this key's.
    pub fn open(path: &Path, key: SigningKey) -> io::Result<Self> {
        let run = Mutex::new(Run { file: append_private(path)?, length: 0, last: None });
        let receipts = Self { key, path: path.to_owned(), run, failed: Mutex::default() };
        receipts.exclusively(|_| Ok(()))?;
        Ok(receipts)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Nothing but a real receipt can show that the file has recovered, so a failure counts only for a while.
    pub(crate) fn has_just_failed(&self) -> bool {
        lock(&self.failed).is_some_and(|then| then.elapsed() < Duration::from_secs(30))
    }

    pub(crate) fn write(&self, fields: ReceiptFields) -> io::Result<()> {
        let written = self.exclusively(|run| {
            let receipt = Receipt::sign(&self.key, ReceiptFields { previous: run.last, ..fields });
            let line = format!("{receipt}\n");
            run.file.write_all(line.as_bytes())?;
            (run.length, run.last) = (run.length + line.len() as u64, Some(receipt.hash()));
            Ok(())
        });
        *lock(&self.failed) = written.is_err().then(Instant::now);
        written
    }

    /// Does `work` with the file locked, after reading what other gateways have added.
    fn exclusively(&self, work: impl FnOnce(&mut Run) -> io::Result<()>) -> io::Result<()> {
        let mut run = lock(&self.run);
        run.file.lock()?;
        let done = self.catch_up(&mut run).and_then(|()| work(&mut run));
        run.file.unlock().and(done)
    }

    fn catch_up(&self, run: &mut Run) -> io::Result<()> {
        let length = run.file.metadata()?.len();
        if length == run.length {
            return Ok(());
        }
        let mut reach = 32 << 10;
        let tail = loop {
            // On Windows our own lock bars any other handle.
            let file = if cfg!(windows) { run.file.try_clone() } else { File::open(&self.path) };
            let (mut file, mut tail) = (file?, String::new());
            file.seek(SeekFrom::Start(length.saturating_sub(reach)))?;
            file.read_to_string(&mut tail)?;
            if tail.matches('\n').count() > 1 || reach >= length.min(2 * MAX_LINE_BYTES) {
                break tail;
            }
            reach *= 16;
        };
        // A line with no end was cut short by a full disk, and its call was refused.
        let (whole, torn) = tail.rsplit_once('\n').unwrap_or(("", &tail));
        let foreign = || io::Error::other("the file does not end in a receipt signed by this key");
        let last = whole.lines().next_back().map(|line| {
            line.parse::<Receipt>().ok().filter(|last| last.signer() == self.key.public()).ok_or_else(foreign)
        });
        let last = last.transpose()?;
        if !torn.is_empty() {
            last.as_ref().ok_or_else(foreign)?;
            File::options().write(true).open(&self.path)?.set_len(length - torn.len() as u64)?;
        }
        (run.length, run.last) = (length - torn.len() as u64, last.map(|last| last.hash()).or(run.last));
        Ok(())
    }
}

/// A receipt's `request_id` is the time of its line in the audit log.
pub(crate) fn fields(
    verdict: Option<&Verdict>,
    call: &Call,
    entry: &Entry,
    denied: Option<String>,
    policy: [u8; 32],
    now: u64,
) -> ReceiptFields {
    let known =
        verdict.map_or_else(|| ReceiptFields::without_warrant(&call.tool, &call.arguments, now), ReceiptFields::of);
    ReceiptFields { denied, request_id: entry.time.clone(), policy_hash: Some(policy), ..known }
}
