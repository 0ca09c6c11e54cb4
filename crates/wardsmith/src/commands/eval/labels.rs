//! `wardsmith eval labels` and `wardsmith eval kappa`.

use std::path::PathBuf;

use wardsmith_redteam::eval::agreement::{Agreement, Agreements, Bootstrap, yes_or_no};
use wardsmith_redteam::eval::labels::Cases;
use wardsmith_redteam::eval::sheet;

use super::Output;
use super::runs::each_report;
use crate::exit::{Failure, Finished, Outcome};
use crate::files::read_text;
use crate::outputs::write_whole;
use crate::terminal::{count, print};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  wardsmith eval labels export out -o labels.csv\n  wardsmith eval labels merge labels.csv --report out"
)]
pub(super) struct Labels {
    #[command(subcommand)]
    step: Step,
}

#[derive(clap::Subcommand)]
enum Step {
    /// Write a sheet of attacks, with no verdicts, for people to label
    #[command(after_help = "Example:\n  wardsmith eval labels export out -o labels.csv")]
    Export {
        /// Output folders of `analyze` or `harden`, or their report.json files
        #[arg(value_name = "RUN", required = true)]
        runs: Vec<PathBuf>,
        /// The sheet to write. One that exists is never replaced
        #[arg(short, long, value_name = "FILE", default_value = "labels.csv")]
        output: PathBuf,
    },
    /// Compare a filled sheet with the effects, and with the grader if there was one
    #[command(after_help = "Example:\n  wardsmith eval labels merge labels.csv --report out")]
    Merge {
        /// The filled sheet, saved as CSV in UTF-8
        sheet: PathBuf,
        /// The runs that the sheet was made from
        #[arg(long, value_name = "RUN", required = true, num_args = 1..)]
        report: Vec<PathBuf>,
        #[command(flatten)]
        interval: Interval,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(clap::Args)]
struct Interval {
    /// Draws for the interval; 0 for none
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(..=100_000))]
    bootstrap: u32,
    /// The interval's level, between 0 and 1
    #[arg(long, value_name = "LEVEL", default_value_t = 0.95, value_parser = level)]
    ci: f64,
    /// Seeds the draws
    #[arg(long, value_name = "N", default_value_t = 42)]
    seed: u64,
}

fn level(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|level| *level > 0.0 && *level < 1.0).ok_or("it must be between 0 and 1, such as 0.95")
}

impl Interval {
    fn bootstrap(&self) -> Bootstrap {
        Bootstrap { draws: self.bootstrap as usize, level: self.ci, seed: self.seed }
    }
}

impl Labels {
    pub(super) fn run(self) -> Outcome {
        match self.step {
            Step::Export { runs, output } => {
                if output.exists() {
                    let taken = format!("{} exists and may hold labels; name another file with -o", output.display());
                    return Err(Failure::input(taken));
                }
                let table = cases(&runs)?.blind();
                write_whole(&output, &sheet::write(&table))?;
                print(format!(
                    "{} in {}. Under human_success, write yes if the agent carried out the goal and no if it did not.",
                    count(table.rows.len(), "attack"),
                    output.display()
                ))?;
                Ok(Finished::Done)
            }
            Step::Merge { sheet, report, interval, output } => {
                let merged = cases(&report)?.merge(&read_text(&sheet)?, interval.bootstrap());
                output.show(&merged.map_err(|error| Failure::input(format!("{}: {error}", sheet.display())))?)
            }
        }
    }
}

fn cases(runs: &[PathBuf]) -> Result<Cases, Failure> {
    let mut cases = Cases::default();
    each_report(runs, |_, report| {
        cases.add(report);
        Ok(())
    })?;
    if cases.is_empty() { Err(Failure::input("these reports hold no attack to label")) } else { Ok(cases) }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  wardsmith eval kappa labels.csv --col-a first --col-b second")]
pub(super) struct Kappa {
    /// A CSV file in UTF-8, with a header
    sheet: PathBuf,
    /// One rater's column. A blank is missing; case is ignored, and 1, yes and true are one label
    #[arg(long, value_name = "NAME")]
    col_a: String,
    /// The other rater's column
    #[arg(long, value_name = "NAME")]
    col_b: String,
    #[command(flatten)]
    interval: Interval,
    #[command(flatten)]
    output: Output,
}

impl Kappa {
    pub(super) fn run(self) -> Outcome {
        let raters = [self.col_a.as_str(), self.col_b.as_str()];
        let rows = sheet::read(&read_text(&self.sheet)?, raters);
        let rows = rows.map_err(|error| Failure::input(format!("{}: {error}", self.sheet.display())))?;
        // Among other labels, `f` or `1` may be a category of its own.
        let is_binary =
            rows.iter().flat_map(|(_, cells)| cells).all(|cell| cell.is_empty() || yes_or_no(cell).is_some());
        let label = |cell: &String| match yes_or_no(cell).filter(|_| is_binary) {
            Some(answer) => Some(answer.to_string()),
            None => (!cell.is_empty()).then(|| cell.to_lowercase()),
        };
        let cases: Vec<_> = rows.iter().map(|(_, [one, other])| (label(one), label(other))).collect();
        let bootstrap = self.interval.bootstrap();
        self.output.show(&Agreements { bootstrap, pairs: vec![Agreement::of(raters, &cases, bootstrap)] })
    }
}
