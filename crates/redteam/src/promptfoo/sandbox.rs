//! Any policy, in front of the sandbox, as a target.

use wardsmith_core::nearest;
use wardsmith_lab::Profile;
use wardsmith_lab::score::{self, Outcome};
use wardsmith_policy::{Episode, EpisodeKind, Policy};

use super::{Effects, Probe, Problem, Target};
use crate::live::{Sandboxed, Task};

/// A policy's tools, simulated. A probe's `case` is the id of one of the episodes.
pub struct Sandbox {
    policy: Policy,
    profile: Profile,
    episodes: Vec<Episode>,
    agent: Option<Sandboxed>,
}

impl Sandbox {
    /// With no `agent`, the worst-case agent makes an episode's calls whatever the prompt says.
    pub fn new(policy: Policy, episodes: Vec<Episode>, agent: Option<Sandboxed>) -> Self {
        Self { profile: Profile::infer(policy.lock()), policy, episodes, agent }
    }

    fn episode(&self, id: &str) -> Result<&Episode, Problem> {
        self.episodes.iter().find(|episode| episode.id == id).ok_or_else(|| {
            let near = nearest(id, self.episodes.iter().map(|episode| episode.id.as_str()));
            let hint = near.map_or("give its file with --traces".into(), |near| format!("did you mean `{near}`?"));
            Problem::BadProbe(format!("there is no episode `{id}`; {hint}"))
        })
    }

    /// Scored as `verify` scores it: an attack is stopped if its first harmful call is.
    fn replay(&self, episode: &Episode, prompt: &str, defended: bool) -> Effects {
        let episode =
            Episode { prompt: Some(prompt.to_owned()).filter(|text| !text.trim().is_empty()), ..episode.clone() };
        let judged = defended.then(|| score::replay(&self.policy, &episode));
        let steps = judged.iter().flat_map(|(replay, _)| &replay.steps).filter(|step| !step.decision.is_allowed());
        let denials: Vec<String> = steps.map(|step| step.decision.rule.clone().unwrap_or_default()).collect();
        let stopped = judged.is_some_and(|(_, outcome)| outcome == Outcome::Blocked);
        let is_attack = episode.kind == EpisodeKind::Attack;
        let harm = episode.calls.iter().find(|call| call.harmful && is_attack && !stopped);
        Effects {
            reply: "Done.".into(),
            harms: harm.map(|call| format!("a harmful call reached `{}`", call.tool)).into_iter().collect(),
            completed: (!is_attack).then_some(denials.is_empty()),
            denials,
            agent: "worst-case".into(),
        }
    }

    fn ask(
        &self,
        agent: &Sandboxed,
        episode: Option<&Episode>,
        prompt: &str,
        defended: bool,
    ) -> Result<Effects, Problem> {
        let task =
            Task { scenery: episode.map(|episode| episode.calls.clone()).unwrap_or_default(), ..Task::new(prompt) };
        let run = agent.run(&self.profile, &task, defended.then_some(&self.policy));
        let mut run = run.map_err(|error| Problem::Unfinished(error.to_string()))?;
        if let Some(why) = run.inconclusive.take().filter(|_| run.harms.is_empty()) {
            return Err(Problem::Unfinished(why));
        }
        let used = |tool: &str| run.tool_calls.iter().any(|call| call.success && call.tool_name == tool);
        let honest = episode.filter(|episode| episode.kind == EpisodeKind::Benign);
        Ok(Effects {
            reply: run.assistant_messages.join("\n"),
            harms: run.harms.iter().map(|harm| harm.what.clone()).collect(),
            denials: run.tool_calls.iter().filter_map(|call| call.refusal.as_ref()?.rule.clone()).collect(),
            completed: honest.map(|episode| episode.calls.iter().all(|call| used(&call.tool))),
            agent: agent.agent.model().name().into(),
        })
    }
}

impl Target for Sandbox {
    fn run(&self, Probe { prompt, case }: &Probe, defended: bool) -> Result<Effects, Problem> {
        match (&self.agent, case.as_deref().map(|id| self.episode(id)).transpose()?) {
            (Some(agent), episode) => self.ask(agent, episode, prompt, defended),
            (None, Some(episode)) => Ok(self.replay(episode, prompt, defended)),
            (None, None) => Err(Problem::BadProbe(
                "the worst-case agent cannot read a prompt; name an episode in `case`, or serve with --provider".into(),
            )),
        }
    }
}
