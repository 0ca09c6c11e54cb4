//! Writes a file so that a reader, or the next run after a crash, finds the old one or the new and never a part.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// The next contents of a file, which take its name only when they are complete. Dropping it changes nothing.
pub struct WholeFile {
    path: PathBuf,
    new: NamedTempFile,
}

impl WholeFile {
    /// One that only this user can read, from its first byte.
    pub fn private(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), new: NamedTempFile::new_in(folder_of(path))? })
    }

    /// One with the permissions of the file that is there, or else with the usual ones. A link stays a link.
    pub fn like_the_old(path: &Path) -> io::Result<Self> {
        let Ok(real) = path.canonicalize() else {
            let new = tempfile::Builder::new().make_in(folder_of(path), |path| File::create_new(path))?;
            return Ok(Self { path: path.to_owned(), new });
        };
        let whole = Self::private(&real)?;
        whole.file().set_permissions(real.metadata()?.permissions())?;
        Ok(whole)
    }

    pub fn with(mut self, contents: impl AsRef<[u8]>) -> io::Result<Self> {
        self.write_all(contents.as_ref()).map(|()| self)
    }

    pub fn file(&self) -> &File {
        self.new.as_file()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes the place of any file of its name.
    pub fn replace(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.replace_unsynced()
    }

    /// The same without waiting for the disk, for a file that a power cut may lose.
    pub fn replace_unsynced(self) -> io::Result<()> {
        Ok(self.new.persist(self.path).map(drop)?)
    }

    /// Fails if there is a file of its name.
    pub fn create(self) -> io::Result<()> {
        self.file().sync_all()?;
        Ok(self.new.persist_noclobber(self.path).map(drop)?)
    }
}

impl Write for WholeFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.new.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.new.flush()
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
