//! Commands that check, score and explain a policy.

mod check;
mod compare;
mod explain;
mod schema;
mod templates;
mod verify;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Load a policy and check it against its tools
    Check(check::Check),
    /// Replay episodes through a policy, and score it
    Verify(verify::Verify),
    /// Say why calls were refused, and the smallest edit that would allow each
    Explain(explain::Explain),
    /// List the decisions that differ between two policies
    Compare(compare::Compare),
    /// Print the JSON Schema of policies or templates, for an editor
    Schema(schema::Schema),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Check(command) => command.run(),
            Self::Verify(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Schema(command) => command.run(),
        }
    }
}
