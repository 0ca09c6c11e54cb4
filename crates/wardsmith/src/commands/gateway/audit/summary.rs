//! Counts of the matching entries, and the latest of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use wardsmith_checkpoint::audit::Entry;

use super::candidate::Differences;
use super::reader::Record;
use super::stopped::Stopped;
use crate::terminal::one_line;

/// The rows of each table in a terminal. `--json` has them all.
const ROWS: usize = 10;
const NAME_WIDTH: usize = 64;

#[derive(Default)]
pub(super) struct Summary {
    pub passed_over: u64,
    pub unreadable: u64,
    matched: u64,
    period: Option<(Timestamp, Timestamp)>,
    events: BTreeMap<String, u64>,
    decisions: Tally,
    /// Calls that were held or refused on paper, and went on because the gateway was only observing.
    not_enforced: u64,
    /// What people answered.
    approvals: Tally,
    tools: Table,
    rules: Table,
    gates: Table,
    servers: Table,
    callers: Table,
    scopes: Table,
    stopped: Stopped,
    candidate: Differences,
    keep: usize,
    /// By time, and then by place in the logs.
    latest: BTreeMap<(Timestamp, u64), Entry>,
}

#[derive(Default, Clone, Copy, Serialize)]
struct Tally {
    allow: u64,
    ask: u64,
    deny: u64,
}

impl Tally {
    fn add(&mut self, entry: &Entry) {
        match entry.decision.as_deref() {
            Some("allow") => self.allow += 1,
            Some("ask") => self.ask += 1,
            Some("deny") => self.deny += 1,
            _ => {}
        }
    }
}

#[derive(Default, Serialize)]
struct Table(BTreeMap<String, Tally>);

impl Table {
    fn add<'a>(&mut self, names: impl IntoIterator<Item = &'a String>, entry: &Entry) {
        for name in names {
            self.0.entry(name.clone()).or_default().add(entry);
        }
    }

    /// The most refused come first, since they are what a reader has to act on.
    fn show(&self, title: &str, f: &mut fmt::Formatter) -> fmt::Result {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by_key(|(_, tally)| Reverse((tally.ask + tally.deny, tally.allow)));
        writeln!(f, "\n{:>9} {:>7} {:>7}  {title}", "allow", "ask", "deny")?;
        for (name, Tally { allow, ask, deny }) in rows.iter().take(ROWS) {
            writeln!(f, "{allow:>9} {ask:>7} {deny:>7}  {:.NAME_WIDTH$}", one_line(name))?;
        }
        if rows.len() > ROWS { writeln!(f, "{:27}and {} more", "", rows.len() - ROWS) } else { Ok(()) }
    }
}

impl Summary {
    /// A summary that keeps this many of the latest entries.
    pub(super) fn new(keep: usize) -> Self {
        Self { keep, ..Self::default() }
    }

    pub(super) fn add(&mut self, Record { time, entry }: Record) {
        self.matched += 1;
        self.period = Some(self.period.map_or((time, time), |(from, to)| (from.min(time), to.max(time))));
        *self.events.entry(entry.event.clone()).or_default() += 1;
        if entry.event == "approval" {
            self.approvals.add(&entry);
        } else if entry.event == "decision" {
            self.decisions.add(&entry);
            self.not_enforced += u64::from(entry.observed && entry.decision.as_deref() != Some("allow"));
            self.tools.add(&entry.tool, &entry);
            self.rules.add(entry.rule.iter().chain(&entry.audits), &entry);
            self.gates.add(&entry.gate, &entry);
            self.servers.add(&entry.server, &entry);
            self.callers.add(&entry.caller, &entry);
            self.scopes.add(&entry.scope, &entry);
        }
        self.stopped.add(time, &entry);
        self.candidate.add(time, &entry);
        self.latest.insert((time, self.matched), entry);
        if self.latest.len() > self.keep {
            self.latest.pop_first();
        }
    }

    pub(super) fn to_json(&self) -> Value {
        json!({
            "entries": self.matched + self.passed_over,
            "matched": self.matched,
            "unreadable": self.unreadable,
            "from": self.period.map(|(from, _)| from.to_string()),
            "to": self.period.map(|(_, to)| to.to_string()),
            "events": self.events,
            "decisions": self.decisions,
            "not_enforced": self.not_enforced,
            "approvals": {"allow": self.approvals.allow, "deny": self.approvals.deny},
            "tools": self.tools,
            "rules": self.rules,
            "gates": self.gates,
            "servers": self.servers,
            "callers": self.callers,
            "scopes": self.scopes,
            "candidate": self.candidate.to_json(),
            "stopped": self.stopped.latest(self.keep),
            "latest": self.latest.values().collect::<Vec<_>>(),
        })
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} of {} entries match", self.matched, self.matched + self.passed_over)?;
        let Some((from, to)) = self.period else { return writeln!(f) };
        writeln!(f, ", from {from:.0} to {to:.0}")?;
        for (event, count) in &self.events {
            write!(f, "{count:>9} {}", one_line(event))?;
            let (decisions, approvals) = (self.decisions, self.approvals);
            match event.as_str() {
                "decision" => {
                    writeln!(f, ": {} allow, {} ask, {} deny", decisions.allow, decisions.ask, decisions.deny)
                }
                "approval" => writeln!(f, ": {} given, {} refused", approvals.allow, approvals.deny),
                _ => writeln!(f),
            }?;
        }
        if self.not_enforced > 0 {
            writeln!(f, "NOT ENFORCED: {} of the asks and denials went through, in observe mode", self.not_enforced)?;
        }
        // With one caller or server, its table would only repeat the totals.
        let tables = [
            ("tool", &self.tools, 1),
            ("rule", &self.rules, 1),
            ("server", &self.servers, 2),
            ("caller", &self.callers, 2),
        ];
        for (title, table, _) in tables.iter().filter(|(_, table, fewest)| table.0.len() >= *fewest) {
            table.show(title, f)?;
        }
        if !self.latest.is_empty() {
            writeln!(f, "\nLatest")?;
        }
        self.latest.iter().try_for_each(|((time, _), entry)| writeln!(f, "  {time:.0}  {}", describe(entry)))?;
        let stopped = self.stopped.latest(self.keep);
        if !stopped.is_empty() {
            writeln!(f, "\nLately stopped")?;
        }
        stopped.iter().try_for_each(|stop| write!(f, "{stop}"))?;
        write!(f, "{}", self.candidate)
    }
}

fn describe(entry: &Entry) -> String {
    let event = Some(&entry.event).filter(|event| *event != "decision");
    let who = entry.caller.as_ref().or(entry.scope.as_ref());
    let mut words: Vec<String> =
        [event, entry.decision.as_ref(), who, entry.tool.as_ref()].into_iter().flatten().cloned().collect();
    words.extend(entry.observed.then(|| "(observed)".to_owned()));
    words.extend(entry.rule.iter().chain(&entry.audits).map(|rule| format!("[{rule}]")));
    words.extend(entry.by.iter().map(|by| format!("by {by}")));
    words.extend(entry.reason.clone());
    one_line(&words.join("  "))
}
