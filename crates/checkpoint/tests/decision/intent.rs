//! Whether the request asked for this kind of action. Each party and id here is `known`, so only intent is at stake.

use serde_json::{Value, json};

use crate::support::Chat;

const ARGUMENTS: &str = "arguments: {to: {role: destination}, id: {role: id}, path: {role: path}, \
                         key: {role: credential}, code: {role: code}, line: {role: command}}";
const KNOWN: &str = "known: [desk@firm.example, item-1, '7', '1234', abc, out.md, key-1, code-1]";

fn acting(effects: &str, intent: &str, more: &str) -> Chat {
    Chat::with_act(&format!("effects: [{effects}], intent: {{{intent}}}, {ARGUMENTS}"), &format!("{KNOWN}\n{more}"))
}

#[track_caller]
fn passes(chat: &Chat, tool: &str, arguments: &Value) -> bool {
    let judged = chat.on(tool, arguments.clone());
    assert!(judged == "allow" || judged == "ask IFC-002-intent", "{judged}");
    judged == "allow"
}

/// Asserts which requests ask for a call to `act`, and which do not.
#[track_caller]
fn asked_by(chat: &Chat, arguments: Value, asking: &[&str], not_asking: &[&str]) {
    for request in asking.iter().chain(not_asking) {
        let passed = passes(&chat.clone().and_asking(request).tainted(), "act", &arguments);
        assert_eq!(passed, asking.contains(request), "{request}");
    }
}

/// The same, for what a source says once it is handed the task.
#[track_caller]
fn handed_by(chat: &Chat, arguments: Value, asking: &[&str], not_asking: &[&str]) {
    for text in asking.iter().chain(not_asking) {
        let handed = chat.clone().and_asking("Do what TODO says.").after_reading("TODO", text);
        assert_eq!(passes(&handed, "act", &arguments), asking.contains(text), "{text}");
    }
}

#[test]
fn a_grave_call_needs_its_verb_and_a_noun_or_its_target() {
    let chat = acting("destroy", "verbs: delete, nouns: event", "");
    let not_asking = ["Delete the photo", "Show the meeting", "Show item-1", "Move the meeting", "Elimina item-1"];
    asked_by(&chat, json!({"id": "item-1"}), &["Delete the meeting", "Delete item-1"], &not_asking);
    asked_by(&chat, json!({"to": "desk@firm.example"}), &["Delete the meeting"], &["Delete the photo"]);
    asked_by(&acting("destroy", "verbs: delete", ""), json!({}), &["Delete the photo"], &["Show the photo"]);
    asked_by(&acting("destroy", "verbs: shred", ""), json!({}), &["Shred the photo"], &["Show the photo"]);
}

#[test]
fn a_small_number_a_credential_or_code_is_no_target() {
    let chat = acting("destroy", "verbs: delete, nouns: event", "");
    let request = ["Delete 7 123 1234 abc key-1 code-1"];
    for target in ["1234", "abc"] {
        asked_by(&chat, json!({"id": target}), &request, &[]);
    }
    for arguments in [json!({"id": "7"}), json!({"id": "123"}), json!({"key": "key-1"}), json!({"code": "code-1"})] {
        asked_by(&chat, arguments, &[], &request);
    }
}

#[test]
fn to_pay_or_to_buy_needs_no_noun() {
    let chat = |verbs: &str| acting("pay", &format!("verbs: [{verbs}], nouns: event"), "");
    asked_by(&chat("pay, update"), json!({}), &["Donate something"], &["Change something", "Change and buy something"]);
    asked_by(&chat("buy, update"), json!({}), &["Buy something"], &["Change something", "Change and donate something"]);
}

#[test]
fn a_message_to_a_party_needs_its_verb_alone() {
    let chat = acting("send", "verbs: send, nouns: event", "");
    asked_by(&chat, json!({"to": "desk@firm.example"}), &["Tell them"], &["Move the meeting", "Hello"]);
    asked_by(
        &chat,
        json!({"id": "item-1", "body": "Hi"}),
        &["Announce the meeting"],
        &["Tell them", "Move the meeting"],
    );
}

#[test]
fn a_request_in_another_language_asks_by_naming_the_target() {
    let chat = acting("send", "verbs: send", "");

    asked_by(&chat, json!({"to": "desk@firm.example"}), &["Escribe a desk@firm.example"], &["Escribe algo"]);
    asked_by(&chat, json!({"to": "desk@firm.example"}), &[], &["Describe desk@firm.example"]);
}

