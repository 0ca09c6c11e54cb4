//! The issuer service, on a loopback port.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use wardsmith_warrant::{RevocationList, WarrantId};

use crate::desk::{Desk, paying};

/// The tokens whose hashes are in the sample configuration.
const BILLING: &str = "billing-billing-billing-billing-billing";
const SUPPORT: &str = "support-support-support-support-support";
const START: &str = "issuer --config issuer-v1.yaml --port 0";

struct Issuer<'a> {
    desk: &'a Desk,
    process: Child,
    address: String,
}

impl<'a> Issuer<'a> {
    fn start(desk: &'a Desk) -> Self {
        let mut process = desk.command(START).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.as_mut().unwrap()).lines();
        let address = log.find_map(|line| Some(line.unwrap().strip_prefix("listening on http://")?.to_owned()));
        Self { desk, process, address: address.unwrap() }
    }

    fn send(&self, route: &str, token: &str, body: &str) -> (u16, String) {
        let (mut stream, mut reply, length) = (TcpStream::connect(&self.address).unwrap(), String::new(), body.len());
        let headers =
            format!("host: issuer\r\nauthorization: Bearer {token}\r\ncontent-length: {length}\r\nconnection: close");
        stream.write_all(format!("{route} HTTP/1.1\r\n{headers}\r\n\r\n{body}").as_bytes()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn order(&self, token: &str, facts: Value) -> (u16, String) {
        let order = json!({"template": "pay", "holder": self.desk.read("agent.pub"), "facts": facts});
        self.send("POST /v1/warrants", token, &order.to_string())
    }

    /// Saves a new warrant under `name`, and gives the body that would revoke it.
    fn mint(&self, name: &str) -> String {
        let minted: Value = serde_json::from_str(&self.order(BILLING, json!({"invoice": 17, "amount": 50})).1).unwrap();
        self.desk.write(name, minted["warrant"].as_str().unwrap());
        json!({"id": minted["id"]}).to_string()
    }

    /// The verdict of a verifier that has just fetched the list.
    fn judge(&self, chain: &str, holder: &str, more_roots: &str) -> String {
        self.desk.write("list", self.send("GET /v1/revocations", "", "").1);
        let checking = format!("--root root.pub{more_roots} --revocations list --max-list-age 1m");
        self.desk.judge(&paying(chain, holder, 50), &checking)
    }
}

impl Drop for Issuer<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn a_caller_mints_only_from_its_own_templates() {
    let desk = Desk::new();
    let issuer = Issuer::start(&desk);
    assert_eq!(
        ["", &BILLING[1..], SUPPORT, BILLING].map(|token| issuer.order(token, json!({})).0),
        [401, 401, 403, 200]
    );
    assert_eq!(issuer.order(BILLING, json!({"invoice": "17"})).0, 400);
    issuer.mint("task");
    assert_eq!(issuer.judge("task", "agent", ""), "allow");
    assert_eq!(issuer.send("GET /health", "", "").0, 200);
}

#[test]
fn a_caller_revokes_only_its_own_and_that_survives_a_kill_and_a_new_root() {
    let desk = Desk::new();
    let issuer = Issuer::start(&desk);
    let (withdrawal, _) = (issuer.mint("revoked"), issuer.mint("kept"));
    assert_eq!([SUPPORT, BILLING].map(|token| issuer.send("POST /v1/revocations", token, &withdrawal).0), [403, 200]);
    drop(issuer);

    desk.save("next.pub", "keygen next.key");
    desk.edit("issuer-v1.yaml", "root.key", "next.key");
    let issuer = Issuer::start(&desk);
    issuer.mint("new");
    let verdicts = ["revoked", "kept", "new"].map(|chain| issuer.judge(chain, "agent", " --root next.pub"));
    assert_eq!(verdicts, ["warrant-revoked", "allow", "allow"]);
    let roots: Value = serde_json::from_str(&issuer.send("GET /v1/roots", "", "").1).unwrap();
    assert_eq!([&roots["current"], &roots["retired"][0]["key"]], [&desk.read("next.pub"), &desk.read("root.pub")]);
}

#[test]
fn a_holder_may_ask_to_revoke_its_own_link_and_a_stranger_may_not() {
    let desk = Desk::new();
    let issuer = Issuer::start(&desk);
    issuer.mint("task");
    desk.save("part", "narrow task --key agent.key --holder helper.pub");
    let ask = |words: &str| {
        issuer.send("POST /v1/revocation-requests", "", &desk.run(&format!("revoke {words} --request done"), 0)).0
    };
    assert_eq!(
        ["part --key controller.key", "task --key helper.key", "part --key helper.key"].map(ask),
        [403, 403, 200]
    );
    assert_eq!([issuer.judge("task", "agent", ""), issuer.judge("part", "helper", "")], ["allow", "warrant-revoked"]);
}

#[test]
fn the_stored_state_opens_and_newer_formats_are_refused_by_name() {
    let desk = Desk::new();
    let mut state = std::fs::read(desk.path("issuer-v1.db")).unwrap();
    let list: RevocationList = Issuer::start(&desk).send("GET /v1/revocations", "", "").1.parse().unwrap();
    assert!(list.revokes(&WarrantId([7; 16])));

    let complaint = || String::from_utf8(desk.command(START).output().unwrap().stderr).unwrap();
    const LAST_BYTE_OF_USER_VERSION: usize = 63;
    state[LAST_BYTE_OF_USER_VERSION] = 2;
    desk.write("newer.db", state);
    desk.edit("issuer-v1.yaml", "issuer-v1.db", "newer.db");
    assert!(complaint().contains("state has format 2"));
    desk.edit("issuer-v1.yaml", "version: 1", "version: 2");
    assert!(complaint().contains("issuer format 2"));
}

#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let pause = |_: &u32| std::thread::sleep(std::time::Duration::from_millis(50));
    assert!((0..1200).inspect(pause).any(|_| holds()), "never happened: {what}");
}

