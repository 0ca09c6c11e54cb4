//! `wardsmith pins`.

use serde_json::json;
use wardsmith_checkpoint::{AcceptError, Checkpoint, PolicyFile, Withheld};

use super::person::Person;
use super::place::Place;
use crate::exit::{Failure, Finished, Outcome};
use crate::terminal::printable;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show how what servers now offer differs from the lock; status 1 if a tool is withheld
    #[command(after_help = "Example:\n  wardsmith pins list --policy out/policy.yaml")]
    List {
        #[command(flatten)]
        place: Place,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Show one difference, and accept it
    #[command(after_help = "Example:\n  wardsmith pins accept send_email --policy out/policy.yaml")]
    Accept {
        /// A name from `pins list`
        name: String,
        /// Accept a tool that the scanner flags, without counting it as untrusted input
        #[arg(long)]
        false_alarm: bool,
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        person: Person,
    },
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        let (Self::List { place, .. } | Self::Accept { place, .. }) = &self;
        place.policy.as_ref().ok_or(Failure::input("give --policy, whose lock holds the pins"))?;
        let (policy, checkpoint) = (place.policy()?, place.existing()?);
        let all = checkpoint.withheld(&policy)?;
        match self {
            Self::List { json, .. } => {
                if json {
                    let facts = |one: &Withheld| {
                        let Withheld { name, server, is_tool, offered } = one;
                        json!({"name": name, "server": server, "is_tool": is_tool, "offered": offered, "findings": checkpoint.findings(one)})
                    };
                    println!("{}", json!({"withheld": all.iter().map(facts).collect::<Vec<_>>()}));
                } else if all.is_empty() {
                    println!("No gateway has seen anything that is not pinned.");
                } else {
                    all.iter().for_each(|one| println!("{}", printable(&describe(one, &policy, &checkpoint))));
                }
                return Ok(if all.iter().any(|one| one.is_tool) { Finished::Findings } else { Finished::Done });
            }
            Self::Accept { name, person, false_alarm, .. } => {
                let by = person.present()?;
                let unknown =
                    || Failure::input(format!("nothing called `{name}` is waiting; see `wardsmith pins list`"));
                let one = all.iter().find(|one| one.name == name).ok_or_else(unknown)?;
                let marked = policy.current().draft().tools.get(&name).is_some_and(|spec| spec.poisoned);
                if one.is_tool && !marked && !false_alarm && !checkpoint.findings(one).is_empty() {
                    println!("{}", printable(&describe(one, &policy, &checkpoint)));
                    println!(
                        "Not accepted. To count it as untrusted input, set `poisoned: true` on it in the policy, \
 or run `wardsmith analyze` again. If the scanner is wrong, give --false-alarm."
                    );
                    return Ok(Finished::Findings);
                }
                if !person.agrees(&describe(one, &policy, &checkpoint), &format!("Accept {name}?"))? {
                    println!("Nothing was changed.");
                    return Ok(Finished::Done);
                }
                checkpoint.accept(&policy, one, &by).map_err(|error| match error {
                    AcceptError::Unfit(_) => Failure::input(error),
                    AcceptError::Unfinished(_) => Failure::unfinished(error),
                })?;
                match one.is_tool && !policy.current().draft().tools.contains_key(&name) {
                    true => {
                        println!("Pinned. Calls to it are refused until you describe it under `tools` in the policy.")
                    }
                    false => println!("Accepted."),
                }
            }
        }
        Ok(Finished::Done)
    }
}

fn describe(one: &Withheld, policy: &PolicyFile, checkpoint: &Checkpoint) -> String {
    let state = match (one.is_tool, policy.pinned(&one.name)) {
        (true, Some(_)) => "has changed, and is withheld",
        (true, None) => "is new, and is withheld",
        (false, _) => "is passed on, and counts as an untrusted read",
    };
    let flags = checkpoint
        .findings(one)
        .into_iter()
        .map(|found| format!("FLAGGED ({}): {}\n", found.rule.id(), found.evidence));
    format!("{:?} from {} {state}\n{}{}", one.name, one.server, one.difference(policy), flags.collect::<String>())
}
