//! Rebuilds a conversation from its history, and remembers each reply for when the history no longer shows it all.
//!
//! A reply is stored under two names. The *exact* one covers everything before it, so finding it shows that nothing
//! was dropped. The *loose* one covers the reply alone: finding only that shows that the history was trimmed or edited,
//! and gives the cautions of the conversation as it was. Some providers repeat their ids, so the loose name may be
//! another conversation's; that is why it never lends authority. A reply that is unknown is taken as it is shown.

use std::collections::HashMap;
use std::sync::Arc;

use data_encoding::HEXLOWER;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use wardsmith_checkpoint::{Caller, Fault, Session, digest};
use wardsmith_core::Call;
use wardsmith_policy::{Conversation, Policy, Update};

use super::Proxy;
use super::cache::Cached;
use super::history::{Entry, History, Reply};
use super::summaries::{self, Written};

/// Its number is the version of these records. Another version's are not found, and so count as unseen history.
const PREFIX: &str = "model1:";
/// How many of a history's replies are looked up, from its end.
const MAX_LOOKUPS: usize = 4;

/// One caller's records.
pub(super) struct Memory<'a> {
    pub proxy: &'a Proxy,
    pub caller: &'a Caller,
    pub policy: &'a Arc<Policy>,
}

/// A conversation as it stood when the model was asked.
pub(super) struct Rebuilt {
    pub conversation: Arc<Conversation>,
    /// The reply that the request follows, where the provider holds the history.
    pub followed: Option<Followed>,
    /// It knows more than its history shows.
    inherits: bool,
    trail: Trail,
}

/// What is remembered of a reply that a later request may name instead of repeating it.
#[derive(Serialize, Deserialize)]
pub(super) struct Followed {
    pub state: Update,
    /// The calls that the application got, whose results are to come.
    pub open: Vec<(String, Call)>,
    /// Results for the refused calls. The provider expects them, and the application does not know of them.
    pub owed: Vec<Value>,
    /// The provider's name for the reply, which differs from the application's if the model was asked again.
    pub id: String,
}

/// Names the replies of a history.
#[derive(Clone, Default)]
struct Trail {
    all: Sha256,
    last_request: String,
    last_request_digest: String,
}

struct Names {
    exact: String,
    loose: String,
}

/// Where rebuilding starts.
struct Start {
    session: Session<'static>,
    /// The entries before this one are in the conversation already.
    from: usize,
    /// The calls before this entry have been paid for.
    paid: usize,
    inherits: bool,
}

