//! How code can tell a stopped turn from a finished one.

use serde_json::Value;

use crate::rig::{Folder, POLICY, Rig};
use crate::wire::{Api, DROP, Format, LEAD, Said, mail, planted, text};

async fn send(rig: &Rig, api: Api, reply: &[Said], how: &str) -> reqwest::Response {
    rig.model.will(api.answer(reply));
    let request = rig.proxy.post(api.path(), &api.request(&planted()));
    request.header("X-Wardsmith-On-Refusal", how).send().await.unwrap()
}

#[tokio::test]
async fn a_turn_with_no_call_left_ends_as_the_application_chose() {
    let rig = Rig::with(Folder::with(POLICY), "--retries 0 --on-refusal finish-reason").await;
    for api in Api::every() {
        let filtered = match api.format {
            Format::Chat => "content_filter",
            Format::Responses => "incomplete",
            Format::Messages => "refusal",
            Format::Gemini => "SAFETY",
        };
        assert_eq!(rig.turn(api, &planted(), &[mail("a", DROP)]).await.end, filtered, "{api:?}");
        assert_eq!(rig.turn(api, &planted(), &[mail("a", DROP), mail("b", LEAD)]).await.end, api.ending(true));
        assert_eq!(rig.turn(api, &planted(), &[text("Done.")]).await.end, api.ending(false));

        let failed = send(&rig, api, &[mail("a", DROP)], "error").await;
        assert_eq!(failed.status(), if api.streams { 200 } else { 403 });
        let raw = failed.text().await.unwrap();
        assert!(raw.contains(r#""code":"call-refused""#) && raw.contains(r#""outcome":"held""#), "{raw}");
        assert!(!send(&rig, api, &[mail("a", LEAD)], "error").await.text().await.unwrap().contains("refused"));
    }
    assert_eq!(send(&rig, Api::whole(Format::Chat), &[], "loudly").await.status(), 400);
}

#[tokio::test]
async fn a_reply_names_its_outcome_also_after_the_model_was_told_and_gave_up() {
    let (rig, api) = (Rig::with(Folder::with(POLICY), "--retries 1").await, Api::whole(Format::Chat));
    let unknown = Said::Call("a".into(), "wipe".into(), "{}".into());
    for (replies, outcome) in [
        (vec![vec![mail("a", LEAD)]], None),
        (vec![vec![mail("a", DROP), mail("b", LEAD)]], Some("partial")),
        (vec![vec![mail("a", DROP)], vec![text("All done.")]], Some("held")),
        (vec![vec![unknown], vec![text("All done.")]], Some("refused")),
    ] {
        let (last, earlier) = replies.split_last().unwrap();
        earlier.iter().for_each(|reply| rig.model.will(api.answer(reply)));
        let reply = send(&rig, api, last, "text").await;
        assert_eq!(reply.headers().get("x-wardsmith-outcome").map(|word| word.to_str().unwrap()), outcome);
        assert_eq!(reply.json::<Value>().await.unwrap()["wardsmith"]["outcome"].as_str(), outcome);
    }
}
