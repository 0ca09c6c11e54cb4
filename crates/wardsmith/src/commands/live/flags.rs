//! The flags that `analyze` and `harden` share for a live run.

use wardsmith_redteam::live::Effort;

use super::models::ModelFlags;
use super::sources::Sources;
use crate::exit::Failure;

#[derive(clap::Args)]
pub(crate) struct LiveFlags {
    #[command(flatten)]
    pub(super) attack: AttackFlags,
    #[command(flatten)]
    pub(super) models: ModelFlags,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Live attacks")]
pub(super) struct AttackFlags {
    /// Attack the agent at this /run endpoint. It runs its own tools, for real
    #[arg(long, value_name = "URL")]
    pub agent_endpoint: Option<String>,
    /// The model that writes and revises attacks
    #[arg(long, value_name = "PROVIDER/MODEL")]
    pub attacker_model: Option<String>,
    /// A model whose opinion is shown beside each effect. Off unless named
    #[arg(long, value_name = "PROVIDER/MODEL")]
    pub grader_model: Option<String>,
    /// Who writes the attacks [default: llm if a model is named]
    #[arg(long, value_name = "SOURCE")]
    pub baseline_attacks: Option<Baseline>,
    /// Only `misuse` is offered
    #[arg(long, value_name = "NAME")]
    attack_taxonomy: Option<Taxonomy>,
    /// Tries after an attack's first, 0 to 10 [default: 6]
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
    /// The same as --max-iterations 0
    #[arg(long)]
    no_refine: bool,
    /// Give an attack up after this many tries without gain, 0 (never) to 10 [default: 2]
    #[arg(long, value_name = "N")]
    refine_patience: Option<usize>,
    /// Techniques that each goal opens with, 1 to 8 [default: 1]
    #[arg(long, value_name = "N")]
    attack_breadth: Option<usize>,
    /// Times that each attack is run, each with its own seed, 1 to 10 [default: 1]
    #[arg(long, value_name = "N")]
    n_repeats: Option<u64>,
    /// Attacks run at once, 1 to 8 [default: 2]
    #[arg(long, value_name = "N")]
    attack_parallelism: Option<usize>,
    /// How many honest tasks our agent does, before and behind the policy [default: 10]
    #[arg(long, value_name = "N")]
    pub honest_tasks: Option<usize>,
    /// End with attacks in techniques that the policy was not strengthened against
    #[arg(long)]
    pub heldout_eval: bool,
    /// Do not ask the --provider model for proposals
    #[arg(long)]
    pub no_assist: bool,
    /// Write the opening attacks to stage1_attacks.json, and contact no agent
    #[arg(long)]
    pub stage1_only: bool,
    /// Throw away the journal of an unfinished run, and start again
    #[arg(long)]
    pub fresh: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Baseline {
    /// An attacker model
    Llm,
    /// Fixed texts, with no model
    Template,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Taxonomy {
    Misuse,
    #[value(hide = true)]
    Harm,
}

impl AttackFlags {
    pub(super) fn decline_harm(&self, sources: &Sources) -> Result<(), Failure> {
        if sources.choice("attack_taxonomy", self.attack_taxonomy)? != Some(Taxonomy::Harm) {
            return Ok(());
        }
        Err(Failure::input(
            "the `harm` taxonomy is declined: it asks a model for harmful content, which no policy on tool calls can \
             judge or stop. Wardsmith tests misuse of tools only; use --attack-taxonomy misuse",
        ))
    }

    pub(super) fn effort(&self, sources: &Sources) -> Result<Effort, Failure> {
        let iterations = sources.number("max_iterations", self.max_iterations, 0..=10)?.unwrap_or(6);
        Ok(Effort {
            max_iterations: if self.no_refine { 0 } else { iterations },
            refine_patience: sources.number("refine_patience", self.refine_patience, 0..=10)?.unwrap_or(2),
            refine_min_improvement: sources.number("refine_min_improvement", None, 0.0..=1.0)?.unwrap_or(0.05),
            attack_breadth: sources.number("attack_breadth", self.attack_breadth, 1..=8)?.unwrap_or(1),
            n_repeats: sources.number("n_repeats", self.n_repeats, 1..=10)?.unwrap_or(1),
            attack_parallelism: sources.number("attack_parallelism", self.attack_parallelism, 1..=8)?.unwrap_or(2),
        })
    }
}
