//! Tells the chats of one scope apart, where trusted code says which a call belongs to.
//!
//! | A call | Is judged on | And what it reads counts in |
//! |---|---|---|
//! | of a known chat | that chat, and all that was read in no known chat | that chat, and the whole scope |
//! | of no known chat | the whole scope | the whole scope, and every chat |
//!
//! Budgets per minute, hour or day are the whole scope's, so that a new chat does not renew them.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use wardsmith_core::marks;
use wardsmith_intent::read_request;
use wardsmith_policy::draft::PromptTrust;
use wardsmith_policy::{Context, Mandate, Update};

use crate::attempt::{Attempt, Caller, FACTS, Permit, Route};
use crate::checkpoint::Checkpoint;
use crate::fault::Fault;
use crate::refusal::Refusal;
use crate::session::Session;
use crate::{digest, store};

/// A host may ask its user about a call between its hook and its server.
const CLAIM_LIFE: Duration = Duration::from_secs(3600);

/// The way through the checkpoint for one request, in its chat if that is known.
pub struct Chat<'a> {
    checkpoint: &'a Arc<Checkpoint>,
    whole: &'a Caller,
    own: Option<Caller>,
    /// What was read in no known chat. A hook sees all that its chat reads, and has no need of it.
    loose: Option<Caller>,
}

impl<'a> Chat<'a> {
    /// `is_sole_witness` says that nobody else tells a chat what it has read.
    pub fn new(checkpoint: &'a Arc<Checkpoint>, whole: &'a Caller, id: Option<&str>, is_sole_witness: bool) -> Self {
        // Observing judges nothing, and records each result once, in one episode.
        let (id, is_sole_witness) = if checkpoint.is_observing() { (None, false) } else { (id, is_sole_witness) };
        let own = id.map(|id| whole.clone().apart(&format!("chat-{}", &digest::of_bytes(id)[..24])));
        Self { checkpoint, whole, own, loose: is_sole_witness.then(|| whole.clone().apart("chats")) }
    }

    /// Says that the next call with these arguments belongs to a chat.
    pub fn claim(checkpoint: &Checkpoint, scope: &str, tool: &str, arguments: &Value, id: &str) -> Result<(), Fault> {
        checkpoint.keep(claim_key(scope, tool, arguments), &id, CLAIM_LIFE)
    }

    /// The chat that has claimed a call.
    pub fn claimant(checkpoint: &Checkpoint, scope: &str, tool: &str, arguments: &Value) -> Option<String> {
        checkpoint.recall(&claim_key(scope, tool, arguments)).ok()?
    }

    /// The caller that its calls are judged as.
    pub fn caller(&self) -> &Caller {
        self.own.as_ref().unwrap_or(self.whole)
    }

    /// Every caller for whom what it reads counts.
    pub fn readers(&self) -> impl Iterator<Item = &Caller> {
        [self.whole].into_iter().chain(self.own.as_ref().or(self.loose.as_ref()))
    }

    /// The conversation that gains what the user says.
    pub fn session(&self) -> Session<'static> {
        Session::stored(self.checkpoint, self.caller())
    }

    /// Takes in something that the model reads.
    pub fn tell(&self, lesson: impl Fn(&mut Session<'static>) -> Result<(), Fault>) -> Result<(), Fault> {
        self.readers().try_for_each(|reader| lesson(&mut Session::stored(self.checkpoint, reader)))
    }

    /// Takes in what the chat has read elsewhere.
    pub fn inherit(&self, exposure: &Update) -> Result<(), Fault> {
        self.session().learn(|_, known| known.news_in(exposure.clone()))?;
        let mut whole = Session::stored(self.checkpoint, self.whole);
        whole.learn(|_, known| known.news_in(exposure.clone().without_mandate()))
    }

    /// Takes in a turn of the user's that comes again with every call. It counts once.
    pub fn standing_request(&self, text: &str) -> Result<(), Fault> {
        let (own, marked) = marks::split(text);
        self.session().learn(|policy, known| match policy.draft().prompt {
            _ if known.has_heard(text) => Update::default(),
            PromptTrust::Trusted => policy.grant(&read_request(&own, policy, known.has_mandate()), &FACTS).marked(text),
            PromptTrust::Untrusted => policy.observe_text("the request", &json!(own), known, &FACTS).marked(text),
        })?;
        marked.iter().try_for_each(|passage| self.tell(|session| session.read(&passage.source, &passage.text.into())))
    }

    /// The same for a mandate.
    pub fn standing_mandate(&self, mandate: &Mandate) -> Result<(), Fault> {
        let text = json!(mandate).to_string();
        self.session().learn(|policy, known| match known.has_heard(&text) {
            true => Update::default(),
            false => policy.grant(mandate, &FACTS).marked(&text),
        })
    }

    /// As [`Session::call`].
    pub fn call(&self, attempt: &Attempt) -> Result<Permit, Box<Refusal>> {
        let is_new_call = attempt.route == Route::Tool && attempt.resumed.is_none();
        let mut session = self.session();
        if let Some(loose) = self.loose.as_ref().filter(|_| self.own.is_some()) {
            let read = self.checkpoint.conversation(&loose.scope)?.cautions().without_spending();
            session.learn(|_, known| known.news_in(read.clone()))?;
        }
        let reserved = if is_new_call && self.own.is_some() { self.reserve(attempt, &mut session)? } else { None };
        let judged = session.call(attempt);
        match (&judged, reserved) {
            (Ok(permit), _) if is_new_call => {
                let mut others = self.readers().filter(|reader| reader.scope != self.caller().scope);
                others.try_for_each(|other| Session::stored(self.checkpoint, other).made(permit.call(), None, true))?;
            }
            (Err(_), Some(spending)) => self.checkpoint.learn(self.whole, |_, whole| whole.refund(&spending))?,
            _ => {}
        }
        judged
    }

    /// Spends from the whole scope's budgets first, and has the chat judge the call on what was spent before it.
    fn reserve(&self, attempt: &Attempt, session: &mut Session) -> Result<Option<Update>, Fault> {
        let context = Context { now: u64::try_from(store::now() / 1000).unwrap_or_default(), ..attempt.facts() };
        let policy = self.whole.policy.current();
        let spending = policy.admit(&attempt.call, &Default::default(), &context).take_timed_spending();
        if spending.is_empty() {
            return Ok(None);
        }
        // A lesson is tried again if the store has moved on, and the last try is the one that counts.
        let before = std::cell::RefCell::new(Update::default());
        self.checkpoint.learn(self.whole, |_, whole| {
            before.replace(whole.counters(&spending));
            spending.clone()
        })?;
        session.learn(|_, own| own.shortfall(&before.borrow()))?;
        Ok(Some(spending))
    }
}

fn claim_key(scope: &str, tool: &str, arguments: &Value) -> String {
    let arguments = if arguments.is_null() { &json!({}) } else { arguments };
    format!("chat:{}", digest::of_json(&json!([scope, tool, arguments])))
}
