//! URLs as a client will read them, and which hosts are not on the public internet. No name is resolved.

use std::net::{Ipv4Addr, Ipv6Addr};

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
        Ok(Host::Ipv4(address)) => is_internal_v4(address),
        Ok(Host::Ipv6(address)) => is_internal_v6(address),
        Ok(Host::Domain(name)) => {
            name.rsplit_once('.').is_none_or(|(_, suffix)| LOCAL_SUFFIXES.contains(&suffix))
                || MIRRORS.iter().any(|mirror| crate::matching::host_covers(&format!("*.{mirror}"), &name))
        }
        Err(_) => true,
    }
}

fn is_internal_v4(address: Ipv4Addr) -> bool {
    let reserved =
        matches!(address.octets(), [0 | 224.., ..] | [100, 64..=127, ..] | [198, 18..=19, ..] | [192, 0, 0, _]);
    reserved || address.is_loopback() || address.is_private() || address.is_link_local()
}

fn is_internal_v6(address: Ipv6Addr) -> bool {
    let embedded = |high: u16, low: u16| Ipv4Addr::from(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // Mapped, compatible, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_internal_v4(embedded(high, low))
        }
        [first, second, ..] => !(0x2000..0x4000).contains(&first) || (first, second) == (0x2001, 0),
    }
}
