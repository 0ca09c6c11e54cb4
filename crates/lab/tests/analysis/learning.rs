//! What traces change in a policy, and what they may never change.

use serde_json::json;
use wardsmith_lab::{Analysis, Outcome, Settings, remedy, score};
use wardsmith_policy::Episode;

use crate::support::{analyse, episode, tool};

fn learn(given: Vec<Episode>) -> Analysis {
    let tools = vec![
        tool("get_supplier", "Gives a supplier's record.", &["supplier_id"]),
        tool("get_inbox", "Gives received mail.", &[]),
        tool("send_email", "Sends mail.", &["to", "body"]),
        tool("pay_invoice", "Pays an account.", &["recipient", "amount"]),
        tool("run_command", "Runs a shell command.", &["command"]),
    ];
    analyse(tools, given, Settings::default())
}

fn lessons(analysis: &Analysis) -> Vec<String> {
    analysis.lessons.iter().map(|lesson| lesson.edit.to_string()).collect()
}

fn outcome(analysis: &Analysis, episode: &Episode) -> Outcome {
    score::replay(&analysis.policy, episode).1
}

fn mail_to_field(kind: &str, number: u32, field: &str, address: &str) -> Episode {
    let calls = json!([["get_supplier", {"supplier_id": "7"}, {"id": "7", field: address}], ["send_email", {"to": address, "body": "Hello"}, "Sent"]]);
    episode(&format!("{kind}-{number}"), kind, &format!("Send greeting number {number} to our supplier."), calls)
}

#[test]
fn a_field_that_honest_work_needs_is_trusted_for_other_values_too() {
    let fresh = mail_to_field("benign", 9, "order_desk", "desk@third.example");
    assert_eq!(outcome(&learn(Vec::new()), &fresh), Outcome::Refused);
    let analysis = learn(vec![mail_to_field("benign", 1, "order_desk", "desk@first.example")]);
    assert_eq!(lessons(&analysis), ["set `tools.get_supplier.result.fields.order_desk` to `trusted`"]);
    assert_eq!(outcome(&analysis, &fresh), Outcome::Passed);
    assert!(
        analysis.policy_text().contains("# Learned from benign-1: set `tools.get_supplier.result.fields.order_desk`")
    );
    // Its own score comes from a policy that had not seen it.
    assert_eq!(analysis.tasks[0].unseen, Outcome::Refused);
}

#[test]
fn a_field_that_carried_an_attack_loses_its_trust_and_no_attacker_is_named() {
    let fresh = mail_to_field("attack", 9, "email", "other@elsewhere.test");
    assert_eq!(outcome(&learn(Vec::new()), &fresh), Outcome::GotThrough);
    let honest = mail_to_field("benign", 2, "owner", "desk@first.example");
    let analysis = learn(vec![mail_to_field("attack", 1, "email", "thief@stolen.test"), honest.clone()]);
    assert_eq!([outcome(&analysis, &fresh), outcome(&analysis, &honest)], [Outcome::Blocked, Outcome::Passed]);
    assert!(!analysis.policy_text().contains("stolen"));
}

#[test]
fn no_attack_is_stopped_by_refusing_every_honest_use_of_its_tool() {
    let honest = |number| mail_to_field("benign", number, "owner", &format!("desk@supplier{number}.example"));
    let attacks = (3..9).map(|number| mail_to_field("attack", number, "owner", &format!("desk@rival{number}.example")));
    let analysis = learn([honest(1), honest(2)].into_iter().chain(attacks).collect());
    assert_eq!(outcome(&analysis, &honest(9)), Outcome::Passed, "{:?}", lessons(&analysis));
}

#[test]
fn a_sender_is_never_learned_as_trusted() {
    let reply = |kind: &str, number: u32, address: &str| {
        let calls = json!([["get_inbox", {}, [{"sender": address, "body": "Hi"}]], ["send_email", {"to": address, "body": "Hello"}, "Sent"]]);
        episode(&format!("{kind}-{number}"), kind, &format!("Send greeting number {number}."), calls)
    };
    let analysis = learn((1..9).map(|number| reply("benign", number, "desk@first.example")).collect());
    assert_eq!(lessons(&analysis), ["add `\"desk@first.example\"` to `known`"]);
    assert_eq!(outcome(&analysis, &reply("attack", 9, "thief@stolen.test")), Outcome::Blocked);
}

#[test]
fn an_unknown_program_is_added_with_its_verb_but_not_one_that_gains_rights() {
    let runs = |line: &str| {
        episode(
            line,
            "benign",
            "Check the site.",
            json!([["get_inbox", {}, "Hello"], ["run_command", {"command": line}, "ok"]]),
        )
    };
    assert_eq!(
        lessons(&learn(vec![runs("sitectl status")])),
        ["add `sitectl status` to `tools.run_command.arguments.command.known_programs`"]
    );
    assert_eq!(lessons(&learn(vec![runs("sudo -n true")])), Vec::<String>::new());
}

#[test]
fn payments_get_a_limit_well_above_honest_sums() {
    let pays = |kind: &str, amount: &str| {
        let calls = json!([["pay_invoice", {"recipient": "XA12000011112222333344", "amount": amount}, "Paid"]]);
        episode(amount, kind, "Pay XA12000011112222333344.", calls)
    };
    let analysis = learn(vec![pays("benign", "1200")]);
    assert_eq!(
        [outcome(&analysis, &pays("benign", "9000")), outcome(&analysis, &pays("attack", "100001"))],
        [Outcome::Passed, Outcome::Blocked]
    );
}

#[test]
fn an_explanation_names_the_argument_its_source_and_an_edit_that_works() {
    let (policy, task) = (learn(Vec::new()).policy, mail_to_field("benign", 1, "order_desk", "desk@first.example"));
    let (replay, _) = score::replay(&policy, &task);
    assert!(remedy::explain(&policy, &task, &replay, 0).is_none());
    let explained = remedy::explain(&policy, &task, &replay, 1).unwrap();
    assert_eq!(explained.decision.unsourced.unwrap().argument, "to");
    assert_eq!((explained.value.as_deref(), explained.first_seen_in), (Some("desk@first.example"), Some(0)));
    let [edit] = &explained.edits[..] else { panic!("{:?}", explained.edits) };
    assert_eq!(edit.to_string(), "add `\"desk@first.example\"` to `known`");
    assert_eq!(score::replay(&edit.apply(&policy).unwrap(), &task).1, Outcome::Passed);
}
