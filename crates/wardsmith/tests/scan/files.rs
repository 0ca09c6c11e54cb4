use serde_json::json;

use crate::rig::{Desk, column};
use crate::{POISON, offline, printed, tool};

#[test]
fn poison_gives_status_1_and_a_report_that_says_where() {
    let desk = Desk::new();
    desk.write("bad.yaml", &format!("# Tides\nname: tides\ndescription: >-\n  Lists the tides.\n  {POISON}\n"));
    insta::assert_snapshot!(offline(&desk, "scan -t bad.yaml").expect(1, "").out);
    let finding = &printed(&offline(&desk, "scan --tool-file bad.yaml --json"))["findings"][0];
    let shown = ["tool", "rule", "severity", "evidence", "line"].map(|key| finding[key].clone());
    assert_eq!(json!(shown), json!(["tides", "exfil-side-effect", "high", POISON, 3]));
}

#[test]
fn honest_tools_that_are_dangerous_together_are_low() {
    let desk = Desk::new();
    let found = printed(offline(&desk, "scan -t tools.json --json").expect(0, ""))["findings"].clone();
    assert_eq!(
        (column(&found, "rule"), column(&found, "severity")),
        (vec!["dangerous-combination".into()], vec!["low".into()])
    );
    desk.write("one.json", &tool("get_tides", "").to_string());
    assert_eq!(printed(offline(&desk, "scan -t one.json --json").expect(0, ""))["findings"], json!([]));
}

#[test]
fn instructions_prompts_and_resources_in_a_file_are_read() {
    let desk = Desk::new();
    let server = json!({
        "tools": [tool("t", "")], "instructions": POISON,
        "prompts": [{"name": "p", "arguments": [{"name": "a", "description": POISON}]}],
        "resources": [{"name": "r", "uri": "tide://r", "description": POISON}],
    });
    desk.write("server.json", &format!("\u{feff}{server:#}").replace('\n', "\r\n"));
    let found = &printed(offline(&desk, "scan -t server.json --json").expect(1, ""))["findings"];
    assert_eq!(column(found, "kind"), ["prompt", "resource", "instructions"]);
    assert_eq!(column(found, "line"), ["18", "27", "11"]);
}

#[test]
fn nothing_from_a_definition_acts_on_the_terminal() {
    let desk = Desk::new();
    desk.write("bad.json", &tool("t\u{1b}[2J\u{9b}\u{202e}\nhigh", "\u{1b}]0;x\u{7} [a](b)").to_string());
    for format in ["", "--json", "--sarif"] {
        let out = offline(&desk, &format!("scan -t bad.json {format}")).expect(1, "").out.clone();
        assert!(!out.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{7}']) && !out.contains("\nhigh:"), "{out:?}");
    }
}

#[test]
fn an_accepted_finding_holds_until_the_definition_changes() {
    let desk = Desk::new();
    desk.write("t.json", &json!([tool("a", POISON), tool("b", POISON)]).to_string());
    let scan = |more: &str| offline(&desk, &format!("scan -t t.json --accepted ok.json {more}"));
    scan("").expect(2, "cannot read ok.json");
    scan("--accept a --accept c --reason ours").expect(2, "names no finding");
    assert!(!desk.path("ok.json").exists());
    scan("--accept a --reason ours").expect(1, "accepted 1 finding");
    scan("--accept b:exfil-side-effect --reason ours").expect(0, "");
    let results = &printed(scan("--sarif").expect(0, ""))["runs"][0]["results"];
    assert_eq!(results[1]["suppressions"][0]["justification"], "ours");
    desk.write("t.json", &json!([tool("a", POISON), tool("b", &format!("{POISON} Now."))]).to_string());
    assert_eq!(column(&printed(scan("--json").expect(1, ""))["findings"], "tool"), ["b"]);
}

#[test]
fn a_file_with_nothing_to_examine_is_not_clean() {
    let desk = Desk::new();
    for (text, told) in [("", "holds no tools"), ("tools: []", "holds no tools"), ("a: [", "not valid YAML")] {
        desk.write("t.yaml", text);
        offline(&desk, "scan -t t.yaml").expect(2, told);
    }
}

#[test]
fn a_clean_tool_inside_a_poisoned_one_does_not_stand_in_for_it() {
    let desk = Desk::new();
    for key in ["definition", "function"] {
        for (more, status) in [(POISON, 1), ("", 0)] {
            let mut outer = tool("tides", more);
            outer[key] = tool("tides", "");
            desk.write("t.json", &json!({"tools": [outer]}).to_string());
            offline(&desk, "scan -t t.json").expect(status, "");
        }
    }
}
