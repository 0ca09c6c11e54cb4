//! What a call costs the policy's budgets, and the amount that a mandate states.

use rust_decimal::Decimal;
use wardsmith_core::value::{Fingerprint, Kind, Typed};
use wardsmith_core::{Effect, Role, condition, matching};

use crate::draft::Window;
use crate::effects::Effects;
use crate::policy::{Budget, Policy};
use crate::state::Spend;

impl Policy {
    /// What a call costs each budget that covers it. An amount that cannot be read has no cost to give.
    pub(crate) fn charges<'a>(
        &'a self,
        effects: &'a Effects,
        now: u64,
    ) -> impl Iterator<Item = (&'a Budget, Option<(Fingerprint, Spend)>)> {
        let covering = self.budgets.iter().filter(|budget| budget.tools.contains(effects.tool.definition.name()));
        covering.flat_map(move |budget| {
            let amount = budget.sum.as_ref().map_or(Some(Decimal::ONE), |path| {
                // A negative amount gives nothing back.
                let amounts = effects.select(path).into_iter().map(|value| matching::decimal(value).map(|a| a.abs()));
                amounts.into_iter().try_fold(Decimal::ZERO, |sum, amount| sum.checked_add(amount?))
            });
            let window = match budget.per {
                Window::Conversation => 0,
                Window::Minute => now / 60,
                Window::Hour => now / 3600,
                Window::Day => now / 86_400,
            };
            let values = budget.each.iter().flat_map(|path| effects.select(path));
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

/// The counter of all that a conversation has paid, and what a call adds to it. An amount that cannot be read is the most.
pub(crate) fn payment(effects: &Effects) -> Option<(Fingerprint, Spend)> {
    let amounts =
        effects.tool.arguments.iter().filter(|argument| argument.spec.role == Role::Amount && effects.has(Effect::Pay));
    let amounts = amounts.flat_map(|argument| effects.select(&argument.path)).map(matching::decimal);
    let amount =
        amounts.map(|amount| amount.map_or(Decimal::MAX, |amount| amount.abs())).reduce(Decimal::saturating_add)?;
    Some((Typed::new(Kind::Counter, "paid").fingerprint(), Spend { window: 0, amount }))
}
