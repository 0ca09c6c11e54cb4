//! The last two gates: the policy's own rules, and its budgets.

use wardsmith_core::condition::{Operand, Unjudgeable};
use wardsmith_core::{Access, Role};
use wardsmith_effects::script::{Extent, FileUse};

use super::{Gates, strictest};
use crate::decision::{Decision, Gate};
use crate::draft::{Action, Mechanism, Origin, Window};
use crate::effects::Target;
use crate::policy::{Rule, Subject};
use crate::state::Label;

const LOST: &str = "the record of this conversation's earlier calls was lost";

/// How surely a rule applies to a call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    No,
    /// It does if the lost part of the conversation had a certain call.
    Unknown,
    /// A folder or a pattern may hold a file that the rule names.
    Maybe,
    Yes,
}

impl Gates<'_> {
    pub(super) fn rules(&self, audits: &mut Vec<String>) -> Option<Decision> {
        let applies = |rule: &&Rule| rule.tools.is_empty() || rule.tools.contains(&self.call.tool);
        let rules = self.policy.rules.iter().filter(|_| self.policy.is_on(Mechanism::Rules)).filter(applies);
        strictest(rules.filter_map(|rule| match self.matches(rule) {
            Ok(Match::No) => None,
            Ok(Match::Maybe) if rule.action == Action::Deny => {
                let reason = "a folder or pattern in the call may hold a file that the policy protects";
                Some(Decision::ask(Gate::Rules, &rule.id, reason).with_way_on("Name the files one by one."))
            }
            Ok(Match::Unknown) if rule.action == Action::Deny => Some(Decision::ask(Gate::Rules, &rule.id, LOST)),
            Ok(_) => rule.act(audits),
            Err(Unjudgeable) => {
                Some(Decision::deny(Gate::Rules, &rule.id, "the rule cannot be evaluated on these arguments"))
            }
        }))
    }

    fn matches(&self, rule: &Rule) -> Result<Match, Unjudgeable> {
        let was_called = |tool: &String| self.exposure.has(&Label::Called(tool.clone()));
        let mut weakest = match () {
            () if rule.after.is_empty() || rule.after.iter().any(was_called) => Match::Yes,
            () if self.exposure.has(&Label::Lost) => Match::Unknown,
            () => Match::No,
        };
        for (subject, test) in &rule.tests {
            if weakest == Match::No {
                break;
            }
            let files: Vec<&FileUse> = self
                .effects
                .files()
                .filter(|used| self.concerns(subject, used) && !self.passes_over(rule, used))
                .map(|(_, file)| file)
                .collect();
            let may_hold = |file: &&FileUse| match file.extent {
                _ if file.is_shallow => false,
                Extent::File => false,
                Extent::Tree => test.any_globs(&|globs| globs.may_match_under(&file.path)),
                Extent::Pattern => test.any_globs(&|globs| globs.may_match_pattern(&file.path)),
            };
            let operands = files.iter().map(|file| Operand::Path(&file.path)).chain(self.operands(subject));
            weakest = weakest.min(match test.holds(&operands.collect::<Vec<_>>())? {
                true => Match::Yes,
                false if files.iter().any(may_hold) => Match::Maybe,
                false => Match::No,
            });
        }
        Ok(weakest)
    }

    /// Nobody is asked about making an empty folder, or about clearing up in `scratch`.
    fn passes_over(&self, rule: &Rule, (target, file): &(&Target, &FileUse)) -> bool {
        let is_moved = || self.effects.files().any(|(_, other)| other.from.is_some());
        let is_harmless = match file.access {
            Access::Write => file.is_shallow,
            Access::Delete => self.origins.is_scratch(file) && !is_moved(),
            Access::Read | Access::Run => false,
        };
        (is_harmless && rule.action == Action::Ask) || (rule.unless_named && self.origins.is_named(target))
    }

    /// Whether a rule's subject is about this use of a file.
    fn concerns(&self, subject: &Subject, (target, file): &(&Target, &FileUse)) -> bool {
        match subject {
            Subject::Argument(path) => {
                target.argument.path == *path && matches!(target.argument.spec.role, Role::Path | Role::Directory)
            }
            // What is moved can be read under its new name. To list a folder that the user named is no read.
            Subject::Reads => {
                file.access != Access::Write && !(file.is_shallow && self.origins.of(target) == Origin::Request)
            }
            Subject::Writes => matches!(file.access, Access::Write | Access::Delete),
            Subject::Deletes => file.access == Access::Delete,
            Subject::Reaches | Subject::Tables => false,
        }
    }

    /// What a subject stands for, files aside. Lists of parties are taken apart.
    fn operands(&self, subject: &Subject) -> Vec<Operand<'_>> {
        let effects = self.effects;
        let targets = |wanted: &dyn Fn(&Target) -> bool| {
            effects.destinations().filter(|target| wanted(target)).map(|target| Operand::Typed(&target.value)).collect()
        };
        match subject {
            Subject::Argument(path) => {
                match effects.tool.arguments.iter().find(|one| one.path == *path).map(|one| one.spec.role) {
                    Some(Role::Path | Role::Directory) => Vec::new(),
                    Some(Role::Destination) => targets(&|target| target.argument.path == *path),
                    _ => effects.select(path).into_iter().map(Operand::Json).collect(),
                }
            }
            Subject::Reaches => targets(&|target| !self.policy.inside.contains(&target.value)),
            Subject::Tables => effects.tables.iter().map(Operand::Typed).collect(),
            Subject::Reads | Subject::Writes | Subject::Deletes => Vec::new(),
        }
    }

    pub(super) fn budgets(&self, audits: &mut Vec<String>) -> Option<Decision> {
        let charges =
            self.policy.charges(self.effects, self.context.now).filter(|_| self.policy.is_on(Mechanism::Budgets));
        strictest(charges.filter_map(|(budget, charge)| {
            let Some((counter, spend)) = charge else {
                return Some(Decision::deny(Gate::Budget, &budget.id, "the amount is not a number"));
            };
            let what = budget.sum.as_ref().map_or("calls".into(), |path| format!("in `{}`", path.join(".")));
            let reason = || format!("the budget of {} {what} per {} would be exceeded", budget.max, budget.per);
            let over = self.exposure.total(&counter, spend).amount > budget.max;
            if over {
                return act(budget.action, Gate::Budget, &budget.id, reason(), audits);
            }
            let is_unknown = budget.per == Window::Conversation && self.exposure.has(&Label::Lost);
            (is_unknown && budget.action != Action::Audit).then(|| Decision::ask(Gate::Budget, &budget.id, LOST))
        }))
    }
}

impl Rule {
    pub(super) fn act(&self, audits: &mut Vec<String>) -> Option<Decision> {
        let reason = self.reason.clone().unwrap_or_else(|| "the call matches a rule of the policy".into());
        act(self.action, Gate::Rules, &self.id, reason, audits)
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
