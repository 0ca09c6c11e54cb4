//! Experiments that check what the scanner, a policy or a grader is worth.

pub mod ablation;
pub mod aggregate;
pub mod agreement;
mod chart;
pub mod defences;
pub mod labels;
pub mod opinion;
pub mod poisoning;
pub mod sheet;
mod table;

pub use self::chart::Chart;
pub use self::table::Table;
use serde::{Serialize, Serializer};
use serde_json::json;

/// The version of every experiment's JSON.
pub const VERSION: u64 = 1;

/// The result of an experiment. It serialises as its JSON.
pub trait Experiment: Serialize {
    /// Names its files, and is the `experiment` of its JSON.
    const NAME: &'static str;

    fn table(&self) -> Table;

    fn chart(&self) -> Option<Chart> {
        None
    }

    /// What a reader must know to weigh the table.
    fn notes(&self) -> Vec<String>;
}

/// A count out of a total.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Share {
    pub count: usize,
    pub total: usize,
}

impl Share {
    /// A share of nothing is undefined, not zero.
    pub fn rate(self) -> Option<f64> {
        wardsmith_lab::score::share(self.count, self.total)
    }

    /// Its three cells in a table: the count, the total and the rate.
    fn cells(self) -> [String; 3] {
        [self.count.to_string(), self.total.to_string(), wardsmith_lab::score::rate(self.rate())]
    }
}

impl FromIterator<bool> for Share {
    fn from_iter<I: IntoIterator<Item = bool>>(cases: I) -> Self {
        let add = |share: Self, holds| Self { count: share.count + usize::from(holds), total: share.total + 1 };
        cases.into_iter().fold(Self::default(), add)
    }
}

impl Serialize for Share {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        json!({"count": self.count, "total": self.total, "rate": self.rate()}).serialize(serializer)
    }
}
