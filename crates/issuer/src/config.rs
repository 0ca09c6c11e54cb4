//! `issuer.yaml`: the root key, and who may mint from which templates.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use wardsmith_core::{Lock, yaml};
use wardsmith_warrant::{SigningKey, Template};

use super::key_file;

const VERSION: u64 = 1;

/// A configuration in which every file was read and every template checked.
pub struct Config {
    pub(super) key: SigningKey,
    pub(super) state: PathBuf,
    /// By the SHA-256 of the token, in hex.
    pub(super) callers: BTreeMap<String, Arc<Caller>>,
}

pub(super) struct Caller {
    pub name: String,
    pub templates: BTreeMap<String, Template>,
    pub may_revoke_any: bool,
}

/// A file that the issuer cannot start with.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", file.display())]
pub struct ConfigError {
    file: PathBuf,
    cause: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(rename = "version")]
    _version: u64,
    key: PathBuf,
    state: PathBuf,
    tools: PathBuf,
    callers: BTreeMap<String, WrittenCaller>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCaller {
    token_sha256: String,
    #[serde(default)]
    templates: BTreeMap<String, PathBuf>,
    #[serde(default)]
    may_revoke_any: bool,
}

#[derive(Deserialize)]
struct Versioned {
    version: u64,
}

impl Config {
    /// Paths in the file are relative to its folder.
    pub fn load(path: &Path) -> Result<Self, ConfigError> {
        let text = read(path)?;
        let Versioned { version } = yaml::parse(&text).map_err(at(path))?;
        if version != VERSION {
            return Err(at(path)(format!("this is issuer format {version}, and this release reads format {VERSION}")));
        }
        let written: Written = yaml::parse(&text).map_err(at(path))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let (key, tools) = (folder.join(written.key), folder.join(written.tools));
        let lock = Lock::parse(&read(&tools)?).map_err(at(&tools))?;

        let mut callers = BTreeMap::new();
        for (name, caller) in written.callers {
            let digest = caller.token_sha256.to_ascii_lowercase();
            if digest.len() != 64 || !digest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                return Err(at(path)(format!("the `token_sha256` of `{name}` is not 64 hex digits")));
            }
            let templates =
                caller.templates.into_iter().map(|(name, file)| Ok((name, template(&folder.join(file), &lock)?)));
            let templates = templates.collect::<Result<_, _>>()?;
            let loaded = Caller { name: name.clone(), templates, may_revoke_any: caller.may_revoke_any };
            if let Some(twin) = callers.insert(digest, Arc::new(loaded)) {
                return Err(at(path)(format!("`{}` and `{name}` have the same token", twin.name)));
            }
        }
        Ok(Self { key: key_file::read(&key).map_err(at(&key))?, state: folder.join(written.state), callers })
    }
}

fn template(path: &Path, lock: &Lock) -> Result<Template, ConfigError> {
    let loaded = Template::load(&read(path)?, Some(lock));
    loaded
        .map(|(template, _)| template)
        .map_err(|problems| at(path)(problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")))
}

fn read(path: &Path) -> Result<String, ConfigError> {
    Ok(std::fs::read_to_string(path).map_err(at(path))?.trim_start_matches('\u{feff}').to_owned())
}

fn at<E: Display>(file: &Path) -> impl FnOnce(E) -> ConfigError {
    move |cause| ConfigError { file: file.into(), cause: cause.to_string() }
}
