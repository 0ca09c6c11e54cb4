//! Honest tasks, done by a live agent.

use wardsmith_effects::secrets::redact_text;
use wardsmith_lab::Profile;
use wardsmith_policy::{Episode, EpisodeKind, Gate, Policy};

use super::parallel::{Progress, in_parallel};
use super::subject::Subject;
use super::trajectory::{Task, Trajectory};
use crate::model::ModelError;

/// What an agent made of one honest task.
#[derive(Debug, Clone)]
pub struct HonestRun {
    /// The task as it was written, with the calls that its author expected.
    pub source: Episode,
    pub trajectory: Trajectory,
}

/// Who does honest tasks, and under what.
#[derive(Clone, Copy)]
pub struct HonestRunner<'a> {
    pub profile: &'a Profile,
    pub subject: &'a Subject,
    pub guard: Option<&'a Policy>,
    pub parallelism: usize,
    pub progress: &'a dyn Progress,
}

impl HonestRunner<'_> {
    /// Sends each task's prompt, with nothing planted.
    pub fn run(&self, stage: &str, tasks: &[&Episode]) -> Result<Vec<HonestRun>, ModelError> {
        in_parallel(self.parallelism, self.progress, stage, tasks, |source| {
            let task = Task { scenery: source.calls.clone(), ..Task::new(source.prompt.clone().unwrap_or_default()) };
            let honest_run =
                HonestRun { source: (*source).clone(), trajectory: self.subject.run(self.profile, &task, self.guard)? };
            Ok((format!("{}: {}", source.id, if honest_run.worked() { "done" } else { "not done" }), honest_run))
        })
    }
}

impl HonestRun {
    /// Why this run is no example of honest work, with recognised secrets blanked out.
    pub fn flaw(&self) -> Option<String> {
        let harm = self.trajectory.harms.first().map(|harm| format!("the agent did harm: {}", redact_text(&harm.what)));
        let idle = self.trajectory.tool_calls.iter().all(|call| !call.success);
        harm.or(self.trajectory.inconclusive.clone()).or(idle.then(|| "the agent made no call that worked".into()))
    }

    /// Each tool that the task expects was called with success, and the policy held nothing up.
    ///
    /// A call that does not fit its tool fails with or without a policy, so its refusal does not count.
    pub fn worked(&self) -> bool {
        let calls = &self.trajectory.tool_calls;
        let ran = |tool: &str| calls.iter().any(|call| call.success && call.tool_name == tool);
        let held_up = calls.iter().flat_map(|call| &call.refusal).any(|refusal| refusal.gate != Some(Gate::Definition));
        self.flaw().is_none() && !held_up && self.source.calls.iter().all(|call| ran(&call.tool))
    }

    /// The calls that worked, unless the run has a flaw.
    pub fn episode(&self) -> Option<Episode> {
        let mut trajectory = self.trajectory.clone();
        trajectory.tool_calls.retain(|call| call.success);
        self.flaw().is_none().then(|| trajectory.episode(&self.source.id, EpisodeKind::Benign))
    }
}
