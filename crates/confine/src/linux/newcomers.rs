//! Protected files that do not exist yet. A mount needs something to lie on, so no cover can stop these.
//!
//! Those that take effect at once get a placeholder for the length of the run. Any other is set aside when it ends.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{AtFlags, CWD, RenameFlags};

use super::plan::{Cover, Plan, Sealed};
use super::{files, git};

/// Agents reload their settings while they run.
const AGENTS: &[&str] = &[".claude", ".codex", ".gemini", ".cursor", ".opencode"];
/// Tells a placeholder from the user's own empty folder, for whichever run ends last.
const STICKY: u32 = 0o1000;
/// As a `commondir`, this names the git folder itself, and changes nothing.
const HERE: &str = ".\n";
const SET_ASIDE: &str = "held-by-wardsmith";

pub(super) struct Newcomers {
    /// Each folder with placeholders, locked in common with other runs, and their names.
    held: Vec<(File, PathBuf, &'static [&'static str])>,
    /// The frozen paths that had nothing to freeze.
    absent: Vec<PathBuf>,
}

impl Newcomers {
    /// Makes the placeholders, and adds their covers to the plan.
    pub(super) fn expect(plan: &mut Plan) -> Self {
        let mut held = Vec::new();
        let Some(sealed) = &plan.sealed else { return Self { held, absent: Vec::new() } };
        // `git clone URL .` and project generators insist on an empty folder.
        let has_files = sealed.workspace.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        let workspace = has_files.then_some((&sealed.workspace, AGENTS));
        // With a `commondir`, git would pass over the `core.worktree` of a submodule.
        let git = sealed.git.iter().filter(|folder| folder.ends_with(".git"));
        for (folder, names) in workspace.into_iter().chain(git.map(|folder| (folder, &["commondir", "hooks"][..]))) {
            let Some(lock) = share(folder) else { continue };
            for path in names.iter().map(|name| folder.join(name)) {
                if path.symlink_metadata().is_err() && place(&path).is_ok() {
                    plan.covers.add(&path, Cover::Freeze);
                }
            }
            held.push((lock, folder.clone(), names));
        }
        let frozen = plan.covers.all.iter().filter(|(_, cover)| **cover == Cover::Freeze).map(|(path, _)| path);
        Self { held, absent: frozen.filter(|path| path.symlink_metadata().is_err()).cloned().collect() }
    }

    /// Sets aside the protected files that have appeared, and takes the placeholders away. Gives a line for each file.
    pub(super) fn dismiss(&self, plan: &Plan, sealed: &Sealed) -> Vec<String> {
        let mut new: Vec<_> = self.absent.iter().filter(|path| path.symlink_metadata().is_ok()).cloned().collect();
        for (root, before) in &sealed.writable {
            let mut found = sealed.survey(root, &plan.patterns, usize::MAX);
            // Taking the modes off a folder must not hide what was put in it.
            let reopen = |folder: &&PathBuf| !plan.covers.all.contains_key(*folder) && is_locked(folder);
            while found.closed.iter().filter(reopen).filter(|folder| files::unlock(folder).is_ok()).count() > 0 {
                found = sealed.survey(root, &plan.patterns, usize::MAX);
            }
            let appeared = found.protected.into_iter().filter(|path| !before.contains(path));
            new.extend(appeared.filter(|path| !plan.covers.all.contains_key(path) && !git::is_harmless(path)));
        }
        // What is under one that was set aside before is nothing to anyone.
        new.retain(|path| !path.to_string_lossy().ends_with(SET_ASIDE));
        let lines = new.iter().map(|path| match set_aside(path) {
            Ok(name) => format!(
                "{} appeared, and other programs would run or obey it. It is now {name}; a person can rename it back",
                path.display()
            ),
            Err(error) => format!("DANGER: {} appeared and could not be set aside ({error}). Check it", path.display()),
        });
        let lines = lines.collect();
        // Removing a placeholder would take the cover off it in every other run.
        for (lock, folder, names) in self.held.iter().filter(|(lock, ..)| lock.try_lock().is_ok()) {
            names.iter().for_each(|name| withdraw(lock, folder, name));
        }
        self.held.iter().for_each(|(lock, ..)| drop(lock.unlock()));
        lines
    }
}

/// Locks a folder in common with other runs. One that is ending holds it alone, for a moment.
fn share(folder: &Path) -> Option<File> {
    let file = File::open(folder).ok()?;
    let locked = || file.try_lock_shared().map_err(|_| std::thread::sleep(Duration::from_millis(2))).is_ok();
    std::iter::repeat_with(locked).take(250).any(|locked| locked).then_some(file)
}

fn place(path: &Path) -> io::Result<()> {
    match path.parent().filter(|_| path.ends_with("commondir")) {
        None => fs::DirBuilder::new().mode(0o777 | STICKY).create(path),
        // Git fails on an empty one, so it must appear whole.
        Some(folder) => {
            let file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o644)).tempfile_in(folder)?;
            io::Write::write_all(&mut file.as_file(), HERE.as_bytes())?;
            file.persist_noclobber(path).map(drop).map_err(|error| error.error)
        }
    }
}

fn withdraw(folder: &File, path: &Path, name: &str) {
    let path = path.join(name);
    let Ok(about) = path.symlink_metadata() else { return };
    let mode = about.permissions().mode();
    if about.is_dir() && mode & STICKY != 0 {
        // If a program outside has put something in it, it is now that program's.
        if rustix::fs::unlinkat(folder, name, AtFlags::REMOVEDIR).is_err() {
            let _ = fs::set_permissions(path, fs::Permissions::from_mode(mode & !STICKY));
        }
    } else if name == "commondir" && files::text(&path).is_some_and(|text| text == HERE) {
        let _ = rustix::fs::unlinkat(folder, name, AtFlags::empty());
    }
}

fn is_locked(folder: &Path) -> bool {
    folder.symlink_metadata().is_ok_and(|about| about.permissions().mode() & 0o700 != 0o700)
}

/// Renames an entry so that nothing reads it and nothing is lost, and gives its new name.
fn set_aside(path: &Path) -> io::Result<String> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    if is_locked(folder) {
        files::unlock(folder)?;
    }
    let folder = files::handle(CWD, folder)?;
    let stem: String = name.to_string_lossy().chars().take(50).collect();
    let mut new = format!("{stem}.{SET_ASIDE}");
    for number in 2u64.. {
        match rustix::fs::renameat_with(&folder, name, &folder, &new, RenameFlags::NOREPLACE) {
            Err(rustix::io::Errno::EXIST) => new = format!("{stem}.{number}.{SET_ASIDE}"),
            other => return Ok(other.map(|()| new)?),
        }
    }
    Err(io::ErrorKind::AlreadyExists.into())
}
