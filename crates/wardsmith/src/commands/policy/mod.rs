//! Commands that check, score and explain a policy.

mod check;
mod verify;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Load a policy and check it against its tools
    Check(check::Check),
    /// Replay episodes through a policy, and score it
    Verify(verify::Verify),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Check(command) => command.run(),
            Self::Verify(command) => command.run(),
        }
    }
}
