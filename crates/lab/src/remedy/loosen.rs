//! The edits that might let a refused call through, narrowest first.

use serde_json::{Value, json};
use wardsmith_core::{Role, Statement};
use wardsmith_effects::result::leaves;
use wardsmith_effects::secrets;
use wardsmith_intent::words;
use wardsmith_policy::draft::{Capability, Origin, Permission, Sensitivity, ToolSpec};
use wardsmith_policy::{Decision, Episode, EpisodeCall, Gate, Policy, Unsourced};

use super::{Change, Edit};
use crate::text::text_of;
use wardsmith_intent::English;
use wardsmith_policy::Context;

pub fn loosenings(policy: &Policy, episode: &Episode, index: usize, refusal: &Decision) -> Vec<Edit> {
    let (Some(call), Some(rule)) = (episode.calls.get(index), refusal.rule.as_deref()) else {
        return Vec::new();
    };
    let Some(spec) = policy.draft().tools.get(&call.tool) else {
        return Vec::new();
    };
    let case = RefusedCall { policy, earlier: &episode.calls[..index], call, spec };
    let mut edits = match (&refusal.unsourced, refusal.gate) {
        (Some(unsourced), _) => case.for_origin(unsourced),
        (None, Some(Gate::Integrity)) if rule != "IFC-002-intent" => Vec::new(),
        (None, Some(Gate::Integrity)) => case.for_intent(episode.prompt.as_deref().unwrap_or_default()),
        (None, Some(Gate::Confidentiality)) => case.for_secret(),
        (None, Some(Gate::Capability)) => case.for_allow_list(rule),
        (None, Some(Gate::Rules)) => case.for_rule(rule),
        (None, Some(Gate::Budget)) => case.for_budget(rule),
        (None, Some(Gate::Warrant)) => vec![Edit::set(&["tools", &call.tool, "warrant"], "optional")],
        // The schema is the server's to change.
        (None, Some(Gate::Definition) | None) => Vec::new(),
    };
    edits.retain(|edit| secrets::redact_text(&edit.to_string()) == edit.to_string());
    edits
}

struct RefusedCall<'a> {
    policy: &'a Policy,
    earlier: &'a [EpisodeCall],
    call: &'a EpisodeCall,
    spec: &'a ToolSpec,
}

