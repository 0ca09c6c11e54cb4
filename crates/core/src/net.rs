//! URLs as a client will read them, and which hosts are not on the public internet. No name is resolved.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

/// Parses a URL argument. One without a scheme is read as `https`.
///
/// Text that clients disagree on (a backslash or white space before the path, a control character) is refused.
pub fn parse_url(text: &str) -> Option<Url> {
    let text = text.trim();
    let after_scheme = text.split_once("://").map_or(text, |(_, rest)| rest);
    let authority = after_scheme.split(['/', '?', '#']).next().unwrap_or_default();
    if text.contains(char::is_control) || authority.contains(|c: char| c == '\\' || c.is_whitespace()) {
        return None;
    }
    // `localhost:8080` would otherwise be a URL with the scheme `localhost`.
    let is_port = |rest: &str| rest.split('/').next().is_some_and(|port| port.parse::<u16>().is_ok());
    let has_scheme = text.split_once(':').is_some_and(|(scheme, rest)| {
        let is_web = scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https");
        !scheme.is_empty()
            && scheme.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'+' || b == b'-')
            && (is_web || !is_port(rest))
    });
    if has_scheme { Url::parse(text) } else { Url::parse(&format!("https://{text}")) }.ok()
}

/// A URL's host in lower case, without the dot that may end it.
pub fn host_of(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_end_matches('.')
}

/// Whether a host is loopback, private, link-local, a metadata service, or a name that only a local network knows.
pub fn is_internal(host: &str) -> bool {
    const LOCAL_SUFFIXES: &[&str] =
        &["localhost", "localdomain", "local", "internal", "intranet", "lan", "corp", "home", "svc", "arpa"];
    // Public services that answer with whatever address the name spells, or always with loopback.
    const MIRRORS: &[&str] = &["nip.io", "sslip.io", "xip.io", "localtest.me", "lvh.me", "metadata.goog"];
    match Host::parse(host.trim_end_matches('.')) {
        Ok(Host::Ipv4(address)) => is_internal_address(address.into()),
        Ok(Host::Ipv6(address)) => is_internal_address(address.into()),
        Ok(Host::Domain(name)) => {
            name.rsplit_once('.').is_none_or(|(_, suffix)| LOCAL_SUFFIXES.contains(&suffix))
                || MIRRORS.iter().any(|mirror| crate::matching::host_covers(&format!("*.{mirror}"), &name))
        }
        Err(_) => true,
    }
}

/// Why an address is not on the public internet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AddressClass {
    Loopback,
    Private,
    /// Link-local IPv4, and the other addresses at which clouds hand out credentials.
    Metadata,
    Reserved,
    /// Set aside for examples. Nothing inside a network answers there.
    Documentation,
}

impl AddressClass {
    /// An IPv6 address that leads to an IPv4 address is in that one's classes too.
    pub fn holds(self, address: IpAddr) -> bool {
        match address {
            IpAddr::V4(address) => self.holds_v4(address),
            IpAddr::V6(address) => {
                self.holds_v6(address) || embedded(address).is_some_and(|inner| self.holds_v4(inner))
            }
        }
    }

    fn holds_v4(self, address: Ipv4Addr) -> bool {
        let octets = address.octets();
        match self {
            Self::Loopback => address.is_loopback() || address.is_unspecified(),
            Self::Private => address.is_private() || matches!(octets, [100, 64..=127, ..] | [198, 18..=19, ..]),
            Self::Metadata => address.is_link_local() || octets == [100, 100, 100, 200],
            Self::Reserved => matches!(octets, [0 | 224.., ..] | [192, 0, 0, _]),
            Self::Documentation => address.is_documentation(),
        }
    }

    fn holds_v6(self, address: Ipv6Addr) -> bool {
        let segments = address.segments();
        match self {
            Self::Loopback => address.is_loopback() || address.is_unspecified(),
            Self::Private => matches!(segments, [0xfc00..=0xfdff | 0xfe80..=0xfeff, ..] | [0x64, 0xff9b, 1, ..]),
            Self::Metadata => segments == [0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254],
            Self::Reserved => address.is_multicast() || matches!(segments, [0x100, 0, 0, 0, ..]),
            Self::Documentation => matches!(segments, [0x2001, 0xdb8, ..] | [0x3fff, 0..0x1000, ..]),
        }
    }
}

/// The IPv4 address inside a mapped, compatible, NAT64, 6to4 or Teredo address.
fn embedded(address: Ipv6Addr) -> Option<Ipv4Addr> {
    let joined = |high: u16, low: u16| Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        [0, 0, 0, 0, 0, 0, 0, 0 | 1] => None,
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            joined(high, low)
        }
        [0x2001, 0, .., high, low] => joined(!high, !low),
        _ => None,
    }
}

fn is_internal_address(address: IpAddr) -> bool {
    use AddressClass::{Loopback, Metadata, Private, Reserved};
    // Teredo tunnels, and IPv6 space that is not yet given out, could lead anywhere.
    let unrouted = |address: Ipv6Addr| match address.segments() {
        [0x2001, 0, ..] => true,
        [first, ..] => !(0x2000..0x4000).contains(&first) && embedded(address).is_none(),
    };
    [Loopback, Private, Metadata, Reserved].iter().any(|class| class.holds(address))
        || matches!(address, IpAddr::V6(address) if unrouted(address))
}
