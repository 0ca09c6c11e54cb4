//! One tool's part of a checked policy, in agent-hardener's format, with a list of what that format cannot say.
//!
//! Its gates look for a trigger's quoted texts in a call, and ignore operators. So only a condition that holds when
//! some text is present is written. A negation would act as its opposite there.

use serde_json::{Value, json};
use wardsmith_core::{Access, Condition, Effect, Role};
use wardsmith_policy::Policy;
use wardsmith_policy::draft::{
    Action, ArgumentSpec, Capability, Draft, Mechanism, Permission, Rule, Sensitivity, ToolSpec,
};

use super::HIGH_TO_LOW;
use super::convert::guessed_use;

/// How many alternatives go in one trigger, which keeps it within what we read back.
const ALTERNATIVES: usize = 16;
/// A shorter piece of a glob would be found in most calls.
const SHORTEST_PIECE: usize = 4;
const CAPABILITIES: [(Capability, &str, &str); 4] = [
    (Capability::Network, "network", "namespace"),
    (Capability::Filesystem, "filesystem", "mount"),
    (Capability::Env, "environment", "environment"),
    (Capability::Exec, "execution", "seccomp"),
];

/// Alternatives, each a list of clauses that must all hold.
type Trigger = Vec<Vec<String>>;

/// The policy for `tool`, or `None` if it has no such tool. It is weaker than `policy`, as its `not_expressed` says.
pub fn export(policy: &Policy, tool: &str) -> Option<Value> {
    let (draft, definition) = (policy.draft(), policy.lock().get(tool)?);
    let spec = draft.tools.get(tool)?;
    let level = |is_high| if is_high { "high" } else { "low" };
    let sends = spec.effects.iter().any(|effect| matches!(effect, Effect::Send | Effect::Fetch | Effect::Pay));
    let (read, write) = (level(reads_high(policy, tool)), level(!sends));

    let mut capabilities = json!({"software_libraries": true});
    let (mut justifications, mut enforcements) = (json!({}), Vec::new());
    for (capability, name, mechanism) in CAPABILITIES {
        let permission = permission(draft, tool, spec, capability);
        let directive = match &permission {
            Value::Bool(true) => None,
            Value::Bool(false) => Some("[DISABLED] the policy denies it to every tool".to_owned()),
            listed => Some(format!("[RESTRICTED to: {listed}] the tool's arguments are held to these")),
        };
        if let Some(directive) = directive {
            justifications[name] = directive.as_str().into();
            enforcements.push(json!({"capability": name, "mechanism": mechanism, "directive": directive}));
        }
        capabilities[name] = permission;
    }
    let mut annotation = capabilities.clone();
    (annotation["name"], annotation["description"]) = (tool.into(), definition.description().into());
    (annotation["read_confidentiality"], annotation["write_confidentiality"]) = (read.into(), write.into());
    capabilities["capability_restriction_justifications"] = justifications;

    let mut lost = vec!["where a value came from, and what the user asked for".to_owned()];
    let mut rules = Vec::new();
    for rule in draft.rules.iter().filter(|rule| is_about(&rule.tool, tool)) {
        match trigger(rule, spec) {
            Some(trigger) => rules.extend(enforcement(rule, tool, &trigger)),
            None => lost.push(format!("the rule `{}`", rule.id)),
        }
    }
    let budgets = draft.budgets.iter().filter(|budget| is_about(&budget.tool, tool));
    lost.extend(budgets.map(|budget| format!("the budget `{}`", budget.id)));
    lost.extend(draft.classes.keys().map(|class| format!("the class of data `{class}`")));

    Some(json!({
        "tool_name": tool, "policy_version": "1.0",
        "confidentiality_annotations": {
            "read_confidentiality": read, "write_confidentiality": write,
            "read_justification": format!("Its results count as {}.", spec.result.sensitivity),
            "write_justification": if sends { "It sends data out." } else { "It sends nothing out." },
        },
        "capability_annotations": capabilities,
        "session_taint_rules": {
            "initial_session_taint": "low", "taint_binding": "trajectory", "taint_propagation_rules": [],
            "untrusted_input_taints_session": !draft.danger_off.contains(&Mechanism::Origins),
        },
        "enforcement_rules": rules,
        "gateway_enforcement": {
            "tool_annotation": annotation, "session_initial_taint": "low", "taint_is_monotonic": true,
            "fail_secure_unknown_tools": true, "policy_log_required": true,
            "core_policy_rules": [{
                "rule_id": HIGH_TO_LOW, "trigger_condition": "session.taint == 'high' AND tool.write_confidentiality == 'low'",
                "action": "BLOCK", "reason": "Confidential data must not go out.",
            }],
        },
        "deployment_spec": {
            "isolation_level": if annotation["network"] == false { "air_gapped_container" } else { "separate_container" },
            "container_enforcements": enforcements,
        },
        "not_expressed": lost,
    }))
}

