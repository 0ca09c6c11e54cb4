//! Builds what the plan describes, in a mount namespace of our own.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use libc::{MOUNT_ATTR_NODEV, MOUNT_ATTR_NOSUID, MOUNT_ATTR_RDONLY};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, StatxAttributes, StatxFlags};
use rustix::io::Errno;
use rustix::mount::{
    FsMountFlags, FsOpenFlags, MountAttrFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags,
};

use crate::linux::files::{self, handle};
use crate::linux::plan::{Cover, Part, Plan, Sealed};
use crate::linux::sys::restrict_mount;

/// Where things are put together. Every system has this folder, and nothing that we need lies under it.
const STAGE: &str = "/sys";
const PLAIN: u64 = MOUNT_ATTR_NODEV | MOUNT_ATTR_NOSUID;
const READ_ONLY: u64 = PLAIN | MOUNT_ATTR_RDONLY;

pub(super) fn build(plan: &Plan) -> io::Result<()> {
    // A server goes on seeing the disks that are mounted after it starts.
    let follows =
        if plan.sealed.is_some() { MountPropagationFlags::PRIVATE } else { MountPropagationFlags::DOWNSTREAM };
    rustix::mount::mount_change("/", follows | MountPropagationFlags::REC)?;
    let sys = copy(&handle(CWD, STAGE.as_ref())?, if plan.sealed.is_some() { READ_ONLY } else { 0 })?;
    attach(&new("tmpfs", &[])?, &handle(CWD, STAGE.as_ref())?)?;
    let mut stage = Stage::default();
    match &plan.sealed {
        Some(sealed) => seal(plan, sealed, &sys, &mut stage)?,
        None => {
            let root = handle(CWD, "/".as_ref())?;
            pin(plan, stage.folder(0o700)?, &mut stage)?;
            cover_all(plan, &root, &mut stage)?;
            attach(&sys, &handle(CWD, STAGE.as_ref())?)?;
        }
    }
    // Our current folder is still the one under the mounts.
    std::env::set_current_dir(&plan.current).map_err(about(&plan.current))
}

/// Makes a new root of the view's parts, and leaves the old one behind.
fn seal(plan: &Plan, sealed: &Sealed, sys: &OwnedFd, stage: &mut Stage) -> io::Result<()> {
    let root = new("tmpfs", &[("mode", "755")])?;
    attach(&root, &stage.folder(0o700)?)?;
    let mut empty = Vec::new();
    for (path, part) in sealed.view.parts() {
        let mount = match part {
            Part::Read if path == Path::new(STAGE) => sys.try_clone(),
            Part::Read => handle(CWD, path).and_then(|source| copy(&source, READ_ONLY)),
            Part::Write => handle(CWD, path).and_then(|source| copy(&source, PLAIN)),
            Part::Empty => new("tmpfs", &[("mode", "755")]),
            Part::Private(folder) => private(folder),
            // Without overlays the cache starts empty, which is slower and as safe.
            Part::Layer(folder) => overlay(path, folder).or_else(|_| private(&folder.join("alone"))),
            Part::Text(text) => stage.file(text, 0o444, None),
            Part::Link(target) => {
                link(&root, path, target).map_err(about(path))?;
                continue;
            }
        };
        let mount = mount.map_err(about(path))?;
        place(&mount, &root, path).map_err(about(path))?;
        empty.extend((*part == Part::Empty).then_some(mount));
    }
    devices(&root).map_err(about("/dev".as_ref()))?;
    let processes = new("proc", &[]).map_err(about("/proc".as_ref()))?;
    // Root could otherwise set `/proc/sys/kernel/core_pattern`, which needs no capability.
    restrict_mount(processes.as_fd(), READ_ONLY, false)?;
    place(&processes, &root, "/proc".as_ref())?;
    pin(plan, point(&root, "/.wardsmith/pins".as_ref(), true)?, stage)?;
    cover_all(plan, &root, stage)?;
    empty.iter().chain([&root]).try_for_each(|mount| restrict_mount(mount.as_fd(), READ_ONLY, false))?;
    rustix::process::fchdir(&root)?;
    rustix::process::pivot_root(".", ".")?;
    Ok(rustix::mount::unmount(".", UnmountFlags::DETACH)?)
}

