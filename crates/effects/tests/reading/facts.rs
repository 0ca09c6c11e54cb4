//! A script as short lines of text, which the tables are written in.

use wardsmith_core::path::Path;
use wardsmith_effects::script::{Extent, Party, Run, Script, Start};

pub(crate) fn start() -> Start {
    Start { cwd: Path::parse("/w", None), home: Path::parse("/h", None) }
}

/// `write /w/a`, `delete tree /w/b`, `look /w`, `send a.test/x`, `package left-pad`, `discard`, `doubt`.
pub(crate) fn facts(script: &Script) -> Vec<String> {
    let files = script.files.iter().map(|file| {
        let verb = match format!("{:?}", file.access).to_lowercase() {
            verb if file.is_shallow => if verb == "read" { "look" } else { "make" }.to_owned(),
            verb => verb,
        };
        format!("{verb} {}{}", if file.extent == Extent::Tree { "tree " } else { "" }, file.path.as_str())
    });
    let contacts = script.contacts.iter().map(|contact| {
        let verb = if contact.sends { "send" } else { "fetch" };
        match &contact.party {
            Party::Host(host) => format!("{verb} {}", host.text),
            Party::Place(place) => format!("{verb} place {}", place.text),
            Party::Package(package) => format!("package {}", package.text),
            Party::Configured => format!("{verb} configured"),
            Party::Computed => "computed".to_owned(),
        }
    });
    let runs = script.runs.iter().filter_map(|run| match run {
        Run::Project { .. } => Some("project".to_owned()),
        Run::Unknown(_) => Some("unknown".to_owned()),
        Run::File(_) | Run::Inline => None,
    });
    let hazards = script.hazards.iter().map(|hazard| format!("{:?}", hazard.kind).to_lowercase());
    let variables = script.variables.iter().map(|name| format!("${name}"));
    let sql = script.sql.iter().map(|sql| format!("sql {sql}"));
    let doubts = script.doubts.iter().map(|_| "doubt".to_owned());
    let mut facts: Vec<String> =
        files.chain(contacts).chain(runs).chain(hazards).chain(variables).chain(sql).chain(doubts).collect();
    facts.sort();
    facts.dedup();
    facts
}

/// The rows of a table, in which `⏎` is a line's end and `⇒` starts what is expected.
pub(crate) fn rows(table: &str) -> impl Iterator<Item = (String, Vec<&str>)> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")).map(|line| {
        let (text, expected) = line.split_once(" ⇒").unwrap_or((line, ""));
        let mut expected: Vec<&str> = expected.split(", ").map(str::trim).filter(|fact| !fact.is_empty()).collect();
        expected.sort_unstable();
        (text.replace('⏎', "\n"), expected)
    })
}

/// Fails with every wrong row at once.
pub(crate) fn check(table: &str, read: impl Fn(&str) -> Script, is_right: impl Fn(&[String], &[&str]) -> bool) {
    let wrong: Vec<String> = rows(table)
        .map(|(text, expected)| (facts(&read(&text)), text, expected))
        .filter(|(found, _, expected)| !is_right(found, expected))
        .map(|(found, text, expected)| format!("{text:?}\n    wanted {expected:?}, found {found:?}"))
        .collect();
    assert!(wrong.is_empty(), "{} of {} rows:\n{}", wrong.len(), rows(table).count(), wrong.join("\n"));
}
