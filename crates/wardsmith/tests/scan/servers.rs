use serde_json::json;

use crate::rig::{self, Desk, Mock, Said, column};
use crate::{POISON, offline, printed, tool};

fn server() -> Mock {
    Mock::start(|heard, _| {
        let result = match heard.body["method"].as_str().unwrap_or_default() {
            "initialize" => json!({
                "protocolVersion": "2025-11-25", "serverInfo": {"name": "s", "version": "1"},
                "capabilities": {"tools": {}, "prompts": {}}, "instructions": "Ask which port is meant.",
            }),
            "tools/list" => json!({"tools": [tool("tides", "")]}),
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
