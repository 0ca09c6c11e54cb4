//! Records what warrants spend.

use std::time::Duration;

use wardsmith_policy::{Decision, Gate};
use wardsmith_warrant::{Decimal, Denial, Spend};

use crate::fault::Fault;
use crate::refusal::Refusal;
use crate::store::{self, Moment, Store, StoreError, Write};

/// The writes that record a call's spending. Each depends on what was read here, so two calls cannot spend the same.
pub(crate) fn spend(store: &Store, spend: &Spend) -> Result<Result<Vec<Write>, Denial>, Fault> {
    let moment = |seconds: u64| -> Moment { store::later(0, Duration::from_secs(seconds)) };
    let never = store::later(store::now(), Duration::MAX);
    let mut writes = Vec::new();
    for once in &spend.once {
        let key = format!("used:{}", once.key);
        if store.get(&key)?.is_some() {
            return Ok(Err(once.denial()));
        }
        writes.push(Write::swap(key, None, String::new(), moment(once.expires_at)));
    }
    for charge in &spend.charges {
        let key = format!("spent:{}", charge.key);
        let stored = store.get(&key)?;
        let spent = stored.as_deref().map_or(Ok(Decimal::ZERO), str::parse);
        match charge.added_to(spent.map_err(|_| StoreError::Unusable("a budget's counter is damaged".into()))?) {
            Ok(total) => {
                writes.push(Write::swap(key, stored, total.to_string(), charge.expires_at.map_or(never, moment)))
            }
            Err(denial) => return Ok(Err(denial)),
        }
    }
    Ok(Ok(writes))
}

pub(crate) fn refusal(denial: Denial) -> Box<Refusal> {
    let mut refusal = Refusal::of(Decision::deny(Gate::Warrant, denial.code.as_str(), &denial.reason));
    refusal.denial = Some(denial);
    refusal
}
