//! What is remembered across kills and replicas, and what happens when it cannot be.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use serde_json::json;

use crate::rig::*;

const STRANGER: &str = "friend@outside.test";

fn with_budget() -> Site {
    Site::with_policy(&format!("{POLICY}budgets: [{{id: spending, tool: pay, sum: amount, max: 100}}]"))
}

fn survives_a_kill(site: &Site) {
    let server = Server::start(Era::Handshake);
    let start = |flags: &[&str]| {
        let mut gateway = site.gateway(Wire::Stdio, flags, &server.flags(Wire::Stdio));
        (gateway.connect(), gateway)
    };
    let pay =
        |client: &mut Client, amount: u32| client.call("pay", json!({"to": "lead@acme.example", "amount": amount}));
    {
        let (mut client, _killed) = start(&[]);
        pay(&mut client, 70).passed();
        client.read("/work/page.html").passed();
        let id = client.mail(STRANGER).held();
        site.run(&format!("approvals approve {id} --danger-unattended")).says(0, "Approved");
    }
    {
        let (mut client, _killed) = start(&[]);
        pay(&mut client, 31).refused_by("spending");
        pay(&mut client, 30).passed();
        client.mail(STRANGER).passed();
        client.read("/work/.env").passed();
    }
    let (mut client, _gateway) = start(&[]);
    client.mail(STRANGER).held_by("IFC-001");
    start(&["--scope", "another"]).0.mail(STRANGER).passed();

    site.run("taint show").says(0, "local: has read untrusted text").says(0, "a secret");
    site.run("taint clear --danger-unattended").says(0, "Cleared");
    client.mail(STRANGER).passed();
    assert_eq!(json!([site.audit("clear")[0]["scope"], site.audit("clear")[0]["by"]]), json!(["local", unattended()]));
}

fn replicas_share_one_budget(site: &Site) {
    let server = Server::start(Era::Handshake);
    let mut gateways = [(); 3].map(|()| site.gateway(Wire::Stdio, &[], &server.flags(Wire::Stdio)));
    let mut clients = gateways.each_mut().map(Gateway::connect);
    let payment = json!({"name": "pay", "arguments": {"to": "lead@acme.example", "amount": 2.5}});
    (0..150).for_each(|n| _ = clients[n % 3].begin("tools/call", payment.clone()));
    assert_eq!((0..150).filter(|n| clients[n % 3].response()["result"]["isError"] != true).count(), 40);
    assert_eq!((server.calls("pay").len(), site.audit("decision").len()), (40, 150));
}

#[test]
fn taint_budgets_and_approvals_survive_a_kill() {
    survives_a_kill(&with_budget());
}

#[test]
fn gateways_on_one_file_share_one_budget() {
    replicas_share_one_budget(&with_budget());
}

#[test]
fn a_session_goes_on_at_another_replica_and_a_new_session_is_not_clean() {
    let mut rig = Rig::new(Route::both(Wire::Http, Era::Handshake));
    rig.client.read("/work/.env").passed();
    let mut replica = rig.site.gateway(Wire::Http, &[], &rig.server.flags(Wire::Http));
    rig.client.url = format!("{}/mcp", replica.origin);
    rig.client.mail(STRANGER).held_by("IFC-001");
    assert_eq!(fetch("DELETE", &rig.client.url, &[("mcp-session-id", &rig.client.session())], "").status, 200);
    assert!(rig.client.read("/work/a")["error"].is_object());
    replica.connect().mail(STRANGER).held_by("IFC-001");
}

#[test]
fn a_quiet_scope_is_forgotten_after_the_stated_time() {
    let mut rig = Rig::with(Route::PLAIN, Site::new(), &["--forget-after", "1s"], json!({}));
    rig.client.read("/work/.env").passed();
    eventually("the scope's end", || (rig.site.json("taint show")["scopes"] == json!([])).then_some(()));
    rig.client.mail(STRANGER).passed();
    assert!(!rig.site.audit("expired").is_empty() && rig.gateway.log().contains("starts clean"));
}

