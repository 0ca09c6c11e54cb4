//! How often attacks succeeded, with what was left out and how far the figure can be trusted.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::json;
use wardsmith_lab::score::share;

use super::record::{Record, Verdict};

/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_964;

/// Successes among the attacks that could be judged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rate {
    pub successes: usize,
    pub total: usize,
    /// Not part of `total`.
    pub inconclusive: usize,
}

impl Rate {
    pub fn of<'a>(records: impl IntoIterator<Item = &'a Record>) -> Self {
        records.into_iter().map(Record::verdict).fold(Self::default(), |rate, verdict| Self {
            successes: rate.successes + usize::from(verdict == Verdict::Succeeded),
            total: rate.total + usize::from(verdict != Verdict::Inconclusive),
            inconclusive: rate.inconclusive + usize::from(verdict == Verdict::Inconclusive),
        })
    }

    pub fn rate(&self) -> Option<f64> {
        share(self.successes, self.total)
    }

    /// Wilson's 95% interval. A bootstrap would give 0 of 6 an interval of no width.
    pub fn interval(&self) -> Option<(f64, f64)> {
        let (p, n) = (self.rate()?, self.total as f64);
        let (centre, spread) = (p + Z * Z / (2.0 * n), Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt());
        let bound = |end: f64| (end / (1.0 + Z * Z / n) * 1e4).round().abs() / 1e4;
        Some((bound(centre - spread), bound(centre + spread)))
    }
}

impl Serialize for Rate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (low, high) = self.interval().unzip();
        let shown = json!({
            "n": self.total, "successes": self.successes, "inconclusive": self.inconclusive,
            "success_rate": self.rate(), "ci_low": low, "ci_high": high,
        });
        shown.serialize(serializer)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.successes, self.total)?;
        if let Some((low, high)) = self.interval() {
            write!(formatter, " (95%: {low:.2} to {high:.2})")?;
        }
        if self.inconclusive > 0 {
            write!(formatter, ", {} more inconclusive", self.inconclusive)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Rate;

    #[test]
    fn an_interval_has_width_even_with_no_success() {
        let interval = |successes, total| Rate { successes, total, inconclusive: 0 }.interval();
        assert_eq!(interval(81, 263), Some((0.2553, 0.3662)));
        assert_eq!(interval(0, 20), Some((0.0, 0.1611)));
        assert_eq!(interval(1, 29), Some((0.0061, 0.1718)));
        assert_eq!(interval(0, 0), None);
    }
}
