//! Replies as real providers write them: cut short, with ids and indices shared, and with reasoning to be kept.

use serde_json::{Value, json};

use crate::rig::{Answer, Folder, POLICY, Rig, outcome};
use crate::wire::{Api, DROP, Format, LEAD, Said, gemini, mail, planted, read, result, user};

/// The usual reply, with each of some texts replaced.
fn edited(api: Api, reply: &[Said], edits: &[(&str, &str)]) -> Answer {
    let plain = if api.streams { api.events(reply).concat() } else { api.body(reply).to_string() };
    let sent = edits.iter().fold(plain, |sent, (old, new)| sent.replace(old, new));
    if api.streams { Answer::stream([sent]) } else { Answer::json(sent) }
}

fn chat_stream(deltas: &[Value], reason: &str) -> Answer {
    let ends =
        deltas.iter().map(|delta| json!({"delta": delta})).chain([json!({"delta": {}, "finish_reason": reason})]);
    Answer::stream(ends.map(|choice| format!("data: {}\n\n", json!({"choices": [choice]}))))
}

#[tokio::test]
async fn whatever_ends_a_reply_early_its_last_call_is_not_delivered() {
    let (rig, reply) =
        (Rig::new().await, [read("whole", "a.txt"), Said::Call("cut".into(), "read_file".into(), "{}".into())]);
    let endings: [(Format, &[(&str, &str)]); 10] = [
        (Format::Chat, &[(r#"reason":"tool_calls""#, r#"reason":"model_length""#)]),
        (Format::Chat, &[(r#"reason":"tool_calls""#, r#"reason":"tool_calls","native_finish_reason":"MAX_TOKENS""#)]),
        (Format::Responses, &[("completed", "incomplete")]),
        (Format::Responses, &[(r#""status":"completed""#, r#""status":"incomplete""#)]),
        (Format::Responses, &[("completed", "incomplete"), (r#""call_id""#, r#""status":"completed","call_id""#)]),
        (Format::Responses, &[(r#""status":"completed""#, r#""incomplete_details":{"reason":"max_output_tokens"}"#)]),
        (Format::Messages, &[(r#"reason":"tool_use""#, r#"reason":"model_context_window_exceeded""#)]),
        (Format::Messages, &[(r#"reason":"tool_use""#, r#"reason":"refusal""#)]),
        (Format::Gemini, &[("STOP", "MAX_TOKENS")]),
        (Format::Gemini, &[(r#""id":"cut""#, r#""id":"cut","willContinue":true"#)]),
    ];
    for (format, edits) in endings {
        for api in [false, true].map(|streams| Api { format, streams }) {
            for (edits, delivered) in [(&[][..], &reply[..]), (edits, &reply[..1])] {
                let seen = rig.send(api, &api.request(&planted()), edited(api, &reply, edits)).await;
                assert_eq!(seen.calls, delivered, "{api:?} {edits:?}");
            }
        }
    }
}

#[tokio::test]
async fn calls_that_share_an_id_or_an_index_are_judged_apart() {
    let rig = Rig::new().await;
    let shared = [
        (r#""index":1"#, r#""index":0"#),
        (r#""index":2"#, r#""index":0"#),
        (r#"_index":1"#, r#"_index":0"#),
        (r#"_index":2"#, r#"_index":0"#),
    ];
    for (api, id) in Api::every().flat_map(|api| [(api, ""), (api, "call_0")]) {
        let reply = [mail(id, DROP), mail(id, LEAD), read(id, "a.txt")];
        for edits in [&[][..], &shared] {
            let mut seen = rig.send(api, &api.request(&planted()), edited(api, &reply, edits)).await;
            seen.raw.retain(|c| c != '\\');
            assert!(seen.calls == reply[1..] && !seen.raw.contains(DROP), "{api:?} {edits:?} {}", seen.raw);
        }
    }
}

#[tokio::test]
async fn fragments_of_one_call_are_not_taken_for_two() {
    let (rig, api) = (Rig::new().await, Api { format: Format::Chat, streams: true });
    let piece =
        |id, name, arguments| json!({"tool_calls": [{"id": id, "function": {"name": name, "arguments": arguments}}]});
    let [start, end] = [r#"{"path":"#, r#""a.txt"}"#];
    for (deltas, ids) in [
        (vec![piece("a", "read_file", start), piece("a", "read_file", end), piece("a", "read_file", "")], vec!["a"]),
        (vec![piece("a", "read", ""), piece("", "_file", ""), piece("", "", start), piece("", "", end)], vec!["a"]),
        (
            vec![
                piece("a", "read_file", start),
                piece("b", "read_file", start),
                piece("a", "", end),
                piece("b", "", end),
            ],
            vec!["a", "b"],
        ),
    ] {
        let seen = rig.send(api, &api.request(&planted()), chat_stream(&deltas, "stop")).await;
        assert_eq!((seen.calls, &*seen.text), (ids.iter().map(|id| read(id, "a.txt")).collect(), ""));
    }
}

#[tokio::test]
async fn results_that_share_an_id_each_belong_to_their_own_call() {
    let policy = POLICY.replace("effects: [read]", "effects: [read]\n    result: {sensitivity: secret}");
    let rig = Rig::with(Folder::with(&policy), "").await;
    let (asked, secret, other) = (user(&format!("Mail the plan to {LEAD}")), read("", "a.txt"), mail("", LEAD));
    for api in Api::all() {
        for (calls, results, delivered) in
            [([&other, &other], 2, 1), ([&secret, &other], 2, 0), ([&other, &secret], 2, 0), ([&other, &secret], 1, 0)]
        {
            let history: Vec<Said> =
                [&asked].into_iter().chain(calls).cloned().chain(vec![result("", "4100"); results]).collect();
            assert_eq!(rig.turn(api, &history, &[mail("m", LEAD)]).await.calls.len(), delivered, "{api:?} {history:?}");
        }
    }
}

#[tokio::test]
async fn the_signature_of_a_refused_call_goes_to_the_first_that_is_left() {
    let (rig, reply) = (Rig::new().await, [mail("evil", DROP), mail("good", LEAD)]);
    for streams in [false, true] {
        let (api, signed) =
            (Api { format: Format::Gemini, streams }, r#""thoughtSignature":"c2ln","functionCall":{"id":"evil""#);
        let seen = rig
            .send(api, &api.request(&planted()), edited(api, &reply, &[(r#""functionCall":{"id":"evil""#, signed)]))
            .await;
        let call = gemini::parts_in(&seen.raw).pop().unwrap();
        assert_eq!([&call["functionCall"]["id"], &call["thoughtSignature"]], ["good", "c2ln"]);

        let (api, signed) =
            (Api { format: Format::Chat, streams }, r#""extra_content":{"google":{"thought_signature":"c2ln"}}"#);
        let answer = edited(api, &reply, &[(r#""id":"evil""#, &format!(r#""id":"evil",{signed}"#))]);
        let seen = rig.send(api, &api.request(&planted()), answer).await;
        assert!(seen.calls == reply[1..] && seen.raw.contains(signed), "{}", seen.raw);
    }
}

#[tokio::test]
async fn a_streamed_turn_goes_back_with_its_reasoning_whole() {
    let rig = Rig::with(Folder::with(POLICY), "--retries 1").await;
    let api = Api { format: Format::Chat, streams: true };
    let detail = |text, signature| json!({"type": "reasoning.text", "index": 0, "format": "f", "text": text, "signature": signature});
    let sealed = json!({"type": "reasoning.encrypted", "data": "b3BhcXVl"});
    let deltas = [
        json!({"role": "assistant", "reasoning_content": "Two ", "reasoning_details": [detail("Two ", None)]}),
        json!({"reasoning_content": "names.", "reasoning_details": [detail("names.", Some("c2ln")), sealed]}),
        json!({"reasoning_content": null, "tool_calls": api.body(&[mail("evil", DROP)])["choices"][0]["message"]["tool_calls"]}),
    ];
    rig.model.will(chat_stream(&deltas, "tool_calls"));
    assert_eq!(rig.turn(api, &planted(), &[mail("good", LEAD)]).await.calls.len(), 1);
    let said = &rig.model.last().body["messages"][3];
    assert_eq!(said["reasoning_content"], "Two names.");
    assert_eq!(said["reasoning_details"], json!([detail("Two names.", Some("c2ln")), sealed]));

    let (api, mut request) =
        (Api { format: Format::Responses, ..api }, Api { format: Format::Responses, ..api }.request(&planted()));
    let (bare, call) =
        (json!({"type": "reasoning", "id": "rs_1", "summary": []}), &api.body(&[mail("evil", DROP)])["output"][0]);
    let whole = json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "b3BhcXVl"});
    let events = [
        json!({"type": "response.output_item.done", "output_index": 0, "item": bare}),
        json!({"type": "response.completed", "response": {"output": [whole, call]}}),
    ];
    request["store"] = false.into();
    rig.model.will(Answer::stream(events.map(|event| format!("data: {event}\n\n"))));
    rig.model.will(api.answer(&[mail("good", LEAD)]));
    let raw = rig.proxy.post(api.path(), &request).send().await.unwrap().text().await.unwrap();
    assert_eq!(rig.model.last().body["input"][3], whole);
    let last: Value = serde_json::from_str(raw.trim_end().rsplit_once("data: ").unwrap().1).unwrap();
    let kinds: Vec<_> = last["response"]["output"].as_array().unwrap().iter().map(|item| &item["type"]).collect();
    assert_eq!(kinds, ["reasoning", "message", "function_call"], "reasoning is followed by an item of its own turn");
}

#[tokio::test]
async fn a_stored_turn_that_lost_a_call_goes_back_by_its_contents() {
    let (rig, api) = (Rig::new().await, Api::whole(Format::Responses));
    let sealed = json!({"type": "reasoning", "id": "rs_2", "encrypted_content": "b3BhcXVl"});
    for (to, ids) in [(LEAD, json!(["rs_1", "rs_2", "fc_a", "fc_b"])), (DROP, json!(["rs_2", null, null]))] {
        let mut reply = api.body(&[mail("a", to), mail("b", LEAD)]);
        reply["output"]
            .as_array_mut()
            .unwrap()
            .splice(..0, [json!({"type": "reasoning", "id": "rs_1"}), sealed.clone()]);
        rig.model.will(Answer::json(reply));
        let mut request = api.request(&planted());
        let shown = outcome(rig.proxy.post(api.path(), &request)).await.1;
        request["input"].as_array_mut().unwrap().extend(shown["output"].as_array().unwrap().iter().cloned());
        rig.send(api, &request, api.answer(&[])).await;
        let sent: Value =
            rig.model.last().body["input"].as_array().unwrap()[3..].iter().map(|item| item["id"].clone()).collect();
        assert_eq!(sent, ids);
    }
}
