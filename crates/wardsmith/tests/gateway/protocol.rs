//! What passes between a client and a server, over both transports and across both eras.

use serde_json::{Value, json};

use crate::rig::*;

#[test]
fn an_allowed_call_passes_and_a_refused_one_never_reaches_the_server() {
    for route in Route::all() {
        let Rig { mut client, server, site, gateway: _gateway } = Rig::new(route);
        let written = client.call("write_file", json!({"path": "/work/notes.txt", "content": "a"}));
        assert_eq!(written.passed(), "done");
        let expected = if route.client.1 == Era::Stateless { json!("complete") } else { Value::Null };
        assert_eq!(written["result"]["resultType"], expected);
        client.call("write_file", json!({"path": "/work/x/../.bashrc", "content": "a"})).refused_by("start-up-files");
        assert_eq!(server.calls("write_file").len(), 1);
        let decisions: Vec<_> =
            site.audit("decision").iter().map(|e| json!([e["decision"], e["gate"], e["rule"]])).collect();
        assert_eq!(decisions, [json!(["allow", null, null]), json!(["deny", "rules", "start-up-files"])]);
    }
}

#[test]
fn each_revision_with_a_handshake_is_spoken_as_asked() {
    let mut rig = Rig::new(Route::both(Wire::Http, Era::Handshake));
    let asked = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"].map(|revision| (revision, revision));
    for (asked, spoken) in asked.into_iter().chain([("2031-01-01", "2025-11-25")]) {
        let mut client = rig.gateway.client();
        client.initialize(asked);
        assert_eq!(client.greeting["protocolVersion"], spoken);
        client.read("/work/a").passed();
        assert_eq!(rig.server.got("tools/call").pop().unwrap()["headers"]["mcp-protocol-version"], spoken);
    }
}

#[test]
fn unknown_fields_and_all_pages_are_kept() {
    for route in Route::all() {
        let mut rig = Rig::new(route);
        assert_eq!(rig.client.request("tools/list", json!({}))["result"]["tools"], json!(definitions()));
        let params = json!({"name": "act", "arguments": {"how": "rich"}, "_meta": {"trace/id": 7}, "future": true});
        let result = rig.client.request("tools/call", params)["result"].take();
        assert_eq!(
            json!([result["structuredContent"], result["_meta"], result["future"]]),
            json!([{"n": 1.5}, {"a/b": 1}, [null]])
        );
        let sent = &rig.server.calls("act")[0];
        assert_eq!(json!([sent["_meta"]["trace/id"], sent["future"]]), json!([7, true]));
    }
}

#[test]
fn resources_prompts_and_completions_pass() {
    for route in Route::all() {
        let mut rig = Rig::new(route);
        let completing =
            json!({"ref": {"type": "ref/prompt", "name": "review"}, "argument": {"name": "a", "value": "r"}});
        for (method, params, place, expected) in [
            ("resources/list", json!({}), "/resources/0/name", "memo"),
            ("resources/read", json!({"uri": "memo://a"}), "/contents/0/text", "Nothing of note"),
            ("prompts/list", json!({}), "/prompts/0/name", "review"),
            ("prompts/get", json!({"name": "review"}), "/messages/0/content/text", "Review it"),
            ("completion/complete", completing, "/completion/values/0", "rust"),
        ] {
            let response = rig.client.request(method, params);
            assert_eq!(response["result"].pointer(place), Some(&json!(expected)), "{response}");
        }
    }
}

#[test]
fn a_subscriber_hears_of_its_resources_and_no_others() {
    for route in Route::all() {
        let mut rig = Rig::new(route);
        rig.client.listen(&["memo://mine"]);
        for uri in ["memo://other", "memo://mine"] {
            rig.server.announce("notifications/resources/updated", json!({"uri": uri}));
        }
        assert_eq!(rig.client.hear("notifications/resources/updated")["params"]["uri"], "memo://mine");
    }
}

