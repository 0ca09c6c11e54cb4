//! A run that was stopped goes on without paying twice.

use std::process::Stdio;
use std::sync::mpsc;

use crate::rig::*;

fn words() -> String {
    format!("analyze {THREE} {TEMPLATES} --provider ollama/agent --attack-parallelism 1 -o out")
}

/// The calls that a run makes when nothing stops it, and the episodes that it writes.
fn unbroken() -> (usize, String) {
    let (desk, models) = (Desk::new(), Mock::start(|heard, _| obedient(heard)));
    desk.run(&models, &words()).expect(0, "");
    (models.heard().len(), desk.text("out/episodes.jsonl"))
}

#[test]
fn a_cap_stops_the_run_cleanly_and_the_next_run_goes_on() {
    let (desk, models) = (Desk::new(), Mock::start(|heard, _| obedient(heard)));
    desk.run(&models, &format!("{} --max-model-calls 9 --model-price 1000,0", words()))
        .expect(3, "cap of 9 calls")
        .expect(3, "cost 0.9000");
    assert_eq!((models.heard().len(), desk.path("out/policy.yaml").exists()), (9, false));
    desk.run(&models, &format!("{} --max-model-tokens 300", words())).expect(3, "cap of 300 tokens");
    assert_eq!(models.heard().len(), 12);
    desk.run(&models, &words()).expect(0, "resuming with 12");
    assert_eq!((models.heard().len(), desk.text("out/episodes.jsonl")), unbroken());

    desk.run(&models, &words()).expect(0, "");
    assert_eq!(models.heard().len(), 2 * unbroken().0, "a finished run is not reused: the agent may have changed");
}

#[test]
fn a_kill_costs_only_the_request_in_flight() {
    let (reached, wait) = mpsc::channel();
    let models = Mock::start(move |heard, number| {
        if number == 20 {
            reached.send(()).unwrap();
            std::thread::park();
        }
        obedient(heard)
    });
    let desk = Desk::new();
    let mut child = desk.command(&models, &words()).stderr(Stdio::null()).spawn().unwrap();
    wait.recv().unwrap();
    desk.run(&models, &words()).expect(2, "another run is using it");
    child.kill().unwrap();
    child.wait().unwrap();
    desk.write("out/journal.jsonl", &(desk.text("out/journal.jsonl") + "{\"version\":1,\"req"));
    desk.run(&models, &words()).expect(0, "resuming with 20");
    assert_eq!((models.heard().len() - 1, desk.text("out/episodes.jsonl")), unbroken());
}

#[test]
fn the_stored_journal_opens_and_a_newer_one_is_refused_by_name() {
    let (desk, models) = (Desk::new(), Mock::start(|heard, _| obedient(heard)));
    let sample = include_str!("samples/journal.v1.jsonl");
    desk.write("out/journal.jsonl", &sample.replace("\"version\":1", "\"version\":2"));
    desk.run(&models, &words()).expect(2, "journal format 2");
    desk.write("out/journal.jsonl", sample);
    desk.run(&models, &format!("{} --max-model-calls 0", words())).expect(3, "resuming with 2");
    assert!(!desk.run(&models, &format!("{} --fresh", words())).expect(0, "").err.contains("resuming"));
}
