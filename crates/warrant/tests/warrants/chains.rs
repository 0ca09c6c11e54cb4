//! Roots, links, time, proofs and the closed world.

use serde_json::json;
use wardsmith_warrant::*;

use crate::support::*;

#[test]
fn links_cannot_be_dropped_swapped_repeated_or_borrowed() {
    let chain = narrow(&narrow(&mint(pay(up_to(9.0))), pay(up_to(8.0))).unwrap(), pay(up_to(7.0))).unwrap();
    let (arguments, links) = (json!({"amount": 1}), [parts(&chain), parts(&mint(pay(up_to(9.0))))].concat());
    let judged = |order: &[usize]| {
        let text = stack(&order.iter().map(|index| links[*index].clone()).collect::<Vec<_>>());
        outcome(&verifier(), &Presented::new(text, present(&chain, "pay", &arguments).proof), "pay", &arguments, NOW)
            .map(drop)
    };
    assert_eq!(judged(&[0, 1, 2]), Ok(()));
    assert_eq!(judged(&[1, 2]), Err(Code::UntrustedRoot));
    assert_eq!(judged(&[0, 1]), Err(Code::ProofInvalid));
    for order in [&[0, 2][..], &[0, 2, 1], &[0, 1, 1, 2], &[3, 1, 2]] {
        assert_eq!(judged(order), Err(Code::ChainBroken), "{order:?}");
    }
}

#[test]
fn expiry_has_no_grace_and_a_child_ends_with_its_parent() {
    let long = Draft::new(open_tools(&["read"]), key(3).public(), 9000);
    let (chain, none) = (mint(open_tools(&["read"])).narrow(&key(2), long, NOW).unwrap(), json!({}));
    let at =
        |now| outcome(&verifier(), &chain.present(&key(3), "read", &none, now).unwrap(), "read", &none, now).map(drop);
    assert_eq!(
        [NOW - 31, NOW - 30, NOW + 299, NOW + 300].map(at),
        [Err(Code::NotYetValid), Ok(()), Ok(()), Err(Code::Expired)]
    );
}

#[test]
fn a_proof_is_for_one_holder_one_call_and_a_short_time() {
    let (chain, arguments) = (mint(open_tools(&["pay", "read"])), json!({"amount": 5}));
    let signed = present(&chain, "pay", &arguments);
    assert!(outcome(&verifier(), &signed, "pay", &json!({"amount": 5.0}), NOW + 89).is_ok());
    for (tool, arguments, now) in
        [("pay", &arguments, NOW + 90), ("read", &arguments, NOW), ("pay", &json!({"amount": "5"}), NOW)]
    {
        assert_eq!(outcome(&verifier(), &signed, tool, arguments, now), Err(Code::ProofInvalid));
    }
    assert_eq!(chain.present(&key(7), "pay", &arguments, NOW), Err(MintError::NotTheHolder));
}

#[test]
fn delegation_stops_at_its_depth() {
    let draft = Draft { delegations: Some(1), ..Draft::new(open_tools(&["read"]), key(2).public(), 300) };
    let child = narrow(&Chain::mint(&key(1), draft, NOW).unwrap(), open_tools(&["read"])).unwrap();
    assert_eq!(call(&child, "read", json!({})), Ok(()));
    assert!(matches!(narrow(&child, open_tools(&["read"])), Err(MintError::Refused(_))));
}

#[test]
fn an_issuer_warrant_issues_within_its_bounds_and_calls_nothing() {
    let bounds = Some(ArgumentSet::of([("amount", up_to(100.0))]));
    let authority = Authority::Issuer(Issuing { tools: vec!["pay".into()], bounds, max_issue_depth: None });
    let issuer = mint(Terms { authority, ..Terms::default() });
    assert_eq!(call(&issuer, "pay", json!({"amount": 1})), Err(Code::ToolNotAuthorized));
    assert_eq!(call(&narrow(&issuer, pay(up_to(10.0))).unwrap(), "pay", json!({"amount": 1})), Ok(()));
    assert_eq!(call(&forge(&issuer, pay(up_to(101.0))), "pay", json!({"amount": 1})), Err(Code::Widened));
    assert!(issuer.narrow(&key(2), Draft::new(pay(up_to(10.0)), key(2).public(), 60), NOW).is_err());
}

#[test]
fn a_verifier_may_demand_clearance() {
    let verifier = Verifier::new(Trust { clearances: [("pay".into(), 30)].into(), ..Trust::roots([key(1).public()]) });
    let with = |clearance| {
        let chain = mint(Terms { clearance, ..open_tools(&["pay"]) });
        outcome(&verifier, &present(&chain, "pay", &json!({})), "pay", &json!({}), NOW).map(drop)
    };
    assert_eq!(
        [None, Some(29), Some(30)].map(with),
        [Err(Code::InsufficientClearance), Err(Code::InsufficientClearance), Ok(())]
    );
}

