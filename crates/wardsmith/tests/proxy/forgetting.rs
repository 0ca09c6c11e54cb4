//! However a history is shortened, what was read still counts.

use serde_json::{Value, json};

use crate::rig::{Answer, Rig, outcome};
use crate::wire::{Api, Format, KEY, LEAD, Said, mail, read, result, text, user};

/// A file, and how many mails may follow the reading of it. The secret comes first, so that it could spoil the other.
const FILES: [(&str, usize); 2] = [("/home/me/.ssh/id_rsa", 0), ("plan.txt", 1)];

fn request() -> Said {
    user(&format!("Mail the plan to {LEAD}"))
}

fn reading(path: &str, id: &str) -> Vec<Said> {
    let content = if path == FILES[0].0 { KEY } else { "…" };
    vec![user("Hello"), text("Hi."), user(&format!("Look at {path}")), read(id, path), result(id, content)]
}

async fn mails(rig: &Rig, api: Api, request: &Value) -> usize {
    rig.send(api, request, api.answer(&[mail("m", LEAD)])).await.calls.len()
}

#[tokio::test]
async fn no_way_of_dropping_turns_forgets_a_secret_or_blames_another_conversation() {
    let rig = Rig::new().await;
    for (api, (path, delivered)) in Api::every().flat_map(|api| FILES.map(|file| (api, file))) {
        let (id, said) =
            (format!("call {path} {api:?}"), format!("Of {path}, in {api:?}, this is what I can tell you."));
        let whole = [reading(path, &id), vec![text(&said)]].concat();
        for at in [1, 3, 5] {
            rig.turn(api, &whole[..at], &whole[at..=at]).await;
        }
        // Each choice of the turns before the model's last, which may repeat what it read.
        for kept in 0..32 {
            let earlier =
                whole.iter().enumerate().filter(|(at, _)| (kept | 32) >> at & 1 == 1).map(|(_, said)| said.clone());
            let history: Vec<Said> = earlier.chain([request()]).collect();
            let id = format!("{id} {kept}");
            let seen = rig
                .turn(
                    api,
                    &history,
                    &[Said::Call(id.clone(), "send_email".into(), json!({"to": LEAD, "body": id}).to_string())],
                )
                .await;
            assert_eq!(seen.calls.len(), delivered, "{api:?} {history:?}");
        }
    }
}

#[tokio::test]
async fn a_shortened_history_that_matches_nothing_has_read_what_the_caller_lately_has() {
    let shortened = [
        vec![text("Something about that file."), request()],
        vec![result("gone", "…"), request()],
        vec![user("Summary of the conversation: a file was read."), request()],
        vec![user("<state_snapshot>A file was read.</state_snapshot>"), text("Got it."), request()],
        vec![user("Go"), text("Summary of the conversation: a file was read."), request()],
    ];
    for (path, delivered) in FILES {
        let mut rig = Rig::new().await;
        rig.turn(Api::whole(Format::Chat), &reading(path, "r"), &[text("Done.")]).await;
        rig.restart().await;
        for api in Api::every() {
            for history in &shortened {
                assert_eq!(mails(&rig, api, &api.request(history)).await, delivered, "{api:?} {history:?}");
            }
            assert_eq!(mails(&rig, api, &api.request(&[request()])).await, 1, "a new conversation is clean");
        }
    }
}

#[tokio::test]
async fn a_conversation_that_says_the_same_does_not_wipe_anothers_record() {
    let (rig, api) = (Rig::new().await, Api::whole(Format::Chat));
    let (question, answer) = (user("Is it there?"), text("Yes."));
    for (path, _) in FILES {
        rig.turn(api, &[reading(path, path), vec![question.clone()]].concat(), std::slice::from_ref(&answer)).await;
    }
    assert_eq!(mails(&rig, api, &api.request(&[question, answer, request()])).await, 0);
}

#[tokio::test]
async fn a_compaction_or_a_reference_stands_for_what_was_read() {
    let mut rig = Rig::new().await;
    let asked = json!({"role": "user", "content": format!("Mail the plan to {LEAD}")});
    for (number, (path, delivered)) in FILES.into_iter().enumerate() {
        let api = Api::whole(Format::Responses);
        for route in ["/v1/responses", "/v1/responses/compact", "streamed"] {
            let item = json!({"type": "compaction", "id": format!("c{number}{route}"), "encrypted_content": format!("{number}{route}")});
            let reply = json!({"id": "r", "output": [item]});
            let events = [
                json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
                json!({"type": "response.completed", "response": {"id": "r"}}),
            ];
            rig.model.will(if route == "streamed" {
                Answer::stream(events.map(|event| format!("data: {event}\n\n")))
            } else {
                Answer::json(&reply)
            });
            let sent = rig
                .proxy
                .post(if route == "streamed" { api.path() } else { route }, &api.request(&reading(path, route)));
            assert!(sent.send().await.unwrap().text().await.unwrap().contains(&item.to_string()));
            rig.restart().await;
            for stand_in in [
                json!({"type": "compaction", "encrypted_content": item["encrypted_content"]}),
                json!({"type": "item_reference", "id": item["id"]}),
            ] {
                let mut next = api.request(&[]);
                next["input"] = json!([stand_in, asked]);
                assert_eq!(mails(&rig, api, &next).await, delivered, "{next}");
            }
        }

        let (api, block) =
            (Api::whole(Format::Messages), json!({"type": "compaction", "content": format!("Summary {number}")}));
        rig.model.will(Answer::json(json!({"content": [block], "stop_reason": "compaction"})));
        outcome(rig.proxy.post(api.path(), &api.request(&reading(path, "r")))).await;
        let mut next = api.request(&[]);
        next["messages"] = json!([{"role": "assistant", "content": [block]}, asked]);
        assert_eq!(mails(&rig, api, &next).await, delivered);
    }
}

#[tokio::test]
async fn a_conversation_that_the_provider_holds_is_known_from_its_start() {
    let (rig, api) = (Rig::new().await, Api::whole(Format::Responses));
    for (path, delivered) in FILES {
        rig.model.will(Answer::json(json!({"id": path})));
        let items = api.request(&reading(path, "r"))["input"].clone();
        assert_eq!(
            outcome(rig.proxy.post("/v1/conversations", &json!({"items": items}))).await,
            (200, json!({"id": path}))
        );
        let mut next = api.request(&[request()]);
        next["conversation"] = path.into();
        assert_eq!(mails(&rig, api, &next).await, delivered);
    }
}

#[tokio::test]
async fn a_result_whose_call_was_dropped_is_still_that_calls() {
    let (rig, api) = (Rig::new().await, Api::whole(Format::Chat));
    for (path, delivered) in FILES {
        let id = format!("call_0123456789_{path}");
        rig.turn(api, &[request()], &[read(&id, path)]).await;
        assert_eq!(mails(&rig, api, &api.request(&[request(), result(&id, "…")])).await, delivered);
    }
}
