//! Constraints in words, for people who inspect a chain.

use std::fmt::{self, Display};
use std::ops::Bound;

use super::{Constraint, Range, UrlSafe};

impl Constraint {
    /// What sort of constraint this is, with none of its values: fit for a denial that a model will read.
    pub(crate) fn demand(&self) -> &'static str {
        match self {
            Self::Exact(_) => "the value that the warrant pins",
            Self::OneOf(_) => "one of the values that the warrant lists",
            Self::Range(_) => "a number in the warrant's range",
            Self::Subset(_) => "a list of only those values that the warrant lists",
            Self::Subpath(_) => "a path under the warrant's folder",
            Self::Cidr(_) => "an address in the warrant's network",
            Self::UrlPattern(_) | Self::UrlSafe(_) => "a URL that the warrant allows",
            Self::Shlex(_) => "a single command that the warrant allows",
            _ => "a value that the warrant allows",
        }
    }
}

impl Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wildcard => write!(f, "any value"),
            Self::Exact(value) => write!(f, "exactly {value}"),
            Self::OneOf(values) => write!(f, "one of [{}]", joined(values, ", ")),
            Self::NotOneOf(values) => write!(f, "none of [{}]", joined(values, ", ")),
            Self::Range(range) => f.write_str(&bounds(range)),
            Self::Pattern(glob) => write!(f, "glob {glob:?}"),
            Self::Regex(source) => write!(f, "regex {source:?}"),
            Self::Cidr(network) => write!(f, "an address in {network}"),
            Self::UrlPattern(pattern) => write!(f, "a URL like {:?}", pattern.as_str()),
            Self::UrlSafe(rules) => rules.fmt(f),
            Self::Subpath(path) => {
                let case = if path.case_sensitive { "" } else { ", in any case" };
                write!(f, "a path {} {:?}{case}", if path.allow_equal { "within" } else { "below" }, path.root)
            }
            Self::Shlex(programs) => write!(f, "one command run by {programs:?}"),
            Self::Contains(values) => write!(f, "a list with all of [{}]", joined(values, ", ")),
            Self::Subset(values) => write!(f, "a list of only [{}]", joined(values, ", ")),
            Self::All(clauses) => write!(f, "all of ({})", joined(clauses, "; ")),
            Self::Any(branches) => write!(f, "any of ({})", joined(branches, "; ")),
            Self::Not(inner) => write!(f, "not ({inner})"),
            Self::Cel(expression) => write!(f, "CEL {expression:?}"),
            Self::Unknown { id, .. } => write!(f, "unknown type {id}, which matches nothing"),
        }
    }
}

fn bounds(range: &Range) -> String {
    let side = |bound, included, excluded| match bound {
        Bound::Included(number) => Some(format!("{included} {number}")),
        Bound::Excluded(number) => Some(format!("{excluded} {number}")),
        Bound::Unbounded => None,
    };
    let sides: Vec<_> =
        side(range.min, "at least", "above").into_iter().chain(side(range.max, "at most", "below")).collect();
    if sides.is_empty() { "any number".into() } else { sides.join(", ") }
}

impl Display for UrlSafe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a URL with scheme {:?}", self.schemes)?;
        self.allow_domains.iter().try_for_each(|domains| write!(f, ", at {domains:?}"))?;
        self.deny_domains.iter().try_for_each(|domains| write!(f, ", not at {domains:?}"))?;
        self.allow_ports.iter().try_for_each(|ports| write!(f, ", on port {ports:?}"))?;
        let classes = ["private", "loopback", "metadata", "reserved", "an internal name"];
        classes
            .iter()
            .zip(self.flags())
            .filter(|(_, blocked)| *blocked)
            .try_for_each(|(class, _)| write!(f, ", not {class}"))
    }
}

fn joined<T: Display>(items: &[T], separator: &str) -> String {
    items.iter().map(T::to_string).collect::<Vec<_>>().join(separator)
}
