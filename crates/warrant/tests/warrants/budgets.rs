//! Budgets and single use.

use std::sync::Barrier;

use serde_json::{Value as Json, json};
use wardsmith_warrant::*;

use crate::support::*;

const SPENT: Result<(), Code> = Err(Code::BudgetExceeded);

fn with(budgets: impl Into<Vec<Budget>>) -> Terms {
    Terms { budgets: budgets.into(), ..open_tools(&["pay", "read"]) }
}

fn sum(limit: &str) -> Budget {
    Budget::sum(["pay"], "amount", limit.parse().unwrap())
}

/// Pays each in turn, from one fresh ledger.
fn payments<const N: usize>(chain: &Chain, name: &str, values: [Json; N]) -> [Result<(), Code>; N] {
    let ledger = Ledger::default();
    values.map(|value| spend(&ledger, chain, "pay", json!({name: value})))
}

#[test]
fn of_a_thousand_concurrent_payments_exactly_one_goes_through() {
    let (chain, arguments) = (mint(with([Budget::calls(["pay"], 1)])), json!({"amount": 1200}));
    let (verifier, ledger, start) = (verifier(), Ledger::default(), Barrier::new(1000));
    let pay = || {
        let spend = outcome(&verifier, &present(&chain, "pay", &arguments), "pay", &arguments, NOW);
        start.wait();
        ledger.spend(&spend?, NOW).map_err(|denial| denial.code)
    };
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..1000).map(|_| scope.spawn(pay)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let count = |wanted| outcomes.iter().filter(|outcome| **outcome == wanted).count();
    assert_eq!((count(Ok(())), count(SPENT)), (1, 999));
}

#[test]
fn sums_are_exact_decimals() {
    let amounts = [json!(0.1), json!("0.2"), json!(1e-12), json!(0)];
    assert_eq!(payments(&mint(with([sum("0.3")])), "amount", amounts), [Ok(()), Ok(()), SPENT, Ok(())]);
}

#[test]
fn a_negative_amount_gives_nothing_back_and_an_unreadable_one_is_refused() {
    let amounts = [json!(10), json!(-10), json!(1), json!("ten"), json!(null), json!([0]), json!(1e300)];
    assert_eq!(
        payments(&mint(with([sum("10")])), "amount", amounts),
        [Ok(()), Ok(()), SPENT, SPENT, SPENT, SPENT, SPENT]
    );
}

#[test]
fn each_key_has_one_counter_however_it_is_spelled() {
    let chain = mint(with([Budget { each: Some("invoice".into()), ..Budget::calls(["pay"], 1) }]));
    let invoices = [json!(17), json!("017"), json!("17.0"), json!(18), json!("inv-a"), json!(" INV-A")];
    assert_eq!(payments(&chain, "invoice", invoices), [Ok(()), SPENT, SPENT, Ok(()), Ok(()), SPENT]);
}

#[test]
fn delegating_gains_nothing() {
    let (root, ledger) = (mint(with([sum("100")])), Ledger::default());
    let (silent, generous) = (narrow(&root, with([])).unwrap(), narrow(&root, with([sum("1000")])).unwrap());
    assert_eq!(spend(&ledger, &silent, "pay", json!({"amount": 60})), Ok(()));
    assert_eq!(spend(&ledger, &generous, "pay", json!({"amount": 60})), SPENT);
    assert_eq!(spend(&ledger, &root, "pay", json!({"amount": 40})), Ok(()));
    assert_eq!(spend(&ledger, &silent, "pay", json!({"amount": 1})), SPENT);
    assert_eq!(spend(&ledger, &silent, "read", json!({})), Ok(()));
}

#[test]
fn a_call_that_one_budget_refuses_spends_from_no_other() {
    let chain = mint(with([Budget::calls(["pay"], 1), sum("10")]));
    assert_eq!(payments(&chain, "amount", [json!(11), json!(1), json!(1)]), [SPENT, Ok(()), SPENT]);
}

