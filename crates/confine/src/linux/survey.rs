//! Searches a folder for secret and protected files. The kernel knows paths and no globs, so each must be found.

use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, DirEntry};
use std::os::unix::fs::DirEntryExt;
use std::path::{Path, PathBuf};

use super::git;
use super::patterns::Patterns;

/// How our own temporary folders' names start.
pub(super) const SCRATCH_PREFIX: &str = "wardsmith-confined-";

/// Folders of other people's code, and of what is built from code. They are large, and their `cacert.pem` is needed.
const GENERATED: &[&str] = &["node_modules", "site-packages", "__pycache__", ".mypy_cache", ".ruff_cache"];

pub(super) struct Search<'a> {
    pub patterns: &'a Patterns,
    /// Whether to look for protected files too.
    pub is_writable: bool,
    pub skip: &'a dyn Fn(&Path) -> bool,
    /// The most entries to look at. The nearest come first.
    pub limit: usize,
}

#[derive(Default)]
pub(super) struct Found {
    pub secret: Vec<PathBuf>,
    /// Sockets, pipes and devices, which lead to other programs.
    pub special: Vec<PathBuf>,
    /// Folders that could not be searched, or that belong to another run.
    pub closed: Vec<PathBuf>,
    /// Only the outermost.
    pub protected: BTreeSet<PathBuf>,
    /// The other regular files, by inode, since a secret can have a second name.
    pub plain: Vec<(u64, PathBuf)>,
    pub is_partial: bool,
}

#[derive(Clone, Copy, Default)]
struct Within {
    git: bool,
    protected: bool,
}

impl Search<'_> {
    pub(super) fn of(&self, root: &Path) -> Found {
        let (mut found, mut seen) = (Found::default(), 0);
        let start = Within { git: root.components().any(|part| part.as_os_str() == ".git"), protected: false };
        let mut folders = VecDeque::from([(root.to_owned(), start)]);
        while let Some((folder, within)) = folders.pop_front() {
            let entries = match fs::read_dir(&folder).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
                Ok(entries) => entries,
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
                Err(_) => {
                    found.closed.push(folder);
                    continue;
                }
            };
            seen += entries.len();
            if seen > self.limit {
                found.is_partial = true;
                break;
            }
            let has = |name: &str| entries.iter().any(|entry| entry.file_name() == name);
            // Git takes any folder of this shape for a repository, whatever its name.
            let is_git = folder.ends_with(".git") || has("HEAD") && (within.git || has("commondir") || has("objects"));
            for entry in &entries {
                folders.extend(self.judge(entry, root, within, is_git, &mut found));
            }
        }
        found
    }

    /// Notes what an entry is, and gives it back if it is a folder to search.
    fn judge(
        &self,
        entry: &DirEntry,
        root: &Path,
        mut within: Within,
        in_git_folder: bool,
        found: &mut Found,
    ) -> Option<(PathBuf, Within)> {
        let (path, kind, name) = (entry.path(), entry.file_type().ok()?, entry.file_name());
        let name = name.to_str().unwrap_or_default();
        let subject = (!within.git).then(|| self.patterns.subject(&path, root));
        let is_protected = || match name {
            // The folder must take commits. A file or link by that name sends git elsewhere.
            ".git" => !kind.is_dir(),
            "modules" | "worktrees" if within.git => kind.is_symlink(),
            _ if in_git_folder && git::SETTINGS.contains(&name) => true,
            // Gemini loads this one when it starts.
            ".env" if path.parent() == Some(root) => !kind.is_dir(),
            _ => subject.as_ref().is_some_and(|subject| self.patterns.is_protected(subject)),
        };
        if self.is_writable && !within.protected && is_protected() {
            within.protected = true;
            found.protected.insert(path.clone());
        }
        if kind.is_dir() {
            if name.starts_with(SCRATCH_PREFIX) {
                found.closed.push(path);
                return None;
            }
            let is_history = within.git && in_git_folder && ["objects", "refs", "logs", "lfs"].contains(&name);
            within.git |= name == ".git";
            return (!is_history && !is_generated(&path) && !(self.skip)(&path)).then_some((path, within));
        }
        if !kind.is_file() && !kind.is_symlink() {
            found.special.push(path);
        } else if subject.is_some_and(|subject| self.patterns.is_secret(&subject)) {
            found.secret.push(path);
        } else if kind.is_file() {
            found.plain.push((entry.ino(), path));
        }
        None
    }
}

/// A mark inside a folder is not enough, since confined code could add one to have the next run pass over a secret.
/// It cannot rename a folder that holds one.
pub(super) fn is_generated(folder: &Path) -> bool {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_marked = || ["CACHEDIR.TAG", ".rustc_info.json"].iter().any(|mark| folder.join(mark).exists());
    GENERATED.contains(&name) || name == "target" && is_marked()
}
