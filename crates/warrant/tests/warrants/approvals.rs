//! Gates, and the approvals that open them.

use serde_json::{Value as Json, json};
use wardsmith_warrant::*;

use crate::support::*;

/// Payments over 100 need two of keys 7, 8 and 9.
fn gated() -> Terms {
    let gate = Gate { arguments: Some([("amount".into(), Trigger::Unless(up_to(100.0)))].into()), message: None };
    let approvers = [7, 8, 9].map(|seed| key(seed).public()).into();
    Terms { gates: [("pay".into(), gate)].into(), approvers, min_approvals: Some(2), ..pay(up_to(1000.0)) }
}

fn approval(chain: &Chain, seed: u8, arguments: &Json, expires_at: u64) -> Approval {
    let request_hash = chain.request_hash("pay", arguments).unwrap();
    let terms = ApprovalTerms { request_hash, external_id: "controller".into(), approved_at: NOW - 60, expires_at };
    Approval::sign(&key(seed), terms).unwrap()
}

fn judged(chain: &Chain, arguments: &Json, approvals: &[&Approval]) -> Result<Spend, Code> {
    let presented =
        approvals.iter().fold(present(chain, "pay", arguments), |presented, one| presented.with_approval(one));
    outcome(&verifier(), &presented, "pay", arguments, NOW)
}

#[test]
fn only_current_approvals_of_this_call_by_distinct_listed_keys_count() {
    let (chain, large) = (mint(gated()), json!({"amount": 500}));
    let by = |seed| approval(&chain, seed, &large, NOW + 60);
    assert!(judged(&chain, &json!({"amount": 100}), &[]).is_ok());
    assert!(judged(&chain, &large, &[&by(7), &by(9)]).is_ok());
    let of_another_call = approval(&chain, 8, &json!({"amount": 501}), NOW + 60);
    let under_another_warrant = approval(&mint(gated()), 8, &large, NOW + 60);
    for second in [by(7), by(6), of_another_call, under_another_warrant, approval(&chain, 8, &large, NOW)] {
        assert_eq!(judged(&chain, &large, &[&by(7), &second]), Err(Code::ApprovalRequired));
    }
}

#[test]
fn the_denial_says_what_to_sign() {
    let (chain, large) = (mint(gated()), json!({"amount": 500}));
    let denial = verifier().check(&present(&chain, "pay", &large), "pay", &large, NOW).outcome().unwrap_err();
    assert_eq!(
        denial.wanted,
        Some(Wanted {
            request_hash: chain.request_hash("pay", &large).unwrap(),
            got: 0,
            need: 2,
            approvers: chain.leaf().terms.approvers.clone()
        })
    );
    assert_eq!((denial.to_json_rpc_error()["code"].clone(), denial.http_status()), (json!(-32002), 409));
}

#[test]
fn a_child_inherits_gates_and_cannot_shed_them() {
    let (root, large) = (mint(gated()), json!({"amount": 500}));
    assert_eq!(judged(&narrow(&root, pay(up_to(900.0))).unwrap(), &large, &[]), Err(Code::ApprovalRequired));
    assert_eq!(judged(&forge(&root, pay(up_to(900.0))), &large, &[]), Err(Code::Widened));
}

#[test]
fn a_single_use_approval_does_not_work_with_a_second_proof() {
    let (chain, large, ledger) =
        (mint(Terms { single_use: true, ..gated() }), json!({"amount": 500}), Ledger::default());
    let by = |seed| approval(&chain, seed, &large, NOW + 60);
    let used =
        |approvals: &[&Approval]| ledger.spend(&judged(&chain, &large, approvals)?, NOW).map_err(|denial| denial.code);
    let (first, second) = (by(7), by(8));
    assert_eq!(used(&[&first, &second]), Ok(()));
    assert_eq!(used(&[&first, &by(9)]), Err(Code::Replayed));
    assert_eq!(used(&[&by(7), &by(8)]), Ok(()));
}

#[test]
fn a_flood_of_approvals_is_refused_unread() {
    let (chain, large) = (mint(gated()), json!({"amount": 500}));
    let approvals = [7, 8, 7, 7, 7, 7, 7].map(|seed| approval(&chain, seed, &large, NOW + 60));
    let offering = |count: usize| judged(&chain, &large, &approvals.each_ref()[..count]).map(drop);
    assert_eq!([6, 7].map(offering), [Ok(()), Err(Code::ApprovalRequired)]);
}

#[test]
fn approvals_that_come_with_a_request_count_for_their_own_call_alone() {
    let (chain, large) = (mint(gated()), json!({"amount": 500}));
    let approved = [7, 9].iter().fold(Presented::danger_already_proved(chain.to_string()), |presented, seed| {
        presented.with_approval(&approval(&chain, *seed, &large, NOW + 60))
    });
    let judged = |amount: u32| outcome(&verifier(), &approved, "pay", &json!({"amount": amount}), NOW).map(|_| ());
    assert_eq!([500, 501].map(judged), [Ok(()), Err(Code::ApprovalRequired)]);
}
