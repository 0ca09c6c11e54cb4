//! What a link must keep of its parent, one field at a time. Every link here is well signed.

use serde_json::json;
use wardsmith_warrant::*;

use crate::support::*;

fn verified(text: &str, roots: &[u8]) -> Result<(), Denial> {
    let roots: Vec<_> = roots.iter().map(|seed| key(*seed).public()).collect();
    text.parse::<Chain>().unwrap().verify(&roots).map(drop)
}

/// A payload's three fields for its times and `max_depth`.
fn bounds(issued_at: u64, expires_at: u64, max_depth: u8) -> Vec<u8> {
    let mut e = minicbor::Encoder::new(Vec::new());
    for number in [6, issued_at, 7, expires_at, 8, max_depth.into()] {
        e.u64(number).unwrap();
    }
    e.into_writer()
}

fn issuing(tools: &[&str], max: f64) -> Terms {
    let (tools, bounds) = (tools.iter().map(|&tool| tool.into()).collect(), ArgumentSet::of([("amount", up_to(max))]));
    Terms {
        authority: Authority::Issuer(Issuing { tools, bounds: Some(bounds), max_issue_depth: None }),
        ..Terms::default()
    }
}

#[test]
fn a_child_keeps_to_its_parents_times_and_depth() {
    let (chain, end) = (narrow(&mint(pay(up_to(9.0))), pay(up_to(8.0))).unwrap(), NOW + 300);
    let with = |new: Vec<u8>| verified(&resigned(&chain, &bounds(NOW, end, limits::DEPTH), &new), &[1]);
    assert_eq!(with(bounds(NOW + 1, end - 1, 1)), Ok(()));
    for (new, reason) in [
        (bounds(NOW - 1, end, 1), "link 2 is issued before its parent"),
        (bounds(NOW, end + 1, 1), "link 2 outlives its parent"),
        (bounds(NOW, end, 0), "link 2 is delegated deeper than max_depth allows"),
        (bounds(NOW, end, limits::DEPTH + 1), "link 2 raises max_depth"),
    ] {
        assert_eq!(with(new).unwrap_err().reason, reason);
    }
    let as_shallow = verified(&resigned(&chain, b"\x12\x01", b"\x12\x00"), &[1]);
    assert_eq!(as_shallow.unwrap_err().reason, "link 2 is not one deeper than its parent");
    let with_the_same_id = verified(&resigned(&chain, &chain.leaf().id.0, &chain.root().id.0), &[1]);
    assert_eq!(with_the_same_id.unwrap_err().reason, "link 2 repeats an earlier link's id");
}

#[test]
fn only_a_parents_holder_adds_a_link() {
    let root = |holder| Chain::mint(&key(1), Draft::new(pay(up_to(9.0)), key(holder).public(), 300), NOW).unwrap();
    let judged = |holder| verified(&forge(&root(holder), pay(up_to(8.0))).to_string(), &[1]).map_err(|d| d.reason);
    assert_eq!([2, 9].map(judged), [Ok(()), Err("link 2 is not issued by its parent's holder".into())]);
}

#[test]
fn a_chain_of_several_links_starts_at_a_root() {
    let root = mint(pay(up_to(9.0)));
    let extended = |text: String| narrow(&text.parse().unwrap(), pay(up_to(8.0))).unwrap().to_string();
    let deep = resigned(&root, b"\x12\x00", b"\x12\x01");
    let payload = parts(&root).remove(0).0;
    let (header, fields, depth) = ([payload[0] + 1], &payload[1..payload.len() - 2], b"\x12\x00");
    let with_a_parent = resigned(&root, &payload, &[&header, fields, b"\x09\x98\x20", &[0; 32], depth].concat());
    assert_eq!(verified(&extended(root.to_string()), &[1]), Ok(()));
    for first in [deep, with_a_parent] {
        assert_eq!(verified(&first, &[1]), Ok(()), "a lone link needs only a trusted signer");
        assert_eq!(verified(&extended(first), &[1]).unwrap_err().reason, "the first link is not a root");
    }
}

#[test]
fn an_issuer_appoints_only_narrower_issuers_and_a_caller_appoints_none() {
    let root = mint(issuing(&["pay", "read"], 100.0));
    let appointed = narrow(&root, issuing(&["pay"], 50.0)).unwrap();
    assert_eq!(call(&narrow(&appointed, pay(up_to(9.0))).unwrap(), "pay", json!({"amount": 1})), Ok(()));
    for wider in [issuing(&["pay"], 101.0), issuing(&["pay", "erase"], 50.0), issuing(&["*"], 50.0)] {
        assert!(matches!(narrow(&root, wider), Err(MintError::Refused(_))));
    }
    assert!(matches!(narrow(&mint(pay(up_to(100.0))), issuing(&["pay"], 50.0)), Err(MintError::Refused(_))));
}

#[test]
fn an_issuer_issues_neither_to_itself_nor_to_its_own_issuer() {
    let root = mint(issuing(&["pay"], 100.0));
    let issues_to = |seed| root.narrow(&key(2), Draft::new(pay(up_to(9.0)), key(seed).public(), 60), NOW).is_ok();
    assert_eq!([1, 2, 3].map(issues_to), [false, false, true]);
}

#[test]
fn a_child_adds_an_approver_only_by_needing_one_more_approval() {
    let gated = |seeds: &[u8], min_approvals| Terms {
        gates: [("pay".into(), Gate::default())].into(),
        approvers: seeds.iter().map(|seed| key(*seed).public()).collect(),
        min_approvals,
        ..pay(up_to(9.0))
    };
    let admits = |parent, child| verified(&forge(&mint(parent), child).to_string(), &[1]).is_ok();
    for (seeds, needed, expected) in [
        (&[6, 7, 8][..], 2, true),
        (&[6, 7, 8], 3, true),
        (&[6, 7, 8, 9], 3, true),
        (&[6, 7, 8], 1, false),
        (&[6, 7, 8, 9], 2, false),
        (&[6, 7], 2, false),
    ] {
        assert_eq!(admits(gated(&[6, 7, 8], Some(2)), gated(seeds, Some(needed))), expected, "{needed} of {seeds:?}");
    }
    // A gate that nobody may open stays shut.
    assert_eq!([&[][..], &[9]].map(|seeds| admits(gated(&[], None), gated(seeds, None))), [true, false]);
}