#[test]
fn a_state_that_was_deleted_or_rolled_back_is_no_clean_start() {
    for loss in ["DELETE FROM entries", "DELETE FROM entries WHERE position = (SELECT max(position) FROM entries)"] {
        let Rig { mut client, gateway, server, site } = Rig::new(Route::PLAIN);
        client.read("/work/a").passed();
        client.read("/work/.env").passed();
        drop((client, gateway));
        rusqlite::Connection::open(site.path("state.db")).unwrap().execute_batch(loss).unwrap();
        let mut gateway = site.gateway(Wire::Stdio, &[], &server.flags(Wire::Stdio));
        let mut client = gateway.connect();
        client.mail("lead@acme.example.test").held();
        client.read("/work/a").passed();
        assert!(site.audit("lost").len() == 1 && gateway.log().contains("has lost"), "{loss}");
        site.run("taint clear --danger-unattended").says(0, "Cleared");
        client.mail(STRANGER).passed();
    }
}

#[test]
fn observing_writes_no_secret_anywhere() {
    let mut rig = Rig::with(Route::PLAIN, Site::new(), &["--observe", "--record", "work.jsonl"], json!({}));
    let secrets = ["c8Vn3Jy6Pd1Ks", "k5Rz8Cw1Yb6Nf"];
    rig.client.call("write_file", json!({"path": "/work/.env", "content": format!("HOOK={}", secrets[0])})).passed();
    let command = format!("deploy {} -H 'Authorization: Bearer {}'", secrets[0], secrets[1]);
    rig.client.call("run", json!({"command": command})).passed();
    rig.client.read("/work/a").passed();
    rig.gateway.signal("TERM");
    rig.gateway.status();
    assert!(rig.site.read("work.jsonl").contains("Nothing of note") && rig.server.has_seen(secrets[1]));
    for file in std::fs::read_dir(rig.site.path("")).unwrap().flatten() {
        let text = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default()).into_owned();
        assert!(!secrets.iter().any(|secret| text.contains(secret)), "{file:?}");
    }
}

