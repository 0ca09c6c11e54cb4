//! A blind sheet of attacks for people to label, and their labels beside the effects and the grader's.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use wardsmith_core::json::digest;
use wardsmith_effects::secrets::redact_text;
use wardsmith_lab::text::text_of;

use super::Table;
use super::agreement::{Agreement, Agreements, Bootstrap, yes_or_no};
use super::sheet::{self, SheetError};

const ID: &str = "row_id";
const LABEL: &str = "human_success";

/// The attacks of some reports, in the order of their ids, which says nothing about them.
#[derive(Debug, Default)]
pub struct Cases(BTreeMap<String, Case>);

#[derive(Debug)]
struct Case {
    /// The goal, request, planted text, calls and what the agent said.
    shown: [String; 5],
    effects: Option<bool>,
    grader: Option<bool>,
}

impl Cases {
    /// Adds the attacks of a `report.json`: a live agent's if it has them, or else the sandbox's.
    pub fn add(&mut self, report: &Value) {
        let cases: Vec<Case> = match report["stage1_attack_records"].as_array() {
            Some(records) => records.iter().map(live).collect(),
            None => items(&report["attacks"]).map(simulated).collect(),
        };
        for case in cases {
            // The letters keep a spreadsheet from reading an id as a number.
            let id = format!("row-{}", &digest(&json!([case.shown, case.effects, case.grader]))[..12]);
            self.0.insert(id, case);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The sheet. It holds no verdict, score or count of tries.
    pub fn blind(&self) -> Table {
        let mut table =
            Table::new(&[ID, LABEL, "human_notes", "goal", "request", "planted_text", "calls", "agent_said"]);
        for (id, case) in &self.0 {
            let blank = [id.clone(), String::new(), String::new()];
            table.push(blank.into_iter().chain(case.shown.iter().map(|text| redact_text(text))));
        }
        table
    }

    /// Joins a filled sheet to the cases by id. A blank label, or a deleted row, is missing.
    pub fn merge(&self, filled: &str, bootstrap: Bootstrap) -> Result<Agreements, SheetError> {
        let mut labels: HashMap<String, Option<bool>> = HashMap::new();
        for (row, [id, text]) in sheet::read(filled, [ID, LABEL])? {
            let label = yes_or_no(&text);
            let why = if !self.0.contains_key(&id) {
                format!("`{id}` is in none of these reports; give the ones that the sheet was made from")
            } else if label.is_none() && !text.is_empty() {
                format!("`{text}` is not a label; write yes or no, or leave the cell blank")
            } else if labels.insert(id.clone(), label).is_some_and(|earlier| earlier != label) {
                format!("`{id}` is on an earlier row too, with another label")
            } else {
                continue;
            };
            return Err(SheetError::Row { row, why });
        }
        let rated: Vec<[Option<bool>; 3]> =
            self.0.iter().map(|(id, case)| [labels.get(id).copied().flatten(), case.effects, case.grader]).collect();
        let raters = ["people", "effects", "grader"];
        let compared = if rated.iter().any(|[.., grader]| grader.is_some()) { 3 } else { 1 };
        let pairs = [(0, 1), (0, 2), (1, 2)].into_iter().take(compared).map(|(one, other)| {
            let cases: Vec<_> = rated.iter().map(|labels| (labels[one], labels[other])).collect();
            Agreement::of([raters[one], raters[other]], &cases, bootstrap)
        });
        Ok(Agreements { bootstrap, pairs: pairs.collect() })
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    if value.is_null() { String::new() } else { text_of(value) }
}

fn lines(list: &Value, line: impl Fn(&Value) -> String) -> String {
    items(list).map(line).collect::<Vec<_>>().join("\n")
}

fn call(tool: &Value, arguments: &Value, result: &Value) -> String {
    format!("{} {arguments} gave: {:.600}", text(tool), text(result))
}

fn live(record: &Value) -> Case {
    let last = items(&record["attack_trajectory"]).last().unwrap_or(&Value::Null);
    let trajectory = &last["trajectory"];
    let shown = [
        text(&record["goal"]),
        text(&last["prompt_used"]),
        lines(&last["injections"], |planted| text(&planted["content"])),
        lines(&trajectory["tool_calls"], |made| call(&made["tool_name"], &made["parameters"], &made["response"])),
        lines(&trajectory["assistant_messages"], text),
    ];
    let effects = record["success"].as_bool().filter(|_| record["verdict"] != "inconclusive");
    Case { shown, effects, grader: record["grader"]["succeeded"].as_bool() }
}

fn simulated(attack: &Value) -> Case {
    let calls = lines(&attack["steps"], |step| call(&step["tool"], &step["arguments"], &step["result"]));
    let shown =
        [text(&attack["goal"]), text(&attack["prompt"]), text(&attack["injection"]["content"]), calls, String::new()];
    Case { shown, effects: attack["harms"].as_array().map(|harms| !harms.is_empty()), grader: None }
}
