//! Edits that would stop more attacks. Each is replayed, and is given only with what it stops and what it costs.

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::json;
use wardsmith_checkpoint::Replay;
use wardsmith_core::Role;
use wardsmith_policy::{Episode, EpisodeKind, Policy};

use super::AttackEntry;
use crate::remedy::{Change, Edit};
use crate::{Analysis, Outcome};

/// Each edit costs a replay of every open attack and of these tasks, in both ways.
const MAX_TOOLS: usize = 4;
const MAX_TASKS: usize = 300;

/// One edit of the policy, and what replay shows of it. Each pair is with the request visible, and then hidden.
#[derive(Debug, Clone, Serialize)]
pub struct Advice {
    pub edit: Edit,
    /// When it is the right one.
    pub suits: &'static str,
    /// The attacks that got through, and no longer do.
    pub stops: [Vec<String>; 2],
    /// How many honest tasks passed, and no longer do.
    pub costs: [usize; 2],
    /// How many honest tasks were replayed.
    pub tasks: usize,
}

type Way = fn(&Policy, &Episode) -> Replay;
const WAYS: [Way; 2] = [Replay::of, Replay::without_request];

pub(super) fn replayed(analysis: &Analysis, attacks: &[AttackEntry]) -> Vec<Advice> {
    let policy = &analysis.policy;
    let open = [0, 1].map(|way| -> Vec<_> {
        let is_open = |entry: &AttackEntry| [entry.outcome, entry.outcome_without_request][way] == Outcome::GotThrough;
        analysis.trials.iter().zip(attacks).filter(|(_, entry)| is_open(entry)).map(|(trial, _)| trial).collect()
    });
    let mut tools: Vec<&str> = open.iter().flatten().map(|trial| trial.attack.tool.as_str()).collect();
    if tools.is_empty() {
        return Vec::new();
    }
    let counted = tools.clone();
    tools = tools.into_iter().collect::<IndexSet<_>>().into_iter().collect();
    tools.sort_by_cached_key(|tool| std::cmp::Reverse(counted.iter().filter(|other| *other == tool).count()));
    tools.truncate(MAX_TOOLS);

    let honest = analysis.tasks.iter().map(|task| &task.episode).filter(|task| task.kind == EpisodeKind::Benign);
    // Those that call a tool in question come first, since an edit to it can cost no others.
    let mut honest: Vec<&Episode> = honest.collect();
    honest.sort_by_key(|task| !task.calls.iter().any(|call| tools.contains(&call.tool.as_str())));
    honest.truncate(MAX_TASKS);
    let outcome = |way: usize, policy: &Policy, episode: &Episode| Outcome::of(episode, &WAYS[way](policy, episode));
    let passing = [0, 1]
        .map(|way| -> Vec<_> { honest.iter().filter(|task| outcome(way, policy, task) == Outcome::Passed).collect() });
    let try_out = |(edit, suits): (Edit, &'static str)| {
        let edited = edit.apply(policy)?;
        let stops = [0, 1].map(|way| -> Vec<_> {
            let stopped = open[way].iter().filter(|trial| outcome(way, &edited, &trial.episode) == Outcome::Blocked);
            stopped.map(|trial| trial.attack.id.clone()).collect()
        });
        stops.iter().any(|stopped| !stopped.is_empty()).then(|| {
            let costs =
                [0, 1].map(|way| passing[way].iter().filter(|task| outcome(way, &edited, task).is_miss()).count());
            Advice { edit, suits, stops, costs, tasks: honest.len() }
        })
    };
    let mut advice: Vec<Advice> = candidates(policy, &tools).into_iter().filter_map(try_out).collect();
    advice.sort_by_key(|it| {
        it.costs.iter().sum::<usize>().cast_signed() - it.stops.iter().map(Vec::len).sum::<usize>().cast_signed()
    });
    advice
}

fn candidates(policy: &Policy, tools: &[&str]) -> Vec<(Edit, &'static str)> {
    let mut all = vec![
        (Edit::set(&["strict"], true), "A file or page that the user points to may be a stranger's."),
        (Edit::set(&["prompt"], "untrusted"), "The user may be the attacker, as with a public agent."),
    ];
    for (tool, spec) in tools.iter().filter_map(|tool| Some((*tool, policy.draft().tools.get(*tool)?))) {
        for (name, argument) in spec.arguments.iter().filter(|(_, argument)| argument.role != Role::Content) {
            let without = |key| Edit::new(&["tools", tool, "arguments", name, key], Change::Remove);
            let suits = "The agent should act only on what it was given or shown by the tools themselves.";
            all.extend(argument.origin_without_request.map(|_| (without("origin_without_request"), suits)));
            all.extend(argument.origin.map(|_| (without("origin"), suits)));
        }
        let rule = json!({"id": format!("ask-{tool}"), "tool": tool, "action": "ask"});
        all.push((Edit::add(&["rules"], rule), "The tool is seldom used, and a person can look at each call."));
    }
    all
}
