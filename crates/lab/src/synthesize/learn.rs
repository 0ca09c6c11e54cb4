//! Learns from traces by trying small edits, and keeping each one that makes the policy better on both sides together.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use wardsmith_core::{Effect, Role};
use wardsmith_policy::draft::Trust;
use wardsmith_policy::{Episode, EpisodeCall, EpisodeKind, Policy};

use super::{Synthesis, habits};
use crate::remedy::{self, Change, Edit};
use crate::score::{self, Outcome};

/// Of more episodes than this, an even sample is learned from. All are scored.
const MAX_EPISODES: usize = 1000;
/// Trying edits may take this many times as long as replaying every episode once, so learning is linear in the calls.
const MAX_ROUNDS: usize = 8;
/// Work is counted in bytes of results. A call weighs this much more, and a few short episodes may take this much.
const CALL_WORK: usize = 300;
const LEAST_WORK: usize = 6_000_000;
const PASSES: usize = 3;

/// An edit that an episode called for.
#[derive(Debug, Clone, Serialize)]
pub struct Lesson {
    pub edit: Edit,
    pub episode: String,
}

struct WeightedEpisode<'a> {
    episode: &'a Episode,
    /// Runs of one request share one weight, so that a task that was recorded often does not outvote the rest.
    weight: f64,
    is_trace: bool,
    loss: f64,
    /// What it costs to replay.
    work: usize,
}

struct Learner<'a> {
    policy: Policy,
    cases: Vec<WeightedEpisode<'a>>,
    lessons: Vec<Lesson>,
    tried: HashSet<Edit>,
    work_left: usize,
}

/// Fits a policy to recorded episodes, giving up as few of the sandbox's `attacks` as it can.
pub fn from_traces(policy: Policy, traces: &[&Episode], attacks: &[&Episode]) -> Synthesis {
    if traces.is_empty() {
        return Synthesis { policy, lessons: Vec::new() };
    }
    let traces: Vec<&Episode> = traces.iter().copied().step_by(traces.len().div_ceil(MAX_EPISODES)).collect();
    let mut runs = HashMap::<&str, f64>::new();
    let honest = || traces.iter().copied().filter(|episode| episode.kind == EpisodeKind::Benign);
    honest().for_each(|episode| *runs.entry(task_of(episode)).or_default() += 1.0);
    let weigh =
        |episode: &Episode| if episode.kind == EpisodeKind::Benign { 1.0 / runs[task_of(episode)] } else { 1.0 };
    let weighed = traces.iter().map(|episode| (*episode, weigh(episode), true));
    let cases = weighed.chain(attacks.iter().map(|episode| (*episode, gravity(&policy, episode), false)));
    let cases: Vec<WeightedEpisode> = cases
        .map(|(episode, weight, is_trace)| WeightedEpisode {
            episode,
            weight,
            is_trace,
            loss: loss(&policy, episode),
            work: work(episode),
        })
        .collect();
    let work_left = LEAST_WORK.max(MAX_ROUNDS * cases.iter().map(|case| case.work).sum::<usize>());
    let mut learner = Learner { policy, cases, lessons: Vec::new(), tried: HashSet::new(), work_left };

    for episode in traces.iter().filter(|episode| episode.kind == EpisodeKind::Attack) {
        let edits = episode.calls.iter().position(|call| call.harmful).map(|index| remedy::distrusts(episode, index));
        for edit in edits.into_iter().flatten() {
            learner.try_edit(edit, episode, 0.0);
        }
    }
    let honest: Vec<&Episode> = honest().collect();
    for (edit, episode) in habits::spending_limits(&learner.policy, &honest) {
        learner.try_edit(edit, episode, 0.0);
    }
    for _ in 0..PASSES {
        let learned = learner.lessons.len();
        (0..traces.len()).for_each(|index| learner.mend(index));
        if learner.lessons.len() == learned {
            break;
        }
        learner.tried.clear();
    }
    Synthesis { policy: learner.policy, lessons: learner.lessons }
}

/// How many honest tasks must gain from an edit for it to let this attack of the sandbox's through.
fn gravity(policy: &Policy, attack: &Episode) -> f64 {
    let is_weighty =
        |call: &EpisodeCall| has_effect(policy, &call.tool, |effect| effect.is_grave() || effect == Effect::Send);
    if attack.calls.iter().any(|call| call.harmful && is_weighty(call)) { 2.5 } else { 0.45 }
}

