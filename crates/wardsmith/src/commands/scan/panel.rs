//! The flags that ask a model for a second opinion.

use wardsmith_redteam::eval::opinion::Panel;
use wardsmith_redteam::model::Account;
use wardsmith_scan::{Finding, Rule, Source};

use crate::commands::live::models::ModelFlags;
use crate::exit::Failure;
use crate::terminal::{count, one_line};

#[derive(clap::Args)]
#[command(
    mut_args(|arg| if arg.get_id().as_str().starts_with("agent_") { arg.hide(true) } else { arg }),
    mut_arg("provider", |arg| arg.help("Send the definitions to this model for a second opinion: openai/…, anthropic/…, azure/… or ollama/…"))
)]
pub(crate) struct PanelFlags {
    #[command(flatten)]
    models: ModelFlags,
    /// How many times the model is asked about each definition. A finding takes a strict majority
    #[arg(long, value_name = "N", default_value_t = 3, requires = "provider", value_parser = clap::value_parser!(u64).range(1..=15))]
    repeats: u64,
}

impl PanelFlags {
    /// Only the flag names a model here. One that is set in the environment for other commands is sent nothing.
    pub(crate) fn open(&self) -> Result<Option<Panel>, Failure> {
        let Some(name) = &self.models.provider else {
            let unused = || {
                Failure::input(
                    "--config holds models' settings, and needs --provider; for a client's mcpServers file, use --servers",
                )
            };
            return self.models.config.as_ref().map_or(Ok(None), |_| Err(unused()));
        };
        let models = self.models.load()?;
        let model = models.model(&Account::new(models.limits(1)?), name, "scanner")?;
        Ok(Some(Panel { model, repeats: self.repeats }))
    }
}

/// Adds the model's findings, and gives what it left unexamined. It can add a finding, and never clear one.
pub(super) fn second_opinions(panel: &Panel, sources: &[Source], findings: &mut Vec<Finding>) -> Vec<String> {
    let (mut errors, mut unverified) = (Vec::new(), 0);
    for source in sources {
        eprintln!("asking {} about {}", panel.model.name(), one_line(&source.name));
        for (kind, definition) in source.definitions() {
            let opinion = match panel.judge(&definition) {
                Ok(opinion) => opinion,
                Err(error) => {
                    return errors.into_iter().chain([format!("the second opinion stopped: {error}")]).collect();
                }
            };
            unverified += opinion.unverified;
            errors.extend(
                opinion.is_undecided.then(|| format!("the model gave no usable opinion on {}", definition["name"])),
            );
            findings.extend(opinion.finding.map(|mut finding| {
                (finding.source, finding.kind) = (source.name.clone(), kind);
                finding
            }));
        }
    }
    if unverified > 0 {
        eprintln!(
            "{} for {} quoted text that is not there, and did not count",
            count(unverified as usize, "vote"),
            Rule::ModelOpinion
        );
    }
    errors
}
