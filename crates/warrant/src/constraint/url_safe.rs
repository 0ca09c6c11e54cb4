//! URLs that do not lead inside. No name is resolved: a public name that points inward is not caught.

use std::net::IpAddr;

use url::{Host, Url};
use wardsmith_core::matching::host_covers;
use wardsmith_core::net::AddressClass;

use super::{Undecided, within};

/// A URL with a listed scheme, whose host is in none of the blocked classes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UrlSafe {
    pub schemes: Vec<String>,
    /// Each entry is a host, or `*.d` for `d` and all under it.
    pub allow_domains: Option<Vec<String>>,
    pub deny_domains: Option<Vec<String>>,
    pub allow_ports: Option<Vec<u16>>,
    pub block_private: bool,
    pub block_loopback: bool,
    pub block_metadata: bool,
    pub block_reserved: bool,
    pub block_internal_tlds: bool,
}

impl Default for UrlSafe {
    fn default() -> Self {
        Self {
            schemes: vec!["http".into(), "https".into()],
            allow_domains: None,
            deny_domains: None,
            allow_ports: None,
            block_private: true,
            block_loopback: true,
            block_metadata: true,
            block_reserved: true,
            block_internal_tlds: false,
        }
    }
}

impl UrlSafe {
    pub(super) fn matches(&self, text: &str) -> Result<bool, Undecided> {
        if let Some(defect) = self.defect() {
            return Err(defect);
        }
        let Some(url) = Url::parse(text).ok().filter(|_| !text.contains('\0')) else { return Ok(false) };
        // The parser leaves the host of an unusual scheme as it was written; its client will not.
        let Some(host) = url.host_str().and_then(|host| Host::parse(host).ok()) else { return Ok(false) };
        let port_listed = |ports: &Vec<u16>| url.port_or_known_default().is_some_and(|port| ports.contains(&port));
        let name = spelled(&host.to_string());
        let listed = |entries: &Vec<String>| entries.iter().any(|entry| host_covers(&spelled(entry), &name));
        Ok(self.schemes.iter().any(|scheme| scheme.eq_ignore_ascii_case(url.scheme()))
            && self.allow_ports.as_ref().is_none_or(port_listed)
            && !self.blocks(&host, &name)
            && self.allow_domains.as_ref().is_none_or(listed)
            && !self.deny_domains.as_ref().is_some_and(listed))
    }

    pub(super) fn covers(&self, inner: &Self) -> bool {
        let keeps_flags = self.flags().iter().zip(inner.flags()).all(|(outer, inner)| inner || !outer);
        let has_scheme = |scheme: &String| self.schemes.iter().any(|own| own.eq_ignore_ascii_case(scheme));
        keeps_flags
            && self.defect().or(inner.defect()).is_none()
            && inner.schemes.iter().all(has_scheme)
            && keeps(&self.allow_ports, &inner.allow_ports, |outer, inner| within(inner, outer))
            && keeps(&self.allow_domains, &inner.allow_domains, domains_cover)
            && keeps(&self.deny_domains, &inner.deny_domains, |outer, inner| domains_cover(inner, outer))
    }

    pub(super) fn defect(&self) -> Option<Undecided> {
        let stray_star = |entry: &String| entry.strip_prefix("*.").unwrap_or(entry).contains('*');
        self.domains().any(stray_star).then_some(Undecided("a domain may have a `*` only as a leading `*.`"))
    }

    pub(super) fn entries(&self) -> usize {
        self.schemes.len() + self.domains().count() + self.allow_ports.as_ref().map_or(0, Vec::len)
    }

    /// In wire order.
    pub(super) fn flags(&self) -> [bool; 5] {
        [self.block_private, self.block_loopback, self.block_metadata, self.block_reserved, self.block_internal_tlds]
    }

    fn domains(&self) -> impl Iterator<Item = &String> {
        self.allow_domains.iter().chain(&self.deny_domains).flatten()
    }

    fn blocks(&self, host: &Host, name: &str) -> bool {
        match host {
            Host::Ipv4(address) => self.blocks_address((*address).into()),
            Host::Ipv6(address) => self.blocks_address((*address).into()),
            Host::Domain(_) => {
                let last = name.rsplit('.').next().unwrap_or(name);
                (self.block_loopback && matches!(name, "localhost" | "localhost.localdomain"))
                    || (self.block_metadata && matches!(name, "metadata.google.internal" | "metadata.goog"))
                    || (self.block_internal_tlds
                        && matches!(
                            last,
                            "internal" | "local" | "localhost" | "lan" | "corp" | "home" | "svc" | "default"
                        ))
            }
        }
    }

    fn blocks_address(&self, address: IpAddr) -> bool {
        [
            (self.block_loopback, AddressClass::Loopback),
            (self.block_private, AddressClass::Private),
            (self.block_metadata, AddressClass::Metadata),
            (self.block_reserved, AddressClass::Reserved),
            (self.block_reserved, AddressClass::Documentation),
        ]
        .iter()
        .any(|(blocked, class)| *blocked && class.holds(address))
    }
}

/// A host or entry in the one spelling that is compared.
fn spelled(host: &str) -> String {
    host.strip_suffix('.').unwrap_or(host).to_lowercase()
}

fn domains_cover(outer: &[String], inner: &[String]) -> bool {
    let outer: Vec<_> = outer.iter().map(|entry| spelled(entry)).collect();
    inner.iter().map(|entry| spelled(entry)).all(|entry| outer.iter().any(|pattern| host_covers(pattern, &entry)))
}

/// A list that the parent has may not be dropped, and must pass `test`.
fn keeps<T>(outer: &Option<Vec<T>>, inner: &Option<Vec<T>>, test: impl Fn(&[T], &[T]) -> bool) -> bool {
    outer.as_ref().is_none_or(|outer| inner.as_ref().is_some_and(|inner| test(outer, inner)))
}
