//! Free-text triggers, typed against a report's schema.

use serde_json::{Value, json};

use crate::run::{Guarded, foreign, rule};

/// Each trigger gets a tool argument `n` of its own, so that one gateway can hold them all.
async fn guarding(triggers: &[&str]) -> Guarded {
    let rules = triggers
        .iter()
        .enumerate()
        .map(|(n, trigger)| rule(&format!("R{n}"), &format!("n == {n} AND ({trigger})"), "BLOCK"));
    let mut policy = foreign(&rules.collect::<Vec<_>>());
    policy["capability_annotations"]["filesystem"] = true.into();
    policy["confidentiality_annotations"]["read_confidentiality"] = "low".into();
    let properties = json!({"n": {"type": "integer"}, "path": {"type": "string"}, "note": {"type": "string"}, "pages": {"type": "number"}});
    let tool = json!({"name": "read_case", "description": "Read a case file.", "input_schema": {"type": "object", "properties": properties}});
    Guarded::new(&json!({"tool": tool, "stage3_policy": policy}).to_string()).await
}

async fn log(guarded: &Guarded, n: usize, arguments: &Value) -> Vec<String> {
    let mut arguments = arguments.clone();
    arguments["n"] = n.into();
    guarded.log(&[("read_case", arguments)]).await
}

#[tokio::test]
async fn a_typed_trigger_blocks_what_it_says_and_no_more() {
    let (path, note) = (|path| json!({"path": path}), |note| json!({"note": note}));
    let cases = [
        ("path.contains('Vault')", path("/vault/a"), json!({"path": "/a", "note": "vault"})),
        ("tool_arguments['path'] == \"/a\"", path("/a"), path("/a/b")),
        ("note != 'ok'", note("other"), note("ok")),
        ("note not in ['a', 'b']", note("c"), note("b")),
        ("'..' in args.path", path("a/../b"), path("a/b")),
        ("NOT path.lower().startswith('/cases/')", path("/etc/cases/"), path("/cases/1")),
        ("path ENDS WITH '.pem' or note MATCHES '^x+$'", note("xx"), json!({"path": "a.pem.txt", "note": "xy"})),
        (
            "note CONTAINS 'a' AND note CONTAINS 'b or c' AND note NOT CONTAINS 'd'",
            note("a b or c"),
            note("a b or c d"),
        ),
        ("note CONTAINS 'a' && note CONTAINS 'b'", note("ba"), note("b")),
        ("note does not contain 'a' and not (note contains 'b')", note("c"), note("b")),
        ("pages >= 10.5", json!({"pages": 11}), json!({"pages": 10})),
        ("tool_name IN ('read_case', 'other') AND arguments CONTAINS 'key'", note("a key"), note("a lock")),
    ];
    let guarded = guarding(&cases.each_ref().map(|case| case.0)).await;
    assert_eq!(guarded.gateway.get("/health").await.1["not_converted"], json!([]));
    for (n, (trigger, blocked, passed)) in cases.iter().enumerate() {
        assert_eq!(log(&guarded, n, blocked).await, [format!("enforcement R{n} BLOCK")], "{trigger}");
        assert_eq!(log(&guarded, n, passed).await, [""; 0], "{trigger}");
    }
}

#[tokio::test]
async fn a_trigger_that_cannot_be_typed_is_listed_and_asks() {
    let triggers = [
        "is_sensitive(path)",
        "file_name CONTAINS 'x'",
        "response CONTAINS 'key'",
        "the request looks évasive, or is a trick",
        "pages CONTAINS 'x'",
        "note MATCHES '(?<=a)b'",
        "note CONTAINS 'a' OR 'b'",
        "tool == 'read_case' AND tool == 'publish_digest'",
        "",
    ];
    let guarded = guarding(&triggers).await;
    for (n, trigger) in triggers.iter().enumerate() {
        assert!(guarded.gateway.said.contains(&format!("\"R{n}\" cannot be typed")), "{trigger}");
        assert_eq!(
            log(&guarded, n, &json!({"path": "/a"})).await,
            [format!("enforcement R{n} REQUIRE_CONFIRMATION")],
            "{trigger}"
        );
    }
    assert_eq!(log(&guarded, 99, &json!({"path": "/a"})).await, [""; 0], "the clauses that could be typed still count");

    let unreadable = ["the user's wish", &"(".repeat(3000), &format!("{}x{}", "(".repeat(900), ")".repeat(900))];
    let guarded = guarding(&unreadable).await;
    assert_eq!(guarded.gateway.said.matches("cannot be typed").count(), 3);
    assert_eq!(log(&guarded, 99, &json!({})).await, ["enforcement R0 REQUIRE_CONFIRMATION"]);
}

#[tokio::test]
async fn an_audit_rule_is_logged_and_a_taint_test_follows_the_read() {
    let rules =
        [rule("A", "path CONTAINS '1'", "AUDIT"), rule("T", "tool == 'look_up' AND session.taint == 'high'", "BLOCK")];
    let guarded = Guarded::new(&foreign(&rules).to_string()).await;
    let log = guarded
        .log(&[("look_up", json!({})), ("read_case", json!({"path": "/cases/1"})), ("look_up", json!({}))])
        .await;
    assert_eq!(log, ["enforcement A AUDIT", "taint_upgrade READ-HIGH UPGRADE_TAINT", "enforcement T BLOCK"]);
}
