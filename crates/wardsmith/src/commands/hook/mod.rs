//! `hook` and `doctor`.

mod doctor;
mod setup;

use std::io::Write;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
pub(crate) use doctor::Doctor;
use wardsmith_hook::Host;

/// Judge one event of a coding agent; `install` has the agent run this
///
/// Reads the event on standard input, and answers as the host expects. It refuses a call, asks about it, confines it,
/// or has no opinion. Its exit status is the host's convention: 2 refuses a call that could not be judged.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith hook claude-code < event.json")]
pub(crate) struct Hook {
    #[arg(value_parser = PossibleValuesParser::new(Host::ALL.map(Host::name)).try_map(|name| Host::named(&name).ok_or("no such host")))]
    host: Host,
    /// The host's name for the event, where the event does not carry it
    event: Option<String>,
    /// The policy, with tools.lock.json beside it [default: the host's own, which `analyze --builtin` writes out]
    #[arg(short, long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// A SQLite file or a redis:// URL [default: under ~/.local/state/wardsmith]
    // Not read from the environment, which a project's settings can change.
    #[arg(long, value_name = "PATH_OR_URL")]
    state: Option<String>,
    /// Where decisions are appended, as JSON Lines [default: beside the default state]
    #[arg(long, value_name = "FILE")]
    audit_log: Option<PathBuf>,
}

impl Hook {
    pub(crate) fn run(self) -> u8 {
        let reply = wardsmith_hook::respond(self.host, self.event.clone(), std::io::stdin(), self);
        let mut out = std::io::stdout().lock();
        let written = out.write_all(reply.stdout.as_bytes()).and_then(|()| out.flush());
        if !reply.stderr.is_empty() {
            // The status says the same, if nobody is listening.
            let _ = writeln!(std::io::stderr(), "{}", crate::terminal::printable(&reply.stderr));
        }
        if written.is_ok() { reply.status } else { 2 }
    }
}
