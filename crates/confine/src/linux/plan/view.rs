//! The file system that a confined program sees. What is not put in it does not exist there.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use crate::linux::files::{Trace, trace};

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Part {
    /// What is really at this path, read-only.
    Read,
    /// What is really at this path.
    Write,
    /// Nothing but the parts below it, read-only.
    Empty,
    /// Another folder, which only confined programs use.
    Private(PathBuf),
    /// What is really at this path, with every change kept in `upper` under this folder.
    Layer(PathBuf),
    Link(PathBuf),
    /// A read-only file of our making.
    Text(String),
}

/// Parts by their real paths, each after those above it.
#[derive(Default)]
pub(crate) struct View(BTreeMap<PathBuf, Part>);

impl View {
    pub(crate) fn parts(&self) -> impl Iterator<Item = (&Path, &Part)> {
        self.0.iter().map(|(path, part)| (path.as_path(), part))
    }

    /// The innermost part that a real path lies in.
    pub(crate) fn holder<'a>(&self, path: &'a Path) -> Option<(&'a Path, &Part)> {
        path.ancestors().find_map(|folder| Some((folder, self.0.get(folder)?)))
    }

    pub(crate) fn has_part_at(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    pub(crate) fn has_part_under(&self, path: &Path) -> bool {
        let next = self.0.range::<Path, _>((Bound::Included(path), Bound::Unbounded)).next();
        next.is_some_and(|(part, _)| part.starts_with(path))
    }

    pub(crate) fn shows(&self, path: &Path) -> bool {
        matches!(self.holder(path), Some((_, Part::Read | Part::Write | Part::Layer(_))))
    }

    pub(crate) fn is_writable(&self, path: &Path) -> bool {
        matches!(self.holder(path), Some((_, Part::Write)))
    }

    /// Whether a path passes through a link that an earlier run may have left, to lead this one elsewhere.
    pub(crate) fn has_planted_link(&self, trace: &Trace) -> bool {
        trace.links.iter().any(|(link, _)| self.is_writable(link))
    }

    /// Puts a part where `path` leads, with the links on the way, and gives that place.
    pub(crate) fn put(&mut self, path: &Path, part: Part) -> PathBuf {
        let trace = trace(path);
        self.put_links(trace.links);
        self.0.insert(trace.real.clone(), part);
        trace.real
    }

    /// Shows a file or folder that exists, and gives its real path if it is new to the view.
    pub(crate) fn show(&mut self, path: &Path) -> Option<PathBuf> {
        path.metadata().ok().filter(|about| about.is_dir() || about.is_file())?;
        let trace = trace(path);

        let is_the_kernels = ["/proc", "/dev"].iter().any(|folder| trace.real.starts_with(folder));
        if self.has_planted_link(&trace) || is_the_kernels || trace.real.parent().is_none() {
            return None;
        }
        self.put_links(trace.links);
        let is_new = !self.shows(&trace.real) && !self.has_part_at(&trace.real);
        is_new.then(|| self.0.insert(trace.real.clone(), Part::Read)).map(|_| trace.real)
    }

    pub(crate) fn remove(&mut self, path: &Path) {
        self.0.remove(path);
    }

    fn put_links(&mut self, links: Vec<(PathBuf, PathBuf)>) {
        for (link, target) in links {
            if !self.shows(&link) {
                self.0.insert(link, Part::Link(target));
            }
        }
    }
}
