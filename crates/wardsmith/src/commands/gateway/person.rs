//! Makes sure, as far as a program can, that a person and not an agent is running a command.

use std::io::IsTerminal;

use wardsmith_gateway::GUARDED_MARK;

use crate::exit::Failure;
use crate::terminal::printable;

#[derive(clap::Args)]
pub(crate) struct Person {
    /// Skip the terminal and the question, for a script that no agent can run
    #[arg(long, hide_short_help = true)]
    danger_unattended: bool,
}

impl Person {
    /// Who is acting, for the audit log. Fails under a guarded server, and without a terminal.
    pub(crate) fn present(&self) -> Result<String, Failure> {
        if is_under_a_guarded_server() {
            return Err(Failure::input("only a person may run this, and it was started by a guarded server"));
        }
        let user = account();
        match (self.danger_unattended, std::io::stdin().is_terminal() && std::io::stdout().is_terminal()) {
            (true, _) => Ok(format!("{user}, unattended")),
            (false, true) => Ok(format!("{user}, at a terminal")),
            (false, false) => Err(Failure::input("only a person may run this, at a terminal")),
        }
    }

    /// Shows `what`, and asks. Anything but yes is no.
    pub(crate) fn agrees(&self, what: &str, question: &str) -> Result<bool, Failure> {
        println!("{}", printable(what));
        if self.danger_unattended {
            return Ok(true);
        }
        eprint!("{} [y/N] ", printable(question));
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer).map_err(Failure::input)?;
        Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
    }
}

/// The account that this process runs as. Anyone can set `USER`.
#[cfg(unix)]
fn account() -> String {
    let (id, accounts) = (rustix::process::getuid().as_raw().to_string(), std::fs::read_to_string("/etc/passwd"));
    let own = accounts.as_deref().unwrap_or_default().lines().find(|line| line.split(':').nth(2) == Some(&id));
    own.and_then(|line| line.split(':').next()).map_or_else(|| format!("uid {id}"), str::to_owned)
}

#[cfg(not(unix))]
fn account() -> String {
    format!("someone who gives the name {}", std::env::var("USERNAME").unwrap_or_default())
}

/// A command can drop the mark from its own environment, but on Linux its ancestors still show it.
fn is_under_a_guarded_server() -> bool {
    let parent = |process: &String| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| Some(line.strip_prefix("PPid:")?.trim().to_owned()))
    };
    let mark = format!("{GUARDED_MARK}=");
    let is_marked = |process: String| {
        let environment = std::fs::read(format!("/proc/{process}/environ")).unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|variable| variable.starts_with(mark.as_bytes()))
    };
    std::env::var_os(GUARDED_MARK).is_some()
        || std::iter::successors(Some("self".to_owned()), parent).take(256).any(is_marked)
}
