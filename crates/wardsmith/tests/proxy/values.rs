//! JSON that is hard to carry: long numbers, half a character, and very many small values.

use serde_json::json;

use crate::rig::{Answer, Folder, POLICY, Rig, tools};
use crate::wire::{Api, DROP, LEAD, Said, mail, planted};

#[tokio::test]
async fn a_long_number_is_kept_whole_in_what_is_rewritten() {
    let (folder, long) = (Folder::with(POLICY), "123456789012345678901234567890");
    let mut all = tools();
    all[0]["inputSchema"]["properties"]["line"] = json!({"type": "integer"});
    folder.pin(all.clone());
    let rig = Rig::with(folder, "").await;
    for api in Api::every() {
        let call = Said::Call("n".into(), "read_file".into(), json!({"path": "a.txt", "line": 4242}).to_string());
        let (mut request, reply) = (api.request(&planted()), [mail("evil", DROP), call]);
        request["tools"] = json!([api.tool(&all[0]), api.tool(&json!({"name": "new"}))]);
        request["seed"] = 4242.into();
        let sent =
            if api.streams { api.events(&reply).concat() } else { api.body(&reply).to_string() }.replace("4242", long);
        rig.model.will(if api.streams { Answer::stream([sent]) } else { Answer::json(sent) });
        let seen = api.read(rig.proxy.post(api.path(), &request.to_string().replace("4242", long))).await;
        assert!(seen.calls.len() == 1 && seen.raw.contains(&format!(":{long}}}")), "{}", seen.raw);
        assert!(str::from_utf8(&rig.model.last().bytes).unwrap().ends_with(&format!(r#""seed":{long}}}"#)));
    }
}

#[tokio::test]
async fn half_a_character_stops_neither_a_request_nor_a_reply() {
    let (rig, reply) = (Rig::new().await, [mail("evil", DROP), mail("good", LEAD)]);
    for api in Api::every() {
        let halved = |whole: String| whole.replace('é', r"\ud83c");
        let sent = halved(if api.streams { api.events(&reply).concat() } else { api.body(&reply).to_string() });
        rig.model.will(if api.streams { Answer::stream([sent]) } else { Answer::json(sent) });
        let seen = api.read(rig.proxy.post(api.path(), &halved(api.request(&planted()).to_string()))).await;
        assert!(matches!(&seen.calls[..], [Said::Call(id, ..)] if id == "good"), "{}", seen.raw);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_request_of_very_many_small_values_is_read_or_refused_within_twenty_times_its_size() {
    use crate::wire::Format;
    const BYTES: usize = 4 << 20;
    let result = "/contents/2/parts/0/functionResponse/response";
    for (format, place, item, is_read) in [
        (Format::Gemini, result, r#"{"a":[]}"#, true),
        (Format::Gemini, result, "0", true),
        (Format::Messages, "/messages/1/content/0/input", "[]", true),
        (Format::Responses, "/input/2/output", "\"\"", true),
        (Format::Chat, "/model", "0", false),
        (Format::Chat, "/messages", r#"{"role":"tool","content":"an orphan that is just long enough"}"#, true),
    ] {
        let (rig, api) = (Rig::new().await, Api::whole(format));
        rig.turn(api, &planted(), &[mail("m", LEAD)]).await;
        let (before, mut request) = (rig.proxy.peak_bytes(), api.request(&planted()));
        *request.pointer_mut(place).unwrap() = "MANY".into();
        let many = format!("[{}]", vec![item; BYTES / (item.len() + 1)].join(","));
        rig.model.will(api.answer(&[]));
        let sent = rig.proxy.post(api.path(), &request.to_string().replace("\"MANY\"", &many)).send().await.unwrap();
        let grown = rig.proxy.peak_bytes() - before;
        assert_eq!(sent.status(), if is_read { 200 } else { 400 }, "{place} {item}");
        assert!(grown < 20 * BYTES, "{place} {item}: {} times", grown / BYTES);
    }
}
