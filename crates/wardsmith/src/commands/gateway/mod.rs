//! Commands that run and manage a gateway.

mod approvals;
mod audit;
mod fronts;
mod hook_changes;
mod install;
mod lasting_program;
mod login;
mod person;
mod pins;
pub(crate) mod place;
pub(crate) mod process;
mod review;
mod serve;
mod spent;
mod taint;

use crate::exit::Outcome;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Install(install::Install),
    Uninstall(install::Uninstall),
    Login(login::Login),
    Logout(login::Logout),
    Audit(audit::Audit),
    Review(review::Review),
    Gateway(Box<serve::Arguments>),
    /// See and answer the calls that gateways are holding for a person
    #[command(subcommand, after_help = "Example:\n  wardsmith approvals list --policy out/policy.yaml")]
    Approvals(approvals::Command),
    /// Review and accept tools that are new or have changed
    #[command(subcommand, after_help = "Example:\n  wardsmith pins list --policy out/policy.yaml")]
    Pins(pins::Command),
    /// See what calls have spent of their warrants' budgets, and release what a failed one spent
    #[command(subcommand, after_help = "Example:\n  wardsmith spent list --policy out/policy.yaml")]
    Spent(spent::Command),
    /// See what a conversation has read, or start it afresh
    #[command(subcommand, after_help = "Example:\n  wardsmith taint show --policy out/policy.yaml")]
    Taint(taint::Command),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        match self {
            Self::Install(install) => install.run(),
            Self::Uninstall(uninstall) => uninstall.run(),
            Self::Login(login) => login.run(),
            Self::Logout(logout) => logout.run(),
            Self::Audit(audit) => audit.run(),
            Self::Review(review) => review.run(),
            Self::Gateway(arguments) => arguments.run(),
            Self::Approvals(command) => command.run(),
            Self::Pins(command) => command.run(),
            Self::Spent(command) => command.run(),
            Self::Taint(command) => command.run(),
        }
    }
}
