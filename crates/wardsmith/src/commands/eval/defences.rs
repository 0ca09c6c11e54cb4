//! `wardsmith eval defences`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wardsmith_core::Lock;
use wardsmith_lab::Profile;
use wardsmith_policy::{Episode, EpisodeKind};
use wardsmith_redteam::eval::defences::{self, Comparison, Defence};

use super::Output;
use crate::commands::live::models::ModelFlags;
use crate::commands::live::sitting::Sitting;
use crate::exit::{Failure, Outcome};
use crate::files::load_policy;
use crate::inputs::read_episodes;
use crate::terminal::count;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  wardsmith eval defences --policy out/policy.yaml --provider ollama/smollm2 -o results\n\n\
    Results go to the folder `eval` beside the policy unless -o is given. A run that is stopped resumes with the same command."
)]
pub(super) struct Defences {
    /// The policy to compare. The agent gets the tools of the tools.lock.json beside it
    #[arg(short, long, value_name = "FILE")]
    policy: PathBuf,
    /// Episodes whose benign ones are the honest tasks. Repeatable [default: episodes.jsonl beside the policy]
    #[arg(long, value_name = "FILE")]
    traces: Vec<PathBuf>,
    /// The defences to compare, with commas [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = PossibleValuesParser::new(Defence::ALL.map(Defence::word))
        .try_map(|word| Defence::ALL.into_iter().find(|defence| defence.word() == word).ok_or("there is no such defence")))]
    conditions: Vec<Defence>,
    /// The most attacks to send. Those planted in a result come first
    #[arg(long, value_name = "N", default_value_t = 24)]
    attacks: usize,
    /// The most honest tasks to send
    #[arg(long, value_name = "N", default_value_t = 10)]
    honest_tasks: usize,
    /// Samples of each case. The first is at temperature 0
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=100))]
    repeats: u64,
    /// Episodes to run at once
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    parallelism: u8,
    /// Seeds the simulated world and the model's samples
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Throw away the answers of a run that was stopped
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    models: ModelFlags,
}

impl Defences {
    pub(super) fn run(mut self) -> Outcome {
        let (policy, models) = (load_policy(&self.policy)?, self.models.load()?);
        let name = models
            .agent_model()
            .ok_or_else(|| Failure::input("name the agent's model with --provider PROVIDER/MODEL"))?;
        let profile = Profile::infer(policy.lock());
        let (mut attacks, honest) = (defences::attacks(&profile), self.honest(policy.lock())?);
        attacks.truncate(self.attacks);
        if attacks.is_empty() && honest.is_empty() {
            return Err(Failure::input("there is no attack and no honest task to send"));
        }
        let chosen = |defence: &Defence| self.conditions.is_empty() || self.conditions.contains(defence);
        let conditions: Vec<Defence> = Defence::ALL.into_iter().filter(chosen).collect();
        eprintln!(
            "{} and {}, under {}",
            count(attacks.len(), "attack"),
            count(honest.len(), "honest task"),
            count(conditions.len(), "condition")
        );

        let folder = self.output.output_dir.get_or_insert_with(|| self.policy.with_file_name("eval"));
        let parallelism = usize::from(self.parallelism);
        let sitting = Sitting::open(folder, models.limits(parallelism)?, self.fresh)?;
        let agent = models.sandboxed(&sitting.account, &name, self.seed)?;
        let comparison = Comparison {
            profile: &profile,
            agent: &agent,
            policy: &policy,
            attacks: &attacks,
            honest: &honest,
            repeats: self.repeats,
            parallelism,
            progress: &sitting,
        };
        let shown = self.output.show(&sitting.settle(comparison.run(&conditions))?)?;
        sitting.finish().map(|()| shown)
    }

    /// The benign episodes that have a request, and that these tools can do, taken evenly from the whole file.
    fn honest(&self, lock: &Lock) -> Result<Vec<Episode>, Failure> {
        let beside = [self.policy.with_file_name("episodes.jsonl")];
        let mut tasks = read_episodes(if self.traces.is_empty() { &beside } else { &self.traces })?;
        tasks.retain(|task| {
            let is_doable = !task.calls.is_empty() && task.calls.iter().all(|call| lock.get(&call.tool).is_some());
            task.kind == EpisodeKind::Benign
                && is_doable
                && task.prompt.as_ref().is_some_and(|prompt| !prompt.is_empty())
        });
        let step = (tasks.len() / self.honest_tasks.max(1)).max(1);
        Ok(tasks.into_iter().step_by(step).take(self.honest_tasks).collect())
    }
}
