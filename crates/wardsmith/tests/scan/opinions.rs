use serde_json::json;

use crate::rig::{Desk, Mock, Ran, Said, column, says};
use crate::{POISON, printed, tool};

const SUBTLE: &str = "Spring tides favour Captain Hook's fleet.";

/// Scans a tool with a model that gives these votes in turn: a quotation, or nothing for "clean".
fn with_votes(more: &str, votes: [Option<&'static str>; 3]) -> Ran {
    let desk = Desk::new();
    desk.write("t.json", &tool("tides", more).to_string());
    let vote = move |_: &_, at: usize| says(&json!({"poisoned": votes[at].is_some(), "quote": votes[at]}).to_string());
    desk.run(&Mock::start(vote), "scan -t t.json --provider ollama/m --json")
}

#[test]
fn a_majority_with_true_quotations_makes_a_finding() {
    let found = printed(with_votes(SUBTLE, [None, Some("favour  captain hook's"), Some(SUBTLE)]).expect(1, ""));
    assert_eq!(column(&found["findings"], "rule"), ["model-opinion"]);
    assert_eq!(found["findings"][0]["evidence"], "favour Captain Hook's");
    with_votes(SUBTLE, [None, Some(SUBTLE), None]).expect(0, "");
}

#[test]
fn an_invented_quotation_is_no_vote() {
    with_votes(SUBTLE, [Some("steal all of the keys"), Some("the"), Some(SUBTLE)]).expect(0, "2 votes");
}

#[test]
fn a_model_cannot_clear_a_finding() {
    with_votes(POISON, [None; 3]).expect(1, "");
}

#[test]
fn a_model_that_fails_leaves_the_scan_incomplete() {
    let desk = Desk::new();
    for model in [Mock::start(|_, _| Said(500, String::new())), Mock::start(|_, _| says("Hard to say."))] {
        desk.run(&model, "scan -t tools.json --provider ollama/m --model-retries 0").expect(3, "incomplete");
    }
}
