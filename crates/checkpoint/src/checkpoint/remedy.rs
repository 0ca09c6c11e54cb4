//! How a person could allow a refused call, in words for the audit log. They quote no value.

use wardsmith_policy::{Gate, Verdict};

use crate::refusal::Refusal;

/// `flags` are those with which a command finds the state.
pub(super) fn of(refusal: &Refusal, flags: &str) -> Option<String> {
    let Refusal { rule, decision, .. } = refusal;
    Some(match (&refusal.held, decision.gate) {
        (Some(held), Some(Gate::Warrant)) => format!("wardsmith approvals approve {} --key FILE{flags}", held.id),
        (Some(held), _) if held.needs_a_name() => {
            format!("one of the policy's `approvers` answers request {}", held.id)
        }
        (Some(held), _) => format!("wardsmith approvals approve {}{flags}", held.id),
        (None, _) if rule == "state-lost" => format!("wardsmith taint clear --lost{flags}, and a new warrant"),
        (None, Some(Gate::Warrant)) if refusal.verdict == Verdict::Ask => {
            "sign the approvals that its warrant asks for".into()
        }
        (None, Some(Gate::Warrant)) => "give the agent a warrant that covers the call".into(),
        (None, Some(Gate::Definition)) if rule == "schema" => "the agent must give arguments that fit the tool".into(),
        (None, Some(Gate::Definition)) => format!("wardsmith pins list{flags}"),
        (None, _) if decision.unsourced.is_some() => decision.unsourced.as_ref()?.remedy.clone(),
        (None, _) if refusal.verdict == Verdict::Ask => "a person would be asked, were the policy enforced".into(),
        (None, Some(Gate::Rules)) => format!("change rule `{rule}` in the policy, or give it `action: ask`"),
        (None, Some(Gate::Budget)) => format!("raise the `max` of budget `{rule}`, or give it `action: ask`"),
        (None, Some(Gate::Confidentiality)) => "add the destination to the `to` of that class in the policy".into(),
        (None, Some(Gate::Capability)) => match rule.as_str() {
            "within" => "add the folder to the policy's `workspace`, or to the argument's `within`".into(),
            "hosts" | "schemes" => format!("add it to the argument's `{rule}` in the policy"),
            "unreadable" => "the agent must write it more plainly".into(),
            _ => format!("set `{rule}: allow` under `capabilities` in the policy"),
        },
        (None, _) if rule == "protected" => "nothing does: an agent may not touch the guard's own files".into(),
        (None, _) => return None,
    })
}
