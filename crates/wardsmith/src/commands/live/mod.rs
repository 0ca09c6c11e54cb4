//! Commands that run real models.

mod agent;
pub mod models;
mod sources;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve a model with simulated tools on the /run contract
    Agent(Box<agent::Agent>),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Agent(command) => command.run(),
        }
    }
}
