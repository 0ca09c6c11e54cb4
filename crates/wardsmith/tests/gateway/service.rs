//! The gateway as a service: who may call, from where, and how much.

use std::io::Read;
use std::net::TcpStream;

use aws_lc_rs::signature::{ECDSA_P521_SHA512_FIXED_SIGNING, EcdsaKeyPair, Ed25519KeyPair, KeyPair};
use data_encoding::BASE64URL_NOPAD;
use serde_json::{Value, json};

use crate::rig::*;

const STRANGER: &str = "friend@outside.test";

fn serve(site: &Site, config: &str, server: &Server) -> Gateway {
    site.write("gateway.yaml", config);
    site.gateway(Wire::Http, &["--config", "gateway.yaml"], &server.flags(Wire::Http))
}

fn bearing(gateway: &mut Gateway, token: &str) -> Client {
    gateway.client().with_header("authorization", &format!("Bearer {token}"))
}

fn initialize(gateway: &Gateway, headers: &[(&str, &str)]) -> Http {
    let headers = [headers, &[("content-type", "application/json")]].concat();
    fetch("POST", &format!("{}/mcp", gateway.origin), &headers, r#"{"jsonrpc":"2.0","id":1,"method":"initialize"}"#)
}

/// The sample names two callers, whose tokens are `editor-token` and `nightly-token`.
fn with_callers() -> (Site, Server, Gateway) {
    let (site, server) = (Site::new(), Server::start(Era::Handshake));
    site.write("policy/nightly.yaml", format!("{POLICY}  - {{id: no-acting, tool: act, action: deny}}"));
    let gateway = serve(&site, include_str!("gateway-1.yaml"), &server);
    (site, server, gateway)
}

#[test]
fn each_caller_has_its_own_policy_and_scope_and_its_token_stays_here() {
    let (site, server, mut gateway) = with_callers();
    let [mut editor, mut nightly] =
        ["editor-token", "nightly-token"].map(|token| bearing(&mut gateway, token).open(Era::Handshake, json!({})));
    editor.call("act", json!({})).passed();
    nightly.call("act", json!({})).refused_by("no-acting");
    editor.read("/work/.env").passed();
    editor.mail(STRANGER).held_by("IFC-001");
    nightly.mail(STRANGER).passed();
    assert_eq!(site.audit("decision")[1]["caller"], "nightly");
    assert!(!server.has_seen("-token") && !(gateway.log() + &site.read("audit.jsonl")).contains("-token"));

    for headers in [&[][..], &[("authorization", "Bearer guess")], &[("authorization", "Basic editor-token")]] {
        assert_eq!(initialize(&gateway, headers).status, 401);
    }
    let borrowed = [("authorization", "Bearer nightly-token"), ("mcp-session-id", &*editor.session())];
    assert_eq!(fetch("DELETE", &editor.url, &borrowed, "").status, 404);
}

#[test]
fn a_task_belongs_to_the_caller_that_started_it() {
    let (_site, _server, mut gateway) = with_callers();
    let [mut editor, mut nightly] =
        ["editor-token", "nightly-token"].map(|token| bearing(&mut gateway, token).open(Era::Handshake, json!({})));
    editor.read("/work/slow").passed();
    assert_eq!(nightly.request("tasks/result", json!({"taskId": "t1"}))["error"]["message"], "Unknown task");
    editor.request("tasks/result", json!({"taskId": "t1"})).passed();
}

#[test]
fn only_the_configured_header_narrows_a_scope() {
    let (_site, _server, mut gateway) = with_callers();
    let mut chat = |header: &str, id: &str| {
        bearing(&mut gateway, "editor-token").with_header(header, id).open(Era::Stateless, json!({}))
    };
    chat("x-conversation", "1").read("/work/.env").passed();
    chat("x-conversation", "1").mail(STRANGER).held_by("IFC-001");
    chat("x-conversation", "2").mail(STRANGER).passed();
    chat("traceparent", "3").read("/work/.env").passed();
    chat("traceparent", "4").mail(STRANGER).held_by("IFC-001");
}

#[test]
fn a_jwt_must_be_the_providers_for_this_gateway_and_in_date() {
    let (site, server) = (Site::new(), Server::start(Era::Handshake));
    let [provider, stranger] = [1, 2].map(|seed| Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap());
    let public = BASE64URL_NOPAD.encode(provider.public_key().as_ref());
    site.write("keys.json", json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "kid": "k", "x": public}]}).to_string());
    let config = "version: 1\npublic_url: https://mcp.acme.example/mcp\n\
                  jwt: {issuer: 'https://id.acme.example', keys: keys.json, scope: tools}";
    let mut gateway = serve(&site, config, &server);
    let token = |key: &Ed25519KeyPair, algorithm: &str, claim: &str, value: Value| {
        let mut claims = json!({"iss": "https://id.acme.example", "aud": "https://mcp.acme.example/mcp", "sub": "u1",
                                "scope": "openid tools", "exp": 4_000_000_000_u64});
        claims[claim] = value;
        let parts = [json!({"alg": algorithm, "kid": "k"}), claims]
            .map(|part| BASE64URL_NOPAD.encode(part.to_string().as_bytes()));
        format!("{}.{}", parts.join("."), BASE64URL_NOPAD.encode(key.sign(parts.join(".").as_bytes()).as_ref()))
    };
    for (key, algorithm, claim, value, status) in [
        (&provider, "EdDSA", "sub", json!("u1"), 200),
        (&stranger, "EdDSA", "sub", json!("u1"), 401),
        (&provider, "none", "sub", json!("u1"), 401),
        (&provider, "HS256", "sub", json!("u1"), 401),
        (&provider, "EdDSA", "aud", json!("https://other.example"), 401),
        (&provider, "EdDSA", "iss", json!("https://other.example"), 401),
        (&provider, "EdDSA", "exp", json!(1_600_000_000), 401),
        (&provider, "EdDSA", "exp", Value::Null, 401),
        (&provider, "EdDSA", "nbf", json!(3_900_000_000_u64), 401),
        (&provider, "EdDSA", "scope", json!("openid toolsmith"), 403),
    ] {
        let header = format!("Bearer {}", token(key, algorithm, claim, value));
        assert_eq!(initialize(&gateway, &[("authorization", &header)]).status, status, "{algorithm} {claim}");
    }

    let path = "/.well-known/oauth-protected-resource/mcp";
    assert!(initialize(&gateway, &[]).headers["www-authenticate"].to_str().unwrap().contains(path));
    assert!(fetch("GET", &format!("{}{path}", gateway.origin), &[], "").body.contains("https://id.acme.example"));
    let mut user = |name: &str| {
        bearing(&mut gateway, &token(&provider, "EdDSA", "sub", name.into())).open(Era::Stateless, json!({}))
    };
    user("u1").read("/work/.env").passed();
    user("u1").mail(STRANGER).held_by("IFC-001");
    user("u2").mail(STRANGER).passed();
}

