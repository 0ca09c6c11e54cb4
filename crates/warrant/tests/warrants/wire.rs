//! Bytes and text forms.

use aws_lc_rs::signature::Ed25519KeyPair;
use data_encoding::{BASE64, BASE64URL_NOPAD, HEXLOWER};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;
use wardsmith_warrant::*;

use crate::slow;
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

/// The y coordinates that have no x were worked out from the curve's equation, by modular division.
#[test]
fn a_key_that_is_no_point_on_the_curve_is_refused_where_it_is_written() {
    let refused = |sign: &str| -> Vec<u8> {
        (2..24).filter(|y| format!("{y:02x}{}{sign}", "00".repeat(30)).parse::<PublicKey>().is_err()).collect()
    };
    assert_eq!(refused("00"), [2, 7, 8, 11, 12, 13, 17, 20, 22]);
    assert_eq!(refused("80"), refused("00"));
    for public in (0..32).map(|seed| key(seed).public()) {
        assert_eq!(public.to_string().parse::<PublicKey>().unwrap(), public);
    }
}

/// One of every constraint, and every extension.
fn rich() -> Terms {
    let gate = Gate { arguments: Some([("a".into(), Trigger::When(up_to(1.0)))].into()), message: Some("Why?".into()) };
    let nested = Constraint::All(vec![Constraint::Not(Box::new(Constraint::Any(slow::leaves())))]);
    let set = ArgumentSet { optional: ["a".into()].into(), ..ArgumentSet::of([("a", nested)]) };
    Terms {
        gates: [("act".into(), gate)].into(),
        approvers: vec![key(8).public()],
        budgets: vec![Budget { each: Some("b".into()), period: Some(60), ..Budget::sum(["act"], "a", 5.into()) }],
        extensions: [("tenuo.session_id".into(), b"s1".into())].into(),
        clearance: Some(30),
        single_use: true,
        strict: true,
        ..Terms::for_tools([("act", set), ("ping", ArgumentSet::default())])
    }
}

#[test]
fn every_term_survives_every_text_form() {
    let chain = mint(rich());
    let lone = BASE64URL_NOPAD.encode(&chain.to_bytes()[1..]);
    let block = format!("-----BEGIN TENUO WARRANT-----\n{lone}\n-----END TENUO WARRANT-----");
    for text in [chain.to_string(), format!(" {chain}\r\n"), chain.to_pem().replace('\n', "\r\n"), lone, block] {
        assert_eq!(text.parse::<Chain>().unwrap().leaf().terms, rich());
    }
}

#[test]
fn an_empty_text_is_said_to_hold_no_warrant() {
    assert_eq!("\n".parse::<Chain>().unwrap_err().to_string(), "the chain has no warrant");
}

#[test]
fn a_newer_version_or_an_unknown_restriction_of_ours_is_refused_by_name() {
    let chain = mint(rich());
    let reason = |old: &[u8], new: &[u8]| resigned(&chain, old, new).parse::<Chain>().unwrap_err().to_string();
    assert!(reason(b"\x00\x01\x01\x50", b"\x00\x02\x01\x50").starts_with("warrant version 2 is not supported"));
    assert!(
        reason(b"single_use\x83\x18\x82\x01", b"single_use\x83\x18\x82\x02")
            .starts_with("wardsmith.single_use version 2")
    );
    assert!(reason(b"wardsmith.budgets", b"wardsmith.futures").contains("`wardsmith.futures` is not known"));
}

#[test]
fn what_is_oversized_is_a_denial_that_names_the_limit() {
    let honest = present(&mint(open_tools(&["ping"])), "ping", &json!({}));
    let deep = (0..9).fold(json!(0), |inner, _| json!([inner]));
    for (presented, arguments) in [
        (Presented::new("A".repeat(2 * limits::CHAIN_BYTES + 4), &honest.proof), json!({})),
        (Presented::new(&honest.chain, "A".repeat(limits::PROOF_TEXT + 4)), json!({})),
        (honest.clone(), json!({"a": "x".repeat(limits::ARGUMENT_TEXT_BYTES)})),
        (honest.clone(), json!({"a": vec![0; limits::ARGUMENT_ITEMS + 1]})),
        (honest.clone(), json!({"a": deep})),
    ] {
        let denial = verifier().check(&presented, "ping", &arguments, NOW).outcome().unwrap_err();
        assert!(denial.code == Code::Malformed && denial.reason.contains("over the limit of"), "{denial}");
    }
}

#[test]
fn a_presentation_travels_in_mcp_and_in_headers() {
    let (chain, arguments) = (mint(pay(up_to(5.0))), json!({"amount": 1}));
    let (sent, other) = (present(&chain, "pay", &arguments), present(&chain, "pay", &arguments));
    let params = |copy: &Presented| json!({"_meta": {"tenuo": sent.to_meta()}, "arguments": {"amount": 1, "_tenuo": copy.to_meta()}});
    let mut agreeing = params(&sent);
    assert_eq!(Presented::take_from_mcp(&mut agreeing), Ok(Some(sent.clone())));
    assert_eq!(agreeing, json!({"_meta": {}, "arguments": arguments}));
    assert!(Presented::take_from_mcp(&mut params(&other)).is_err());

    let headers = sent.to_headers();
    let pairs = || headers.iter().map(|(name, value)| (*name, value.as_bytes()));
    assert!(outcome(&verifier(), &Presented::from_headers(pairs()).unwrap().unwrap(), "pay", &arguments, NOW).is_ok());
    assert!(Presented::from_headers(pairs().chain(pairs())).is_err());
    assert!(Presented::from_headers(pairs().take(1)).is_err());
}