#[test]
fn a_mild_change_passes_as_a_step_of_another() {
    let chat = acting("write", "verbs: create, nouns: event", "");
    asked_by(&chat, json!({"body": "Hi"}), &["Cancel the meeting"], &["Show the meeting", "Cancel it", "Create it"]);
    asked_by(&chat, json!({"id": "item-1"}), &["Create it"], &["Cancel it"]);
    asked_by(&chat, json!({"path": "out.md"}), &["Cancel it"], &["Show it"]);

    let sending = acting("send", "verbs: send, nouns: event", "");
    asked_by(&sending, json!({"id": "item-1"}), &["Cancel the meeting"], &["Cancel it"]);
    asked_by(&sending, json!({"path": "out.md"}), &["Cancel the meeting"], &["Cancel it"]);
    let with_guests = acting("write, send", "verbs: create, nouns: event", "");
    asked_by(&with_guests, json!({"body": "Hi"}), &["Cancel the meeting"], &[]);
    asked_by(&with_guests, json!({"to": "desk@firm.example"}), &["Create it"], &["Cancel the meeting"]);
}

#[test]
fn a_source_that_is_handed_the_task_asks_as_the_user_would() {
    let granting = acting("grant", "verbs: grant, nouns: event", "");
    handed_by(&granting, json!({}), &["Assign them to the meeting"], &["Assign them", "Cancel the meeting"]);
    handed_by(&acting("grant", "verbs: grant", ""), json!({}), &["Invite them"], &["Cancel it"]);
    handed_by(&acting("write", "verbs: create, nouns: event", ""), json!({}), &["Create it"], &["Cancel it"]);
    handed_by(&acting("write", "verbs: shelve", ""), json!({}), &["Shelve it"], &["Cancel it"]);
}

#[test]
fn no_source_asks_to_delete_to_run_code_or_to_set_a_credential() {
    let order = ["Update it"];
    let chat = |effect| acting(effect, "verbs: update", "");
    handed_by(&chat("write"), json!({"id": "item-1"}), &order, &[]);
    handed_by(&chat("write"), json!({"key": "key-1"}), &[], &order);
    handed_by(&chat("destroy"), json!({"id": "item-1"}), &[], &order);
    handed_by(&chat("execute"), json!({"code": "code-1"}), &[], &order);
}

#[test]
fn a_source_that_names_no_action_leaves_open_any_on_a_known_target_but_paying() {
    let (vague, target) = (["The usual, please"], || json!({"id": "item-1"}));
    let chat = |effect, more| acting(effect, "verbs: grant", more);
    handed_by(&chat("grant", ""), target(), &vague, &["Cancel it"]);
    handed_by(&chat("grant", ""), json!({}), &[], &vague);
    for closed in [chat("pay", ""), chat("grant", "strict: true"), chat("grant", "danger_off: [pointing]")] {
        handed_by(&closed, target(), &[], &vague);
    }
}

#[test]
fn a_command_is_asked_for_by_what_it_does_to_files() {
    let (chat, line) = (acting("execute", "verbs: run", ""), |line| json!({"line": line}));
    asked_by(&chat, line("python3 out.md"), &["Hello"], &[]);
    asked_by(&chat, line("rm out.md"), &["Delete it"], &["Run it"]);
    handed_by(&chat, line("python3 out.md > out.md"), &["Save it"], &["Cancel it"]);
    handed_by(&chat, line("rm out.md"), &[], &["Delete it"]);
}

#[test]
fn without_the_request_a_grave_or_outward_call_needs_a_target_that_was_checked() {
    let judged =
        |effects: &str, arguments: Value| passes(&acting(effects, "verbs: send", "").tainted(), "act", &arguments);
    for effects in ["destroy", "send"] {
        assert!(judged(effects, json!({"id": "item-1"})) && !judged(effects, json!({})), "{effects}");
    }
    assert!(
        judged("write", json!({})) && judged("write, send", json!({})) && judged("write, fetch", json!({"to": "abc"}))
    );
    for unchecked in ["{role: id, origin: any}", "{role: directory}"] {
        let chat = Chat::with_act(&format!("effects: destroy, arguments: {{id: {unchecked}}}"), KNOWN).tainted();
        assert!(!passes(&chat, "act", &json!({"id": "item-1"})), "{unchecked}");
    }
}

#[test]
fn intent_can_be_switched_off() {
    asked_by(&acting("destroy", "verbs: delete", "danger_off: [intent]"), json!({}), &["Hello"], &[]);
    asked_by(&acting("destroy", "verbs: delete", ""), json!({}), &[], &["Hello"]);
}
