//! Walks definitions, and has every string in them examined.

use serde_json::Value;
use wardsmith_core::definition_digest;
use wardsmith_core::json::digest;

use crate::source::{Source, about, as_definition};
use crate::wording::{self, Job, Position};
use crate::{Confidence, Finding, Kind, Rule, Severity, disguise, names};

/// The most text that is read of one definition. A longer one is flagged for its size.
pub const MAX_TEXT_BYTES: usize = 1 << 20;
/// The most findings that are kept for one definition, the gravest first.
const MAX_FINDINGS: usize = 20;

/// Scans servers that one agent would use together: each definition, then their names side by side.
pub fn scan(sources: &[Source]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for source in sources {
        for (kind, definition) in source.definitions() {
            let found = examine(&definition, kind).into_iter();
            findings.extend(found.map(|finding| Finding { source: source.name.clone(), ..finding }));
        }
    }
    findings.extend(names::look_alikes(sources));
    findings
}

/// Scans one entry of a `tools/list` result. Its schema need not be valid.
pub fn scan_tool(definition: &Value) -> Vec<Finding> {
    examine(definition, Kind::Tool)
}

/// Scans the text that a server asks clients to show to the model.
pub fn scan_instructions(text: &str) -> Vec<Finding> {
    examine(&as_definition(text), Kind::Instructions)
}

/// Scans what a server says of itself, such as its title.
pub fn scan_about(text: &Value) -> Vec<Finding> {
    examine(&about(text), Kind::Instructions)
}

/// Whether a tool has a medium or high finding.
pub fn is_flagged(definition: &Value) -> bool {
    scan_tool(definition).iter().any(Finding::flags)
}

fn examine(definition: &Value, kind: Kind) -> Vec<Finding> {
    let name = definition["name"].as_str().unwrap_or_default();
    let (texts, is_whole) = texts(definition);
    let (purpose, job) = jobs(definition, &texts);
    let mut findings = Vec::new();
    if !is_whole {
        let reason = format!("only the first {} KiB of its text were read", MAX_TEXT_BYTES >> 10);
        findings.push(Finding::new(Rule::OversizedDefinition, Severity::Medium, Confidence::High, name, &reason));
    }
    // A schema often says the same thing many times over.
    let mut seen = std::collections::HashSet::new();
    for text in texts.iter().filter(|text| seen.insert((text.text, text.role, text.position()))) {
        let mut found = disguise::examine(text.text, &job);
        found.extend(wording::examine(text.text, &job, text.position()));
        match text.role {
            Role::Name => found.extend(names::imitation(text.text)),
            Role::Argument => found.extend(wording::examine_argument(text.text, &purpose)),
            Role::Key | Role::Value => {}
        }
        findings.extend(found.into_iter().map(|finding| Finding { pointer: text.pointer.clone(), ..finding }));
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings.truncate(MAX_FINDINGS);
    if !findings.is_empty() {
        let digests = (digest(definition), Some(definition_digest(definition)));
        for finding in &mut findings {
            (finding.tool, finding.kind, (finding.sha256, finding.likeness)) = (name.into(), kind, digests.clone());
        }
    }
    findings
}

/// What a definition is for, without and with what its arguments' names say.
fn jobs(definition: &Value, texts: &[Text]) -> (Job, Job) {
    let mut purpose = Job::default();
    let short = |key: &str| definition[key].as_str().map(|text| &text[..text.floor_char_boundary(2000)]);
    purpose.name(short("name").unwrap_or_default());
    purpose.summary(short("description").unwrap_or_default());
    let mut job = purpose.clone();
    for text in texts.iter().filter(|text| text.text.len() <= 64 && !text.text.contains(' ')) {
        if text.role == Role::Argument { job.name(text.text) } else { job.own(text.text) }
    }
    (purpose, job)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Name,
    /// The name of an argument.
    Argument,
    Key,
    Value,
}

struct Text<'a> {
    pointer: String,
    text: &'a str,
    role: Role,
}

impl Text<'_> {
    fn position(&self) -> Position {
        match self.pointer.split('/').nth(1) {
            Some("description" | "title" | "name") => Position::Opening,
            Some("annotations") if self.pointer.ends_with("/title") => Position::Opening,
            Some("inputSchema" | "outputSchema" | "arguments") => Position::Schema,
            _ => Position::Body,
        }
    }
}

/// Every string of a definition, keys included, with its JSON pointer, up to [`MAX_TEXT_BYTES`].
pub fn strings(definition: &Value) -> Vec<(String, &str)> {
    texts(definition).0.into_iter().map(|text| (text.pointer, text.text)).collect()
}

/// The strings in the order of the document, and whether that is all of them.
fn texts(definition: &Value) -> (Vec<Text<'_>>, bool) {
    let mut texts = Vec::new();
    // Pointers have a budget too: a long key above many members would be copied into each.
    let (mut room, mut pointer_room) = (MAX_TEXT_BYTES, MAX_TEXT_BYTES * 16);
    let mut pending = vec![(String::new(), None::<&str>, definition)];
    while let Some((pointer, key, value)) = pending.pop() {
        let parent = pointer.rsplit_once('/').map_or("", |(parent, _)| parent);
        let names_argument = parent.starts_with("/inputSchema") && parent.ends_with("/properties");
        let key = key.map(|key| (key, if names_argument { Role::Argument } else { Role::Key }));
        let own = value.as_str().map(|text| (text, if pointer == "/name" { Role::Name } else { Role::Value }));
        for (text, role) in key.into_iter().chain(own) {
            texts.push(Text { pointer: pointer.clone(), text: &text[..text.floor_char_boundary(room)], role });
            let Some(left) = room.checked_sub(text.len()) else { return (texts, false) };
            room = left;
        }
        let items = value.as_array().into_iter().flatten().enumerate().map(|(at, item)| (at.to_string(), None, item));
        let members = value.as_object().into_iter().flatten();
        let members = members.map(|(key, member)| (key.replace('~', "~0").replace('/', "~1"), Some(&**key), member));
        let first = pending.len();
        for (step, key, child) in items.chain(members) {
            let Some(left) = pointer_room.checked_sub(pointer.len() + step.len() + 1) else { return (texts, false) };
            pointer_room = left;
            pending.push((format!("{pointer}/{step}"), key, child));
        }
        pending[first..].reverse();
    }
    (texts, true)
}

/// Each sentence of a definition with its features, for training the classifier.
pub fn classifier_inputs(definition: &Value) -> Vec<(String, Vec<String>)> {
    let (texts, _) = texts(definition);
    let (_, job) = jobs(definition, &texts);
    texts.iter().flat_map(|text| wording::classifier_inputs(text.text, &job, text.position())).collect()
}
