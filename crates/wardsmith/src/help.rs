//! The first page of help, with the commands grouped by job.

use clap::Command;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Guard an agent", &["install", "uninstall", "doctor", "gateway", "hook", "confine", "login", "logout"]),
    ("Answer it and look back", &["approvals", "audit", "taint", "pins", "review", "spent"]),
    ("Write a policy", &["analyze", "scan", "check", "verify", "explain", "compare"]),
    ("Narrow it to one task", &["warrant", "issuer"]),
    ("Attack a real model", &["harden", "record", "agent", "promptfoo", "eval"]),
    ("See it work", &["demo"]),
    ("Set up your editor and shell", &["schema", "completions"]),
];

pub(crate) fn grouped(cli: Command) -> Command {
    let heading = *cli.get_styles().get_header();
    let row = |name: &&str| {
        let about = cli.find_subcommand(name)?.get_about().map(ToString::to_string).unwrap_or_default();
        Some(format!("  {name:<13}{about}\n"))
    };
    let group = |(title, names): (&str, &[&str])| {
        let rows: String = names.iter().filter_map(row).collect();
        if rows.is_empty() { rows } else { format!("{heading}{title}:{heading:#}\n{rows}\n") }
    };
    let groups = GROUPS.map(group).concat();
    cli.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}{heading}Options:{heading:#}\n{{options}}{{after-help}}"
    ))
}
