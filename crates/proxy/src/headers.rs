//! Which headers cross the proxy: all but those of one hop, and those meant for Wardsmith.

use axum::http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONNECTION};
use axum::http::{HeaderMap, HeaderValue};
use wardsmith_service::TOKEN_HEADER;
use wardsmith_warrant::{HEADERS, Presented};

use super::rejection::Rejection;

const ONE_HOP: [&str; 12] = [
    "connection",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "expect",
    "host",
    "content-length",
];
/// The first is our name for it; the second is the one that other fronts share with Tenuo's clients.
const WARRANT: [&str; 2] = ["x-wardsmith-warrant", HEADERS[0]];

pub(super) fn for_provider(given: &HeaderMap, has_callers: bool) -> HeaderMap {
    // A method override would turn a harmless route into one that lists stored replies.
    let is_ours = |name: &str| name.starts_with("x-wardsmith-") || HEADERS.contains(&name);
    let mut sent = without(given, |name| is_ours(name) || name.starts_with("x-http-method"));
    if has_callers && !given.contains_key(TOKEN_HEADER) {
        sent.remove(AUTHORIZATION);
    }
    sent.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    sent
}

pub(super) fn for_application(given: &HeaderMap) -> HeaderMap {
    without(given, |name| name == "alt-svc")
}

fn without(given: &HeaderMap, is_dropped: impl Fn(&str) -> bool) -> HeaderMap {
    let listed = given.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let listed: Vec<&str> = listed.flat_map(|names| names.split(',')).map(str::trim).collect();
    let is_hop = |name: &str| ONE_HOP.contains(&name) || listed.iter().any(|other| other.eq_ignore_ascii_case(name));
    let kept = given.iter().filter(|(name, _)| !is_hop(name.as_str()) && !is_dropped(name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// The warrant for this request's calls.
///
/// It has no proof of possession: a proof signs one call, and the model has not chosen any yet. Nor would a proof
/// protect anything here, since whoever sends the request is the one who runs the tools.
pub(super) fn warrant(given: &HeaderMap) -> Result<Option<Presented>, Rejection> {
    let mut chains = WARRANT.iter().flat_map(|name| given.get_all(*name));
    match (chains.next().map(HeaderValue::to_str), chains.next()) {
        (None, _) => Ok(None),
        (Some(Ok(chain)), None) => Ok(Some(Presented::danger_without_proof(chain))),
        _ => Err(Rejection::malformed("the warrant's header is repeated, or is not ASCII")),
    }
}
