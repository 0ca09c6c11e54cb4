//! Judging in a conversation that a front has rebuilt from a request.
//!
//! The scope then holds only what outlasts one conversation: budgets per minute, hour or day, and what a person has
//! approved for good.

use std::sync::Arc;
use std::time::Duration;

use wardsmith_policy::{Conversation, Update};

use super::{Attempt, Caller, Checkpoint, Fault};
use crate::store::{self, Write};

impl Caller {
    /// The same caller, in a scope that no MCP conversation shares.
    pub fn apart(self, front: &str) -> Self {
        Self { scope: format!("{}%{front}", self.scope), ..self }
    }
}

impl Attempt {
    /// Has it judged in `history`. The front applies [`Policy::admit`](wardsmith_policy::Policy::admit) at time 0.
    pub fn after(self, history: &Arc<Conversation>) -> Self {
        Self { history: Some(history.clone()), ..self }
    }

    /// The rebuilt conversation, if there is one, with what its scope knows.
    pub(super) fn joined(&self, scope: &Conversation) -> Option<Arc<Conversation>> {
        let (mut joined, lasting) = (self.history.clone()?, scope.snapshot());
        if !lasting.is_empty() {
            Arc::make_mut(&mut joined).apply(&lasting);
        }
        Some(joined)
    }

    /// How much of what the call teaches belongs in its scope.
    pub(super) fn lasting(&self, update: Update) -> Update {
        if self.history.is_some() { update.timed_spending() } else { update }
    }
}

impl Checkpoint {
    /// Stores several of a front's own records in one commit.
    pub fn keep_all(&self, records: Vec<(String, String)>, life: Duration) -> Result<(), Fault> {
        let expires = store::later(store::now(), life);
        let writes: Vec<Write> = records.into_iter().map(|(key, value)| Write::put(key, value, expires)).collect();
        self.using_store(|store| Ok(store.commit(None, &writes).map(drop)?))
    }
}
