//! `warrant receipts`: finds an edited, removed or reordered receipt, and a cut tail.

use std::path::PathBuf;

use data_encoding::{HEXLOWER, HEXLOWER_PERMISSIVE};
use serde_json::json;
use wardsmith_warrant::{Hash, PublicKey, Receipt, RunCheck, timestamp};

use super::input::{self, Lines, in_file};
use crate::exit::{Finished, Outcome};
use crate::terminal::printable;

#[derive(clap::Args)]
#[command(
    after_help = "Keep the last hash that this prints where the signer cannot change it, and give it as --last next time.

Example:
  wardsmith warrant receipts receipts.log --signer gateway.pub --last \"$(cat last-hash)\""
)]
pub(crate) struct Receipts {
    /// One receipt a line, in hex, or - for standard input
    file: PathBuf,
    /// Who signed them: a public key, or a file that holds one
    #[arg(long, value_name = "KEY", value_parser = input::public_key)]
    signer: PublicKey,
    /// The hash of a receipt that the run must reach. Without it, a cut tail does not show
    #[arg(long, value_name = "HASH", value_parser = hash)]
    last: Option<Hash>,
    /// For a file that continues another: the hash of the receipt just before its first
    #[arg(long, value_name = "HASH", value_parser = hash)]
    after: Option<Hash>,
    /// Also print each receipt's time, outcome and tool
    #[arg(long, conflicts_with = "json")]
    list: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Receipts {
    pub(crate) fn run(self) -> Outcome {
        let (mut lines, mut run) = (Lines::open(&self.file)?, RunCheck::new(self.signer, self.after, self.last));
        let (mut allowed, mut denied) = (0, 0);
        let ending = loop {
            let Some(line) = lines.next()? else {
                break run.finish().map_err(|cause| (None, cause.to_string()));
            };
            match line.map_err(String::from).and_then(|line| run.next(line).map_err(|cause| cause.to_string())) {
                Ok(receipt) => {
                    *if receipt.fields().denied.is_some() { &mut denied } else { &mut allowed } += 1;
                    if self.list {
                        input::print(summary(&receipt), Finished::Done)?;
                    }
                }
                Err(cause) => break Err((Some(lines.number), cause)),
            }
        };
        let mut object = json!({"intact": ending.is_ok(), "allowed": allowed, "denied": denied});
        let (line, finished) = match ending {
            Ok(None) => return Err(in_file(&self.file)("there is no receipt in it")),
            Ok(Some(last)) => {
                object["last_hash"] = HEXLOWER.encode(&last).into();
                let tail = if self.last.is_some() { "" } else { "\nThe end was not checked: that needs --last." };
                (
                    format!("intact: {allowed} allowed, {denied} denied\nlast hash: {}{tail}", HEXLOWER.encode(&last)),
                    Finished::Done,
                )
            }
            Err((line, problem)) => {
                (object["line"], object["problem"]) = (line.into(), problem.as_str().into());
                (
                    format!("broken{}: {problem}", line.map(|line| format!(" at line {line}")).unwrap_or_default()),
                    Finished::Findings,
                )
            }
        };
        input::print(if self.json { object.to_string() } else { printable(&line) }, finished)
    }
}

fn summary(receipt: &Receipt) -> String {
    let fields = receipt.fields();
    let outcome = fields.denied.as_ref().map_or("allow".into(), |code| format!("deny ({})", code.escape_debug()));
    printable(&format!("{} {outcome} {:?}", timestamp(fields.time.max(0).unsigned_abs()), fields.tool))
}

fn hash(given: &str) -> Result<Hash, &'static str> {
    let bytes = HEXLOWER_PERMISSIVE.decode(given.trim().as_bytes()).ok();
    bytes.and_then(|bytes| bytes.try_into().ok()).ok_or("expected 64 hex digits")
}
