//! A policy and its lock on disk, reloaded when they change.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use wardsmith_core::{Diagnostic, Lock, Saved, Severity, ToolDef};
use wardsmith_policy::Policy;

use crate::sync::lock;

const MAX_FILE_BYTES: u64 = 64 << 20;

/// Why a policy does not load.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(String);

/// The policy in force for some callers.
pub struct PolicyFile {
    path: Option<PathBuf>,
    /// With the digest of its text.
    current: Mutex<(Arc<Policy>, [u8; 32])>,
    stamps: Mutex<Stamps>,
    candidate: Option<Arc<PolicyFile>>,
}

type Stamp = Vec<Option<(SystemTime, u64)>>;

#[derive(Default)]
struct Stamps {
    loaded: Stamp,
    last_seen: Stamp,
}

impl PolicyFile {
    /// Loads a policy, and the `tools.lock.json` beside it.
    pub fn open(path: &Path) -> Result<Self, PolicyError> {
        let stamp = stamp(path);
        let current = Mutex::new(load(path)?);
        Ok(Self {
            path: Some(path.to_owned()),
            current,
            stamps: Mutex::new(Stamps { loaded: stamp.clone(), last_seen: stamp }),
            candidate: None,
        })
    }

    /// A policy that has no file, and so never changes.
    pub fn fixed(policy: Policy) -> Self {
        Self { path: None, current: Mutex::new((Arc::new(policy), [0; 32])), stamps: Mutex::default(), candidate: None }
    }

    /// A policy that knows no tool, for observing before one has been written.
    pub fn empty() -> Result<Self, PolicyError> {
        check(Path::new("the empty policy"), "version: 1", Lock::default()).map(Self::fixed)
    }

    /// Has another policy judge the same calls, for the audit log alone.
    pub fn with_candidate(self, candidate: Option<Self>) -> Self {
        Self { candidate: candidate.map(Arc::new), ..self }
    }

    pub(crate) fn candidate(&self) -> Option<&Arc<Self>> {
        self.candidate.as_ref()
    }

    pub fn current(&self) -> Arc<Policy> {
        lock(&self.current).0.clone()
    }

    /// The SHA-256 of the policy's text.
    pub fn digest(&self) -> [u8; 32] {
        lock(&self.current).1
    }

    /// The same in hexadecimal, if it has a file.
    pub fn sha256(&self) -> Option<String> {
        self.path.as_ref().map(|_| data_encoding::HEXLOWER.encode(&self.digest()))
    }

    /// The pinned definition of a real tool. The stand-ins that analysis added do not count.
    pub fn pinned(&self, name: &str) -> Option<ToolDef> {
        let policy = self.current();
        let is_companion = policy.lock().companions().iter().any(|companion| companion.name() == name);
        policy.lock().get(name).filter(|_| !is_companion).cloned()
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.path.iter().flat_map(|path| [path.clone(), lock_path(path)])
    }

    /// Loads the files again once they have changed and then stood still from one call to the next, since half of a
    /// policy may well load. A policy that does not load changes nothing.
    pub(crate) fn reload_if_changed(&self) -> Option<Result<(), PolicyError>> {
        let path = self.path.as_deref()?;
        let (mut stamps, now) = (lock(&self.stamps), stamp(path));
        let still = std::mem::replace(&mut stamps.last_seen, now.clone()) == now;
        if !still || stamps.loaded == now {
            return None;
        }
        let loaded = load(path);
        (stamp(path) == now).then(|| {
            stamps.loaded = now;
            loaded.map(|loaded| *lock(&self.current) = loaded)
        })
    }
}

impl fmt::Display for PolicyFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digest = data_encoding::HEXLOWER.encode(&self.digest()[..6]);
        write!(f, "{} (sha256 {digest})", self.path().unwrap_or(Path::new("the policy")).display())
    }
}

pub(crate) fn lock_path(policy: &Path) -> PathBuf {
    policy.with_file_name("tools.lock.json")
}

fn stamp(path: &Path) -> Stamp {
    let of = |path: PathBuf| path.metadata().and_then(|about| Ok((about.modified()?, about.len()))).ok();
    [path.to_owned(), lock_path(path)].map(of).into()
}

fn load(path: &Path) -> Result<(Arc<Policy>, [u8; 32]), PolicyError> {
    let (text, lock) = read_both(path)?;
    Ok((Arc::new(check(path, &text, lock)?), Sha256::digest(&text).into()))
}

pub(crate) fn read_both(path: &Path) -> Result<(String, Lock), PolicyError> {
    let (text, lock_path) = (read(path)?, lock_path(path));
    let lock = Lock::parse(&read(&lock_path)?);
    Ok((text, lock.map_err(|error| PolicyError(format!("{}: {error}", lock_path.display())))?))
}

pub(crate) fn check(path: &Path, text: &str, lock: Lock) -> Result<Policy, PolicyError> {
    let first_error = |problems: Vec<Diagnostic>| {
        let first = problems.iter().find(|problem| problem.severity == Severity::Error);
        PolicyError(format!("{}: {}", path.display(), first.map(ToString::to_string).unwrap_or_default()))
    };
    Policy::load(text, lock).map(|(policy, _)| policy).map_err(first_error)
}

fn read(path: &Path) -> Result<String, PolicyError> {
    let text = path.metadata().and_then(|about| match about.len() > MAX_FILE_BYTES {
        true => Err(std::io::ErrorKind::FileTooLarge.into()),
        false => std::fs::read_to_string(path),
    });
    let text = text.map_err(|error| PolicyError(format!("cannot read {}: {error}", path.display())))?;
    Ok(text.without_bom().to_owned())
}

/// A change to a policy's text, in the unified form.
pub fn diff(before: &str, after: &str, name: &str) -> String {
    similar::TextDiff::from_lines(before, after).unified_diff().header(name, name).to_string()
}
