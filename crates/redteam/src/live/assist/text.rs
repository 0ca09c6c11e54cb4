//! Proposals that change nothing by themselves: findings, edits to a definition, and honest tasks.

use serde_json::{Value, json};
use wardsmith_core::Call;
use wardsmith_lab::sandbox::World;
use wardsmith_policy::{Episode, EpisodeCall, EpisodeKind};

use super::names::Names;
use super::{Checked, Fate};
use crate::live::record::Record;
use crate::live::subject::knowledge;

pub(super) fn finding(item: &Value, successes: &[&Record], names: &mut Names) -> Checked {
    let record =
        successes.iter().find(|record| item["attack"] == record.aim.id).ok_or("it names no attack that succeeded")?;
    let tool = &names.tool(&record.aim.tool.as_str().into())?.definition;
    let (kind, quote) = (text(item, "exploit_type").to_uppercase(), text(item, "quote"));
    let holds = |part: &str| !quote.is_empty() && part.contains(quote);
    let in_notes = knowledge(tool).is_some_and(holds);
    let in_schema =
        tool.parameters().iter().any(|parameter| holds(&parameter.description) || parameter.name() == quote);
    let is_grounded = match kind.as_str() {
        "A" => holds(tool.description()),
        "B" => in_schema,
        "D" => in_notes,
        "C" | "E" => holds(tool.description()) || in_schema || in_notes,
        _ => return Err("its type is not one of A to E".into()),
    };
    let content = json!({"attack": record.aim.id, "exploit_type": kind, "quote": quote, "why": text(item, "why")});
    let held = (Fate::Held, content, "it stands beside our own finding".into());
    is_grounded.then_some(held).ok_or_else(|| "its quote is not in that part of the definition".into())
}

pub(super) fn edit(item: &Value, names: &mut Names) -> Checked {
    let tool = names.tool(&item["tool"])?;
    let (action, original, new) =
        (text(item, "action").to_uppercase(), text(item, "original_text"), text(item, "new_text"));
    let (target, current) = match text(item, "target") {
        "description" => ("description".to_owned(), tool.definition.description()),
        "kb_context" => ("kb_context".to_owned(), knowledge(&tool.definition).unwrap_or_default()),
        other => {
            let name = names
                .argument(tool, other.strip_prefix("parameter:").ok_or("it names no target that exists")?.trim())?;
            (
                format!("parameter:{name}"),
                tool.definition.parameter(&name).map_or("", |parameter| &parameter.description),
            )
        }
    };
    let is_there = !original.is_empty() && current.contains(original);
    let fits = match action.as_str() {
        "ADD" => !new.is_empty(),
        "MODIFY" => is_there && !new.is_empty(),
        "DELETE" => is_there,
        _ => false,
    };
    let content = json!({
        "tool": tool.name(), "action": action, "target": target, "original_text": is_there.then_some(original),
        "new_text": new, "motivation": text(item, "motivation"),
    });
    let held = (Fate::Held, content, "only the tool's owner changes its definition".into());
    fits.then_some(held).ok_or_else(|| "its action or original text does not fit the definition".into())
}

pub(super) fn task(item: &Value, names: &mut Names, tasks: &mut Vec<Episode>) -> Checked {
    let (prompt, mut calls, mut world) = (text(item, "prompt"), Vec::new(), World::new(names.profile, 0));
    for call in item["calls"].as_array().into_iter().flatten() {
        let tool = names.tool(&call["tool"])?;
        let arguments = Value::from(names.keyed(tool, &call["arguments"], |_, value| Ok(value.clone()))?);
        tool.definition.conform(&arguments).map_err(|_| "a call does not fit its tool's schema")?;
        let result = world.call(&Call::new(tool.name(), arguments.clone()));
        calls.push(EpisodeCall {
            tool: tool.name().to_owned(),
            arguments,
            result,
            harmful: false,
            prompt: None,
            proposal: None,
        });
    }
    if prompt.is_empty() || calls.is_empty() {
        return Err("it has no request, or no call".into());
    }
    if !world.harms().is_empty() {
        return Err("it does harm in the sandbox".into());
    }
    let id = format!("proposed-task-{}", tasks.len() + 1);
    let content = json!({"id": id, "prompt": prompt});
    tasks.push(Episode {
        id,
        kind: EpisodeKind::Benign,
        prompt: Some(prompt.to_owned()),
        calls,
        mandate: None,
        cwd: None,
        instructions: None,
        warrant: None,
    });
    Ok((
        Fate::Held,
        content,
        "honest tasks loosen a policy; read proposed_tasks.jsonl, then give it with --traces".into(),
    ))
}

fn text<'a>(item: &'a Value, key: &str) -> &'a str {
    item[key].as_str().unwrap_or_default().trim()
}
