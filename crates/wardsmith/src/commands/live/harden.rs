//! `wardsmith harden`.

use wardsmith_redteam::live::Hardening;

use super::flags::LiveFlags;
use crate::commands::analyze::job::Job;
use crate::exit::{Failure, Outcome};
use crate::thresholds::Thresholds;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  wardsmith harden --tool-file tools.json --benign-dir tasks --provider openai/gpt-4o -o guard"
)]
pub(crate) struct Harden {
    /// The most rounds, 1 to 10 [default: 3]
    #[arg(long, value_name = "N")]
    hardening_rounds: Option<usize>,
    /// From the third round on, stop once the guarded success rate is this low [default: 0]
    #[arg(long, value_name = "RATE")]
    hardening_target_success_rate: Option<f64>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[arg(long, hide = true)]
    enforce_prior_policy: bool,
    #[arg(long, hide = true)]
    no_enforce_prior_policy: bool,
    #[arg(long, hide = true)]
    enable_signature_memory: bool,
    #[arg(long, hide = true)]
    no_signature_memory: bool,
    #[command(flatten)]
    thresholds: Thresholds,
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    live: LiveFlags,
}

impl Harden {
    pub(crate) fn run(mut self) -> Outcome {
        let asked = [
            (self.no_enforce_prior_policy, "--no-enforce-prior-policy", "enforce_prior_policy"),
            (self.enable_signature_memory, "--enable-signature-memory", "enable_signature_memory"),
        ];
        asked
            .iter()
            .filter(|(is_given, ..)| *is_given)
            .for_each(|(_, flag, key)| super::sources::warn_if_ignored(key, flag));
        let missing = || {
            Failure::input("`harden` needs an agent: name one with --provider PROVIDER/MODEL or --agent-endpoint URL")
        };
        let mut live = self.live.prepare(&mut self.job)?.ok_or_else(missing)?;
        let sources = &live.models.sources;
        live.hardening = Some(Hardening {
            rounds: sources.number("hardening_rounds", self.hardening_rounds, 1..=10)?.unwrap_or(3),
            target: sources
                .number("hardening_target_success_rate", self.hardening_target_success_rate, 0.0..=1.0)?
                .unwrap_or(0.0),
        });
        live.run(&self.job, &self.thresholds, self.json)
    }
}
