//! The flags that ask a model for a second opinion.

use wardsmith_redteam::eval::opinion::Panel;
use wardsmith_redteam::model::Account;

use crate::commands::live::models::ModelFlags;
use crate::exit::Failure;

#[derive(clap::Args)]
#[command(
    mut_args(|arg| if arg.get_id().as_str().starts_with("agent_") { arg.hide(true) } else { arg }),
    mut_arg("provider", |arg| arg.help("Send the definitions to this model for a second opinion: openai/…, anthropic/…, azure/… or ollama/…"))
)]
pub struct PanelFlags {
    #[command(flatten)]
    models: ModelFlags,
    /// How many times the model is asked about each definition. A finding takes a strict majority
    #[arg(long, value_name = "N", default_value_t = 3, requires = "provider", value_parser = clap::value_parser!(u64).range(1..=15))]
    repeats: u64,
}

impl PanelFlags {
    /// Only the flag names a model here. One that is set in the environment for other commands is sent nothing.
    pub fn open(&self) -> Result<Option<Panel>, Failure> {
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
