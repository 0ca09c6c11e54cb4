//! What the command gives up just before it runs: capabilities, descriptors, system calls, and rights on files.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;

use landlock::{ABI, Access, AccessFs, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope};
use rustix::fs::{CWD, FileType, OFlags};
use rustix::thread::CapabilitySet as Can;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use crate::linux::kernel::LANDLOCK_USABLE;
use crate::linux::plan::{Part, Sealed};
use crate::linux::{files, sys};

const SYS_OPEN_TREE_ATTR: libc::c_long = 467;

/// With these a program in a namespace of its own could leave our pins behind.
const NEW_ROOTS: &[libc::c_long] = &[libc::SYS_pivot_root, libc::SYS_open_tree, SYS_OPEN_TREE_ATTR, libc::SYS_fsmount];

/// These reach what no namespace of ours divides, or get around the rest of the filter.
#[rustfmt::skip]
const UNDIVIDED: &[libc::c_long] = &[
    libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_io_uring_setup, libc::SYS_bpf, libc::SYS_syslog,
    libc::SYS_open_by_handle_at, libc::SYS_mount, libc::SYS_umount2, libc::SYS_move_mount, libc::SYS_mount_setattr,
    libc::SYS_fsopen, libc::SYS_fspick,
];

pub(super) fn apply(sealed: Option<&Sealed>) -> io::Result<()> {
    // These matter only to root, and only inside the namespace. With the first it could take the covers off.
    let kept = match sealed {
        None => !(Can::SYS_ADMIN | Can::SYS_PTRACE),
        Some(sealed) => {
            let usual = Can::CHOWN | Can::FOWNER | Can::SETUID | Can::SETGID | Can::KILL | Can::NET_BIND_SERVICE;
            if sealed.overrides_modes { usual | Can::DAC_OVERRIDE } else { usual }
        }
    };
    sys::bound_capabilities(|number| kept.bits() >> number & 1 == 1)?;
    sys::close_inherited_on_exec()?;
    rustix::thread::set_no_new_privs(true)?;
    if let Some(sealed) = sealed.filter(|_| sys::landlock_version() >= Some(LANDLOCK_USABLE)) {
        landlock(sealed).map_err(|error| io::Error::other(format!("Landlock: {error}")))?;
    }
    seccomp(sealed.is_some()).map_err(|error| io::Error::other(format!("seccomp: {error}")))
}

/// Says again what the mounts say, for paths that lead around them, such as `/proc/self/fd/0`. Newer kernels also
/// refuse every socket and signal that leads outside.
fn landlock(sealed: &Sealed) -> Result<(), Box<dyn std::error::Error>> {
    const VERSION: ABI = ABI::V9;
    let write = AccessFs::from_all(VERSION) & !(AccessFs::ResolveUnix | AccessFs::MakeChar | AccessFs::MakeBlock);
    let on_file = AccessFs::from_file(VERSION);
    let mut rules =
        Ruleset::default().handle_access(AccessFs::from_all(VERSION))?.scope(Scope::from_all(VERSION))?.create()?;
    let writable =
        sealed.view.parts().filter(|(_, part)| matches!(part, Part::Write | Part::Private(_) | Part::Layer(_)));
    let writable = writable.map(|(path, _)| path).chain([Path::new("/dev")]).map(|path| (path, write));
    for (path, rights) in writable.chain([(Path::new("/"), AccessFs::from_read(VERSION))]) {
        let rights = if path.is_dir() { rights } else { rights & on_file };
        rules = rules.add_rule(PathBeneath::new(files::handle(CWD, path)?, rights))?;
    }
    // `/dev/stdout` opens the file again, which may lie anywhere.
    for stream in [io::stdin().as_fd(), io::stdout().as_fd(), io::stderr().as_fd()] {
        let (Ok(about), Ok(flags)) = (rustix::fs::fstat(stream), rustix::fs::fcntl_getfl(stream)) else { continue };
        let rights = match flags & OFlags::ACCMODE {
            OFlags::RDONLY => AccessFs::ReadFile.into(),
            OFlags::WRONLY => AccessFs::WriteFile | AccessFs::Truncate,
            _ => AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::Truncate | AccessFs::IoctlDev,
        };
        // A file that lives only in memory takes no rule, and needs none.
        if matches!(FileType::from_raw_mode(about.st_mode), FileType::RegularFile | FileType::CharacterDevice) {
            let _ = (&mut rules).add_rule(PathBeneath::new(stream, rights));
        }
    }
    match rules.restrict_self()?.ruleset {
        RulesetStatus::NotEnforced => Err("the kernel took no rule".into()),
        _ => Ok(()),
    }
}

fn seccomp(is_sealed: bool) -> Result<(), seccompiler::Error> {
    // The kernel reads only the low half of these arguments, so the filter must too.
    let is = |argument, test, value: u64| SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value);
    // Typing into the terminal would have the user's shell run a command once this one ends.
    let typing =
        [libc::TIOCSTI, libc::TIOCLINUX].map(|request| SeccompRule::new(vec![is(1, SeccompCmpOp::Eq, request as _)?]));
    let typing = typing.into_iter().collect::<Result<Vec<_>, _>>()?;
    let mut refused = BTreeMap::from([(libc::SYS_ioctl, typing.clone())]);
    refused.extend(NEW_ROOTS.iter().map(|call| (*call, Vec::new())));
    if is_sealed {
        refused.extend(UNDIVIDED.iter().map(|call| (*call, Vec::new())));
        // A network namespace does not divide every family: `AF_VSOCK` reaches the host of a virtual machine.
        let divided = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        let other = divided.into_iter().map(|family| is(0, SeccompCmpOp::Ne, family as u64));
        refused.insert(libc::SYS_socket, vec![SeccompRule::new(other.collect::<Result<_, _>>()?)?]);
    }
    // The x32 interface has the same calls under other numbers. Calls of any other architecture end the program.
    if cfg!(target_arch = "x86_64") {
        const X32: libc::c_long = 0x4000_0000;
        const X32_IOCTL: libc::c_long = X32 | 514;
        refused.extend(refused.clone().into_iter().map(|(call, rules)| (X32 | call, rules)));
        refused.insert(X32_IOCTL, typing);
    }
    let refused = refused.into_iter().map(|(call, rules)| (call as _, rules)).collect();
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter =
        SeccompFilter::new(refused, SeccompAction::Allow, SeccompAction::Errno(libc::EPERM as u32), architecture)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
