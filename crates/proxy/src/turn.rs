//! One turn of the model's: its calls are put to the checkpoint here, and what the application gets is noted.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};
use wardsmith_checkpoint::{Attempt, Caller, Carried, Refusal, Session};
use wardsmith_policy::Policy;
use wardsmith_policy::reply::ReplyCheck;
use wardsmith_warrant::Presented;

use crate::history::Reply;
use crate::members::set;
use crate::patience::Patience;
use crate::proposed::Proposed;
use crate::rejection::Rejection;

/// What a turn's calls are judged by.
pub(super) struct Bench {
    pub caller: Caller,
    pub policy: Arc<Policy>,
    pub session: Session<'static>,
    pub warrant: Option<Presented>,
    /// What the model must not repeat.
    pub reply_check: Option<Arc<ReplyCheck>>,
    pub patience: Option<Patience>,
    /// The tools that were offered with a definition other than the pinned one.
    pub unpinned: HashSet<String>,
    pub has_provider_tools: bool,
    /// The application will parse the reply's text as JSON, so a notice cannot be part of it.
    pub wants_json: bool,
}

pub(super) struct Turn {
    pub bench: Bench,
    /// The text and calls that the application gets, but for the notice.
    pub shown: Reply,
    /// The latest reply as the provider sent it, in its format's own items, for sending back with the refusals.
    pub said: Vec<Value>,
    /// The ids of the latest reply's refused calls, and why.
    pub refused: Vec<(String, Box<Refusal>)>,
    /// The names that the application and the provider know the reply by.
    pub ids: Option<(String, String)>,
    /// Refusals that only the model was told of, and the tokens that those replies cost.
    earlier: Vec<Value>,
    earlier_usage: Value,
    usage: Value,
}

impl Turn {
    pub(crate) fn new(bench: Bench) -> Self {
        let (shown, said, refused, ids, earlier, earlier_usage, usage) = Default::default();
        Self { bench, shown, said, refused, ids, earlier, earlier_usage, usage }
    }

    /// The call's JSON, if the application may have it. It has then been paid for and audited.
    pub(crate) fn judge(&mut self, proposed: Proposed) -> Option<Value> {
        let (bench, id, call) = (&mut self.bench, proposed.id().to_owned(), proposed.call());
        let mut attempt = Attempt::tool(call.clone());
        attempt.definition_changed = bench.unpinned.contains(&call.tool);
        attempt.warrant =
            bench.warrant.clone().map(|chain| Carried { presented: Ok(chain), signed_name: call.tool.clone() });
        attempt.reply_check = bench.reply_check.clone();
        // The warrant and the policy may each ask in turn.
        let judged = loop {
            match (bench.session.call(&attempt), &mut bench.patience) {
                (Err(refusal), Some(patience)) => match patience.wait(refusal) {
                    Ok(()) => {}
                    Err(refusal) => break Err(refusal),
                },
                (judged, _) => break judged,
            }
        };
        match judged {
            Ok(permit) => {
                self.shown.calls.push((id, permit.call().clone()));
                proposed.release(permit)
            }
            Err(refusal) => {
                self.refused.push((id, refusal));
                None
            }
        }
    }

    /// Puts words of the model's to the check on replies. If it refuses them, the application gets no more of the reply.
    pub(crate) fn judge_words(&mut self, words: &str) -> Result<(), Rejection> {
        let mut attempt = Attempt::reply(words);
        attempt.reply_check = self.bench.reply_check.clone();
        self.bench.session.call(&attempt).map(drop).map_err(|refusal| {
            let refusals = json!({"outcome": "refused", "refused": [refusal.to_json()]});
            Rejection::refused("reply-refused", &format!("the reply is withheld: {}", refusal.reason), refusals)
        })
    }

    /// Why calls are missing, for the reply's text. It names neither tool nor argument: both are the model's words.
    pub(crate) fn notice(&self) -> Option<String> {
        notice(&self.refused)
    }

    /// Adds to a reply, or to one of its events, every refusal of this turn as data.
    pub(crate) fn annotate(&self, reply: &mut Value) {
        self.refusals().into_iter().for_each(|refusals| set(reply, "wardsmith", refusals));
    }

    /// The outcome and the refusals of a turn that had any.
    pub(crate) fn refusals(&self) -> Option<Value> {
        let refused = self.refused.iter().map(|(_, refusal)| refusal.to_json());
        let refused: Vec<Value> = self.earlier.iter().cloned().chain(refused).collect();
        let outcome = match self.is_stopped() {
            true if refused.iter().any(|refusal| refusal["decision"] == "ask") => "held",
            true => "refused",
            false => "partial",
        };
        self.is_altered().then(|| json!({"outcome": outcome, "refused": refused}))
    }

    /// Calls were refused, in this try or an earlier one, and the application gets none.
    pub(crate) fn is_stopped(&self) -> bool {
        self.shown.calls.is_empty() && self.is_altered()
    }

    /// Notes the tokens that a reply or event reports, and adds those of the replies that the application never got.
    pub(crate) fn count(&mut self, holder: &mut Value) {
        let key = if holder.get("usageMetadata").is_some() { "usageMetadata" } else { "usage" };
        if let Some(usage) = holder.get_mut(key).filter(|usage| usage.is_object()) {
            add(usage, &self.earlier_usage);
            let counts = usage.as_object().into_iter().flatten().filter(|(_, count)| !count.is_null());
            counts.for_each(|(key, count)| self.usage[key] = count.clone());
        }
    }

    /// The model made calls, and the application would get none of them.
    pub(crate) fn is_stuck(&self) -> bool {
        self.shown.calls.is_empty() && !self.refused.is_empty()
    }

    /// Whether the application gets something other than what the provider sent.
    pub(crate) fn is_altered(&self) -> bool {
        !self.refused.is_empty() || !self.earlier.is_empty()
    }

    /// Makes ready for the model's next try.
    pub(crate) fn again(&mut self) {
        self.earlier.extend(self.refused.drain(..).map(|(_, refusal)| refusal.to_json()));
        self.earlier_usage = self.usage.clone();
        self.said.clear();
    }
}

pub(super) fn notice(refused: &[(String, Box<Refusal>)]) -> Option<String> {
    let mut lines: Vec<String> = refused.iter().map(|(_, refusal)| refusal.to_string()).collect();
    lines.dedup();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn add(sum: &mut Value, more: &Value) {
    match (&mut *sum, more.as_u64()) {
        (Value::Object(counts), _) => counts.iter_mut().for_each(|(key, count)| add(count, &more[key])),
        (count, Some(more)) => *count = count.as_u64().unwrap_or(0).saturating_add(more).into(),
        _ => {}
    }
}
