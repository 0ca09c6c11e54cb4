//! Bytes and text forms.

use data_encoding::HEXLOWER;
use serde_json::json;
use wardsmith_warrant::*;

use crate::support::*;

/// The bytes that Tenuo 0.3.3 gives for the same keys, id, times and terms.
#[test]
fn a_known_warrant_has_the_known_bytes_and_accepts_the_known_proof() {
    let id = WarrantId(std::array::from_fn(|index| index as u8));
    let draft = Draft { id: Some(id), ..Draft::new(pay(up_to(1200.5)), key(2).public(), 300) };
    let chain = Chain::mint(&key(1), draft, NOW).unwrap();
    let signature = "926a20980363c6d89b779ea0a7c82ff85926b8a020b27924a732fbc0a668a092\
                     70cfecc142070b839f6af3ec325719fb590ef9161c4c4bf8eb2876b46cd54b07";
    assert!(HEXLOWER.encode(&chain.to_bytes()).ends_with(signature));

    let proof = "ij/bcnblyWCUvA8F9KsnG9rJ1Jl53MnqUdZLCwWjDwsOB8iWNx8J3JjJJBZp3c5r3/79HeP26SMfVgE1rt6vDw==";
    let presented = Presented::new(chain.to_string(), proof);
    assert!(outcome(&verifier(), &presented, "pay", &json!({"amount": 99.5}), NOW).is_ok());
    assert_eq!(outcome(&verifier(), &presented, "pay", &json!({"amount": 99.25}), NOW), Err(Code::ProofInvalid));
}

#[test]
fn a_narrowed_chain_allows_less() {
    let child = narrow(&mint(pay(up_to(100.0))), pay(up_to(10.0))).unwrap();
    assert_eq!(call(&child, "pay", json!({"amount": 10})), Ok(()));
    assert_eq!(call(&child, "pay", json!({"amount": 11})), Err(Code::ConstraintViolation));
}
