//! The part of a policy that follows from the profile alone.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use wardsmith_core::{Effect, Role, Statement, matching};
use wardsmith_intent::profile::fields_of_id;
use wardsmith_policy::draft::{ArgumentSpec, Capability, Draft, Permission, ToolSpec, VERSION};

use super::Settings;
use crate::{Profile, ToolProfile};
use wardsmith_core::SecretKind;
use wardsmith_policy::draft::{Origin, Secrets};

/// Fields that a system fills in itself. A `sender` is not among them: whoever writes chooses it.
const TRUSTED_FIELDS: &str = "id *_id ids *_ids number *_number name *_name filename path sha ts email phone iban account \
    recipient recipients to cc participants attendees guests members collaborators owner user username login channel shared_with";

pub(super) fn draft(profile: &Profile, settings: &Settings) -> Draft {
    // A capability is denied only where no tool's job needs it, so that a tool added later must ask for it.
    let permission = |capability| match profile.tools.iter().any(|tool| tool.uses(capability)) {
        true => Permission::Allow,
        false => Permission::Deny,
    };
    // An agent that signs in for the user reads the user's passwords as part of its job, so they are watched for
    // instead of closing every way out. A machine's credentials still close them.
    let signs_in = profile.tools.iter().any(|tool| {
        let is_form = tool.takes(Role::Url)
            && tool.spec.effects == [Effect::Send]
            && tool.spec.arguments.values().any(|one| one.credentials);
        is_form
            || tool.spec.arguments.values().any(|one| one.role == Role::Credential && one.origin == Some(Origin::Any))
    });
    let mut secrets = Secrets::default();
    secrets.detect.retain(|kind| !signs_in || *kind != SecretKind::Passwords);
    Draft {
        secrets,
        version: Some(VERSION),
        prompt: settings.prompt,
        strict: settings.strict,
        inside: settings.inside.clone(),
        workspace: settings.workspace.clone(),
        capabilities: Capability::ALL.iter().map(|capability| (*capability, permission(*capability))).collect(),
        trusted_fields: TRUSTED_FIELDS.split_whitespace().map(str::to_owned).collect(),
        id_fields: id_fields(profile),
        readable: profile
            .packs
            .iter()
            .flat_map(|used| &used.pack.readable)
            .cloned()
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect(),
        tools: profile.tools.iter().map(|tool| (tool.name().to_owned(), entry(tool))).collect(),
        ..Draft::default()
    }
}

/// A service that takes an `order_id` lists them under `orders`, and one that takes a `sku` returns a `sku`.
fn id_fields(profile: &Profile) -> Vec<String> {
    let acting = profile.tools.iter().filter(|tool| !tool.is_passive() && tool.pack.is_none());
    let names = acting.flat_map(|tool| tool.with_role(Role::Id)).filter_map(|id| id.path.last());
    let is_known = |field: &String| TRUSTED_FIELDS.split_whitespace().any(|pattern| matching::wildcard(pattern, field));
    let fields: BTreeSet<String> = names.flat_map(|name| fields_of_id(name)).filter(|field| !is_known(field)).collect();
    fields.into_iter().collect()
}

fn entry(tool: &ToolProfile) -> ToolSpec {
    let mut spec = tool.spec.clone();
    // A nested argument is judged as its parent is, unless the policy says otherwise.
    spec.arguments.retain(|name, argument| {
        let parent =
            tool.definition.parameter(name).and_then(|p| p.path.split_last()).map(|(_, parent)| parent.join("."));
        let plain = ArgumentSpec { role: argument.role, ..ArgumentSpec::default() };
        *argument != plain || parent.and_then(|parent| tool.spec.arguments.get(&parent)) != Some(&plain)
    });
    for argument in spec.arguments.values_mut() {
        match argument.role {
            Role::Sql if !argument.statements.is_empty() => {}
            Role::Sql if tool.has(Effect::Write) => {
                use Statement::{Alter, Create, Delete, Insert, Select, Transaction, Update};
                argument.statements = vec![Select, Insert, Update, Delete, Create, Alter, Transaction];
            }
            Role::Sql => argument.statements = vec![Statement::Select],
            _ => {}
        }
    }
    spec
}
