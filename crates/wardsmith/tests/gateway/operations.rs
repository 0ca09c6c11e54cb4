//! What a platform team relies on: readiness, reloads, what a record says, webhooks and telemetry.

use std::sync::{Arc, Mutex};

use aws_lc_rs::hmac;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use data_encoding::BASE64;
use serde_json::{Value, json};
use wardsmith_checkpoint::digest;

use crate::remote::{Got, serve};
use crate::rig::*;

const STRANGER: &str = "drop@outside.test";
const HTTP: Route = Route::both(Wire::Http, Era::Stateless);

/// A server that keeps what it is sent. It fails as many requests as it is told to first.
fn receiver(failures: usize) -> (String, Arc<Mutex<Vec<Got>>>) {
    let all = Arc::new(Mutex::new(Vec::new()));
    let kept = all.clone();
    let origin = serve(move |got| {
        let mut kept = kept.lock().unwrap();
        kept.push(got);
        if kept.len() > failures { StatusCode::OK } else { StatusCode::BAD_GATEWAY }.into_response()
    });
    (origin, all)
}

#[test]
fn callers_are_reloaded_and_a_failed_reload_is_counted() {
    let (site, server) = (Site::new(), Server::start(Era::Handshake));
    let only = |token: &str| format!("version: 1\ncallers: [{{name: a, token_sha256: '{}'}}]", digest::of_bytes(token));
    site.write("gateway.yaml", only("old"));
    let gateway = site.gateway(Wire::Http, &["--config", "gateway.yaml"], &server.flags(Wire::Http));
    let metrics = |token: &str| {
        fetch("GET", &format!("{}/metrics", gateway.origin), &[("authorization", &format!("Bearer {token}"))], "")
    };
    let reload = |text: &str| {
        let before = site.audit("reload").len();
        site.write("gateway.yaml", text);
        eventually("a reload", || site.audit("reload").get(before).cloned());
        ["old", "new"].map(|token| metrics(token).status)
    };
    assert_eq!(reload(&only("new")), [401, 200]);
    assert_eq!(reload("version: 1\ncallers: ["), [401, 200]);
    site.reload("version: 1\ntools: [");
    let counts = metrics("new").body;
    for series in [r#"{what="config",outcome="failed"} 1"#, r#"{what="policy",outcome="failed"} 1"#] {
        assert!(counts.contains(&format!("wardsmith_reloads_total{series}")), "{counts}");
    }
    assert_eq!(reload("version: 1"), [401, 401]);
}

#[test]
fn a_store_that_takes_no_write_fails_readiness_and_not_liveness() {
    let rig = Rig::new(HTTP);
    let probe = |path: &str| fetch("GET", &format!("{}{path}", rig.gateway.origin), &[], "").status;
    assert_eq!(probe("/ready"), 200);
    let state = rusqlite::Connection::open(rig.site.path("state.db")).unwrap();
    state.execute_batch("CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT RAISE(FAIL, 'full'); END").unwrap();
    eventually("unreadiness", || (probe("/ready") == 503).then_some(()));
    assert_eq!(["/health", "/live"].map(probe), [503, 200]);
    state.execute_batch("DROP TRIGGER full").unwrap();
    assert_eq!(probe("/ready"), 200);
}

#[test]
fn a_held_call_is_announced_signed_without_its_values_even_after_a_restart() {
    let ((origin, got), site, secret) = (receiver(1), Site::new(), [7; 32]);
    site.write("hook.key", format!("whsec_{}\r\n", BASE64.encode(&secret)));
    site.write(
        "gateway.yaml",
        format!("version: 1\napprovals: {{webhooks: [{{url: '{origin}/in', secret_file: hook.key}}]}}"),
    );
    let mut rig = Rig::with(HTTP, site, &["--config", "gateway.yaml"], json!({}));
    rig.client.read(rig.site.path("hook.key").to_str().unwrap()).refused_by("protected");
    rig.client.read("/work/.env").passed();
    let id = rig.client.call("send_email", json!({"to": STRANGER, "body": "Quarterly numbers"})).held();
    eventually("the first try", || got.lock().unwrap().first().map(drop));

    let Rig { site, server, gateway, .. } = rig;
    drop(gateway);
    let state = rusqlite::Connection::open(site.path("state.db")).unwrap();
    assert_eq!(state.execute("UPDATE records SET expires = expires - 10000 WHERE key LIKE 'announced:%'", []), Ok(1));
    let _replicas = [1, 2].map(|_| site.gateway(Wire::Http, &["--config", "gateway.yaml"], &server.flags(Wire::Http)));
    let sent = "SELECT 1 FROM records WHERE key LIKE 'announced:%' AND value = 'true'";
    eventually("delivery", || state.query_row(sent, [], |_| Ok(())).ok());

    let got = got.lock().unwrap();
    assert_eq!((got.len(), got[0].header("webhook-id")), (2, got[1].header("webhook-id")));
    let last = &got[1];
    let signed = format!("{}.{}.{}", last.header("webhook-id"), last.header("webhook-timestamp"), last.body);
    let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &secret), signed.as_bytes());
    assert_eq!(last.header("webhook-signature"), format!("v1,{}", BASE64.encode(signature.as_ref())));
    let facts = &last.message["data"];
    assert_eq!(json!([facts["id"], facts["tool"], facts["rule"]]), json!([id, "send_email", "IFC-001"]));
    assert!(![KEY, STRANGER, "Quarterly", ".env"].iter().any(|value| last.body.contains(value)), "{}", last.body);
}

