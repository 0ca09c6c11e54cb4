//! Receipts, and the offline check of a run.

use data_encoding::HEXLOWER;
use serde_json::json;
use wardsmith_warrant::*;

use crate::support::*;

/// Three decisions signed by key 5; the second is a denial.
fn run() -> Vec<Receipt> {
    let (chain, mut previous) = (mint(pay(up_to(10.0))), None);
    let receipt = |amount| {
        let arguments = json!({"amount": amount});
        let verdict = verifier().check(&present(&chain, "pay", &arguments), "pay", &arguments, NOW);
        let receipt = Receipt::sign(&key(5), ReceiptFields { previous, ..ReceiptFields::of(&verdict) });
        previous = Some(receipt.hash());
        receipt
    };
    [1, 11, 2].map(receipt).into()
}

fn check(lines: &[&str], after: Option<Hash>, last: Option<Hash>) -> Result<Option<Hash>, RunError> {
    let mut run = RunCheck::new(key(5).public(), after, last);
    lines.iter().try_for_each(|line| run.next(line).map(drop))?;
    run.finish()
}

#[test]
fn a_receipt_reads_back_as_it_was_signed() {
    let run = run();
    assert_eq!(run[0].to_string().parse().as_ref(), Ok(&run[0]));
    let codes: Vec<_> = run.iter().map(|receipt| receipt.fields().denied.as_deref()).collect();
    assert_eq!(codes, [None, Some("constraint-violation"), None]);
}

#[test]
fn an_edit_a_removal_a_reordering_and_a_cut_tail_all_show() {
    let run = run();
    let ([a, b, c], last) = (&[0, 1, 2].map(|index| run[index].to_string()), Some(run[2].hash()));
    assert_eq!(check(&[a, b, c], None, last), Ok(last));
    assert_eq!(check(&[b, c], Some(run[0].hash()), last), Ok(last));

    let edited = b.replace(&HEXLOWER.encode(b"constraint"), &HEXLOWER.encode(b"CONSTRAINT"));
    assert!(matches!(check(&[a, &edited, c], None, None), Err(RunError::Edited(_))));
    let by_another = Receipt::sign(&key(6), run[1].fields().clone()).to_string();
    assert_eq!(check(&[a, &by_another], None, None), Err(RunError::OtherSigner));
    for broken in [&[a.as_str(), c][..], &[b, c], &[a, c, b], &[a, b, b]] {
        assert_eq!(check(broken, None, None), Err(RunError::Gap));
    }
    assert_eq!(check(&[a, b], None, last), Err(RunError::CutShort));
}
