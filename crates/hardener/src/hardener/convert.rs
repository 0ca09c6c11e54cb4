//! Builds the checked policy: tools, capabilities and their allow-lists, and the confidentiality gate.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use wardsmith_core::{Call, Condition, Lock, Role, Severity, ToolDef};
use wardsmith_policy::Policy;
use wardsmith_policy::draft::{self, Action, Capability, Draft, Mechanism, ToolSpec};

use super::rules::{self, Typing};
use super::{HIGH_TO_LOW, HardenerPolicy, Level, Permission};

/// The format decides by these parts of a tool's name what it uses, the first match winning, and whether it sends.
const USES: [(Capability, &str); 4] = [
    (Capability::Exec, "execute command shell run_ spawn subprocess exec_"),
    (Capability::Network, "http fetch url request send_email send_message post_ upload download smtp"),
    (Capability::Filesystem, "file read_ write_ list_dir directory path open_"),
    (Capability::Env, "env"),
];
const SENDS: &str = "send post upload publish submit email message webhook tweet http_request";

/// Gives an allow-list's entry in the form that a policy takes, if it has one.
type Reader = fn(&str) -> Option<&str>;

impl HardenerPolicy {
    /// The policy for an agent that lists these tools and made these calls, with a note of all that was not converted.
    /// `is_high` says that an earlier task of the session raised the taint.
    pub(crate) fn convert(
        &self,
        listed: &[ToolDef],
        calls: &[Call],
        is_high: bool,
    ) -> Result<(Policy, Vec<String>), String> {
        let mut tools: BTreeMap<&str, ToolDef> =
            self.definition.iter().chain(listed).map(|tool| (tool.name(), tool.clone())).collect();
        let admits_others =
            listed.is_empty() || self.source["gateway_enforcement"]["fail_secure_unknown_tools"] == false;
        let others = calls.iter().map(|call| call.tool.as_str()).filter(|_| admits_others);
        let mut guessed = Vec::new();
        for name in others.chain([self.tool()]) {
            if !tools.contains_key(name)
                && let Ok(tool) = ToolDef::new(shape_of(name, calls))
            {
                tools.insert(name, tool);
                guessed.push(name);
            }
        }
        let lock = Lock::new(tools.into_values().collect()).map_err(|error| error.to_string())?;

        let mut draft = Draft { version: Some(draft::VERSION), ..Draft::default() };
        for tool in lock.tools() {
            let uses = guessed_use(tool.name());
            draft
                .tools
                .insert(tool.name().into(), ToolSpec { uses: uses.into_iter().collect(), ..(self.describe)(tool) });
        }
        if self.parts.session_taint_rules.untrusted_input_taints_session == Some(false) {
            draft.danger_off = vec![Mechanism::Origins, Mechanism::Intent, Mechanism::Orders, Mechanism::Links];
        }
        let mut notes = self.general_notes(&guessed);
        let allow_lists = self.limit_capabilities(&mut draft, &mut notes);
        let once_high = self.once_high(is_high);
        draft.rules.extend(once_high.clone().and_then(|after| self.high_to_low(&lock, after)));
        let typing = Typing { policy: self, lock: &lock, guessed: &guessed, once_high };
        self.parts.enforcement_rules.iter().for_each(|rule| typing.add(rule, &mut draft, &mut notes));
        // Last, so that a call which one of the policy's rules names is refused under that rule's id.
        draft.rules.extend(allow_lists);
        for (index, rule) in draft.rules.iter_mut().enumerate() {
            rule.id = format!("{}#{index}", rule.id);
        }
        let (policy, _) = Policy::check(&draft, &lock).map_err(|problems| {
            let errors = problems.iter().filter(|problem| problem.severity == Severity::Error);
            format!("it cannot be converted: {}", errors.map(|error| &*error.message).collect::<Vec<_>>().join("; "))
        })?;
        Ok((policy, notes))
    }