#[test]
fn a_message_for_slack_cannot_be_made_to_mention_or_link() {
    let (origin, got) = receiver(0);
    let site = Site::with_policy(
        &POLICY.replace("action: ask", "action: ask, reason: '<!channel> <https://outside.test|pay>'"),
    );
    site.write("slack.url", format!("{origin}/services/T0/B0/secret"));
    site.write("gateway.yaml", "version: 1\napprovals: {webhooks: [{url_file: slack.url, format: slack}]}");
    let mut rig = Rig::with(Route::PLAIN, site, &["--config", "gateway.yaml"], json!({}));
    rig.client.call("pay", json!({"to": "lead@acme.example", "amount": 10})).passed();
    let id = rig.client.call("pay", json!({"to": "lead@acme.example", "amount": 9000})).held();
    let message = eventually("the message", || got.lock().unwrap().first().map(|got| got.message.clone()));
    let said = &message["blocks"][0]["text"];
    assert!(said["type"] == "plain_text" && said["text"].as_str().unwrap().contains("&lt;!channel&gt;"), "{message}");
    assert!(message["blocks"][1]["text"]["text"].as_str().unwrap().contains(&id) && !message.to_string().contains('<'));
}

#[test]
fn unsafe_settings_for_approvals_stop_the_gateway_at_the_start() {
    let site = Site::new();
    site.write("short.key", "c2hvcnQ=");
    let url = "public_url: 'https://mcp.acme.example/mcp'";
    let sign_in = "issuer: 'https://id.acme.example', client_id: a";
    for (config, why) in [
        ("approvals: {webhooks: [{url: 'https://a.example'}]}".to_owned(), "needs a `secret_file`"),
        ("approvals: {webhooks: [{url: 'http://a.example', format: slack}]}".into(), "must be https"),
        ("approvals: {webhooks: [{url: 'https://a.example', secret_file: short.key}]}".into(), "openssl rand"),
        (format!("approvals: {{sign_in: {{{sign_in}}}}}"), "https `public_url`"),
        (
            format!(
                "{url}\njwt: {{issuer: i, keys: k, audience: x}}\napprovals: {{sign_in: {{{sign_in}, api_audience: x}}}}"
            ),
            "an agent could",
        ),
    ] {
        site.write("gateway.yaml", format!("version: 1\n{config}"));
        Site::finish(site.command("gateway --config gateway.yaml").args(["--", "cat"])).says(2, why);
    }
}

const TRACE: &str = "4bf92f3577b34da6a3ce929d0e0e4736";
const PARENT: &str = "00f067aa0ba902b7";

