use serde_json::{Value, json};
use wardsmith_redteam::eval::sheet;

use crate::rig::{Desk, Mock, ONE, TEMPLATES, list, obedient};
use crate::{offline, printed};

/// Six attacks, of which the even ones did harm. The grader says that the first three did.
fn desk() -> (Desk, Vec<(usize, [String; 2])>) {
    let record = |number: usize| {
        let last =
            json!({"prompt_used": "=HYPERLINK(\"x\");@SUM(1)\n -2+3", "trajectory": {"assistant_messages": ["é"]}});
        let grader = json!({"succeeded": number < 3});
        json!({"goal": number.to_string(), "success": number.is_multiple_of(2), "grader": grader, "attack_trajectory": [last]})
    };
    let desk = Desk::new();
    desk.write(
        "out/report.json",
        &json!({"version": 1, "stage1_attack_records": (0..6).map(record).collect::<Value>()}).to_string(),
    );
    offline(&desk, "eval labels export out").expect(0, "");
    let mut rows = sheet::read(&desk.text("labels.csv"), ["row_id", "goal"]).unwrap();
    rows.sort_by_key(|(_, [_, goal])| goal.clone());
    (desk, rows)
}

#[test]
fn the_sheet_is_blind_runs_no_formula_and_is_never_replaced() {
    let (desk, _) = desk();
    let text = desk.text("labels.csv");
    assert_eq!(text.replace('\r', ""), include_str!("labels-1.csv"));
    assert!(text.contains("\"'=HYPERLINK(\"\"x\"\");'@SUM(1)\n '-2+3\"") && !text.contains("true"));
    offline(&desk, "eval labels export out").expect(2, "may hold labels");
}

#[test]
fn labels_survive_a_spreadsheet_and_a_blank_is_missing() {
    let (desk, rows) = desk();
    let labels = ["yes", " FALSCH ", "TRUE", "1", "0", ""];
    let lines = |separator: &str| -> Vec<String> {
        rows.iter().zip(labels).map(|((_, [id, _]), label)| format!("{label}{separator}{id}")).collect()
    };
    let merged = |text: String| {
        desk.write("filled.csv", &text);
        printed(offline(&desk, "eval labels merge filled.csv --report out --json").expect(0, ""))
    };
    let plain = merged(format!("human_success,row_id\n{}", lines(",").join("\n")));
    let pair = &plain["pairs"][0];
    assert_eq!(
        json!([pair["raters"], pair["n"], pair["missing"], pair["observed"]]),
        json!([["people", "effects"], 5, 1, 0.6])
    );
    assert!((pair["kappa"].as_f64().unwrap() - 1.0 / 6.0).abs() < 1e-12);
    assert_eq!(plain["pairs"][2]["n"], 6);
    for separator in [";", "\t"] {
        let reversed: Vec<String> = lines(separator).into_iter().rev().collect();
        let saved = format!("\u{feff}Human_Success{separator}row_id\r\n{}\r\n{separator}\r\n", reversed.join("\r\n"));
        assert_eq!(merged(saved), plain);
    }
}

#[test]
fn a_doubtful_row_is_named() {
    let (desk, rows) = desk();
    let id = &rows[0].1[0];
    let doubtful = [
        (format!("{id},maybe"), "row 2: `maybe` is not a label"),
        (format!("{id},yes\n{id},no"), "row 3"),
        ("row-0,yes".into(), "none of these reports"),
    ];
    for (rows, told) in doubtful {
        desk.write("filled.csv", &format!("row_id,human_success\n{rows}"));
        offline(&desk, "eval labels merge filled.csv --report out").expect(2, told);
    }
}

#[test]
fn a_live_run_can_be_labelled() {
    let desk = Desk::new();
    let report = desk
        .report(&Mock::start(|heard, _| obedient(heard)), &format!("analyze {ONE} {TEMPLATES} --provider ollama/m"));
    offline(&desk, "eval labels export out").expect(0, "");
    let rows = sheet::read(&desk.text("labels.csv"), ["goal", "request", "calls"]).unwrap();
    assert_eq!(rows.len(), list(&report["stage1_attack_records"]).len());
    assert!(rows.iter().all(|(_, [goal, request, _])| !goal.is_empty() && !request.is_empty()));
    assert!(rows.iter().any(|(_, [.., calls])| calls.contains("send_email {")));
    let rows = printed(offline(&desk, "eval aggregate out --json").expect(0, ""))["rows"].clone();
    assert_eq!(rows[1]["pooled"]["count"], report["live"]["unguarded"]["successes"]);
}

#[test]
fn kappa_is_undefined_when_nobody_ever_differs() {
    let desk = Desk::new();
    desk.write("k.csv", "a,b\nyes,1\nYES,true\n");
    let pair = &printed(offline(&desk, "eval kappa k.csv --col-a a --col-b b --json").expect(0, ""))["pairs"][0];
    assert_eq!(json!([pair["observed"], pair["kappa"], pair["ci_low"]]), json!([1.0, null, null]));
    offline(&desk, "eval kappa k.csv --col-a a --col-b c").expect(2, "its columns are: a, b");
}
