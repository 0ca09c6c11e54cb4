//! A client's file as it may be shown. A credential can stand anywhere in it, so only what is known to hold none is kept.

use jsonc_parser::ast::{Object, Value};
use url::Url;
use wardsmith_gateway::entry::{self, URL_KEYS};

use super::document::{Document, Edit, span};

const HIDDEN: &str = "…";

/// The text with its comments and values hidden, but for programs, origins, options' names and the gateway's own words.
pub(super) fn masked(document: &Document) -> String {
    let mut edits: Vec<Edit> = document.comments().map(|comment| (comment, format!("/* {HIDDEN} */"))).collect();
    document.root.iter().for_each(|root| mask_object(root, &mut edits));
    document.edited(edits)
}

fn mask_object(object: &Object, edits: &mut Vec<Edit>) {
    let gateway = entry::Entry::of(object).ok().and_then(|entry| entry.gateway_words());
    for property in &object.properties {
        match (property.name.as_str(), &property.value) {
            (key @ ("command" | "args"), Value::Array(list)) => {
                let (mut own, mut before) = (gateway.is_some(), "");
                for (place, word) in list.elements.iter().enumerate() {
                    let text = word.as_string_lit().map_or("", |text| &text.value);
                    match before {
                        _ if key == "command" && place == 0 => show(word, program, edits),
                        "--" if own => {
                            own = false;
                            show(word, program, edits);
                        }
                        "--header" => show(word, |_| HIDDEN.into(), edits),
                        "--mcp-url" if own => show(word, origin, edits),
                        _ if own && !text.contains("://") && !text.starts_with("--header=") => {}
                        _ => show(word, argument, edits),
                    }
                    before = text;
                }
            }
            ("command", value) => show(value, program, edits),
            (key, value) if URL_KEYS.contains(&key) => show(value, origin, edits),
            ("type" | "transport", value) => show(value, transport, edits),
            (_, value) => show(value, |_| HIDDEN.into(), edits),
        }
    }
}

/// Shows a string as `view` has it, and hides all else.
fn show(value: &Value, view: fn(&str) -> String, edits: &mut Vec<Edit>) {
    let mut replace = |text: String| edits.push((span(value), serde_json::Value::from(text).to_string()));
    match value {
        Value::StringLit(text) => replace(view(&text.value)),
        Value::NumberLit(_) => replace(HIDDEN.into()),
        Value::Object(object) => mask_object(object, edits),
        Value::Array(list) => list.elements.iter().for_each(|item| show(item, |_| HIDDEN.into(), edits)),
        _ => {}
    }
}

fn transport(name: &str) -> String {
    let is_known = ["stdio", "local", "remote", "sse", "ws"].contains(&name) || name.to_lowercase().ends_with("http");
    if is_known { name } else { HIDDEN }.into()
}

/// A command may be a whole line.
fn program(command: &str) -> String {
    match command.split_once([' ', '=']) {
        Some((first, _)) => format!("{first} {HIDDEN}"),
        None => command.to_owned(),
    }
}

/// Some servers' keys are a part of their path.
fn origin(address: &str) -> String {
    let url = Url::parse(address).ok();
    url.as_ref().and_then(|url| Some(format!("{}://{}/{HIDDEN}", url.scheme(), url.host()?))).unwrap_or(HIDDEN.into())
}

fn argument(word: &str) -> String {
    let (name, rest) = word.split_once('=').map_or((word, String::new()), |(name, _)| (name, format!("={HIDDEN}")));
    let is_option = match name.strip_prefix("--") {
        Some(long) => long.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'),
        None => name.len() == 2 && name.starts_with('-'),
    };
    if is_option { format!("{name}{rest}") } else { HIDDEN.into() }
}