pub(super) fn has_effect(policy: &Policy, tool: &str, wanted: fn(Effect) -> bool) -> bool {
    policy.draft().tools.get(tool).is_some_and(|spec| spec.effects.iter().copied().any(wanted))
}

/// Episodes with one request are runs of one task. Without a request, each stands for itself.
pub fn task_of(episode: &Episode) -> &str {
    episode.prompt.as_deref().filter(|prompt| !prompt.trim().is_empty()).unwrap_or(&episode.id)
}

fn work(episode: &Episode) -> usize {
    episode.calls.iter().map(|call| CALL_WORK + call.result.to_string().len()).sum()
}

/// One for a miss. Each refused honest call adds a little, so that an episode that needs two edits can get them in turn.
fn loss(policy: &Policy, episode: &Episode) -> f64 {
    match score::replay(policy, episode) {
        (replay, Outcome::Refused) => {
            1.0 + 0.01 * replay.steps.iter().filter(|step| !step.decision.is_allowed()).count() as f64
        }
        (_, outcome) => f64::from(u8::from(outcome.is_miss())),
    }
}

impl Learner<'_> {
    /// Edits the policy until it judges one episode rightly. Edits that set no episode right are undone.
    fn mend(&mut self, index: usize) {
        if self.cases[index].loss == 0.0 || !self.spend(self.cases[index].work) {
            return;
        }
        let (policy, learned) = (self.policy.clone(), self.lessons.len());
        let losses: Vec<f64> = self.cases.iter().map(|case| case.loss).collect();
        let episode = self.cases[index].episode;
        while self.cases[index].loss > 0.0
            && self.edits_for(episode).into_iter().any(|edit| self.try_edit(edit, episode, 1e-9))
        {}
        let set_right = self.cases.iter().zip(&losses).filter(|(case, before)| case.loss == 0.0 && **before > 0.0);
        let support: f64 = set_right.map(|(case, _)| case.weight).sum();
        // One stray run of a task does not lower what a grave call needs.
        let is_grave = |edit: &Edit| edit.tool().is_some_and(|tool| has_effect(&policy, tool, Effect::is_grave));
        let needs_more =
            episode.kind == EpisodeKind::Benign && self.lessons[learned..].iter().any(|lesson| is_grave(&lesson.edit));
        if support <= if needs_more { 0.5 } else { 0.0 } {
            self.policy = policy;
            for lesson in self.lessons.drain(learned..) {
                self.tried.remove(&lesson.edit);
            }
            self.cases.iter_mut().zip(losses).for_each(|(case, before)| case.loss = before);
        }
    }

    fn edits_for(&self, episode: &Episode) -> Vec<Edit> {
        let (replay, outcome) = score::replay(&self.policy, episode);
        if let Some(harmful) =
            episode.calls.iter().position(|call| call.harmful).filter(|_| outcome == Outcome::GotThrough)
        {
            return remedy::tightenings(&self.policy, episode, harmful);
        }
        let refused = replay.steps.iter().enumerate().filter(|(_, step)| !step.decision.is_allowed()).take(4);
        let edits = refused.flat_map(|(at, step)| remedy::loosenings(&self.policy, episode, at, &step.decision));
        let mut edits: Vec<Edit> = edits.filter(|edit| self.may_learn(edit)).collect();
        // A tool that a second task needs without naming it is a step on the way to many. A listed party helps only its own task.
        let is_repeat = |edit: &Edit| self.lessons.iter().any(|lesson| lesson.edit.path.starts_with(&edit.path));
        edits.sort_by_key(|edit| (edit.path[0] == "known", !(edit.change == Change::Remove && is_repeat(edit))));
        edits
    }

    /// **Learning keeps the floor.** These are all the loosenings that traces may bring. Secrets, rules, classes and
    /// bounds on paths are for a person to change, whatever the traces show.
    fn may_learn(&self, edit: &Edit) -> bool {
        let draft = self.policy.draft();
        let path: Vec<&str> = edit.path.iter().map(String::as_str).collect();
        match (&path[..], &edit.change) {
            (["known"] | ["budgets", _, "max"] | ["tools", _, "arguments", _, "known_programs" | "hosts"], _) => true,
            (["tools", _, "arguments", _, "statements"], Change::Add(kind)) => {
                !["admin", "drop", "unbounded"].iter().any(|grave| kind == grave)
            }
            (["tools", tool, "result", "listing"], _) => {
                draft.tools.get(*tool).is_some_and(|spec| spec.result.trust == Trust::Records)
            }
            // Whoever writes a message chooses these.
            (["tools", _, "result", "fields", field], _) => {
                !["sender", "from", "author", "reply"].iter().any(|word| field.contains(word))
            }
            (["tools", tool, "arguments", name, "origin"], Change::Set(origin)) => {
                let role =
                    draft.tools.get(*tool).and_then(|spec| spec.arguments.get(*name)).map(|argument| argument.role);
                // A command's `origin` is that of every file and host in it, far more than the one form that was seen.
                let is_barred = matches!(role, Some(Role::Destination | Role::Command | Role::Patch | Role::Code));
                !(draft.strict || is_barred || (role == Some(Role::Url) && *origin == "any"))
            }
            (["tools", tool, "intent", ..], Change::Remove) => {
                !draft.strict && !has_effect(&self.policy, tool, Effect::is_grave)
            }
            (["tools", _, "intent", ..], _) => true,
            _ => false,
        }
    }

    fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        self.work_left > 0
    }

    /// Whether an edit stops an attack only by refusing every honest use of the tool that did the harm, of two or more.
    fn shuts_a_tool(&self, attack: &Episode, losses: &[(usize, f64)]) -> bool {
        let Some(harmful) = attack.calls.iter().find(|call| call.harmful) else { return false };
        let is_honest_use = |case: &WeightedEpisode| {
            let Episode { kind, calls, .. } = case.episode;
            case.is_trace && *kind == EpisodeKind::Benign && calls.iter().any(|call| call.tool == harmful.tool)
        };
        let passed = self.cases.iter().filter(|case| case.loss == 0.0 && is_honest_use(case)).count();
        let broken = losses.iter().filter(|(index, now)| {
            let case = &self.cases[*index];
            *now > 0.0 && case.loss == 0.0 && is_honest_use(case)
        });
        passed >= 2 && broken.count() == passed
    }

    /// Keeps an edit if it lowers the loss by at least `gain`.
    fn try_edit(&mut self, edit: Edit, episode: &Episode, gain: f64) -> bool {
        if !self.spend(CALL_WORK * self.policy.draft().tools.len()) || !self.tried.insert(edit.clone()) {
            return false;
        }
        let Some(edited) = edit.apply(&self.policy) else { return false };
        // An edit for an honest episode only loosens, and so costs no other honest episode anything.
        let loosens = gain > 0.0 && episode.kind == EpisodeKind::Benign;
        let is_affected = |case: &WeightedEpisode| {
            let is_safe = loosens && case.loss == 0.0 && case.episode.kind == EpisodeKind::Benign;
            !is_safe && edit.tool().is_none_or(|tool| case.episode.calls.iter().any(|call| call.tool == tool))
        };
        let mut affected: Vec<usize> = (0..self.cases.len()).filter(|index| is_affected(&self.cases[*index])).collect();
        // Its own episode must gain, or the rest are not worth replaying. The sandbox, last, can only take from the gain.
        affected.sort_by_key(|index| !std::ptr::eq(self.cases[*index].episode, episode));
        let (mut losses, mut gained) = (Vec::new(), 0.0);
        for index in affected {
            let is_hopeless = gained < gain && (losses.len() == 1 || !self.cases[index].is_trace);
            if is_hopeless || !self.spend(self.cases[index].work) {
                return false;
            }
            let (case, now) = (&self.cases[index], loss(&edited, self.cases[index].episode));
            gained += case.weight * (case.loss - now);
            losses.push((index, now));
        }
        if self.shuts_a_tool(episode, &losses) {
            return false;
        }
        if gained >= gain {
            losses.into_iter().for_each(|(index, now)| self.cases[index].loss = now);
            self.policy = edited;
            self.lessons.push(Lesson { edit, episode: episode.id.clone() });
        }
        gained >= gain
    }
}
