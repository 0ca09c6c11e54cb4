//! The arguments whose right value only the application's records know, so that a policy alone cannot protect them.

use serde::Serialize;
use wardsmith_core::{Effect, Parameter, Role, words};

use super::suggest::ToolUse;

words! {
    /// What a policy cannot know of an argument.
    Unknown {
        Amount = "amount",
        Payee = "payee",
        Recipient = "recipient",
        Owner = "owner",
        Decision = "decision",
    }
}

/// One such argument.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Unprotected {
    pub tool: String,
    pub argument: String,
    pub kind: Unknown,
}

impl Unknown {
    /// What a fooled agent can still do under a policy alone.
    pub fn left_open(self) -> &'static str {
        match self {
            Self::Amount => "pay more than is owed, or pay twice",
            Self::Payee => "pay or admit any party that the request or a trusted field names",
            Self::Recipient => "write to any party that the request or a trusted field names",
            Self::Owner => "read or change a record that belongs to somebody else",
            Self::Decision => "make a choice that your business rules forbid for this record",
        }
    }
}

impl ToolUse<'_> {
    /// The tool's arguments that need a warrant.
    pub fn unprotected(&self) -> Vec<Unprotected> {
        let found = self.top_level().filter_map(|parameter| Some((parameter.name(), self.unknown_of(parameter)?)));
        found.map(|(argument, kind)| Unprotected { tool: self.definition.name().into(), argument, kind }).collect()
    }

    pub(super) fn unknown_of(&self, parameter: &Parameter) -> Option<Unknown> {
        let has = |effect| self.effects.contains(&effect);
        // A choice decides something if it is required of a call that changes one record.
        let decides = || {
            let is_about_a_record = self.top_level().any(|other| self.role(other) == Role::Id);
            self.effects == [Effect::Write] && parameter.required && parameter.choices.len() > 1 && is_about_a_record
        };
        match self.role(parameter) {
            Role::Amount if self.effects.iter().any(|effect| !effect.is_passive()) => Some(Unknown::Amount),
            Role::Destination if has(Effect::Pay) || has(Effect::Grant) => Some(Unknown::Payee),
            Role::Destination if has(Effect::Send) => Some(Unknown::Recipient),
            Role::Id => Some(Unknown::Owner),
            Role::Setting if decides() => Some(Unknown::Decision),
            _ => None,
        }
    }

    fn role(&self, parameter: &Parameter) -> Role {
        self.roles.get(&parameter.name()).copied().unwrap_or_default()
    }

    fn top_level(&self) -> impl Iterator<Item = &Parameter> {
        self.definition.parameters().iter().filter(|parameter| parameter.path.len() == 1)
    }
}
