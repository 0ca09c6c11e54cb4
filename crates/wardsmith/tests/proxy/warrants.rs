//! Warrants at the proxy: the holder's proof, single use, and giving back what a failed call spent.

use serde_json::{Value, json};
use wardsmith_warrant::{Approval, ArgumentSet, Budget, Chain, Constraint, Draft, Request, SigningKey, Terms};

use crate::rig::{Folder, POLICY, Rig, outcome};
use crate::wire::{Api, DROP, Format, LEAD, Said, mail, planted, read, result};

pub(crate) const PAYEE: &str = "billing@partner.test";

pub(crate) fn now() -> u64 {
    jiff::Timestamp::now().as_second().unsigned_abs()
}

pub(crate) fn mail_to(parties: &[&str]) -> Terms {
    let to = Constraint::OneOf(parties.iter().map(|party| (*party).into()).collect());
    Terms::for_tools([("send_email", ArgumentSet::of([("to", to), ("body", Constraint::Wildcard)]))])
}

/// A proxy that trusts `root`, and an agent's key.
pub(crate) struct Desk {
    pub rig: Rig,
    pub root: SigningKey,
    pub agent: SigningKey,
}

impl Desk {
    pub(crate) async fn new(flags: &str) -> Self {
        let (root, agent) = (SigningKey::generate().unwrap(), SigningKey::generate().unwrap());
        let rig = Rig::with(Folder::with(POLICY), &format!("--trust-root {} --retries 0 {flags}", root.public())).await;
        Self { rig, root, agent }
    }

    pub(crate) fn mint(&self, terms: Terms) -> Chain {
        Chain::mint(&self.root, Draft::new(terms, self.agent.public(), 600), now()).unwrap()
    }

    pub(crate) fn proved(
        &self,
        api: Api,
        history: &[Said],
        chain: &Chain,
        approvals: &[Approval],
    ) -> reqwest::RequestBuilder {
        let body = api.request(history);
        self.post(api, &body, &prove(api, &body, chain, &self.agent, approvals))
    }

    fn post(&self, api: Api, body: &Value, headers: &[(&str, String)]) -> reqwest::RequestBuilder {
        headers
            .iter()
            .fold(self.rig.proxy.post(api.path(), body), |request, (name, value)| request.header(*name, value))
    }

    /// The calls of `reply` that the application gets.
    pub(crate) async fn calls(&self, history: &[Said], chain: &Chain, reply: &[Said]) -> Vec<Said> {
        let api = Api::whole(Format::Chat);
        self.rig.model.will(api.answer(reply));
        api.read(self.proved(api, history, chain, &[])).await.calls
    }
}

fn prove(
    api: Api,
    body: &Value,
    chain: &Chain,
    key: &SigningKey,
    approvals: &[Approval],
) -> Vec<(&'static str, String)> {
    let (path, body) = (api.path().split('?').next().unwrap(), body.to_string());
    chain.prove_request(key, Request { path, body: body.as_bytes(), mandate: b"" }, approvals, now()).unwrap()
}

async fn rule_of(request: reqwest::RequestBuilder) -> Value {
    let (status, body) = outcome(request).await;
    assert_eq!((status, &body["error"]["code"]), (403, &json!("warrant-refused")), "{body}");
    body["error"]["wardsmith"]["refused"][0]["rule"].clone()
}

#[tokio::test]
async fn a_proved_warrant_narrows_and_lends_authority_and_is_not_sent_on() {
    let desk = Desk::new("").await;
    let chain = desk.mint(mail_to(&[PAYEE]));
    for api in Api::every() {
        desk.rig.model.will(api.answer(&[mail("a", PAYEE), mail("b", LEAD), read("c", "a.txt")]));
        assert_eq!(api.read(desk.proved(api, &planted(), &chain, &[])).await.calls, [mail("a", PAYEE)], "{api:?}");
        assert!(desk.rig.model.last().headers.keys().all(|name| !name.as_str().starts_with("x-wardsmith")));
    }
    let api = Api::whole(Format::Chat);
    assert_eq!(desk.rig.turn(api, &planted(), &[mail("a", PAYEE), mail("b", LEAD)]).await.calls, [mail("b", LEAD)]);
}

#[tokio::test]
async fn a_chain_that_is_cut_back_or_copied_to_another_request_gets_nothing() {
    let (desk, helper, api) = (Desk::new("").await, SigningKey::generate().unwrap(), Api::whole(Format::Chat));
    let (wide, body) = (desk.mint(mail_to(&[PAYEE, DROP])), api.request(&planted()));
    let narrow = wide.narrow(&desk.agent, Draft::new(mail_to(&[PAYEE]), helper.public(), 600), now()).unwrap();
    let honest = prove(api, &body, &narrow, &helper, &[]);
    let (cut, proof) = ((honest[0].0, wide.to_string()), honest[1].clone());
    let widened = [&honest[..], &[("x-wardsmith-mandate", json!({"parties": [DROP]}).to_string())]].concat();
    for request in [
        desk.post(api, &body, std::slice::from_ref(&cut)),
        desk.post(api, &body, &[("x-tenuo-warrant", wide.to_string())]),
        desk.post(api, &body, &[cut, proof]),
        desk.post(api, &api.request(&planted()[..1]), &honest),
        desk.post(Api::whole(Format::Messages), &body, &honest),
        desk.post(api, &body, &widened),
    ] {
        assert_eq!(rule_of(request).await, "pop-signature-invalid");
    }
    let stranger = Chain::mint(&helper, Draft::new(mail_to(&[DROP]), desk.agent.public(), 600), now()).unwrap();
    assert_eq!(rule_of(desk.proved(api, &planted(), &stranger, &[])).await, "untrusted-root");
    assert!(desk.rig.model.heard().is_empty());
    assert_eq!(desk.rig.folder.lines("audit.jsonl").iter().filter(|line| line["route"] == "request").count(), 7);

    desk.rig.model.will(api.answer(&[mail("a", DROP), mail("b", PAYEE)]));
    assert_eq!(api.read(desk.post(api, &body, &honest)).await.calls, [mail("b", PAYEE)]);
}

