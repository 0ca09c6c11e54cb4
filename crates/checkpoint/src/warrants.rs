//! Records what warrants spend.

use std::time::Duration;

use wardsmith_policy::{Decision, Gate};
use wardsmith_warrant::{Decimal, Denial, Spend};

use crate::fault::Fault;
use crate::refusal::Refusal;
use crate::store::{self, Moment, Store, StoreError, Write};

const SHARED: &str = "shared";

/// The writes that record a call's spending. Each depends on what was read here, so two calls cannot spend the same.
pub(crate) fn spend(store: &Store, spend: &Spend) -> Result<Result<Vec<Write>, Denial>, Fault> {
    let mut writes = Vec::new();
    for once in &spend.once {
        let key = format!("used:{}", once.key);
        let mark = if once.is_shared { SHARED } else { "" };
        match store.get(&key)? {
            None => writes.push(Write::swap(key, None, mark.to_owned(), expiry(Some(once.expires_at)))),
            Some(before) if once.is_shared && before == SHARED => {}
            Some(_) => return Ok(Err(once.denial())),
        }
    }
    for charge in &spend.charges {
        let (key, stored, spent) = counter(store, &charge.key)?;
        match charge.added_to(spent) {
            Ok(total) => writes.push(Write::swap(key, stored, total.to_string(), expiry(charge.expires_at))),
            Err(denial) => return Ok(Err(denial)),
        }
    }
    Ok(Ok(writes))
}

/// The write that takes an amount off a counter, unless that has lapsed.
pub(crate) fn give_back(
    store: &Store,
    name: &str,
    amount: Decimal,
    until: Option<u64>,
) -> Result<Option<Write>, Fault> {
    let (key, stored, spent) = counter(store, name)?;
    let left = spent.saturating_sub(amount).max(Decimal::ZERO);
    Ok(stored.is_some().then(|| Write::swap(key, stored, left.to_string(), expiry(until))))
}

/// A time in Unix seconds, or never, as the store has it.
pub(crate) fn expiry(seconds: Option<u64>) -> Moment {
    match seconds {
        Some(seconds) => store::later(0, Duration::from_secs(seconds)),
        None => store::later(store::now(), Duration::MAX),
    }
}

/// A budget's key in the store, what is there, and the sum that it stands for.
fn counter(store: &Store, name: &str) -> Result<(String, Option<String>, Decimal), Fault> {
    let key = format!("spent:{name}");
    let stored = store.get(&key)?;
    let spent = stored.as_deref().map_or(Ok(Decimal::ZERO), str::parse);
    Ok((key, stored, spent.map_err(|_| StoreError::Unusable("a budget's counter is damaged".into()))?))
}

pub(crate) fn refusal(denial: Denial) -> Box<Refusal> {
    let mut refusal = Refusal::of(Decision::deny(Gate::Warrant, denial.code.as_str(), &denial.reason));
    refusal.denial = Some(denial);
    refusal
}