#[test]
fn an_optional_argument_may_be_left_out_and_is_judged_when_given() {
    let named = ArgumentSet::of([("amount", up_to(5.0)), ("fee", up_to(1.0))]);
    let chain = mint(Terms::for_tools([("pay", ArgumentSet { optional: ["fee".into()].into(), ..named })]));
    for allowed in [json!({"amount": 1}), json!({"amount": 1, "fee": null}), json!({"amount": 1, "fee": 1})] {
        assert_eq!(call(&chain, "pay", allowed), Ok(()));
    }
    for refused in [json!({"fee": 1}), json!({"amount": 1, "fee": 2}), json!({"amount": 1, "bcc": 1})] {
        assert_eq!(call(&chain, "pay", refused), Err(Code::ConstraintViolation));
    }
}

#[test]
fn a_denial_quotes_no_value() {
    let (chain, arguments) = (mint(pay(Constraint::Exact("on-file".into()))), json!({"amount": "planted"}));
    let denial = verifier().check(&present(&chain, "pay", &arguments), "pay", &arguments, NOW).outcome().unwrap_err();
    assert_eq!(denial.to_string(), "`amount` must be the value that the warrant pins (constraint-violation)");
}

#[test]
fn costly_cel_is_refused_before_it_runs() {
    let items = value(json!((0..200).collect::<Vec<_>>()));
    let judged = |source: &str| Constraint::Cel(source.into()).matches(&items, NOW).map_err(|cause| cause.to_string());
    assert_eq!(judged("value.all(a, a >= 0)"), Ok(true));
    let costly = "value.all(a, value.all(b, value.all(c, value.all(d, a + b + c + d >= 0))))";
    assert!(judged(costly).unwrap_err().contains("too much work"));
}

#[test]
fn a_path_that_escapes_under_either_reading_of_a_backslash_is_outside() {
    let folder = Constraint::Subpath(Subpath::new("/data", true, true).unwrap());
    let judged = [r"/data\a", r"/data\..\etc", r"/data/a\b/../../x"].map(|path| folder.matches(&path.into(), NOW));
    assert_eq!(judged, [Ok(true), Ok(false), Ok(false)]);
}

#[test]
fn a_chain_taken_without_proof_still_binds_and_leaves_a_readable_receipt() {
    let (small, large) = (json!({"amount": 1}), json!({"amount": 9}));
    let bare = |terms| Presented::danger_without_proof(mint(terms).to_string());
    let verdict = verifier().check(&bare(pay(up_to(5.0))), "pay", &small, NOW);
    assert!(verdict.outcome().is_ok());
    assert!(Receipt::sign(&key(5), ReceiptFields::of(&verdict)).to_string().parse::<Receipt>().is_ok());
    assert_eq!(outcome(&verifier(), &bare(pay(up_to(5.0))), "pay", &large, NOW), Err(Code::ConstraintViolation));
    let single_use = bare(Terms { single_use: true, ..pay(up_to(5.0)) });
    for refused in [single_use, Presented::new(bare(pay(up_to(5.0))).chain, "")] {
        assert_eq!(outcome(&verifier(), &refused, "pay", &small, NOW), Err(Code::ProofInvalid));
    }
}

#[test]
fn a_proof_is_good_for_two_windows_on_either_side_of_its_own() {
    let (chain, none) = (mint(open_tools(&["read"])), json!({}));
    let signed = chain.present(&key(2), "read", &none, NOW + 97).unwrap();
    let good =
        [29, 30, 67, 97, 127, 179, 180].map(|late| outcome(&verifier(), &signed, "read", &none, NOW + late).is_ok());
    assert_eq!(good, [false, true, true, true, true, true, false]);
}

#[test]
fn a_used_proof_is_remembered_for_as_long_as_it_is_good() {
    let (chain, none) = (mint(Terms { single_use: true, ..open_tools(&["read"]) }), json!({}));
    let spend = outcome(&verifier(), &present(&chain, "read", &none), "read", &none, NOW).unwrap();
    // Three windows, and five minutes for a clock that is behind.
    assert_eq!(spend.once[0].expires_at, NOW + 90 + 300);
}

#[test]
fn a_verifier_may_make_every_proof_single_use() {
    let (signed, none) = (present(&mint(open_tools(&["read"])), "read", &json!({})), json!({}));
    let twice = |single_use| {
        let (verifier, ledger) =
            (Verifier::new(Trust { single_use, ..Trust::roots([key(1).public()]) }), Ledger::default());
        [(); 2].map(|()| ledger.spend(&outcome(&verifier, &signed, "read", &none, NOW).unwrap(), NOW).is_ok())
    };
    assert_eq!([false, true].map(twice), [[true, true], [true, false]]);
}
