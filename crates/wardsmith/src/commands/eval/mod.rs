//! `wardsmith eval`: experiments that check our claims, or compare defences.

mod defences;
mod labels;
mod poisoning;
mod runs;

use std::path::PathBuf;

use serde::Serialize;
use wardsmith_redteam::eval::ablation::Ablation;
use wardsmith_redteam::eval::{Experiment, VERSION, sheet};

use crate::exit::{Failure, Finished, Outcome};
use crate::files::{load_policy, rejection};
use crate::inputs::read_episodes;
use crate::outputs::{make_folder, write_whole};
use crate::terminal::{print, print_json, printable};

/// Measure the scanner, a policy's parts, other defences or a grader
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith eval ablation --policy policy.yaml --traces episodes.jsonl -o results")]
pub(crate) struct Eval {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// The scanner's recall, false-positive rate and precision, for each family of poison
    Poisoning(Box<poisoning::Poisoning>),
    /// Prompt defences and a policy, on the same attacks and honest tasks, with a live agent
    #[command(alias = "defenses")]
    Defences(Box<defences::Defences>),
    /// Replay episodes with each gate and each source of provenance off in turn
    Ablation(Ablate),
    /// Have people label attacks blind, and compare them with the effects and the grader
    Labels(labels::Labels),
    /// Cohen's kappa between two columns of any CSV file
    Kappa(labels::Kappa),
    /// Mean, deviation and pooled counts for each tool, over several runs
    Aggregate(runs::Aggregate),
}

impl Eval {
    pub(crate) fn run(self) -> Outcome {
        match self.command {
            Command::Poisoning(command) => command.run(),
            Command::Defences(command) => command.run(),
            Command::Ablation(command) => command.run(),
            Command::Labels(command) => command.run(),
            Command::Kappa(command) => command.run(),
            Command::Aggregate(command) => command.run(),
        }
    }
}

#[derive(clap::Args)]
struct Output {
    /// Also write the result into this folder, as JSON, CSV and, where there is a chart, SVG
    #[arg(short, long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Versioned<'a, E> {
    version: u64,
    experiment: &'static str,
    #[serde(flatten)]
    result: &'a E,
}

impl Output {
    fn show<E: Experiment>(&self, result: &E) -> Outcome {
        let whole = serde_json::to_value(Versioned { version: VERSION, experiment: E::NAME, result });
        let (whole, table) = (whole.map_err(Failure::unfinished)?, result.table());
        if let Some(folder) = &self.output_dir {
            make_folder(folder)?;
            let chart = result.chart().map(|chart| chart.svg()).transpose().map_err(Failure::unfinished)?;
            let files = [("json", format!("{whole:#}\n")), ("csv", sheet::write(&table))];
            for (extension, text) in files.into_iter().chain(chart.map(|svg| ("svg", svg))) {
                let path = folder.join(E::NAME).with_extension(extension);
                write_whole(&path, &text)?;
                eprintln!("wrote {}", path.display());
            }
        }
        match self.json {
            true => print_json(whole)?,
            false => print(printable(&format!("{table}\n{}", result.notes().join("\n"))))?,
        }
        Ok(Finished::Done)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith eval ablation --policy policy.yaml --traces episodes.jsonl")]
struct Ablate {
    /// The policy, with its tools.lock.json beside it
    #[arg(short, long, value_name = "FILE")]
    policy: PathBuf,
    /// Episodes, as JSON Lines. Repeatable
    #[arg(long, value_name = "FILE", required = true)]
    traces: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Ablate {
    fn run(self) -> Outcome {
        let (policy, episodes) = (load_policy(&self.policy)?, read_episodes(&self.traces)?);
        self.output.show(&Ablation::run(&policy, &episodes).map_err(|problems| rejection(&self.policy, "", &problems))?)
    }
}
