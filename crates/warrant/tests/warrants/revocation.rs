//! Revocation lists and requests.

use serde_json::json;
use wardsmith_warrant::*;

use crate::support::*;

#[test]
fn revoking_a_link_denies_its_descendants_and_no_other_chain() {
    let (root, verifier) = (mint(open_tools(&["read"])), verifier());
    let child = || narrow(&root, open_tools(&["read"])).unwrap();
    let (revoked, sibling) = (child(), child());
    let grandchild = narrow(&revoked, open_tools(&["read"])).unwrap();
    let list = RevocationList::sign(&key(1), [revoked.leaf().id], 1, NOW);
    verifier.set_revocations(list.to_string().parse().unwrap(), NOW).unwrap();
    let codes =
        [root, sibling, revoked, grandchild].map(|chain| verifier.verify(chain, NOW).err().map(|denial| denial.code));
    assert_eq!(codes, [None, None, Some(Code::Revoked), Some(Code::Revoked)]);
}

#[test]
fn a_list_cannot_be_rolled_back_forked_forged_or_dated_ahead() {
    let (verifier, id) = (verifier(), WarrantId([1; 16]));
    let install = |seed, ids: &[WarrantId], version, time| {
        verifier.set_revocations(RevocationList::sign(&key(seed), ids.to_vec(), version, time), NOW)
    };
    assert_eq!(install(1, &[id], 2, NOW), Ok(()));
    assert_eq!(install(1, &[], 1, NOW), Err(RevocationError::Older { offered: 1, installed: 2 }));
    assert_eq!(install(1, &[], 2, NOW), Err(RevocationError::Forked));
    assert_eq!(install(2, &[], 3, NOW), Err(RevocationError::Untrusted));
    assert_eq!(install(1, &[], 3, NOW + 31), Err(RevocationError::Early));
    assert_eq!(install(1, &[], 3, NOW), Ok(()));
}

#[test]
fn a_missing_or_stale_list_fails_closed() {
    let verifier = Verifier::new(Trust { max_list_age: Some(10), ..Trust::roots([key(1).public()]) });
    let presented = present(&mint(open_tools(&["read"])), "read", &json!({}));
    let at = |now| outcome(&verifier, &presented, "read", &json!({}), now).map(drop);
    assert_eq!(at(NOW), Err(Code::RevocationListStale));
    verifier.set_revocations(RevocationList::sign(&key(1), [], 1, NOW), NOW).unwrap();
    assert_eq!([NOW + 10, NOW + 11].map(at), [Ok(()), Err(Code::RevocationListStale)]);
    verifier.set_revocations(RevocationList::sign(&key(1), [], 1, NOW + 11), NOW + 11).unwrap();
    assert_eq!(at(NOW + 11), Ok(()));
}

#[test]
fn a_request_must_be_recent_and_from_someone_entitled() {
    let chain = mint(open_tools(&["read"]));
    let asked = |seed, time| {
        let request = RevocationRequest::sign(&key(seed), chain.leaf().id, "done", time).to_string();
        request.parse::<RevocationRequest>().unwrap().check(chain.leaf(), &[], NOW)
    };
    assert_eq!([asked(1, NOW), asked(2, NOW - 300)], [Ok(()), Ok(())]);
    assert_eq!([asked(3, NOW), asked(2, NOW - 301)], [Err(RevocationError::NotEntitled), Err(RevocationError::Stale)]);
}

#[test]
fn each_root_keeps_a_list_of_its_own() {
    let verifier = Verifier::new(Trust::roots([key(1).public(), key(9).public()]));
    let chains = [(); 3].map(|()| mint(open_tools(&["read"])));
    let install = |seed, index: usize, version| {
        let list = RevocationList::sign(&key(seed), [chains[index].leaf().id], version, NOW + 30);
        verifier.set_revocations(list, NOW).unwrap();
        chains.clone().map(|chain| verifier.verify(chain, NOW).is_err())
    };
    assert_eq!(install(1, 0, 5), [true, false, false]);
    assert_eq!(install(9, 1, 1), [true, true, false]);
    assert_eq!(install(9, 2, 2), [true, false, true]);
}
