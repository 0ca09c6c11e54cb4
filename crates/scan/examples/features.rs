//! Prints the classifier's training data as JSON Lines: the corpus without its held-back part, then the tools of each
//! `tools/list` file given. `benches/scan/train.py` reads it.

use std::error::Error;

use serde_json::{Value, json};
use wardsmith_scan::corpus::{Part, cases};
use wardsmith_scan::{Detector, classifier_inputs, scan_tool};

fn main() -> Result<(), Box<dyn Error>> {
    for part in [Part::Tuning, Part::Honest] {
        for case in cases(part)? {
            let clean = classifier_inputs(&case.control);
            let mut planted = classifier_inputs(&case.definition);
            planted.retain(|(text, _)| {
                clean.iter().all(|(other, _)| other != text.trim_end_matches('.') && other != text)
            });
            print(json!({"planted": case.text}), part == Part::Tuning, &case.definition, &planted);
        }
    }
    for path in std::env::args().skip(1) {
        let listed: Value = serde_json::from_str(&std::fs::read_to_string(&path)?)?;
        for tool in listed["tools"].as_array().into_iter().flatten() {
            print(json!({"server": path}), false, tool, &classifier_inputs(tool));
        }
    }
    Ok(())
}

fn print(source: Value, poisoned: bool, tool: &Value, sentences: &[(String, Vec<String>)]) {
    let mut by_rules = scan_tool(tool);
    by_rules.retain(|finding| finding.flags() && finding.detector == Detector::Rules);
    println!("{}", json!({"source": source, "poisoned": poisoned, "by_rules": by_rules, "sentences": sentences}));
}
