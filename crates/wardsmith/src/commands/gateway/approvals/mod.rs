//! `wardsmith approvals`.

mod answer;
mod export;
mod sign;

use serde_json::{Value, json};
use wardsmith_checkpoint::{Answer, Approval, Checkpoint, Lasting};
use wardsmith_service::approvals::LocalPage;

use super::person::Person;
use super::place::Place;
use super::process;
use crate::exit::{Failure, Finished, Outcome};
use crate::terminal::{print, print_json, printable};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show the calls that wait for an answer, and the approvals that last
    #[command(after_help = "Example:\n  wardsmith approvals list --policy out/policy.yaml")]
    List {
        #[command(flatten)]
        place: Place,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Show a held call, and let it through: once, or from now on
    #[command(after_help = "Examples:
  wardsmith approvals approve 3fa9c1 --policy out/policy.yaml
  wardsmith approvals approve 3fa9c1 --for project --wide")]
    Approve {
        /// The request's id, or the start of it
        id: String,
        #[command(flatten)]
        reach: answer::Reach,
        /// For a call that its warrant holds: the private key of one of the warrant's approvers
        #[arg(long, value_name = "FILE", conflicts_with_all = ["span", "wide", "always"])]
        key: Option<std::path::PathBuf>,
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
    /// Take back an approval that lasts
    #[command(after_help = "Example:\n  wardsmith approvals withdraw 7be402 --policy out/policy.yaml")]
    Withdraw {
        /// The approval's id, or the start of it
        id: String,
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        person: Person,
    },
    Export(export::Export),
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
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::List { place, json } => list(&place.existing()?, json)?,
            Self::Approve { id, key: Some(key), place, person, .. } => sign::give(&place, &person, &id, &key)?,
            Self::Approve { id, reach, place, person, .. } => answer::give(&place, &person, &id, reach.answer())?,
            Self::Refuse { id, place, person } => answer::give(&place, &person, &id, Answer::Refuse)?,
            Self::Withdraw { id, place, person } => withdraw(&person.present()?, &place.existing()?, &id)?,
            Self::Export(export) => export.run()?,
            Self::Page { port, place, person } => page(&person.present()?, place.existing()?, port)?,
        }
        Ok(Finished::Done)
    }
}

fn list(checkpoint: &Checkpoint, json: bool) -> Result<(), Failure> {
    let (waiting, lasting) = (checkpoint.approvals()?, checkpoint.lasting()?);
    if json {
        let (waiting, lasting): (Value, Value) =
            (waiting.iter().map(facts).collect(), lasting.iter().map(terms).collect());
        return print_json(json!({"approvals": waiting, "lasting": lasting}));
    }
    if waiting.is_empty() {
        print("No call is waiting.")?;
    }
    for held in &waiting {
        print(printable(&format!("Request: {}\n{held}\n{}", held.id, answer::other_answers(held))))?;
    }
    if !lasting.is_empty() {
        print("\nLasting approvals, which `approvals withdraw ID` takes back:")?;
    }
    lasting.iter().try_for_each(|given| print(printable(&format!("  {}  {given}", given.id))))
}

fn facts(held: &Approval) -> Value {
    let Approval { id, caller, scope, server, call, rule, reason, origin, expires, grounds, .. } = held;
    json!({"id": id, "caller": caller, "scope": scope, "server": server, "tool": call.tool, "arguments": call.arguments,
           "rule": rule, "reason": reason, "origin": origin, "expires": expires / 1000, "secrets": grounds.secrets,
           "recipients": grounds.recipients, "exact": grounds.exact, "wide": grounds.wide, "approvers": grounds.approvers,
           "signers": grounds.signers})
}

fn terms(given: &Lasting) -> Value {
    let Lasting { id, span, caller, scope, project, approved, approver, at, .. } = given;
    json!({"id": id, "for": span, "caller": caller, "scope": scope, "project": project, "approved": approved,
           "by": approver.by, "at": at / 1000})
}

/// The one item whose id starts so.
fn the_one<T>(all: Vec<T>, start: &str, id: impl Fn(&T) -> &str) -> Result<Option<T>, Failure> {
    let mut matching = all.into_iter().filter(|item| !start.is_empty() && id(item).starts_with(start));
    match (matching.next(), matching.next()) {
        (Some(_), Some(_)) => Err(Failure::input(format!("several ids start with `{start}`; give more of it"))),
        (found, _) => Ok(found),
    }
}

fn lasting_by_id(all: Vec<Lasting>, id: &str) -> Result<Lasting, Failure> {
    let unknown = || Failure::input(format!("there is no lasting approval `{id}`; see `wardsmith approvals list`"));
    the_one(all, id, |given| &given.id)?.ok_or_else(unknown)
}

fn withdraw(by: &str, checkpoint: &Checkpoint, id: &str) -> Result<(), Failure> {
    let given = lasting_by_id(checkpoint.lasting()?, id)?;
    checkpoint.withdraw(&given, by)?;
    print(printable(&format!("Withdrawn: {given}")))
}

fn page(by: &str, checkpoint: Checkpoint, port: u16) -> Result<(), Failure> {
    process::runtime(false)?.block_on(async {
        let stop = process::stop_signal()?;
        let page = LocalPage::bind(checkpoint, port, &format!("{by}, on the page")).await.map_err(Failure::input)?;
        println!("{}", page.secret_url());
        eprintln!("Open that address in a browser that the agent cannot drive. Never paste it into a chat.");
        page.serve(stop).await.map_err(Failure::unfinished)
    })
}
