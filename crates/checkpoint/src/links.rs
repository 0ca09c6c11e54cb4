//! Where a call's paths really lead on this machine.
//!
//! The decision reads paths as text. A cloned repository can hold a link with a harmless name, so for a tool that
//! works here the decision is also told where each path leads.

use std::path::{Path, PathBuf};

use wardsmith_policy::Disk;

pub(crate) const MAX_PATH_BYTES: usize = 4096;
const MAX_HOPS: usize = 40;

/// This machine's disk.
pub(crate) struct ThisMachine;

impl Disk for ThisMachine {
    fn follow(&self, path: &str, roots: &[&str]) -> Option<String> {
        target(path, roots)
    }
}

/// A relative path is taken from the first root. A root that is itself a link keeps the name that the policy gives it.
fn target(text: &str, roots: &[&str]) -> Option<String> {
    let mut path = as_path(text).filter(|_| text.len() <= MAX_PATH_BYTES)?;
    let mut roots = roots.iter().filter_map(|root| as_path(root)).filter(|root| root.is_absolute());
    if path.is_relative() {
        path = roots.clone().next()?.join(path);
    }
    let real = Some(resolve(&path)).filter(|real| *real != path)?;
    let named = roots.find_map(|root| Some(root.iter().chain(real.strip_prefix(resolve(&root)).ok()?).collect()));
    Some(named.unwrap_or(real)).filter(|real| *real != path)?.into_os_string().into_string().ok()
}

/// Follows links as far as the path exists, and one whose target a write would create.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_HOPS {
        let split = |start: &Path| Some((dunce::canonicalize(start).ok()?, path.strip_prefix(start).ok()?.iter()));
        let Some((real, mut rest)) = path.ancestors().find_map(split) else { break };
        let Some(missing) = rest.next() else { return real };
        match real.join(missing).read_link() {
            Ok(target) => path = real.join(target).iter().chain(rest).collect(),
            Err(_) => return real.iter().chain([missing]).chain(rest).collect(),
        }
    }
    path
}

/// Reads a path as a server might: as it stands, as a `file:` URL, or from the home folder.
///
/// A share is none: to look at one would contact the host that the model chose.
pub(crate) fn as_path(text: &str) -> Option<PathBuf> {
    spelled(text).filter(|path| !(cfg!(windows) && wardsmith_core::path::is_remote(&path.to_string_lossy())))
}

fn spelled(text: &str) -> Option<PathBuf> {
    if text.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:")) {
        let url = url::Url::parse(text).ok()?;
        return Some(percent_encoding::percent_decode_str(url.path()).decode_utf8_lossy().as_ref().into());
    }
    match ["~/", "~\\", "$HOME/", "${HOME}/"].iter().find_map(|home| text.strip_prefix(home)) {
        Some(rest) => Some(std::env::home_dir()?.join(rest.trim_start_matches('/'))),
        None => (!text.contains('\n')).then(|| text.into()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_linked_root_keeps_its_name_and_a_link_out_of_it_does_not() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().canonicalize().unwrap().join(name).display().to_string();
        std::fs::create_dir(at("real")).unwrap();
        for (link, to) in [("work", "real"), ("real/out", "../elsewhere"), ("real/in", "a"), ("real/loop", "loop")] {
            std::os::unix::fs::symlink(to, at(link)).unwrap();
        }
        let target = |path: &str| target(path, &[&at("work")]);
        assert_eq!(target(&at("work/new/file")), None);
        assert_eq!(target("loop"), None);
        assert_eq!(target("in"), Some(at("work/a")));
        assert_eq!(target("out/file"), Some(at("elsewhere/file")));
    }
}