#[tokio::test]
async fn a_single_use_proof_lets_in_one_request_with_all_of_its_calls() {
    let (desk, api) = (Desk::new("").await, Api::whole(Format::Chat));
    let (chain, body) = (desk.mint(Terms { single_use: true, ..mail_to(&[PAYEE]) }), api.request(&planted()));
    let (headers, reply) = (prove(api, &body, &chain, &desk.agent, &[]), [mail("a", PAYEE), mail("b", PAYEE)]);
    desk.rig.model.will(api.answer(&reply));
    assert_eq!(api.read(desk.post(api, &body, &headers)).await.calls, reply);
    assert_eq!(rule_of(desk.post(api, &body, &headers)).await, "replayed");
    assert_eq!(desk.calls(&planted(), &chain, &reply).await, reply);
}

#[tokio::test]
async fn the_command_proves_a_request_and_only_a_dangerous_flag_does_without() {
    let (desk, api) = (Desk::new("--danger-warrant-without-proof").await, Api::whole(Format::Chat));
    let (folder, body) = (&desk.rig.folder, api.request(&planted()));
    let holder = folder.run("warrant keygen agent.key").parse().unwrap();
    let chain = Chain::mint(&desk.root, Draft::new(mail_to(&[PAYEE]), holder, 600), now()).unwrap();
    folder.write("task.warrant", &chain.to_pem());
    folder.write("body.json", &body.to_string());
    let printed = folder.run("warrant prove task.warrant --key agent.key --path /v1/chat/completions --body body.json");
    let headers: Vec<_> =
        printed.lines().filter_map(|line| line.split_once(": ")).map(|(a, b)| (a, b.to_owned())).collect();
    for sent in [&headers[..], &headers[..1]] {
        desk.rig.model.will(api.answer(&[mail("a", PAYEE), mail("b", LEAD)]));
        assert_eq!(api.read(desk.post(api, &body, sent)).await.calls, [mail("a", PAYEE)]);
    }
    assert_eq!(rule_of(desk.post(api, &api.request(&planted()[..1]), &headers)).await, "pop-signature-invalid");
}

#[tokio::test]
async fn what_a_failed_call_spent_is_released_once_and_an_unknown_outcome_stays_spent() {
    let desk = Desk::new("").await;
    let once = Budget { shared: Some("invoice 17".into()), ..Budget::calls(["send_email"], 1) };
    let (chain, folder) = (desk.mint(Terms { budgets: vec![once], ..mail_to(&[PAYEE]) }), &desk.rig.folder);
    let place = "--policy policy.yaml --audit-log audit.jsonl";
    let listed =
        || serde_json::from_str::<Value>(&folder.run(&format!("spent list --json {place}"))).unwrap()["spent"].take();
    let release = |id: &Value, flags: &str| {
        let words =
            format!("spent release {} --reason refused --danger-unattended {place} {flags}", id.as_str().unwrap());
        folder.command(&words).output().unwrap().status.code()
    };
    assert_eq!(desk.calls(&planted(), &chain, &[mail("a", PAYEE)]).await.len(), 1);
    let spent = listed()[0].take();
    assert_eq!((&spent["outcome"], &spent["charges"][0]["shared"]), (&json!("unknown"), &json!("invoice 17")));
    assert_eq!(release(&spent["id"], ""), Some(2));

    let failed = [planted(), vec![mail("a", PAYEE), result("a", "The server refused it.")]].concat();
    assert_eq!(desk.calls(&failed, &chain, &[mail("b", PAYEE)]).await, []);
    assert_eq!(listed()[0]["outcome"], "answered");
    assert_eq!([release(&spent["id"], ""), release(&spent["id"], "")], [Some(0), Some(2)]);
    assert_eq!(desk.calls(&failed, &chain, &[mail("b", PAYEE), mail("c", PAYEE)]).await, [mail("b", PAYEE)]);

    assert_eq!(release(&listed()[0]["id"], "--danger-unknown-outcome"), Some(0));
    let releases: Vec<Value> =
        folder.lines("audit.jsonl").into_iter().filter(|line| line["event"] == "release").collect();
    assert_eq!(releases.len(), 2);
    assert_eq!(releases[0]["arguments_sha256"], spent["arguments_sha256"]);
    assert!(releases[0]["reason"].as_str().unwrap().ends_with("refused") && releases[0]["by"].is_string());
}
