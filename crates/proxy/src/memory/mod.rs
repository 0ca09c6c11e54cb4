//! Rebuilds a conversation from its history, and remembers each reply for when the history no longer shows it all.
//!
//! The law is that forgetting never allows. A reply is stored with all that the model had been exposed to, under
//! several [`names`], and whichever of them a later history still shows brings that exposure back: see [`rebuild`].

mod cache;
mod names;
mod rebuild;
mod records;
mod summaries;

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use wardsmith_checkpoint::{Caller, Checkpoint, Fault, Session, digest};
use wardsmith_core::Call;
use wardsmith_policy::{Conversation, Policy, Update};

pub(super) use self::cache::Cache;
use self::cache::Cached;
use self::names::Names;
use self::rebuild::Rebuilder;
pub(super) use self::rebuild::Rebuilt;
pub(super) use self::records::Followed;
use self::records::Records;
use self::summaries::Written;
use crate::history::{History, Reply};

/// How many of a reply's arguments are remembered as tasks that another model might be given.
const MAX_TASKS: usize = 32;
/// How many of its texts are also remembered by a part, to be found inside a longer message.
const MAX_WRAPPED: usize = 8;
const MAX_PATH_BYTES: usize = 512;

/// What is remembered for one caller.
pub(super) struct Memory<'a> {
    records: Records<'a>,
    cache: &'a Cache,
    policy: &'a Arc<Policy>,
}

/// A reply, as the application is about to get it.
pub(super) struct Concluded<'a> {
    pub reply: &'a Reply,
    /// The conversation with the reply's calls in it.
    pub after: &'a Conversation,
    /// The provider's names for it and for its items.
    pub handles: Vec<String>,
    pub followed: Option<(&'a str, Followed)>,
    /// The application's name for the agent, by which later ones follow it.
    pub agent: Option<&'a str>,
}

impl<'a> Memory<'a> {
    pub(crate) fn new(
        checkpoint: &'a Arc<Checkpoint>,
        cache: &'a Cache,
        life: Duration,
        caller: &'a Caller,
        policy: &'a Arc<Policy>,
    ) -> Self {
        Self { records: Records { checkpoint, caller, life }, cache, policy }
    }

    pub(crate) fn rebuild(&self, history: &History) -> Result<Rebuilt, Fault> {
        Rebuilder::new(&self.records).run(history, self.cache, self.policy)
    }

    pub(crate) fn remember(&self, before: &Rebuilt, concluded: Concluded) -> Result<(), Fault> {
        let (Concluded { reply, after, mut handles, followed, agent }, records) = (concluded, &self.records);
        let (Names { exact, mut loose, remnants, faint, .. }, cautions) = (before.trail.names(reply), after.cautions());
        if reply.text.is_empty() && reply.calls.is_empty() {
            // A compaction has neither, and would share its name with every other.
            loose.clone_from(&exact);
        }
        let mut all = vec![
            records.record("exact", &exact, &before.inherits.then_some(&cautions))?,
            records.loose(&loose, &cautions)?,
        ];
        let (taint, request) = (after.taint(), &before.trail.last_request);
        let has_read = taint.untrusted || taint.secret || !taint.classes.is_empty();
        let tasks = if has_read { tasks(reply, request) } else { Vec::new() };
        handles.extend(tasks.iter().filter_map(|task| names::of_task(task)));
        for name in handles.iter().chain(&remnants).chain(&faint) {
            all.push(records.alias(name, &loose)?);
        }
        for (id, call) in &reply.calls {
            all.extend(self.brings_secrets(call).map(|brought| records.record("call", id, &brought)).transpose()?);
        }
        // Applications wrap a task, as they do a summary, in words of their own.
        let texts = [reply.text.as_str()].into_iter().chain(tasks);
        let marked = texts.filter_map(|text| Some((text, summaries::own_mark(text, request)?)));
        for (text, (mark, end)) in marked.take(MAX_WRAPPED) {
            let written = Written { before: end, after: text.len() - end, cautions: cautions.clone() };
            all.push(records.record("text", mark, &written)?);
        }
        all.extend(agent.map(|agent| records.note_read_by(agent, &cautions)).transpose()?);
        all.extend(followed.map(|(id, followed)| records.record("reply", id, &followed)).transpose()?);

        let noted = digest::of_bytes(serde_json::to_vec(&(records.period_number(), &cautions))?);
        if before.noted.as_ref() != Some(&noted) {
            records.note_recent(&cautions)?;
        }
        records.checkpoint.keep_all(all, records.life)?;
        let (policy, conversation, mandates) =
            (self.policy.clone(), before.conversation.clone(), before.mandates.clone());
        self.cache.put(
            records.key("exact", exact),
            Cached { policy, conversation, inherits: before.inherits, noted, mandates },
        );
        Ok(())
    }

    /// Remembers how a conversation that the provider holds began.
    pub(crate) fn remember_start(&self, id: &str, start: &Rebuilt) -> Result<(), Fault> {
        let followed = Followed { state: start.conversation.snapshot(), id: id.to_owned(), ..Followed::default() };
        self.records.checkpoint.keep_all(vec![self.records.record("reply", id, &followed)?], self.records.life)
    }

    /// What any result of a call would expose the model to, if that is a secret. The result may come without the call.
    fn brings_secrets(&self, call: &Call) -> Option<Update> {
        let mut session = Session::alone(self.policy);
        session.made(call, None, true).and_then(|()| session.result(call, &Value::Null)).ok()?;
        // Whether a file holds secrets is told from its name and its text together, and the text is still to come.
        let texts = call.arguments.as_object().into_iter().flat_map(|all| all.values()).filter_map(Value::as_str);
        for path in texts.take(MAX_TASKS).filter(|text| text.len() <= MAX_PATH_BYTES && text.contains(['.', '/'])) {
            session.read_resource(path, &Value::Null).ok()?;
        }
        let after = session.conversation().ok()?;
        (after.taint().secret || !after.taint().classes.is_empty()).then(|| after.cautions())
    }
}

/// The arguments that could come back as another conversation's request. The user's own words stay theirs.
fn tasks<'a>(reply: &'a Reply, request: &str) -> Vec<&'a str> {
    let arguments = reply.calls.iter().flat_map(|(_, call)| call.arguments.as_object()).flat_map(|all| all.values());
    let texts = arguments.filter_map(Value::as_str).take(MAX_TASKS).filter(|text| !request.contains(text.trim()));
    texts.collect()
}

/// What turns that are not shown may have exposed the model to.
pub(super) fn unseen(policy: &Policy) -> Update {
    let mut session = Session::alone(policy);
    session.gap().and_then(|()| session.conversation()).map(|conversation| conversation.cautions()).unwrap_or_default()
}
