//! Which hosts a confined program may reach, and at which addresses.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::PathBuf;

use url::{Host, Url};
use wardsmith_core::matching::host_covers;
use wardsmith_core::net::{AddressClass, host_of, is_internal};

use crate::linux::credentials;
use crate::{Error, Spec};

#[derive(Clone, Default)]
pub(crate) struct Hosts(Vec<Named>);

/// A host that someone named.
#[derive(Debug, Clone)]
pub(crate) struct Named {
    /// A name, `*.domain` or an address, as a URL would spell it.
    pattern: String,
    port: Option<u16>,
    may_be_private: bool,
    /// It is a registry on plain HTTP, so we can see that it is only read from.
    pub is_read_only: bool,
}

impl Hosts {
    /// `settings` are the user's own files, which confined code cannot have written.
    pub(crate) fn new(spec: &Spec, settings: &[(PathBuf, String)]) -> Result<Self, Error> {
        let bad =
            |host| Error::Input(format!("`{host}` is no host; write NAME, *.DOMAIN or an address, and :PORT if any"));
        let given = spec.hosts.iter().map(|host| Named::parse(host, true).ok_or_else(|| bad(host)));
        let mut all = given.collect::<Result<Vec<_>, _>>()?;
        // A policy also lists people, channels and accounts.
        for (parties, may_be_private) in [(&spec.inside, true), (&spec.known, false)] {
            let hosts = parties.iter().filter(|party| party.contains(['.', ':']) || *party == "localhost");
            all.extend(hosts.filter_map(|party| Named::parse(party, may_be_private)));
        }
        let in_files = settings.iter().flat_map(|(_, text)| text.lines().filter_map(credentials::setting));
        let in_files = in_files.map(|(key, value)| (key.to_owned(), value.to_owned()));
        let variables =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let variables = variables.filter(|(name, _)| {
            ["npm_config_", "yarn_", "pip_", "uv_", "cargo_registries_"]
                .iter()
                .any(|tool| name.to_lowercase().starts_with(tool))
        });
        for (_, urls) in in_files.chain(variables).filter(|(key, _)| names_a_registry(key)) {
            all.extend(urls.split_whitespace().filter_map(Named::registry));
        }
        Ok(Self(all))
    }

    /// The entries that cover a host and port.
    pub(crate) fn covering(&self, host: &str, port: u16) -> impl Iterator<Item = &Named> {
        self.0.iter().filter(move |named| named.port.is_none_or(|own| own == port) && named.covers(host))
    }

    /// The ports of this machine that were named. Each is also opened on the program's own loopback.
    pub(crate) fn loopback_ports(&self) -> BTreeSet<u16> {
        self.0.iter().filter(|named| is_loopback(&named.pattern)).filter_map(|named| named.port).collect()
    }

    pub(crate) fn loopback_name(&self, port: u16) -> Option<&str> {
        let named = self.0.iter().find(|named| named.port == Some(port) && is_loopback(&named.pattern));
        named.map(|named| named.pattern.as_str())
    }

    /// The variables that send programs to the proxy.
    pub(crate) fn variables(&self, port: u16) -> Vec<(String, String)> {
        let is_outer = |host: &str| self.0.iter().any(|named| named.port.is_none() && named.covers(host));
        let own = ["localhost", "127.0.0.1", "[::1]"].into_iter().filter(|host| !is_outer(host));
        let own = own.map(|host| host.trim_matches(['[', ']'])).collect::<Vec<_>>().join(",");
        let proxy = format!("http://127.0.0.1:{port}");
        let both = [("http_proxy", &proxy), ("https_proxy", &proxy), ("no_proxy", &own)].into_iter();
        let both =
            both.flat_map(|(name, value)| [name.to_owned(), name.to_uppercase()].map(|name| (name, value.clone())));
        both.chain((!self.0.is_empty()).then(|| ("NODE_USE_ENV_PROXY".to_owned(), "1".to_owned()))).collect()
    }
}

