//! What the warrant commands share: keys, times, files and lines in, and results out.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::str::FromStr;
use std::time::SystemTime;

use serde_json::Value;
use wardsmith_issuer::key_file;
use wardsmith_warrant::{PublicKey, SigningKey};

use crate::exit::{Failure, Finished, Outcome};
use crate::files::read_text;

/// Longer than any line that could hold a valid call or receipt.
const MAX_LINE_BYTES: u64 = 4 << 20;

#[derive(clap::Args)]
pub(super) struct Clock {
    /// Act as if it were this time, in Unix seconds
    #[arg(long, value_name = "SECONDS")]
    at: Option<u64>,
}

impl Clock {
    pub(super) fn now(&self) -> Result<u64, Failure> {
        let system = || SystemTime::UNIX_EPOCH.elapsed().map(|since| since.as_secs()).map_err(Failure::unfinished);
        self.at.map_or_else(system, Ok)
    }
}

pub(super) fn in_file<E: Display>(path: &Path) -> impl FnOnce(E) -> Failure {
    move |cause| Failure::input(format!("{}: {cause}", path.display()))
}

pub(super) fn private_key(path: &Path) -> Result<SigningKey, Failure> {
    key_file::read(path).map_err(in_file(path))
}

/// Reads a public key given as hex, or as a file that holds one.
pub(super) fn public_key(given: &str) -> Result<PublicKey, String> {
    if given.len() == 64 && given.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return given.parse().map_err(|cause| format!("{cause}"));
    }
    let text = read_text(Path::new(given)).map_err(|(Failure::Input(cause) | Failure::Unfinished(cause))| cause)?;
    if text.contains("PRIVATE KEY") {
        return Err("this is a private key; `wardsmith warrant pubkey` prints its public key".into());
    }
    text.parse().map_err(|cause| format!("{cause}"))
}

pub(super) fn duration(given: &str) -> Result<u64, String> {
    wardsmith_warrant::parse_duration(given).ok_or_else(|| "expected a time such as 90s, 15m, 2h or 7d".into())
}

/// A file's text, or standard input's for `-`.
pub(super) fn text(path: &Path) -> Result<String, Failure> {
    read_text(if path == "-" { Path::new("/dev/stdin") } else { path })
}

pub(super) fn parsed<T: FromStr<Err: Display>>(path: &Path) -> Result<T, Failure> {
    text(path)?.parse().map_err(in_file(path))
}

pub(super) fn json(path: &Path) -> Result<Value, Failure> {
    wardsmith_core::json::parse(&text(path)?).map_err(in_file(path))
}

/// Prints a result. A reader that has gone away is a failure, not a panic.
pub(super) fn print(result: impl Display, finished: Finished) -> Outcome {
    writeln!(io::stdout(), "{result}").map(|()| finished).map_err(Failure::unfinished)
}

/// The lines of a file that may be too long to hold, or of standard input for `-`.
pub(super) struct Lines<'a> {
    path: &'a Path,
    reader: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    pub number: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn open(path: &'a Path) -> Result<Self, Failure> {
        let source: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path).map_err(in_file(path))?) };
        Ok(Self { path, reader: BufReader::with_capacity(1 << 16, source), line: Vec::new(), number: 0 })
    }

    /// The next line that is not blank, or why it cannot be text.
    pub(super) fn next(&mut self) -> Result<Option<Result<&str, &'static str>>, Failure> {
        loop {
            self.line.clear();
            self.number += 1;
            let read = self.reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut self.line);
            match read.map_err(in_file(self.path))? as u64 {
                0 => return Ok(None),
                MAX_LINE_BYTES if !self.line.ends_with(b"\n") => {
                    self.reader.skip_until(b'\n').map_err(in_file(self.path))?;
                    return Ok(Some(Err("it is over the limit of 4 MiB")));
                }
                _ if self.content().is_empty() => {}
                _ => return Ok(Some(str::from_utf8(self.content()).or(Err("it is not UTF-8")))),
            }
        }
    }

    /// Whether the next line may have to be waited for.
    pub(super) fn is_drained(&self) -> bool {
        self.reader.buffer().is_empty()
    }

    fn content(&self) -> &[u8] {
        self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line).trim_ascii()
    }
}
