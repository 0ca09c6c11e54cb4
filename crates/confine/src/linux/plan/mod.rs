//! Works out, from a spec and what is on disk, exactly what a program will see. Nothing is enforced here.

mod covers;
mod named;
mod tools;
mod variables;
mod view;
mod workspace;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub(super) use self::covers::{Cover, Covers};
pub(super) use self::view::Part;
pub(super) use self::workspace::Sealed;
use super::files;
use super::patterns::Patterns;
use super::survey::Search;
use crate::{Error, Level, Spec};

/// Each is a mount, and the kernel allows 100,000.
const MAX_COVERS: usize = 20_000;
/// The most entries of a home that are searched for a server's sake. The nearest come first.
const MAX_HOME_ENTRIES: usize = 200_000;

pub(super) struct Plan {
    pub current: PathBuf,
    pub patterns: Patterns,
    pub covers: Covers,
    /// Folders that must not be renamed.
    pub pins: BTreeSet<PathBuf>,
    /// Only at [`Level::Workspace`]. Below it a program sees the machine's own files, under the covers.
    pub sealed: Option<Sealed>,
}

impl Plan {
    pub(super) fn new(spec: &Spec, command: &[OsString], tell: fn(&str)) -> Result<Self, Error> {
        let current = std::env::current_dir().map_err(|error| Error::Input(format!("the current folder: {error}")))?;
        let home = spec.home.as_ref().map(|home| files::trace(home).real);
        let home = home.filter(|home| home.parent().is_some());
        let (patterns, mut covers) = (Patterns::new(spec, home.as_deref())?, Covers::default());
        // This makes the hidden folder around it too, which the program could otherwise be the first to fill.
        let _ = spec.caches.as_deref().map(files::make_private);
        spec.hidden.iter().for_each(|path| covers.add(path, Cover::Hide));
        spec.frozen.iter().for_each(|path| covers.add(path, Cover::Freeze));
        let sealed = match spec.level {
            Level::Guard => None,
            Level::Secrets => {
                cover_secrets(home.as_deref(), &current, &patterns, &mut covers, tell);
                None
            }
            Level::Workspace => Some(Sealed::new(spec, command, &current, home.as_deref(), &patterns, &mut covers)?),
        };
        let mut pins = covers.folders_above();
        match &sealed {
            Some(Sealed { view, .. }) => pins.retain(|folder| view.is_writable(folder) && !view.has_part_at(folder)),
            None => keep_ssh_working(&mut covers),
        }
        if covers.all.len() + pins.len() > MAX_COVERS {
            return Err(Error::Unenforceable(format!("more than {MAX_COVERS} files are secret or protected")));
        }
        Ok(Self { current, patterns, covers, pins, sealed })
    }
}

/// In an ordinary user's namespace root's files seem to be nobody's, and ssh refuses such settings. It gets copies.
fn keep_ssh_working(covers: &mut Covers) {
    let files = Path::new("/etc/ssh/ssh_config.d").read_dir().into_iter().flatten().flatten();
    for file in files.map(|entry| entry.path()).filter(|_| !rustix::process::geteuid().is_root()) {
        files::text(&file).into_iter().for_each(|text| covers.add(&file, Cover::Replace(text)));
    }
}

/// Covers the secret files of the home, the current folder and `/etc`, for a program that sees everything else.
fn cover_secrets(home: Option<&Path>, current: &Path, patterns: &Patterns, covers: &mut Covers, tell: fn(&str)) {
    let skip = |folder: &Path| {
        let is_the_systems = ["/proc", "/sys", "/dev", "/usr"].iter().any(|at| folder == Path::new(at));
        is_the_systems
            || workspace::holds_certificates(folder)
            || home.is_some_and(|at| tools::is_installed(at, folder))
    };
    let search = Search { patterns, is_writable: false, skip: &skip, limit: MAX_HOME_ENTRIES };
    let roots: BTreeSet<&Path> = home.into_iter().chain([current, "/etc".as_ref(), "/run/secrets".as_ref()]).collect();
    for root in roots {
        let mut found = search.of(root);
        if found.is_partial {
            tell(&format!("only the first {MAX_HOME_ENTRIES} entries of {} were searched for secrets", root.display()));
        }
        covers.add_secrets(&mut found, |file| patterns.is_named_secret(&patterns.subject(file, root)));
    }
    covers.add_hard_links(&[]);
}
