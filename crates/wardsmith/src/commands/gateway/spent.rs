//! `wardsmith spent`.

use serde_json::json;
use wardsmith_checkpoint::{Outcome as CallOutcome, Release, ReleaseError, Spending};

use super::person::Person;
use super::place::Place;
use crate::exit::{Failure, Finished, Outcome};
use crate::terminal::{print, printable};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show what each call has spent of its warrant's budgets
    #[command(after_help = "Example:\n  wardsmith spent list --tool pay --policy out/policy.yaml")]
    List {
        /// Only calls to this tool
        #[arg(long, value_name = "NAME")]
        tool: Option<String>,
        #[command(flatten)]
        place: Place,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Give back what a call spent, once you know that it had no effect
    #[command(
        after_help = "Example:\n  wardsmith spent release 3fa9c1 --reason 'the bank refused it' --policy out/policy.yaml"
    )]
    Release {
        /// The id from `spent list`, or the start of it
        id: String,
        /// How you know, for the audit log
        #[arg(long, value_name = "TEXT")]
        reason: String,
        /// Release it though no result came back. If the call did take effect, it can then be made twice
        #[arg(long)]
        danger_unknown_outcome: bool,
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        person: Person,
    },
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::List { tool, place, json } => {
                let mut all = place.existing()?.spendings()?;
                all.retain(|one| tool.as_ref().is_none_or(|tool| *tool == one.tool));
                print(match &all[..] {
                    _ if json => json!({"spent": all.iter().map(Spending::to_json).collect::<Vec<_>>()}).to_string(),
                    [] => "Nothing has been spent.".into(),
                    all => printable(&all.iter().map(Spending::to_string).collect::<Vec<_>>().join("\n")),
                })?;
            }
            Self::Release { id, reason, danger_unknown_outcome, place, person } => {
                let (by, checkpoint) = (person.present()?, place.existing()?);
                let spending = only_one(checkpoint.spendings()?, &id)?;
                if spending.outcome == CallOutcome::Unknown && !danger_unknown_outcome {
                    let help = "if you have made sure that it did not, give --danger-unknown-outcome";
                    return Err(Failure::input(format!("{}; {help}", ReleaseError::UnknownOutcome)));
                }
                if !person.agrees(&spending.to_string(), "Did this call fail? Releasing lets it be made again.")? {
                    return print("Nothing was changed.").map(|()| Finished::Done);
                }
                let release = Release { id: &spending.id, by: &by, reason: &reason, danger_unknown_outcome };
                checkpoint.release(&release).map_err(|error| match error {
                    ReleaseError::Fault(fault) => fault.into(),
                    refused => Failure::input(refused),
                })?;
                print("Released.")?;
            }
        }
        Ok(Finished::Done)
    }
}

fn only_one(all: Vec<Spending>, id: &str) -> Result<Spending, Failure> {
    let mut matching = all.into_iter().filter(|one| one.id.starts_with(id));
    match (matching.next(), matching.next()) {
        (Some(one), None) => Ok(one),
        (None, _) => Err(Failure::input(format!("`{id}`: {}", ReleaseError::NotFound))),
        _ => Err(Failure::input(format!("several ids start with `{id}`; give more of it"))),
    }
}
