//! File operations that must not be led astray by links, which confined code can plant.

use std::fs;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Mode, OFlags, ResolveFlags, openat2};

const MAX_HOPS: usize = 40;
const MAX_TEXT_BYTES: u64 = 2 << 20;

/// Where a path leads, as far as it exists, and each link on the way with its text.
pub(super) struct Trace {
    pub real: PathBuf,
    pub links: Vec<(PathBuf, PathBuf)>,
}

pub(super) fn trace(path: &Path) -> Trace {
    let mut trace = Trace { real: "/".into(), links: Vec::new() };
    trace.follow(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
    trace
}

impl Trace {
    fn follow(&mut self, path: &Path) {
        for part in path.components() {
            match part {
                Component::RootDir => self.real = "/".into(),
                Component::ParentDir => drop(self.real.pop()),
                Component::Normal(name) => {
                    self.real.push(name);
                    if let Some(target) = self.real.read_link().ok().filter(|_| self.links.len() < MAX_HOPS) {
                        self.links.push((self.real.clone(), target.clone()));
                        self.real.pop();
                        self.follow(&target);
                    }
                }
                _ => {}
            }
        }
    }
}

/// A handle on what is at `path`, a link too, provided that no folder on the way is a link.
pub(super) fn handle(start: impl AsFd, path: &Path) -> io::Result<OwnedFd> {
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(openat2(start, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?)
}

/// The text of a small, regular file. A pipe in its place does not block.
pub(super) fn text(path: &Path) -> Option<String> {
    let file = fs::File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path).ok()?;
    file.metadata().ok().filter(|about| about.is_file() && about.len() <= MAX_TEXT_BYTES)?;
    let mut bytes = Vec::new();
    file.take(MAX_TEXT_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Gives the owner back the use of a folder.
pub(super) fn unlock(folder: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;
    let folder = fs::File::from(handle(rustix::fs::CWD, folder)?);
    let about = Some(folder.metadata()?).filter(fs::Metadata::is_dir).ok_or(io::ErrorKind::NotADirectory)?;
    let mode = about.permissions().mode() | 0o700;
    fs::set_permissions(format!("/proc/self/fd/{}", folder.as_raw_fd()), fs::Permissions::from_mode(mode))
}

/// Removes a folder of ours, whatever modes were left in it.
pub(super) fn remove(folder: &Path) {
    if fs::remove_dir_all(folder).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied) {
        let mut folders = vec![folder.to_owned()];
        while let Some(folder) = folders.pop() {
            let entries = unlock(&folder).and_then(|()| fs::read_dir(&folder)).into_iter().flatten().flatten();
            folders.extend(entries.filter(|entry| entry.file_type().is_ok_and(|is| is.is_dir())).map(|e| e.path()));
        }
        let _ = fs::remove_dir_all(folder);
    }
}

/// Makes folders that only this user can enter.
pub(super) fn make_private(folder: &Path) -> io::Result<()> {
    std::os::unix::fs::DirBuilderExt::mode(fs::DirBuilder::new().recursive(true), 0o700).create(folder)
}

/// Where a program would be found.
pub(super) fn on_path(program: &Path) -> Option<PathBuf> {
    if program.components().count() > 1 {
        return Some(program.to_owned());
    }
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(program)).find(|file| file.is_file())
}
