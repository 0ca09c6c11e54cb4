//! The patterns in `data/cues.txt`, each compiled when it is first used.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use regex::Regex;
use wardsmith_core::matching::built_in;

use crate::words::entries;

type Cue = (&'static str, OnceLock<Regex>);

static CUES: LazyLock<HashMap<&str, Cue>> = LazyLock::new(|| {
    entries(include_str!("../data/cues.txt")).map(|(name, lines)| (name, (lines, OnceLock::new()))).collect()
});

/// The pattern of this name.
pub(crate) fn cue(name: &str) -> &'static Regex {
    let (lines, compiled) = &CUES[name];
    compiled.get_or_init(|| {
        let alternatives: Vec<&str> = lines.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let pattern = alternatives.join("|").replace(".{", "[[:print:]]{");
        built_in(&format!(r"(?-u)(?:\b|^)(?:{pattern})\b"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cue_compiles_and_needs_some_words() {
        assert!(CUES.keys().all(|name| !cue(name).is_match("zzz")));
    }
}
