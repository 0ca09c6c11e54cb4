//! From a history to the conversation that it stands for.
//!
//! | The history | What counts besides what it shows |
//! |---|---|
//! | is whole, or looks so and has no reply that we know | nothing |
//! | has a reply, summary or handle that we know, and has lost something | what the model had read by then |
//! | is plainly shortened, and has nothing that we know | what this caller's recent conversations have read |
//! | names turns that the provider holds, and we have no record of them | the same, and the state counts as lost |

use std::ops::Range;
use std::sync::Arc;

use serde_json::{Value, json};
use wardsmith_checkpoint::{Fault, Session, digest};
use wardsmith_core::marks;
use wardsmith_policy::{Conversation, Policy, Update};

use super::cache::{Cache, Cached};
use super::names::{self, Names, Trail};
use super::records::{Followed, Records};
use super::summaries::{self, Written};
use crate::authorship::{Author, attached_files};
use crate::history::{Answered, Entry, History};

/// How many of a history's replies, and of its references to stored items, are looked up, from its end.
const MAX_LOOKUPS: usize = 8;
/// How many lines of one request are looked up, in search of a summary.
const MAX_LINES: usize = 2048;
const ADDED: &str = "text that was added to the user's message";

/// A conversation as it stood when the model was asked.
pub(crate) struct Rebuilt {
    pub conversation: Arc<Conversation>,
    /// The reply that the request follows, where the provider holds the history.
    pub followed: Option<Followed>,
    /// The digests of the mandates that the application has given it.
    pub mandates: Vec<String>,
    /// It knows more than its history shows.
    pub(super) inherits: bool,
    pub(super) trail: Trail,
    /// The digest of what it last added to the caller's recent exposure.
    pub(super) noted: Option<String>,
}

pub(super) struct Rebuilder<'a> {
    records: &'a Records<'a>,
    session: Session<'static>,
    /// The entries before this one are in the conversation already.
    from: usize,
    /// The calls before this entry have been paid for.
    paid: usize,
    inherits: bool,
    noted: Option<String>,
    mandates: Vec<String>,
    /// The entries before this one came before a reply whose record was found, and which covers them.
    covered: usize,
    /// Something shows that turns are missing, and no record has said what they held.
    is_unexplained: bool,
    lines_left: usize,
}

impl<'a> Rebuilder<'a> {
    pub(super) fn new(records: &'a Records<'a>) -> Self {
        let session = Session::rebuilt(records.checkpoint, records.caller, Arc::default());
        let (from, paid, inherits, noted, mandates, covered, is_unexplained) = Default::default();
        Self { records, session, from, paid, inherits, noted, mandates, covered, is_unexplained, lines_left: MAX_LINES }
    }

