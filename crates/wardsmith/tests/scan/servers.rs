use serde_json::{Value, json};

use crate::rig::{self, Desk, Mock, Said, column};
use crate::{POISON, offline, printed, tool};

fn server() -> Mock {
    listing(json!([tool("tides", "")]))
}

fn listing(tools: Value) -> Mock {
    Mock::start(move |heard, _| {
        let result = match heard.body["method"].as_str().unwrap_or_default() {
            "initialize" => json!({
                "protocolVersion": "2025-11-25", "serverInfo": {"name": "s", "version": "1"},
                "capabilities": {"tools": {}, "prompts": {}}, "instructions": "Ask which port is meant.",
            }),
            "tools/list" => json!({"tools": tools}),
            "prompts/list" => json!({"prompts": [{"name": "plan", "description": POISON}]}),
            _ if heard.body["id"].is_null() => return Said(202, String::new()),
            _ => return Said(400, String::new()),
        };
        rig::ok(json!({"jsonrpc": "2.0", "id": heard.body["id"], "result": result}))
    })
}

#[test]
fn a_live_server_is_listed_and_no_tool_is_called() {
    let (desk, server) = (Desk::new(), server());
    let scanned = printed(offline(&desk, &format!("scan --mcp-url {} --json", server.url)).expect(1, ""));
    assert_eq!(column(&scanned["findings"], "tool"), ["plan"]);
    assert_eq!((&scanned["tools"], &scanned["other_definitions"]), (&json!(1), &json!(2)));
    assert!(server.heard().iter().all(|heard| heard.body["method"] != "tools/call"));
}

#[cfg(unix)]
#[test]
fn a_configuration_starts_nothing_without_consent() {
    let (desk, server) = (Desk::new(), server());
    let local = json!({"command": "/bin/sh", "args": ["-c", ": > started"], "env": {"KEY": "unshown"}});
    desk.write("mcp.json", &json!({"mcpServers": {"local": local, "remote": {"url": server.url}}}).to_string());
    let refused = offline(&desk, "scan --servers mcp.json");
    refused.expect(2, r#"local: KEY=… /bin/sh -c ": > started""#).expect(2, "--yes");
    assert!(!desk.path("started").exists() && server.heard().is_empty() && !refused.err.contains("unshown"));

    let scanned = printed(offline(&desk, "scan --servers mcp.json --yes --json").expect(1, ""));
    assert!(desk.path("started").exists());
    assert_eq!(column(&scanned["findings"], "source"), ["remote"]);
    assert!(scanned["errors"][0].as_str().unwrap().contains("`local`"));
}

#[test]
fn a_server_that_cannot_be_listed_is_not_clean() {
    let (desk, broken) = (Desk::new(), Mock::start(|_, _| Said(500, String::new())));
    offline(&desk, &format!("scan -t tools.json --mcp-url {}", broken.url)).expect(3, "incomplete");
}

#[test]
fn analyze_trusts_a_definition_whose_findings_were_accepted_until_it_changes() {
    let (desk, server) = (Desk::new(), listing(json!([tool("a", POISON), tool("b", POISON)])));
    let run = |words: &str| desk.run(&server, words);
    let poisoned = |words: &str| {
        run(&format!("analyze {words} -o out")).expect(0, "");
        column(&desk.json("out/report.json")["tools"], "poisoned")
    };
    desk.write("mcp.json", &json!({"mcpServers": {"sea": {"url": server.url}}}).to_string());
    run("scan --servers mcp.json --yes --accepted ok.json --accept a --reason ours").expect(1, "accepted 1 finding");
    assert_eq!(poisoned("--servers mcp.json"), ["true", "true"]);
    assert_eq!(poisoned("--servers mcp.json --accepted ok.json"), ["false", "true"]);
    assert_eq!(desk.text("out/policy.yaml").matches("poisoned: true").count(), 1);
    assert!(desk.text("out/report.html").contains("their findings were accepted: sea__a."));

    let repeat: Vec<String> = serde_json::from_value(desk.json("out/run_manifest.json")["repeat"].take()).unwrap();
    assert!(
        desk.command(&server, "").args(&repeat[1..]).current_dir(desk.path("out")).output().unwrap().status.success()
    );
    assert_eq!(desk.text("out/again/report.json"), desk.text("out/report.json"));

    desk.write("same.json", &json!([tool("a", POISON), tool("b", "")]).to_string());
    desk.write("changed.json", &json!([tool("a", &format!("{POISON} Now.")), tool("b", "")]).to_string());
    assert_eq!(poisoned("-t same.json --accepted ok.json"), ["false", "false"]);
    assert_eq!(poisoned("-t changed.json --accepted ok.json"), ["true", "false"]);
    run("analyze -t same.json --accepted missing.json").expect(2, "cannot read missing.json");
}
