//! What a person says of held calls.

use std::time::Duration;

use super::Checkpoint;
use crate::approval::lasting::{self, Kept, Shelf};
use crate::approval::{Answer, Answered, Approval, Approver, CLOSED, Lasting, PREFIX, Reply, Span};
use crate::audit::Entry;
use crate::digest;
use crate::fault::Fault;
use crate::store::{self, Store, Write};

/// An approval waits at least this long to be used, however near its request was to expiring.
const SHORTEST_LIFE: Duration = Duration::from_secs(600);

impl Checkpoint {
    /// The calls that wait for an answer, oldest first.
    pub fn approvals(&self) -> Result<Vec<Approval>, Fault> {
        let mut all: Vec<Approval> = self.all_records(PREFIX)?;
        all.retain(|approval| approval.approved_by.is_none());
        all.sort_by_key(|approval| (approval.opened, approval.expires));
        Ok(all)
    }

    /// The requests that were answered in the last day, oldest first. They no longer have their arguments.
    pub fn answered(&self) -> Result<Vec<Approval>, Fault> {
        let mut all: Vec<Approval> = self.all_records(CLOSED)?;
        all.sort_by_key(|approval| approval.answered.as_ref().map(|answered| answered.at));
        Ok(all)
    }

    /// A request that waits, or is approved and not yet used.
    pub fn approval(&self, id: &str) -> Result<Option<Approval>, Fault> {
        self.recall(&format!("{PREFIX}{id}"))
    }

    /// A request that waits, by its ticket or id.
    pub fn waiting(&self, ticket: &str) -> Result<Option<Approval>, Fault> {
        Ok(self.approval(id_of(ticket))?.filter(|open| open.approved_by.is_none() && is_meant(open, ticket)))
    }

    /// The latest answer to a request, by its ticket or id.
    pub fn answer_to(&self, ticket: &str) -> Result<Option<Approval>, Fault> {
        let closed: Option<Approval> = self.recall(&format!("{CLOSED}{}", id_of(ticket)))?;
        Ok(closed.filter(|closed| is_meant(closed, ticket)))
    }

    /// Changes each time that this process holds a call.
    pub fn held_calls(&self) -> tokio::sync::watch::Receiver<()> {
        self.held.subscribe()
    }

    /// Records the answer of somebody with access to the state. False if it did not count.
    pub fn answer(&self, ticket: &str, answer: Answer, by: &str) -> Result<bool, Fault> {
        Ok(matches!(self.answer_as(ticket, answer, &Approver::local(by))?, Reply::Recorded(_)))
    }

    /// Records a person's answer to a request, named by its ticket or id. It is in the audit log first.
    ///
    /// The first answer stands, except that a call which was approved once can still be approved for good. Where nothing
    /// about a call can be approved for good, such an answer is taken for once.
    pub fn answer_as(&self, ticket: &str, answer: Answer, approver: &Approver) -> Result<Reply, Fault> {
        let mut audited = None;
        let reply = self.try_answer(ticket, answer, approver, &mut audited);
        let reason = match &reply {
            Ok(Reply::Recorded(_)) => return reply,
            Ok(_) => "that answer came too late, and does not count",
            Err(_) => "that answer could not be saved",
        };
        if let Some(audited) = audited {
            self.audit(Entry { decision: None, reason: Some(reason.into()), time: Entry::new("").time, ..audited })?;
        }
        reply
    }

    /// `audited` is given the line that was written for the answer, whether or not it then counts.
    fn try_answer(
        &self,
        ticket: &str,
        answer: Answer,
        approver: &Approver,
        audited: &mut Option<Entry>,
    ) -> Result<Reply, Fault> {
        let key = format!("{PREFIX}{}", id_of(ticket));
        Ok(loop {
            let stored = self.using_store(|store| Ok(store.get(&key)?))?;
            let open: Option<Approval> = stored.as_deref().map(serde_json::from_str).transpose()?;
            let has_changed = open.as_ref().is_some_and(|open| !is_meant(open, ticket));
            let open = open.filter(|_| !has_changed);
            let waits = open.as_ref().is_some_and(|open| open.approved_by.is_none());
            let Some(asked) = open.map_or_else(|| self.answer_to(ticket), |open| Ok(Some(open)))? else {
                break if has_changed { Reply::Changed } else { Reply::Gone };
            };
            if !approver.may_see(&asked.grounds.approvers, &asked.caller) {
                break Reply::Gone;
            }
            let answer = match answer {
                Answer::Lasting(_, width) if asked.offer(width).is_none() => Answer::Once,
                answer => answer,
            };
            match asked.answered.clone() {
                _ if waits => {}
                Some(first) if first.answer == Answer::Once && matches!(answer, Answer::Lasting(..)) => {}
                first => break first.map_or(Reply::Gone, Reply::TooLate),
            }
            if let Some(why) = asked.objection_to(approver).filter(|_| answer != Answer::Refuse) {
                let reason = Some(format!("turned away: {why}"));
                self.write_audit(&Entry { decision: None, reason, ..entry(&asked, answer, approver) })?;
                break Reply::Forbidden(why);
            }
            if audited.is_none() {
                self.write_audit(audited.insert(entry(&asked, answer, approver)))?;
            }
            let answered = Answered { answer, by: approver.by.clone(), at: store::now(), has_run: false };
            let settled = Approval { answered: Some(answered.clone()), ..asked };
            let stored = stored.filter(|_| !has_changed);
            if self.using_store(|store| Ok(store.commit(None, &settle(store, settled, stored, approver)?)?))? {
                break Reply::Recorded(answered);
            }
        })
    }