    pub(super) fn run(mut self, history: &History, cache: &Cache, policy: &Arc<Policy>) -> Result<Rebuilt, Fault> {
        let entries = &history.entries;
        let places = |is_wanted: fn(&Entry) -> bool| (0..entries.len()).filter(move |at| is_wanted(&entries[*at]));
        let replies = || places(|entry| matches!(entry, Entry::Reply(_)));
        let named_from = replies().nth_back(MAX_LOOKUPS - 1).unwrap_or(0);
        let (mut trail, mut named) = (Trail::before(history), Vec::new());
        for (index, entry) in entries.iter().enumerate() {
            if let (Entry::Reply(reply), true) = (entry, index >= named_from) {
                named.push((index, trail.names(reply)));
            }
            trail.follow(entry);
        }
        let opening = replies().next().unwrap_or(entries.len());
        let is_asked = entries[..opening].iter().any(|entry| matches!(entry, Entry::User(_)));
        let is_headless = !is_asked && !named.is_empty() && history.follows.is_none();

        let followed = history.follows.as_ref().map(|id| self.records.get::<Followed>("reply", id));
        let followed = followed.transpose()?.flatten();
        let given = history.mandate.as_ref().map(|mandate| digest::of_json(&json!(mandate)));
        match (&history.follows, &followed) {
            (None, _) => {
                // What a conversation made of its results under another mandate is of no use.
                let cached = |key: &str| cache.take(key, policy).filter(|cached| cached.mandates == given.as_slice());
                self.resume(&named, is_headless, cached)?;
                self.take_joined_turns(&named)?;
            }
            (Some(_), Some(followed)) => {
                self.mandates.clone_from(&followed.mandates);
                self.inherit(&followed.state)?;
            }
            (Some(_), None) => self.lose()?,
        }
        if let Some((mandate, digest)) =
            history.mandate.as_ref().zip(given).filter(|(_, new)| !self.mandates.contains(new))
        {
            self.session.mandate(mandate)?;
            self.mandates.push(digest);
        }
        for agent in &history.after {
            match self.records.read_by(agent)? {
                Some(exposure) => self.session.inherit(&exposure)?,
                None => self.lose()?,
            }
        }
        let latest_reply = replies().next_back().unwrap_or(0);
        let mut paired = history.pair(followed.as_ref().map_or(&[], |followed| &followed.open));
        let references = places(|entry| matches!(entry, Entry::Reference(_)));
        let references_from = references.rev().nth(MAX_LOOKUPS - 1).unwrap_or(0);
        for (index, entry) in entries.iter().enumerate().skip(self.from) {
            match entry {
                Entry::Reference(_) if index < references_from => self.session.gap()?,
                Entry::Result { id, value, .. } => {
                    let answered = paired.remove(&index);
                    // An older result may be of an earlier try at the same call.
                    if let (Some(Answered::Call(_, call)), true) = (&answered, index >= latest_reply) {
                        self.records.checkpoint.note_outcome(self.records.caller, call, value)?;
                    }
                    self.result(index, id, value, answered)?;
                }
                Entry::User(text) => {
                    let is_opening = index < opening && history.follows.is_none();
                    self.request(index, text, is_opening, answered_reply(&entries[..index]))?;
                }
                entry => self.learn(index, entry, index < opening && history.follows.is_none())?,
            }
        }
        drop(paired);
        if is_headless {
            // A summary or a handle that was found stands for the turns before the first reply.
            self.is_unexplained |= self.covered == 0 && !self.inherits;
            self.session.gap()?;
        }
        if self.is_unexplained {
            self.inherit(&self.records.recent()?)?;
        }
        if let Some(mandate) = history.mandate.as_ref().filter(|mandate| !mandate.forbidden.is_empty()) {
            // A turn of the user's can lift an earlier turn's ban, but not the application's.
            let mut banning = Session::alone(policy);
            banning.mandate(mandate)?;
            self.session.inherit(&banning.conversation()?.cautions())?;
        }
        self.inherits |= !history.after.is_empty();
        let Self { session, inherits, noted, mandates, .. } = self;
        Ok(Rebuilt { conversation: session.conversation()?, followed, mandates, inherits, trail, noted })
    }

    /// Starts from the latest reply that is known.
    fn resume(
        &mut self,
        replies: &[(usize, Names)],
        is_headless: bool,
        cached: impl Fn(&str) -> Option<Cached>,
    ) -> Result<(), Fault> {
        let records = self.records;
        for (index, Names { exact, loose, remnants, faint, .. }) in replies.iter().rev() {
            self.covered = index + 1;
            if let Some(cached) = cached(&records.key("exact", exact)) {
                self.session = Session::rebuilt(records.checkpoint, records.caller, cached.conversation);
                (self.from, self.inherits, self.noted) = (*index, cached.inherits, Some(cached.noted));
                self.mandates = cached.mandates;
                return Ok(());
            }
            let mut found = match records.get::<Option<Update>>("exact", exact)? {
                Some(None) => return Ok(()),
                Some(Some(cautions)) => {
                    self.paid = index + 1;
                    return self.inherit(&cautions);
                }
                None => records.get("loose", loose)?,
            };
            for name in remnants.iter().chain(faint.iter().filter(|_| is_headless)) {
                found = if found.is_some() { found } else { records.aliased(name)? };
            }
            if let Some(cautions) = found {
                self.paid = index + 1;
                self.inherit(&cautions)?;
                return self.session.gap();
            }
        }
        self.covered = 0;
        Ok(())
    }

