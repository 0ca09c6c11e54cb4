//! `issuer.yaml`: the root key, and who may mint from which templates.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use wardsmith_checkpoint::digest;
use wardsmith_core::{Lock, Saved, yaml};
use wardsmith_service::Tls;
use wardsmith_warrant::{SigningKey, Template};

use super::key_file;
use super::records::Place;

const VERSION: u64 = 1;

/// A configuration in which every file was read and every template checked.
#[derive(Clone)]
pub struct Config {
    pub(super) key: Arc<SigningKey>,
    pub(super) state: Place,
    pub tls: Option<Tls>,
    /// By the SHA-256 of the token, in hex.
    pub(super) callers: BTreeMap<String, Arc<Caller>>,
    /// This file, and then those that it names.
    pub(super) files: Vec<PathBuf>,
    /// Of all that they held.
    pub(super) digest: String,
    /// Why a later version of them was not loaded.
    pub(super) problem: Option<String>,
    given_state: Option<String>,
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
    state: Option<String>,
    tls: Option<Tls>,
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
    /// Paths in the file are relative to its folder. `state` takes the place of the file's own.
    pub fn load(path: &Path, state: Option<&str>) -> Result<Self, ConfigError> {
        let (mut files, mut texts) = (Vec::new(), String::new());
        let mut read = |path: &Path| {
            files.push(path.to_owned());
            read(path).inspect(|text| texts += text)
        };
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
            let paths = caller.templates.into_iter().map(|(name, file)| (name, folder.join(file)));
            let templates = paths.map(|(name, file)| Ok((name, template(&file, &read(&file)?, &lock)?)));
            let templates = templates.collect::<Result<_, _>>()?;
            let loaded = Caller { name: name.clone(), templates, may_revoke_any: caller.may_revoke_any };
            if let Some(twin) = callers.insert(digest, Arc::new(loaded)) {
                return Err(at(path)(format!("`{}` and `{name}` have the same token", twin.name)));
            }
        }
        let place = state.map(|given| place(Path::new(""), given)).or(written.state.map(|own| place(folder, &own)));
        let (given_state, state) = (state.map(str::to_owned), place.ok_or_else(|| at(path)("`state` is missing"))?);
        let tls = written.tls.map(|tls| Tls { certificate: folder.join(tls.certificate), key: folder.join(tls.key) });
        files.push(key.clone());
        let key = Arc::new(key_file::read(&key).map_err(at(&key))?);
        let digest = digest::of_bytes(format!("{texts}{}", key.public()));
        Ok(Self { key, state, tls, callers, files, digest, problem: None, given_state })
    }

    /// The same files as they now are.
    pub(super) fn load_again(&self) -> Result<Self, ConfigError> {
        let (path, tls) = (&self.files[0], |config: &Self| format!("{:?}", config.tls));
        let new = Self::load(path, self.given_state.as_deref())?;
        let is_fit = new.state == self.state && tls(&new) == tls(self);
        if is_fit { Ok(new) } else { Err(at(path)("a change to `state` or `tls` needs a restart")) }
    }

    /// A mistake elsewhere in the files must not keep alive a token that was taken out of them.
    pub(super) fn without_removed_tokens(&self, problem: Option<String>) -> Self {
        let mut kept = Self { problem, ..self.clone() };
        if let Some(written) = read(&self.files[0]).ok().and_then(|text| yaml::parse::<Written>(&text).ok()) {
            kept.callers
                .retain(|token, _| written.callers.values().any(|it| it.token_sha256.eq_ignore_ascii_case(token)));
        }
        kept
    }
}

fn place(folder: &Path, text: &str) -> Place {
    match text.split_once("://") {
        Some(("sqlite" | "file", path)) => Place::File(folder.join(path)),
        Some(_) => Place::Url(text.to_owned()),
        None => Place::File(folder.join(text)),
    }
}

fn template(path: &Path, text: &str, lock: &Lock) -> Result<Template, ConfigError> {
    let loaded = Template::load(text, Some(lock));
    loaded
        .map(|(template, _)| template)
        .map_err(|problems| at(path)(problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")))
}

fn read(path: &Path) -> Result<String, ConfigError> {
    Ok(std::fs::read_to_string(path).map_err(at(path))?.without_bom().to_owned())
}

fn at<E: Display>(file: &Path) -> impl FnOnce(E) -> ConfigError {
    move |cause| ConfigError { file: file.into(), cause: cause.to_string() }
}
