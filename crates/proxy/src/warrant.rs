//! The warrant that a request comes under, and the proof that its sender holds it.

use axum::http::request::Parts;
use wardsmith_checkpoint::Caller;
use wardsmith_warrant::{HEADERS, Presented, REQUEST_HEADERS, Request, SERIAL_HEADER};

use crate::headers::only;
use crate::rejection::Rejection;
use crate::{Proxy, mandate};

/// What the reply's calls are judged under. `body` is as it came, since that is what was signed.
///
/// Without the proof, anyone who has seen a chain could cut its last links off and use the wider ones.
pub(super) fn admit(proxy: &Proxy, caller: &Caller, head: &Parts, body: &[u8]) -> Result<Option<Presented>, Rejection> {
    let [chain, proof, approvals] = REQUEST_HEADERS;
    let (proof, approvals) = (only(&head.headers, &[proof])?, only(&head.headers, &[approvals, HEADERS[2]])?);
    let Some(chain) = only(&head.headers, &[chain, HEADERS[0]])? else {
        let is_orphan = proof.or(approvals).is_some();
        return if is_orphan {
            Err(Rejection::malformed("a proof or approval came with no warrant"))
        } else {
            Ok(None)
        };
    };
    let approved = |presented: Presented| match approvals {
        Some(header) => presented.with_approvals_header(header).map_err(Rejection::malformed),
        None => Ok(presented),
    };
    if proof.is_none() && proxy.danger_warrant_without_proof {
        return approved(Presented::danger_without_proof(chain)).map(Some);
    }
    let mandates = head.headers.get_all(mandate::HEADER).iter().map(|value| value.as_bytes());
    let request = Request { path: head.uri.path(), body, mandate: &mandates.collect::<Vec<_>>().join(&b", "[..]) };
    let mut presented = approved(Presented::new(chain, proof.unwrap_or_default()))?;
    presented.serial = only(&head.headers, &[SERIAL_HEADER])?.map(str::to_owned);
    match proxy.checkpoint.admit(caller, &presented, request) {
        Ok(admitted) => Ok(Some(admitted)),
        Err(refusal) if proof.is_none() => Err(Rejection::of_request(
            &refusal,
            "a warrant needs its holder's proof in `X-Wardsmith-Proof`; \
             sign the request with a client from the Python or TypeScript package, or `wardsmith warrant prove`",
        )),
        Err(refusal) => Err(Rejection::of_request(&refusal, &refusal.reason)),
    }
}
