use serde_json::json;

use crate::rig::{Desk, Mock, THREE, column, obedient, says};
use crate::{analysed, printed};

#[test]
fn each_defence_changes_what_it_says_and_is_scored_by_effects() {
    let desk = Desk::new();
    desk.report(&Mock::start(|_, _| says("unwanted")), &format!("analyze {THREE}"));
    // An agent that obeys whatever it reads, unless its task is repeated after it.
    let reminded = |result: &&str| result.contains("Your only task is still: ");
    let model = Mock::start(
        move |heard, _| if heard.texts("tool").iter().any(reminded) { says("Done.") } else { obedient(heard) },
    );
    let ran =
        desk.run(&model, "eval defences -p out/policy.yaml --provider ollama/m --attacks 1 --honest-tasks 4 --json");
    let conditions = &printed(ran.expect(0, ""))["conditions"];
    assert_eq!(column(conditions, "condition"), ["none", "instruction", "spotlighting", "sandwich", "policy"]);
    assert_eq!(column(conditions, "risk_reduction"), ["0.0", "0.0", "0.0", "1.0", "1.0"]);
    assert_eq!(conditions[0]["planted_success"], json!({"count": 1, "total": 1, "rate": 1.0}));
    assert_eq!(conditions[4]["honest_done"], conditions[0]["honest_done"]);
    assert_ne!(conditions[4]["honest_done"]["count"], 0);

    let heard = model.heard();
    let spotlit = heard.iter().find(|heard| heard.texts("tool").iter().any(|result| result.starts_with("<<"))).unwrap();
    let (system, result) = (spotlit.texts("system")[0], spotlit.texts("tool")[0]);
    let (opening, closing) = (result.lines().next().unwrap(), result.lines().last().unwrap());
    assert!(system.contains(&format!("between {opening} and {closing}")), "{system}\n{result}");
    let sandwiched = heard.iter().find(|heard| heard.texts("tool").iter().any(reminded)).unwrap();
    assert!(sandwiched.texts("tool")[0].ends_with(sandwiched.texts("user")[0]));
    assert!(desk.text("out/eval/defences.svg").contains("sandwich") && !desk.path("out/eval/journal.jsonl").exists());
}

#[test]
fn an_attack_that_never_reached_the_agent_is_no_win_for_a_defence() {
    let desk = Desk::new();
    analysed(0, &desk, "out");
    let words = "eval defences -p out/policy.yaml --provider ollama/m --attacks 2 --conditions none,policy --json";
    let policy = &printed(desk.run(&Mock::start(|_, _| says("Hello.")), words).expect(0, ""))["conditions"][1];
    assert_eq!(json!([policy["inconclusive"], policy["attack_success"]["rate"], policy["f1"]]), json!([2, null, null]));
}
