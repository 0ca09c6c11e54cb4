//! `warrant prove`.

use std::path::PathBuf;

use wardsmith_warrant::{Approval, Chain, Request};

use super::input::{self, Clock, in_file};
use crate::exit::{Failure, Finished, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Example:
  wardsmith warrant prove task.warrant --key agent.key --path /v1/chat/completions --body request.json > headers
  curl -H @headers --json @request.json http://127.0.0.1:8090/v1/chat/completions")]
pub(crate) struct Prove {
    /// The chain, or - for standard input
    chain: PathBuf,
    /// The private key that holds the chain's last link
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The request's path, as the proxy gets it
    #[arg(long)]
    path: String,
    /// The file that holds the request's body, byte for byte
    #[arg(long, value_name = "FILE")]
    body: PathBuf,
    /// The value of the request's X-Wardsmith-Mandate header
    #[arg(long, value_name = "JSON")]
    mandate: Option<String>,
    /// A file from `warrant approve`. Repeatable
    #[arg(long, value_name = "FILE")]
    approval: Vec<PathBuf>,
    #[command(flatten)]
    clock: Clock,
}

impl Prove {
    pub(crate) fn run(self) -> Outcome {
        let (chain, key): (Chain, _) = (input::parsed(&self.chain)?, input::private_key(&self.key)?);
        if !self.path.starts_with('/') {
            return Err(Failure::input("--path is a path such as /v1/chat/completions, and no whole address"));
        }
        let body = std::fs::read(&self.body).map_err(in_file(&self.body))?;
        let approvals: Vec<Approval> =
            self.approval.iter().map(|file| input::parsed(file)).collect::<Result<_, _>>()?;
        let (path, mandate) = (self.path.split('?').next().unwrap_or_default(), self.mandate.unwrap_or_default());
        let request = Request { path, body: &body, mandate: mandate.trim().as_bytes() };
        let headers = chain.prove_request(&key, request, &approvals, self.clock.now()?).map_err(Failure::input)?;
        let lines: Vec<_> = headers.iter().map(|(name, value)| format!("{name}: {value}")).collect();
        input::print(lines.join("\n"), Finished::Done)
    }
}