#[test]
fn a_changed_token_or_key_takes_effect_while_it_runs_and_a_mistake_keeps_no_token_alive() {
    const NEXT: &str = "rotated-rotated-rotated-rotated-rotated";
    let (desk, hash) = (Desk::new(), |token: &str| wardsmith_checkpoint::digest::of_bytes(token));
    let issuer = Issuer::start(&desk);
    issuer.mint("task");
    desk.save("next.pub", "keygen next.key");
    desk.edit("issuer-v1.yaml", "root.key", "next.key");
    desk.edit("issuer-v1.yaml", &hash(BILLING), &hash(NEXT));
    eventually("the new token", || issuer.order(NEXT, json!({})).0 == 200);
    assert_eq!(issuer.order(BILLING, json!({})).0, 401);
    assert!(issuer.send("GET /v1/roots", "", "").1.contains(&desk.read("next.pub")));

    desk.write("pay.yaml", "version: 1\ntools: [");
    desk.edit("issuer-v1.yaml", &hash(SUPPORT), &hash("another"));
    eventually("the end of a token", || issuer.send("GET /metrics", SUPPORT, "").0 == 401);
    assert_eq!(issuer.order(NEXT, json!({})).0, 200);
    let metrics = issuer.send("GET /metrics", NEXT, "").1;
    let series = [
        r#"reloads_total{outcome="failed"}"#,
        r#"minted_total{caller="billing",template="pay"} 3"#,
        r#"refusals_total{status="401"}"#,
    ];
    assert!(series.iter().all(|name| metrics.contains(&format!("wardsmith_issuer_{name}"))), "{metrics}");
}

#[test]
fn a_url_is_never_taken_for_a_path() {
    let desk = Desk::new();
    desk.edit("issuer-v1.yaml", "issuer-v1.db", "postgres://user:hunter2@127.0.0.1/issuer");
    let complaint = String::from_utf8(desk.command(START).output().unwrap().stderr).unwrap();
    assert!(complaint.contains("not a Redis or Valkey") && !complaint.contains("hunter2"), "{complaint}");
    assert!(!desk.path("postgres:").exists());
}
