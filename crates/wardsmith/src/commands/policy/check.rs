//! `wardsmith check`.

use std::path::PathBuf;

use serde_json::json;
use wardsmith_policy::Policy;

use crate::exit::{Finished, Outcome};
use crate::files::{read_policy, rejection, render};
use crate::terminal::{count, print, print_json};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith check --policy wardsmith-out/policy.yaml")]
pub(crate) struct Check {
    /// The policy, with its tools.lock.json beside it
    #[arg(short, long, value_name = "FILE")]
    policy: PathBuf,
    /// End with status 1 if there is a warning
    #[arg(long)]
    deny_warnings: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Check {
    pub(crate) fn run(self) -> Outcome {
        let (text, lock) = read_policy(&self.policy)?;
        let loaded = Policy::load(&text, lock);
        if self.json {
            let (Ok((_, problems)) | Err(problems)) = &loaded;
            print_json(json!({"valid": loaded.is_ok(), "problems": problems}))?;
        }
        let (policy, warnings) = loaded.map_err(|problems| rejection(&self.policy, &text, &problems))?;
        if !self.json {
            eprint!("{}", render(&self.policy, &text, &warnings));
            let draft = policy.draft();
            let counts = [
                count(draft.tools.len(), "tool"),
                count(draft.rules.len(), "rule"),
                count(draft.budgets.len(), "budget"),
                count(warnings.len(), "warning"),
            ];
            print(format!("{} is valid: {}", self.policy.display(), counts.join(", ")))?;
        }
        Ok(if self.deny_warnings && !warnings.is_empty() { Finished::Findings } else { Finished::Done })
    }
}
