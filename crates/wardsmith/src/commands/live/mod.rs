//! Commands that run real models.

mod agent;
pub mod flags;
mod harden;
mod manifest;
pub mod models;
mod record;
mod run;
pub mod sitting;
mod sources;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Attack a guarded live agent in rounds, and strengthen the policy after each
    Harden(Box<harden::Harden>),
    /// Record a live agent's honest work, to write and score a policy with
    Record(Box<record::Record>),
    /// Serve a model with simulated tools on the /run contract
    Agent(Box<agent::Agent>),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Harden(command) => command.run(),
            Self::Record(command) => command.run(),
            Self::Agent(command) => command.run(),
        }
    }
}
