//! URLs by scheme, host, port and path, each compared after parsing.

use std::str::FromStr;

use url::Url;
use wardsmith_core::matching::host_covers;

use super::{Undecided, pattern};
use crate::cbor::Malformed;

/// A pattern such as `https://*.example.com/reports/*`. User info, query and fragment play no part.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UrlPattern {
    text: String,
    /// `None` is any scheme.
    scheme: Option<String>,
    host: Option<String>,
    /// `None` is any port. A scheme's default port counts as none.
    port: Option<u16>,
    path: Option<String>,
}

impl FromStr for UrlPattern {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let any_scheme = text.strip_prefix("*://").map(|rest| format!("https://{rest}"));
        let url = Url::parse(any_scheme.as_deref().unwrap_or(text))
            .map_err(|error| Malformed(format!("a URL pattern is not a URL: {error}")))?;
        Ok(Self {
            text: text.into(),
            scheme: any_scheme.is_none().then(|| url.scheme().into()),
            host: url.host_str().map(Into::into),
            port: url.port(),
            path: Some(url.path()).filter(|path| !matches!(*path, "" | "/")).map(Into::into),
        })
    }
}

impl UrlPattern {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub(super) fn matches(&self, text: &str) -> Result<bool, Undecided> {
        let url = Url::parse(text).or(Err(Undecided("not a URL")))?;
        let origin = self.scheme.as_ref().is_none_or(|scheme| scheme == url.scheme())
            && self.covers_host(url.host_str())
            && self.port.is_none_or(|port| url.port_or_known_default() == Some(port));
        match self.path.as_deref() {
            None | Some("/*") => Ok(origin),
            Some(glob) => Ok(origin && pattern::compile(glob)?.matches(url.path())),
        }
    }

    pub(super) fn covers(&self, inner: &Self) -> bool {
        let path = match (&self.path, &inner.path) {
            (None, _) => true,
            (Some(_), None) => false,
            (Some(outer), Some(inner)) => match outer.strip_suffix('*').filter(|folder| folder.ends_with('/')) {
                Some(folder) => inner.starts_with(folder) && self.defect().is_none(),
                None => outer == inner,
            },
        };
        self == inner
            || (path
                && (self.scheme.is_none() || self.scheme == inner.scheme)
                && self.covers_host(inner.host.as_deref())
                && (self.port.is_none() || self.port == inner.port))
    }

    pub(super) fn defect(&self) -> Option<Undecided> {
        pattern::compile(self.path.as_ref()?).err()
    }

    fn covers_host(&self, host: Option<&str>) -> bool {
        match (self.host.as_deref(), host) {
            (Some("*"), _) => false,
            (Some(pattern), Some(host)) => host_covers(pattern, host),
            (pattern, host) => pattern == host,
        }
    }
}
