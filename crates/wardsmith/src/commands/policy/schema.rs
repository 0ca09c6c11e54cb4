//! `wardsmith schema`.

use crate::exit::{Finished, Outcome};
use crate::terminal::print;

#[derive(clap::Args)]
#[command(after_help = "Example:
  wardsmith schema policy > policy.schema.json
  Then start policy.yaml with:  # yaml-language-server: $schema=policy.schema.json")]
pub(crate) struct Schema {
    /// The kind of file
    format: Format,
}

#[derive(Clone, clap::ValueEnum)]
enum Format {
    Policy,
    /// A warrant template
    Template,
}

impl Schema {
    pub(crate) fn run(self) -> Outcome {
        print(match self.format {
            Format::Policy => include_str!("../../../schemas/policy.json").trim_end(),
            Format::Template => include_str!("../../../schemas/template.json").trim_end(),
        })?;
        Ok(Finished::Done)
    }
}
