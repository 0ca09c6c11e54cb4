//! What git reads and runs by itself, and where.

use std::path::{Path, PathBuf};

use super::{credentials, files};

/// The entries of a git folder that say what git runs. `commondir` makes it read the rest from another folder.
pub(super) const SETTINGS: &[&str] = &["config", "config.worktree", "commondir", "hooks"];

/// The checkout that a folder is in.
pub(super) struct Repository {
    pub top: PathBuf,
    /// The folder with the objects and settings, which a linked worktree or a submodule has elsewhere.
    pub common: PathBuf,
}

pub(super) fn repository(folder: &Path) -> Option<Repository> {
    let top = folder.ancestors().find(|folder| folder.join(".git").exists())?;
    let entry = top.join(".git");
    if entry.symlink_metadata().ok()?.is_dir() {
        return Some(Repository { top: top.to_owned(), common: entry });
    }
    let pointer =
        |file: &Path, prefix| file.parent()?.join(files::text(file)?.strip_prefix(prefix)?.trim()).canonicalize().ok();
    // Anyone can write a `.git` file that names another project's folder, so that folder must point back.
    let own = pointer(&entry, "gitdir:")?;
    let is_ours = |tree: &str| own.join(tree).canonicalize().is_ok_and(|tree| tree == top);
    let common = if pointer(&own.join("gitdir"), "") == Some(entry) {
        pointer(&own.join("commondir"), "").filter(|common| own.starts_with(common))?
    } else {
        values(&files::text(&own.join("config"))?, "worktree").any(is_ours).then(|| own.clone())?
    };
    Some(Repository { top: top.to_owned(), common })
}

/// The values of a key, in whichever section.
pub(super) fn values<'a>(config: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let settings = config.lines().filter_map(credentials::setting);
    settings.filter(move |(name, value)| name.eq_ignore_ascii_case(key) && !value.is_empty()).map(|(_, value)| value)
}

/// The files that a settings file includes.
pub(super) fn included(file: &Path, config: &str) -> Vec<PathBuf> {
    values(config, "path").filter_map(|path| Some(file.parent()?.join(crate::spec::path(path)))).collect()
}

/// Whether a new entry of a git folder is only what `git init`, `clone` or `worktree add` writes, and runs nothing.
pub(super) fn is_harmless(entry: &Path) -> bool {
    let Ok(about) = entry.symlink_metadata() else { return true };
    match entry.file_name().and_then(|name| name.to_str()) {
        Some("hooks") if about.is_dir() => entry.read_dir().is_ok_and(|mut hooks| {
            hooks.all(|hook| hook.is_ok_and(|hook| hook.path().extension().is_some_and(|end| end == "sample")))
        }),
        Some("config" | "config.worktree") if about.is_file() => files::text(entry).is_some_and(|text| is_plain(&text)),
        Some("commondir") if about.is_file() => {
            let in_worktrees = entry.ancestors().nth(2).is_some_and(|folder| folder.ends_with(".git/worktrees"));
            files::text(entry).is_some_and(|text| text == ".\n" || in_worktrees && text == "../..\n")
        }
        _ => false,
    }
}

/// Whether settings name no program and no other file. Anything that git might read differently from us is not plain.
fn is_plain(config: &str) -> bool {
    const PLAIN: &[(&str, &[&str])] = &[
        ("core", &["repositoryformatversion", "filemode", "bare", "logallrefupdates", "ignorecase", "symlinks"]),
        ("core", &["autocrlf", "precomposeunicode", "sparsecheckout"]),
        ("extensions", &["objectformat", "refstorage"]),
        ("user", &["name", "email"]),
        ("remote", &["url", "fetch", "tagopt", "promisor", "partialclonefilter"]),
        ("branch", &["remote", "merge"]),
    ];
    let mut section = String::new();
    config.lines().map(str::trim).filter(|line| !line.is_empty()).all(|line| {
        if line.contains(['\\', '\r', '\0']) || line.contains("::") {
            return false;
        }
        if let Some(header) = line.strip_prefix('[') {
            section = header.split([' ', ']']).next().unwrap_or_default().to_lowercase();
            return header.find(']').map(|end| end + 1) == Some(header.len());
        }
        let key = line.split('=').next().unwrap_or_default().trim().to_lowercase();
        PLAIN.iter().any(|(name, keys)| *name == section && keys.contains(&&*key))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn settings_are_plain_only_if_every_line_is() {
        let fresh = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = https://a.example/b\n";
        assert!(super::is_plain(fresh));
        for more in ["[core]\nfsmonitor = x", "[core] pager = x]", "[include]\npath = x", "url = ext::x", "url = a\\"] {
            assert!(!super::is_plain(&format!("{fresh}{more}")), "{more}");
        }
    }
}