fn devices(root: &OwnedFd) -> io::Result<()> {
    let folder = new("tmpfs", &[("mode", "755")])?;
    place(&folder, root, "/dev".as_ref())?;
    for name in ["null", "zero", "full", "random", "urandom", "tty"] {
        let path = Path::new("/dev").join(name);
        if let Ok(device) = handle(CWD, &path) {
            // A device can be written on a read-only mount, but root cannot change its mode.
            place(&copy(&device, MOUNT_ATTR_RDONLY)?, root, &path)?;
        }
    }
    place(&new("devpts", &[("ptmxmode", "0666"), ("mode", "0620")])?, root, "/dev/pts".as_ref())?;
    place(&new("tmpfs", &[])?, root, "/dev/shm".as_ref())?;
    let links =
        [("ptmx", "pts/ptmx"), ("fd", "/proc/self/fd"), ("stdin", "fd/0"), ("stdout", "fd/1"), ("stderr", "fd/2")];
    links.into_iter().try_for_each(|(name, target)| rustix::fs::symlinkat(target, &folder, name))?;
    restrict_mount(folder.as_fd(), MOUNT_ATTR_RDONLY, false)
}

/// Keeps folders from being renamed or removed, which the kernel refuses for a mount point anywhere in the namespace.
///
/// A mount on the folder in its own place would make moving a file out of it fail too. So copies of the folders are
/// stacked out of the way, each the mount point of the next, under an empty one.
fn pin(plan: &Plan, mut top: OwnedFd, stage: &mut Stage) -> io::Result<()> {
    for folder in plan.pins.iter().filter(|folder| folder.is_dir()) {
        let mount = handle(CWD, folder).and_then(|folder| copy(&folder, READ_ONLY)).map_err(about(folder))?;
        attach(&mount, &top)?;
        top = mount;
    }
    attach(&copy(&stage.folder(0)?, READ_ONLY)?, &top)
}

fn cover_all(plan: &Plan, root: &OwnedFd, stage: &mut Stage) -> io::Result<()> {
    let overrides_modes = plan.sealed.as_ref().is_none_or(|sealed| sealed.overrides_modes);
    for (path, cover) in &plan.covers.all {
        let Some(target) = reachable(root, path)? else { continue };
        let real = File::from(target.try_clone()?).metadata()?;
        let mount = match cover {
            Cover::Freeze => copy(&target, MOUNT_ATTR_RDONLY),
            _ if real.is_dir() => copy(&stage.folder(0)?, READ_ONLY),
            // A shorter file would look to git like a change, and be committed.
            Cover::Replace(text) => stage.file(&padded(text, real.len()), real.mode() & 0o555, Some(&real)),
            Cover::Hide if overrides_modes || !real.is_file() => unopenable(),
            Cover::Hide => stage.file("", real.mode() & 0o100, Some(&real)),
        };
        mount.and_then(|mount| attach(&mount, &target)).map_err(about(path))?;
    }
    Ok(())
}

/// Covers what has appeared, or been replaced from outside as an editor does when it saves, which takes a mount off.
pub(super) fn renew_covers(plan: &Plan) -> io::Result<()> {
    let root = handle(CWD, "/".as_ref())?;
    for (path, cover) in &plan.covers.all {
        let Ok(Some(target)) = reachable(&root, path) else { continue };
        let facts = rustix::fs::statx(&target, "", AtFlags::EMPTY_PATH, StatxFlags::TYPE)?;
        if facts.stx_attributes.contains(StatxAttributes::MOUNT_ROOT) {
            continue;
        }
        let mount = match cover {
            Cover::Freeze => copy(&target, MOUNT_ATTR_RDONLY)?,
            _ if is_folder(&target)? => {
                let empty = new("tmpfs", &[("mode", "0")])?;
                restrict_mount(empty.as_fd(), READ_ONLY, false).map(|()| empty)?
            }
            _ => unopenable()?,
        };
        match attach(&mount, &target) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            other => other.map_err(about(path))?,
        }
    }
    Ok(())
}

/// What is at a path of the root, unless there is nothing or it is out of even our reach.
fn reachable(root: &OwnedFd, path: &Path) -> io::Result<Option<OwnedFd>> {
    use io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    match handle(root, path.strip_prefix("/").unwrap_or(path)) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied) => Ok(None),
        other => other.map(Some).map_err(about(path)),
    }
}

/// A device on a mount that allows none, which not even root can open.
fn unopenable() -> io::Result<OwnedFd> {
    copy(&handle(CWD, "/dev/null".as_ref())?, READ_ONLY)
}

fn padded(text: &str, length: u64) -> String {
    format!("{text}{}", "\n".repeat((length as usize).saturating_sub(text.len())))
}

/// Makes the files and folders that stand in for others.
#[derive(Default)]
struct Stage(usize);

impl Stage {
    fn next(&mut self) -> PathBuf {
        self.0 += 1;
        Path::new(STAGE).join(self.0.to_string())
    }

    fn folder(&mut self, mode: u32) -> io::Result<OwnedFd> {
        let path = self.next();
        rustix::fs::mkdir(&path, Mode::from_raw_mode(mode))?;
        handle(CWD, &path)
    }