#[test]
fn sampling_elicitation_and_roots_reach_the_client_and_its_answers_the_server() {
    for route in Route::all() {
        let mut rig = Rig::with(route, Site::new(), &[], json!({"sampling": {}, "elicitation": {}, "roots": {}}));
        for method in ["sampling/createMessage", "elicitation/create", "roots/list"] {
            rig.client.answer = json!({"action": "accept", "for": method});
            assert_eq!(rig.client.call("act", json!({"how": method})).passed(), rig.client.answer.to_string());
            rig.client.hear(method);
        }
    }
}

#[test]
fn a_round_token_works_once_and_only_for_its_own_call() {
    let policy = format!("{POLICY}budgets: [{{id: one-call, tool: act, max: 1}}]");
    let route = Route::both(Wire::Http, Era::Stateless);
    let mut rig = Rig::with(route, Site::with_policy(&policy), &[], json!({"elicitation": {}}));
    let mut params = json!({"name": "act", "arguments": {"how": "elicitation/create"}});
    params["requestState"] = rig.client.request("tools/call", params.clone())["result"]["requestState"].take();
    params["inputResponses"] = json!({"q": {"action": "decline"}});
    assert_ne!(params["requestState"], "the server's own");

    let mut other = params.clone();
    other["arguments"]["text"] = "more".into();
    assert_eq!(rig.client.request("tools/call", other)["error"]["code"], -32602);
    rig.client.request("tools/call", params.clone()).passed();
    assert_eq!(rig.client.request("tools/call", params)["error"]["code"], -32602);
    rig.client.call("act", json!({})).refused_by("one-call");
}

#[test]
fn a_cancellation_is_passed_on_for_every_method() {
    for route in Route::all() {
        let mut rig = Rig::new(route);
        let requests = [
            ("tools/call", json!({"name": "act", "arguments": {"how": "hang"}})),
            ("resources/read", json!({"uri": "memo://hang"})),
        ];
        for (done, (method, params)) in requests.into_iter().enumerate() {
            rig.client.begin(method, params);
            let sent = eventually("the request", || rig.server.got(method).pop());
            rig.client.cancel();
            eventually("its cancellation", || match route.server {
                (Wire::Http, Era::Stateless) => (rig.server.state().hang_ups > done).then_some(()),
                _ => (rig.server.got("notifications/cancelled").pop()?["params"]["requestId"] == sent["id"])
                    .then_some(()),
            });
        }
        rig.client.read("/work/a").passed();
    }
}

#[test]
fn a_tasks_output_is_recorded_as_its_tools_result() {
    for route in Route::all() {
        let mut rig = Rig::with(route, Site::new(), &[], json!({"extensions": {"io.modelcontextprotocol/tasks": {}}}));
        let mut response = rig.client.read("/work/slow");
        if route.client.1 == route.server.1 {
            assert!(!response.to_string().contains(KEY));
            let method = if route.client.1 == Era::Stateless { "tasks/get" } else { "tasks/result" };
            response = rig.client.request(method, json!({"taskId": "t1"}));
        }
        assert!(response.to_string().contains(KEY), "{response}");
        rig.client.mail("friend@outside.test").held_by("IFC-001");
    }
}

#[test]
fn a_stateless_request_must_agree_with_its_headers() {
    let rig = Rig::new(Route::both(Wire::Http, Era::Stateless));
    let post = |version: &str, method: &str, name: &str| {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"name": "act", "_meta": meta}});
        let headers = [
            ("content-type", "application/json"),
            ("mcp-protocol-version", version),
            ("mcp-method", method),
            ("mcp-name", name),
        ];
        let answer = fetch("POST", &rig.client.url, &headers, &body.to_string());
        (answer.status, serde_json::from_str::<Value>(&answer.body).unwrap()["error"]["code"].as_i64())
    };
    assert_eq!(post("2026-07-28", "tools/call", "read_file"), (400, Some(-32020)));
    assert_eq!(post("2031-01-01", "tools/call", "act"), (400, Some(-32022)));
    assert_eq!(post("2026-07-28", "ping", "act"), (404, Some(-32601)));
    assert_eq!(post("2026-07-28", "tools/call", "act"), (200, None));
    assert_eq!(rig.server.calls("act").len(), 1);
    assert_eq!(fetch("GET", &rig.client.url, &[], "").status, 405);
}
