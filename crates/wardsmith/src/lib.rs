//! The `wardsmith` command: arguments, progress and diagnostics.

// The default build finds what is unused.
#![cfg_attr(not(feature = "lab"), allow(dead_code))]

mod commands;
mod exit;
mod files;
mod help;
mod inputs;
mod outputs;
mod terminal;
mod thresholds;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

/// Limits what a fooled AI agent can do with its tools.
#[derive(Parser)]
#[command(name = "wardsmith", version, propagate_version = true)]
#[command(after_help = "Start here:
  wardsmith install claude-code
  wardsmith demo finance
  wardsmith analyze --tool-file tools.json -o guard
  wardsmith gateway --policy guard/policy.yaml -- npx -y some-mcp-server")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[cfg(feature = "lab")]
    Analyze(Box<commands::analyze::Analyze>),
    #[command(flatten)]
    Policy(commands::policy::Command),
    #[command(flatten)]
    Gateway(commands::gateway::Command),
    Doctor(commands::hook::Doctor),
    Hook(commands::hook::Hook),
    #[command(flatten)]
    Warrant(commands::warrant::Command),
    #[command(flatten)]
    #[cfg(feature = "lab")]
    Live(commands::live::Command),
    /// Run a worked example, with and without Wardsmith
    #[command(subcommand, after_help = "Example:\n  wardsmith demo finance -o finance-report")]
    #[cfg(feature = "lab")]
    Demo(commands::demo::Command),
    /// Serve a Promptfoo target, and exchange attacks with Promptfoo
    #[command(
        subcommand,
        after_help = "Example:\n  wardsmith promptfoo export --finance -o configs\n  wardsmith promptfoo serve --finance"
    )]
    #[cfg(feature = "lab")]
    Promptfoo(commands::promptfoo::Command),
    Confine(commands::confine::Confine),
    Scan(Box<commands::scan::Scan>),
    #[cfg(feature = "lab")]
    Eval(commands::eval::Eval),
    Completions(commands::completions::Completions),
}

const LAB_COMMANDS: [&str; 7] = ["analyze", "harden", "record", "agent", "demo", "promptfoo", "eval"];

static LAUNCHER: OnceLock<PathBuf> = OnceLock::new();

/// The file that starts this command again.
fn program() -> std::io::Result<PathBuf> {
    LAUNCHER.get().cloned().map_or_else(std::env::current_exe, Ok)
}

/// Runs a command line, whose first word is the program's name, and gives its exit status. Call it once in a process,
/// which it may end. `launcher` is the script that started it, where the running executable is an interpreter.
pub fn run(words: impl IntoIterator<Item = OsString>, launcher: Option<PathBuf>) -> u8 {
    launcher.map(|path| LAUNCHER.set(path));
    let words: Vec<OsString> = words.into_iter().collect();
    // An agent starts these for every call, so the arguments of the other commands are not built for them.
    let command = match words.get(1).and_then(|word| word.to_str()) {
        Some("hook") => alone(&words).map(Command::Hook),
        Some("confine") => alone(&words).map(Command::Confine),
        Some(name) if !cfg!(feature = "lab") && LAB_COMMANDS.contains(&name) => {
            let why = format!("this build is the guard alone; for `{name}`, install it with its default features");
            return terminal::conclude(Err(exit::Failure::input(why)));
        }
        _ => None,
    };
    let parsed = || Cli::from_arg_matches(&help::grouped(Cli::command()).get_matches_from(&words));
    terminal::conclude(match command.unwrap_or_else(|| parsed().unwrap_or_else(|error| error.exit()).command) {
        #[cfg(feature = "lab")]
        Command::Analyze(command) => command.run(),
        Command::Policy(command) => command.run(),
        Command::Gateway(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::Hook(command) => return command.run(),
        Command::Warrant(command) => command.run(),
        #[cfg(feature = "lab")]
        Command::Live(command) => command.run(),
        #[cfg(feature = "lab")]
        Command::Demo(command) => command.run(),
        #[cfg(feature = "lab")]
        Command::Promptfoo(command) => command.run(),
        Command::Confine(command) => command.run(),
        Command::Scan(command) => command.run(),
        #[cfg(feature = "lab")]
        Command::Eval(command) => command.run(),
        Command::Completions(command) => command.run(),
    })
}

/// One command's arguments. Help and errors are left to the whole parser, which names the command in them.
fn alone<T: Args>(words: &[OsString]) -> Option<T> {
    let matches = T::augment_args(clap::Command::new("")).try_get_matches_from(&words[1..]).ok()?;
    T::from_arg_matches(&matches).ok()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn help_lists_every_command_once() {
        let help = super::help::grouped(super::Cli::command()).render_help().to_string();
        for command in super::Cli::command().get_subcommands() {
            let rows = help.lines().filter(|line| line.starts_with(&format!("  {} ", command.get_name())));
            assert_eq!(rows.count(), 1, "{}", command.get_name());
        }
    }

    #[test]
    fn every_command_shows_an_example() {
        let (cli, mut without) = (super::Cli::command(), Vec::new());
        let mut commands = vec![&cli];
        while let Some(command) = commands.pop() {
            commands.extend(command.get_subcommands().filter(|command| !command.is_hide_set()));
            let after = command.get_after_help().or(command.get_after_long_help());
            if !after.is_some_and(|text| text.to_string().contains("wardsmith ")) {
                without.push(command.get_name());
            }
        }
        assert_eq!(without, [""; 0]);
    }
}
