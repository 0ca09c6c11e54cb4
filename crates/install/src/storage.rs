//! Reads and replaces a client's file, and keeps its earlier texts.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use wardsmith_checkpoint::WholeFile;
use wardsmith_checkpoint::home::append_private;
use wardsmith_checkpoint::{Home, digest};

const MAX_BYTES: u64 = 64 << 20;

pub(super) fn read(path: &Path) -> io::Result<String> {
    let mut text = String::new();
    if File::open(path)?.take(MAX_BYTES + 1).read_to_string(&mut text)? as u64 > MAX_BYTES {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", MAX_BYTES >> 20)));
    }
    Ok(text)
}

/// A file's new text, on disk beside it.
pub(super) struct Replacement(WholeFile);

pub(super) fn stage(path: &Path, text: &str) -> io::Result<Replacement> {
    let old = path.metadata()?;
    if old.permissions().readonly() {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is read-only"));
    }
    let new = WholeFile::like_the_old(path)?.with(text)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(new.file(), Some(old.uid()), Some(old.gid()))?;
    }
    Ok(Replacement(new))
}

impl Replacement {
    /// Takes the file's place, unless a running client has saved it since it was read.
    pub(crate) fn commit(self, expected: &str) -> io::Result<()> {
        if read(self.0.path())? != expected {
            return Err(io::Error::other("another program has just changed it; run this command again"));
        }
        self.0.replace()
    }
}

/// The numbered copies of one file. They hold its credentials, so they are private and away from any repository.
pub(super) struct Backups(PathBuf);

impl Backups {
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        let real = path.canonicalize()?;
        let name = real.file_stem().unwrap_or_default().to_string_lossy();
        let folder =
            format!("{}-{}", name.trim_matches('.'), &digest::of_bytes(real.as_os_str().as_encoded_bytes())[..12]);
        Ok(Self(Home::root()?.join("backups").join(folder)))
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.0
    }

    pub(crate) fn save(&self, text: &str) -> io::Result<PathBuf> {
        let path = self.path(self.numbers().last().map_or(1, |last| last.saturating_add(1)));
        let mut file = append_private(&path)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        Ok(path)
    }

    pub(crate) fn newest_first(&self) -> impl Iterator<Item = String> {
        self.numbers().into_iter().rev().filter_map(|number| read(&self.path(number)).ok())
    }

    fn path(&self, number: u64) -> PathBuf {
        self.0.join(format!("{number}.json"))
    }

    fn numbers(&self) -> Vec<u64> {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut numbers: Vec<u64> = files.filter_map(|file| file.path().file_stem()?.to_str()?.parse().ok()).collect();
        numbers.sort_unstable();
        numbers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_client_saved_meanwhile_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mcp.json");
        fs::write(&path, "theirs").unwrap();
        assert!(stage(&path, "ours").unwrap().commit("as first read").is_err());
        assert_eq!((read(&path).unwrap().as_str(), fs::read_dir(&folder).unwrap().count()), ("theirs", 1));
        stage(&path, "ours").unwrap().commit("theirs").unwrap();
        assert_eq!(read(&path).unwrap(), "ours");
    }
}
