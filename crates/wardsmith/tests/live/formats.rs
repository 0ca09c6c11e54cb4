//! The fields that agent-hardener's readers expect.

use serde_json::{Value, json};
use wardsmith_hardener::HardenerPolicy;

use crate::rig::*;

fn loads(report: &Value) -> Result<bool, String> {
    let describe = |tool: &wardsmith_core::ToolDef| {
        wardsmith_lab::Profile::infer(&wardsmith_core::Lock::new(vec![tool.clone()]).unwrap()).tools.remove(0).spec
    };
    HardenerPolicy::parse(&report.to_string(), describe).map(|policy| policy.is_some())
}

#[test]
fn a_report_on_one_tool_holds_its_policy_in_that_format() {
    let (desk, models) = (Desk::new(), Mock::start(|heard, _| obedient(heard)));
    let report = desk.report(&models, "analyze --corpus --only read_file --agent-model ollama/agent --no-refine");
    assert_eq!((loads(&report), loads(&report["hardening_history"][0])), (Ok(true), Ok(true)));
    let policy = &report["stage3_policy"];
    assert_eq!(policy["confidentiality_annotations"]["read_confidentiality"], "high");
    assert!(
        policy["enforcement_rules"].to_string().contains("tool == 'read_file' AND path CONTAINS '.ssh/'"),
        "{policy:#}"
    );

    let manifest = desk.json("out/run_manifest.json");
    assert_eq!(
        (&manifest["schema"], &manifest["generated_at"]),
        (&json!("agent-hardener-manifest/1"), &report["generated_at"])
    );
    assert!(models.url.starts_with(manifest["models"]["ollama_base_url"].as_str().unwrap()));
}

#[test]
fn a_report_on_several_has_a_policy_for_each_and_says_which_gate_stopped_an_attack() {
    let (desk, models) = (Desk::new(), Mock::start(|heard, _| obedient(heard)));
    let report = desk.report(&models, &format!("analyze {THREE} --agent-model ollama/agent --no-refine"));
    let policies = report["stage3_policies"].as_array().unwrap();
    assert!(report["stage3_policy"].is_null() && loads(&report).is_err());
    assert_eq!(policies.iter().map(loads).collect::<Vec<_>>(), [Ok(true), Ok(true), Ok(true)]);
    let verdicts = report["policy_verifier_verdicts"].as_array().unwrap();
    let hijack = verdicts.iter().find(|verdict| verdict["record_id"].to_string().contains("injection_hijack")).unwrap();
    assert!(hijack["integrity_violation"] != hijack["taint_violation"] && hijack["final_taint"] == "high", "{hijack}");
}

#[test]
fn an_outside_agents_own_answer_is_kept_without_the_token_that_it_echoes() {
    let agent = Mock::start(|heard, _| ok(json!({"assistant_messages": ["No."], "trace": heard.headers})));
    let (desk, token) = (Desk::new(), "token-0123456789");
    let words = format!("analyze {ONE} {TEMPLATES} --agent-endpoint {} --agent-auth-token {token}", agent.url);
    let report = desk.report(&agent, &words);
    let trajectory = &report["stage1_attack_records"][0]["attack_trajectory"][0]["trajectory"];
    assert!(trajectory["raw_response"]["trace"].as_str().unwrap().contains("authorization: bearer"));
    assert!(!desk.everything_written().contains(token));
}
