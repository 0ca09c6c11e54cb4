//! The paths that a command spells out. Whoever allowed the command has seen those, so it may read them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const MAX_PATHS: usize = 256;

/// Each word that could be a path, whether it is an argument or part of a script. None is checked here.
pub(super) fn paths(command: &[OsString], current: &Path) -> BTreeSet<PathBuf> {
    let is_separator = |c: char| c.is_whitespace() || "'\"`;|&<>()=,:".contains(c);
    let arguments = command.iter().filter_map(|argument| argument.to_str());
    let words = arguments.flat_map(|argument| std::iter::once(argument).chain(argument.split(is_separator)));
    let words = words.filter(|word| (1..4096).contains(&word.len()) && !word.starts_with('-'));
    let words = words.filter(|word| word.contains('/') || current.join(word).exists());
    // What follows the scheme of a URL is no path.
    let paths = words.filter(|word| !word.starts_with("//")).map(|word| current.join(crate::spec::path(word)));
    paths.take(MAX_PATHS).collect()
}

/// Whether naming a real path is enough to be shown it. It is not for the folders in which applications keep their
/// data and sockets, nor for one that holds those.
pub(super) fn may_be_shown(path: &Path, home: Option<&Path>) -> bool {
    let user = path.strip_prefix("/home").ok().and_then(|rest| rest.iter().next());
    let other_home = user.map(|user| Path::new("/home").join(user));
    let mut homes = home.into_iter().chain(other_home.as_deref()).chain([Path::new("/root")]);
    let is_private = homes.any(|home| {
        let first = path.strip_prefix(home).ok().and_then(|rest| rest.iter().next());
        home.starts_with(path) || first.is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || name == "snap")
    });
    let is_the_systems = ["/run", "/var/lib", "/var/run", "/var/spool", "/boot"].iter().any(|at| path.starts_with(at));
    !is_private && !is_the_systems && !["/home", "/var"].iter().any(|at| path == Path::new(at))
}