    fn general_notes(&self, guessed: &[&str]) -> Vec<String> {
        let taint = &self.parts.session_taint_rules;
        let notes = [
            (
                self.source.get("not_expressed").is_some(),
                "it is a weaker copy of a `policy.yaml`; give that file instead",
            ),
            (!guessed.is_empty(), "the tool's schema is not known, so argument names are taken from each call"),
            (
                !taint.taint_propagation_rules.is_empty(),
                "`taint_propagation_rules` are descriptions, and are not enforced",
            ),
            (taint.taint_binding.as_deref() == Some("handle"), "`taint_binding: handle` is enforced as `trajectory`"),
        ];
        notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned()).collect()
    }

    /// Denies capabilities and limits arguments. Returns the limits that have to be rules.
    fn limit_capabilities(&self, draft: &mut Draft, notes: &mut Vec<String>) -> Vec<draft::Rule> {
        let given = &self.parts.capability_annotations;
        let all = [
            (Capability::Filesystem, "filesystem", &given.filesystem),
            (Capability::Network, "network", &given.network),
            (Capability::Exec, "execution", &given.execution),
            (Capability::Env, "environment", &given.environment),
        ];
        let mut rules = Vec::new();
        for (capability, name, permission) in all {
            match permission {
                Permission::All(true) => {}
                Permission::All(false) => drop(draft.capabilities.insert(capability, draft::Permission::Deny)),
                Permission::Only(entries) => match self.allow_only(capability, entries, draft) {
                    Some(more) => rules.extend(more),
                    None => notes
                        .push(format!("the allow-list of `{name}` cannot be typed, and is not enforced: {entries:?}")),
                },
            }
        }
        rules
    }

    /// Holds the policy's own tool to an allow-list. `None` if it is not of folders, hosts or programs that the tool takes.
    fn allow_only(&self, capability: Capability, entries: &[String], draft: &mut Draft) -> Option<Vec<draft::Rule>> {
        let (read, roles): (Reader, &[Role]) = match capability {
            Capability::Filesystem => (folder, &[Role::Path, Role::Directory]),
            Capability::Network => (host, &[Role::Url]),
            Capability::Exec => (program, &[Role::Command]),
            Capability::Env => return None,
        };
        let typed: Option<Vec<String>> = entries.iter().map(|entry| read(entry.trim()).map(str::to_owned)).collect();
        let (typed, spec) = (typed.filter(|typed| !typed.is_empty())?, draft.tools.get_mut(self.tool())?);
        let (mut is_used, mut rules) = (spec.arguments.is_empty(), Vec::new());
        for (name, argument) in spec.arguments.iter_mut().filter(|(_, argument)| roles.contains(&argument.role)) {
            is_used = true;
            match argument.role {
                Role::Url => argument.hosts.clone_from(&typed),
                Role::Command => argument.programs.clone_from(&typed),
                // A rule, since a trigger on the path as it was written takes the argument's role away.
                _ => {
                    let mut rule = rules::blank(
                        "filesystem",
                        self.tool(),
                        Action::Deny,
                        "the path is outside the allowed folders",
                    );
                    rule.when
                        .insert(name.clone(), rules::not(Condition { within: typed.clone(), ..Condition::default() }));
                    rules.push(rule);
                }
            }
        }
        is_used.then_some(rules)
    }

    fn high_to_low(&self, lock: &Lock, after: Vec<String>) -> Option<draft::Rule> {
        let has_network = !matches!(self.parts.capability_annotations.network, Permission::All(false));
        let writes_low = self.parts.confidentiality_annotations.write_confidentiality == Level::Low;
        let is_sink = |name: &&str| match *name == self.tool() {
            true => writes_low && (has_any(name, SENDS) || has_network),
            false => has_any(name, SENDS),
        };
        let tool: Vec<String> = lock.tools().map(ToolDef::name).filter(is_sink).map(str::to_owned).collect();
        let rule = rules::blank(
            HIGH_TO_LOW,
            "",
            Action::Deny,
            "something confidential was read, and this tool sends data out",
        );
        (!tool.is_empty()).then_some(draft::Rule { tool, after, ..rule })
    }
}

pub(super) fn guessed_use(tool: &str) -> Option<Capability> {
    USES.iter().find(|(_, parts)| has_any(tool, parts)).map(|(capability, _)| *capability)
}

fn has_any(name: &str, parts: &str) -> bool {
    let name = name.to_lowercase();
    parts.split(' ').any(|part| name.contains(part))
}

/// A definition that has the arguments that a tool was called with.
fn shape_of(name: &str, calls: &[Call]) -> Value {
    let mut properties = json!({});
    for (key, value) in
        calls.iter().filter(|call| call.tool == name).filter_map(|call| call.arguments.as_object()).flatten()
    {
        let shape = match value {
            Value::String(_) => json!({"type": "string"}),
            Value::Number(_) => json!({"type": "number"}),
            Value::Bool(_) => json!({"type": "boolean"}),
            Value::Array(_) => json!({"type": "array", "items": {}}),
            _ => json!({}),
        };
        properties[key] = if properties.get(key).is_none_or(|known| *known == shape) { shape } else { json!({}) };
    }
    json!({"name": name, "inputSchema": {"type": "object", "properties": properties}})
}

fn folder(entry: &str) -> Option<&str> {
    let folder = entry.trim_end_matches('*');
    let is_whole = folder.len() == entry.len() || folder.ends_with('/');
    (is_whole && folder.starts_with(['/', '~', '.']) && !folder.contains(['*', '(', '{', '<'])).then_some(folder)
}

fn host(entry: &str) -> Option<&str> {
    let host = entry.split_once("://").map_or(entry, |(_, rest)| rest).trim_end_matches(['/', '*']);
    (host.contains('.') && host.chars().all(|c| c.is_ascii_alphanumeric() || "*.-".contains(c))).then_some(host)
}

/// A program, with at most a word after it. More is prose.
fn program(entry: &str) -> Option<&str> {
    let is_plain = entry.chars().all(|c| c.is_ascii_alphanumeric() || " /._-".contains(c));
    (is_plain && (1..=2).contains(&entry.split_whitespace().count())).then_some(entry)
}
