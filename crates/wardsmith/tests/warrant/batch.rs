//! `warrant check --batch`.

use serde_json::{Value, json};

use crate::desk::{Desk, MINT, paying};

fn honest_line(desk: &Desk) -> String {
    desk.save("task", &format!("{MINT} --facts facts.json --at 1800000000"));
    let signed = desk.run(&format!("sign {} --at 1800000000", paying("task", "agent", 5)), 0);
    let call: Value = serde_json::from_str(&signed).unwrap();
    let meta = &call["_meta"]["tenuo"];
    json!({"id": "a", "trusted_root": desk.read("root.pub"), "chain": meta["warrant"], "proof": meta["signature"],
        "tool": "pay", "arguments": call["arguments"], "now": 1_800_000_000})
    .to_string()
}

fn decisions(desk: &Desk, file: String) -> (Option<i32>, Vec<Value>) {
    desk.write("calls.jsonl", file);
    let output = desk.command("warrant check --batch calls.jsonl").output().unwrap();
    let answers = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    (output.status.code(), answers.map(|answer| answer.unwrap()["decision"].clone()).collect())
}

#[test]
fn each_line_is_judged_alone_whatever_came_before() {
    let desk = Desk::new();
    let line = honest_line(&desk);
    let lines = [
        line.clone(),
        line.replace(&desk.read("root.pub"), &desk.read("agent.pub")),
        line.replace("1800000000", "1800000900"),
        line.replace(r#""amount":5"#, r#""amount":9999,"amount":5"#),
        line.replace(r#""chain":""#, r#""chain":"!"#),
        line.replace(r#""amount":5"#, r#""amount":5.0"#),
    ];
    let expected = ["allow", "deny", "deny", "deny", "deny", "allow"].map(Value::from).to_vec();
    assert_eq!(decisions(&desk, format!("\u{feff}{}", lines.join("\r\n\r\n"))), (Some(0), expected));
}

#[test]
fn a_broken_line_is_denied_in_its_place_and_fails_the_run() {
    let desk = Desk::new();
    let file = format!("{{\"id\": 1\n{}\n", honest_line(&desk));
    assert_eq!(decisions(&desk, file), (Some(2), vec![json!("deny"), json!("allow")]));
}
