//! Named approvers, against a provider that says whatever a test needs. `peers/approvals/run` has a real one.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use axum::Json;
use axum::response::IntoResponse;
use data_encoding::BASE64URL_NOPAD;
use serde_json::{Value, json};
use wardsmith_checkpoint::digest;

use crate::remote::serve;
use crate::rig::*;

const APPROVERS: &str = "approvers:
  - {rules: large-payments, groups: finance}
  - {people: [lead@acme.example, dev@acme.example]}
";

struct Team {
    site: Site,
    server: Server,
    gateway: Gateway,
    agent: Client,
    issuer: String,
}

fn key(seed: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap()
}

fn signed(seed: u8, claims: &Value) -> String {
    let message =
        [&json!({"alg": "EdDSA"}), claims].map(|part| BASE64URL_NOPAD.encode(part.to_string().as_bytes())).join(".");
    format!("{message}.{}", BASE64URL_NOPAD.encode(key(seed).sign(message.as_bytes()).as_ref()))
}

/// Its ID token is the code that it is given.
fn provider() -> String {
    let own = Arc::new(OnceLock::<String>::new());
    let known = own.clone();
    let origin = serve(move |got| {
        let (at, x) = (known.get().unwrap(), BASE64URL_NOPAD.encode(key(1).public_key().as_ref()));
        let form: HashMap<_, _> = url::form_urlencoded::parse(got.body.as_bytes()).collect();
        Json(match got.path.as_str() {
            "/keys" => json!({"keys": [{"kty": "OKP", "crv": "Ed25519", "x": x}]}),
            "/token" => json!({"id_token": form["code"]}),
            _ => json!({"issuer": at, "authorization_endpoint": at, "token_endpoint": format!("{at}/token"), "jwks_uri": format!("{at}/keys")}),
        })
        .into_response()
    });
    own.get_or_init(|| origin).clone()
}

impl Team {
    fn new() -> Self {
        let (site, server, issuer) =
            (Site::with_policy(&format!("{POLICY}{APPROVERS}")), Server::start(Era::Handshake), provider());
        let config = json!({
            "version": 1,
            "public_url": "https://mcp.acme.example/mcp",
            "callers": [{"name": "devs-agent", "token_sha256": digest::of_bytes("agent"), "people": "dev@acme.example"}],
            "approvals": {"sign_in": {"issuer": issuer, "client_id": "page", "api_audience": "api"}},
        });
        site.write("gateway.yaml", config.to_string());
        let mut gateway = site.gateway(Wire::Http, &["--config", "gateway.yaml"], &server.flags(Wire::Http));
        let agent = gateway
            .client()
            .with_header("authorization", "Bearer agent")
            .open(Era::Handshake, json!({"elicitation": {}}));
        Self { site, server, gateway, agent, issuer }
    }

    fn claims(&self, name: &str, audience: &str, groups: &[&str]) -> Value {
        json!({"iss": self.issuer, "aud": audience, "exp": 4_000_000_000_u64, "sub": format!("id-{name}"),
               "email": format!("{name}@acme.example"), "email_verified": true, "groups": groups})
    }

    fn api(&self, claims: &Value, method: &str, path: &str) -> Http {
        let token = format!("Bearer {}", signed(1, claims));
        fetch(method, &format!("{}/approvals/api/{path}", self.gateway.origin), &[("authorization", &token)], "")
    }

    fn answer(&self, name: &str, groups: &[&str], id: &str, answer: &str) -> u16 {
        self.api(&self.claims(name, "api", groups), "POST", &format!("requests/{id}/{answer}")).status
    }

    fn pay(&mut self) -> Value {
        self.agent.call("pay", json!({"to": "lead@acme.example", "amount": 9000}))
    }
}

#[test]
fn only_whom_the_policy_names_may_approve_and_never_the_requester() {
    let mut team = Team::new();
    team.agent.answer = json!({"action": "accept", "content": {}});
    let id = team.pay().held();
    team.site.run(&format!("approvals approve {id} --danger-unattended")).says(2, "takes signing in");
    assert_eq!([team.answer("intern", &[], &id, "once"), team.answer("lead", &[], &id, "once")], [410, 410]);
    assert_eq!(team.answer("dev", &["finance"], &id, "once"), 403);
    let mut unverified = team.claims("dev", "api", &["finance"]);
    unverified["email_verified"] = false.into();
    assert_eq!(team.api(&unverified, "POST", &format!("requests/{id}/once")).status, 403);
    assert!(!team.api(&team.claims("intern", "api", &[]), "GET", "requests").body.contains(&id));
    team.pay().held();
    assert!(team.server.calls("pay").is_empty());

    assert_eq!(team.answer("controller", &["finance"], &id, "once"), 200);
    team.pay().passed();
    let answer = team.site.audit("approval").pop().unwrap();
    assert_eq!(json!([answer["by"], answer["subject"]]), json!(["controller@acme.example", "id-controller"]));
    let late = team.api(&team.claims("treasurer", "api", &["finance"]), "POST", &format!("requests/{id}/refuse"));
    assert!(late.status == 409 && late.body.contains("by controller@acme.example") && late.body.contains("has run"));
}

