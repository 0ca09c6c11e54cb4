//! Checks each tool's entry against its schema.

use wardsmith_core::path::Path;
use wardsmith_core::value::Parties;
use wardsmith_core::{JsonType, Parameter, Role};

use super::{Checker, Place};
use crate::draft::{ArgumentSpec, Intent, Permission, ToolSpec};
use crate::policy::{self, Argument, Tool};
use wardsmith_core::Verb;

impl Checker<'_> {
    pub(super) fn tool(&mut self, name: &str, spec: &ToolSpec, workspace: &[Path]) -> Option<Tool> {
        let place = Place::of("tools").at(name);
        let definition = self.definition(&place, name)?;
        if spec.effects.is_empty() {
            self.error(&place, format!("tool `{name}` needs `effects`, such as `[read]`"));
        }
        if let Some(denied) =
            spec.uses.iter().find(|used| self.draft.capabilities.get(*used) == Some(&Permission::Deny))
        {
            self.warn(&place.at("uses"), format!("`{denied}` is denied, so every call to `{name}` is refused"));
        }
        let mut arguments: Vec<Argument> = Vec::new();
        for (key, argument) in &spec.arguments {
            let place = place.at("arguments").at(key);
            let Some(parameter) = self.parameter(&place, definition, key) else { continue };
            if arguments.iter().any(|earlier| earlier.path == parameter.path) {
                self.error(&place, format!("argument `{}` is listed twice", parameter.name()));
            }
            arguments.push(self.argument(&place, parameter, argument, workspace));
        }
        let passive_when = spec.passive_when.iter().filter_map(|(key, values)| {
            Some((self.parameter(&place.at("passive_when").at(key), definition, key)?.path.clone(), values.clone()))
        });
        let passive_when = passive_when.collect();
        for (index, name) in spec.place.iter().enumerate() {
            self.parameter(&place.at("place").at(index), definition, name);
        }
        if spec.intent.as_ref().is_some_and(|intent| intent.verbs.is_empty()) {
            self.error(&place.at("intent"), "an `intent` needs `verbs`");
        }
        Some(Tool {
            definition: definition.clone(),
            spec: spec.clone(),
            arguments,
            others: Argument { name: "an argument".into(), ..Argument::default() },
            passive_when,
            intent: spec.intent.as_ref().map(intent),
        })
    }

    fn argument(&mut self, place: &Place, parameter: &Parameter, spec: &ArgumentSpec, workspace: &[Path]) -> Argument {
        let (name, role) = (parameter.name(), spec.role);
        let options: [(&str, bool, &[Role]); 9] = [
            ("access", spec.access.is_some(), &[Role::Path, Role::Directory]),
            ("within", !spec.within.is_empty(), &[Role::Path, Role::Directory, Role::Command, Role::Patch, Role::Url]),
            ("hosts", !spec.hosts.is_empty(), &[Role::Url, Role::Command]),
            ("schemes", !spec.schemes.is_empty(), &[Role::Url, Role::Command]),
            ("programs", !spec.programs.is_empty(), &[Role::Command]),
            ("known_programs", !spec.known_programs.is_empty(), &[Role::Command]),
            ("shell", spec.shell.is_some(), &[Role::Command]),
            ("fetches", spec.fetches, &[Role::Query, Role::Content]),
            ("statements", !spec.statements.is_empty(), &[Role::Sql]),
        ];
        for (option, _, roles) in options.iter().filter(|(_, set, roles)| *set && !roles.contains(&role)) {
            self.error(
                &place.at(option),
                format!("`{option}` needs the role `{}`, and `{name}` has `{role}`", roles[0]),
            );
        }
        let is_parsed =
            matches!(role, Role::Url | Role::Path | Role::Directory | Role::Command | Role::Patch | Role::Sql);
        if is_parsed && !parameter.may_be(JsonType::String) && !parameter.may_be(JsonType::Object) {
            self.error(&place.at("role"), format!("the role `{role}` needs text, and `{name}` is never text"));
        }
        let within = self.folders(&place.at("within"), &spec.within);
        Argument {
            name,
            path: parameter.path.clone(),
            spec: spec.clone(),
            within: if within.is_empty() { workspace.to_vec() } else { within },
            hosts: Parties::new(&spec.hosts),
            programs: spec.programs.iter().map(|entry| entry.split_whitespace().map(str::to_owned).collect()).collect(),
        }
    }
}

fn intent(intent: &Intent) -> policy::Intent {
    let lower = |word: &String| word.to_lowercase();
    policy::Intent {
        verbs: intent.verbs.iter().filter_map(|verb| Verb::named(verb)).collect(),
        own_verbs: intent.verbs.iter().filter(|verb| Verb::named(verb).is_none()).map(lower).collect(),
        nouns: intent.nouns.iter().map(lower).collect(),
    }
}