impl Named {
    fn parse(text: &str, may_be_private: bool) -> Option<Self> {
        let (star, rest) = text.strip_prefix("*.").map_or(("", text), |domain| ("*.", domain));
        // Under a scheme that it does not know, the parser keeps any port.
        let url = Url::parse(&if rest.contains("://") { rest.to_owned() } else { format!("host://{rest}") }).ok()?;
        let is_bare = url.username().is_empty() && ["", "/"].contains(&url.path()) && url.query().is_none();
        let host = Host::parse(host_of(&url)).ok().filter(|_| is_bare && !rest.contains(['*', '@', '#']))?;
        let port = url.port_or_known_default();
        (port != Some(0)).then(|| Self { pattern: format!("{star}{host}"), port, may_be_private, is_read_only: false })
    }

    /// A registry that needs a login is of no use without it, and the login is not the program's to have.
    fn registry(text: &str) -> Option<Self> {
        let url = Url::parse(text.trim_start_matches("sparse+")).ok()?;
        let is_usable = ["http", "https"].contains(&url.scheme()) && url.username().is_empty();
        let (pattern, port) = (host_of(&url).to_owned(), url.port_or_known_default());
        let is_one_host = !pattern.contains('*') && port != Some(0);
        (is_usable && is_one_host).then(|| Self {
            pattern,
            port,
            may_be_private: true,
            is_read_only: url.scheme() == "http",
        })
    }

    fn covers(&self, host: &str) -> bool {
        host_covers(&self.pattern, host)
    }

    /// Whether `host` may lead to `address`. Whoever runs a name's DNS can point it anywhere, at any time.
    pub(crate) fn admits(&self, host: &str, address: IpAddr) -> bool {
        let spelled = match address {
            IpAddr::V4(address) => address.to_string(),
            IpAddr::V6(address) => format!("[{address}]"),
        };
        if AddressClass::Metadata.holds(address) {
            false
        } else if AddressClass::Loopback.holds(address) {
            is_loopback(host)
        } else {
            !is_internal(&spelled) || spelled == host || self.may_be_private && AddressClass::Private.holds(address)
        }
    }
}

fn is_loopback(host: &str) -> bool {
    host_covers("*.localhost", host) || host.trim_matches(['[', ']']).parse().is_ok_and(|at: IpAddr| at.is_loopback())
}

/// Go's proxy is left out: it fetches from whatever host a module's path names, which is a way out.
fn names_a_registry(key: &str) -> bool {
    let key = key.to_lowercase().replace('_', "-");
    ["registry", "index", "index-url", "registry-server", "registryserver"].iter().any(|ending| key.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_leads_only_to_the_kind_of_address_that_it_was_named_for() {
        // Host, address, whether it may be private, and whether it is admitted. These are judged, never reached.
        let cases = [
            ("a.example", "203.0.113.7", false, true),
            ("a.example", "10.0.0.7", false, false),
            ("a.example", "10.0.0.7", true, true),
            ("10.0.0.7", "10.0.0.7", false, true),
            ("a.example", "127.0.0.1", true, false),
            ("a.example", "::ffff:127.0.0.1", true, false),
            ("a.example", "0.0.0.0", true, false),
            ("localhost", "127.0.0.1", false, true),
            ("a.example", "169.254.169.254", true, false),
            ("169.254.169.254", "169.254.169.254", true, false),
            ("a.example", "fd00:ec2::254", true, false),
            ("a.example", "224.0.0.1", true, false),
        ];
        for (host, address, may_be_private, admitted) in cases {
            let named = Named::parse(host, may_be_private).unwrap();
            assert_eq!(named.admits(host, address.parse().unwrap()), admitted, "{host} at {address}");
        }
    }

    #[test]
    fn only_what_is_a_host_becomes_one() {
        let hosts =
            Hosts(["*.A.example", "b.example:80", "https://c.example"].map(|h| Named::parse(h, true).unwrap()).into());
        let covered = |host, port| hosts.covering(host, port).next().is_some();
        assert!(covered("x.a.example", 22) && covered("b.example", 80) && covered("c.example", 443));
        assert!(!covered("xa.example", 22) && !covered("b.example", 81) && !covered("x.c.example", 443));
        for text in ["*", "*.", "bob@a.example", "*@a.example", "a.example/team", "#general", "", "a.example:0"] {
            assert!(Named::parse(text, true).is_none(), "{text}");
        }
    }
}
