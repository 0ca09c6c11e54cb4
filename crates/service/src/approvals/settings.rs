//! The `approvals` section of a gateway's configuration.
//!
//! Each secret is in a file of its own. A variable would be inherited by the servers that a gateway starts.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use url::Url;
use wardsmith_core::Saved;

use crate::{ConfigError, is_loopback};

/// How held calls reach people who are somewhere else.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalSettings {
    /// With this, the page and its API are served at `/approvals/`.
    pub sign_in: Option<SignIn>,
    pub webhooks: Vec<Webhook>,
}

/// The OpenID provider at which approvers sign in, and this gateway's client there.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    pub issuer: String,
    pub client_id: String,
    /// Without it, the client is a public one.
    pub client_secret_file: Option<PathBuf>,
    /// Asked for besides `openid` and `email`.
    #[serde(default)]
    pub scopes: Vec<String>,
    /// By default, `groups`. A dot leads into an object.
    pub groups_claim: Option<String>,
    /// By default, 60. A person's groups are read when they sign in.
    pub session_minutes: Option<u32>,
    /// Lets the API be called with a person's own access token, issued for this audience.
    pub api_audience: Option<String>,
}

/// Where held calls are announced.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: Option<String>,
    /// For an address that is itself a secret, as Slack's are.
    pub url_file: Option<PathBuf>,
    /// The key that signs. Only `format: slack` may go without one.
    pub secret_file: Option<PathBuf>,
    #[serde(default)]
    pub format: Format,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Json,
    Slack,
}

impl ApprovalSettings {
    /// `agents_audience` is what the tokens of the gateway's callers are issued for.
    pub(crate) fn problem(&self, public_url: Option<&Url>, agents_audience: Option<&str>) -> Option<&'static str> {
        let of_sign_in = self.sign_in.as_ref().and_then(|sign_in| match sign_in.api_audience.as_deref() {
            _ if !public_url.is_some_and(is_private) => Some("`approvals.sign_in` needs an https `public_url`"),
            _ if private_url(&sign_in.issuer).is_none() => Some("`approvals.sign_in.issuer` must be an https URL"),
            _ if sign_in.session_minutes == Some(0) => Some("with `session_minutes: 0` nobody could sign in"),
            Some(audience) if Some(audience) == agents_audience => {
                Some("`api_audience` is that of the callers' tokens, so an agent could approve calls")
            }
            _ => None,
        });
        let of_webhook = |hook: &Webhook| match (&hook.url, &hook.url_file) {
            (Some(_), Some(_)) | (None, None) => Some("a webhook needs either `url` or `url_file`"),
            _ if hook.secret_file.is_none() && hook.format == Format::Json => Some("a webhook needs a `secret_file`"),
            _ => None,
        };
        of_sign_in.or_else(|| self.webhooks.iter().find_map(of_webhook))
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let of_hooks = self.webhooks.iter().flat_map(|hook| hook.url_file.iter().chain(&hook.secret_file));
        self.sign_in.iter().flat_map(|sign_in| &sign_in.client_secret_file).chain(of_hooks)
    }

    pub(crate) fn files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let of_hooks = self.webhooks.iter_mut().flat_map(|hook| hook.url_file.iter_mut().chain(&mut hook.secret_file));
        self.sign_in.iter_mut().flat_map(|sign_in| &mut sign_in.client_secret_file).chain(of_hooks)
    }
}

/// A URL to which nothing goes over a network in the clear.
pub(super) fn private_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(is_private)
}

fn is_private(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}

/// No error quotes the file.
pub(super) fn read_secret(path: &Path) -> Result<String, ConfigError> {
    let text = std::fs::read_to_string(path).map_err(|error| ConfigError(format!("{}: {error}", path.display())))?;
    let secret = text.without_bom().trim();
    if secret.is_empty() { Err(ConfigError(format!("{} is empty", path.display()))) } else { Ok(secret.to_owned()) }
}
