//! The `wardsmith` command: arguments, progress and diagnostics.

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
    Live(commands::live::Command),
    /// Run a worked example, with and without Wardsmith
    #[command(subcommand, after_help = "Example:\n  wardsmith demo finance -o finance-report")]
    Demo(commands::demo::Command),
    /// Serve a Promptfoo target, and exchange attacks with Promptfoo
    #[command(
        subcommand,
        after_help = "Example:\n  wardsmith promptfoo export --finance -o configs\n  wardsmith promptfoo serve --finance"
    )]
    Promptfoo(commands::promptfoo::Command),
    Confine(commands::confine::Confine),
    Scan(Box<commands::scan::Scan>),
    Eval(commands::eval::Eval),
    Completions(commands::completions::Completions),
}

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
        _ => None,
    };
    let parsed = || Cli::from_arg_matches(&help::grouped(Cli::command()).get_matches_from(&words));
    terminal::conclude(match command.unwrap_or_else(|| parsed().unwrap_or_else(|error| error.exit()).command) {
        Command::Analyze(command) => command.run(),
        Command::Policy(command) => command.run(),
        Command::Gateway(command) => command.run(),
        Command::Doctor(command) => command.run(),
        Command::Hook(command) => return command.run(),
        Command::Warrant(command) => command.run(),
        Command::Live(command) => command.run(),
        Command::Demo(command) => command.run(),
        Command::Promptfoo(command) => command.run(),
        Command::Confine(command) => command.run(),
        Command::Scan(command) => command.run(),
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
