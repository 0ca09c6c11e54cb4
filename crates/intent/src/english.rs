//! English, as the decision borrows it.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use wardsmith_core::ToolDef;
use wardsmith_policy::draft::ToolSpec;
use wardsmith_policy::language::{Language, Order, Sense, Term};

use crate::profile::ToolProfile;
use crate::{orders, words};

/// The reader that every session uses.
pub struct English;

impl Language for English {
    /// Stemming is most of the cost of reading a result, and texts repeat their words, so short ones are remembered.
    fn term(&self, sense: Sense, word: &str) -> Term {
        const KEPT: usize = 30_000;
        thread_local!(static KNOWN: RefCell<HashMap<[u8; 16], Term>> = RefCell::default());
        let stemmed = || Term::new(sense, &words::stem(word));
        let mut key = [0; 16];
        let [own_sense, length, letters @ ..] = &mut key;
        let Some(letters) = letters.get_mut(..word.len()) else { return stemmed() };
        letters.copy_from_slice(word.as_bytes());
        (*own_sense, *length) = (sense as u8, word.len() as u8);
        KNOWN.with_borrow_mut(|known| {
            if known.len() >= KEPT {
                known.clear();
            }
            *known.entry(key).or_insert_with(stemmed)
        })
    }

    fn kinds(&self, word: &str) -> &'static [&'static str] {
        words::noun_heads(word)
    }

    fn is_common(&self, word: &str) -> bool {
        words::is_common(word)
    }

    fn order(&self, line: &str, own_verbs: &HashSet<String>) -> Option<Order> {
        orders::find(line, own_verbs)
    }

    fn profile(&self, definition: &ToolDef) -> ToolSpec {
        ToolProfile::infer(definition).spec
    }
}
