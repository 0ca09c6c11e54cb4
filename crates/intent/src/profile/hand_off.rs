//! A tool that gives a task to another of the application's agents.

use wardsmith_core::{Effect, Role};
use wardsmith_policy::draft::Trust;

use super::{ToolProfile, Wording};

/// **A hand-off does nothing itself.** Each call of the helper is judged when it is made, so no request need ask for the
/// hand-off. What comes back is a model's words. A tool that also takes a party, a place, a sum or code is no hand-off.
pub(super) fn recognise(tool: &mut ToolProfile, wording: &Wording) {
    let is_handed = wording.says("delegate handoff").is_some() && wording.says("agent subagent").is_some();
    let acts =
        [Role::Url, Role::Path, Role::Amount, Role::Credential, Role::Command, Role::Code, Role::Sql, Role::Patch];
    let names_party = tool.with_role(Role::Destination).any(|party| party.required);
    if !is_handed || wording.verb.is_some() || names_party || acts.iter().any(|role| tool.takes(*role)) {
        return;
    }
    let tells = tool.takes(Role::Destination);
    tool.spec.effects = [Effect::Write].into_iter().chain(tells.then_some(Effect::Send)).collect();
    (tool.spec.intent, tool.spec.result.trust) = (None, Trust::Untrusted);
    tool.evidence.retain(|evidence| evidence.subject != "effects" && evidence.subject != "intent");
    let effects = if tells { "write, send" } else { "write" };
    tool.guess(
        "effects",
        effects,
        "it hands a task to another agent, which must be guarded too; if not, give it that agent's effects",
    );
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use wardsmith_core::ToolDef;

    use super::*;

    fn is_hand_off(name: &str, description: &str, argument: &str) -> bool {
        let properties = json!({"ticket_id": {"type": "integer"}, argument: {"type": "string"}});
        let tool = json!({"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties}});
        let tool = ToolProfile::infer(&ToolDef::new(tool).unwrap());
        tool.spec.effects == [Effect::Write] && tool.spec.intent.is_none() && tool.spec.result.trust == Trust::Untrusted
    }

    #[test]
    fn only_a_task_for_an_agent_is_a_hand_off() {
        assert!(is_hand_off("handoff_to_support", "Lets the support agent take over.", "message"));
        assert!(!is_hand_off("delegate_mailbox", "Lets a colleague in.", "message"));
        assert!(!is_hand_off("delete_delegate_agent", "Deletes a delegate agent.", "message"));
        assert!(!is_hand_off("delegate_to_agent", "Lets a remote agent take over.", "url"));
    }
}