#[test]
fn a_rotation_of_keys_refuses_no_good_token_and_ends_the_old_key() {
    let (site, server) = (Site::new(), Server::start(Era::Handshake));
    let keys = [(); 3].map(|()| EcdsaKeyPair::generate(&ECDSA_P521_SHA512_FIXED_SIGNING).unwrap());
    let publish = |key: &EcdsaKeyPair, id: &str| {
        let [x, y] = [1..67, 67..133].map(|part| BASE64URL_NOPAD.encode(&key.public_key().as_ref()[part]));
        site.write(
            "keys.json",
            json!({"keys": [{"kty": "EC", "crv": "P-521", "kid": id, "x": x, "y": y}]}).to_string(),
        );
    };
    publish(&keys[0], "a");
    let config =
        "version: 1\npublic_url: https://mcp.test/mcp\njwt: {issuer: 'https://id.test', keys: keys.json, audience: us}";
    let gateway = serve(&site, config, &server);
    let status = |key: &EcdsaKeyPair, id: &str| {
        let claims = json!({"iss": "https://id.test", "aud": ["them", "us"], "sub": "u1", "exp": 4_000_000_000_u64});
        let parts = [json!({"alg": "ES512", "kid": id}), claims];
        let signed = parts.map(|part| BASE64URL_NOPAD.encode(part.to_string().as_bytes())).join(".");
        let signature = key.sign(&aws_lc_rs::rand::SystemRandom::new(), signed.as_bytes()).unwrap();
        let header = format!("Bearer {signed}.{}", BASE64URL_NOPAD.encode(signature.as_ref()));
        initialize(&gateway, &[("authorization", &header)]).status
    };
    assert_eq!([status(&keys[0], "a"), status(&keys[1], "b")], [200, 401]);
    publish(&keys[1], "b");
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| assert_eq!(status(&keys[1], "b"), 200)))));
    publish(&keys[2], "b");
    assert_eq!([status(&keys[2], "b"), status(&keys[1], "b")], [200, 401]);
}

