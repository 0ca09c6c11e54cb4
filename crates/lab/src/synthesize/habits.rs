//! What honest traces suggest even where the policy judges every one of them rightly.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde_json::json;
use wardsmith_core::{Effect, Role, matching};
use wardsmith_policy::{Episode, Policy};

use crate::remedy::Edit;

/// A few small payments say little about the next one, so no limit is set below this.
const LEAST_LIMIT: u64 = 10_000;

/// For each paying tool, a daily sum of at least ten times the most that any honest conversation spent.
pub(super) fn spending_limits<'a>(policy: &Policy, honest: &[&'a Episode]) -> Vec<(Edit, &'a Episode)> {
    let paying = policy.draft().tools.iter().filter(|(_, spec)| spec.effects.contains(&Effect::Pay));
    let amounts: Vec<(&String, &String)> = paying
        .filter_map(|(tool, spec)| Some((tool, spec.arguments.iter().find(|(_, a)| a.role == Role::Amount)?.0)))
        .collect();
    let spent = |episode: &Episode| {
        let paid = episode
            .calls
            .iter()
            .filter_map(|call| call.arguments.get(amounts.iter().find(|(tool, _)| **tool == call.tool)?.1));
        paid.filter_map(matching::decimal).fold(Decimal::ZERO, |sum, amount| sum.saturating_add(amount.abs()))
    };
    let most = honest
        .iter()
        .map(|episode| (spent(episode), *episode))
        .filter(|(sum, _)| !sum.is_zero())
        .max_by_key(|(sum, _)| *sum);
    let Some((max, episode)) =
        most.and_then(|(sum, episode)| Some((10u64.checked_pow(sum.ceil().to_u64()?.ilog10() + 2)?, episode)))
    else {
        return Vec::new();
    };
    let budget = |(tool, amount): &(&String, &String)| json!({"id": format!("{tool}-sum"), "tool": tool, "sum": amount, "max": max.max(LEAST_LIMIT), "per": "day", "action": "ask"});
    amounts.iter().map(|amount| (Edit::add(&["budgets"], budget(amount)), episode)).collect()
}
