//! Commands that make and check warrants.

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> Outcome {
        match self {}
    }
}