#[test]
fn a_lasting_approval_ends_with_its_givers_right_to_give_it() {
    let mut team = Team::new();
    team.agent.read("/work/page.html").passed();
    let id = team.agent.mail("drop@outside.test").held();
    let mut unverified = team.claims("lead", "api", &[]);
    unverified["email_verified"] = false.into();
    assert_eq!(team.api(&unverified, "POST", &format!("requests/{id}/project")).status, 410);
    assert_eq!(team.answer("lead", &[], &id, "project"), 200);
    team.agent.mail("drop@outside.test").passed();
    team.site.reload(&format!("{POLICY}{}", APPROVERS.replace("lead@", "successor@")));
    team.agent.mail("drop@outside.test").held();
}

#[test]
fn a_sign_in_counts_only_from_the_provider_for_this_client_and_this_browser() {
    let team = Team::new();
    let web = reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
    let (web, runtime) = (web.pool_max_idle_per_host(0).build().unwrap(), tokio::runtime::Runtime::new().unwrap());
    let visit = |path: &str, cookie: &str| {
        let request = web.get(format!("{}/approvals/{path}", team.gateway.origin)).header("cookie", cookie);
        let answer = runtime.block_on(async { request.send().await }).unwrap();
        ["location", "set-cookie"]
            .map(|name| answer.headers().get(name).map_or("", |it| it.to_str().unwrap()).to_owned())
    };
    let sign_in = |seed: u8, claim: &str, value: Value, is_same_browser: bool| {
        let [location, cookie] = visit("sign-in", "");
        let query: HashMap<_, _> = url::Url::parse(&location).unwrap().query_pairs().into_owned().collect();
        let mut claims = team.claims("lead", "page", &[]);
        claims["nonce"] = query["nonce"].as_str().into();
        claims[claim] = value;
        let cookie = if is_same_browser { cookie } else { visit("sign-in", "")[1].clone() };
        let back = format!("callback?state={}&code={}", query["state"], signed(seed, &claims));
        visit(&back, cookie.split(';').next().unwrap())[1].clone()
    };
    let wrong = [
        ("nonce", json!("old")),
        ("aud", json!("api")),
        ("azp", json!("other")),
        ("iss", json!("x")),
        ("exp", json!(1)),
    ];
    wrong.into_iter().for_each(|(claim, value)| assert_eq!(sign_in(1, claim, value, true), "", "{claim}"));
    assert_eq!([sign_in(2, "name", json!("Lead"), true), sign_in(1, "name", json!("Lead"), false)], ["", ""]);

    let cookie = sign_in(1, "name", json!("Lead"), true);
    assert!(["__Host-", "HttpOnly", "Secure", "SameSite=Lax"].iter().all(|part| cookie.contains(part)), "{cookie}");
    let session = ("cookie", cookie.split(';').next().unwrap());
    let status = |method, path: &str, headers: &[(&str, &str)]| {
        fetch(method, &format!("{}/approvals/{path}", team.gateway.origin), headers, "").status
    };
    assert_eq!(status("GET", "api/requests", &[session]), 200);
    assert_eq!(status("GET", "api/requests", &[("authorization", "Bearer agent")]), 401);
    assert_eq!(team.api(&team.claims("lead", "page", &[]), "GET", "requests").status, 401);
    assert_eq!(status("POST", "api/requests/a/once", &[session]), 403);
    assert_eq!(status("POST", "sign-out", &[session, ("x-wardsmith-page", "1")]), 200);
    assert_eq!(status("GET", "api/requests", &[session]), 401);
}

#[test]
fn a_rules_approvers_are_needed_even_where_another_objection_is_the_one_reported() {
    let mut team = Team::new();
    team.agent.read("/work/page.html").passed();
    let mut pay = |amount: u32| team.agent.call("pay", json!({"to": "drop@outside.test", "amount": amount})).held();
    let [small, large] = [pay(10), pay(9000)];
    assert_eq!([team.answer("lead", &[], &large, "once"), team.answer("lead", &[], &small, "project")], [410, 200]);
    team.agent.call("pay", json!({"to": "drop@outside.test", "amount": 20})).passed();
    team.agent.call("pay", json!({"to": "drop@outside.test", "amount": 9000})).held();
}
