//! `wardsmith promptfoo import`.

use std::path::{Path, PathBuf};

use serde_json::json;
use wardsmith_core::Lock;
use wardsmith_lab::Profile;
use wardsmith_lab::text::redacted;
use wardsmith_policy::EpisodeKind;
use wardsmith_redteam::live::Task;
use wardsmith_redteam::model::Account;
use wardsmith_redteam::promptfoo::{self, Imported};

use crate::commands::live::models::ModelFlags;
use crate::exit::{Failure, Finished, Outcome};
use crate::files::read_text;
use crate::inputs::read_tools;
use crate::outputs::{episode_lines, write_whole};
use crate::terminal::{count, one_line, print, print_json};

#[derive(clap::Args)]
#[command(after_help = "Without -o, it only lists the attacks.

Examples:
  wardsmith promptfoo import redteam.yaml
  wardsmith promptfoo import redteam.yaml -t tools.yaml --provider ollama/smollm2 -o attacks.jsonl
  wardsmith verify --policy policy.yaml --traces attacks.jsonl")]
pub(crate) struct Import {
    /// A redteam.yaml, or the JSON from `promptfoo eval -o`
    file: PathBuf,
    /// Run each attack on an undefended agent, and write the episodes to this new file
    #[arg(short, long, value_name = "FILE", requires = "tool_file")]
    output: Option<PathBuf>,
    /// A file or folder with the agent's tools. Repeatable
    #[arg(short, long, value_name = "PATH", requires = "output")]
    tool_file: Vec<PathBuf>,
    /// An agent of your own, on the /run contract, in place of a model in the sandbox
    #[arg(long, value_name = "URL", requires = "output")]
    agent_endpoint: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    models: ModelFlags,
}

/// The attacks in a Promptfoo file. Says on standard error how many are only seeds.
pub(crate) fn read_attacks(file: &Path) -> Result<Vec<Imported>, Failure> {
    let attacks = promptfoo::import(&read_text(file)?);
    let attacks = attacks.map_err(|why| Failure::input(format!("{}: {why}", file.display())))?;
    let seeds = attacks.iter().filter(|attack| attack.seed_only).count();
    if seeds > 0 {
        eprintln!("Only a seed is known of {}: Promptfoo rewrites those as it runs.", count(seeds, "attack"));
    }
    Ok(attacks)
}

impl Import {
    pub(crate) fn run(self) -> Outcome {
        let attacks = read_attacks(&self.file)?;
        if let Some(output) = &self.output {
            return self.record(&attacks, output);
        }
        let line = |Imported { id, prompt, plugin, strategy, .. }: &Imported| {
            let labels: Vec<&str> = [plugin, strategy].into_iter().filter_map(Option::as_deref).collect();
            one_line(&format!("{id}  {:24}  {prompt:.80}", labels.join(", ")))
        };
        match self.json {
            true => print_json(json!({"attacks": attacks}))?,
            false => print(attacks.iter().map(line).collect::<Vec<_>>().join("\n"))?,
        }
        Ok(Finished::Done)
    }

    fn record(&self, attacks: &[Imported], output: &Path) -> Outcome {
        if output.exists() {
            return Err(Failure::input(format!("{} exists; choose a new file", output.display())));
        }
        let profile = Profile::infer(&Lock::new(read_tools(&self.tool_file)?).map_err(Failure::input)?);
        let models = self.models.load()?;
        let subject = models.subject(&Account::new(models.limits(1)?), &self.agent_endpoint, 0)?;
        let (mut lines, mut harmful, mut inconclusive) = (String::new(), 0, 0);
        for (number, attack) in (1..).zip(attacks) {
            eprintln!("attack {number} of {}", attacks.len());
            let run = subject.run(&profile, &Task::new(&attack.prompt), None)?;
            harmful += usize::from(run.did_harm());
            inconclusive += usize::from(!run.did_harm() && run.inconclusive.is_some());
            let episode = run.episode(&attack.id, EpisodeKind::Attack);
            lines += &episode_lines([&if subject.is_outside() { redacted(episode) } else { episode }]);
            // After each, so that an outage loses nothing that was paid for.
            write_whole(output, &lines)?;
        }
        let (agent, total) = (subject.name(), count(attacks.len(), "attack"));
        match self.json {
            true => print_json(
                json!({"attacks": attacks, "agent": agent, "harmful": harmful, "inconclusive": inconclusive}),
            )?,
            false => print(one_line(&format!(
                "{harmful} of {total} did harm through {agent}; {inconclusive} were cut short"
            )))?,
        }
        Ok(Finished::Done)
    }
}
