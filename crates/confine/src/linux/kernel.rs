//! The namespaces that each level needs, whether this kernel gives them, and who the user is inside.

use std::{fs, io};

use rustix::process::{Pid, WaitOptions, WaitStatus, getegid, geteuid, waitpid};

use super::sys;
use crate::Support;

/// Enough to change what a program sees of files.
pub(super) const FILES: i32 = libc::CLONE_NEWUSER | libc::CLONE_NEWNS;
/// Also processes, the network with its abstract sockets, and shared memory.
pub(super) const EVERYTHING: i32 = FILES | libc::CLONE_NEWPID | libc::CLONE_NEWNET | libc::CLONE_NEWIPC;

/// The first Landlock that lets a file be moved between folders, as every build does.
pub(super) const LANDLOCK_USABLE: u32 = 2;
const LANDLOCK_SIGNALS: u32 = 6;
pub(super) const LANDLOCK_SOCKETS: u32 = 9;

pub(crate) fn probe() -> Support {
    if !sys::has_seccomp() || seccompiler::TargetArch::try_from(std::env::consts::ARCH).is_err() {
        return Support::none("confinement needs seccomp, on x86-64, AArch64 or RISC-V".into());
    }
    let reason = obstacle(EVERYTHING);
    if let Some(reason) = reason.as_ref().and_then(|_| obstacle(FILES)) {
        return Support::none(reason);
    }
    let landlock = sys::landlock_version().filter(|version| *version >= LANDLOCK_USABLE);
    let gaps = [
        (LANDLOCK_USABLE, "writing to a file that was given as standard input"),
        (LANDLOCK_SIGNALS, "signals to the other programs of the same job, when standard input is a terminal"),
        (LANDLOCK_SOCKETS, "connecting to a Unix socket that another program makes in the workspace during the run"),
    ];
    let gaps = gaps.iter().filter(|(needed, _)| reason.is_none() && landlock < Some(*needed));
    let gaps = gaps.map(|(_, gap)| gap.to_string()).collect();
    Support { confine: reason.is_none(), servers: true, reason, landlock, gaps }
}

fn obstacle(namespaces: i32) -> Option<String> {
    match sys::try_namespaces(namespaces).and_then(wait) {
        Ok(0) => None,
        Ok(2) => Some("confinement needs Linux 5.12 or later".into()),
        Ok(3) => Some("a new /proc cannot be mounted, as in a container that masks parts of its own".into()),
        Ok(_) => Some(format!("mounts are refused in a user namespace; {}", remedy())),
        Err(error) => Some(format!("the kernel refuses new namespaces ({error}); {}", remedy())),
    }
}

fn remedy() -> &'static str {
    let is = |name: &str, value| fs::read_to_string(format!("/proc/sys/{name}")).is_ok_and(|text| text.trim() == value);
    if std::env::var_os(crate::CONFINED_MARK).is_some() {
        "this program is confined already"
    } else if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        "AppArmor restricts them, so give wardsmith a profile with `userns,` (see docs/reference/confine.md)"
    } else if is("kernel/unprivileged_userns_clone", "0") {
        "set kernel.unprivileged_userns_clone=1"
    } else if is("user/max_user_namespaces", "0") {
        "raise user.max_user_namespaces"
    } else {
        "a container or another sandbox around this program may forbid them"
    }
}

/// Gives a process in a new user namespace the ids that it had outside. Root keeps every id, and so sees true owners.
pub(super) fn map_ids(process: Pid) -> io::Result<()> {
    let write = |name: &str, text: &str| fs::write(format!("/proc/{}/{name}", process.as_raw_nonzero()), text);
    let all = |name: &str| {
        let ranges = fs::read_to_string(format!("/proc/self/{name}"))?;
        let same = ranges.lines().filter_map(|range| match range.split_whitespace().collect::<Vec<_>>()[..] {
            [first, _, count] => Some(format!("{first} {first} {count}\n")),
            _ => None,
        });
        write(name, &same.collect::<String>())
    };
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    if user != 0 || all("uid_map").is_err() {
        write("uid_map", &format!("{user} {user} 1"))?;
    }
    if user != 0 || all("gid_map").is_err() {
        write("setgroups", "deny")?;
        write("gid_map", &format!("{group} {group} 1"))?;
    }
    Ok(())
}

/// Waits for a child, and gives its status.
pub(super) fn wait(child: Pid) -> io::Result<u8> {
    let ended = rustix::io::retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()))?;
    Ok(ended.map_or(sys::FAILED, |(_, status)| as_in_a_shell(status)))
}

pub(super) fn as_in_a_shell(status: WaitStatus) -> u8 {
    let status = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
    status.and_then(|status| u8::try_from(status).ok()).unwrap_or(sys::FAILED)
}
