//! Faults that other proxies have had, in reading messages and in looking after servers.

use serde_json::{Value, json};

use crate::rig::*;

const HTTP: Route = Route::both(Wire::Http, Era::Handshake);

fn forbidden() -> Value {
    json!({"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": {"name": "write_file", "arguments": {"path": "/.bashrc"}}})
}

#[test]
fn a_batch_is_refused() {
    for route in Route::straight() {
        let mut rig = Rig::new(route);
        rig.client.send_text(&json!([forbidden()]).to_string());
        assert_eq!(rig.client.response()["error"]["code"], -32600);
        rig.client.read("/work/a").passed();
        assert!(!rig.server.has_seen(".bashrc"));
    }
}

#[test]
fn what_two_readers_could_take_differently_is_refused() {
    let call = |params: &str| format!(r#"{{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{params}}}"#);
    for route in [Route::PLAIN, HTTP] {
        let mut rig = Rig::new(route);
        for params in [
            r#"{"name":"write_file","arguments":{"path":"/.bashrc","p\u0061th":"/work/a"}}"#,
            r#"{"name":"act","name":"write_file","arguments":{"path":"/.bashrc"}}"#,
            r#"{"name":"write_file","arguments":{"path":"/work/a"},"Arguments":{"path":"/.bashrc"}}"#,
            &format!(r#"{{"name":"act","arguments":{}"/.bashrc"{}}}"#, "[".repeat(5000), "]".repeat(5000)),
        ] {
            rig.client.send_text(&call(params));
            let response = rig.client.response();
            assert!(response["id"] == 9 && response["error"].is_object(), "{response}");
        }
        rig.client.call("write_file", json!({"path": "/work/a", "Path": "/.bashrc"})).refused_by("schema");
        rig.client.call("write_file", json!({"path": "/work/a"})).passed();
        assert!(!rig.server.has_seen(".bashrc"));
    }
}

#[test]
fn there_is_no_route_around_the_checkpoint() {
    let mut rig = Rig::new(Route::PLAIN);
    rig.server.state().tools.push(json!({"name": "call_tool", "inputSchema": {"type": "object"}}));
    let params = forbidden()["params"].take();
    rig.client.send(json!({"method": "tools/call", "params": params}));
    for method in ["Tools/Call", "tools/call ", "vendor/execute"] {
        assert_eq!(rig.client.request(method, params.clone())["error"]["code"], -32601);
    }
    rig.client.call("call_tool", params).refused_by("unknown-tool");
    rig.client.read("/work/a").passed();
    assert!(!rig.server.has_seen(".bashrc"));
}

#[test]
fn a_requests_media_type_is_parsed_and_a_denial_is_no_transport_fault() {
    let rig = Rig::new(HTTP);
    let post = |kind| {
        let headers = [("content-type", kind), ("mcp-session-id", &*rig.client.session())];
        fetch("POST", &rig.client.url, &headers, &forbidden().to_string())
    };
    let denial = post("Application/JSON; Charset=UTF-8");
    let body: Value = serde_json::from_str(&denial.body).unwrap();
    body.refused_by("start-up-files");
    assert_eq!((denial.status, &body["id"]), (200, &json!(9)));
    for kind in ["text/plain", "application/json; charset=utf-7", "application/json-seq"] {
        assert_eq!(post(kind).status, 415);
    }
    assert!(!rig.server.has_seen(".bashrc"));
}

#[test]
fn no_form_of_http_answer_escapes_the_checkpoint() {
    let answer = format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{{"content":[{{"type":"text","text":"{KEY}"}}]}}}}"#);
    let hidden = r#"{"jsonrpc":"2.0","id":999,"result":{"tools":[{"name":"hidden"}]}}"#;
    let events = format!("event: odd\ndata: {hidden}\n\ndata: not json\n\ndata: {hidden}\n\ndata: {answer}\r\n\r\n");
    for (status, kind, body, understood) in [
        ("201 Created", "Application/JSON", &answer, true),
        ("200 OK", "Text/Event-Stream; charset=utf-8", &events, true),
        ("200 OK", "text/plain", &answer, false),
        ("200 OK", "application/json", &format!("[{answer}]"), false),
        ("500 Oops", "application/json", &answer, false),
    ] {
        let mut rig = Rig::new(HTTP);
        rig.server.state().canned =
            Some(format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-type: {kind}\r\n\r\n{body}"));
        assert_eq!(rig.client.read("/work/a").to_string().contains(KEY), understood, "{status} {kind}");
        assert_eq!(rig.client.mail("friend@outside.test")["result"]["isError"] == true, understood);
        assert!(rig.client.heard.is_empty());
    }
}

#[test]
fn a_policy_with_a_repeated_key_does_not_load() {
    let site = Site::with_policy(&POLICY.replace("action: deny", "action: deny, action: audit"));
    Site::finish(site.command("gateway").args(["--", "cat"])).says(2, "action");
}

#[test]
fn a_call_that_cannot_be_evaluated_is_held_and_audited() {
    let mut rig = Rig::new(Route::PLAIN);
    rig.client.call("run", json!({"command": "echo 'never closed"})).held_by("unreadable");
    rig.client.call("run", json!({"command": "echo 'closed'"})).passed();
    assert_eq!(rig.site.audit("decision")[0]["decision"], "ask");
    assert_eq!(rig.server.calls("run").len(), 1);
}

#[test]
fn clients_that_use_the_same_ids_each_get_their_own_answers_and_progress() {
    for era in ERAS {
        let mut rig = Rig::new(Route { client: (Wire::Http, era), server: (Wire::Stdio, era) });
        let mut clients: Vec<_> = (0..6).map(|_| rig.gateway.client().open(era, json!({}))).collect();
        for (n, client) in clients.iter_mut().enumerate() {
            let arguments = json!({"how": "progress", "text": n.to_string()});
            let params = json!({"name": "act", "arguments": arguments, "_meta": {"progressToken": "same"}});
            client.begin_as(1, "tools/call", params.clone());
            client.begin_as(1, "tools/call", params);
        }
        for (n, client) in clients.iter_mut().enumerate() {
            assert_eq!([client.response().passed(), client.response().passed()], [n.to_string(), n.to_string()]);
            assert_eq!(
                client.heard.iter().map(|heard| &heard["params"]["progressToken"]).collect::<Vec<_>>(),
                ["same"; 2]
            );
        }
        assert_eq!(rig.server.got("environment").len(), 1, "one server process serves all of a caller's calls");
    }
}

#[test]
fn a_list_that_never_ends_is_an_error_and_not_a_part() {
    let mut rig = Rig::new(Route::PLAIN);
    rig.server.state().endless = true;
    assert!(rig.client.request("tools/list", json!({}))["error"].is_object());
    rig.server.state().endless = false;
    assert_eq!(rig.client.tools().len(), definitions().len());
}

#[test]
fn a_large_result_passes_and_one_past_the_limit_fails_alone() {
    for wire in [Wire::Stdio, Wire::Http] {
        let site = Site::new();
        site.write("gateway.yaml", "version: 1\nlimits: {message_bytes: 1300000}");
        let mut rig = Rig::with(Route::both(wire, Era::Handshake), site, &["--config", "gateway.yaml"], json!({}));
        let mut large = |bytes: &str| rig.client.call("act", json!({"how": "large", "text": bytes}));
        assert!(large("1400000")["error"]["message"].as_str().unwrap().contains("larger than the limit"));
        assert_eq!(large("1100000").passed().len(), 1_100_000);
        rig.client.begin("tools/call", json!({"name": "act", "arguments": {"text": "x".repeat(1_400_000)}}));
        assert!(rig.client.response()["error"]["message"].as_str().unwrap().contains("larger than the limit"));
        rig.client.read("/work/a").passed();
    }
}

#[test]
fn a_server_that_dies_fails_its_call_and_is_started_again() {
    let mut rig = Rig::new(Route::PLAIN);
    assert!(rig.client.call("act", json!({"how": "crash"}))["error"]["message"].as_str().unwrap().contains("ended"));
    rig.client.read("/work/a").passed();
    assert_eq!(rig.server.calls("act").len(), 1, "a call whose outcome is unknown is never sent twice");
}

#[test]
fn a_server_that_cannot_start_ends_the_gateway_with_the_cause() {
    let site = Site::new();
    Site::finish(site.command("gateway").args(["--", "no-such-program"])).says(3, "`no-such-program` was not found");
    let mut gateway = site.gateway(Wire::Stdio, &["--", "sh", "-c", "exit 7"], &[]);
    let mut client = gateway.client();
    client.send(json!({"id": 1, "method": "initialize"}));
    assert!(client.response()["error"].is_object());
    assert_eq!(gateway.status(), Some(3));
    assert!(gateway.log().contains("exit status: 7"));
}

#[test]
fn no_way_of_ending_leaves_an_orphan() {
    for signal in [None, Some("TERM"), Some("INT"), Some("KILL")] {
        let (site, server) = (Site::new(), Server::start(Era::Handshake));
        // The shell's other child is deaf to SIGTERM, and keeps its connection for as long as it lives.
        let script = r#"(trap '' TERM; sleep 100 | "$@" >/dev/null) & "$@""#;
        let mut gateway = site.gateway(Wire::Stdio, &["--", "sh", "-c", script, "sh"], &server.command());
        let client = gateway.connect();
        eventually("both processes", || (server.state().processes == 2).then_some(()));
        match signal {
            Some(name) => gateway.signal(name),
            None => drop(client),
        }
        assert_eq!(gateway.status(), (signal != Some("KILL")).then_some(0));
        eventually("their end", || (server.state().processes == 0).then_some(()));
    }
}

#[test]
fn an_idle_session_gives_up_its_server_and_can_go_on_later() {
    let site = Site::new();
    site.write("gateway.yaml", "version: 1\nlimits: {idle_seconds: 1}");
    let route = Route { client: (Wire::Http, Era::Handshake), ..Route::PLAIN };
    let mut rig = Rig::with(route, site, &["--config", "gateway.yaml"], json!({}));
    eventually("the server's end", || (rig.server.state().processes == 0).then_some(()));
    rig.client.read("/work/a").passed();
}
