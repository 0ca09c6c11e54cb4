//! Tells the agent what confinement stopped, and how a person lifts it.
//!
//! The kernel tells only the program which file it refused. So a command that fails is told what it did not have.

use std::path::Path;

use super::plan::{Cover, Plan, Sealed};

const MAX_LISTED: usize = 5;

/// What the counters of the program's own network show. Call it from inside.
pub(super) fn on_the_network(status: u8) -> Option<String> {
    let counters = std::fs::read_to_string("/proc/net/snmp").ok()?;
    let has_counted = |protocol: &str, name: &str| {
        let mut rows = counters.lines().filter(|row| row.starts_with(protocol)).map(str::split_whitespace);
        rows.next()
            .zip(rows.next())
            .is_some_and(|(names, values)| names.zip(values).any(|(at, n)| at == name && n != "0"))
    };
    if has_counted("Ip:", "OutNoRoutes") {
        let note = "stopped a direct connection or DNS query. Only named hosts can be reached, through $HTTPS_PROXY; \
            a person can list one under `confine.hosts` in the policy, or give --host";
        return Some(note.into());
    }
    // A test that passes may well have tried a closed port on purpose.
    let note = "found a local port closed. It has a loopback of its own, without this machine's services or DNS; \
        a person can open one with --host localhost:PORT, or under `confine.hosts` in the policy";
    (status != 0 && (has_counted("Tcp:", "AttemptFails") || has_counted("Udp:", "NoPorts"))).then(|| note.into())
}

/// What a command that failed could not use.
pub(super) fn on_failure(plan: &Plan, sealed: &Sealed) -> Vec<String> {
    let short = |path: &Path| path.strip_prefix(&sealed.workspace).unwrap_or(path).display().to_string();
    let is_unseen = |path: &Path| !sealed.view.shows(path) && !sealed.view.has_part_under(path) && path.exists();
    let is_hidden = |path: &Path| plan.covers.over(path) == Some(&Cover::Hide) || is_unseen(path);
    let named = || sealed.named.iter().filter(|path| !path.starts_with("/dev") && !path.starts_with("/proc"));
    let in_workspace = plan.covers.all.keys().filter(|path| path.starts_with(&sealed.workspace) && path.exists());
    let hidden =
        named().chain(in_workspace.filter(|path| !sealed.named.contains(*path))).filter(|path| is_hidden(path));
    let frozen = named().filter(|path| plan.covers.over(path) == Some(&Cover::Freeze));
    let lists = [
        ("Hidden", list(hidden.map(|path| short(path)))),
        ("Read-only", list(frozen.map(|path| short(path)))),
        ("Unset", list(sealed.variables.withheld.iter().cloned())),
    ];
    let lists = lists.iter().filter(|(_, list)| !list.is_empty()).map(|(what, list)| format!(" {what}: {list}."));
    vec![
        format!(
            "this command ran confined. It could not read secret files or other folders, write outside {}, or change \
            git's hooks and settings or an agent's.{}",
            sealed.workspace.display(),
            lists.collect::<String>()
        ),
        "if that is why it failed, a person can run it unconfined, or allow more with --read, --write or --env \
        (under `confine` in the policy)"
            .into(),
    ]
}

fn list(items: impl Iterator<Item = String>) -> String {
    let items: Vec<_> = items.collect();
    match items.len().checked_sub(MAX_LISTED).filter(|more| *more > 0) {
        Some(more) => format!("{} and {more} more", items[..MAX_LISTED].join(", ")),
        None => items.join(", "),
    }
}
