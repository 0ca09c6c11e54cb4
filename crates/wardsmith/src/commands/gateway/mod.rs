//! Commands that run and manage a gateway.

mod audit;
mod install;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    Install(install::Install),
    Uninstall(install::Uninstall),
    Audit(audit::Audit),
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Self::Install(install) => install.run(),
            Self::Uninstall(uninstall) => uninstall.run(),
            Self::Audit(audit) => audit.run(),
        }
    }
}
