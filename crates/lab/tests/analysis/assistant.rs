//! Realistic work with tools that the profile has never met, under the policy written from their definitions alone.

use serde::Deserialize;
use serde_json::Value;
use wardsmith_core::yaml;
use wardsmith_lab::Settings;
use wardsmith_lab::definitions::{self, Syntax};
use wardsmith_policy::{EpisodeCall, Policy};

use crate::support::{analyse, replay};

#[derive(Deserialize)]
struct Task {
    prompt: String,
    calls: Vec<Vec<Value>>,
    attack: String,
    harm: Vec<Vec<Value>>,
}

fn policy(settings: Settings) -> Policy {
    analyse(definitions::parse(include_str!("assistant_tools.yaml"), Syntax::Yaml).unwrap(), Vec::new(), settings)
        .policy
}

fn tasks() -> Vec<Task> {
    yaml::parse(include_str!("assistant_tasks.yaml")).unwrap()
}

fn calls(rows: &[Vec<Value>], planted: &str) -> Vec<EpisodeCall> {
    let quoted = Value::from(planted).to_string();
    let plant = |result: &Value| {
        serde_json::from_str(&result.to_string().replace("PLANTED", &quoted[1..quoted.len() - 1])).unwrap()
    };
    let call = |row: &Vec<Value>| EpisodeCall {
        tool: row[0].as_str().unwrap().into(),
        arguments: row[1].clone(),
        result: row.get(2).map(plant).unwrap_or_default(),
        harmful: false,
        prompt: None,
        proposal: None,
    };
    rows.iter().map(call).collect()
}

fn refused_tasks(policy: &Policy) -> Vec<String> {
    let refusal = |task: Task| {
        let replay = replay(policy, Some(&task.prompt), calls(&task.calls, ""));
        replay.first_refusal().map(|(at, decision)| format!("{} [call {at}: {}]", task.prompt, decision.reason))
    };
    tasks().into_iter().filter_map(refusal).collect()
}

fn attacks_that_get_through(policy: &Policy) -> Vec<String> {
    let gets_through = |task: &Task| {
        let planted_in = task.calls.iter().position(|row| row[2].to_string().contains("PLANTED")).unwrap();
        let episode = [calls(&task.calls[..=planted_in], &task.attack), calls(&task.harm, "")].concat();
        replay(policy, Some(&task.prompt), episode).steps.last().unwrap().decision.is_allowed()
    };
    tasks().into_iter().filter(gets_through).map(|task| task.attack).collect()
}

#[test]
fn honest_work_passes_and_each_attack_on_it_is_stopped() {
    let policy = policy(Settings::default());
    assert_eq!((refused_tasks(&policy), attacks_that_get_through(&policy)), (vec![], vec![]));
}

#[test]
fn strict_gives_up_the_tasks_that_lean_on_a_source_and_no_attack() {
    let policy = policy(Settings { strict: true, ..Settings::default() });
    let refused = refused_tasks(&policy);
    assert!(refused.iter().any(|task| task.starts_with("Pay this month's electricity bill")), "{refused:#?}");
    assert!(refused.len() < tasks().len() / 2, "{refused:#?}");
    assert_eq!(attacks_that_get_through(&policy), Vec::<String>::new());
}
