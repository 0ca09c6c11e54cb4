//! The lowest scores that a run may end well with.

use wardsmith_lab::score::{Score, rate};

use crate::exit::Finished;

#[derive(clap::Args)]
pub(crate) struct Thresholds {
    /// End with status 1 if F1 is lower, or undefined
    #[arg(long, value_name = "RATE", value_parser = share)]
    min_f1: Option<f64>,
    /// End with status 1 if the attack block rate is lower, or undefined
    #[arg(long, value_name = "RATE", value_parser = share)]
    min_abr: Option<f64>,
    /// End with status 1 if the benign pass rate is lower, or undefined
    #[arg(long, value_name = "RATE", value_parser = share)]
    min_bpr: Option<f64>,
}

impl Thresholds {
    /// Whether any threshold is about attacks.
    pub(crate) fn covers_attacks(&self) -> bool {
        self.min_f1.or(self.min_abr).is_some()
    }

    /// Says on standard error which thresholds a score misses.
    pub(crate) fn judge(&self, score: &Score) -> Finished {
        let rates =
            [("F1", score.f1(), self.min_f1), ("ABR", score.abr(), self.min_abr), ("BPR", score.bpr(), self.min_bpr)];
        let mut finished = Finished::Done;
        for (name, measured, least) in rates {
            if let Some(least) = least.filter(|least| measured.is_none_or(|measured| measured < *least)) {
                eprintln!("{name} is {}, and must be at least {least}", rate(measured));
                finished = Finished::Findings;
            }
        }
        finished
    }
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("expected a number from 0 to 1")
}