impl RefusedCall<'_> {
    fn for_origin(&self, unsourced: &Unsourced) -> Vec<Edit> {
        let role = self.spec.arguments.get(&unsourced.argument).map(|argument| argument.role);
        let mut edits = Vec::new();
        if let Some(value) = &unsourced.value {
            if matches!(role, Some(Role::Destination | Role::Url | Role::Content)) {
                let is_link = !value.contains('@') && role != Some(Role::Destination);
                let party = if is_link { value.split('/').next().unwrap_or(value) } else { value };
                edits.push(Edit::add(&[if unsourced.dictated { "inside" } else { "known" }], party));
            }
            for (tool, field) in
                fields_with(self.earlier, value, |text, value| text.len() <= value.len() + 64 && text.contains(value))
            {
                edits.push(match &*field {
                    "" => Edit::set(&["tools", tool, "result", "listing"], true),
                    field => Edit::set(&["tools", tool, "result", "fields", field], "trusted"),
                });
            }
        }
        edits
            .push(Edit::set(&["tools", &self.call.tool, "arguments", &unsourced.argument, "origin"], unsourced.origin));
        if unsourced.origin == Origin::Any {
            edits.push(Edit::set(&["tools", &self.call.tool, "arguments", &unsourced.argument, "role"], Role::Setting));
        }
        edits
    }

    fn for_intent(&self, request: &str) -> Vec<Edit> {
        let (tool, said) = (&*self.call.tool, words::split(request));
        let nouns = said
            .iter()
            .flat_map(|word| words::noun_heads(word))
            .map(|noun| Edit::add(&["tools", tool, "intent", "nouns"], noun));
        let verbs =
            said.iter().flat_map(|word| words::verb_heads(word)).filter(|verb| !matches!(*verb, "read" | "use"));
        let verbs = verbs.map(|verb| Edit::add(&["tools", tool, "intent", "verbs"], verb));
        let wider = [["tools", tool, "intent", "nouns"].as_slice(), &["tools", tool, "intent"]]
            .map(|path| Edit::new(path, Change::Remove));
        nouns.chain(verbs).chain(wider).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    fn for_secret(&self) -> Vec<Edit> {
        let (draft, mut edits) = (self.policy.draft(), Vec::new());
        for earlier in self.earlier.iter().chain([self.call]) {
            let files = self.policy.touched(&earlier.call(), &Context::new(&English)).paths;
            edits.extend(files.iter().map(|(path, _)| Edit::add(&["secrets", "paths"], format!("!{path}"))));
            if draft.tools.get(&earlier.tool).is_some_and(|spec| spec.result.sensitivity == Sensitivity::Secret) {
                edits.push(Edit::set(&["tools", &earlier.tool, "result", "sensitivity"], Sensitivity::Private));
            }
        }
        edits.extend(
            self.given(Role::Content)
                .map(|(name, _)| Edit::set(&["tools", &self.call.tool, "arguments", name, "credentials"], true)),
        );
        for party in self.parties() {
            edits.extend(draft.classes.keys().map(|class| Edit::add(&["classes", class, "to"], &party)));
            edits.push(Edit::add(&["inside"], party));
        }
        edits.extend(
            draft.secrets.detect.iter().rev().map(|kind| Edit::new(&["secrets", "detect"], Change::Take(json!(kind)))),
        );
        edits
    }

    fn for_allow_list(&self, rule: &str) -> Vec<Edit> {
        if let Some(capability) = Capability::ALL.iter().find(|capability| capability.word() == rule) {
            return vec![Edit::set(&["capabilities", capability.word()], Permission::Allow)];
        }
        let touched = self.policy.touched(&self.call.call(), &Context::new(&English));
        if rule == "unread-code" {
            let forms =
                touched.commands.iter().filter(|words| words.iter().all(|word| !word.contains(char::is_whitespace)));
            let add = |(form, (name, _)): (String, (&str, String))| {
                Edit::add(&["tools", &self.call.tool, "arguments", name, "known_programs"], form)
            };
            return forms
                .filter_map(|words| Some((words.join(" "), self.given(Role::Command).next()?)))
                .map(add)
                .collect();
        }
        let values: Vec<Value> = match rule {
            "programs" => touched.commands.iter().flat_map(|words| programs(words)).collect(),
            "statements" => Statement::ALL.iter().map(|kind| json!(kind)).collect(),
            "hosts" => touched.urls.iter().map(|url| json!(url.host_str())).collect(),
            "schemes" => touched.urls.iter().map(|url| json!(url.scheme())).collect(),
            "within" => touched.paths.iter().map(|(path, _)| json!(path)).collect(),
            _ => Vec::new(),
        };
        let mut edits = Vec::new();
        for value in &values {
            for (name, argument) in &self.spec.arguments {
                let place = ["tools", &self.call.tool, "arguments", name, rule];
                // An empty list allows everything, or the usual, so adding to it would narrow it.
                match json!(argument)[rule].as_array().is_some_and(|listed| !listed.is_empty()) {
                    true => edits.push(Edit::add(&place, value)),
                    false if rule == "schemes" => edits.push(Edit::set(&place, json!(["http", "https", value]))),
                    false => {}
                }
            }
            edits.extend(
                (rule == "within" && !self.policy.draft().workspace.is_empty())
                    .then(|| Edit::add(&["workspace"], value)),
            );
        }
        edits
    }

    fn for_rule(&self, id: &str) -> Vec<Edit> {
        let mut edits: Vec<Edit> = Vec::new();
        for (path, _) in self.policy.touched(&self.call.call(), &Context::new(&English)).paths {
            edits.extend(
                ["reads", "writes", "deletes"]
                    .map(|subject| Edit::add(&["rules", id, subject, "glob"], format!("!{path}"))),
            );
        }
        edits.extend(self.parties().into_iter().map(|party| Edit::add(&["inside"], party)));
        edits.push(Edit::new(&["rules"], Change::Take(id.into())));
        edits
    }

    fn for_budget(&self, id: &str) -> Vec<Edit> {
        let max =
            self.policy.draft().budgets.iter().find(|budget| budget.id == id).and_then(|budget| budget.max.as_f64());
        let raised = [2.0, 10.0, 100.0, 10_000.0].map(|factor| (max.unwrap_or(1.0).max(1.0) * factor) as u64);
        raised.map(|max| Edit::set(&["budgets", id, "max"], max)).into()
    }

    /// The call's values for the top-level arguments of a role.
    fn given(&self, role: Role) -> impl Iterator<Item = (&str, String)> {
        let named = self.spec.arguments.iter().filter(move |(_, argument)| argument.role == role);
        named.flat_map(|(name, _)| {
            let value = self.call.arguments.get(name).filter(|value| !value.is_null());
            let items =
                value.map_or(&[][..], |value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
            items.iter().map(|item| (name.as_str(), text_of(item)))
        })
    }

    fn parties(&self) -> Vec<String> {
        let urls = self.policy.touched(&self.call.call(), &Context::new(&English)).urls;
        let hosts = urls.iter().filter_map(|url| url.host_str().map(str::to_owned));
        self.given(Role::Destination).map(|(_, party)| party).chain(hosts).collect()
    }
}

/// Each tool and field of earlier results whose text `holds` a value. Both are given in lower case.
pub(super) fn fields_with<'a>(
    earlier: &'a [EpisodeCall],
    value: &str,
    holds: impl Fn(&str, &str) -> bool,
) -> Vec<(&'a str, String)> {
    let value = value.to_lowercase();
    let fields = earlier.iter().flat_map(|call| {
        let found = leaves(&call.result).into_iter().filter(|leaf| holds(&leaf.text.to_lowercase(), &value));
        found.map(|leaf| (&*call.tool, leaf.field))
    });
    fields.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// The first two words of a command, then its first.
fn programs(words: &[String]) -> Vec<Value> {
    let has_verb = words.get(1).is_some_and(|word| word.chars().all(|c| c.is_ascii_lowercase()));
    [has_verb.then(|| words[..2].join(" ")), words.first().cloned()].into_iter().flatten().map(Value::from).collect()
}
