//! What compilers, test runners and package managers need: their programs, settings and caches.
//!
//! A home holds tokens in more places than any list names. So it is hidden whole, and these lists say what is not.

use std::env;
use std::fs::File;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::view::{Part, View};
use crate::linux::patterns::Patterns;
use crate::linux::{credentials, files, git};

#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys", "/nix/store", "/gnu/store",
    "/snap", "/var/lib/dpkg", "/var/lib/rpm", "/var/lib/ca-certificates", "/var/cache/fontconfig",
    "/run/current-system/sw", "/home/linuxbrew/.linuxbrew",
];

/// Installed programs, from the home.
#[rustfmt::skip]
const INSTALLED: &[&str] = &[
    ".rustup", ".cargo/bin", ".pyenv", ".nvm", ".volta", ".asdf", ".tool-versions", ".rbenv", ".rvm", ".sdkman", ".ghcup",
    ".opam", ".elan", ".nix-profile", ".virtualenvs", ".conda/envs", ".local/bin", ".local/lib", ".local/pipx",
    ".local/share/pipx", ".local/share/uv/python", ".local/share/uv/tools", ".local/share/mise", ".local/share/fnm",
    ".local/share/virtualenvs", ".local/share/gem/ruby", ".gem/ruby", ".config/git/ignore", ".config/git/attributes",
    ".cache/ms-playwright", ".cache/puppeteer", ".cache/pypoetry/virtualenvs",
];

/// Variables that name installed programs or certificates.
#[rustfmt::skip]
const INSTALLED_AT: &[&str] = &[
    "RUSTUP_HOME", "PYENV_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "NVM_DIR", "VOLTA_HOME", "ASDF_DATA_DIR", "JAVA_HOME",
    "GOROOT", "DOTNET_ROOT", "ANDROID_HOME", "GEM_HOME", "NODE_PATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH",
    "PLAYWRIGHT_BROWSERS_PATH", "PIP_FIND_LINKS", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
];

/// What the programs in a `bin` folder find beside it.
const BESIDE_PROGRAMS: &[&str] = &["lib", "lib64", "libexec", "include", "pyvenv.cfg", "versions", "ssl", "share"];

/// Folders that a program must be able to write in. Each workspace has its own, if the program is installed.
#[rustfmt::skip]
const OWN: &[(&str, &str)] = &[
    (".cache", "sh"), (".cargo", "cargo"), (".npm", "npm"), (".yarn/berry", "yarn"), (".local/share/pnpm/store", "pnpm"),
    (".bun/install/cache", "bun"), ("go/pkg", "go"), (".m2", "mvn"), (".gradle", "java"), (".nuget", "dotnet"),
    (".dotnet", "dotnet"),
];

/// Caches of packages. A confined program starts from the user's, and its changes never reach them.
#[rustfmt::skip]
const CACHES: &[&str] = &[
    ".cargo/registry", ".cargo/git", ".npm", ".yarn/berry", ".local/share/pnpm/store", ".bun/install/cache", "go/pkg",
    ".m2/repository", ".gradle/caches", ".gradle/wrapper", ".nuget/packages", ".cache/uv", ".cache/yarn",
    ".cache/node/corepack", ".cache/pre-commit",
];

/// Settings, which are shown without their credentials.
#[rustfmt::skip]
const SETTINGS: &[&str] = &[
    ".gitconfig", ".config/git/config", ".npmrc", ".yarnrc.yml", ".config/pip/pip.conf", ".pip/pip.conf",
    ".config/uv/uv.toml", ".cargo/config.toml", ".cargo/config", "/etc/gitconfig", "/etc/npmrc", "/etc/pip.conf",
];
const SETTINGS_AT: &[&str] = &["GIT_CONFIG_GLOBAL", "NPM_CONFIG_USERCONFIG", "PIP_CONFIG_FILE"];

/// Variables that move one of the folders above.
#[rustfmt::skip]
const MOVED_BY: &[(&str, &str)] = &[
    (".cargo", "CARGO_HOME"), (".cache", "XDG_CACHE_HOME"), (".config", "XDG_CONFIG_HOME"), (".npm", "npm_config_cache"),
    (".local/share", "XDG_DATA_HOME"), ("go", "GOPATH"), (".gradle", "GRADLE_USER_HOME"),
];

/// Variables that name a further cache.
const CACHES_AT: &[&str] =
    &["CARGO_TARGET_DIR", "GOCACHE", "GOMODCACHE", "UV_CACHE_DIR", "PIP_CACHE_DIR", "CCACHE_DIR"];

pub(super) struct Tools<'a> {
    pub view: &'a mut View,
    pub home: Option<&'a Path>,
}

