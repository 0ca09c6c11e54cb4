//! What a person says of held calls.

use super::Checkpoint;
use crate::approval::{Answer, Approval, LIFE, PREFIX};
use crate::audit::Entry;
use crate::digest;
use crate::fault::Fault;
use crate::scopes::Step;
use crate::store::{self, Write};
use wardsmith_policy::Update;

impl Checkpoint {
    /// The calls that wait for an answer, oldest first.
    pub fn approvals(&self) -> Result<Vec<Approval>, Fault> {
        let mut all: Vec<Approval> = self.all_records(PREFIX)?;
        all.retain(|approval| approval.approved_by.is_none());
        all.sort_by_key(|approval| approval.expires);
        Ok(all)
    }

    /// `None` once it is used, refused or expired.
    pub fn approval(&self, id: &str) -> Result<Option<Approval>, Fault> {
        self.recall(&format!("{PREFIX}{id}"))
    }

    /// Records a person's answer, in the audit log first. False if the request no longer waits.
    pub fn answer(&self, id: &str, answer: Answer, by: &str) -> Result<bool, Fault> {
        let key = format!("{PREFIX}{id}");
        let Some(asked) = self.approval(id)?.filter(|asked| asked.approved_by.is_none()) else { return Ok(false) };
        let (decision, reason) = match answer {
            Answer::Once => ("allow", "approved once"),
            Answer::Always => ("allow", "approved, and its values always"),
            Answer::Refuse => ("deny", "refused"),
        };
        self.write_audit(&Entry {
            caller: Some(asked.caller.clone()),
            scope: Some(asked.scope.clone()),
            server: asked.server.clone(),
            tool: Some(asked.call.tool.clone()),
            decision: Some(decision.into()),
            rule: Some(asked.rule.clone()),
            reason: Some(reason.into()),
            arguments_sha256: Some(digest::of_json(&asked.call.arguments)),
            approval: Some(id.into()),
            by: Some(by.into()),
            ..Entry::new("approval")
        })?;
        let expires = store::later(store::now(), LIFE);
        let approved = serde_json::to_string(&Approval { approved_by: Some(by.into()), expires, ..asked.clone() })?;
        self.using_store(|store| {
            self.scopes.transact(store, &asked.scope, |_| {
                let Some(stored) = store.get(&key)? else { return Ok(Step::new(false)) };
                let write = match answer {
                    Answer::Refuse => Write::remove(key.clone(), stored),
                    _ => Write::swap(key.clone(), Some(stored), approved.clone(), expires),
                };
                let update = if answer == Answer::Always { asked.remember.clone() } else { Update::default() };
                Ok(Step { outcome: true, update, records: vec![write] })
            })
        })
    }

    pub(super) fn all_records<T: serde::de::DeserializeOwned>(&self, prefix: &str) -> Result<Vec<T>, Fault> {
        self.using_store(|store| {
            store.backend().records(prefix)?.iter().map(|text| Ok(serde_json::from_str(text)?)).collect()
        })
    }
}
