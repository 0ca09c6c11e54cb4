//! `wardsmith taint`.

use serde_json::json;
use wardsmith_policy::Taint;

use super::person::Person;
use super::place::Place;
use crate::exit::{Failure, Finished, Outcome};
use crate::terminal::{count, print, printable};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Show what each scope has read
    #[command(after_help = "Example:\n  wardsmith taint show --policy out/policy.yaml")]
    Show {
        /// Only this scope
        #[arg(long, value_name = "NAME")]
        scope: Option<String>,
        #[command(flatten)]
        place: Place,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Forget what a scope has read, spent and had approved. Close its chats first: the model does not forget
    #[command(after_help = "Example:\n  wardsmith taint clear --policy out/policy.yaml")]
    Clear {
        /// The scope to start afresh
        #[arg(long, value_name = "NAME", default_value = "local")]
        scope: String,
        /// After Redis has lost state: accept that, and start afresh every scope that is held for it
        #[arg(long, conflicts_with = "scope")]
        lost: bool,
        #[command(flatten)]
        place: Place,
        #[command(flatten)]
        person: Person,
    },
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Show { scope, place, json } => {
                let mut scopes = place.existing()?.scopes()?;
                scopes.retain(|(name, _)| scope.as_ref().is_none_or(|wanted| wanted == name));
                if json {
                    let scopes: Vec<_> =
                        scopes.iter().map(|(name, taint)| json!({"scope": name, "taint": taint})).collect();
                    println!("{}", json!({"scopes": scopes}));
                } else if scopes.is_empty() {
                    println!("Nothing has been read.");
                } else {
                    scopes.iter().for_each(|(name, taint)| println!("{}", printable(&describe(name, taint))));
                }
            }
            Self::Clear { lost: true, place, person, .. } => accept_loss(&place, &person)?,
            Self::Clear { scope, place, person, .. } => {
                let (by, checkpoint) = (person.present()?, place.existing()?);
                if checkpoint.loss()?.is_some_and(|loss| !loss.is_accepted) {
                    return Err(Failure::input("the store has lost state, which holds every scope; see --lost"));
                }
                let known = checkpoint.scopes()?.into_iter().find(|(name, _)| *name == scope);
                let unknown =
                    || Failure::input(format!("the state holds no scope `{scope}`; see `wardsmith taint show`"));
                let question = "Clear it? A chat that is still open would keep what it read, unguarded.";
                if person.agrees(&describe(&scope, &known.ok_or_else(unknown)?.1), question)? {
                    checkpoint.clear(&scope, &by)?;
                    println!("Cleared.");
                } else {
                    println!("Nothing was changed.");
                }
            }
        }
        Ok(Finished::Done)
    }
}

fn accept_loss(place: &Place, person: &Person) -> Result<(), Failure> {
    let (by, checkpoint) = (person.present()?, place.existing()?);
    let loss = checkpoint.loss()?.ok_or(Failure::input("the store is not known to have lost anything"))?;
    let at = jiff::Timestamp::from_millisecond(loss.at).unwrap_or_default();
    let what = format!(
        "At {at:.0} the store was found to have lost what conversations had read and spent.\n\
         Accepting that starts every budget from zero, and a chat that is still open would keep what it read, unguarded."
    );
    if !person.agrees(&what, "Have all conversations that were open been ended?")? {
        return print("Nothing was changed.");
    }
    let cleared =
        checkpoint.accept_loss(loss, &by)?.ok_or(Failure::unfinished("the store has lost state again; try again"))?;
    print(format!("Accepted. {} started afresh.", count(cleared, "scope")))
}

fn describe(scope: &str, taint: &Taint) -> String {
    let kinds = [(taint.untrusted, "untrusted text"), (taint.private, "private data"), (taint.secret, "a secret")];
    let kinds = kinds.into_iter().filter(|(read, _)| *read).map(|(_, kind)| kind);
    let read: Vec<&str> = kinds.chain(taint.classes.iter().map(String::as_str)).collect();
    let read = if read.is_empty() { "nothing untrusted or private".to_owned() } else { read.join(", ") };
    let full = if taint.full { ", which is the limit" } else { "" };
    format!("{scope}: has read {read}; {} values are remembered{full}", taint.values)
}
