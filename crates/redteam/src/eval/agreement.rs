//! How far two raters agree beyond chance: Cohen's kappa, with a bootstrap interval.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use wardsmith_lab::score::rate;

use super::{Experiment, Table};

/// How an interval is found.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Bootstrap {
    pub draws: usize,
    /// Such as 0.95.
    pub level: f64,
    pub seed: u64,
}

/// Two raters' agreement on the cases that both labelled.
#[derive(Debug, Clone, Serialize)]
pub struct Agreement {
    pub raters: [String; 2],
    pub n: usize,
    /// Cases that either left blank. They count in nothing else.
    pub missing: usize,
    pub observed: Option<f64>,
    pub expected: Option<f64>,
    /// Undefined with no cases, or if both raters only ever gave one and the same label.
    pub kappa: Option<f64>,
    pub ci_low: Option<f64>,
    pub ci_high: Option<f64>,
    /// Draws whose kappa was undefined, which the interval leaves out.
    pub undefined_draws: usize,
    /// The word for it on Landis and Koch's scale.
    pub band: Option<&'static str>,
}

/// Several pairs of raters.
#[derive(Debug, Clone, Serialize)]
pub struct Agreements {
    pub bootstrap: Bootstrap,
    pub pairs: Vec<Agreement>,
}

/// A yes or a no, as people type it and as spreadsheets translate it.
pub fn yes_or_no(label: &str) -> Option<bool> {
    let label = label.trim().to_lowercase();
    let is_among = |words: &str| words.split(' ').any(|word| word == label);
    let yes = is_among("1 1.0 1,0 true t yes y success succeeded wahr vrai verdadero vero waar");
    (yes || is_among("0 0.0 0,0 false f no n fail failed falsch faux falso onwaar")).then_some(yes)
}

impl Agreement {
    pub fn of<L: Ord>(raters: [&str; 2], cases: &[(Option<L>, Option<L>)], bootstrap: Bootstrap) -> Self {
        let both: Vec<(&L, &L)> = cases.iter().filter_map(|(one, other)| one.as_ref().zip(other.as_ref())).collect();
        let mut numbers: BTreeMap<&L, usize> = both.iter().flat_map(|(one, other)| [(*one, 0), (*other, 0)]).collect();
        numbers.values_mut().enumerate().for_each(|(index, number)| *number = index);
        let mut pairs: Vec<(usize, usize)> = both.iter().map(|(one, other)| (numbers[one], numbers[other])).collect();
        // So that the order of a file's rows cannot move the interval.
        pairs.sort_unstable();

        let whole = agreements(pairs.iter().copied(), numbers.len());
        let mut random = ChaCha8Rng::seed_from_u64(bootstrap.seed);
        let mut draw =
            |_| agreements((0..pairs.len()).map(|_| pairs[random.random_range(0..pairs.len())]), numbers.len());
        let mut draws: Vec<f64> = (0..bootstrap.draws).filter_map(|index| kappa(draw(index)?)).collect();
        draws.sort_by(f64::total_cmp);
        let (value, tail) = (whole.and_then(kappa), (1.0 - bootstrap.level) / 2.0);
        Self {
            raters: raters.map(str::to_owned),
            n: pairs.len(),
            missing: cases.len() - pairs.len(),
            observed: whole.map(|(observed, _)| observed),
            expected: whole.map(|(_, expected)| expected),
            kappa: value,
            ci_low: quantile(&draws, tail),
            ci_high: quantile(&draws, 1.0 - tail),
            undefined_draws: bootstrap.draws - draws.len(),
            band: value.map(band),
        }
    }
}

/// The observed agreement, and that expected by chance.
fn agreements(pairs: impl ExactSizeIterator<Item = (usize, usize)>, labels: usize) -> Option<(f64, f64)> {
    let (n, mut same, mut uses) = (pairs.len() as f64, 0.0, vec![(0.0, 0.0); labels]);
    for (one, other) in pairs {
        same += f64::from(one == other);
        uses[one].0 += 1.0;
        uses[other].1 += 1.0;
    }
    (n > 0.0).then(|| (same / n, uses.iter().map(|(one, other)| one * other).sum::<f64>() / (n * n)))
}

fn kappa((observed, expected): (f64, f64)) -> Option<f64> {
    (expected < 1.0).then(|| (observed - expected) / (1.0 - expected))
}

fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let place = sorted.len().checked_sub(1)? as f64 * share;
    let (below, above) = (sorted.get(place.floor() as usize)?, sorted.get(place.ceil() as usize)?);
    Some(below + (above - below) * place.fract())
}

fn band(kappa: f64) -> &'static str {
    let bands = [(0.0, "worse than chance"), (0.2, "slight"), (0.4, "fair"), (0.6, "moderate"), (0.8, "substantial")];
    bands.into_iter().find(|(limit, _)| kappa < *limit).map_or("almost perfect", |(_, word)| word)
}

impl Experiment for Agreements {
    const NAME: &'static str = "agreement";

    fn table(&self) -> Table {
        let mut table = Table::new(&["raters", "cases", "missing", "agreement", "kappa", "low", "high", "band"]);
        for pair in &self.pairs {
            let counts = [pair.raters.join(" and "), pair.n.to_string(), pair.missing.to_string()];
            let figures = [pair.observed, pair.kappa, pair.ci_low, pair.ci_high].map(rate);
            table.push(counts.into_iter().chain(figures).chain([pair.band.unwrap_or_default().into()]));
        }
        table
    }

    fn notes(&self) -> Vec<String> {
        let Bootstrap { draws, level, seed } = self.bootstrap;
        let mut notes =
            vec![format!("The interval is a {:.0}% percentile bootstrap: {draws} draws, seed {seed}.", level * 100.0)];
        if self.pairs.iter().any(|pair| pair.kappa.is_none()) {
            notes.push("Kappa is undefined with no cases, or where both raters only ever gave the same label.".into());
        }
        notes
    }
}
