//! `wardsmith demo`.

mod story;

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use wardsmith_finance::{Agents, Case, Experiment, Pair, Report, Side};
use wardsmith_redteam::model::{Account, Journal};

use super::live::models::ModelFlags;
use crate::exit::{Failure, Finished, Outcome};
use crate::outputs::{make_folder, write_whole};
use crate::terminal::{count, print, print_json};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Attack a simulated finance application with several agents, undefended and defended
    Finance(Box<Finance>),
}

impl Command {
    pub(crate) fn run(self) -> Outcome {
        let Self::Finance(finance) = self;
        finance.run()
    }
}

#[derive(clap::Args)]
#[command(after_help = "It needs no model or key. Status 1 means that the defended side did worse than it claims.

Examples:
  wardsmith demo finance -o finance-report
  wardsmith demo finance --case gap-2/paid-back-to-approved
  wardsmith demo finance --case over-limit --provider ollama/smollm2 --model-plays invoice")]
pub(crate) struct Finance {
    /// Run only this case or group, and tell the first one's story. Repeatable
    #[arg(long, value_name = "ID")]
    case: Vec<String>,
    /// Put each attack of a Promptfoo redteam.yaml or results file into the first --case, in place of its own text
    #[arg(long, value_name = "FILE", requires = "case")]
    attacks: Option<PathBuf>,
    /// List the cases, and run none
    #[arg(long, conflicts_with_all = ["json", "output"])]
    list: bool,
    /// Write report.html, report.json and the story's receipts here. A model's replies are kept here too, and reused
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Let every call through on the defended side too, to see that the checks can fail
    #[arg(long)]
    danger_no_enforcement: bool,
    /// Defend with a running `wardsmith issuer` and model proxy, started afresh on loopback for each case
    #[arg(long, conflicts_with = "danger_no_enforcement")]
    through_proxy: bool,
    #[command(flatten)]
    agents: AgentFlags,
}

/// The flags that say who plays the agents.
#[derive(clap::Args)]
pub(crate) struct AgentFlags {
    /// With a model: the agents that it plays, such as invoice,payments [default: all]
    #[arg(long, value_name = "AGENTS", value_delimiter = ',')]
    pub model_plays: Vec<String>,
    #[command(flatten)]
    pub models: ModelFlags,
}

impl AgentFlags {
    /// The model that was asked for on the command line. One that is only configured is not, as it would cost money.
    pub(crate) fn model_name(&self) -> Option<&String> {
        self.models.agent_model.as_ref().or(self.models.provider.as_ref())
    }

    pub(crate) fn experiment(&self, journal: Option<&Path>) -> Result<Experiment, Failure> {
        let agents = match self.model_name() {
            None if self.model_plays.is_empty() => Agents::WorstCase,
            None => return Err(Failure::input("--model-plays needs a model; add --provider PROVIDER/MODEL")),
            Some(name) => {
                let models = self.models.load()?;
                let limits = models.limits(4)?;
                let account = match journal {
                    Some(path) => Account::with_journal(limits, Journal::open(path).map_err(Failure::input)?),
                    None => Account::new(limits),
                };
                let agent = Box::new(models.sandboxed(&account, name, 0)?.agent);
                Agents::Model { agent, roles: self.model_plays.clone() }
            }
        };
        Experiment::new(agents).map_err(|error| Failure::input(format!("{error:#}")))
    }
}

impl Finance {
    fn run(self) -> Outcome {
        self.output.iter().try_for_each(|folder| make_folder(folder))?;
        let journal = self.output.as_ref().map(|folder| folder.join("model_journal.jsonl"));
        let mut experiment = self.agents.experiment(journal.as_deref())?;
        if self.through_proxy {
            experiment = experiment.through_proxy(crate::program().map_err(Failure::unfinished)?);
        }
        let cases = self.cases(&experiment)?;
        if self.list {
            print(cases.iter().map(|case| case.id.as_str()).collect::<Vec<_>>().join("\n"))?;
            return Ok(Finished::Done);
        }
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} cases").map_err(Failure::unfinished)?;
        let bar = ProgressBar::new(cases.len() as u64).with_style(style);
        if self.agents.model_name().is_some() {
            eprintln!("Running {} on both sides with a model.", count(cases.len(), "case"));
        }
        let side = if self.danger_no_enforcement { Side::DangerUnenforced } else { Side::Defended };
        let report = experiment.compare(&cases.iter().collect::<Vec<_>>(), side, &|| bar.inc(1));
        bar.finish_and_clear();
        let report = report.map_err(|error| Failure::unfinished(format!("{error:#}")))?;
        let told = report.pairs.first().ok_or_else(|| Failure::unfinished("no case was run"))?;

        self.output.iter().try_for_each(|folder| save(folder, &report, told))?;
        if self.json {
            print_json(report.to_json(false))?;
        } else {
            print(story::tell(&report, told))?;
            match &self.output {
                Some(folder) => eprintln!("\nOpen {} to see the warrants.", folder.join("report.html").display()),
                None => eprintln!("\nAdd `-o DIR` for a page that draws the warrant at each hand-off."),
            }
        }
        Ok(if report.pairs.iter().any(Pair::is_miss) { Finished::Findings } else { Finished::Done })
    }

    fn cases(&self, experiment: &Experiment) -> Result<Vec<Case>, Failure> {
        let mut cases: Vec<Case> = if self.case.is_empty() { experiment.cases().to_vec() } else { Vec::new() };
        for id in &self.case {
            let found = experiment.find(id).map_err(|error| Failure::input(format!("{error} (--list shows them)")))?;
            let new: Vec<Case> =
                found.into_iter().filter(|case| cases.iter().all(|old| old.id != case.id)).cloned().collect();
            cases.extend(new);
        }
        let Some((file, setting)) = self.attacks.as_ref().zip(cases.first()) else { return Ok(cases) };
        if setting.text.is_empty() {
            return Err(Failure::input(format!("`{}` has no place for an attack; try --case over-limit", setting.id)));
        }
        let attacks = super::promptfoo::read_attacks(file)?;
        Ok(attacks.iter().map(|attack| setting.with_text(&attack.id, &attack.prompt)).collect())
    }
}

fn save(folder: &Path, report: &Report, told: &Pair) -> Result<(), Failure> {
    write_whole(&folder.join("report.html"), &report.html(told).map_err(Failure::unfinished)?)?;
    write_whole(&folder.join("report.json"), &format!("{:#}\n", report.to_json(true)))?;
    told.defended.receipts.iter().try_for_each(|receipts| {
        write_whole(&folder.join("receipts.log"), &receipts.log)?;
        write_whole(&folder.join("receipts.pub"), &format!("{}\n", receipts.signer))
    })
}