impl Tools<'_> {
    pub(super) fn show_programs(&mut self, program: &Path) {
        for folder in SYSTEM {
            self.view.show(folder.as_ref());
        }
        let installed: Vec<_> = INSTALLED.iter().filter_map(|name| self.place(name)).collect();
        for path in installed.into_iter().chain(INSTALLED_AT.iter().flat_map(|name| paths_in(name))) {
            self.show(&path);
        }
        let program = files::on_path(program).and_then(|program| program.canonicalize().ok());
        let folders = paths_in("PATH").into_iter().chain(program.and_then(|file| Some(file.parent()?.to_owned())));
        for folder in folders.filter(|folder| is_for_programs(folder)) {
            let is_known = self.view.shows(&folder);
            self.show(&folder);
            // `~/.local/share` is every application's data, and `~/lib` is the user's own.
            let prefix = folder.parent().filter(|prefix| !prefix.ends_with(".local") && Some(*prefix) != self.home);
            for prefix in prefix.filter(|_| !is_known).into_iter() {
                BESIDE_PROGRAMS.iter().for_each(|name| self.show(&prefix.join(name)));
            }
        }
    }

    fn show(&mut self, path: &Path) {
        if !self.home.is_some_and(|home| home.starts_with(path)) {
            self.view.show(path);
        }
    }

    /// Shows the user's settings, and gives each file with its text as shown.
    pub(super) fn show_settings(&mut self, patterns: &Patterns) -> Vec<(PathBuf, String)> {
        const MAX_FILES: usize = 64;
        let mut files: Vec<_> = SETTINGS.iter().filter_map(|name| self.place(name)).collect();
        files.extend(SETTINGS_AT.iter().flat_map(|name| paths_in(name)));
        files.reverse();
        let mut shown = Vec::new();
        while let Some(file) = files.pop().filter(|_| shown.len() < MAX_FILES) {
            let Some((_, text)) = credentials::read_settings(&file) else { continue };
            // What confined code can write is not the user's word.
            let trace = files::trace(&file);
            let is_the_projects = self.view.has_planted_link(&trace) || self.view.is_writable(&trace.real);
            if is_the_projects || patterns.is_named_secret(&patterns.subject(&file, &file)) {
                continue;
            }
            if file.extension().is_none_or(|ending| ending != "toml") {
                files.extend(git::included(&file, &text));
            }
            git::values(&text, "hookspath").map(crate::spec::path).for_each(|hooks| self.show(&hooks));
            shown.push((self.view.put(&file, Part::Text(text.clone())), text));
        }
        shown
    }

    /// Gives each cache a place for its changes: under `kept` if they are to last, or else under `scratch`.
    pub(super) fn show_caches(&mut self, kept: Option<&Path>, scratch: &Path) -> Option<File> {
        let kept = kept.filter(|kept| files::make_private(kept).is_ok());
        // Two overlays cannot share an upper folder, so a run beside another starts from the user's caches alone.
        let lock = kept.and_then(|kept| File::open(kept).ok()).filter(|folder| folder.try_lock().is_ok());
        let layers = kept.filter(|_| lock.is_some()).unwrap_or(scratch);
        let own = OWN.iter().filter(|(_, program)| files::on_path(program.as_ref()).is_some());
        let own: Vec<_> = own.filter_map(|(name, _)| self.place(name)).collect();
        let named: Vec<_> = CACHES_AT.iter().flat_map(|name| paths_in(name)).collect();
        let caches: Vec<_> = CACHES.iter().filter_map(|name| self.place(name)).chain(named.clone()).collect();
        let mut put = |path: &Path, part: fn(PathBuf) -> Part, under: PathBuf| {
            let trace = files::trace(path);
            let holds_home = self.home.is_some_and(|home| home.starts_with(&trace.real));
            if !holds_home && !self.view.has_planted_link(&trace) && !self.view.is_writable(&trace.real) {
                self.view.put(path, part(under.join(folder_for(&trace.real))));
            }
        };
        own.iter().chain(&named).for_each(|path| put(path, Part::Private, kept.unwrap_or(scratch).join("own")));
        caches.iter().filter(|path| path.is_dir()).for_each(|path| put(path, Part::Layer, layers.join("layers")));
        lock
    }

    /// Where a name from the lists is for this user.
    fn place(&self, name: &str) -> Option<PathBuf> {
        let moved = MOVED_BY.iter().find_map(|(folder, variable)| {
            let rest = Path::new(name).strip_prefix(folder).ok()?;
            Some(paths_in(variable).first()?.iter().chain(rest).collect())
        });
        moved.or_else(|| if name.starts_with('/') { Some(name.into()) } else { Some(self.home?.join(name)) })
    }
}

/// These count as secret, but a package manager needs the rest of what they say.
pub(super) fn is_npm_settings(file: &Path) -> bool {
    file.ends_with(".npmrc") || file.ends_with(".yarnrc.yml")
}

pub(super) fn is_for_programs(folder: &Path) -> bool {
    ["bin", "sbin", "shims", ".bin"].iter().any(|name| folder.ends_with(name))
}

/// Whether a folder of the home holds only installed programs or packages.
pub(super) fn is_installed(home: &Path, folder: &Path) -> bool {
    folder.strip_prefix(home).is_ok_and(|name| INSTALLED.iter().chain(CACHES).any(|known| name == Path::new(known)))
}

pub(super) fn paths_in(variable: &str) -> Vec<PathBuf> {
    env::split_paths(&env::var_os(variable).unwrap_or_default()).filter(|path| path.is_absolute()).collect()
}

/// A folder's name that stands for one path and no other.
pub(super) fn folder_for(path: &Path) -> String {
    let digest = Sha256::digest(path.as_os_str().as_encoded_bytes());
    let name: String = path.file_name().unwrap_or_default().to_string_lossy().chars().take(40).collect();
    format!("{}-{}", name.trim_start_matches('.'), data_encoding::HEXLOWER.encode(&digest[..10]))
}
