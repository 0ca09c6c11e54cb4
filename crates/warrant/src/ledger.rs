//! Spending in memory, for one process. A gateway keeps the same facts in its store, where they survive a restart.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use rust_decimal::Decimal;

use crate::budget::Spend;
use crate::denial::Denial;

/// Counters and used proofs, safe to share between threads.
#[derive(Debug, Default)]
pub struct Ledger(Mutex<Book>);

#[derive(Debug, Default)]
struct Book {
    /// What was spent, and when that may be forgotten.
    entries: HashMap<String, (Decimal, Option<u64>)>,
    sweep_at: usize,
}

impl Ledger {
    /// Records all of `spend`, or none of it.
    pub fn spend(&self, spend: &Spend, now: u64) -> Result<(), Denial> {
        let mut book = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if book.entries.len() >= book.sweep_at {
            book.entries.retain(|_, (_, expires_at)| expires_at.is_none_or(|time| now < time));
            book.sweep_at = 2 * book.entries.len() + 1024;
        }
        let used = spend.once.iter().map(|once| {
            let taken = if once.is_shared { Decimal::ZERO } else { Decimal::ONE };
            match book.entries.get(&once.key) {
                Some((before, _)) if !(once.is_shared && before.is_zero()) => Err(once.denial()),
                _ => Ok((once.key.clone(), (taken, Some(once.expires_at)))),
            }
        });
        let charged = spend.charges.iter().map(|charge| {
            let spent = book.entries.get(&charge.key).map_or(Decimal::ZERO, |(spent, _)| *spent);
            Ok((charge.key.clone(), (charge.added_to(spent)?, charge.expires_at)))
        });
        let entries: Vec<_> = used.chain(charged).collect::<Result<_, _>>()?;
        book.entries.extend(entries);
        Ok(())
    }
}