    /// Takes in the later turns that may hide in the latest known reply, or in one after it.
    fn take_joined_turns(&mut self, replies: &[(usize, Names)]) -> Result<(), Fault> {
        let covered = self.covered;
        for (_, Names { last_text, last_call, .. }) in replies.iter().filter(|(index, _)| index + 1 >= covered) {
            let by_text = last_text.as_ref().map(|name| self.records.aliased(name)).transpose()?;
            let by_call = last_call.as_ref().map(|name| self.records.get("loose", name)).transpose()?;
            for exposure in [by_text, by_call].into_iter().flatten().flatten() {
                self.inherit(&exposure.without_spending())?;
            }
        }
        Ok(())
    }

    fn learn(&mut self, index: usize, entry: &Entry, is_opening: bool) -> Result<(), Fault> {
        match entry {
            Entry::System(text) => self.without_summary(index, text, is_opening).map(drop),
            Entry::Added(author, text) => self.added(index, *author, text, is_opening),
            Entry::Reply(reply) => {
                // A summary may stand as a turn of the model's own.
                if index >= self.covered && summaries::introduced(&reply.text) == Some(0) {
                    self.without_summary(index, &reply.text, true)?;
                } else if index >= self.covered {
                    self.search(&reply.text)?;
                }
                reply.calls.iter().try_for_each(|(_, call)| self.session.made(call, None, index < self.paid))
            }
            Entry::Foreign { source, value } => self.session.read(source, value),
            Entry::Handle(name) | Entry::Reference(name) => {
                match self.records.aliased(name)? {
                    Some(cautions) => self.inherit(&cautions)?,
                    None if index < self.covered => {}
                    None => self.lose()?,
                }
                self.session.gap()
            }
            Entry::Gap | Entry::Result { .. } | Entry::User(_) => self.session.gap(),
        }
    }

    fn request(&mut self, index: usize, text: &str, is_opening: bool, reply: &str) -> Result<(), Fault> {
        if self.is_a_models(text, is_opening)? {
            return self.session.read("a message that a model wrote", &text.into());
        }
        let (mut own, marked) = marks::split(text);
        // An application may put the words of several agents in one message.
        for _ in 0..MAX_LOOKUPS {
            let rest = self.without_summary(index, &own, is_opening)?;
            if std::mem::replace(&mut own, rest) == own {
                break;
            }
        }
        if !own.trim().is_empty() || !marked.is_empty() {
            self.session.answer(|session| session.proposal(reply), &own)?;
        }
        for passage in &marked {
            if self.lines_left > 0 && !self.is_a_models(passage.text, true)? {
                self.search(passage.text)?;
            }
            self.lines_left = self.lines_left.saturating_sub(1);
            self.session.read(&passage.source, &passage.text.into())?;
        }
        Ok(())
    }

    /// Whether all of a text is what a model gave a tool or, if `or_reply`, said. What that model had read is taken in.
    fn is_a_models(&mut self, text: &str, or_reply: bool) -> Result<bool, Fault> {
        for name in names::of_task(text).into_iter().chain(names::of_reply(text).filter(|_| or_reply)) {
            if let Some(cautions) = self.records.aliased(&name)? {
                return self.inherit(&cautions).map(|()| true);
            }
        }
        Ok(false)
    }

