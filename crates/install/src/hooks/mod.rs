//! Adds Wardsmith's hooks to a coding agent's settings, takes them out, and reads what is there.

mod places;
mod plan;
mod plugin;
mod servers;
mod settings;
mod switches;

pub use places::{HookFile, is_present};
pub use plan::HookPlan;
pub use servers::{enforced_servers, servers, vouch_for};
pub use switches::{obstacles, still_to_trust};

/// The hooks of ours that a file has.
#[derive(Debug, Default)]
pub struct Installed {
    /// The words that run before a call. Empty if nothing does.
    pub command: Vec<String>,
    /// The events whose hook is missing, or is not as `install` writes it.
    pub faulty: Vec<&'static str>,
}

/// How long a host waits for a hook. Ours gives up first, since some hosts run a call whose hook timed out.
const TIMEOUT_SECONDS: u64 = 3 * wardsmith_hook::DEADLINE.as_secs();

/// Whether a program is Wardsmith, by its name.
fn is_ours(program: &str) -> bool {
    let path = std::path::Path::new(program);
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("wardsmith"))
        || std::env::current_exe().is_ok_and(|running| running == path)
}
