//! Where a policy's gateways keep their files when nobody says.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use crate::digest;

/// The folder that the gateways of one policy file share, and no other policy's do.
#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// Names the folder, without making it. `None` is for observing before there is a policy.
    ///
    /// `XDG_STATE_HOME` is not read: MCP clients hide it from the programs that they start, so a gateway and a
    /// person's terminal would disagree on the place.
    pub fn of(policy: Option<&Path>) -> io::Result<Self> {
        let name = match policy {
            None => "observed".to_owned(),
            Some(path) => {
                let real = path.canonicalize()?;
                let folder = real.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy();
                format!("{folder}-{}", &digest::of_bytes(real.as_os_str().as_encoded_bytes())[..12])
            }
        };
        Ok(Self(Self::root()?.join(name)))
    }

    /// The folder of the hooks that are given no policy.
    pub fn of_hooks() -> io::Result<Self> {
        Ok(Self(Self::root()?.join("hooks")))
    }

    /// The folder that holds every policy's home.
    pub fn root() -> io::Result<PathBuf> {
        let user = std::env::home_dir()
            .ok_or_else(|| io::Error::other("this user has no home folder; give --state and --audit-log"))?;
        Ok(user.join(".local").join("state").join("wardsmith"))
    }

    pub fn state(&self) -> PathBuf {
        self.0.join("state.db")
    }

    pub fn audit_log(&self) -> PathBuf {
        self.0.join("audit.jsonl")
    }

    pub fn episodes(&self) -> PathBuf {
        self.0.join("episodes.jsonl")
    }
}

/// Opens a file for appending. It, and any folder that has to be made, is private to this user.
pub fn append_private(path: &Path) -> io::Result<std::fs::File> {
    let (mut folders, mut options) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    }
    if let Some(parent) = path.parent() {
        folders.recursive(true).create(parent)?;
    }
    // Windows locks only a file that is open for reading too.
    options.append(true).read(cfg!(windows)).create(true).open(path)
}
