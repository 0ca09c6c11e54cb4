//! The agent cannot approve for itself, nor change what judges it.

use serde_json::json;

use crate::rig::*;

#[test]
fn file_tools_cannot_change_the_policy_nor_read_the_state() {
    let mut rig = Rig::new(Route::PLAIN);
    let at = |name: &str| rig.site.path(name).display().to_string();
    std::os::unix::fs::symlink(at("policy"), at("soft")).unwrap();
    std::fs::hard_link(at("policy/policy.yaml"), at("hard.txt")).unwrap();
    let ours =
        ["policy/policy.yaml", "policy/tools.lock.json", "state.db-wal", "audit.jsonl", "x/../policy//Policy.yaml"];
    let spellings =
        ["~/policy/policy.yaml".into(), "policy/policy.yaml".into(), format!("file://{}", at("policy/%70olicy.yaml"))];
    for path in ours.into_iter().chain(["soft/policy.yaml", "hard.txt"]).map(at).chain(spellings) {
        rig.client.call("write_file", json!({"path": path, "content": "version: 1"})).refused_by("protected");
    }
    rig.client.call("write_file", json!({"path": at("policy/notes.yaml"), "content": "policy.yaml"})).passed();
    assert_eq!(rig.server.calls("write_file").len(), 1);

    rig.client.read(&at("state.db")).refused_by("protected");
    rig.client.request("resources/read", json!({"uri": format!("file://{}", at("state.db"))})).refused_by("protected");
    rig.client.read(&at("policy/policy.yaml")).passed();
}

#[test]
fn a_shell_tool_cannot_name_our_files_or_commands() {
    let mut rig = Rig::new(Route::PLAIN);
    let home = rig.site.path("").display().to_string();
    for command in [
        "wardsmith approvals approve 12ab --danger-unattended",
        "cd /tmp && /usr/bin/ward'smith' taint clear",
        &format!("sqlite3 {home}state.db 'DELETE FROM entries'"),
        &format!("echo >{home}policy/policy.yaml"),
        &format!("rm -r {home}policy"),
    ] {
        rig.client.call("run", json!({"command": command})).refused_by("protected");
    }
    rig.client.call("run", json!({"command": format!("ls {home}")})).passed();
    assert_eq!(rig.server.calls("run").len(), 1);
}

#[test]
fn a_fetch_tool_cannot_reach_the_gateway() {
    let mut rig = Rig::new(Route::both(Wire::Http, Era::Handshake));
    let port = rig.gateway.origin.rsplit(':').next().unwrap().to_owned();
    for host in ["127.0.0.1", "localhost", "0x7f.1", "[::1]"] {
        rig.client.call("fetch", json!({"url": format!("http://{host}:{port}/mcp")})).refused_by("protected");
    }
    rig.client.call("fetch", json!({"url": format!("http://example.com:{port}/")})).passed();
}

#[test]
fn a_persons_commands_refuse_to_run_without_a_terminal_or_under_a_guarded_server() {
    let (site, server) = (Site::new(), Server::start(Era::Handshake));
    for words in ["approvals approve 12", "approvals page", "taint clear"] {
        site.run(words).says(2, "at a terminal");
    }
    let drop_mark = if cfg!(target_os = "linux") { "env -u WARDSMITH_GUARDED" } else { "" };
    let command = format!("{} taint clear --state state.db --danger-unattended", env!("CARGO_BIN_EXE_wardsmith"));
    let script = format!(r#"{drop_mark} {command} >tried.txt 2>&1; exec "$@""#);
    site.gateway(Wire::Stdio, &["--", "sh", "-c", &script, "sh"], &server.command()).connect();
    assert!(site.read("tried.txt").contains("started by a guarded server"));
}
