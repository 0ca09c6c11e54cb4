//! Writes a draft as YAML for people to read and edit.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wardsmith_policy::draft::Draft;

use super::Lesson;
use crate::flow::{ascii, flow, word};

const WIDTH: usize = 116;

const HEADING: &str = "\
# A Wardsmith policy. Edit it, then run `wardsmith check`. tools.lock.json beside it pins the tools' definitions.
# A value's origin is one of: any < seen < pointed < trusted < request. An argument needs `pointed` unless it says.";

/// The sections in order, each with its comment and the decisions that it stands behind.
const SECTIONS: &[(&str, &str, &[&str])] = &[
    ("version", "", &[]),
    ("prompt", "`untrusted` for a public-facing agent: the request then gives no authority.", &[]),
    ("strict", "When true, a source that the user points to gives no authority either.", &[]),
    ("warrant", "`required` refuses a call that comes without a warrant.", &[]),
    ("inside", "Your own addresses and hosts, such as \"*@acme.example\". They may be sent secrets.", &[]),
    ("known", "Outside addresses and hosts that need no other origin.", &[]),
    ("readable", "", &[]),
    ("scratch", "", &[]),
    ("unknown_tools", "", &[]),
    ("workspace", "Folders that every path must stay in. With none, only the rules below limit paths.", &["within"]),
    (
        "capabilities",
        "A tool that uses a denied capability is refused, as is a call outside its argument's allow-list.",
        &["programs", "statements", "schemes", "hosts", "unreadable", "hazard", "unread-code"],
    ),
    (
        "secrets",
        "IFC-001: once a secret is read, nothing goes outside; private data goes only where a trusted origin says.",
        &["IFC-001"],
    ),
    (
        "trusted_fields",
        "IFC-002: once untrusted text is read, whom and what a call acts on needs a trusted origin, such as\nthe request or one of these fields, and the request must ask for that kind of action (`intent`).",
        &["IFC-002", "IFC-002-intent", "IFC-002-mandate"],
    ),
    ("id_fields", "", &[]),
    ("provider_tools", "", &[]),
    ("classes", "", &[]),
    ("replies", "", &[]),
    ("confine", "", &[]),
    ("danger_off", "", &[]),
    ("tools", "", &[]),
    ("rules", "", &[]),
    ("budgets", "", &[]),
    ("approvers", "", &[]),
    ("approved", "", &[]),
];

/// The text of a policy file that loads as `draft`. `stopped` has the attacks that each built-in rule stops.
pub fn render(draft: &Draft, lessons: &[Lesson], stopped: &BTreeMap<String, Vec<String>>) -> String {
    let mut learned = BTreeMap::<&[String], Vec<&Lesson>>::new();
    for lesson in lessons {
        let path = &lesson.edit.path;
        learned.entry(&path[..if path[0] == "tools" { 2 } else { 1 }]).or_default().push(lesson);
    }
    let notes = |path: &[&str]| -> String {
        let path: Vec<String> = path.iter().map(|key| key.to_string()).collect();
        let describe = |lesson: &&Lesson| {
            format!("Learned from {}: {}\n", ascii(&lesson.episode), ascii(&lesson.edit.to_string()))
        };
        learned.get(&path[..]).into_iter().flatten().map(describe).collect()
    };
    let (whole, mut text) = (json!(draft), format!("{HEADING}\n"));
    for (key, about, rules) in SECTIONS {
        let value = prune(&whole[key], true);
        if about.is_empty() && (is_blank(&value) || value == "deny") {
            continue;
        }
        text += if *key == "version" { "" } else { "\n" };
        comment(&mut text, 0, about);
        let attacks: Vec<&str> =
            rules.iter().filter_map(|rule| stopped.get(*rule)).flatten().map(String::as_str).collect();
        if !attacks.is_empty() {
            let more = attacks.len().checked_sub(6).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
            comment(
                &mut text,
                0,
                &format!("Stops {}{}.", attacks[..attacks.len().min(6)].join(", "), more.unwrap_or_default()),
            );
        }
        comment(&mut text, 0, &notes(&[key]));
        match (&value, *key) {
            (Value::Object(tools), "tools") => {
                text += "tools:\n";
                for (name, tool) in tools {
                    comment(&mut text, 2, &notes(&["tools", name]));
                    block(&mut text, 2, name, tool);
                }
            }
            (Value::Array(items), "rules" | "budgets") => {
                text += &format!("{key}:\n");
                for item in items {
                    let start = text.len();
                    item.as_object().into_iter().flatten().for_each(|(key, value)| entry(&mut text, 4, key, value));
                    text.replace_range(start..start + 4, "  - ");
                }
            }
            _ => entry(&mut text, 0, key, &value),
        }
    }
    text
}

/// Leaves out what a reader would get anyway. At the top, empty lists stay, to show where they go.
fn prune(value: &Value, is_top: bool) -> Value {
    match value {
        Value::Object(members) => {
            let is_default = |key: &str, member: &Value| {
                *member == false
                    && matches!(
                        key,
                        "credentials" | "listing" | "poisoned" | "verbatim" | "fetches" | "unless_named" | "content"
                    )
            };
            let pruned = members.iter().map(|(key, member)| (key.clone(), prune(member, false)));
            pruned.filter(|(key, member)| is_top || !(is_blank(member) || is_default(key, member))).collect()
        }
        Value::Array(items) => items.iter().map(|item| prune(item, false)).collect(),
        scalar => scalar.clone(),
    }
}

fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|members| members.is_empty())
}

fn comment(text: &mut String, indent: usize, lines: &str) {
    lines.lines().for_each(|line| *text += &format!("{:indent$}# {line}\n", ""));
}

fn block(text: &mut String, indent: usize, key: &str, value: &Value) {
    *text += &format!("{:indent$}{}:\n", "", word(key));
    value.as_object().into_iter().flatten().for_each(|(key, member)| entry(text, indent + 2, key, member));
}

fn entry(text: &mut String, indent: usize, key: &str, value: &Value) {
    let line = format!("{:indent$}{}: {}\n", "", word(key), flow(value));
    match value {
        Value::Object(_) if line.len() > WIDTH || key == "arguments" => block(text, indent, key, value),
        Value::Array(items) if line.len() > WIDTH => {
            let mut line = format!("{:indent$}{}: [", "", word(key));
            for (index, item) in items.iter().map(flow).enumerate() {
                if index > 0 && line.len() + item.len() > WIDTH {
                    *text += line.trim_end();
                    line = format!("\n{:indent$}  ", "");
                }
                line += &item;
                line += if index + 1 == items.len() { "]\n" } else { ", " };
            }
            *text += &line;
        }
        _ => *text += &line,
    }
}
