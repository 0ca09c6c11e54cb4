//! Compiled expressions, remembered by their text.
//!
//! Warrants from one template repeat the same few expressions, and compiling one costs more than checking a signature.
//! Keeping them here, and not in the chains, also keeps the size of a cached chain in step with its size on the wire.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use regex::{Regex, RegexBuilder};

use super::Undecided;
use crate::limits;

const REMEMBERED: usize = 256;

pub(super) struct Memo<T>(Mutex<BTreeMap<String, Result<Arc<T>, Undecided>>>);

impl<T> Memo<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn get(&self, source: &str, compile: impl FnOnce() -> Result<T, Undecided>) -> Result<Arc<T>, Undecided> {
        if source.len() > limits::PATTERN_BYTES {
            return Err(Undecided("an expression is over 4 KiB"));
        }
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = entries().get(source) {
            return known.clone();
        }
        let compiled = compile().map(Arc::new);
        let mut entries = entries();
        if entries.len() >= REMEMBERED {
            entries.clear();
        }
        entries.insert(source.into(), compiled.clone());
        compiled
    }
}

pub(super) fn regex(source: &str) -> Result<Arc<Regex>, Undecided> {
    static MEMO: Memo<Regex> = Memo::new();
    MEMO.get(source, || {
        RegexBuilder::new(source).build().or(Err(Undecided("a regular expression is invalid or too large")))
    })
}
