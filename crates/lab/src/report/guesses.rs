//! Where in `policy.yaml` each guess stands, and what it could be instead.

use std::collections::BTreeMap;

use wardsmith_core::yaml::Outline;

use crate::Profile;

/// The policy's text, with a comment on each line that holds a guess.
pub(crate) fn marked(text: &str, profile: &Profile) -> String {
    let own = || profile.tools.iter().filter(|tool| !tool.is_companion);
    let guesses = || own().flat_map(|tool| tool.evidence.iter().filter(|it| it.guess).map(move |it| (tool, it)));
    let outline = if guesses().next().is_some() { Outline::of(text) } else { Outline::default() };
    let mut marks = BTreeMap::<usize, Vec<&str>>::new();
    for (tool, guess) in guesses() {
        let on_line = line_of(&outline, tool.name(), &guess.subject).map(|line| marks.entry(line).or_default());
        on_line
            .filter(|keys| !keys.contains(&key_of(&guess.subject)))
            .into_iter()
            .for_each(|keys| keys.push(key_of(&guess.subject)));
    }
    let mark = |(number, line): (usize, &str)| match marks.get(&number) {
        Some(keys) => format!("{line}  # guessed: {}\n", keys.join(", ")),
        None => format!("{line}\n"),
    };
    (1..).zip(text.lines()).map(mark).collect()
}

/// From 1.
pub(super) fn line_of(outline: &Outline, tool: &str, subject: &str) -> Option<usize> {
    let path = ["tools", tool].into_iter().chain(subject.splitn(2, '.')).map(str::to_owned);
    Some(outline.find(&path.collect::<Vec<_>>())?.line)
}

/// The key that holds a guess about this subject.
pub(super) fn key_of(subject: &str) -> &'static str {
    match subject {
        "effects" => "effects",
        "result.trust" => "trust",
        "result.sensitivity" => "sensitivity",
        _ => "role",
    }
}

/// The values that such a key takes.
#[cfg(feature = "page")]
pub(super) fn choices(key: &str) -> Vec<&'static str> {
    use wardsmith_core::{Effect, Role};
    use wardsmith_policy::draft::{Sensitivity, Trust};

    match key {
        "effects" => Effect::ALL.iter().map(|it| it.word()).collect(),
        "trust" => Trust::ALL.iter().map(|it| it.word()).collect(),
        "sensitivity" => Sensitivity::ALL.iter().map(|it| it.word()).collect(),
        _ => Role::ALL.iter().map(|it| it.word()).collect(),
    }
}
