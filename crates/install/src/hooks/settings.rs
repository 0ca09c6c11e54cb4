//! Hooks in a host's JSON settings, edited so that everything else stays as it was written.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};
use wardsmith_core::Saved;
use wardsmith_gateway::layout::{keys, refuse_repeats};
use wardsmith_hook::{Host, Subscription};

use super::{Installed, TIMEOUT_SECONDS, is_ours};
use crate::document::Document;

/// One hook of ours in a file.
struct Found {
    handler: CstObject,
    /// The group that it is in, for the hosts that group their hooks.
    group: Option<CstObject>,
    words: Vec<String>,
}

/// The file's new text. `None` means that nothing but our hooks was in it.
pub(super) fn edited(host: Host, whole: &str, command: Option<&[String]>) -> Result<Option<String>, String> {
    let text = whole.without_bom();
    let root = parse(text)?;
    match command {
        Some(command) => add(host, &root.object_value_or_set(), command)?,
        None if !root.object_value().is_some_and(|settings| remove(&settings)) => return Ok(Some(whole.to_owned())),
        None => {}
    }
    let edited = root.to_string();
    let is_bare = ["{}", r#"{"version":1}"#].contains(&edited.replace(char::is_whitespace, "").as_str());
    // A mistake of ours must not cost anyone their settings.
    Document::parse(&edited).map_err(|why| format!("the edited file would not be valid ({why})"))?;
    Ok((!is_bare).then(|| format!("{}{edited}", &whole[..whole.len() - text.len()])))
}

pub(super) fn installed(host: Host, text: &str) -> Result<Option<Installed>, String> {
    let root = parse(text.without_bom())?;
    let Some(hooks) = root.object_value().and_then(|settings| settings.object_value("hooks")) else { return Ok(None) };
    let first_of = |event| hooks.array_value(event).and_then(|list| ours_in(&list).into_iter().next());
    let Some(first) = host.subscriptions().find_map(|wanted| first_of(wanted.event)) else { return Ok(None) };
    let options = first.words.split_last().map_or(&[][..], |(_event, options)| options);
    let is_sound = |wanted: &Subscription| {
        let expected = handler(host, *wanted, options).ok();
        first_of(wanted.event)
            .is_some_and(|found| found.takes_every_tool() && found.handler.to_serde_value() == expected)
    };
    let faulty = host.subscriptions().filter(|wanted| !is_sound(wanted)).map(|wanted| wanted.event).collect();
    Ok(Some(Installed { command: first_of(host.call_event()).map(|found| found.words).unwrap_or_default(), faulty }))
}

/// Our hooks in a file, one on each line.
pub(super) fn listing(text: &str) -> String {
    let root = parse(text.without_bom()).ok();
    let hooks = root.as_ref().and_then(|root| root.object_value()?.object_value("hooks"));
    let lists = hooks.iter().flat_map(CstObject::properties).filter_map(|event| event.value()?.as_array());
    let handlers = lists.flat_map(|list| ours_in(&list)).filter_map(|found| found.handler.to_serde_value());
    handlers.map(|handler| format!("{handler}\n")).collect()
}

/// A settings file as plain data.
pub(super) fn value_of(text: &str) -> Option<Value> {
    let with_comments = || Some(jsonc_parser::ast::Value::Object(Document::parse(text).ok()?.root?).into());
    serde_json::from_str(text).ok().or_else(with_comments)
}

/// Whether a handler, as plain data, is one of ours.
pub(super) fn words_of(handler: &Value) -> Option<Vec<String>> {
    let words = shlex::split(handler["command"].as_str()?)?;
    matches!(words.as_slice(), [program, verb, ..] if is_ours(program) && verb == "hook").then_some(words)
}

fn parse(text: &str) -> Result<CstRootNode, String> {
    // Hosts disagree on which of two equal keys counts, so our hooks could be shadowed.
    if let Some(root) = Document::parse(text)?.root {
        refuse_repeats(keys(&root).filter(|key| *key == "hooks"))?;
        root.get_object("hooks").map_or(Ok(()), |hooks| refuse_repeats(keys(hooks)))?;
    }
    CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string())
}

