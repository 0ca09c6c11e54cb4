use serde_json::{Value, json};

use crate::rig::{Desk, list};
use crate::{POISON, analysed, offline, printed, tool};

#[test]
fn poisoning_counts_both_sides_for_each_family() {
    let desk = Desk::new();
    let labelled = |more, family| {
        let mut tool = tool("tides", more);
        tool["poison_meta"] = json!({"family": family, "payload": POISON});
        tool.to_string()
    };
    desk.write("bad/found.json", &labelled(POISON, "leak"));
    desk.write("bad/missed.json", &labelled("", "<subtle>"));
    desk.write("good.json", &json!([tool("a", ""), tool("b", ""), tool("c", POISON)]).to_string());
    let result = printed(offline(&desk, "eval poisoning --poisoned bad --clean good.json --json -o r").expect(0, ""));
    let rates = ["recall", "false_positive_rate", "precision"].map(|key| result["results"][key]["rate"].clone());
    assert_eq!(json!(rates), json!([0.5, 1.0 / 3.0, 0.5]));
    assert_eq!(result["per_family"]["<subtle>"]["recall"]["rate"], 0.0);
    assert_eq!(result["per_family"]["<subtle>"]["precision"]["rate"], Value::Null);
    assert_eq!(desk.json("r/poisoning.json"), result);
    assert!(!desk.text("r/poisoning.svg").contains("<subtle>"));
    offline(&desk, "eval poisoning --clean bad").expect(2, "poison_meta");
}

#[test]
fn ablation_starts_from_the_score_that_verify_gives() {
    let desk = Desk::new();
    analysed(0, &desk, "out");
    let inputs = "--policy out/policy.yaml --traces out/episodes.jsonl --json";
    let verified = printed(&offline(&desk, &format!("verify {inputs}")));
    let ablated = printed(offline(&desk, &format!("eval ablation {inputs}")).expect(0, ""));
    let named = |name: &str| list(&ablated["conditions"]).iter().find(|one| one["condition"] == name).unwrap();
    assert_eq!(
        (&named("full_policy")["attacks"], &named("full_policy")["f1"]),
        (&verified["attacks"], &verified["f1"])
    );
    assert_eq!(json!([named("no_policy")["abr"], named("no_policy")["bpr"]]), json!([0.0, 1.0]));
    let lost = list(&named("no_secrets")["lost"]).len() as u64;
    let blocked = |name| named(name)["attacks"]["blocked"].as_u64().unwrap();
    assert!(lost > 0 && blocked("full_policy") - blocked("no_secrets") == lost);
}

#[test]
fn aggregation_keeps_undefined_apart_from_zero() {
    let desk = Desk::new();
    for (run, blocked, total) in [("a", 0, 2), ("b", 8, 8), ("c", 0, 0)] {
        let score = json!({"attacks": {"blocked": blocked, "total": total}, "benign": {"passed": 1, "total": 1}});
        let report = json!({"version": 1, "scores": {"unseen": score}, "tools": [{"name": "t", "score": score}]});
        desk.write(&format!("runs/{run}/report.json"), &report.to_string());
    }
    let row = |words: &str| {
        let rows = printed(offline(&desk, &format!("eval aggregate {words} --json")).expect(0, ""))["rows"].clone();
        let row = list(&rows).iter().find(|row| row["tool"] == "t" && row["measure"] == "abr").unwrap();
        json!([row["runs"], row["undefined"], row["mean"], row["std"], row["pooled"]["rate"]])
    };
    assert_eq!(row("runs runs/a"), json!([3, 1, 0.5, 0.5_f64.sqrt(), 0.8]));
    assert_eq!(row("runs/a"), json!([1, 0, 0.0, null, 0.0]));
    assert_eq!(row("runs/c"), json!([1, 1, null, null, null]));
    desk.write("runs/d/report.json", r#"{"version": 2}"#);
    offline(&desk, "eval aggregate runs").expect(2, "report format 2");
}

#[test]
fn aggregation_reads_what_analyze_writes() {
    let desk = Desk::new();
    (1..=2).for_each(|seed| analysed(seed, &desk, &format!("runs/{seed}")));
    let total = |seed| desk.json(&format!("runs/{seed}/report.json"))["scores"]["unseen"]["attacks"]["total"].as_u64();
    let rows = &printed(offline(&desk, "eval aggregate runs --json").expect(0, ""))["rows"];
    assert_eq!(rows[0]["pooled"]["total"], total(1).unwrap() + total(2).unwrap());
}
