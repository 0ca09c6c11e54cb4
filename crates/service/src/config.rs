//! The file that `gateway --config` reads.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use url::Url;
use wardsmith_core::Saved;

use crate::WarrantSettings;
use crate::approvals::ApprovalSettings;

const VERSION: u64 = 1;
/// The largest message, unless configured otherwise.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(pub(super) String);

/// Who may call, over what, and how much. Paths in it are relative to the file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: Option<u64>,
    /// The address that clients use, such as `https://mcp.acme.example/mcp`.
    pub public_url: Option<String>,
    /// Further names that the `Host` header may give.
    pub hosts: Vec<String>,
    /// Web origins that may send requests.
    pub origins: Vec<String>,
    pub tls: Option<Tls>,
    pub callers: Vec<KnownCaller>,
    pub jwt: Option<Jwt>,
    /// A header that trusted host code sets, to give each of a caller's conversations a scope of its own.
    pub conversation_header: Option<String>,
    pub limits: Limits,
    pub warrants: WarrantSettings,
    pub approvals: ApprovalSettings,
    /// The file as it was read.
    #[serde(skip)]
    pub(crate) text: String,
}

/// PEM files.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tls {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

/// A caller known by a token, or by the subject of its JWTs.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownCaller {
    pub name: String,
    pub token_sha256: Option<String>,
    pub subject: Option<String>,
    /// In place of the gateway's `--policy`.
    pub policy: Option<PathBuf>,
    /// Judges its calls beside `policy`, for the audit log alone.
    pub candidate: Option<PathBuf>,
    /// Whose requests its calls are, by subject or address. They may not approve them.
    #[serde(default, deserialize_with = "wardsmith_core::yaml::one_or_many")]
    pub people: Vec<String>,
}

/// The identity provider whose access tokens are accepted.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Jwt {
    pub issuer: String,
    /// The URL or file of its public keys.
    pub keys: String,
    /// By default, `public_url`.
    pub audience: Option<String>,
    /// An OAuth scope that every token must have.
    pub scope: Option<String>,
    /// A claim that gives each of a caller's conversations a scope of its own.
    pub conversation_claim: Option<String>,
}

/// Past any of these, a request is refused at once.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// For each caller, with a burst of the same size.
    pub requests_per_second: u32,
    pub connections: usize,
    pub requests_in_flight: usize,
    pub sessions: usize,
    /// Servers running at once, over all callers.
    pub processes: usize,
    pub message_bytes: usize,
    /// After this long unused, a session leaves memory and its servers are ended.
    pub idle_seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            requests_per_second: 10_000,
            connections: 4096,
            requests_in_flight: 4096,
            sessions: 10_000,
            processes: 256,
            message_bytes: MAX_MESSAGE_BYTES,
            idle_seconds: 1800,
        }
    }
}

impl Config {
    pub fn read(path: &Path) -> Result<Self, ConfigError> {
        let read = std::fs::read_to_string(path).map_err(|error| error.to_string());
        let config = read.and_then(|text| Ok(Self { text: text.clone(), ..Self::parse(text.without_bom())? }));
        let folder = path.parent().unwrap_or(Path::new(""));
        config.map(|config| config.rooted_at(folder)).map_err(|why| ConfigError(format!("{}: {why}", path.display())))
    }

    fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        if let Ok(Versioned { version }) = wardsmith_core::yaml::parse(text)
            && version != VERSION
        {
            return Err(format!(
                "this is format {version}, and this release reads format {VERSION}; upgrade Wardsmith"
            ));
        }
        let config: Self = wardsmith_core::yaml::parse(text).map_err(|problem| problem.to_string())?;
        config.check().map(|()| config)
    }

    fn check(&self) -> Result<(), String> {
        let Self { limits, warrants, .. } = self;
        let counts =
            [limits.connections, limits.requests_in_flight, limits.sessions, limits.processes, limits.message_bytes];
        let problems = [
            (self.version.is_none(), "`version: 1` is missing"),
            (counts.contains(&0) || limits.requests_per_second == 0, "a limit of 0 would refuse everything"),
            (self.public_url.is_some() && self.public_url().is_none(), "`public_url` is not an http or https URL"),
            (self.jwt.is_some() && self.public_url.is_none(), "`jwt` needs `public_url`, which tokens are issued for"),
            (warrants.receipts.is_some() != warrants.receipt_key.is_some(), "`receipts` and `receipt_key` go together"),
            (warrants.max_list_age.is_some() && warrants.revocations.is_empty(), "`max_list_age` needs `revocations`"),
            (
                self.callers.iter().any(|it| it.candidate.is_some() && it.policy.is_none()),
                "a caller's `candidate` needs its `policy`",
            ),
        ];
        if let Some((_, problem)) = problems.iter().find(|(holds, _)| *holds) {
            return Err((*problem).to_owned());
        }
        if let Some(problem) = self.approvals.problem(self.public_url().as_ref(), self.agents_audience()) {
            return Err(problem.to_owned());
        }
        for (index, KnownCaller { name, token_sha256: token, subject, .. }) in self.callers.iter().enumerate() {
            let twin = |other: &KnownCaller| {
                other.name == *name
                    || token.as_ref().zip(other.token_sha256.as_ref()).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
                    || subject.is_some() && *subject == other.subject
            };
            let problem = match (token, subject) {
                _ if name.is_empty() || name.starts_with("jwt:") => "has a name that is empty or starts with `jwt:`",
                _ if self.callers[..index].iter().any(twin) => "repeats another's name, token or subject",
                (Some(hex), None) if hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) => continue,
                (Some(_), None) => "has a `token_sha256` that is not 64 hexadecimal digits",
                (None, Some(_)) if self.jwt.is_some() => continue,
                _ => "needs either `token_sha256`, or `subject` and a `jwt` section",
            };
            return Err(format!("caller `{name}` {problem}"));
        }
        Ok(())
    }

    pub(super) fn public_url(&self) -> Option<Url> {
        Url::parse(self.public_url.as_ref()?).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
    }

    /// Where approvers find the page: beside the last part of `public_url`.
    pub(super) fn approvals_url(&self) -> Option<Url> {
        self.approvals.sign_in.as_ref().and(self.public_url()?.join("approvals/").ok())
    }

    /// What callers' tokens are issued for.
    pub(super) fn agents_audience(&self) -> Option<&str> {
        self.jwt.as_ref()?.audience.as_deref().or(self.public_url.as_deref())
    }

    /// Whether it differs from the configuration that a gateway started with in what is read only then.
    pub(super) fn needs_a_restart_after(&self, first: &Self) -> bool {
        let fixed = |config: &Self| {
            let receipts = (&config.warrants.receipts, &config.warrants.receipt_key);
            let rest = Self {
                callers: Vec::new(),
                warrants: WarrantSettings::default(),
                text: String::new(),
                ..config.clone()
            };
            format!("{rest:?} {receipts:?}")
        };
        fixed(self) != fixed(first)
    }

    fn rooted_at(mut self, folder: &Path) -> Self {
        let tls = self.tls.iter_mut().flat_map(|tls| [&mut tls.certificate, &mut tls.key]);
        let policies = self.callers.iter_mut().flat_map(|caller| caller.policy.iter_mut().chain(&mut caller.candidate));
        let receipts = self.warrants.receipts.iter_mut().chain(&mut self.warrants.receipt_key);
        tls.chain(policies)
            .chain(receipts)
            .chain(self.approvals.files_mut())
            .for_each(|path| *path = folder.join(&path));
        let places = self.jwt.iter_mut().map(|jwt| &mut jwt.keys).chain(&mut self.warrants.revocations);
        places
            .filter(|place| !place.contains("://"))
            .for_each(|place| *place = folder.join(&place).display().to_string());
        self
    }

    /// The files named here that hold a private key or another secret.
    pub fn key_files(&self) -> impl Iterator<Item = &Path> {
        let keys = self.tls.iter().map(|tls| &tls.key).chain(&self.warrants.receipt_key);
        keys.chain(self.approvals.files()).map(PathBuf::as_path)
    }

    /// The files named here that say whom to believe.
    pub fn trust_files(&self) -> impl Iterator<Item = &Path> {
        let places = self.jwt.iter().map(|jwt| &jwt.keys).chain(&self.warrants.revocations);
        places.filter(|place| !place.contains("://")).map(Path::new)
    }
}
