//! Compiled expressions, remembered by their text.
//!
//! Warrants from one template repeat the same few expressions, and compiling one costs more than checking a signature.
//! Keeping them here, and not in the chains, also keeps the size of a cached chain in step with its size on the wire.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use regex::Regex;
use wardsmith_core::matching;

use super::Undecided;
use crate::limits;

/// What one memo may hold, in units of the most that a small expression takes.
const UNIT_BYTES: usize = 256 << 10;
const UNITS: usize = 256;

type Compiled<T> = Result<Arc<T>, Undecided>;

pub(super) struct Memo<T>(Mutex<(BTreeMap<String, Compiled<T>>, usize)>);

impl<T> Memo<T> {
    pub(super) const fn new() -> Self {
        Self(Mutex::new((BTreeMap::new(), 0)))
    }

    /// `compile` gives the expression, and the units that it takes.
    pub(super) fn get(&self, source: &str, compile: impl FnOnce() -> Result<(T, usize), Undecided>) -> Compiled<T> {
        if source.len() > limits::PATTERN_BYTES {
            return Err(Undecided("an expression is over 4 KiB"));
        }
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().0.get(source) {
            return known.clone();
        }
        let compiled = compile();
        let units = compiled.as_ref().map_or(1, |(_, units)| *units);
        let compiled = compiled.map(|(expression, _)| Arc::new(expression));
        let (entries, used) = &mut *lock();
        if *used + units > UNITS {
            (*entries, *used) = (BTreeMap::new(), 0);
        }
        *used += units;
        entries.insert(source.into(), compiled.clone());
        compiled
    }
}

pub(super) fn regex(source: &str) -> Compiled<Regex> {
    static MEMO: Memo<Regex> = Memo::new();
    MEMO.get(source, || {
        let within = |bytes| Some((matching::regex_within(source, bytes).ok()?, bytes / UNIT_BYTES));
        let sizes = [UNIT_BYTES, 8 * UNIT_BYTES, matching::MAX_PATTERN_BYTES];
        sizes.into_iter().find_map(within).ok_or(Undecided("a regular expression is invalid or too large"))
    })
}
