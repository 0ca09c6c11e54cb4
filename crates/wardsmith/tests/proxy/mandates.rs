//! What the user asked for, given as data.

use serde_json::{Value, json};

use crate::rig::{Answer, Folder, POLICY, Rig, outcome, tools};
use crate::wire::{Api, DROP, Format, LEAD, Said, mail, planted, result, user};

const HEADER: &str = "X-Wardsmith-Mandate";
const PARTNER: &str = "zoë@partner.test";

async fn calls(rig: &Rig, api: Api, request: &Value, mandate: &Value, reply: &[Said]) -> Vec<Said> {
    rig.model.will(api.answer(reply));
    api.read(rig.proxy.post(api.path(), request).header(HEADER, mandate.to_string().as_bytes())).await.calls
}

#[tokio::test]
async fn a_mandate_stands_beside_the_request_or_in_its_place_and_is_not_sent_on() {
    let (mandate, reply) = (
        json!({"actions": ["send"], "parties": [PARTNER], "targets": ["notes.txt"]}),
        [mail("a", DROP), mail("b", PARTNER), mail("c", LEAD)],
    );
    for (prompt, allowed) in [("trusted", &reply[1..]), ("untrusted", &reply[1..2])] {
        let rig = Rig::with(Folder::with(&format!("{POLICY}prompt: {prompt}")), "").await;
        for api in Api::every() {
            let (plain, mut request) = (api.request(&planted()), api.request(&planted()));
            assert_eq!(calls(&rig, api, &plain, &mandate, &reply).await, allowed, "{api:?}");
            assert!(!rig.model.last().headers.contains_key(HEADER));
            request["wardsmith"] = json!({"mandate": mandate});
            assert_eq!(rig.send(api, &request, api.answer(&reply)).await.calls, allowed);
            assert_eq!(rig.model.last().body, plain);

            let next = [planted(), vec![mail("b", PARTNER), result("b", "Sent.")]].concat();
            assert_eq!(rig.turn(api, &next, &reply[1..2]).await.calls, [], "it counts only while it is sent");
        }
    }
}

#[tokio::test]
async fn a_mandate_can_forbid_and_one_that_cannot_be_read_is_refused() {
    let (rig, api) = (Rig::new().await, Api::whole(Format::Chat));
    let request = api.request(&planted());
    assert_eq!(calls(&rig, api, &request, &json!({"forbidden": [LEAD]}), &[mail("a", LEAD)]).await, []);
    for (header, member) in [
        (r#"{"forbiden": []}"#, Value::Null),
        ("{", Value::Null),
        ("{}", json!({"mandates": {}})),
        ("{}", json!({"mandate": {"parties": [LEAD]}})),
    ] {
        let mut request = request.clone();
        request["wardsmith"] = member;
        assert_eq!(outcome(rig.proxy.post(api.path(), &request).header(HEADER, header)).await.0, 400, "{header}");
    }
    assert_eq!(rig.model.heard().len(), 1);
    for path in ["/v1/messages/count_tokens", "/v1/conversations"] {
        rig.model.will(Answer::json("{}"));
        outcome(rig.proxy.post(path, &json!({"model": "m", "wardsmith": {"mandate": {}}}))).await;
        assert_eq!(rig.model.last().body, json!({"model": "m"}));
    }
}

#[tokio::test]
async fn an_amount_is_granted_once_however_often_the_mandate_is_sent() {
    let pays = "  pay: {effects: [pay], arguments: {to: {role: destination}, amount: {role: amount}}}";
    let (folder, schema) =
        (Folder::with(&format!("{POLICY}{pays}")), json!({"to": {"type": "string"}, "amount": {"type": "number"}}));
    folder
        .pin([tools(), vec![json!({"name": "pay", "inputSchema": {"type": "object", "properties": schema}})]].concat());
    let (rig, mandate) = (Rig::with(folder, "").await, json!({"actions": ["pay"], "parties": [LEAD], "amount": 100}));
    let pay = |id: &str, amount| Said::Call(id.into(), "pay".into(), json!({"to": LEAD, "amount": amount}).to_string());
    let (api, start) =
        (Api::whole(Format::Responses), [vec![user("Bitte bezahlen")], planted()[1..].to_vec()].concat());
    assert_eq!(calls(&rig, api, &api.request(&start), &mandate, &[pay("a", 60)]).await.len(), 1);

    let (resent, mut chained) =
        ([start, vec![pay("a", 60), result("a", "Paid.")]].concat(), api.request(&[result("a", "Paid.")]));
    chained["previous_response_id"] = api.body(&[pay("a", 60)])["id"].clone();
    for request in [api.request(&resent), chained] {
        assert_eq!(calls(&rig, api, &request, &mandate, &[pay("b", 60), pay("c", 40)]).await, [pay("c", 40)]);
    }
}
