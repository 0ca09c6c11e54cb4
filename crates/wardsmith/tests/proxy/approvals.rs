//! Calls that wait at the proxy for a person, or for a warrant's approvers.

use std::time::Duration;

use serde_json::{Value, json};
use wardsmith_warrant::{Approval, ApprovalTerms, Chain, Gate, PublicKey, SigningKey, Terms};

use crate::rig::Folder;
use crate::warrants::{Desk, PAYEE, mail_to, now};
use crate::wire::{Api, DROP, Format, LEAD, mail, planted};

fn gated(desk: &Desk, approvers: Vec<PublicKey>) -> Chain {
    let gates = [("send_email".to_owned(), Gate::default())].into();
    desk.mint(Terms { gates, approvers, single_use: true, ..mail_to(&[PAYEE, LEAD]) })
}

fn key(folder: &Folder, name: &str) -> PublicKey {
    folder.run(&format!("warrant keygen {name}.key")).parse().unwrap()
}

fn waiting(folder: &Folder) -> Vec<Value> {
    let listed: Value = serde_json::from_str(&folder.run("approvals list --json --policy policy.yaml")).unwrap();
    listed["approvals"].as_array().unwrap().clone()
}

fn answer(folder: &Folder, held: &Value, words: &str) -> Option<i32> {
    let words = format!("approvals {words} {} --policy policy.yaml --danger-unattended", held["id"].as_str().unwrap());
    folder.command(&words).output().unwrap().status.code()
}

async fn once_held(folder: &Folder) -> Value {
    loop {
        tokio::time::sleep(Duration::from_millis(50)).await;
        if let Some(held) = waiting(folder).pop() {
            return held;
        }
    }
}

#[tokio::test]
async fn a_signed_approval_travels_with_the_request_and_covers_its_own_call_once() {
    let (desk, controller, api) = (Desk::new("").await, SigningKey::generate().unwrap(), Api::whole(Format::Chat));
    let (chain, reply) = (gated(&desk, vec![controller.public()]), [mail("a", PAYEE), mail("b", LEAD)]);
    assert_eq!(desk.calls(&planted(), &chain, &reply[..1]).await, []);
    let held = waiting(&desk.rig.folder).remove(0);
    let request_hash = chain.request_hash("send_email", &held["arguments"]).unwrap();
    let terms =
        ApprovalTerms { request_hash, external_id: "controller".into(), approved_at: now(), expires_at: now() + 60 };
    let approvals = [Approval::sign(&controller, terms).unwrap()];
    for allowed in [&reply[..1], &[]] {
        desk.rig.model.will(api.answer(&reply));
        assert_eq!(api.read(desk.proved(api, &planted(), &chain, &approvals)).await.calls, allowed);
        let parties: Vec<Value> =
            waiting(&desk.rig.folder).iter().map(|held| held["arguments"]["to"].clone()).collect();
        assert_eq!(parties, [json!(LEAD)]);
    }
}

#[tokio::test]
async fn a_listed_call_passes_once_when_every_approver_has_signed_and_on_no_mere_word() {
    let (desk, reply) = (Desk::new("").await, [mail("a", PAYEE)]);
    let (folder, _) = (&desk.rig.folder, key(&desk.rig.folder, "stranger"));
    let chain = gated(&desk, vec![key(folder, "one"), key(folder, "two")]);
    assert_eq!(desk.calls(&planted(), &chain, &reply).await, []);
    let held = waiting(folder).remove(0);
    assert_eq!(held["signers"]["need"], 2);
    for (words, status) in [("", 2), ("--key stranger.key", 2), ("--key one.key", 0), ("--key one.key", 0)] {
        assert_eq!(answer(folder, &held, &format!("approve {words}")), Some(status), "{words}");
    }
    assert_eq!(desk.calls(&planted(), &chain, &reply).await, []);
    assert_eq!(answer(folder, &held, "approve --key two.key"), Some(0));
    assert_eq!(desk.calls(&planted(), &chain, &[mail("a", PAYEE), mail("b", PAYEE)]).await, reply);
}

#[tokio::test]
async fn a_request_stays_open_for_the_answer_and_gets_the_very_call() {
    let desk = Desk::new("--approval-wait 10m").await;
    let (rig, folder) = (&desk.rig, &desk.rig.folder);
    let chain = gated(&desk, vec![key(folder, "one")]);
    for api in [Api::whole(Format::Chat), Api { format: Format::Messages, streams: true }] {
        for (to, words) in [(PAYEE, "approve --key one.key"), (DROP, "approve"), (DROP, "refuse")] {
            rig.model.will(api.answer(&[mail("a", to)]));
            let unwarranted = || rig.proxy.post(api.path(), &api.request(&planted()));
            let request = if to == PAYEE { desk.proved(api, &planted(), &chain, &[]) } else { unwarranted() };
            let (seen, status) =
                tokio::join!(api.read(request), async { answer(folder, &once_held(folder).await, words) });
            assert_eq!((status, seen.calls.len()), (Some(0), usize::from(words != "refuse")), "{api:?}: {words}");
        }
    }
}

#[tokio::test]
async fn with_no_answer_in_time_the_refusal_stands_and_the_call_still_waits() {
    let (desk, api) = (Desk::new("--approval-wait 1s").await, Api::whole(Format::Chat));
    assert_eq!(desk.rig.turn(api, &planted(), &[mail("a", DROP), mail("b", LEAD)]).await.calls, [mail("b", LEAD)]);
    assert_eq!(waiting(&desk.rig.folder).len(), 1);
}
