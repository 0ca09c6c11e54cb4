//! What was lately stopped, why, and how a person could allow it.

use std::collections::HashMap;
use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use wardsmith_checkpoint::audit::Entry;

use crate::terminal::one_line;

/// Past this many kinds of stop, or of answers, the older half is dropped.
const MAX_KEPT: usize = 4096;

/// A tool, a rule and a reason.
type Kind = [Option<String>; 3];

#[derive(Default)]
pub(super) struct Stopped {
    /// How often, and the latest.
    kinds: HashMap<Kind, (Timestamp, (u64, Entry))>,
    /// By request.
    answers: HashMap<String, (Timestamp, Entry)>,
}

/// Calls to one tool that were stopped for one reason.
#[derive(Serialize)]
pub(super) struct Stop<'a> {
    #[serde(flatten)]
    latest: &'a Entry,
    count: u64,
    /// What became of the latest, if a person answered it.
    outcome: Option<String>,
    how_to_allow: Option<String>,
}

impl Stopped {
    pub(super) fn add(&mut self, time: Timestamp, entry: &Entry) {
        match (entry.event.as_str(), entry.decision.as_deref(), &entry.approval) {
            ("approval", Some(_), Some(id)) if self.answers.get(id).is_none_or(|(known, _)| *known <= time) => {
                self.answers.insert(id.clone(), (time, entry.clone()));
                trim(&mut self.answers);
            }
            // It takes back the line before it.
            ("approval", None, Some(id)) if self.answers.get(id).is_some_and(|(_, it)| it.by == entry.by) => {
                self.answers.remove(id);
            }
            ("decision", Some("ask" | "deny"), _) => {
                let kind = [&entry.tool, &entry.rule, &entry.reason].map(Clone::clone);
                let (last, (count, latest)) = self.kinds.entry(kind).or_insert_with(|| (time, Default::default()));
                *count += 1;
                if *last <= time {
                    (*last, *latest) = (time, entry.clone());
                }
                trim(&mut self.kinds);
            }
            _ => {}
        }
    }

    /// The latest kinds, newest first.
    pub(super) fn latest(&self, count: usize) -> Vec<Stop<'_>> {
        let mut kinds: Vec<_> = self.kinds.iter().collect();
        kinds.sort_by_key(|(kind, (time, _))| (std::cmp::Reverse(*time), *kind));
        kinds.into_iter().take(count).map(|(_, (time, (count, latest)))| self.stop(*time, *count, latest)).collect()
    }

    fn stop<'a>(&self, time: Timestamp, count: u64, latest: &'a Entry) -> Stop<'a> {
        let answer = latest.approval.as_ref().and_then(|id| self.answers.get(id)).filter(|(at, _)| *at >= time);
        let outcome = answer.map(|(_, answer)| {
            let plain = if answer.decision.as_deref() == Some("allow") { "approved" } else { "refused" };
            format!("{} by {}", answer.reason.as_deref().unwrap_or(plain), answer.by.as_deref().unwrap_or("a person"))
        });
        let has_expired =
            latest.expires.as_ref().and_then(|at| at.parse().ok()).is_some_and(|at| Timestamp::now() > at);
        let how_to_allow = latest.remedy.clone().and_then(|remedy| match answer.map(|(_, answer)| answer) {
            Some(answer) if answer.reason.as_deref() == Some("approved once") => {
                latest.can_last.then(|| format!("from now on, {remedy} --for project"))
            }
            Some(answer) if answer.decision.as_deref() == Some("allow") => None,
            None if !has_expired && latest.can_last => Some(format!("{remedy} [--for conversation|project] [--wide]")),
            None if !has_expired => Some(remedy),
            _ => Some(format!("have the agent make the call again, then {remedy}")),
        });
        Stop { latest, count, outcome, how_to_allow }
    }
}

fn trim<K, V>(all: &mut HashMap<K, (Timestamp, V)>) {
    if all.len() > MAX_KEPT {
        let mut times: Vec<Timestamp> = all.values().map(|(time, _)| *time).collect();
        let middle = *times.select_nth_unstable(MAX_KEPT / 2).1;
        all.retain(|_, (time, _)| *time > middle);
    }
}

impl fmt::Display for Stop<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Entry { time, tool, rule, reason, decision, observed, .. } = self.latest;
        let [tool, rule, reason] = [tool, rule, reason].map(|text| one_line(text.as_deref().unwrap_or_default()));
        let verb = if decision.as_deref() == Some("ask") { "held" } else { "denied" };
        let (would, time) = (if *observed { "would be " } else { "" }, time.parse().unwrap_or(Timestamp::UNIX_EPOCH));
        let when = if self.count == 1 { "at".to_owned() } else { format!("{} times, last at", self.count) };
        writeln!(f, "  {tool}: {would}{verb} {when} {time:.0}")?;
        writeln!(f, "    Why       {reason} [{rule}]")?;
        self.outcome.iter().try_for_each(|outcome| writeln!(f, "    Answer    {}", one_line(outcome)))?;
        self.how_to_allow.iter().try_for_each(|how| writeln!(f, "    To allow  {}", one_line(how)))
    }
}
