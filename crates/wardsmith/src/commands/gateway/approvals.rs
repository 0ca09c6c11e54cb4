//! `wardsmith approvals`.

use serde_json::json;
use wardsmith_checkpoint::{Answer, Approval, Checkpoint};
use wardsmith_service::approval_page::ApprovalPage;

use super::person::Person;
use super::place::Place;
use super::process;
use crate::exit::{Failure, Finished, Outcome};
use crate::terminal::printable;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show the calls that wait for an answer
    #[command(after_help = "Example:\n  wardsmith approvals list --policy out/policy.yaml")]
    List {
        #[command(flatten)]
        place: Place,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Show a held call, and let it through once
    #[command(after_help = "Example:\n  wardsmith approvals approve 3fa9c1 --policy out/policy.yaml")]
    Approve {
        /// The request's id, or the start of it
        id: String,
        /// Also trust its recipients, paths and the like from now on, in its scope
        #[arg(long)]
        always: bool,
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        person: Person,
    },
    /// Turn a held call down
    #[command(after_help = "Example:\n  wardsmith approvals refuse 3fa9c1 --policy out/policy.yaml")]
    Refuse {
        /// The request's id, or the start of it
        id: String,
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        person: Person,
    },
    /// Serve a local page on which to answer held calls
    #[command(after_help = "Example:\n  wardsmith approvals page --policy out/policy.yaml")]
    Page {
        /// A loopback port; 0 picks a free one
        #[arg(long, default_value_t = 0)]
        port: u16,
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        person: Person,
    },
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::List { place, json } => list(&place.existing()?.approvals()?, json),
            Self::Approve { id, always, place, person } => {
                answer(&place, &person, &id, if always { Answer::Always } else { Answer::Once })?;
            }
            Self::Refuse { id, place, person } => answer(&place, &person, &id, Answer::Refuse)?,
            Self::Page { port, place, person } => page(person.present()?, place.existing()?, port)?,
        }
        Ok(Finished::Done)
    }
}

fn list(all: &[Approval], json: bool) {
    if json {
        let facts = |held: &Approval| {
            let Approval { id, caller, scope, server, call, rule, reason, origin, expires, .. } = held;
            json!({"id": id, "caller": caller, "scope": scope, "server": server, "tool": call.tool,
                   "arguments": call.arguments, "rule": rule, "reason": reason, "origin": origin, "expires": expires / 1000})
        };
        println!("{}", json!({"approvals": all.iter().map(facts).collect::<Vec<_>>()}));
    } else if all.is_empty() {
        println!("No call is waiting.");
    } else {
        all.iter().for_each(|held| println!("Request: {}\n{}\n", held.id, printable(&held.to_string())));
    }
}

fn answer(place: &Place, person: &Person, id: &str, answer: Answer) -> Result<(), Failure> {
    let (by, checkpoint) = (person.present()?, place.existing()?);
    let mut matching = checkpoint.approvals()?.into_iter().filter(|held| held.id.starts_with(id));
    let gone = || Failure::input(format!("no call `{id}` is waiting; it may have expired or been answered"));
    let held = matching.next().ok_or_else(gone)?;
    if matching.next().is_some() {
        return Err(Failure::input(format!("several requests start with `{id}`; give more of the id")));
    }
    let question = match answer {
        Answer::Always if !held.can_be_remembered() => {
            return Err(Failure::input(format!(
                "rule {} asks each time; approve it once, or edit the policy",
                held.rule
            )));
        }
        Answer::Always => "Allow this call, and its values from now on?",
        Answer::Once => "Allow this call once?",
        Answer::Refuse => "Refuse this call?",
    };
    if !person.agrees(&held.to_string(), question)? {
        println!("Left unanswered.");
    } else if !checkpoint.answer(&held.id, answer, &by)? {
        return Err(gone());
    } else if answer == Answer::Refuse {
        println!("Refused.");
    } else {
        println!("Approved. If the agent is not still waiting, have it make the same call again within ten minutes.");
    }
    Ok(())
}

fn page(by: String, checkpoint: Checkpoint, port: u16) -> Result<(), Failure> {
    process::runtime(false)?.block_on(async {
        let stop = process::stop_signal()?;
        let page = ApprovalPage::bind(checkpoint, port, format!("{by}, on the page")).await.map_err(Failure::input)?;
        println!("{}", page.secret_url());
        eprintln!("Open that address in a browser that the agent cannot drive. Never paste it into a chat.");
        page.serve(stop).await.map_err(Failure::unfinished)
    })
}