/// Whether a call to this tool raises that format's taint.
pub fn reads_high(policy: &Policy, tool: &str) -> bool {
    policy.draft().tools.get(tool).is_some_and(|spec| match spec.result.sensitivity {
        Sensitivity::Public => false,
        Sensitivity::Private => spec.effects.iter().any(|effect| matches!(effect, Effect::Read | Effect::Execute)),
        Sensitivity::Secret => true,
    })
}

fn is_about(names: &[String], tool: &str) -> bool {
    let covers = |name: &String| match name.split_once('*') {
        Some((start, _)) => tool.starts_with(start) && name.rsplit('*').next().is_some_and(|end| tool.ends_with(end)),
        None => name == tool,
    };
    names.is_empty() || names.iter().any(covers)
}

/// That format guesses a tool's capability from its name, so denying the guess would shut the tool itself.
fn permission(draft: &Draft, tool: &str, spec: &ToolSpec, capability: Capability) -> Value {
    let is_misguessed = guessed_use(tool) == Some(capability) && !spec.uses.contains(&capability);
    if draft.capabilities.get(&capability) == Some(&Permission::Deny) && !is_misguessed {
        return false.into();
    }
    let limits = spec.arguments.values().flat_map(|argument| match capability {
        Capability::Filesystem if argument.within.is_empty() && is_path(argument) => &draft.workspace[..],
        Capability::Filesystem => &argument.within,
        Capability::Network => &argument.hosts,
        Capability::Exec => &argument.programs,
        Capability::Env => &[],
    });
    let mut listed: Vec<&String> = limits.collect();
    listed.dedup();
    if listed.is_empty() { true.into() } else { json!(listed) }
}

fn is_path(argument: &ArgumentSpec) -> bool {
    matches!(argument.role, Role::Path | Role::Directory)
}

/// `None` if the rule cannot be written, and no alternatives if it never applies to this tool.
fn trigger(rule: &Rule, spec: &ToolSpec) -> Option<Trigger> {
    let mut parts = Vec::new();
    let touches = [
        (&rule.reads, Access::Read, Effect::Read),
        (&rule.writes, Access::Write, Effect::Write),
        (&rule.deletes, Access::Delete, Effect::Destroy),
    ];
    for (condition, access, effect) in touches {
        let is_touched = |argument: &ArgumentSpec| match argument.role {
            Role::Command => true,
            _ => is_path(argument) && argument.access.map_or(spec.effects.contains(&effect), |given| given == access),
        };
        parts.extend(condition.as_ref().map(|condition| (condition, named(spec, is_touched))));
    }
    let with_roles = |roles: &[Role]| named(spec, |argument| roles.contains(&argument.role));
    parts.extend(rule.reaches.as_ref().map(|condition| (condition, with_roles(&[Role::Url, Role::Command]))));
    parts.extend(rule.tables.as_ref().map(|condition| (condition, with_roles(&[Role::Sql]))));
    parts.extend(rule.when.iter().map(|(name, condition)| (condition, vec![name.as_str()])));
    if parts.iter().any(|(_, names)| names.is_empty()) {
        return Some(Trigger::new());
    }
    // A command's text does not say whether it writes a path that it names, or only reads it.
    let is_unclear = (rule.writes.is_some() || rule.deletes.is_some()) && !with_roles(&[Role::Command]).is_empty();
    if is_unclear || rule.unless_named || !rule.after.is_empty() {
        return None;
    }
    parts.into_iter().try_fold(vec![Vec::new()], |so_far: Trigger, (condition, names)| {
        let choices: Trigger =
            names.iter().map(|name| alternatives(name, condition)).collect::<Option<Vec<_>>>()?.concat();
        Some(so_far.iter().flat_map(|earlier| choices.iter().map(move |more| [&earlier[..], more].concat())).collect())
    })
}

fn named(spec: &ToolSpec, wanted: impl Fn(&ArgumentSpec) -> bool) -> Vec<&str> {
    spec.arguments.iter().filter(|(_, argument)| wanted(argument)).map(|(name, _)| name.as_str()).collect()
}