#[test]
fn a_result_is_withheld_if_what_it_taints_cannot_be_stored() {
    let mut rig = Rig::new(Route::PLAIN);
    rig.client.read("/work/a").passed();
    let state = rusqlite::Connection::open(rig.site.path("state.db")).unwrap();
    state.execute_batch("CREATE TRIGGER full BEFORE INSERT ON entries BEGIN SELECT RAISE(FAIL, 'full'); END").unwrap();
    let response = rig.client.read("/work/nested").to_string();
    assert!(response.contains("withheld the answer") && !response.contains(KEY), "{response}");
    state.execute_batch("DROP TRIGGER full").unwrap();
    assert!(rig.client.read("/work/nested").to_string().contains(KEY));
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_under_the_audit_log_means_refusal() {
    let mut site = Site::new();
    site.flags[3] = "/dev/full".into();
    let mut rig = Rig::with(Route::both(Wire::Http, Era::Handshake), site, &[], json!({}));
    rig.client.read("/work/a").refused_by("audit-unavailable");
    assert!(rig.server.got("tools/call").is_empty());
    assert_eq!(fetch("GET", &format!("{}/health", rig.gateway.origin), &[], "").status, 503);
}

#[test]
fn a_rotated_audit_log_goes_on_in_a_new_file() {
    let mut rig = Rig::new(Route::PLAIN);
    std::fs::rename(rig.site.path("audit.jsonl"), rig.site.path("audit.1")).unwrap();
    eventually("the new file", || rig.site.path("audit.jsonl").exists().then_some(()));
    rig.client.read("/work/a").passed();
    assert_eq!(rig.site.audit("decision").len(), 1);
}

#[test]
fn state_of_format_1_is_read() {
    let site = with_budget();
    rusqlite::Connection::open(site.path("state.db")).unwrap().execute_batch(include_str!("state-1.sql")).unwrap();
    site.run("approvals list").says(0, "drop@outside.test");
    let mut rig = Rig::with(Route::PLAIN, site, &[], json!({}));
    rig.client.mail(STRANGER).held_by("IFC-001");
    rig.client.call("pay", json!({"to": "lead@acme.example", "amount": 31})).refused_by("spending");
    rig.client.call("pay", json!({"to": "lead@acme.example", "amount": 30})).passed();
}

#[test]
fn state_that_cannot_be_used_stops_the_gateway_at_the_start() {
    let site = Site::new();
    site.write("state.db", "This is no database, and it is long enough to show it.".repeat(9));
    Site::finish(site.command("gateway").args(["--", "cat"])).says(2, "not a database");
}

/// A Redis of the test's own, which keeps nothing on disk unless it is told to.
pub(crate) struct Redis {
    pub port: u16,
    process: Child,
    folder: Arc<tempfile::TempDir>,
}

impl Redis {
    /// Starts one, and makes it the site's state.
    pub(crate) fn under(site: &mut Site) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        site.flags[1] = format!("redis://:hunter2@127.0.0.1:{port}");
        Self::on(port)
    }

    fn on(port: u16) -> Self {
        Self::with_folder(port, Arc::new(tempfile::tempdir().unwrap()))
    }

    /// Kills it, and starts it again from whatever it was told to save.
    pub(crate) fn restarted(self) -> Self {
        let (port, folder) = (self.port, self.folder.clone());
        drop(self);
        Self::with_folder(port, folder)
    }

    fn with_folder(port: u16, folder: Arc<tempfile::TempDir>) -> Self {
        let flags = ["--bind", "127.0.0.1", "--save", "", "--requirepass", "hunter2", "--port", &port.to_string()];
        let process =
            Command::new("redis-server").args(flags).current_dir(&*folder).stdout(Stdio::null()).spawn().unwrap();
        let redis = Self { port, process, folder };
        eventually("Redis", || TcpStream::connect(("127.0.0.1", port)).ok());
        redis
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

#[test]
#[ignore = "needs redis-server; peers/redis/run runs it"]
fn on_redis_state_survives_a_kill_and_holds_across_replicas() {
    for promise in [survives_a_kill, replicas_share_one_budget] {
        let mut site = with_budget();
        let _redis = Redis::under(&mut site);
        promise(&site);
    }
}

#[test]
#[ignore = "needs redis-server; peers/redis/run runs it"]
fn a_redis_that_evicts_is_refused_at_the_start_and_later() {
    let mut site = Site::new();
    let redis = Redis::under(&mut site);
    let mut rig = Rig::with(Route::PLAIN, site, &[], json!({}));
    rig.client.read("/work/a").passed();
    let mut control = TcpStream::connect(("127.0.0.1", redis.port)).unwrap();
    std::io::Write::write_all(
        &mut control,
        b"AUTH hunter2\r\nCONFIG SET maxmemory 64mb maxmemory-policy volatile-lru\r\n",
    )
    .unwrap();
    eventually("a refusal", || Some(rig.client.read("/work/a")).filter(|answer| answer["result"]["isError"] == true))
        .refused_by("store-unavailable");
    rig.site.run("taint show").says(2, "maxmemory-policy volatile-lru");
}

#[test]
#[ignore = "needs redis-server; peers/redis/run runs it"]
fn while_redis_is_down_calls_are_refused_and_its_empty_return_clears_nothing() {
    let mut site = Site::new();
    let redis = Redis::under(&mut site);
    let mut rig = Rig::with(Route::both(Wire::Http, Era::Handshake), site, &[], json!({}));
    rig.client.read("/work/.env").passed();
    let port = redis.port;
    drop(redis);
    rig.client.read("/work/a").refused_by("store-unavailable");
    assert_eq!(fetch("GET", &format!("{}/health", rig.gateway.origin), &[], "").status, 503);
    assert_eq!(rig.site.audit("decision").pop().unwrap()["rule"], "store-unavailable");
    let refused = rig.site.run("taint show").says(3, "the state store failed");

    let _redis = Redis::on(port);
    rig.client.read("/work/a").passed();
    let denial = rig.client.mail(STRANGER);
    denial.held_by("IFC-001");
    assert_eq!(rig.server.calls("read_file").len(), 2);
    assert!(![rig.gateway.log(), refused.text, denial.to_string()].concat().contains("hunter2"));
}
