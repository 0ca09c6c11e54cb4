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

/// Makes a call under each chain in turn, and gives the number that are remembered after each.
fn counts<'a>(verifier: &Verifier, chains: impl IntoIterator<Item = &'a Chain>) -> Vec<usize> {
    let count = |chain| {
        assert!(outcome(verifier, &present(chain, "read", &json!({})), "read", &json!({}), NOW).is_ok());
        verifier.cached_chains()
    };
    chains.into_iter().map(count).collect()
}

fn small() -> Verifier {
    Verifier::with_cache_bytes(Trust::roots([key(1).public()]), 64 << 10)
}

#[test]
fn a_full_cache_drops_its_older_half_and_holds_no_chain_twice() {
    let chains = [(); 20].map(|()| mint(open_tools(&["read"])));
    assert!(chains[0] == chains[0].clone() && chains[0] != chains[1]);
    let twice_each = |verifier: &Verifier, chains: &[Chain]| -> Vec<usize> {
        chains.iter().map(|chain| counts(verifier, [chain; 2])[1]).collect()
    };
    let seen = twice_each(&small(), &chains);
    let most = *seen.iter().max().unwrap();
    assert!((8..=16).contains(&most), "{seen:?}");
    assert_eq!(seen[..=most], (1..=most).chain([most / 2 + 1]).collect::<Vec<_>>());

    let verifier = small();
    twice_each(&verifier, &chains[..most - 1]);
    assert_eq!(counts(&verifier, [&chains[0]; 20]), [most - 1; 20]);
}

#[test]
fn a_chain_that_is_large_in_any_way_is_not_kept_in_a_small_cache() {
    let names = || (0..40).map(|number| format!("t{number}")).chain(["read".into()]);
    let beside = |set| Terms::for_tools([("read", ArgumentSet::default()), ("pay", set)]);
    for large in [
        Terms::for_tools(names().map(|name| (name, ArgumentSet::default()))),
        Terms { gates: names().take(40).map(|name| (name, Gate::default())).collect(), ..open_tools(&["*"]) },
        Terms { budgets: vec![Budget::calls(["read"], 1); 32], ..open_tools(&["read"]) },
        Terms { extensions: [("label".into(), vec![200; 8000])].into(), ..open_tools(&["read"]) },
        beside(ArgumentSet::of([("a", Constraint::Any(vec![Constraint::Regex("a".into()); 10]))])),
    ] {
        let chain = mint(large);
        assert_eq!([small(), verifier()].map(|verifier| counts(&verifier, [&chain; 2])), [[0; 2], [1; 2]]);
    }
}
