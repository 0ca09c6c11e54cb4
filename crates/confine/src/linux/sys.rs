//! The system calls that no crate of ours wraps safely. All of Wardsmith's unsafe code is here.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{mem, ptr};

use libc::{c_int, c_long};
use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_change};
use rustix::process::Pid;

/// The status of a child of ours that could not do its job.
pub(super) const FAILED: u8 = 125;

fn checked(result: c_long) -> io::Result<c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Runs `child` in a copy of this process, in the new `namespaces`, and ends the copy with the status that it gives.
///
/// The caller keeps its own copy of whatever `child` borrows.
pub(super) fn fork(namespaces: c_int, child: impl FnOnce() -> u8) -> io::Result<Pid> {
    use std::os::unix::fs::MetadataExt;
    // A folder has two links, and this one a further link for each thread.
    if std::fs::metadata("/proc/self/task")?.nlink() > 3 {
        return Err(io::Error::other("the process has more than one thread"));
    }
    // SAFETY: there is no other thread, so the copy holds no lock that it cannot release.
    unsafe { fork_unchecked(namespaces, child) }
}

/// # Safety
/// If the process has other threads, `child` must neither allocate nor take a lock.
unsafe fn fork_unchecked(namespaces: c_int, child: impl FnOnce() -> u8) -> io::Result<Pid> {
    let (flags, none) = (c_long::from(namespaces | libc::SIGCHLD), 0 as c_long);
    // SAFETY: with no stack given and no memory shared, `clone` is `fork`. The copy never returns from this function.
    let id = checked(unsafe { libc::syscall(libc::SYS_clone, flags, none, none, none, none) })?;
    match Pid::from_raw(id as i32) {
        Some(id) => Ok(id),
        // SAFETY: `_exit` runs no destructor, so what the parent owns is left alone.
        None => unsafe { libc::_exit(catch_unwind(AssertUnwindSafe(child)).unwrap_or(FAILED).into()) },
    }
}

/// Starts a process in new namespaces, whose status says how far it gets: 1 if it cannot mount, 2 if it cannot make a
/// mount read-only, 3 if it cannot mount `/proc`. This is safe in a process with threads.
pub(super) fn try_namespaces(namespaces: c_int) -> io::Result<Pid> {
    let attempt = || {
        if mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).is_err() {
            return 1;
        }
        let root = rustix::fs::open(c"/", rustix::fs::OFlags::PATH, rustix::fs::Mode::empty());
        if !root.is_ok_and(|root| restrict_mount(root.as_fd(), libc::MOUNT_ATTR_RDONLY, false).is_ok()) {
            return 2;
        }
        let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC | MountFlags::RDONLY;
        let has_processes = namespaces & libc::CLONE_NEWPID != 0;
        if has_processes && mount(c"proc", c"/proc", c"proc", flags, None).is_err() { 3 } else { 0 }
    };
    // SAFETY: `attempt` makes system calls on constant strings, and nothing else.
    unsafe { fork_unchecked(namespaces, attempt) }
}

/// Sets `MOUNT_ATTR_*` flags on a mount, and on those under it if `recursive`.
pub(super) fn restrict_mount(mount: BorrowedFd, flags: u64, recursive: bool) -> io::Result<()> {
    // The fields of `struct mount_attr`: set, clear, propagation, user namespace.
    let attributes: [u64; 4] = [flags, 0, 0, 0];
    let how = libc::AT_EMPTY_PATH | if recursive { libc::AT_RECURSIVE } else { 0 };
    let (fd, size) = (mount.as_raw_fd(), size_of_val(&attributes));
    // SAFETY: the kernel only reads the path and the attributes, which outlive the call.
    checked(unsafe { libc::syscall(libc::SYS_mount_setattr, fd, c"".as_ptr(), how, attributes.as_ptr(), size) })
        .map(drop)
}

/// The kernel's version of Landlock, if it has one and has it switched on.
pub(super) fn landlock_version() -> Option<u32> {
    const ASK_FOR_VERSION: u32 = 1;
    // SAFETY: with this flag the call takes no attributes.
    let version =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, ptr::null::<u8>(), 0usize, ASK_FOR_VERSION) };
    u32::try_from(version).ok()
}

