//! Matching that policies and warrants share: numeric ranges, bounded patterns and hosts.

use std::cmp::Ordering;
use std::ops::{Bound, RangeBounds};

use regex::{Regex, RegexBuilder};
use rust_decimal::Decimal;
use serde_json::Value;

/// The most memory that one compiled pattern may take. A Unicode class repeated 64 times needs 3 MiB.
pub const MAX_PATTERN_BYTES: usize = 10 << 20;

/// An interval of numbers. NaN lies in none.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Range {
    pub min: Bound<f64>,
    pub max: Bound<f64>,
}

impl Range {
    /// A range that includes its bounds. `None` is no bound.
    pub fn between(min: Option<f64>, max: Option<f64>) -> Self {
        Self { min: min.map_or(Bound::Unbounded, Bound::Included), max: max.map_or(Bound::Unbounded, Bound::Included) }
    }

    /// Whether each of `inner`'s bounds is as tight as this range's.
    pub fn covers(&self, inner: &Self) -> bool {
        let as_tight = |outer: Bound<f64>, inner: Bound<f64>, inward: Ordering| match (outer, inner) {
            (Bound::Unbounded, _) => true,
            (_, Bound::Unbounded) => false,
            (Bound::Excluded(outer), Bound::Included(inner)) => inner.partial_cmp(&outer) == Some(inward),
            (Bound::Included(outer) | Bound::Excluded(outer), Bound::Included(inner) | Bound::Excluded(inner)) => {
                inner == outer || inner.partial_cmp(&outer) == Some(inward)
            }
        };
        as_tight(self.min, inner.min, Ordering::Greater) && as_tight(self.max, inner.max, Ordering::Less)
    }

    pub fn contains(&self, number: f64) -> bool {
        !number.is_nan() && (self.min, self.max).contains(&number)
    }

    pub fn is_empty(&self) -> bool {
        match (self.min, self.max) {
            (Bound::Included(min), Bound::Included(max)) => min > max,
            (Bound::Included(min) | Bound::Excluded(min), Bound::Included(max) | Bound::Excluded(max)) => min >= max,
            _ => false,
        }
    }
}

/// Compiles an unanchored pattern that matches in linear time and bounded memory.
pub fn regex(pattern: &str) -> Result<Regex, regex::Error> {
    regex_within(pattern, MAX_PATTERN_BYTES)
}

/// As [`regex`], with another bound on its memory.
pub fn regex_within(pattern: &str, bytes: usize) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).size_limit(bytes).build()
}

/// Whether `pattern`, a host or `*.domain`, covers `host`. `*.domain` covers the domain itself too.
pub fn host_covers(pattern: &str, host: &str) -> bool {
    match pattern.strip_prefix("*.") {
        Some(domain) => host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')),
        None => pattern == host,
    }
}

/// A number, or text that spells one, as an exact decimal.
pub fn decimal(value: &Value) -> Option<Decimal> {
    let text = match value {
        Value::Number(number) => &number.to_string(),
        Value::String(text) => text.trim(),
        _ => return None,
    };
    Decimal::from_str_exact(text).or_else(|_| Decimal::from_scientific(text)).ok()
}

/// Whether `text` matches `pattern`, in which `*` stands for any run of characters.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

/// Compiles a pattern that is part of this crate's source.
#[expect(clippy::expect_used, reason = "every built-in pattern is compiled by the tests")]
pub fn built_in(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a built-in pattern is valid")
}
