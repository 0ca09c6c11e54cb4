//! Which headers cross the proxy: all but those of one hop, and those meant for Wardsmith.

use axum::http::header::{ACCEPT_ENCODING, AUTHORIZATION, CONNECTION};
use axum::http::{HeaderMap, HeaderValue};
use wardsmith_service::TOKEN_HEADER;
use wardsmith_warrant::HEADERS;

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
const AGENT: &str = "x-wardsmith-agent";
const AFTER: &str = "x-wardsmith-after";
const MAX_AGENTS: usize = 32;
const MAX_NAME_BYTES: usize = 128;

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

/// The value of a header that goes by any of these names, and may be given once.
pub(super) fn only<'a>(given: &'a HeaderMap, names: &[&str]) -> Result<Option<&'a str>, Rejection> {
    let mut values = names.iter().flat_map(|name| given.get_all(*name));
    match (values.next().map(HeaderValue::to_str), values.next()) {
        (None, _) => Ok(None),
        (Some(Ok(value)), None) => Ok(Some(value)),
        _ => Err(Rejection::malformed(format!("the header `{}` is repeated, or is not ASCII", names[0]))),
    }
}

/// The application's name for this agent, and those of the agents whose work it takes over.
pub(super) fn hand_off(given: &HeaderMap) -> Result<(Option<String>, Vec<String>), Rejection> {
    let agent = only(given, &[AGENT])?.map(str::to_owned);
    let after = only(given, &[AFTER])?.into_iter().flat_map(|names| names.split(',')).map(str::trim);
    let after: Vec<String> = after.filter(|name| !name.is_empty()).map(str::to_owned).collect();
    let is_name = |name: &String| (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains([',', '%']);
    match agent.iter().chain(&after).all(is_name) && after.len() <= MAX_AGENTS {
        true => Ok((agent, after)),
        false => Err(Rejection::malformed(format!(
            "an agent's name has 1 to {MAX_NAME_BYTES} characters and no `,` or `%`, and it follows at most {MAX_AGENTS}"
        ))),
    }
}
