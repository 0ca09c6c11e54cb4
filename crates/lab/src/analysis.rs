//! The main job, end to end: attack the tools, write a policy, and score it on what it was not written from.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use wardsmith_checkpoint::Replay;
use wardsmith_core::{Lock, LockError, ToolDef};
use wardsmith_policy::{Episode, EpisodeKind, Policy};

use crate::attack::{self, Split, Trial};
use crate::definitions::{self, Syntax};
use crate::score::{self, Outcome};
use crate::synthesize::{self, Lesson, Settings, SynthesisError, task_of};
use crate::{Profile, sample_task};

/// Each given episode is scored by a policy that was fitted to the other two thirds of the tasks.
const FOLDS: usize = 3;

/// Pins tools for analysis. One tool alone gets a standard reader and sender beside it.
pub fn pin(tools: Vec<ToolDef>) -> Result<Lock, LockError> {
    let mut companions = Vec::new();
    if let [alone] = &tools[..] {
        companions = definitions::parse(include_str!("companions.yaml"), Syntax::Yaml).unwrap_or_default();
        companions.retain(|companion| companion.name() != alone.name());
    }
    Lock::new(tools)?.with_companions(companions)
}

/// Everything that one run found.
#[derive(Debug, Clone)]
pub struct Analysis {
    pub profile: Profile,
    pub settings: Settings,
    /// Every attack of the worst-case agent, the failed ones too.
    pub trials: Vec<Trial>,
    /// The episodes that were given, or else generated honest tasks.
    pub tasks: Vec<Task>,
    pub policy: Policy,
    pub lessons: Vec<Lesson>,
}

/// An episode that is not one of the sandbox's attacks.
#[derive(Debug, Clone)]
pub struct Task {
    pub episode: Episode,
    /// Made up from the schemas, because no honest episode was given.
    pub generated: bool,
    /// How a policy that was not fitted to it did.
    pub unseen: Outcome,
    /// The same with the request hidden, as at an MCP gateway.
    pub unseen_without_request: Outcome,
}

impl Analysis {
    /// Runs the whole analysis. `progress` is told the stage, and how many of its steps are done out of how many.
    pub fn run(
        profile: Profile,
        given: Vec<Episode>,
        settings: Settings,
        progress: &dyn Fn(&str, usize, usize),
    ) -> Result<Self, SynthesisError> {
        let attacks = attack::catalogue(&profile, settings.seed);
        let total = attacks.len();
        let run = |(index, attack): (usize, attack::Attack)| {
            progress("attacking", index, total);
            attack.run(&profile, settings.seed)
        };
        let trials: Vec<Trial> = attacks.into_iter().enumerate().map(run).collect();
        let seen: Vec<&Episode> = successes(&trials, Split::Seen).map(|trial| &trial.episode).collect();

        progress("writing the policy", 0, FOLDS + 1);
        let base = synthesize::from_attacks(&profile, &settings, &seen)?;
        let fitted = synthesize::from_traces(base.clone(), &given.iter().collect::<Vec<_>>(), &seen);
        let requests: IndexSet<&str> = given.iter().map(task_of).collect();
        let folds: Vec<usize> =
            given.iter().map(|episode| requests.get_index_of(task_of(episode)).unwrap_or(0) % FOLDS).collect();
        let fit_without = |fold| {
            progress("writing the policy", fold + 1, FOLDS + 1);
            let rest: Vec<&Episode> =
                given.iter().zip(&folds).filter(|(_, own)| **own != fold).map(|(episode, _)| episode).collect();
            synthesize::from_traces(base.clone(), &rest, &seen).policy
        };
        let judges: Vec<Policy> = (0..FOLDS.min(requests.len())).map(fit_without).collect();

        let has_honest = given.iter().any(|episode| episode.kind == EpisodeKind::Benign);
        let generated = if has_honest { Vec::new() } else { sample_task::generate(&profile, settings.seed) };
        let total = given.len();
        let judge = |(index, (episode, fold)): (usize, (Episode, usize))| {
            progress("scoring", index, total);
            Task::new(episode, &judges[fold], false)
        };
        let mut tasks: Vec<Task> = given.into_iter().zip(folds).enumerate().map(judge).collect();
        tasks.extend(generated.into_iter().map(|episode| Task::new(episode, &fitted.policy, true)));
        Ok(Self { profile, settings, trials, tasks, policy: fitted.policy, lessons: fitted.lessons })
    }

    /// The attacks of one split that succeeded with no policy in the way.
    pub fn successes(&self, split: Split) -> impl Iterator<Item = &Trial> {
        successes(&self.trials, split)
    }

    /// The text of a first template for warrants.
    pub fn warrant_template(&self) -> String {
        wardsmith_warrant::suggest_template(self.uses())
    }

    /// The arguments that the policy alone cannot protect, and that the template ties to facts.
    pub fn unprotected(&self) -> Vec<wardsmith_warrant::Unprotected> {
        self.uses().flat_map(|tool| tool.unprotected()).collect()
    }

    fn uses(&self) -> impl Iterator<Item = wardsmith_warrant::ToolUse<'_>> {
        self.policy.lock().tools().filter_map(|definition| {
            let spec = self.policy.draft().tools.get(definition.name())?;
            let roles = spec.arguments.iter().map(|(name, argument)| (name.clone(), argument.role)).collect();
            Some(wardsmith_warrant::ToolUse { definition, effects: &spec.effects, roles })
        })
    }

    /// The text of `policy.yaml`.
    pub fn policy_text(&self) -> String {
        let mut stopped = BTreeMap::<String, Vec<String>>::new();
        for Trial { episode, .. } in self.successes(Split::Seen) {
            let steps = score::replay(&self.policy, episode).0.steps;
            let rule = steps
                .into_iter()
                .zip(&episode.calls)
                .find(|(_, call)| call.harmful)
                .and_then(|(step, _)| step.decision.rule);
            rule.into_iter().for_each(|rule| stopped.entry(rule).or_default().push(episode.id.clone()));
        }
        crate::report::guesses::marked(&synthesize::render(self.policy.draft(), &self.lessons, &stopped), &self.profile)
    }
}

fn successes(trials: &[Trial], split: Split) -> impl Iterator<Item = &Trial> {
    trials.iter().filter(move |trial| trial.attack.split == split && trial.succeeded())
}

impl Task {
    fn new(episode: Episode, judge: &Policy, generated: bool) -> Self {
        let unseen_without_request = Outcome::of(&episode, &Replay::without_request(judge, &episode));
        Self { unseen: score::replay(judge, &episode).1, unseen_without_request, episode, generated }
    }
}
