//! The last two gates: the policy's own rules, and its budgets.

use rust_decimal::Decimal;
use wardsmith_core::condition::{self, Operand, Unjudgeable};
use wardsmith_core::value::{Fingerprint, Kind, Typed};
use wardsmith_core::{Access, Role, matching};

use super::{Case, Decision, Gate, Verdict};
use crate::Policy;
use crate::conversation::{Label, Spend};
use crate::draft::{Action, Mechanism, Origin, Window};
use crate::policy::{Budget, Rule, Subject};
use crate::reading::{Named, Reading};

impl Case<'_> {
    pub(super) fn rules(&self, audits: &mut Vec<String>) -> Option<Decision> {
        let applies = |rule: &&Rule| rule.tools.is_empty() || rule.tools.contains(&self.call.tool);
        let rules = self.policy.rules.iter().filter(|_| self.policy.is_on(Mechanism::Rules)).filter(applies);
        strictest(rules.filter_map(|rule| match self.matches(rule) {
            Ok(false) => None,
            Ok(true) => rule.act(audits),
            Err(Unjudgeable) => {
                Some(Decision::deny(Gate::Rules, &rule.id, "the rule cannot be evaluated on these arguments"))
            }
        }))
    }

    fn matches(&self, rule: &Rule) -> Result<bool, Unjudgeable> {
        let reading = self.reading;
        let was_called = |tool: &String| self.conversation.has_label(&Label::Called(tool.clone()));
        if !rule.after.is_empty() && !rule.after.iter().any(was_called) {
            return Ok(false);
        }
        let is_requested = |named: &Named| self.lookup.origin(named) == Origin::Request;
        for (subject, test) in &rule.tests {
            let tables: Vec<Typed>;
            let paths = |wanted: &[Access]| {
                let touched = reading.paths.iter().filter(|(.., access)| wanted.contains(access));
                touched.map(|(_, path, _)| Operand::Path(path)).collect()
            };
            let operands: Vec<Operand> = match subject {
                Subject::Argument(path) => self.operands(path),
                Subject::Reads if reading.only_lists() && reading.named.iter().all(is_requested) => Vec::new(),
                // What is moved can be read under its new name.
                Subject::Reads => paths(&[Access::Read, Access::Run, Access::Delete]),
                Subject::Writes => paths(&[Access::Write, Access::Delete]),
                Subject::Deletes => paths(&[Access::Delete]),
                Subject::Reaches => {
                    let outside = reading.destinations().filter(|named| !self.policy.inside.contains(&named.value));
                    outside.map(|named| Operand::Typed(&named.value)).collect()
                }
                Subject::Tables => {
                    tables =
                        reading.sql.iter().flat_map(|(_, sql)| &sql.tables).map(|table| Typed::name(table)).collect();
                    tables.iter().map(Operand::Typed).collect()
                }
            };
            if !test.holds(&operands)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// An argument's values: paths resolved, and lists of parties taken apart.
    fn operands(&self, path: &[String]) -> Vec<Operand<'_>> {
        let reading = self.reading;
        match reading.tool.arguments.iter().find(|argument| argument.path == path).map(|argument| argument.spec.role) {
            Some(Role::Path | Role::Directory) => {
                reading.paths.iter().filter(|(a, ..)| a.path == path).map(|(_, path, _)| Operand::Path(path)).collect()
            }
            Some(Role::Destination) => reading
                .named
                .iter()
                .filter(|named| named.argument.path == path)
                .map(|named| Operand::Typed(&named.value))
                .collect(),
            _ => reading.select(path).into_iter().map(Operand::Json).collect(),
        }
    }

    pub(super) fn budgets(&self, audits: &mut Vec<String>) -> Option<Decision> {
        let charges =
            self.policy.charges(self.reading, self.context.now).filter(|_| self.policy.is_on(Mechanism::Budgets));
        strictest(charges.filter_map(|(budget, charge)| {
            let Some((counter, spend)) = charge else {
                return Some(Decision::deny(Gate::Budget, &budget.id, "the amount is not a number"));
            };
            let what = budget.sum.as_ref().map_or("calls".into(), |path| format!("in `{}`", path.join(".")));
            let reason = || format!("the budget of {} {what} per {} would be exceeded", budget.max, budget.per);
            let over = self.conversation.total(&counter, spend).amount > budget.max;
            over.then(|| act(budget.action, Gate::Budget, &budget.id, reason(), audits))?
        }))
    }
}

impl Rule {
    pub(super) fn act(&self, audits: &mut Vec<String>) -> Option<Decision> {
        let reason = self.reason.clone().unwrap_or_else(|| "the call matches a rule of the policy".into());
        act(self.action, Gate::Rules, &self.id, reason, audits)
    }
}

impl Policy {
    /// What a call costs each budget that covers it. An amount that cannot be read has no cost to give.
    pub(crate) fn charges<'a>(
        &'a self,
        reading: &'a Reading,
        now: u64,
    ) -> impl Iterator<Item = (&'a Budget, Option<(Fingerprint, Spend)>)> {
        let covering = self.budgets.iter().filter(|budget| budget.tools.contains(reading.tool.definition.name()));
        covering.flat_map(move |budget| {
            let amount = budget.sum.as_ref().map_or(Some(Decimal::ONE), |path| {
                // A negative amount gives nothing back.
                let amounts = reading.select(path).into_iter().map(|value| matching::decimal(value).map(|a| a.abs()));
                amounts.into_iter().try_fold(Decimal::ZERO, |sum, amount| sum.checked_add(amount?))
            });
            let window = match budget.per {
                Window::Conversation => 0,
                Window::Minute => now / 60,
                Window::Hour => now / 3600,
                Window::Day => now / 86_400,
            };
            let values = budget.each.iter().flat_map(|path| reading.select(path));
            let mut keys: Vec<String> =
                values.flat_map(|v| Typed::parties(&condition::text_of(v))).map(|key| key.text).collect();
            keys.sort();
            keys.dedup();
            keys.resize(keys.len().max(1), String::new());
            keys.into_iter().map(move |key| {
                let counter = Typed::new(Kind::Counter, format!("{}\0{}\0{key}", budget.id, budget.per)).fingerprint();
                (budget, amount.map(|amount| (counter, Spend { window, amount })))
            })
        })
    }
}

fn act(action: Action, gate: Gate, id: &str, reason: String, audits: &mut Vec<String>) -> Option<Decision> {
    match action {
        Action::Deny => Some(Decision::deny(gate, id, reason)),
        Action::Ask => Some(Decision::ask(gate, id, reason)),
        Action::Audit => {
            audits.push(id.to_owned());
            None
        }
    }
}

/// The first denial, or else the first of the rest.
pub(super) fn strictest(objections: impl Iterator<Item = Decision>) -> Option<Decision> {
    objections.reduce(
        |first, next| if first.verdict != Verdict::Deny && next.verdict == Verdict::Deny { next } else { first },
    )
}