    /// A read-only mount of a new file, with the size and time of `like`.
    fn file(&mut self, text: &str, mode: u32, like: Option<&fs::Metadata>) -> io::Result<OwnedFd> {
        let path = self.next();
        let mut file = File::create_new(&path)?;
        io::Write::write_all(&mut file, text.as_bytes())?;
        if let Some(like) = like {
            file.set_len(like.len())?;
            file.set_modified(like.modified()?)?;
        }
        file.set_permissions(fs::Permissions::from_mode(mode))?;
        copy(&handle(CWD, &path)?, READ_ONLY)
    }
}

fn private(folder: &Path) -> io::Result<OwnedFd> {
    files::make_private(folder)?;
    copy(&handle(CWD, &folder.canonicalize()?)?, PLAIN)
}

fn overlay(lower: &Path, folder: &Path) -> io::Result<OwnedFd> {
    let (upper, work) = (folder.join("upper"), folder.join("work"));
    [&upper, &work].into_iter().try_for_each(|folder| files::make_private(folder))?;
    // `volatile` spares a sync of the whole disk at the end of each run, and leaves this mark.
    let _ = fs::remove_dir_all(work.join("work/incompat"));
    // By descriptor, since the options have no way to spell every path.
    let folders = [File::open(lower)?, File::open(upper)?, File::open(work)?];
    let [lower, upper, work] = folders.each_ref().map(|folder| format!("/proc/self/fd/{}", folder.as_raw_fd()));
    let options =
        [("lowerdir", &*lower), ("upperdir", &upper), ("workdir", &work), ("userxattr", ""), ("volatile", "")];
    let mount = new("overlay", &options)?;
    restrict_mount(mount.as_fd(), PLAIN, false).map(|()| mount)
}

/// A new file system, not yet attached. An option with no value is a flag.
fn new(kind: &str, options: &[(&str, &str)]) -> io::Result<OwnedFd> {
    let context = rustix::mount::fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
    for (key, value) in options {
        match *value {
            "" => rustix::mount::fsconfig_set_flag(&context, *key)?,
            value => rustix::mount::fsconfig_set_string(&context, *key, value)?,
        }
    }
    rustix::mount::fsconfig_create(&context)?;
    let mut flags = MountAttrFlags::MOUNT_ATTR_NOSUID;
    if kind == "proc" {
        flags |= MountAttrFlags::MOUNT_ATTR_NODEV | MountAttrFlags::MOUNT_ATTR_NOEXEC;
    }
    Ok(rustix::mount::fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, flags)?)
}

/// A copy of a file or folder with the mounts under it, not yet attached.
fn copy(source: &OwnedFd, flags: u64) -> io::Result<OwnedFd> {
    let how = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    let mount = rustix::mount::open_tree(source, "", how | OpenTreeFlags::AT_EMPTY_PATH | OpenTreeFlags::AT_RECURSIVE)?;
    restrict_mount(mount.as_fd(), flags, true).map(|()| mount)
}

fn attach(mount: &OwnedFd, target: &OwnedFd) -> io::Result<()> {
    let by_handle = MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH | MoveMountFlags::MOVE_MOUNT_T_EMPTY_PATH;
    Ok(rustix::mount::move_mount(mount, "", target, "", by_handle)?)
}

fn place(mount: &OwnedFd, root: &OwnedFd, path: &Path) -> io::Result<()> {
    attach(mount, &point(root, path, is_folder(mount)?)?)
}

fn link(root: &OwnedFd, path: &Path, target: &Path) -> io::Result<()> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    match rustix::fs::symlinkat(target, point(root, folder, true)?, name) {
        Err(Errno::EXIST) => Ok(()),
        other => Ok(other?),
    }
}

/// A place to mount on, made if need be. No link is followed: a cache may hold some that an earlier run left.
fn point(root: &OwnedFd, path: &Path, is_folder: bool) -> io::Result<OwnedFd> {
    let Some((parent, name)) = path.parent().zip(path.file_name()) else { return root.try_clone() };
    let parent = point(root, parent, true)?;
    handle(&parent, name.as_ref()).or_else(|_| {
        let made = match is_folder {
            true => rustix::fs::mkdirat(&parent, name, Mode::from_raw_mode(0o755)),
            false => {
                rustix::fs::openat(&parent, name, OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC, Mode::RUSR).map(drop)
            }
        };
        made.or_else(|error| if error == Errno::EXIST { Ok(()) } else { Err(error) })?;
        handle(&parent, name.as_ref())
    })
}

fn is_folder(handle: &OwnedFd) -> io::Result<bool> {
    Ok(rustix::fs::FileType::from_raw_mode(rustix::fs::fstat(handle)?.st_mode).is_dir())
}

fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::other(format!("{}: {error}", path.display()))
}
