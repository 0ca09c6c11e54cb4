//! `wardsmith completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::exit::{Finished, Outcome};
use crate::terminal::print;

/// Print the script with which a shell completes commands and flags
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echo 'eval \"$(wardsmith completions bash)\"' >> ~/.bashrc
  echo 'eval \"$(wardsmith completions zsh)\"' >> ~/.zshrc
  wardsmith completions fish > ~/.config/fish/completions/wardsmith.fish")]
pub(crate) struct Completions {
    /// The shell to write it for
    shell: Shell,
}

impl Completions {
    pub(crate) fn run(self) -> Outcome {
        // `generate` panics if its writer fails, as a closed pipe would.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Cli::command(), "wardsmith", &mut script);
        print(String::from_utf8_lossy(&script).trim_end()).map(|()| Finished::Done)
    }
}