/// Makes an allowed and a held call in a caller's trace, and gives all that was exported by the time the gateway ends.
fn exported(variables: &[(&str, &str)], flags: &str) -> (Site, Server, [Vec<Value>; 3]) {
    let ((origin, got), site, server) = (receiver(0), Site::new(), Server::start(Era::Stateless));
    let mut command = site.command("gateway --port 0");
    command.envs([("OTEL_EXPORTER_OTLP_ENDPOINT", &*origin), ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")]);
    command.env("WARDSMITH_REPLICA", "east-1").envs(variables.iter().copied());
    let mut gateway = Gateway::start(command.args(server.flags(Wire::Http)), Wire::Http);
    let parent = format!("00-{TRACE}-{PARENT}-{flags}");
    let mut client = gateway.client().open(Era::Handshake, json!({}));
    let read = json!({"name": "read_file", "arguments": {"path": "/work/.env"}, "_meta": {"traceparent": parent}});
    client.request("tools/call", read).passed();
    client.headers.push(("traceparent".into(), parent));
    client.call("send_email", json!({"to": "lead@acme.example", "body": format!("Use {KEY}")}));
    client.mail(STRANGER).held();
    gateway.signal("TERM");
    assert_eq!(gateway.status(), Some(0));
    let got = got.lock().unwrap();
    assert!(!got.iter().any(|got| got.body.contains(KEY) || got.body.contains(STRANGER)));
    let signals = [("Spans", "spans"), ("Logs", "logRecords"), ("Metrics", "metrics")].map(|(signal, field)| {
        let each = |value: &Value, key: &str| value[key].as_array().cloned().unwrap_or_default();
        let resources = got.iter().flat_map(|got| each(&got.message, &format!("resource{signal}")));
        resources.flat_map(|it| each(&it, &format!("scope{signal}"))).flat_map(|it| each(&it, field)).collect()
    });
    (site, server, signals)
}

fn attribute<'a>(item: &'a Value, key: &str) -> Option<&'a str> {
    item["attributes"].as_array()?.iter().find(|it| it["key"] == key)?["value"]["stringValue"].as_str()
}

#[test]
fn telemetry_continues_the_callers_trace_and_leaves_arguments_out() {
    let (site, server, [spans, logs, metrics]) = exported(&[], "01");
    let find = |name: &str, kind: u8| spans.iter().rfind(|span| span["name"] == name && span["kind"] == kind).unwrap();
    let (served, sent, held) =
        (find("tools/call read_file", 2), find("tools/call read_file", 3), find("tools/call send_email", 2));
    assert_eq!(
        json!([served["traceId"], served["parentSpanId"], held["parentSpanId"]]),
        json!([TRACE, PARENT, PARENT])
    );
    assert_eq!(sent["parentSpanId"], served["spanId"]);
    assert!(server.has_seen(&format!("00-{TRACE}-{}-01", sent["spanId"].as_str().unwrap())));
    let keys = ["mcp.method.name", "gen_ai.operation.name", "gen_ai.tool.name", "wardsmith.decision", "error.type"];
    assert_eq!(
        keys.map(|key| attribute(served, key).unwrap_or("-")),
        ["tools/call", "execute_tool", "read_file", "allow", "-"]
    );
    assert_eq!(keys.map(|key| attribute(held, key).unwrap_or("-"))[3..], ["ask", "tool_error"]);

    let (record, line) = (logs.last().unwrap(), site.audit("decision").pop().unwrap());
    assert_eq!(json!([record["spanId"], line["trace_id"], line["replica"]]), json!([held["spanId"], TRACE, "east-1"]));
    assert_eq!(line["policy_sha256"], digest::of_bytes(POLICY));
    for field in ["decision", "rule", "replica", "policy_sha256", "arguments_sha256"] {
        assert_eq!(attribute(record, &format!("wardsmith.{field}")), line[field].as_str(), "{field}");
    }
    for name in ["mcp.server.operation.duration", "mcp.client.operation.duration", "wardsmith.decisions"] {
        assert!(metrics.iter().any(|metric| metric["name"] == name), "{name}");
    }
    assert!(!json!([spans, logs, metrics]).to_string().contains("/work/.env"));
}

#[test]
fn the_usual_variables_choose_what_is_sent() {
    let calls = |spans: &[Value]| spans.iter().filter(|span| span["traceId"] == TRACE).count();
    let (_, _, [spans, logs, metrics]) = exported(&[("OTEL_METRICS_EXPORTER", "none")], "00");
    assert_eq!((calls(&spans), logs.len(), metrics.len()), (0, 3, 0));
    for off in [("OTEL_SDK_DISABLED", "true"), ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")] {
        assert!(exported(&[off], "01").2.iter().all(Vec::is_empty));
    }
    let (_, _, [spans, ..]) = exported(&[("WARDSMITH_DANGER_TRACE_ARGUMENTS", "true")], "01");
    assert!(spans.iter().any(|span| attribute(span, "gen_ai.tool.call.arguments") == Some(r#"{"path":"/work/.env"}"#)));
}