impl Memory<'_> {
    pub fn rebuild(&self, history: &History) -> Result<Rebuilt, Fault> {
        let is_reply = |index: &usize| matches!(history.entries[*index], Entry::Reply(_));
        let places = || (0..history.entries.len()).filter(is_reply);
        let named_from = places().nth_back(MAX_LOOKUPS - 1).unwrap_or(0);
        let (mut trail, mut replies) = (Trail::default(), Vec::new());
        trail.add(&json!(history.follows));
        for (index, entry) in history.entries.iter().enumerate() {
            if let (Entry::Reply(reply), true) = (entry, index >= named_from) {
                replies.push((index, trail.names(reply)));
            }
            trail.follow(entry);
        }
        let followed = history.follows.as_ref().map(|id| self.recall::<Followed>("reply", id)).transpose()?.flatten();
        let mut start = match (&history.follows, &followed) {
            (None, _) => self.start(&replies)?,
            (Some(_), Some(followed)) => self.inheriting(&followed.state, 0)?,
            (Some(_), None) => self.inheriting(&unseen(self.policy), 0)?,
        };
        let opening = places().next().unwrap_or(history.entries.len());
        let is_headless = !history.entries[..opening].iter().any(|entry| matches!(entry, Entry::User(_)));
        if is_headless && !replies.is_empty() && history.follows.is_none() {
            start.session.gap()?;
        }
        let open = followed.iter().flat_map(|followed| &followed.open);
        let mut calls: HashMap<&str, &Call> = open.map(|(id, call)| (id.as_str(), call)).collect();
        for (index, entry) in history.entries.iter().enumerate() {
            if let Entry::Reply(reply) = entry {
                calls.extend(reply.calls.iter().map(|(id, call)| (id.as_str(), call)));
            }
            match entry {
                _ if index < start.from => {}
                Entry::User(text) | Entry::System(text) if index < opening && history.follows.is_none() => {
                    let own = self.without_summary(text, &mut start)?;
                    if matches!(entry, Entry::User(_)) && !own.trim().is_empty() {
                        start.session.request(&own)?;
                    }
                }
                entry => learn(entry, &calls, index < start.paid, &mut start.session)?,
            }
        }
        Ok(Rebuilt { conversation: start.session.conversation()?, followed, inherits: start.inherits, trail })
    }

    fn start(&self, replies: &[(usize, Names)]) -> Result<Start, Fault> {
        for (index, Names { exact, loose }) in replies.iter().rev() {
            if let Some(cached) = self.proxy.cache.take(&self.key("exact", exact), self.policy) {
                let session = self.session(cached.conversation);
                return Ok(Start { session, from: *index, paid: 0, inherits: cached.inherits });
            }
            match self.recall::<Option<Update>>("exact", exact)? {
                Some(None) => break,
                Some(Some(cautions)) => return self.inheriting(&cautions, index + 1),
                None => {}
            }
            if let Some(cautions) = self.recall("loose", loose)? {
                let mut start = self.inheriting(&cautions, index + 1)?;
                start.session.gap()?;
                return Ok(start);
            }
        }
        Ok(Start { session: self.session(Arc::default()), from: 0, paid: 0, inherits: false })
    }

    pub fn session(&self, conversation: Arc<Conversation>) -> Session<'static> {
        Session::rebuilt(&self.proxy.checkpoint, self.caller, conversation)
    }

    fn inheriting(&self, update: &Update, paid: usize) -> Result<Start, Fault> {
        let mut session = self.session(Arc::default());
        session.inherit(update)?;
        Ok(Start { session, from: 0, paid, inherits: true })
    }

    /// What is left of a message once any summary in it has been read as untrusted text.
    fn without_summary(&self, message: &str, start: &mut Start) -> Result<String, Fault> {
        let mut span = summaries::introduced(message).map(|at| at..message.len());
        for (mark, end) in summaries::marks(message) {
            if let Some(written) = self.recall::<Written>("text", mark)? {
                let found = written.span(message, end);
                span = Some(span.map_or(found.start, |span| span.start.min(found.start))..found.end);
                let cautions = if start.inherits { written.cautions.without_spending() } else { written.cautions };
                start.session.inherit(&cautions)?;
                break;
            }
        }
        let Some(span) = span else { return Ok(message.to_owned()) };
        let summary = message[span.clone()].into();
        start.session.read("a summary of earlier turns", &summary)?;
        start.inherits = true;
        Ok(format!("{}\n{}", &message[..span.start], &message[span.end..]))
    }

    /// Stores a reply, as the application is about to get it. `after` has its calls in it.
    pub fn remember(
        &self,
        before: &Rebuilt,
        reply: &Reply,
        after: &Conversation,
        followed: Option<(&str, Followed)>,
    ) -> Result<(), Fault> {
        let (Names { exact, loose }, cautions) = (before.trail.names(reply), after.cautions());
        let exact = self.key("exact", exact);
        let mut records = vec![(exact.clone(), serde_json::to_string(&before.inherits.then_some(&cautions))?)];
        if !cautions.is_empty() {
            records.push((self.key("loose", loose), serde_json::to_string(&cautions)?));
        }
        if let Some((mark, end)) = summaries::own_mark(&reply.text, &before.trail.last_request) {
            let written = Written { before: end, after: reply.text.len() - end, cautions };
            records.push((self.key("text", mark), serde_json::to_string(&written)?));
        }
        if let Some((id, followed)) = followed {
            records.push((self.key("reply", id), serde_json::to_string(&followed)?));
        }
        self.proxy.checkpoint.keep_all(records, self.proxy.forget_after)?;
        let (policy, conversation) = (self.policy.clone(), before.conversation.clone());
        self.proxy.cache.put(exact, Cached { policy, conversation, inherits: before.inherits });
        Ok(())
    }

    fn recall<T: DeserializeOwned>(&self, kind: &str, name: impl AsRef<[u8]>) -> Result<Option<T>, Fault> {
        let checkpoint = &self.proxy.checkpoint;
        checkpoint
            .recall(&self.key(kind, name))
            .or_else(|fault| if checkpoint.is_observing() { Ok(None) } else { Err(fault) })
    }

    fn key(&self, kind: &str, name: impl AsRef<[u8]>) -> String {
        let digest = Sha256::new().chain_update(Sha256::digest(&self.caller.scope)).chain_update(name).finalize();
        format!("{PREFIX}{kind}:{}", HEXLOWER.encode(&digest[..20]))
    }
}

fn learn(entry: &Entry, calls: &HashMap<&str, &Call>, paid: bool, session: &mut Session) -> Result<(), Fault> {
    match entry {
        Entry::System(_) => Ok(()),
        Entry::User(text) => session.request(text),
        Entry::Reply(reply) => reply.calls.iter().try_for_each(|(_, call)| session.made(call, paid)),
        Entry::Result { id, value } => match calls.get(id.as_str()) {
            Some(call) => session.result(call, value),
            None => session.read("the result of a call that is not shown", value),
        },
        Entry::Foreign { source, value } => session.read(source, value),
        Entry::Gap => session.gap(),
    }
}

/// What turns that are not shown may have exposed the model to.
pub(super) fn unseen(policy: &Policy) -> Update {
    let mut session = Session::alone(policy);
    session.gap().and_then(|()| session.conversation()).map(|conversation| conversation.cautions()).unwrap_or_default()
}

impl Trail {
    /// A model's own text is left out: nothing is learned from it, and applications tidy it.
    fn follow(&mut self, entry: &Entry) {
        match entry {
            Entry::System(text) if summaries::introduced(text).is_some() => self.add(&("summary", text)),
            Entry::System(_) => {}
            Entry::User(text) => {
                self.add(&("user", text));
                (self.last_request, self.last_request_digest) = (text.clone(), digest::of_bytes(text));
            }
            Entry::Reply(reply) => self.add(&("reply", &reply.calls)),
            Entry::Result { id, value } => self.add(&("result", id, value)),
            Entry::Foreign { value, .. } => self.add(&("foreign", value)),
            Entry::Gap => self.add(&"gap"),
        }
    }

    fn add(&mut self, item: &impl Serialize) {
        // Cannot fail: every key is a string and the writer is memory.
        self.all.update(serde_json::to_vec(item).unwrap_or_default());
    }

    fn names(&self, reply: &Reply) -> Names {
        let loose = digest::of_json(&match reply.calls.first() {
            Some(call) => json!(call),
            // Many conversations have a reply such as "Done", and few have it to the same request.
            None => json!([self.last_request_digest, reply.text.split_whitespace().collect::<String>()]),
        });
        Names { exact: HEXLOWER.encode(&self.all.clone().chain_update(&loose).finalize()), loose }
    }
}
