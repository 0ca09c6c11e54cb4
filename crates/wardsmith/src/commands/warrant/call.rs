//! `warrant sign` and `warrant approve`, and the file that holds a signed call: the params of an MCP `tools/call`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wardsmith_warrant::{Approval, ApprovalTerms, Chain, Denial, Presented};

use super::input::{self, Clock, in_file};
use crate::exit::{Failure, Finished, Outcome};
use crate::terminal::printable;

#[derive(clap::Args)]
#[command(after_help = "Example:
  wardsmith warrant sign task.warrant --key agent.key --tool pay --arguments '{\"amount\": 90}' > call.json")]
pub(crate) struct Sign {
    /// The chain, or - for standard input
    chain: PathBuf,
    /// The private key that holds the chain's last link
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// The tool to call
    #[arg(long)]
    tool: String,
    /// Its arguments, as a JSON object
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = wardsmith_core::json::parse)]
    arguments: Value,
    /// A file from `warrant approve`. Repeatable
    #[arg(long, value_name = "FILE")]
    approval: Vec<PathBuf>,
    /// Print HTTP headers instead, as `curl -H @FILE` reads them
    #[arg(long)]
    headers: bool,
    #[command(flatten)]
    clock: Clock,
}

#[derive(clap::Args)]
#[command(after_help = "Example:
  wardsmith warrant approve call.json --key controller.key --by controller@acme.example > approval
  wardsmith warrant sign task.warrant --key agent.key --tool pay --arguments '{\"amount\": 900}' --approval approval")]
pub(crate) struct Approve {
    /// The call, as `warrant sign` printed it, or - for standard input
    call: PathBuf,
    /// The approver's private key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Who approves, for the record
    #[arg(long, value_name = "NAME")]
    by: String,
    /// How long the approval is good for
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = input::duration)]
    lifetime: u64,
    #[command(flatten)]
    clock: Clock,
}

pub(super) struct SignedCall {
    pub tool: String,
    pub arguments: Value,
    pub presented: Result<Presented, Denial>,
}

impl SignedCall {
    /// Reads the params, or a whole JSON-RPC request around them.
    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        let mut whole = input::json(path)?;
        let mut params = whole.get_mut("params").map(Value::take).unwrap_or(whole);
        let presented = Presented::take_from_mcp(&mut params).transpose();
        let (Some(tool), Some(presented)) = (params["name"].as_str(), presented) else {
            return Err(in_file(path)("a signed call has `name` and `_meta.tenuo`, as `warrant sign` prints them"));
        };
        let arguments = params.get("arguments").filter(|given| !given.is_null()).cloned().unwrap_or_else(|| json!({}));
        Ok(Self { tool: tool.into(), arguments, presented })
    }
}

impl Sign {
    pub(crate) fn run(self) -> Outcome {
        let (chain, key): (Chain, _) = (input::parsed(&self.chain)?, input::private_key(&self.key)?);
        let mut presented =
            chain.present(&key, &self.tool, &self.arguments, self.clock.now()?).map_err(Failure::input)?;
        for file in &self.approval {
            presented = presented.with_approval(&input::parsed(file)?);
        }
        if self.headers {
            let lines: Vec<_> = presented.to_headers().iter().map(|(name, value)| format!("{name}: {value}")).collect();
            return input::print(lines.join("\n"), Finished::Done);
        }
        let params = json!({"name": self.tool, "arguments": self.arguments, "_meta": {"tenuo": presented.to_meta()}});
        input::print(params, Finished::Done)
    }
}

impl Approve {
    pub(crate) fn run(self) -> Outcome {
        let (call, key, now) = (SignedCall::read(&self.call)?, input::private_key(&self.key)?, self.clock.now()?);
        let chain: Chain = call.presented.map_err(in_file(&self.call))?.chain.parse().map_err(in_file(&self.call))?;
        if !chain.leaf().terms.approvers.contains(&key.public()) {
            return Err(in_file(&self.key)("this key is not one of the warrant's approvers"));
        }
        let request_hash = chain.request_hash(&call.tool, &call.arguments).map_err(in_file(&self.call))?;
        let terms = ApprovalTerms {
            request_hash,
            external_id: self.by,
            approved_at: now,
            expires_at: now.saturating_add(self.lifetime),
        };
        let approval = Approval::sign(&key, terms).map_err(Failure::unfinished)?;
        eprintln!(
            "{}",
            printable(&format!("approved {:?} with {} under {}", call.tool, call.arguments, chain.leaf().id))
        );
        input::print(approval, Finished::Done)
    }
}
