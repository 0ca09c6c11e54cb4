//! The `wardsmith` command: arguments, progress and diagnostics.

mod commands;
mod exit;
mod files;
mod inputs;
mod terminal;
mod thresholds;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Limits what a fooled AI agent can do with its tools.
#[derive(Parser)]
#[command(name = "wardsmith", version, propagate_version = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Policy(commands::policy::Command),
    #[command(flatten)]
    Gateway(commands::gateway::Command),
    #[command(flatten)]
    Warrant(commands::warrant::Command),
    #[command(flatten)]
    Live(commands::live::Command),
    Completions(commands::completions::Completions),
}

fn main() -> ExitCode {
    exit::conclude(match Cli::parse().command {
        Command::Policy(command) => command.run(),
        Command::Gateway(command) => command.run(),
        Command::Warrant(command) => command.run(),
        Command::Live(command) => command.run(),
        Command::Completions(command) => command.run(),
    })
}
