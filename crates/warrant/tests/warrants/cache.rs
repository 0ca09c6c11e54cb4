//! A chain seen before is judged as a new one would be.

use serde_json::json;
use wardsmith_warrant::*;

use crate::support::*;

#[test]
fn a_cached_chain_does_not_outlive_expiry_revocation_or_its_root() {
    let (chain, verifier, none) = (mint(open_tools(&["read"])), verifier(), json!({}));
    let at =
        |now| outcome(&verifier, &chain.present(&key(2), "read", &none, now).unwrap(), "read", &none, now).map(drop);
    assert_eq!((at(NOW), verifier.cached_chains()), (Ok(()), 1));
    assert_eq!(at(NOW + 300), Err(Code::Expired));

    verifier.set_trust(Trust::roots([key(9).public()]));
    assert_eq!(at(NOW), Err(Code::UntrustedRoot));
    verifier.set_trust(Trust::roots([key(9).public(), key(1).public()]));
    assert_eq!(at(NOW), Ok(()));

    verifier.set_revocations(RevocationList::sign(&key(9), [chain.leaf().id], 1, NOW), NOW).unwrap();
    assert_eq!(at(NOW), Err(Code::Revoked));
    verifier.set_trust(Trust::roots([key(1).public()]));
    assert_eq!(at(NOW), Err(Code::Revoked), "what a retired root revoked stays revoked");
}

#[test]
fn the_cache_is_bounded_and_only_holders_fill_it() {
    let (verifier, none) = (Verifier::with_cache_bytes(Trust::roots([key(1).public()]), 64 << 10), json!({}));
    let fresh = || present(&mint(open_tools(&["read"])), "read", &none);
    let copied = Presented::new(fresh().chain, fresh().proof);
    assert_eq!(
        (outcome(&verifier, &copied, "read", &none, NOW), verifier.cached_chains()),
        (Err(Code::ProofInvalid), 0)
    );
    for _ in 0..100 {
        assert!(outcome(&verifier, &fresh(), "read", &none, NOW).is_ok());
        assert!((1..=16).contains(&verifier.cached_chains()));
    }
}