#[test]
fn a_shared_budget_outlives_its_warrant_and_a_delegate_cannot_drain_it() {
    let shared = || with([Budget { shared: Some("invoice 17".into()), ..Budget::calls(["pay"], 1) }]);
    let (ledger, stranger) = (Ledger::default(), narrow(&mint(with([])), shared()).unwrap());
    assert_eq!(spend(&ledger, &stranger, "pay", json!({})), Ok(()));
    assert_eq!(spend(&ledger, &mint(shared()), "pay", json!({})), Ok(()));
    assert_eq!(spend(&ledger, &mint(shared()), "pay", json!({})), SPENT);
}

#[test]
fn a_periodic_budget_starts_afresh() {
    let chain = mint(with([Budget { period: Some(60), ..Budget::calls(["pay"], 1) }]));
    let (ledger, none) = (Ledger::default(), json!({}));
    let at = |now| {
        ledger.spend(&outcome(&verifier(), &present(&chain, "pay", &none), "pay", &none, now).unwrap(), now).is_ok()
    };
    assert_eq!([NOW, NOW + 59, NOW + 60].map(at), [true, false, true]);
}

#[test]
fn a_serial_cannot_be_stripped_changed_or_moved() {
    let chain = mint(Terms { single_use: true, ..with([]) });
    let (none, other) = (json!({}), json!({"amount": 1}));
    let used = |ledger: &Ledger, presented: &Presented| {
        ledger.spend(&outcome(&verifier(), presented, "pay", &none, NOW)?, NOW).map_err(|denial| denial.code)
    };
    let honest = present(&chain, "pay", &none);
    let with_serial = |serial: Option<String>| {
        let mut changed = honest.clone();
        changed.serial = serial;
        changed
    };
    for [first, second] in [[&honest, &with_serial(None)], [&with_serial(None), &honest]] {
        let ledger = Ledger::default();
        assert_eq!((used(&ledger, first), used(&ledger, second)), (Ok(()), Err(Code::Replayed)));
    }
    let renumbered = honest.serial.as_ref().map(|serial| format!("AAAAAAAA{}", &serial[8..]));
    for serial in [renumbered, present(&chain, "pay", &other).serial, Some(String::new())] {
        assert_eq!(used(&Ledger::default(), &with_serial(serial)), Err(Code::ProofInvalid));
    }
}

#[test]
fn a_captured_proof_works_once_and_the_same_honest_call_works_again() {
    let child = narrow(&mint(Terms { single_use: true, ..with([]) }), with([])).unwrap();
    let (ledger, none) = (Ledger::default(), json!({}));
    let used = |presented: &Presented| {
        ledger.spend(&outcome(&verifier(), presented, "pay", &none, NOW)?, NOW).map_err(|denial| denial.code)
    };
    let captured = present(&child, "pay", &none);
    assert_eq!(used(&captured), Ok(()));
    assert_eq!(used(&captured), Err(Code::Replayed));
    let respelled = Presented::new(child.to_pem(), captured.proof.replace('+', "-").replace('/', "_").replace('=', ""));
    assert_eq!(used(&respelled), Err(Code::Replayed));
    assert_eq!(used(&present(&child, "pay", &none)), Ok(()));
}

#[test]
fn a_shared_budget_is_one_for_all_roots_so_a_new_root_key_does_not_renew_it() {
    let monthly = || Budget { shared: Some("monthly".into()), ..Budget::calls(["pay"], 1) };
    let ledger = Ledger::default();
    let by_other_root = Chain::mint(&key(5), Draft::new(with([monthly()]), key(2).public(), 300), NOW).unwrap();
    let both = Verifier::new(Trust::roots([key(1).public(), key(5).public()]));
    let pays = |chain: &Chain| {
        let spent = outcome(&both, &present(chain, "pay", &json!({})), "pay", &json!({}), NOW)?;
        ledger.spend(&spent, NOW).map_err(|denial| denial.code)
    };
    assert_eq!([pays(&mint(with([monthly()]))), pays(&by_other_root)], [Ok(()), SPENT]);
}