    /// A sentence that tells a person how not to be asked about such a call again, if there is a way.
    pub fn how_to_stop_asking(&self, held: &Approval) -> Option<String> {
        let command = format!("wardsmith approvals approve {:.8} --for project{}", held.id, self.flags);
        held.offers().next().map(|_| format!(" Not to be asked again, run `{command}` in your own terminal."))
    }

    /// The approvals that last, oldest first.
    pub fn lasting(&self) -> Result<Vec<Lasting>, Fault> {
        let mut all: Vec<Lasting> =
            self.all_records::<Kept>(lasting::PREFIX)?.into_iter().flat_map(|it| it.all).collect();
        all.sort_by_key(|approval| approval.at);
        Ok(all)
    }

    /// Takes a lasting approval back, in every gateway that shares the store. False if it had gone already.
    pub fn withdraw(&self, approval: &Lasting, by: &str) -> Result<bool, Fault> {
        let is_done = self.using_store(|store| {
            loop {
                let mut shelf = Shelf::of(store, approval)?;
                let Some(at) = shelf.kept.all.iter().position(|given| given.id == approval.id) else {
                    return Ok(false);
                };
                shelf.kept.all.remove(at);
                if store.commit(None, shelf.write()?.as_slice())? {
                    return Ok(true);
                }
            }
        })?;
        // To take back must not wait on the log.
        if is_done {
            self.write_audit(&Entry {
                caller: Some(approval.caller.clone()),
                scope: Some(approval.scope.clone()),
                approval: Some(approval.id.clone()),
                by: Some(by.into()),
                ..Entry::new("withdrawal")
            })?;
        }
        Ok(is_done)
    }

    pub(super) fn all_records<T: serde::de::DeserializeOwned>(&self, prefix: &str) -> Result<Vec<T>, Fault> {
        self.using_store(|store| {
            store.backend().records(prefix)?.iter().map(|text| Ok(serde_json::from_str(text)?)).collect()
        })
    }
}

/// Drops what was approved for a conversation.
pub(super) fn forget(store: &Store, scope: &str) -> Result<(), Fault> {
    loop {
        let mut shelf = Shelf::open(store, Span::Conversation, scope, "", None)?;
        shelf.kept.all.clear();
        if store.commit(None, shelf.write()?.as_slice())? {
            return Ok(());
        }
    }
}

/// The writes that carry out the answer in `asked`. `stored` is its open record, as it was read.
fn settle(store: &Store, asked: Approval, stored: Option<String>, approver: &Approver) -> Result<Vec<Write>, Fault> {
    let (key, mut writes) = (format!("{PREFIX}{}", asked.id), vec![asked.closed()?]);
    let Some(Answered { answer, at, .. }) = asked.answered else { return Ok(writes) };
    if answer == Answer::Once {
        let expires = asked.expires.max(store::later(at, SHORTEST_LIFE));
        let approved = Approval { approved_by: Some(approver.by.clone()), expires, ..asked };
        writes.push(Write::swap(key, stored, serde_json::to_string(&approved)?, expires));
        return Ok(writes);
    }
    writes.extend(stored.map(|stored| Write::remove(key, stored)));
    if let Answer::Lasting(span, width) = answer {
        let given = Lasting {
            id: digest::random()[..12].to_owned(),
            span,
            approved: asked.offer(width).cloned().unwrap_or_default(),
            caller: asked.caller,
            scope: asked.scope,
            project: asked.grounds.project,
            approvers: asked.grounds.approvers,
            approver: approver.clone(),
            at,
        };
        let mut shelf = Shelf::of(store, &given)?;
        shelf.kept.life = if span == Span::Project { Duration::MAX } else { asked.grounds.idle_life };
        shelf.kept.all.push(given);
        writes.extend(shelf.write()?);
    }
    Ok(writes)
}

pub(super) fn entry(asked: &Approval, answer: Answer, approver: &Approver) -> Entry {
    Entry {
        caller: Some(asked.caller.clone()),
        scope: Some(asked.scope.clone()),
        server: asked.server.clone(),
        tool: Some(asked.call.tool.clone()),
        decision: Some(if answer == Answer::Refuse { "deny" } else { "allow" }.into()),
        rule: Some(asked.rule.clone()),
        reason: Some(answer.to_string()),
        arguments_sha256: Some(&asked.call.arguments).filter(|all| !all.is_null()).map(digest::of_json),
        approval: Some(asked.id.clone()),
        by: Some(approver.by.clone()),
        subject: approver.identity.as_ref().map(|person| person.subject.clone()),
        ..Entry::new("approval")
    }
}

fn id_of(ticket: &str) -> &str {
    ticket.split_once('.').map_or(ticket, |(id, _)| id)
}

fn is_meant(approval: &Approval, ticket: &str) -> bool {
    approval.id == ticket || approval.ticket() == ticket
}
