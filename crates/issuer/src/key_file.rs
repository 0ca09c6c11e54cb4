//! Private keys on disk, readable by their owner alone.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use wardsmith_checkpoint::WholeFile;
use wardsmith_warrant::SigningKey;

const MAX_BYTES: u64 = 16 << 10;

/// Makes a key in a new file. An existing file is never replaced.
pub fn create(path: &Path) -> io::Result<SigningKey> {
    let key = SigningKey::generate().map_err(io::Error::other)?;
    WholeFile::private(path)?.with(key.danger_to_pem().map_err(io::Error::other)?.as_bytes())?.create()?;
    Ok(key)
}

/// Reads a PKCS #8 PEM key, unless other users could read it too. No error quotes the file.
pub fn read(path: &Path) -> io::Result<SigningKey> {
    let file = File::open(path)?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&file.metadata()?) & 0o077 != 0 {
        return Err(io::Error::other("other users have access to this key; run `chmod 600` on it"));
    }
    let mut pem = String::new();
    file.take(MAX_BYTES).read_to_string(&mut pem)?;
    SigningKey::from_pem(&pem).map_err(io::Error::other)
}
