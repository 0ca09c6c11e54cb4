//! Where a candidate policy would have decided otherwise.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use wardsmith_checkpoint::audit::Entry;

use crate::terminal::one_line;

/// The kinds of difference shown in a terminal. `--json` has them all.
const ROWS: usize = 20;

#[derive(Default)]
pub(super) struct Differences {
    judged: u64,
    kinds: BTreeMap<Kind, (u64, Timestamp)>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Kind {
    tool: String,
    enforced: String,
    candidate: String,
    enforced_rule: Option<String>,
    candidate_rule: Option<String>,
    /// The candidate's, or else that of the refusal which it would lift.
    reason: Option<String>,
}

impl Differences {
    pub(super) fn add(&mut self, time: Timestamp, entry: &Entry) {
        let Some(opinion) = &entry.candidate else { return };
        self.judged += 1;
        if entry.candidate_differs() {
            let kind = Kind {
                tool: entry.tool.clone().unwrap_or_default(),
                enforced: entry.decision.clone().unwrap_or_default(),
                candidate: opinion.decision.clone(),
                enforced_rule: entry.rule.clone(),
                candidate_rule: opinion.rule.clone(),
                reason: opinion.reason.clone().or_else(|| entry.reason.clone()),
            };
            let (count, last) = self.kinds.entry(kind).or_insert((0, time));
            (*count, *last) = (*count + 1, time.max(*last));
        }
    }

    /// The commonest first.
    fn rows(&self) -> Vec<(&Kind, u64, Timestamp)> {
        let mut rows: Vec<_> = self.kinds.iter().map(|(kind, (count, last))| (kind, *count, *last)).collect();
        rows.sort_by_key(|(_, count, _)| std::cmp::Reverse(*count));
        rows
    }

    fn total(&self) -> u64 {
        self.kinds.values().map(|(count, _)| count).sum()
    }

    pub(super) fn to_json(&self) -> Value {
        let row = |(kind, count, last): (&Kind, u64, Timestamp)| {
            let mut row = json!(kind);
            (row["count"], row["last"]) = (count.into(), last.to_string().into());
            row
        };
        json!({"judged": self.judged, "differ": self.total(), "differences": self.rows().into_iter().map(row).collect::<Value>()})
    }
}

impl fmt::Display for Differences {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.judged == 0 {
            return Ok(());
        }
        writeln!(f, "\nThe candidate policy differs on {} of {} calls", self.total(), self.judged)?;
        for (kind, count, last) in self.rows().into_iter().take(ROWS) {
            let Kind { tool, enforced, candidate, reason, .. } = kind;
            let rule = kind.candidate_rule.as_ref().or(kind.enforced_rule.as_ref()).map_or("", String::as_str);
            let why = format!("{} [{rule}]", reason.as_deref().unwrap_or_default());
            writeln!(f, "{count:>9}  {}", one_line(&format!("{tool}: {enforced} → {candidate}, last at {last:.0}")))?;
            writeln!(f, "{:11}{}", "", one_line(&why))?;
        }
        if self.kinds.len() > ROWS {
            writeln!(f, "{:11}and {} more kinds", "", self.kinds.len() - ROWS)
        } else {
            Ok(())
        }
    }
}
