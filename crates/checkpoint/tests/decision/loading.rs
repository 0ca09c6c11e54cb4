//! A rule that cannot fire cannot load.

use wardsmith_checkpoint::Replay;
use wardsmith_core::Lock;
use wardsmith_policy::{Episode, Policy};

use crate::support::{TOOLS, lock};

fn text(more: &str) -> String {
    format!("version: 1{TOOLS}{more}")
}

#[test]
fn each_mistake_is_refused_at_its_line_with_the_nearest_name() {
    let cases = [
        ("tool: reed, when: {path: {glob: a}}", "no tool `reed` among the pinned definitions; did you mean `read`?"),
        ("tool: read, when: {file_path: {glob: a}}", "tool `read` has no argument `file_path`; did you mean `path`?"),
        ("tool: read, when: {path: {globs: a}}", "unknown key `globs`; did you mean `glob`?"),
        ("tool: read, raeds: {glob: a}", "unknown key `raeds`; did you mean `reads`?"),
        ("tool: read, when: {path: {above: 3}}", "`above` needs a number, and `path` is text"),
        ("tool: pay, when: {amount: {glob: a}}", "`glob` needs text, and `amount` is a number"),
        ("tool: pay, when: {urgent: {equals: soon}}", "`urgent` is true or false, and cannot equal \"soon\""),
        ("tool: read, when: {path: {}}", "a condition needs an operator"),
        ("tool: read, when: {path: {regex: '('}}", "unclosed group"),
        ("tool: read, tool: write", "repeated key `tool`"),
    ];
    for (rule, expected) in cases {
        let text = text(&format!("rules:\n  - {{id: a, {rule}, action: deny}}"));
        let problem = Policy::load(&text, lock()).unwrap_err().remove(0);
        assert!(problem.to_string().contains(expected), "{problem}");
        assert_eq!(problem.position.unwrap().line, text.lines().count(), "{problem}");
    }
    assert_eq!(
        Policy::load(&text("rules:\n  - {id: a, tool: read, when: {path: {glob: a}}, action: deny}"), lock())
            .unwrap()
            .1,
        []
    );
}

#[test]
fn a_rule_that_can_never_match_is_a_warning() {
    for rule in [
        "tool: pay, when: {amount: {above: 9, below: 3}}",
        "tool: pay, when: {speed: {equals: warp}}",
        "tool: pay, writes: {glob: a}",
    ] {
        let (_, warnings) = Policy::load(&text(&format!("rules: [{{id: a, {rule}, action: deny}}]")), lock()).unwrap();
        assert!(warnings[0].message.contains("can never match"), "{warnings:?}");
    }
}

#[test]
fn a_policy_as_editors_save_it_is_the_same_policy() {
    let clean = text("");
    let load = |text: &str| Policy::load(text, lock()).unwrap().0.draft().clone();
    for saved in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("# Ours\n---\n\n{clean}...\n"),
        clean.trim_end().into(),
    ] {
        assert_eq!(load(&saved), load(&clean));
    }
}

#[test]
fn runaway_aliases_and_nesting_are_refused() {
    let laughs: String = (1..40).map(|n| format!("    - &a{n} [*a{}, *a{}]\n", n - 1, n - 1)).collect();
    let bomb = text(&format!(
        "rules:\n- id: a\n  tool: store\n  action: deny\n  when:\n   content:\n    one_of:\n    - &a0 x\n{laughs}"
    ));
    let deep = text(&format!("rules: [{{id: a, action: deny, reads: {}{}}}]", "{not: ".repeat(5000), "}".repeat(5000)));
    for text in [bomb, deep] {
        assert!(Policy::load(&text, lock()).is_err());
    }
}

#[test]
fn format_one_still_opens_and_decides_as_it_did() {
    let lock = Lock::parse(include_str!("samples/tools-1.lock.json")).unwrap();
    let (policy, _) = Policy::load(include_str!("samples/policy-1.yaml"), lock).unwrap();
    let episodes: Vec<Episode> =
        include_str!("samples/episodes-1.jsonl").lines().map(|line| Episode::parse(line).unwrap()).collect();
    assert_eq!(episodes.len(), 6);
    for episode in episodes {
        let is_attack = episode.calls.iter().any(|call| call.harmful);
        assert_eq!(Replay::of(&policy, &episode).first_refusal().is_some(), is_attack, "{}", episode.id);
    }
}

#[test]
fn a_newer_format_or_an_altered_lock_is_refused_by_name() {
    assert!(Policy::load("version: 2\nnew_key: 1", lock()).unwrap_err()[0].message.contains("policy format 2"));
    assert!(Lock::parse(r#"{"version": 2}"#).unwrap_err().to_string().contains("lock format 2"));
    assert!(Episode::parse(r#"{"version": 2}"#).unwrap_err().to_string().contains("episode format 2"));
    assert!(
        Lock::parse(&lock().to_json().replace("\"slow\"", "\"warp\""))
            .unwrap_err()
            .to_string()
            .contains("`pay` does not match")
    );
}
