//! What the user asked for, where the application gives it as data. It is for Wardsmith, and never reaches the provider.

use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::http::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::Value;
use wardsmith_core::json;
use wardsmith_policy::Mandate;

use crate::dialect::Dialect;
use crate::members::remove;
use crate::rejection::Rejection;

pub(super) const HEADER: &str = "x-wardsmith-mandate";
/// The member of a request's body that is ours.
pub(super) const MEMBER: &str = "wardsmith";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ours {
    mandate: Option<Mandate>,
}

/// Takes our member out of the request. A mandate that cannot be read is refused: it might have forbidden something.
pub(super) fn take(headers: &HeaderMap, request: &mut Value) -> Result<Option<Mandate>, Rejection> {
    let unreadable = |why: serde_json::Error| Rejection::malformed(format!("the mandate cannot be read: {why}"));
    let ours = remove(request, MEMBER).map(|ours| Ours::deserialize(&*json::spelled(&ours))).transpose();
    let mut given: Vec<Mandate> = ours.map_err(unreadable)?.unwrap_or_default().mandate.into_iter().collect();
    for header in headers.get_all(HEADER) {
        let value = json::parse(&String::from_utf8_lossy(header.as_bytes()));
        given.push(value.and_then(Mandate::deserialize).map_err(unreadable)?);
    }
    given.dedup();
    match given.len() {
        0 | 1 => Ok(given.pop()),
        _ => Err(Rejection::malformed("the request has two mandates; give one, in the header or in the body")),
    }
}

/// A body without our member, for a route that is only passed on. Clients add the same extras to all of their requests.
pub(super) fn left_out(headers: &HeaderMap, body: Bytes) -> Bytes {
    let is_json =
        headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).is_some_and(|kind| kind.contains("json"));
    let may_have_it = is_json && str::from_utf8(&body).is_ok_and(|text| text.contains(MEMBER));
    match may_have_it.then(|| Dialect::Chat.parse_request(&body)) {
        Some(Ok(mut request)) if request.get(MEMBER).is_some() => {
            remove(&mut request, MEMBER);
            json::to_vec(&request).into()
        }
        _ => body,
    }
}