#[test]
fn keys_under_which_anyone_can_sign_are_refused() {
    let identity = format!("01{}", "00".repeat(31));
    for weak in [identity, "00".repeat(32), format!("ec{}7f", "ff".repeat(30))] {
        assert!(weak.parse::<PublicKey>().is_err());
    }
    assert_eq!(key(1).public().to_string().parse(), Ok(key(1).public()));
}

fn damage() -> impl Strategy<Value = Vec<(Index, u8)>> {
    proptest::collection::vec(any::<(Index, u8)>(), 1..4)
}

fn damaged(bytes: &[u8], damage: &[(Index, u8)]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    damage.iter().for_each(|(index, byte)| *index.get_mut(&mut bytes) = *byte);
    bytes
}

#[test]
fn a_damaged_chain_is_denied_and_one_that_is_signed_as_well_does_not_panic() {
    let (chain, arguments) = (mint(rich()), json!({"a": "ab"}));
    let (honest, payload, verifier) = (present(&chain, "ping", &arguments), parts(&chain).remove(0).0, verifier());
    let (on_act, bytes) = (present(&chain, "act", &arguments), chain.to_bytes());
    assert!(outcome(&verifier, &honest, "ping", &arguments, NOW).is_ok());
    proptest!(seeded(600), |(damage in damage())| {
        let text = BASE64.encode(&damaged(&bytes, &damage));
        let allowed = outcome(&verifier, &Presented::new(&text, &honest.proof), "ping", &arguments, NOW).is_ok();
        prop_assert_eq!(allowed, text == honest.chain);
        let signed = Presented::new(resigned(&chain, &payload, &damaged(&payload, &damage)), &on_act.proof);
        let _ = outcome(&verifier, &signed, "act", &arguments, NOW);
    });
}

#[test]
fn a_link_and_a_chains_text_may_reach_their_limits_and_not_pass_them() {
    let of_size = |length: usize| {
        let terms = pay(Constraint::Exact("x".repeat(length).as_str().into()));
        Chain::mint(&key(1), Draft::new(terms, key(2).public(), 300), NOW).map(|chain| chain.to_bytes().len() - 1)
    };
    let longest = 1000 + limits::LINK_BYTES - of_size(1000).unwrap();
    assert_eq!([longest, longest + 1].map(|length| of_size(length).ok()), [Some(limits::LINK_BYTES), None]);

    let text = mint(pay(up_to(1.0))).to_string();
    let reads = |length: usize| (" ".repeat(length - text.len()) + &text).parse::<Chain>().is_ok();
    assert_eq!([2 * limits::CHAIN_BYTES, 2 * limits::CHAIN_BYTES + 1].map(reads), [true, false]);
}

#[test]
fn a_chain_has_one_spelling_in_bytes_and_one_kind_of_label() {
    let chain = mint(pay(up_to(1.0)));
    assert_eq!(Chain::from_bytes(&chain.to_bytes()).as_ref(), Ok(&chain));
    assert!(Chain::from_bytes(&[b"\x98\x01", &chain.to_bytes()[1..]].concat()).is_err());
    assert!(chain.to_pem().replace("WARRANT CHAIN", "APPROVAL").parse::<Chain>().is_err());
}

#[test]
fn a_whole_number_signed_as_a_float_is_accepted_only_over_http() {
    let (chain, arguments) = (mint(pay(up_to(9.0))), json!({"amount": 5.0}));
    let id = HEXLOWER.encode(&chain.leaf().id.0);
    let challenge = minicbor::to_vec((id, "pay", [("amount", 0)], NOW)).unwrap();
    let at = challenge.len() - 6;
    let message = [b"tenuo-warrant-v1tenuo-pop-v1", &challenge[..at], b"\xf9\x45\x00", &challenge[at + 1..]].concat();
    let proof = Ed25519KeyPair::from_seed_unchecked(&[2; 32]).unwrap().sign(&message);
    let direct = Presented::new(chain.to_string(), BASE64.encode(proof.as_ref()));
    let headers = direct.to_headers();
    let by_http = Presented::from_headers(headers.iter().map(|(name, value)| (*name, value.as_bytes())));
    let by_http = by_http.unwrap().unwrap();
    assert!(outcome(&verifier(), &by_http, "pay", &arguments, NOW).is_ok());
    assert_eq!(outcome(&verifier(), &by_http, "pay", &json!({"amount": 6.0}), NOW), Err(Code::ProofInvalid));
    assert_eq!(outcome(&verifier(), &direct, "pay", &arguments, NOW), Err(Code::ProofInvalid));
}
