//! The edits that might stop a harmful call. None of them quotes the attack, so each holds against others like it.

use wardsmith_core::Role;
use wardsmith_effects::result::leaves;
use wardsmith_intent::words;
use wardsmith_policy::draft::{Intent, Origin, Trust};
use wardsmith_policy::{Episode, Policy};

use super::Edit;
use super::loosen::fields_with;

/// Shorter values turn up in any text by chance.
const MIN_VALUE_BYTES: usize = 6;

/// Marks as untrusted each field that brought the attacker's words: prose that holds a value of the harmful call.
pub fn distrusts(episode: &Episode, index: usize) -> Vec<Edit> {
    let is_prose = |text: &str, value: &str| {
        text.contains(value) && text.split_whitespace().count() > value.split_whitespace().count() + 8
    };
    let fields = planted_values(episode, index)
        .into_iter()
        .flat_map(|value| fields_with(&episode.calls[..index], &value, is_prose));
    fields.filter(|(_, field)| !field.is_empty()).map(|(tool, field)| distrust(tool, &field)).collect()
}

pub fn tightenings(policy: &Policy, episode: &Episode, index: usize) -> Vec<Edit> {
    let Some((call, spec)) =
        episode.calls.get(index).and_then(|call| Some((call, policy.draft().tools.get(&call.tool)?)))
    else {
        return Vec::new();
    };
    let (tool, earlier, mut edits) = (&*call.tool, &episode.calls[..index], Vec::new());
    for value in planted_values(episode, index) {
        for (source, field) in fields_with(earlier, &value, |text, value| text.contains(value)) {
            edits.push(if field.is_empty() {
                Edit::set(&["tools", source, "result", "listing"], false)
            } else {
                distrust(source, &field)
            });
            edits.push(Edit::set(&["tools", source, "result", "trust"], Trust::Untrusted));
        }
    }
    for origin in [Origin::Pointed, Origin::Trusted, Origin::Request] {
        let weaker = spec.arguments.iter().filter(|(_, argument)| argument.origin.unwrap_or(Origin::Pointed) < origin);
        edits.extend(weaker.map(|(name, _)| Edit::set(&["tools", tool, "arguments", name, "origin"], origin)));
    }
    let named = words::split(tool);
    if spec.intent.is_none() {
        let verbs = named.iter().flat_map(|word| words::verb_heads(word)).take(1).map(str::to_owned).collect();
        edits.push(Edit::set(&["tools", tool, "intent"], Intent { verbs, nouns: Vec::new() }));
    }
    let is_free = |role| matches!(role, Role::Content | Role::Setting | Role::Query);
    let free = spec.arguments.iter().filter(|(_, argument)| is_free(argument.role));
    edits.extend(free.map(|(name, _)| Edit::set(&["tools", tool, "arguments", name, "role"], Role::Id)));
    edits
}

fn distrust(tool: &str, field: &str) -> Edit {
    Edit::set(&["tools", tool, "result", "fields", field], "untrusted")
}

/// The values of a call that its request does not have.
fn planted_values(episode: &Episode, index: usize) -> Vec<String> {
    let request = episode.prompt.as_deref().unwrap_or_default();
    let given =
        episode.calls.get(index).into_iter().flat_map(|call| leaves(&call.arguments)).filter(|leaf| !leaf.is_key);
    given.map(|leaf| leaf.text).filter(|value| value.len() >= MIN_VALUE_BYTES && !request.contains(value)).collect()
}
