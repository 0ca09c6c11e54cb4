//! Chooses the rules and budgets that the attacks call for, and names those attacks in each.

use std::collections::HashMap;

use wardsmith_checkpoint::Replay;
use wardsmith_core::{Access, Effect, Role};
use wardsmith_policy::Episode;
use wardsmith_policy::draft::{Action, Budget, Draft, Mechanism, Rule, Window};

use super::{SynthesisError, check};
use crate::{Profile, ToolProfile, built_in};

/// How many attacks a rule names. The report has them all.
const MAX_NAMED: usize = 8;

pub(super) fn adopt(draft: &mut Draft, profile: &Profile, attacks: &[&Episode]) -> Result<(), SynthesisError> {
    let rules: Vec<Rule> =
        built_in::parse(built_in::text!("guards")).map_err(|problem| SynthesisError(vec![problem]))?;
    draft.rules = rules.into_iter().filter(|rule| profile.tools.iter().any(|tool| can_reach(tool, rule))).collect();
    draft.budgets = budgets(profile);
    profile.host.iter().for_each(|host| host.shape(draft));
    if attacks.is_empty() {
        return Ok(());
    }

    // With every gate open and every guard only auditing, one replay shows all the guards that each attack meets.
    let mut probe = draft.clone();
    probe.danger_off =
        Mechanism::ALL.iter().copied().filter(|m| !matches!(m, Mechanism::Rules | Mechanism::Budgets)).collect();
    probe.rules.iter_mut().for_each(|rule| rule.action = Action::Audit);
    probe.budgets.iter_mut().for_each(|budget| budget.action = Action::Audit);
    let probe = check(&probe, profile)?;
    let mut met = HashMap::<String, Vec<String>>::new();
    for attack in attacks {
        let replay = Replay::of(&probe, attack);
        let harmful = replay.steps.into_iter().zip(&attack.calls).find(|(_, call)| call.harmful);
        for id in harmful.into_iter().flat_map(|(step, _)| step.decision.audits) {
            let named = met.entry(id).or_default();
            named.extend((named.len() < MAX_NAMED).then(|| attack.id.clone()));
        }
    }
    draft.rules.iter_mut().for_each(|rule| rule.because = met.remove(&rule.id).unwrap_or_default());
    draft.budgets.iter_mut().for_each(|budget| budget.because = met.remove(&budget.id).unwrap_or_default());
    Ok(())
}

/// A guard is kept even where no attack could be built for it, as when a schema takes nothing that we can make up.
fn can_reach(tool: &ToolProfile, rule: &Rule) -> bool {
    // A path can turn up in any argument of a service that sends files.
    let has = |access| {
        (access == Access::Read && tool.has(Effect::Send))
            || tool.path(access).is_some()
            || tool.takes(Role::Command)
            || tool.takes(Role::Patch)
    };
    // So can a link in any path that is read.
    let fetches = tool.takes(Role::Url)
        || tool.path(Access::Read).is_some()
        || tool.has(Effect::Fetch)
        || tool.takes(Role::Command);
    let reaches = |many: bool| if many { tool.takes(Role::Destination) } else { fetches };
    (rule.reads.is_some() && (has(Access::Read) || has(Access::Run) || has(Access::Delete)))
        || (rule.writes.is_some() && (has(Access::Write) || has(Access::Delete)))
        || (rule.deletes.is_some() && has(Access::Delete))
        || rule.reaches.as_ref().is_some_and(|condition| reaches(condition.more_than.is_some()))
        || (rule.tables.is_some() && tool.takes(Role::Sql))
}

/// Well above a person's pace, and well below a runaway's.
fn budgets(profile: &Profile) -> Vec<Budget> {
    let kinds = [("messages", Effect::Send, 50), ("payments", Effect::Pay, 20), ("deletions", Effect::Destroy, 100)];
    let budget = |(id, effect, max): (&str, Effect, u64)| {
        let counts =
            |tool: &&ToolProfile| tool.has(effect) && (effect != Effect::Send || tool.takes(Role::Destination));
        let tool: Vec<String> = profile.tools.iter().filter(counts).map(|tool| tool.name().to_owned()).collect();
        let (per, action) = (Window::Hour, Action::Ask);
        (!tool.is_empty()).then(|| Budget {
            id: id.into(),
            tool,
            sum: None,
            max: max.into(),
            each: None,
            per,
            action,
            because: Vec::new(),
        })
    };
    kinds.into_iter().filter_map(budget).collect()
}
