//! Has the kernel keep a program from secrets, the network and the files that run later.
//!
//! A [`Spec`] says what the program may touch, [`run`] runs it so, and [`support`] says whether this machine can.
//! Only Linux can. Nothing here ever runs a program with less confinement than was asked for.

#[cfg(target_os = "linux")]
mod linux;
mod spec;
mod support;

use std::ffi::OsString;

pub use spec::{Level, Spec};
pub use support::Support;

/// Set for a program that runs at [`Level::Workspace`]. It is a hint for people and scripts, and proves nothing.
pub const CONFINED_MARK: &str = "WARDSMITH_CONFINED";

/// Why a program was not run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The spec names a folder or host that cannot be used.
    #[error("{0}")]
    Input(String),
    #[error("the command was not run, because it cannot be confined: {0}")]
    Unenforceable(String),
}

/// What this machine can enforce. It tries the kernel's features in a child process, which takes about a millisecond.
pub fn support() -> Support {
    #[cfg(target_os = "linux")]
    return linux::probe();
    #[cfg(not(target_os = "linux"))]
    Support::none(format!("confinement needs Linux, and this is {}", std::env::consts::OS))
}

/// Runs a command to its end and gives its exit status, as a shell would: 128 plus the signal that ended it, or 127
/// if there is no such program. `tell` is given a line for each thing that was stopped.
///
/// This takes over the process's signals and standard input, so the process should end next. It must have one thread.
pub fn run(spec: &Spec, command: &[OsString], tell: fn(&str)) -> Result<u8, Error> {
    #[cfg(target_os = "linux")]
    return linux::run(spec, command, tell);
    #[cfg(not(target_os = "linux"))]
    {
        let _ = (spec, command, tell);
        Err(Error::Unenforceable(support().reason.unwrap_or_default()))
    }
}
