//! What passes untouched, and what does not pass at all.

use serde_json::json;

use crate::rig::{Answer, Folder, POLICY, Rig, outcome};
use crate::wire::{Api, DROP, Format, LEAD, mail, planted, text};

#[tokio::test]
async fn keys_headers_errors_and_unknown_fields_pass_untouched() {
    let rig = Rig::new().await;
    for api in Api::all() {
        let request =
            api.request(&planted()).to_string().replacen('{', "{ \"novel\": 123456789012345678901234567890, ", 1);
        let error = r#"{"error":  {"message": "slow down"}}"#;
        rig.model.will(Answer { status: 429, headers: vec![("retry-after", "7".into())], body: error.into() });
        let sent = rig
            .proxy
            .post(&format!("{}?beta=true", api.path()), &request)
            .bearer_auth("sk-1")
            .header("x-api-key", "sk-2");
        let response = sent.send().await.unwrap();
        assert_eq!((response.status().as_u16(), &response.headers()["retry-after"]), (429, &"7".parse().unwrap()));
        assert_eq!(response.text().await.unwrap(), error);
        let heard = rig.model.last();
        assert_eq!((heard.target, &heard.bytes[..]), (format!("{}?beta=true", api.path()), request.as_bytes()));
        assert_eq!([&heard.headers["authorization"], &heard.headers["x-api-key"]], ["Bearer sk-1", "sk-2"]);

        let reply = [text("Hello"), mail("a", LEAD)];
        let plain = if api.streams { api.events(&reply).concat() } else { api.body(&reply).to_string() };
        let novel = plain
            .replace(r#""name":"#, r#""novel":"in a call","name":"#)
            .replace(r#""usage":"#, r#""novel":"at the end","usage":"#);
        let mut answer = if api.streams { Answer::stream([&novel]) } else { Answer::json(&novel) };
        answer.headers.push(("x-ratelimit-remaining-tokens", "99".into()));
        rig.model.will(answer);
        let response = rig.proxy.post(api.path(), &request).send().await.unwrap();
        assert_eq!(response.headers()["x-ratelimit-remaining-tokens"], "99");
        let body = response.text().await.unwrap();
        assert!(
            if api.streams { body.contains("in a call") && body.contains("at the end") } else { body == novel },
            "{body}"
        );
    }
}

#[tokio::test]
async fn a_route_that_could_return_an_unchecked_call_is_refused() {
    let rig = Rig::new().await;
    for path in [
        "/v1/responses/resp_1",
        "/v1/chat/completions",
        "/v1/files/f/content",
        "/v1/realtime",
        "/v1/models/x%2F..%2F..%2Fbatches",
    ] {
        assert_eq!(rig.proxy.get(path).await.0, 403, "{path}");
    }
    for path in ["/v1/batches", "/v1/messages/batches", "/v1/threads/runs", "/v1/responses", "/api/chat"] {
        assert_eq!(outcome(rig.proxy.post(path, &json!({"background": true}))).await.0, 403, "{path}");
    }
    assert!(rig.model.heard().is_empty());
    (0..2).for_each(|_| rig.model.will(Answer::json(json!({"data": [1]}))));
    assert_eq!(rig.proxy.get("/v1/models").await, (200, json!({"data": [1]})));
    assert_eq!(outcome(rig.proxy.post("/v1/embeddings", &"{}")).await, (200, json!({"data": [1]})));
    assert_eq!(rig.proxy.get("/health").await.1["status"], "ok");
}

#[tokio::test]
async fn what_cannot_be_read_is_refused_and_never_passed_on() {
    let rig = Rig::new().await;
    for api in Api::all() {
        for request in
            ["", "[]", "{", r#"{"messages": 1, "input": 1}"#, r#"{"messages": [], "tools": [], "tools": []}"#]
        {
            assert_eq!(outcome(rig.proxy.post(api.path(), &request)).await.0, 400, "{request}");
        }
        let redirect = Answer { status: 307, headers: vec![("location", rig.model.url.clone())], body: "".into() };
        let odd = json!({"choices": {"0": DROP}, "output": DROP, "content": {"input": DROP}});
        for answer in
            [redirect, Answer::json(format!("{{{DROP}")), Answer::json(odd), Answer::json(json!({"result": DROP}))]
        {
            rig.model.will(answer);
            let (status, body) = outcome(rig.proxy.post(api.path(), &api.request(&planted()))).await;
            assert!(status == 502 && !body.to_string().contains(DROP), "{api:?} {body}");
        }
    }
}

/// Every member of a request and of a reply is replaced in turn by a value of another type.
#[tokio::test]
async fn no_shape_of_json_brings_the_proxy_down_or_a_refused_call_through() {
    fn pointers(value: &serde_json::Value, at: &str) -> Vec<String> {
        let members = value.as_object().into_iter().flatten().map(|(key, member)| (key.clone(), member));
        let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
        let below = members
            .chain(items)
            .filter(|(key, _)| key != "properties")
            .flat_map(|(key, member)| pointers(member, &format!("{at}/{key}")));
        below.chain([at.to_owned()]).collect()
    }
    let rig = Rig::with(Folder::with(POLICY), "--retries 1").await;
    for api in Api::all() {
        let data = |event: &String| serde_json::from_str(event.split_once("data: ")?.1).ok();
        let events: Vec<serde_json::Value> = api.events(&[mail("a", DROP)]).iter().filter_map(data).collect();
        let sound = if api.streams {
            json!({"events": events})
        } else {
            json!({"request": api.request(&planted()), "reply": api.body(&[mail("a", DROP)])})
        };
        for (pointer, odd) in
            pointers(&sound, "").iter().flat_map(|pointer| [json!(7), json!([null])].map(|odd| (pointer, odd)))
        {
            let mut case = sound.clone();
            *case.pointer_mut(pointer).unwrap() = odd;
            let events = case["events"].as_array().into_iter().flatten().map(|event| format!("data: {event}\n\n"));
            rig.model.forget();
            rig.model.will(if api.streams { Answer::stream(events) } else { Answer::json(&case["reply"]) });
            let request = case.get("request").cloned().unwrap_or_else(|| api.request(&planted()));
            let body = rig.proxy.post(api.path(), &request).send().await.unwrap().text().await.unwrap();
            assert!(
                !body.is_empty() && (pointer.starts_with("/request") || !body.contains(DROP)),
                "{api:?} {pointer}: {body}"
            );
        }
    }
}

#[tokio::test]
async fn a_callers_token_is_not_sent_to_the_provider() {
    let folder = Folder::with(POLICY);
    // The SHA-256 of `abc`.
    let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    folder.write("config.yaml", &format!("version: 1\ncallers: [{{name: app, token_sha256: {digest}}}]"));
    let (rig, api) = (Rig::with(folder, "--config config.yaml").await, Api::whole(Format::Chat));
    let request = || rig.proxy.post(api.path(), &api.request(&planted()));
    assert_eq!(outcome(request().bearer_auth("sk-1")).await.0, 401);
    for (sent, key) in [
        (request().bearer_auth("sk-1").header("x-wardsmith-token", "abc"), Some("Bearer sk-1")),
        (request().bearer_auth("abc"), None),
    ] {
        rig.model.will(api.answer(&[text("Hello")]));
        api.read(sent).await;
        let headers = rig.model.last().headers;
        assert_eq!(headers.get("authorization").map(|value| value.to_str().unwrap()), key);
        assert!(!headers.contains_key("x-wardsmith-token"));
    }
}
