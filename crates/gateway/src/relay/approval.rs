//! Takes a held call to a person: through the client where it can ask, and otherwise by waiting on the store.

use std::time::Duration;

use serde_json::{Value, json};
use wardsmith_checkpoint::{Answer, Approval, Attempt, Permit, Refusal, Span, Width};

use super::{Client, Relay, Session};
use crate::wire::{Object, object};

const ELICITATION_WAIT: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(200);

impl Relay {
    /// Judges an attempt, and if it is held, gives a person the chance to approve it. No answer is a refusal.
    ///
    /// `has_rounds` says that the caller can itself ask a stateless client, by a round trip.
    pub(super) async fn authorize(
        &self,
        client: &Client,
        attempt: &Attempt,
        has_rounds: bool,
    ) -> Result<Permit, Box<Refusal>> {
        let session = &client.session;
        let refusal = match self.guard(session).call(attempt) {
            Err(refusal) if refusal.held.as_ref().is_some_and(Approval::needs_a_name) => refusal,
            Err(refusal) if !(has_rounds && self.asks_by_round_trip(session)) => refusal,
            judged => return judged,
        };
        let Some(held) = &refusal.held else { return Err(refusal) };
        let elicits = self.asking.elicit && session.shows_forms() && !session.is_stateless() && !held.needs_a_name();
        let Some(wait) = self.asking.wait.or(elicits.then_some(ELICITATION_WAIT)) else { return Err(refusal) };
        match tokio::time::timeout(wait, Box::pin(self.await_answer(client, held, elicits))).await {
            Ok(Some(answered)) => answered.and_then(|()| self.guard(session).call(attempt)),
            _ => Err(refusal),
        }
    }

    /// The first answer, from the client or from elsewhere. `None` if the client could not ask.
    async fn await_answer(&self, client: &Client, held: &Approval, elicits: bool) -> Option<Result<(), Box<Refusal>>> {
        let elsewhere = async {
            loop {
                tokio::time::sleep(POLL).await;
                match self.checkpoint.approval(&held.id) {
                    Ok(Some(approval)) if approval.approved_by.is_none() => {}
                    Ok(Some(_)) => return Ok(()),
                    Ok(None) => {
                        let answered =
                            self.checkpoint.answer_to(&held.ticket()).ok().flatten().and_then(|it| it.answered);
                        let is_approved = answered.is_some_and(|answered| answered.answer != Answer::Refuse);
                        return if is_approved { Ok(()) } else { Err(Refusal::declined()) };
                    }
                    Err(fault) => return Err(fault.into()),
                }
            }
        };
        tokio::select! {
            answer = elsewhere => Some(answer),
            reply = client.ask("elicitation/create", form(held, false)), if elicits => {
                Some(self.take_answer(&client.session, &held.ticket(), &reply.ok()?.into()))
            }
        }
    }

    pub(super) fn asks_by_round_trip(&self, session: &Session) -> bool {
        self.asking.elicit && session.is_stateless() && session.shows_forms()
    }

    /// Records what the person made of our form. Anything but a plain acceptance is a refusal.
    pub(super) fn take_answer(&self, session: &Session, ticket: &str, response: &Value) -> Result<(), Box<Refusal>> {
        let is_ticked = |name: &str| response["content"][name] == true;
        let width = if is_ticked("wide") { Width::Wide } else { Width::Exact };
        let answer = match () {
            () if response["action"] != "accept" => Answer::Refuse,
            () if is_ticked("project") => Answer::Lasting(Span::Project, width),
            () if is_ticked("always") || is_ticked("wide") => Answer::Lasting(Span::Conversation, width),
            () => Answer::Once,
        };
        self.checkpoint.answer(ticket, answer, &format!("{}, by elicitation", session.caller.name))?;
        if answer == Answer::Refuse { Err(Refusal::declined()) } else { Ok(()) }
    }
}

/// The parameters of the elicitation that asks for an approval.
pub(super) fn form(held: &Approval, names_mode: bool) -> Object {
    let tick =
        |title: &str, about: String| json!({"type": "boolean", "title": title, "description": about, "default": false});
    let mut properties = Object::new();
    for (width, what) in held.offers() {
        if properties.is_empty() && width == Width::Exact {
            properties.insert("always".into(), tick("Do not ask again in this conversation", format!("Trusts {what}")));
            properties.insert("project".into(), tick("Do not ask again in this project", format!("Trusts {what}")));
        } else {
            properties.insert("wide".into(), tick("Nor about calls like it", format!("Trusts {what}")));
        }
    }
    let message = format!("Wardsmith is holding a call. Accept to allow it once.\n\n{held}");
    let mut form = object(json!({"message": message, "requestedSchema": {"type": "object", "properties": properties}}));
    if names_mode {
        form.insert("mode".into(), "form".into());
    }
    form
}
