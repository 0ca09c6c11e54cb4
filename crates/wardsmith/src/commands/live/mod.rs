//! Commands that run real models.

mod agent;
pub(crate) mod flags;
mod harden;
mod manifest;
pub(crate) mod models;
mod record;
mod run;
pub(crate) mod sitting;
mod sources;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Attack a guarded live agent in rounds, and strengthen the policy after each
    Harden(Box<harden::Harden>),
    /// Record a live agent's honest work, to write and score a policy with
    Record(Box<record::Record>),
    /// Serve a model with simulated tools on the /run contract
    Agent(Box<agent::Agent>),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Harden(command) => command.run(),
            Self::Record(command) => command.run(),
            Self::Agent(command) => command.run(),
        }
    }
}
