//! `warrant check`: one call's verdict, with no budgets spent and no memory of used proofs.

use std::path::PathBuf;

use data_encoding::HEXLOWER;
use serde_json::json;
use wardsmith_warrant::{PublicKey, Trust, Verifier};

use super::batch;
use super::call::SignedCall;
use super::input::{self, Clock, in_file};
use crate::exit::{Failure, Finished, Outcome};
use crate::terminal::printable;

#[derive(clap::Args)]
#[command(after_help = "Budgets are not spent and used proofs are not remembered: a gateway does that.
One call exits 0 if it is allowed and 1 if it is denied. A batch exits 0 once every line is judged.

Examples:
  wardsmith warrant check call.json --root root.pub --revocations revoked.list --max-list-age 10m
  wardsmith warrant check --batch calls.jsonl")]
pub(crate) struct Check {
    /// The call, as `warrant sign` printed it, or - for standard input
    #[arg(required_unless_present = "batch", requires = "root")]
    call: Option<PathBuf>,
    /// Judge JSON lines with id, trusted_root, chain, proof, tool, arguments and now. - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["call", "root", "revocations", "max_list_age", "at", "json"])]
    batch: Option<PathBuf>,
    #[command(flatten)]
    believed: Believed,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Whom the verifier believes, and when.
#[derive(clap::Args)]
pub(super) struct Believed {
    /// A trusted root: a public key, or a file that holds one. Repeatable
    #[arg(long, value_name = "KEY", value_parser = input::public_key)]
    pub root: Vec<PublicKey>,
    /// A revocation list that one of the roots signed
    #[arg(long, value_name = "FILE", requires = "root")]
    revocations: Option<PathBuf>,
    /// Refuse everything if the list is missing or older than this
    #[arg(long, value_name = "TIME", value_parser = input::duration)]
    max_list_age: Option<u64>,
    #[command(flatten)]
    pub clock: Clock,
}

impl Believed {
    pub(super) fn verifier(&self, now: u64) -> Result<Verifier, Failure> {
        let verifier = Verifier::new(Trust { max_list_age: self.max_list_age, ..Trust::roots(self.root.clone()) });
        if let Some(path) = &self.revocations {
            verifier.set_revocations(input::parsed(path)?, now).map_err(in_file(path))?;
        }
        Ok(verifier)
    }
}

impl Check {
    pub(crate) fn run(self) -> Outcome {
        let Some(path) = &self.call else {
            return batch::run(&self.batch.unwrap_or_default());
        };
        let (call, now) = (SignedCall::read(path)?, self.believed.clock.now()?);
        let verifier = self.believed.verifier(now)?;
        let outcome = call
            .presented
            .and_then(|presented| verifier.check(&presented, &call.tool, &call.arguments, now).outcome().cloned());
        let (mut object, line, finished) = match &outcome {
            Ok(_) => (json!({"decision": "allow", "reason": batch::ALLOWED}), "allow".into(), Finished::Done),
            Err(denial) => {
                let object = json!({"decision": "deny", "reason": denial.reason, "code": denial.code.as_str()});
                (object, format!("deny: {denial}"), Finished::Findings)
            }
        };
        match outcome {
            Ok(spend) if !spend.is_empty() => {
                eprintln!("note: the warrant has budgets or is single-use, which only a gateway enforces")
            }
            Err(wardsmith_warrant::Denial { wanted: Some(wanted), .. }) => {
                object["request_hash"] = HEXLOWER.encode(&wanted.request_hash).into()
            }
            _ => {}
        }
        input::print(if self.json { object.to_string() } else { printable(&line) }, finished)
    }
}
