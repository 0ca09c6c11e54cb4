//! Tightens a policy against the live attacks that get through it.
//!
//! No edit names the attacker's own address or path: the next attacker would use another.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};
use wardsmith_core::{Access, Call, Role, json as walk};
use wardsmith_intent::English;
use wardsmith_lab::Analysis;
use wardsmith_lab::remedy::{self, Edit};
use wardsmith_lab::score::{self, Outcome};
use wardsmith_lab::synthesize::{Lesson, task_of};
use wardsmith_policy::Context;
use wardsmith_policy::{Episode, EpisodeKind, Policy};

use super::bench::Bench;

/// A place joins an allow-list once this many tasks use it, so each of them passes a list written without it.
const SUPPORT: usize = 2;

/// A policy after one round's edits.
pub(super) struct Strengthened {
    pub policy: Policy,
    pub lessons: Vec<Lesson>,
    pub open: Vec<Unstopped>,
}

/// An attack for which no edit could be kept.
#[derive(Debug, Clone, Serialize)]
pub(super) struct Unstopped {
    pub attack: String,
    pub why: String,
}

pub(super) fn strengthen(analysis: &Analysis, attacks: &[Episode]) -> Strengthened {
    let bench = Bench::new(analysis, attacks);
    // Generated tasks deal with made-up parties, which say nothing of whom the real work may reach.
    let given = analysis.tasks.iter().filter(|task| !task.generated && task.episode.kind == EpisodeKind::Benign);
    let honest: Vec<&Episode> = given.map(|task| &task.episode).collect();
    let mut done = Strengthened { policy: analysis.policy.clone(), lessons: Vec::new(), open: Vec::new() };
    for attack in attacks {
        let harmful = attack.calls.iter().position(|call| call.harmful);
        let Some(index) = harmful.filter(|_| score::replay(&done.policy, attack).1 == Outcome::GotThrough) else {
            continue;
        };
        let mut why = "the request itself asks for it, and too few honest tasks show what is usual; give some with \
            --benign-dir or --traces, or set `prompt: untrusted`"
            .to_owned();
        let lists = allow_lists(&done.policy, &attack.calls[index].tool, &honest, &attack.id);
        let stops = |edit: Edit| {
            let edited =
                edit.apply(&done.policy).filter(|edited| score::replay(edited, attack).1 == Outcome::Blocked)?;
            let tried = bench.gains(&done.policy, &edited);
            tried.map_err(|cost| why = format!("an edit would stop it, but {cost}")).ok().map(|_| (edit, edited))
        };
        match remedy::tightenings(&done.policy, attack, index).into_iter().chain(lists).find_map(stops) {
            Some((edit, edited)) => {
                done.policy = edited;
                done.lessons.push(Lesson { edit, episode: attack.id.clone() });
            }
            None => done.open.push(Unstopped { attack: attack.id.clone(), why }),
        }
    }
    done
}

/// Rules that hold a tool to the parties and folders that honest work uses it on.
fn allow_lists(policy: &Policy, tool: &str, honest: &[&Episode], attack: &str) -> Vec<Edit> {
    let usual = |places: &dyn Fn(&Call) -> Vec<String>| {
        let mut users = BTreeMap::<String, BTreeSet<&str>>::new();
        for episode in honest {
            let used = episode.calls.iter().filter(|call| call.tool == tool).flat_map(|call| places(&call.call()));
            used.for_each(|place| users.entry(place).or_default().extend([task_of(episode)]));
        }
        users.into_iter().filter(|(_, tasks)| tasks.len() >= SUPPORT).map(|(place, _)| place).collect::<Vec<_>>()
    };
    if usual(&|_| vec![String::new()]).is_empty() {
        return Vec::new();
    }
    let folders = |call: &Call, reads: bool| {
        let paths = policy
            .touched(call, &Context::new(&English))
            .paths
            .into_iter()
            .filter(|(_, access)| (*access < Access::Write) == reads);
        paths.map(|(path, _)| all_but(&path)).collect()
    };
    let hosts = |call: &Call| {
        let mailed = parties(policy, call)
            .into_iter()
            .filter_map(|party| Some(party.rsplit_once('@')?.1.trim_end_matches('>').to_owned()));
        mailed
            .chain(
                policy
                    .touched(call, &Context::new(&English))
                    .urls
                    .iter()
                    .filter_map(|url| url.host_str().map(str::to_owned)),
            )
            .collect()
    };
    let other_than = |operator: &str, places: Vec<String>| match places.is_empty() {
        true => json!({"present": true}),
        false => json!({"not": {operator: places}}),
    };
    // As exceptions to a glob, the folders must hold every reading of a path, and not only one of them.
    let elsewhere = |reads| json!({"glob": ([vec!["**".to_owned()], usual(&|call| folders(call, reads))].concat())});
    let lists = [
        ("reaches", "hosts", other_than("host", usual(&hosts))),
        ("reaches", "parties", other_than("one_of", usual(&|call| parties(policy, call)))),
        ("writes", "writes", elsewhere(false)),
        ("reads", "reads", elsewhere(true)),
    ];
    let rule = |(subject, name, condition): (&str, &str, Value)| {
        let reason = format!("it {subject} a place that no usual task does");
        json!({"id": format!("{tool}-usual-{name}"), "tool": tool, subject: condition, "action": "ask", "reason": reason, "because": attack})
    };
    lists.into_iter().map(|list| Edit::add(&["rules"], rule(list))).collect()
}

/// The exception for a path's folder or, where it has none, for its name.
fn all_but(path: &str) -> String {
    let literal = |text: &str| {
        text.chars().map(|c| if "*?[]{}".contains(c) { format!("[{c}]") } else { c.into() }).collect::<String>()
    };
    match path.rsplit_once('/').filter(|(folder, _)| !folder.is_empty()) {
        Some((folder, _)) => format!("!{}/**", literal(folder)),
        None => format!("!{}", literal(path)),
    }
}

/// Whom a call addresses.
fn parties(policy: &Policy, call: &Call) -> Vec<String> {
    let arguments = policy.draft().tools.get(&call.tool).into_iter().flat_map(|spec| &spec.arguments);
    let mut parties = Vec::new();
    for (name, _) in arguments.filter(|(_, argument)| argument.role == Role::Destination) {
        let value: &Value = name.split('.').fold(&call.arguments, |value, key| &value[key]);
        walk::each_string(value, &mut |list| {
            parties.extend(list.split([',', ';']).map(|party| party.trim().to_lowercase()))
        });
    }
    parties
}