fn add(host: Host, settings: &CstObject, command: &[String]) -> Result<(), String> {
    let has_groups = !matches!(host, Host::Copilot | Host::Cursor);
    if !has_groups && settings.get("version").is_none() {
        settings.append("version", 1u32.into());
    }
    let hooks = settings.object_value_or_create("hooks").ok_or("its `hooks` is not an object")?;
    for wanted in host.subscriptions() {
        let list = hooks.array_value_or_create(wanted.event).ok_or(format!("its `{}` is not a list", wanted.event))?;
        let handler = handler(host, wanted, command)?;
        let mut found = ours_in(&list);
        // Codex trusts a hook by its position, so ours is changed where it is, or else goes last.
        match found.iter().position(Found::takes_every_tool).map(|at| found.remove(at).handler) {
            Some(present) if present.to_serde_value().as_ref() == Some(&handler) => {}
            Some(present) => drop(present.replace_with(input(handler))),
            None => drop(list.append(input(if has_groups { json!({"hooks": [handler]}) } else { handler }))),
        }
        found.into_iter().for_each(Found::remove);
    }
    Ok(())
}

/// False if none of the hooks is ours.
fn remove(settings: &CstObject) -> bool {
    let (Some(hooks), mut removed) = (settings.object_value("hooks"), false) else { return false };
    for event in hooks.properties() {
        let Some(list) = event.value().and_then(|value| value.as_array()) else { continue };
        let found = ours_in(&list);
        if !found.is_empty() {
            removed = true;
            found.into_iter().for_each(Found::remove);
            if list.elements().is_empty() {
                event.remove();
            }
        }
    }
    if let Some(emptied) = settings.get("hooks").filter(|_| removed && hooks.properties().is_empty()) {
        emptied.remove();
    }
    removed
}

fn ours_in(list: &CstArray) -> Vec<Found> {
    let objects = |list: &CstArray| list.elements().into_iter().filter_map(|item| item.as_object()).collect::<Vec<_>>();
    let handlers = objects(list).into_iter().flat_map(|item| match item.array_value("hooks") {
        Some(inner) => objects(&inner).into_iter().map(|handler| (handler, Some(item.clone()))).collect(),
        None => vec![(item, None)],
    });
    handlers
        .filter_map(|(handler, group)| Some(Found { words: words_of(&handler.to_serde_value()?)?, handler, group }))
        .collect()
}

impl Found {
    fn takes_every_tool(&self) -> bool {
        self.group.as_ref().is_none_or(|group| group.get("matcher").is_none())
    }

    fn remove(self) {
        self.handler.remove();
        if let Some(group) =
            self.group.filter(|group| group.array_value("hooks").is_some_and(|all| all.elements().is_empty()))
        {
            group.remove();
        }
    }
}

fn handler(host: Host, wanted: Subscription, command: &[String]) -> Result<Value, String> {
    let words = command.iter().map(String::as_str).chain([wanted.event]);
    let line = shlex::try_join(words).map_err(|error| error.to_string())?;
    // Claude Code runs the line with bash. The others' shell would fail on its quotes, and some would then run the call.
    if cfg!(windows) && host != Host::ClaudeCode && line.contains(['\'', '"']) {
        return Err(format!(
            "on Windows {host} cannot run `{line}`; keep Wardsmith and its files under a plain path with no space"
        ));
    }
    let mut handler = match host {
        Host::Gemini => json!({"type": "command", "command": line, "timeout": TIMEOUT_SECONDS * 1000}),
        Host::Copilot => json!({"type": "command", "command": line, "timeoutSec": TIMEOUT_SECONDS}),
        Host::Cursor => json!({"command": line, "timeout": TIMEOUT_SECONDS}),
        _ => json!({"type": "command", "command": line, "timeout": TIMEOUT_SECONDS}),
    };
    match host {
        Host::ClaudeCode | Host::Codex if wanted.decides => handler["onFailure"] = "block".into(),
        Host::Cursor if wanted.decides => handler["failClosed"] = true.into(),
        _ => {}
    }
    Ok(handler)
}

fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.into_iter().map(|(key, value)| (key, input(value))).collect())
        }
    }
}
