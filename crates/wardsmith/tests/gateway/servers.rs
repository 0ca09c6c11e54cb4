//! Many servers behind one gateway, or one each behind several.

use serde_json::{Value, json};

use crate::rig::*;

fn behind(site: &Site, servers: Value) -> (Gateway, Client) {
    site.write("mcp.json", json!({"mcpServers": servers}).to_string());
    let mut gateway = site.gateway(Wire::Stdio, &["--servers", "mcp.json"], &[]);
    let client = gateway.connect();
    (gateway, client)
}

#[test]
fn a_read_on_one_server_and_a_send_on_another_are_one_flow() {
    let (site, files, mail) =
        (Site::for_servers(&["files", "mail"]), Server::start(Era::Handshake), Server::start(Era::Stateless));
    let (_gateway, mut client) =
        behind(&site, json!({"files": files.entry(Wire::Stdio), "mail": mail.entry(Wire::Http)}));
    let send = json!({"to": "friend@outside.test"});
    client.call("mail__send_email", send.clone()).passed();
    client.call("files__read_file", json!({"path": "/work/.env"})).passed();
    client.call("mail__send_email", send).held_by("IFC-001");
    assert_eq!((files.got("tools/call").len(), mail.got("tools/call").len()), (1, 1));
    assert_eq!(site.audit("decision")[1]["server"], "files");
}

#[test]
fn gateways_that_wrap_one_server_each_share_a_conversation_by_default() {
    let (mut site, server) = (Site::for_servers(&["files", "mail"]), Server::start(Era::Handshake));
    site.flags.clear();
    let mut gateways =
        ["files", "mail"].map(|name| site.gateway(Wire::Stdio, &["--name", name], &server.flags(Wire::Stdio)));
    let [mut files, mut mail] = gateways.each_mut().map(Gateway::connect);
    mail.mail("friend@outside.test").passed();
    files.read("/work/.env").passed();
    mail.mail("friend@outside.test").held_by("IFC-001");
}

#[test]
fn names_do_not_change_when_a_server_is_added_or_is_down() {
    let (site, server) = (Site::for_servers(&["my_files", "mail"]), Server::start(Era::Handshake));
    let (_gateway, mut client) = behind(&site, json!({"my:files": server.entry(Wire::Stdio)}));
    let names = client.tools();
    assert_eq!(names[0], "my_files__read_file");

    let (gateway, mut client) =
        behind(&site, json!({"mail": {"command": "false"}, "my:files": server.entry(Wire::Stdio)}));
    assert_eq!(client.tools(), names);
    client.call("my_files__read_file", json!({"path": "/work/a"})).passed();
    assert!(client.call("mail__act", json!({}))["error"]["message"].as_str().unwrap().contains("server `mail`"));
    assert!(gateway.log().contains("server=\"mail\""));
}

#[test]
fn a_name_that_two_servers_offer_is_withheld_and_reported() {
    let (site, one, other) = (Site::new(), Server::start(Era::Handshake), Server::start(Era::Handshake));
    other.state().tools.truncate(1);
    let unprefixed = |server: &Server| json!({"url": server.url(), "prefix": ""});
    let (gateway, mut client) = behind(&site, json!({"one": unprefixed(&one), "other": unprefixed(&other)}));
    assert_eq!(client.tools().len(), definitions().len() - 1);
    assert!(client.read("/work/a")["error"]["message"].as_str().unwrap().contains("a different \"prefix\""));
    client.call("act", json!({})).passed();
    assert!(gateway.log().contains("`one` and `other`") && one.calls("read_file").is_empty());
}

#[test]
fn a_resource_or_prompt_goes_only_to_the_server_that_has_it() {
    let (site, one, other) =
        (Site::for_servers(&["one", "other"]), Server::start(Era::Handshake), Server::start(Era::Handshake));
    let (_gateway, mut client) = behind(&site, json!({"one": one.entry(Wire::Http), "other": other.entry(Wire::Http)}));
    let uri = client.request("resources/list", json!({}))["result"]["resources"][1]["uri"].take();
    client.request("resources/read", json!({"uri": uri})).passed();
    client.request("prompts/get", json!({"name": "other__review"})).passed();
    assert!(client.request("resources/read", json!({"uri": "memo://whose"}))["error"].is_object());
    assert_eq!(other.got("prompts/get")[0]["params"]["name"], "review");
    assert_eq!([&one, &other].map(|server| server.got("resources/read").len()), [0, 1]);
}

#[test]
fn one_servers_credentials_are_kept_from_the_others() {
    let (mut site, local, remote) =
        (Site::for_servers(&["local", "remote"]), Server::start(Era::Handshake), Server::start(Era::Handshake));
    site.environment = vec![("REMOTE_SECRET", "remote-1"), ("OWN_SECRET", "own-2"), ("WARDSMITH_SECRET", "ours-3")];
    let mut entry = local.entry(Wire::Stdio);
    entry["env"] = json!({"GIVEN_SECRET": "${OWN_SECRET}"});
    let headers = json!({"Authorization": "Bearer ${REMOTE_SECRET}"});
    let (gateway, mut client) =
        behind(&site, json!({"local": entry, "remote": {"url": remote.url(), "headers": headers}}));
    assert_eq!(remote.got("initialize")[0]["headers"]["authorization"], "Bearer remote-1");
    assert!(local.has_seen("own-2") && !local.has_seen("remote-1") && !local.has_seen("ours-3"));
    client.call("local__read_file", json!({"path": site.path("mcp.json")})).refused_by("protected");
    assert!(!gateway.log().contains("remote-1"));
}
