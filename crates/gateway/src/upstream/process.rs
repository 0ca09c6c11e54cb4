//! A server's process, and everything that it starts, tied to our own lifetime.

use std::io;
#[cfg(unix)]
use std::process::Stdio;

use tokio::process::{Child, Command};

/// Set for every server that we start. The commands that only a person may run refuse to run under it.
pub const GUARDED_MARK: &str = "WARDSMITH_GUARDED";

/// Ends a process and all its descendants when dropped, or when we are killed.
pub(super) struct Group {
    #[cfg(unix)]
    id: Option<rustix::process::Pid>,
    /// Holding this keeps the pipe open that the watcher waits on.
    _watcher: Option<Child>,
}

impl Group {
    /// Starts `command` at the head of a new process group.
    #[cfg(unix)]
    pub(super) fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        // Nothing of ours runs after SIGKILL, but the kernel closes our pipes. The watcher sits in the server's group,
        // which also keeps the group's id from being reused, and ends it when its input does.
        const WATCH: &str = "trap '' TERM; read _; kill -TERM 0; sleep 1; kill -KILL 0";
        let child = command.process_group(0).spawn()?;
        let id = child.id().and_then(|id| i32::try_from(id).ok());
        let watcher = id.and_then(|id| {
            let mut watcher = Command::new("/bin/sh");
            watcher.args(["-c", WATCH]).env_clear().process_group(id);
            watcher.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
        });
        Ok((child, Self { id: id.and_then(rustix::process::Pid::from_raw), _watcher: watcher }))
    }

    #[cfg(not(unix))]
    pub(crate) fn start(command: &mut Command) -> io::Result<(Child, Self)> {
        Ok((command.kill_on_drop(true).spawn()?, Self { _watcher: None }))
    }

    /// Asks every member to stop.
    pub(super) fn terminate(&self) {
        #[cfg(unix)]
        if let Some(id) = self.id {
            let _ = rustix::process::kill_process_group(id, rustix::process::Signal::TERM);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(id) = self.id {
            let _ = rustix::process::kill_process_group(id, rustix::process::Signal::KILL);
        }
    }
}
