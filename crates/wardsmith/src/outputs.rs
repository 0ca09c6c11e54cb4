//! Writes the files that commands leave.

use std::path::Path;

use wardsmith_checkpoint::WholeFile;
use wardsmith_policy::Episode;

use crate::exit::Failure;

/// Makes a folder, and those above it.
pub(crate) fn make_folder(folder: &Path) -> Result<(), Failure> {
    std::fs::create_dir_all(folder).map_err(|error| unwritable(folder, error))
}

pub(crate) fn write_whole(path: &Path, text: &str) -> Result<(), Failure> {
    let write = || WholeFile::like_the_old(path)?.with(text)?.replace();
    write().map_err(|error| unwritable(path, error))
}

/// The text of an episodes file.
pub(crate) fn episode_lines<'a>(episodes: impl IntoIterator<Item = &'a Episode>) -> String {
    episodes.into_iter().map(|episode| episode.to_line() + "\n").collect()
}

pub(crate) fn unwritable(path: &Path, error: std::io::Error) -> Failure {
    Failure::unfinished(format!("cannot write to {}: {error}", path.display()))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn a_private_file_stays_private_when_it_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("episodes.jsonl");
        super::write_whole(&path, "old").unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        super::write_whole(&path, "new").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