    fn added(&mut self, index: usize, author: Author, text: &str, is_opening: bool) -> Result<(), Fault> {
        let is_summary = author == Author::Summariser || summaries::introduced(text) == Some(0);
        let is_known = (is_summary || (is_opening && author == Author::Other)) && self.search(text)?;
        if is_summary && !is_known {
            self.miss(index)?;
        }
        for file in attached_files(text) {
            // Only whether it holds secrets is wanted here: a resource would also count as outside text.
            let mut trial = Session::rebuilt(self.records.checkpoint, self.records.caller, Arc::default());
            trial.read_resource(file, &Value::Null)?;
            let taint = trial.conversation()?.taint();
            if taint.secret || !taint.classes.is_empty() {
                self.session.read_resource(file, &Value::Null)?;
            }
        }
        match author {
            Author::Project if !is_summary => self.session.read_local(ADDED, &text.into()),
            _ => self.session.read(ADDED, &text.into()),
        }
    }

    fn result(&mut self, index: usize, id: &str, value: &Value, answered: Option<Answered>) -> Result<(), Fault> {
        match answered {
            Some(Answered::Call(_, call)) => return self.session.result(call, value),
            Some(Answered::AnyOf(calls)) => {
                calls.iter().try_for_each(|call| self.session.result(call, &Value::Null))?;
            }
            Some(Answered::NotShown) | None => {
                self.records.get("call", id)?.iter().try_for_each(|brought| self.inherit(brought))?;
                match self.records.aliased(&names::of_call(id))? {
                    Some(cautions) => self.inherit(&cautions)?,
                    None => self.miss(index)?,
                }
            }
        }
        self.session.read("the result of a call that is not shown", value)
    }

    /// What is left of a message once any summary in it has been read as untrusted text.
    ///
    /// Later in a conversation, a user may well quote the model, so only what calls itself a summary is taken for one.
    fn without_summary(&mut self, index: usize, message: &str, is_opening: bool) -> Result<String, Fault> {
        let introduced = summaries::introduced(message);
        let known = if is_opening || introduced.is_some() { self.written_by_a_model(message)? } else { None };
        let span = match (introduced, known) {
            (None, None) => return Ok(message.to_owned()),
            (Some(start), None) => self.miss(index).map(|()| start..message.len())?,
            (start, Some(found)) => start.map_or(found.start, |start| start.min(found.start))..found.end,
        };
        self.session.read("a summary of earlier turns", &message[span.clone()].into())?;
        Ok(format!("{}\n{}", &message[..span.start], &message[span.end..]))
    }

    /// Whether a model wrote some of a text that lends no authority anyway. Such searches have a budget.
    fn search(&mut self, text: &str) -> Result<bool, Fault> {
        let has_room = self.lines_left > 0;
        self.lines_left = self.lines_left.saturating_sub(summaries::marks(text).count());
        Ok(has_room && self.written_by_a_model(text)?.is_some())
    }

    /// Where a message has text that a model wrote through this proxy. What that model had read is taken in.
    fn written_by_a_model(&mut self, message: &str) -> Result<Option<Range<usize>>, Fault> {
        for (mark, end) in summaries::marks(message) {
            if let Some(written) = self.records.get::<Written>("text", mark)? {
                self.inherit(&written.cautions)?;
                return Ok(Some(written.span(message, end)));
            }
        }
        Ok(None)
    }

    /// Budgets are taken from the first record alone, since each has counted all that went before it.
    fn inherit(&mut self, exposure: &Update) -> Result<(), Fault> {
        match std::mem::replace(&mut self.inherits, true) {
            true => self.session.inherit(&exposure.clone().without_spending()),
            false => self.session.inherit(exposure),
        }
    }

    /// Notes that turns are missing before an entry.
    fn miss(&mut self, index: usize) -> Result<(), Fault> {
        self.is_unexplained |= index >= self.covered;
        self.session.gap()
    }

    fn lose(&mut self) -> Result<(), Fault> {
        (self.is_unexplained, self.inherits) = (true, true);
        self.session.lost()
    }
}

/// The text of the reply that a turn of the user's comes straight after.
fn answered_reply(before: &[Entry]) -> &str {
    match before.iter().rfind(|entry| !matches!(entry, Entry::Added(..) | Entry::System(_))) {
        Some(Entry::Reply(reply)) if reply.calls.is_empty() => &reply.text,
        _ => "",
    }
}
