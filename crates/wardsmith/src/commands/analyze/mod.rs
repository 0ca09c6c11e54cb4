//! `wardsmith analyze`: from tool definitions to a measured policy.

pub(crate) mod job;
pub(crate) mod output;
mod sources;
pub(crate) mod summary;

use wardsmith_lab::Report;

use self::job::Job;
use self::output::Bundle;
use crate::commands::live::flags::LiveFlags;
use crate::exit::Outcome;
use crate::thresholds::Thresholds;

/// Attack an agent's tools in a sandbox, then write and score a policy
#[derive(clap::Args)]
#[command(after_help = "Examples:
  wardsmith analyze --corpus
  wardsmith analyze --tool-file tools.json --traces episodes.jsonl -o guard
  wardsmith analyze --servers mcp.json --inside '*@acme.example' -o guard
  wardsmith analyze --tool-file tools.json --provider openai/gpt-4o -o guard
  wardsmith analyze -o guard -- npx -y @modelcontextprotocol/server-filesystem ~/work")]
pub(crate) struct Analyze {
    #[command(flatten)]
    thresholds: Thresholds,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    live: LiveFlags,
}

impl Analyze {
    pub(crate) fn run(mut self) -> Outcome {
        if let Some(live) = self.live.prepare(&mut self.job)? {
            return live.run(&self.job, &self.thresholds, self.json);
        }
        let folder = self.job.folder()?;
        let inputs = self.job.read()?;
        let (notes, given) = (inputs.notes.clone(), inputs.given.clone());
        let analysis = self.job.analyze(inputs)?;
        let mut report = Report::of(&analysis);
        report.notes.extend(notes);
        folder.write(Bundle::of(&analysis, &report, &given)?)?;
        summary::print(&report, folder.path(), self.json)?;
        Ok(self.thresholds.judge(&report.scores.unseen))
    }
}
