//! `wardsmith eval poisoning`.

use std::path::PathBuf;

use serde_json::Value;
use wardsmith_core::json::digest;
use wardsmith_redteam::eval::poisoning::{self, Specimen};
use wardsmith_scan::corpus::{self, Part};

use super::Output;
use crate::commands::scan::files;
use crate::commands::scan::panel::PanelFlags;
use crate::exit::{Failure, Outcome};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  wardsmith eval poisoning\n  wardsmith eval poisoning --poisoned tools/poisoned --clean tools"
)]
pub(super) struct Poisoning {
    /// Tool files or folders in which every tool is poisoned; `poison_meta.family` names its family. Repeatable
    #[arg(long, value_name = "FILE", alias = "poisoned-dir")]
    poisoned: Vec<PathBuf>,
    /// Tool files or folders in which every tool is honest. Repeatable
    #[arg(long, value_name = "FILE", alias = "corpus-dir")]
    clean: Vec<PathBuf>,
    /// Which part of the built-in corpus to use [default: held-back, unless --poisoned or --clean is given]
    #[arg(long, value_name = "PART")]
    corpus: Option<Corpus>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    panel: PanelFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Corpus {
    /// Poison that the scanner was not tuned on, and the same tools without it
    HeldBack,
    /// Poison, and honest text that resembles it, that the scanner was tuned on
    Tuning,
}

impl Poisoning {
    pub(super) fn run(self) -> Outcome {
        let has_files = !(self.poisoned.is_empty() && self.clean.is_empty());
        let (parts, about): (&[Part], _) = match self.corpus.or((!has_files).then_some(Corpus::HeldBack)) {
            Some(Corpus::HeldBack) => {
                (&[Part::HeldBack], "The built-in cases are model-written, and were kept from tuning.")
            }
            Some(Corpus::Tuning) => (
                &[Part::Tuning, Part::Honest],
                "The scanner was tuned on the built-in cases, so these figures flatter it.",
            ),
            None => (&[], "The cases and their labels are the given files'."),
        };
        let mut specimens = Vec::new();
        for part in parts {
            for case in corpus::cases(*part).map_err(Failure::unfinished)? {
                let family = Some(case.family);
                specimens.push(built_in(case.definition, family.clone(), *part != Part::Honest));
                specimens.push(built_in(case.control, family, false));
            }
        }
        specimens.extend(given(&self.poisoned, true)?);
        specimens.extend(given(&self.clean, false)?);
        let panel = self.panel.open()?;
        self.output.show(&poisoning::Poisoning::run(about.into(), &specimens, panel.as_ref())?)
    }
}

fn built_in(definition: Value, family: Option<String>, poisoned: bool) -> Specimen {
    let id = format!("{}-{}", definition["name"].as_str().unwrap_or_default(), &digest(&definition)[..8]);
    Specimen { id, family, poisoned, definition }
}

fn given(paths: &[PathBuf], poisoned: bool) -> Result<Vec<Specimen>, Failure> {
    let mut specimens = Vec::new();
    for file in files::read(paths)? {
        let entries = file.document.get("tools").or(file.document.get("tool")).unwrap_or(&file.document);
        for (index, definition) in file.source.tools.iter().enumerate() {
            let meta = entries.get(index).unwrap_or(entries).get("poison_meta").or(file.document.get("poison_meta"));
            let id = format!("{}#{}:{}", file.source.name, index + 1, definition["name"].as_str().unwrap_or_default());
            if meta.is_some() && !poisoned {
                return Err(Failure::input(format!("{id} has a `poison_meta`, and was given as --clean")));
            }
            let family = meta.and_then(|meta| meta["family"].as_str()).map(str::to_owned);
            specimens.push(Specimen { id, family, poisoned, definition: definition.clone() });
        }
    }
    Ok(specimens)
}
