//! `wardsmith promptfoo`.

mod export;
mod import;
mod serve;

pub(crate) use self::import::read_attacks;
use crate::exit::Outcome;

const DEFAULT_PORT: u16 = 9300;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Serve the finance application, or any policy in the sandbox, as a target that reports effects
    Serve(Box<serve::Serve>),
    /// Write our attacks and honest tasks as a Promptfoo config for each side
    Export(export::Export),
    /// Read the attacks of a redteam.yaml or results file, and run them into episodes
    Import(Box<import::Import>),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Serve(command) => command.run(),
            Self::Export(command) => command.run(),
            Self::Import(command) => command.run(),
        }
    }
}