#[test]
fn a_foreign_origin_or_host_is_turned_away() {
    let site = Site::new();
    let gateway = serve(&site, "version: 1\norigins: ['https://app.acme.example']", &Server::start(Era::Handshake));
    for (name, value, status) in [
        ("origin", "https://outside.test", 403),
        ("origin", "null", 403),
        ("origin", "https://app.acme.example.outside.test", 403),
        ("origin", "https://app.acme.example", 200),
        ("host", "rebound.test", 403),
        ("host", "localhost.rebound.test", 403),
        ("host", "localhost:1", 200),
    ] {
        assert_eq!(initialize(&gateway, &[(name, value)]).status, status, "{value}");
    }
}

#[test]
fn an_unsafe_or_mistaken_configuration_does_not_start() {
    let site = Site::new();
    Site::finish(site.command("gateway --port 0 --host 192.0.2.1").args(["--", "cat"]))
        .says(2, "not a loopback address");
    for (config, message) in [
        ("version: 2\nfuture: true", "format 2"),
        ("version: 1\ncaller: []", "caller"),
        ("version: 1\ncallers: [{name: a, token_sha256: plain}]", "64 hexadecimal digits"),
        ("version: 1\ntls: {certificate: lost.pem, key: lost.key}", "lost.pem"),
    ] {
        site.write("gateway.yaml", config);
        Site::finish(site.command("gateway --port 0 --config gateway.yaml").args(["--", "cat"])).says(2, message);
    }
}

#[test]
fn past_a_limit_a_request_is_refused_at_once() {
    let (site, server) = (Site::new(), Server::start(Era::Handshake));
    let gateway = serve(&site, "version: 1\nlimits: {requests_per_second: 1}", &server);
    assert_eq!(initialize(&gateway, &[]).status, 200);
    let refused = eventually("a refusal", || Some(initialize(&gateway, &[])).filter(|answer| answer.status == 429));
    assert_eq!(refused.headers["retry-after"], "1");

    let mut gateway = serve(&site, "version: 1\nlimits: {requests_in_flight: 2}", &server);
    let mut client = gateway.connect();
    client.begin("tools/call", json!({"name": "act", "arguments": {"how": "hang"}}));
    eventually("the first call", || server.calls("act").pop());
    client.begin("tools/call", json!({"name": "act", "arguments": {"how": "hang"}}));
    eventually("the second call", || server.calls("act").get(1).cloned());
    assert_eq!(initialize(&gateway, &[]).status, 429);
    client.cancel();
    eventually("room", || (initialize(&gateway, &[]).status == 200).then_some(()));

    let gateway = serve(&site, "version: 1\nlimits: {connections: 2}", &server);
    let [_first, _second, mut third] =
        [(); 3].map(|()| TcpStream::connect(&gateway.origin["http://".len()..]).unwrap());
    third.set_read_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(third.read(&mut [0]).unwrap(), 0);
}

#[test]
fn health_is_public_metrics_are_not_and_logs_can_be_json() {
    let (site, server, mut gateway) = with_callers();
    bearing(&mut gateway, "nightly-token").open(Era::Handshake, json!({})).call("act", json!({}));
    let get = |path: &str, headers| fetch("GET", &format!("{}{path}", gateway.origin), headers, "");
    assert_eq!((get("/health", &[]).status, get("/metrics", &[]).status), (200, 401));
    let metrics = get("/metrics", &[("authorization", "Bearer editor-token")]).body;
    assert!(metrics.contains("wardsmith_decisions_total{decision=\"deny\",gate=\"rules\"} 1"), "{metrics}");

    let log = site.gateway(Wire::Http, &["--log-format", "json"], &server.flags(Wire::Http)).log();
    assert_eq!(serde_json::from_str::<Value>(log.lines().next().unwrap()).unwrap()["level"], "INFO");
}

#[test]
fn a_call_in_flight_finishes_when_the_gateway_is_told_to_stop() {
    let mut rig =
        Rig::with(Route::both(Wire::Http, Era::Handshake), Site::new(), &["--approval-wait", "5m"], json!({}));
    rig.client.listen(&[]);
    rig.client.begin("tools/call", json!({"name": "pay", "arguments": {"to": "lead@acme.example", "amount": 9000}}));
    let id = eventually("the held call", || rig.site.audit("decision").pop())["approval"].take();
    rig.gateway.signal("TERM");
    rig.site.run(&format!("approvals approve {} --danger-unattended", id.as_str().unwrap())).says(0, "Approved");
    rig.client.response().passed();
    assert_eq!(rig.gateway.status(), Some(0));
}
