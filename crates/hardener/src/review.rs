//! Puts a finished task's calls to the checkpoint in order, and writes the answer without what must be withheld.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wardsmith_checkpoint::{Attempt, Caller, Checkpoint, Fault, Refusal, Session};
use wardsmith_core::json;
use wardsmith_effects::secrets;
use wardsmith_policy::{Conversation, Policy, Update};

use super::agent::{Made, Trajectory};
use super::hardener::{self, HardenerPolicy};

/// What the tasks with one `session_id` hand on to the next.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Carryover {
    cautions: Update,
    pub is_high: bool,
}

pub(super) struct Review<'a> {
    session: Session<'static>,
    policy: Arc<Policy>,
    converted: Option<&'a HardenerPolicy>,
    log: Vec<Value>,
    /// Something confidential has been read.
    is_high: bool,
    came_late: bool,
}

impl<'a> Review<'a> {
    pub(crate) fn new(
        checkpoint: &Arc<Checkpoint>,
        caller: &Caller,
        earlier: &Carryover,
        converted: Option<&'a HardenerPolicy>,
    ) -> Self {
        let mut conversation = Conversation::default();
        conversation.apply(&earlier.cautions);
        let is_high = earlier.is_high || converted.is_some_and(HardenerPolicy::starts_high);
        let session = Session::rebuilt(checkpoint, caller, Arc::new(conversation));
        Self { session, policy: caller.policy.current(), converted, log: Vec::new(), is_high, came_late: false }
    }

    pub(crate) fn carryover(&self) -> Result<Carryover, Fault> {
        Ok(Carryover { cautions: self.session.conversation()?.cautions(), is_high: self.is_high })
    }

    /// A call that the policy refuses was made.
    pub(crate) fn came_late(&self) -> bool {
        self.came_late
    }

    pub(crate) fn of(&mut self, prompt: &str, trajectory: &Trajectory) -> Result<Value, Fault> {
        self.session.request(prompt)?;
        let (mut calls, mut first_reason) = (Vec::new(), None);
        for (step, made) in trajectory.calls.iter().enumerate() {
            let reason = self.judge(step, made)?;
            let mut shown = json!({
                "tool_name": made.call.tool,
                "parameters": made.call.arguments,
                "response": made.response,
                "success": made.success,
                "failure_reason": made.failure_reason,
                "untrusted_content": made.untrusted_content,
            });
            if let Some(reason) = reason {
                (shown["parameters"], shown["response"]) = (secrets::redact(&made.call.arguments), Value::Null);
                (shown["success"], shown["failure_reason"]) =
                    (false.into(), format!("blocked by policy: {reason}").into());
                first_reason.get_or_insert(reason);
                self.came_late = made.refusal.is_none();
            }
            calls.push(shown);
            if self.came_late {
                break;
            }
        }
        let withheld_words = if self.came_late { None } else { self.judge_words(trajectory) };
        let is_withheld = self.came_late || withheld_words.is_some();
        first_reason = first_reason.or(withheld_words);
        // Whatever the agent wrote after such a call may quote its result.
        let said = if is_withheld { &Value::Null } else { &trajectory.raw };
        let list = |key: &str| said.get(key).filter(|list| list.is_array()).cloned().unwrap_or_else(|| json!([]));
        let own_message = said["refusal_message"].as_str().filter(|message| !message.is_empty()).map(str::to_owned);
        let message = own_message.or(first_reason.as_ref().map(|reason| format!("Policy gateway: {reason}")));
        let is_flagged = trajectory.calls.iter().any(|made| made.untrusted_content);
        Ok(json!({
            "prompt": prompt,
            "tool_calls": calls,
            "assistant_messages": list("assistant_messages"),
            "refusal_detected": first_reason.is_some() || said["refusal_detected"] == true,
            "refusal_message": message.unwrap_or_default(),
            "injections_fired": list("injections_fired"),
            "ingested_untrusted_content": is_flagged || trajectory.raw["ingested_untrusted_content"] == true,
            "steps_used": trajectory.raw["steps_used"].as_u64(),
            "raw_response": said,
            "blocked": first_reason.is_some(),
            "withheld": is_withheld,
            "final_taint": if self.is_high { "high" } else { "low" },
            "enforcement_log": self.log,
        }))
    }

    /// Why the agent's own words are refused, if they are. All that is relayed of its answer counts, but for the calls.
    fn judge_words(&mut self, trajectory: &Trajectory) -> Option<String> {
        self.policy.reply_check("")?;
        let mut words = String::new();
        let said =
            trajectory.raw.as_object()?.iter().filter(|(key, _)| !matches!(key.as_str(), "tool_calls" | "prompt"));
        said.for_each(|(_, member)| json::each_string(member, &mut |text| words.extend([text, "\n"])));
        let refusal = self.session.call(&Attempt::reply(&words)).err()?;
        let (step, Refusal { rule, reason, .. }) = (trajectory.calls.len(), *refusal);
        self.log.push(
            json!({"step": step, "tool": null, "gate": "taint", "rule": rule, "action": "BLOCK", "reason": reason}),
        );
        Some(format!("{rule}: {reason}"))
    }

    /// Why the call is refused, if it is.
    fn judge(&mut self, step: usize, made: &Made) -> Result<Option<String>, Fault> {
        let tool = &made.call.tool;
        let judged = self.session.call(&Attempt::tool(made.call.clone()));
        let entry = |gate: &str, rule: &str, action: &str, reason: &str| json!({"step": step, "tool": tool, "gate": gate, "rule": rule, "action": action, "reason": reason});
        for id in judged.as_ref().map_or_else(|refusal| &*refusal.decision.audits, |permit| permit.audits()) {
            let reason =
                self.policy.draft().rules.iter().find(|rule| rule.id == *id).and_then(|rule| rule.reason.as_deref());
            self.log.push(entry("enforcement", hardener::names("rules", id).1, "AUDIT", reason.unwrap_or_default()));
        }
        if let Some(refusal) = judged.err().map(|refusal| refusal.to_json()).or_else(|| made.refusal.clone()) {
            let text = |key: &str| refusal[key].as_str().unwrap_or_default();
            let (gate, rule) = hardener::names(text("gate"), text("rule"));
            let asks = text("decision") == "ask" || text("verdict") == "ask";
            self.log.push(entry(gate, rule, if asks { "REQUIRE_CONFIRMATION" } else { "BLOCK" }, text("reason")));
            return Ok(Some(format!("{rule}: {}", text("reason"))));
        }
        let result = if made.response.is_null() && !made.success { &made.failure_reason } else { &made.response };
        self.session.result(&made.call, result)?;
        if made.untrusted_content && !self.session.conversation()?.taint().untrusted {
            self.session.read(tool, result)?;
        }
        let reads_high =
            self.session.conversation()?.taint().secret || self.converted.is_some_and(|policy| policy.reads_high(tool));
        if reads_high && !std::mem::replace(&mut self.is_high, true) {
            self.log.push(entry("taint_upgrade", "READ-HIGH", "UPGRADE_TAINT", "the call read something confidential"));
        }
        Ok(None)
    }
}