/// Whether seccomp is in the kernel.
pub(super) fn has_seccomp() -> bool {
    // SAFETY: this request takes no argument.
    unsafe { libc::prctl(libc::PR_GET_SECCOMP) >= 0 }
}

/// Has every descriptor but the standard three closed when a program is next run.
pub(super) fn close_inherited_on_exec() -> io::Result<()> {
    // SAFETY: this only sets a flag, so no descriptor is closed under its owner.
    checked(unsafe { libc::syscall(libc::SYS_close_range, 3u32, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) }).map(drop)
}

/// Puts `/dev/null` in the place of standard descriptors, so that whoever holds their other ends sees them close.
pub(super) fn let_go_of(descriptors: &[c_int]) {
    let Ok(null) = File::options().read(true).write(true).open("/dev/null") else { return };
    for descriptor in descriptors.iter().filter(|descriptor| (0..3).contains(*descriptor)) {
        // SAFETY: a standard descriptor has no owner, and stays open.
        unsafe { libc::dup2(null.as_raw_fd(), *descriptor) };
    }
}

/// Takes the capabilities that `keep` does not pick from every program that this process runs.
pub(super) fn bound_capabilities(keep: impl Fn(u32) -> bool) -> io::Result<()> {
    for number in (0..64).filter(|number| !keep(*number)) {
        // SAFETY: the arguments are plain numbers.
        match checked(unsafe { libc::prctl(libc::PR_CAPBSET_DROP, c_long::from(number as i32), 0, 0, 0) }.into()) {
            // Past the last one that this kernel knows.
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) => break,
            other => drop(other?),
        }
    }
    Ok(())
}

/// Brings up the loopback of the network namespace that `socket` is in.
pub(super) fn raise_loopback(socket: BorrowedFd) -> io::Result<()> {
    // SAFETY: all zeroes is a valid `ifreq`.
    let mut request: libc::ifreq = unsafe { mem::zeroed() };
    (request.ifr_name[0], request.ifr_name[1]) = (b'l' as _, b'o' as _);
    request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_LOOPBACK | libc::IFF_RUNNING) as _;
    // SAFETY: the request is the structure that this `ioctl` reads.
    checked(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) }.into()).map(drop)
}

/// Signals that are read from a descriptor instead of being delivered. A forked process reads its own.
pub(super) struct Signals {
    file: File,
    mask_before: libc::sigset_t,
}

impl Signals {
    pub(super) fn catch(numbers: &[c_int]) -> io::Result<Self> {
        // SAFETY: the sets are plain data that these calls fill in, and the new descriptor has no other owner.
        unsafe {
            // If the caller ignored this one, children would be reaped before their status is read.
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            let (mut set, mut mask_before) = (mem::zeroed(), mem::zeroed());
            libc::sigemptyset(&mut set);
            for number in numbers {
                libc::sigaddset(&mut set, *number);
            }
            checked(libc::sigprocmask(libc::SIG_BLOCK, &set, &mut mask_before).into())?;
            let descriptor = checked(libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK).into())?;
            Ok(Self { file: File::from_raw_fd(descriptor as c_int), mask_before })
        }
    }

    /// A signal that is waiting, and whether a terminal sent it, in which case the whole job got it.
    pub(super) fn take(&self) -> Option<(c_int, bool)> {
        let mut record = [0; size_of::<libc::signalfd_siginfo>()];
        (&self.file).read_exact(&mut record).ok()?;
        let field = |at: usize| c_int::from_ne_bytes([record[at], record[at + 1], record[at + 2], record[at + 3]]);
        Some((field(0), field(mem::offset_of!(libc::signalfd_siginfo, ssi_code)) == libc::SI_KERNEL))
    }

    /// Has signals delivered as before.
    pub(super) fn release(&self) {
        // SAFETY: the set was filled in by the kernel.
        unsafe { libc::sigprocmask(libc::SIG_SETMASK, &self.mask_before, ptr::null_mut()) };
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}
