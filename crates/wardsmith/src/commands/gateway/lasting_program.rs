//! The program that `install` writes into a host's settings, which must outlast this run.

use std::path::{Path, PathBuf};

use wardsmith_checkpoint::WholeFile;

use crate::exit::Failure;
use crate::outputs::{make_folder, unwritable};

/// Where `npx`, `pnpm dlx`, `uvx` and `pipx run` unpack a package. They empty these folders at will.
const CACHES: [&[&str]; 4] = [&["_npx"], &["dlx"], &["archive-v0"], &[".cache", "pipx"]];

/// This program, or a copy of it if it runs from a cache. With `dry_run`, the copy is only named.
pub(super) fn lasting_program(dry_run: bool) -> Result<PathBuf, Failure> {
    let program = crate::program().map_err(Failure::unfinished)?;
    if !is_cached(&program) {
        return Ok(program);
    }
    if std::env::current_exe().is_ok_and(|running| running != program) {
        return Err(Failure::input(
            "this copy is in a cache that may be emptied, and hooks would then fail; \
             run `uv tool install wardsmith` or `pipx install wardsmith`, then this command again",
        ));
    }
    let home = std::env::home_dir().ok_or_else(|| Failure::unfinished("this user has no home folder"))?;
    let folder = home.join(".local").join("share").join("wardsmith");
    let copy = folder.join(format!("wardsmith{}", std::env::consts::EXE_SUFFIX));
    if !dry_run {
        make_folder(&folder)?;
        let write = || {
            let whole = WholeFile::private(&copy)?.with(std::fs::read(&program)?)?;
            whole.file().set_permissions(program.metadata()?.permissions())?;
            whole.replace()
        };
        write().map_err(|error| unwritable(&copy, error))?;
        eprintln!("This copy of Wardsmith is in a cache, so {} is run instead.", copy.display());
    }
    Ok(copy)
}

fn is_cached(program: &Path) -> bool {
    let parts: Vec<_> = program.iter().filter_map(|part| part.to_str()).collect();
    CACHES.iter().any(|cache| parts.windows(cache.len()).any(|window| window == *cache))
}
