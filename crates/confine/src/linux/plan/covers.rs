//! What is mounted over the secret and protected files that a program could otherwise reach.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::tools;
use crate::linux::survey::Found;
use crate::linux::{credentials, files, git};

/// Weakest first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cover {
    /// It can be read, and not changed, moved or removed.
    Freeze,
    /// The same, with this text in its place.
    Replace(String),
    /// It cannot be opened.
    Hide,
}

/// Covers by their real paths, each after those above it. A path need not exist yet.
#[derive(Default)]
pub(crate) struct Covers {
    pub all: BTreeMap<PathBuf, Cover>,
    plain: Vec<(u64, PathBuf)>,
}

impl Covers {
    /// Covers what a path leads to, and freezes the links on the way.
    pub(crate) fn add(&mut self, path: &Path, cover: Cover) {
        let trace = files::trace(path);
        trace.links.into_iter().for_each(|(link, _)| self.raise(link, Cover::Freeze));
        // A log may be `/dev/null`, and a link may lead anywhere.
        if trace.real.parent().is_some() && !["/dev", "/proc", "/sys"].iter().any(|at| trace.real.starts_with(at)) {
            self.raise(trace.real, cover);
        }
    }

    fn raise(&mut self, path: PathBuf, cover: Cover) {
        let held = self.all.entry(path).or_insert(Cover::Freeze);
        *held = cover.max(held.clone());
    }

    /// Covers the secrets of a search. `is_named` says whether a policy's own words make a file secret.
    pub(crate) fn add_secrets(&mut self, found: &mut Found, is_named: impl Fn(&Path) -> bool) {
        for file in found.secret.iter().filter(|file| !file.is_dir()) {
            if tools::is_npm_settings(file) && !is_named(file) {
                self.add_settings(file);
            } else if !is_certificate(file) || is_named(file) {
                self.add(file, Cover::Hide);
            }
        }
        found.closed.drain(..).for_each(|folder| self.raise(folder, Cover::Hide));
        self.plain.append(&mut found.plain);
    }

    /// Hides the ways to other programs that a search found, and freezes its protected files.
    pub(crate) fn add_the_rest(&mut self, found: &Found) {
        found.special.iter().for_each(|path| self.raise(path.clone(), Cover::Hide));
        for path in &found.protected {
            self.add(path, Cover::Freeze);
            // A hook is often a link to a script that is kept with the code.
            let hooks = path.ends_with("hooks").then(|| path.read_dir().ok()).flatten().into_iter().flatten().flatten();
            let links = hooks.filter(|hook| hook.file_type().is_ok_and(|kind| kind.is_symlink()));
            links.for_each(|hook| self.add(&hook.path(), Cover::Freeze));
            if let Some(top) = path.parent().filter(|_| path.ends_with("config")).and_then(Path::parent) {
                self.add_git_settings(path, top, 0);
            }
        }
    }

    /// Covers a repository's settings, and the files and hooks that they name.
    fn add_git_settings(&mut self, file: &Path, top: &Path, depth: usize) {
        const MAX_DEPTH: usize = 3;
        self.add(file, Cover::Freeze);
        let Some(text) = self.add_settings(file).filter(|_| depth < MAX_DEPTH) else { return };
        git::values(&text, "hookspath").for_each(|hooks| self.add(&top.join(crate::spec::path(hooks)), Cover::Freeze));
        git::included(file, &text).iter().take(16).for_each(|file| self.add_git_settings(file, top, depth + 1));
    }

    /// Shows a settings file without its credentials, if it has any.
    pub(crate) fn add_settings(&mut self, file: &Path) -> Option<String> {
        let Some((text, clean)) = credentials::read_settings(file) else {
            file.exists().then(|| self.add(file, Cover::Hide));
            return None;
        };
        if clean != text {
            self.add(file, Cover::Replace(clean));
        }
        Some(text)
    }

    /// Covers the second names of covered files, and of the files in `folders`, among those that were searched.
    pub(crate) fn add_hard_links(&mut self, folders: &[PathBuf]) {
        let in_folders = folders.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let files = self.all.clone().into_iter().chain(in_folders.map(|entry| (entry.path(), Cover::Hide)));
        let linked = files.filter_map(|(path, cover)| {
            let about = path.symlink_metadata().ok().filter(|about| about.is_file() && about.nlink() > 1)?;
            Some((about.ino(), (about.dev(), cover)))
        });
        let linked: BTreeMap<_, _> = linked.collect();
        for (inode, path) in std::mem::take(&mut self.plain) {
            let same = |(device, _): &&(u64, Cover)| path.symlink_metadata().is_ok_and(|about| about.dev() == *device);
            if let Some((_, cover)) = linked.get(&inode).filter(same) {
                self.raise(path, cover.clone());
            }
        }
    }

    /// The cover that a path is under, if any.
    pub(crate) fn over(&self, path: &Path) -> Option<&Cover> {
        path.ancestors().filter_map(|folder| self.all.get(folder)).max()
    }

    /// The folders above the covers. Renaming one would move a cover away and leave its path free.
    pub(crate) fn folders_above(&self) -> BTreeSet<PathBuf> {
        let folders = self.all.keys().flat_map(|path| path.ancestors().skip(1));
        folders.filter(|folder| folder.parent().is_some()).map(Path::to_owned).collect()
    }
}

/// A `.pem` file with certificates and no key is public, and TLS needs it.
fn is_certificate(file: &Path) -> bool {
    let is_public = |text: String| {
        let mut blocks = text.split("-----BEGIN ").skip(1).peekable();
        blocks.peek().is_some() && blocks.all(|block| block.starts_with("CERTIFICATE-----"))
    };
    file.extension().is_some_and(|ending| ending == "pem") && files::text(file).is_some_and(is_public)
}
