//! Reads the reports of earlier runs, and `wardsmith eval aggregate`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use wardsmith_core::json;
use wardsmith_redteam::eval::aggregate::{Runs, check_version};

use super::Output;
use crate::exit::{Failure, Outcome};
use crate::files::read_text;

const REPORT: &str = "report.json";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith eval aggregate runs/seed-1 runs/seed-2 -o results")]
pub(super) struct Aggregate {
    /// Output folders of `analyze` or `harden`, folders of such folders, or report.json files
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Aggregate {
    pub(super) fn run(self) -> Outcome {
        let mut runs = Runs::default();
        each_report(&self.runs, |path, report| {
            let name = path.display().to_string();
            runs.add(&name, report).map_err(|error| Failure::input(format!("{name}: {error}")))
        })?;
        self.output.show(&runs.aggregate())
    }
}

/// Hands over each report once, however many times it is named.
pub(super) fn each_report(
    paths: &[PathBuf],
    mut take: impl FnMut(&Path, &Value) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut seen = HashSet::new();
    for path in paths {
        for file in reports_at(path)?.iter().filter(|file| seen.insert(file.canonicalize().unwrap_or((*file).clone())))
        {
            let about = |error: String| Failure::input(format!("{}: {error}", file.display()));
            let report =
                json::parse(&read_text(file)?).map_err(|error| about(format!("it is not valid JSON: {error}")))?;
            check_version(&report).map_err(|error| about(error.to_string()))?;
            take(file, &report)?;
        }
    }
    Ok(())
}

fn reports_at(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    if path.join(REPORT).exists() {
        return Ok(vec![path.join(REPORT)]);
    }
    let entries =
        path.read_dir().map_err(|error| Failure::input(format!("cannot read {}: {error}", path.display())))?;
    let mut reports: Vec<PathBuf> =
        entries.flatten().map(|entry| entry.path().join(REPORT)).filter(|file| file.exists()).collect();
    reports.sort();
    match reports.is_empty() {
        true => Err(Failure::input(format!("there is no {REPORT} in {} or the folders in it", path.display()))),
        false => Ok(reports),
    }
}