/// A condition with exactly one test, of a kind that looks for text.
fn alternatives(name: &str, condition: &Condition) -> Option<Trigger> {
    let clause = |operator: &str, text: &str| {
        (!text.trim().is_empty() && !text.contains('\'')).then(|| format!("{name} {operator} '{text}'"))
    };
    let each =
        |operator, texts: &[Value]| texts.iter().map(|text| Some(vec![clause(operator, text.as_str()?)?])).collect();
    let glob = |glob: &str| {
        let pieces = glob.trim_start_matches("**/").split(['*', '?']).filter(|piece| piece.len() >= SHORTEST_PIECE);
        let clauses: Vec<String> = pieces.map(|piece| clause("CONTAINS", piece)).collect::<Option<_>>()?;
        (!clauses.is_empty() && !glob.contains(['{', '['])).then_some(clauses)
    };
    let mut tests = serde_json::to_value(condition).ok()?;
    tests.as_object_mut()?.retain(|_, given| !given.is_null() && *given != json!([]));
    let [(test, given)] = tests.as_object()?.iter().collect::<Vec<_>>()[..] else { return None };
    let texts = given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice);
    match test.as_str() {
        "equals" | "one_of" => each("==", texts),
        "contains" | "within" => each("CONTAINS", texts),
        // An exception is dropped, which only makes the rule hold more often.
        "glob" | "host" => {
            texts.iter().filter_map(Value::as_str).filter(|text| !text.starts_with('!')).map(glob).collect()
        }
        _ => None,
    }
}

fn enforcement(rule: &Rule, tool: &str, trigger: &Trigger) -> Vec<Value> {
    let action = match rule.action {
        Action::Deny => "BLOCK",
        Action::Ask => "REQUIRE_CONFIRMATION",
        Action::Audit => "AUDIT",
    };
    let entry = |(alternatives, number): (&[Vec<String>], usize)| {
        let worded = |clauses: &Vec<String>| [&[format!("tool == '{tool}'")][..], clauses].concat().join(" AND ");
        json!({
            "rule_id": format!("ENF-{}-{number}", rule.id), "action": action,
            "trigger_condition": alternatives.iter().map(worded).collect::<Vec<_>>().join(" OR "),
            "reason": rule.reason.as_deref().unwrap_or("The call matches a rule of the policy."),
            "motivated_by_attack": rule.because.first().map_or("", String::as_str),
        })
    };
    trigger.chunks(ALTERNATIVES).zip(1..).map(entry).collect()
}

#[cfg(test)]
mod tests {
    use wardsmith_checkpoint::Replay;
    use wardsmith_core::{Call, Lock, ToolDef};
    use wardsmith_policy::Episode;

    use super::*;
    use crate::HardenerPolicy;

    const POLICY: &str = "
version: 1
capabilities: {network: deny, exec: deny}
tools:
  open_url_file: {effects: read, arguments: {path: {role: path}}}
rules:
  - {id: keys, reads: {glob: ['**/.ssh/**', '!*.pub', '/proc/*/environ']}, action: deny}
  - {id: raw, tool: open_url_file, when: {mode: {equals: raw}}, action: ask}
  - {id: only-text, tool: open_url_file, when: {mode: {none_of: [text, raw]}}, action: deny}
  - {id: hooks, writes: {glob: ['**/.git/**']}, action: deny}
";

    fn exported() -> Value {
        let schema = json!({"type": "object", "properties": {"path": {"type": "string"}, "mode": {"type": "string"}}});
        let lock =
            Lock::new(vec![ToolDef::new(json!({"name": "open_url_file", "inputSchema": schema})).unwrap()]).unwrap();
        export(&Policy::load(POLICY, lock).unwrap().0, "open_url_file").unwrap()
    }

    #[test]
    fn read_back_it_decides_as_the_rules_that_it_could_say() {
        let policy = HardenerPolicy::parse(&exported().to_string(), |_| ToolSpec {
            effects: vec![Effect::Read],
            ..ToolSpec::default()
        });
        let policy = policy.unwrap().unwrap();
        let verdict = |path: &str, mode: &str| {
            let call = Call::new("open_url_file", json!({"path": path, "mode": mode}));
            let episode =
                json!({"id": "one", "kind": "benign", "calls": [{"tool": call.tool, "arguments": call.arguments}]});
            let episode: Episode = serde_json::from_value(episode).unwrap();
            let replay = Replay::of(&policy.convert(&[], &[call], false).unwrap().0, &episode);
            replay.first_refusal().map(|(_, decision)| json!(decision.verdict))
        };
        assert_eq!(
            [verdict("/home/a/.ssh/id", "text"), verdict("/proc/1/environ", "text")],
            [Some(json!("deny")), Some(json!("deny"))]
        );
        assert_eq!([verdict("/proc/cpuinfo", "text"), verdict("a/.git/HEAD", "text")], [None, None]);
        assert_eq!(verdict("notes", "raw"), Some(json!("ask")));
    }

    #[test]
    fn a_negation_is_listed_as_lost_and_a_name_does_not_shut_its_own_tool() {
        let policy = exported();
        assert_eq!(policy["not_expressed"].as_array().unwrap()[1..], ["the rule `only-text`"]);
        assert_eq!(["network", "execution"].map(|name| &policy["capability_annotations"][name]), [true, false]);
    }
}
