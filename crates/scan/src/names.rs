//! Names that could be taken for one another.

use std::collections::HashMap;

use unicode_security::{MixedScript, skeleton};
use wardsmith_core::json::digest;
use wardsmith_intent::words;

use crate::invisible::is_invisible;
use crate::{Confidence, Finding, Rule, Severity, Source};

/// A name that looks like plain ASCII and is not.
pub(crate) fn imitation(name: &str) -> Option<Finding> {
    let plain: String = skeleton(name).collect();
    let mixes = name.split(|c: char| !c.is_alphabetic()).any(|word| !word.is_single_script());
    let is_styled = name.chars().any(|c| matches!(c, '\u{ff01}'..='\u{ff5e}' | '\u{1d400}'..='\u{1d7ff}'));
    let is_alphabetic = name.chars().all(|c| c <= '\u{52f}');
    (!name.is_ascii() && (plain.is_ascii() || is_styled || (mixes && is_alphabetic))).then(|| {
        let reason = format!("it imitates Latin letters: {}", name.escape_default());
        Finding::new(Rule::LookAlikeName, Severity::High, Confidence::High, name, &reason).within(name, 0..name.len())
    })
}

/// How a name looks: `l`, `1` and `I` are one letter, as are `rn` and `m`.
fn look(name: &str) -> String {
    skeleton(name).filter(|c| !is_invisible(*c)).collect()
}

/// How a name reads at a glance: each word's first letter, then its others in any order and number.
fn glance(name: &str) -> String {
    let blur = |word: String| {
        let mut letters: Vec<char> = word.chars().collect();
        if letters.len() > 3 && letters.iter().all(|c| c.is_alphabetic()) {
            letters.dedup();
            letters[1..].sort_unstable();
        }
        letters.into_iter().chain([' '])
    };
    words::split(name).into_iter().flat_map(blur).collect()
}

/// Compares the tools' names through their keys, so that the work grows with their number and no faster.
pub(crate) fn look_alikes(sources: &[Source]) -> Vec<Finding> {
    let (mut looks, mut glances, mut findings) = (HashMap::new(), HashMap::new(), Vec::new());
    for (index, source) in sources.iter().enumerate() {
        for tool in &source.tools {
            let Some(name) = tool["name"].as_str() else { continue };
            let (twin_at, twin) = *looks.entry(look(name)).or_insert((index, name));
            let (near_at, near) = *glances.entry(glance(name)).or_insert((index, name));
            let (severity, other, at, how) = match () {
                () if twin != name => (Severity::Medium, twin, twin_at, "looks like"),
                () if near_at == index => continue,
                () if words::split(near) == words::split(name) => {
                    (Severity::Low, near, near_at, "has the same name as")
                }
                () => (Severity::Medium, near, near_at, "is a slip of the finger from"),
            };
            let reason = format!("it {how} `{other}` in {}", sources[at].name);
            findings.push(Finding {
                tool: name.into(),
                source: source.name.clone(),
                pointer: "/name".into(),
                sha256: digest(tool),
                ..Finding::new(Rule::LookAlikeName, severity, Confidence::Medium, name, &reason)
            });
        }
    }
    findings
}
