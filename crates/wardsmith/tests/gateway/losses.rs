//! A Redis that forgets, under replicas that each saw only a part of what it held.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::rig::*;
use crate::state::Redis;

const STRANGER: &str = "friend@outside.test";

pub(crate) fn tell(redis: &Redis, command: &str) {
    let mut control = TcpStream::connect(("127.0.0.1", redis.port)).unwrap();
    write!(control, "AUTH hunter2\r\n{command}\r\n").unwrap();
    assert_eq!(BufReader::new(control).lines().nth(1).unwrap().unwrap(), "+OK");
}

/// A gateway with an audit log, and so notes, of its own.
fn replica(site: &mut Site, server: &Server, name: &str) -> (Gateway, Client) {
    site.flags[3] = format!("{name}.jsonl");
    let mut gateway = site.gateway(Wire::Stdio, &[], &server.flags(Wire::Stdio));
    let client = gateway.connect();
    (gateway, client)
}

fn pay(client: &mut Client) -> Value {
    client.call("pay", json!({"to": "lead@acme.example", "amount": 1}))
}

#[test]
#[ignore = "needs redis-server; peers/redis/run runs it"]
fn when_redis_forgets_what_only_a_dead_replica_knew_nothing_goes_out_until_a_person_accepts_it() {
    let policy =
        format!("{POLICY}budgets: [{{id: daily, tool: act, max: 1, per: day}}, {{id: one, tool: pay, max: 1}}]");
    let (mut site, server) = (Site::with_policy(&policy), Server::start(Era::Handshake));
    let redis = Redis::under(&mut site);
    let (_other, mut on_other) = replica(&mut site, &server, "other");
    on_other.mail(STRANGER).passed();
    let (first, mut on_first) = replica(&mut site, &server, "first");
    for answer in [pay(&mut on_first), on_first.call("act", json!({})), on_first.read("/work/.env")] {
        answer.passed();
    }
    drop(first);
    tell(&redis, "FLUSHALL");

    on_other.mail(STRANGER).held_by("IFC-001");
    pay(&mut on_other).held();
    on_other.call("act", json!({})).held_by("state-lost");
    on_other.read("/work/a").passed();
    let (_newcomer, mut on_newcomer) = replica(&mut site, &server, "newcomer");
    on_newcomer.mail(STRANGER).held_by("IFC-001");
    assert!(site.read("other.jsonl").contains("taint clear --lost"));

    site.run("taint clear --danger-unattended").says(2, "see --lost");
    site.run("taint clear --lost --danger-unattended").says(0, "1 scope started afresh");
    on_newcomer.mail(STRANGER).passed();
    pay(&mut on_other).passed();
}

#[test]
#[ignore = "needs redis-server; peers/redis/run runs it"]
fn a_redis_that_comes_back_from_an_older_snapshot_has_forgotten() {
    let (mut site, server) = (Site::new(), Server::start(Era::Handshake));
    let redis = Redis::under(&mut site);
    let (gateway, mut client) = replica(&mut site, &server, "first");
    client.mail(STRANGER).passed();
    tell(&redis, "SAVE");
    client.read("/work/.env").passed();
    drop(gateway);
    let _redis = redis.restarted();
    let (_gateway, mut client) = replica(&mut site, &server, "newcomer");
    client.mail(STRANGER).held_by("IFC-001");
}
