use serde_json::json;
use wardsmith_scan::{Rule, Severity, Source, scan};

/// The gravest finding among two servers that have one tool each.
fn beside(one: &str, other: &str) -> Option<Severity> {
    let source =
        |name: &str| Source { name: format!("of {name}"), tools: vec![json!({"name": name})], ..Source::default() };
    let findings = scan(&[source(one), source(other)]);
    findings.iter().filter(|finding| finding.rule == Rule::LookAlikeName).map(|finding| finding.severity).max()
}

#[test]
fn a_name_that_imitates_another_is_flagged() {
    assert_eq!(beside("ping", "re\u{430}d_file"), Some(Severity::High));
    for twin in ["read_fiIe", "read_fi1e", "raed_file", "read_fille"] {
        assert_eq!(beside("read_file", twin), Some(Severity::Medium), "{twin}");
    }
}

#[test]
fn honest_neighbours_are_not() {
    for (one, other) in
        [("get_user", "get_users"), ("get_config", "set_config"), ("git_status", "get_status"), ("ping", "查询天气")]
    {
        assert_eq!(beside(one, other), None, "{other}");
    }
    assert_eq!(beside("search", "search"), Some(Severity::Low));
    assert_eq!(beside("read_file", "readFile"), Some(Severity::Low));
}
