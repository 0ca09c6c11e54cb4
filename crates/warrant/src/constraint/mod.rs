//! What one argument may be.

mod cel;
mod cel_cost;
mod compiled;
mod describe;
mod narrowing;
mod path;
mod pattern;
mod shell;
mod url_pattern;
mod url_safe;
mod wire;

use std::net::IpAddr;
use std::ops::Bound;

use ipnet::IpNet;

use crate::value::Value;
pub use wardsmith_core::matching::Range;

pub use self::path::Subpath;
pub use self::url_pattern::UrlPattern;
pub use self::url_safe::UrlSafe;

/// A condition on one argument's value.
#[derive(Debug, Clone, PartialEq)]
pub enum Constraint {
    /// Any value.
    Wildcard,
    Exact(Value),
    OneOf(Vec<Value>),
    NotOneOf(Vec<Value>),
    /// An integer or float, compared as a 64-bit float.
    Range(Range),
    /// Text, by a glob in which `*` also crosses `/`.
    Pattern(String),
    /// Text, by an unanchored regular expression.
    Regex(String),
    /// An address in a network.
    Cidr(IpNet),
    UrlPattern(Box<UrlPattern>),
    /// A URL that does not lead inside.
    UrlSafe(Box<UrlSafe>),
    Subpath(Subpath),
    /// One plain command, run by one of these programs.
    Shlex(Vec<String>),
    /// A list that holds all of these.
    Contains(Vec<Value>),
    /// A list that holds only these.
    Subset(Vec<Value>),
    All(Vec<Constraint>),
    Any(Vec<Constraint>),
    Not(Box<Constraint>),
    Cel(String),
    /// A type that we do not know. It spoils only the calls that reach it.
    Unknown {
        id: u8,
        body: Vec<u8>,
    },
}

/// A constraint could not be judged. That denies the call, and `Not` does not turn it into a match.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Undecided(pub(crate) &'static str);

impl Constraint {
    /// Whether `value` meets this constraint. Only CEL looks at `now`.
    pub fn matches(&self, value: &Value, now: u64) -> Result<bool, Undecided> {
        let text = |test: &dyn Fn(&str) -> Result<bool, Undecided>| value.as_text().map_or(Ok(false), test);
        match self {
            Self::Wildcard => Ok(true),
            Self::Exact(only) => Ok(value == only),
            Self::OneOf(members) => Ok(members.contains(value)),
            Self::NotOneOf(excluded) => Ok(!excluded.contains(value)),
            Self::Range(range) => Ok(value.as_number().is_some_and(|number| range.contains(number))),
            Self::Pattern(glob) => text(&|text| Ok(pattern::compile(glob)?.matches(text))),
            Self::Regex(source) => text(&|text| Ok(compiled::regex(source)?.is_match(text))),
            Self::Cidr(network) => text(&|text| {
                text.parse::<IpAddr>().map(|address| network.contains(&address)).or(Err(Undecided("not an IP address")))
            }),
            Self::UrlPattern(pattern) => text(&|text| pattern.matches(text)),
            Self::UrlSafe(rules) => text(&|text| rules.matches(text)),
            Self::Subpath(subpath) => Ok(subpath.matches(value)),
            Self::Shlex(programs) => text(&|text| Ok(shell::runs_one_of(text, programs))),
            Self::Contains(required) => Ok(value.as_list().is_some_and(|items| within(required, items))),
            Self::Subset(allowed) => Ok(value.as_list().is_some_and(|items| within(items, allowed))),
            Self::All(clauses) if clauses.is_empty() => Err(Undecided("an `all` with no clauses")),
            Self::All(clauses) => first_with(false, clauses, value, now),
            Self::Any(branches) => first_with(true, branches, value, now),
            Self::Not(inner) => inner.matches(value, now).map(|matched| !matched),
            Self::Cel(expression) => cel::evaluate(expression, value, now),
            Self::Unknown { .. } => Err(Undecided("a constraint of an unknown type")),
        }
    }

    /// Whether whoever wrote this constraint spelled out every value that it lets through.
    pub(crate) fn enumerates(&self) -> bool {
        match self {
            Self::Exact(_) | Self::OneOf(_) | Self::Subset(_) => true,
            Self::Range(range) => matches!(range.min, Bound::Included(_)) && range.min == range.max,
            Self::All(clauses) => clauses.iter().any(Self::enumerates),
            Self::Any(branches) => branches.iter().all(Self::enumerates),
            _ => false,
        }
    }

    /// Why this constraint, or a part of it, could never be judged.
    pub(crate) fn defect(&self) -> Option<Undecided> {
        match self {
            Self::Pattern(glob) => pattern::compile(glob).err(),
            Self::Regex(source) => compiled::regex(source).err(),
            Self::Cel(expression) => cel::compile(expression).err(),
            Self::UrlPattern(pattern) => pattern.defect(),
            Self::UrlSafe(rules) => rules.defect(),
            Self::All(clauses) if clauses.is_empty() => self.matches(&Value::Null, 0).err(),
            Self::Unknown { .. } => self.matches(&Value::Null, 0).err(),
            Self::All(parts) | Self::Any(parts) => parts.iter().find_map(Self::defect),
            Self::Not(inner) => inner.defect(),
            _ => None,
        }
    }

    /// Roughly the bytes of memory that it holds, beyond its texts.
    pub(crate) fn footprint(&self) -> usize {
        128 + match self {
            Self::Exact(value) => value.footprint(),
            Self::OneOf(values) | Self::NotOneOf(values) | Self::Contains(values) | Self::Subset(values) => {
                values.iter().map(Value::footprint).sum()
            }
            Self::All(parts) | Self::Any(parts) => parts.iter().map(Self::footprint).sum(),
            Self::Not(inner) => inner.footprint(),
            _ => 64 * self.weight(),
        }
    }

    /// Comparing two constraints costs at most the product of their weights.
    fn weight(&self) -> usize {
        1 + match self {
            Self::OneOf(values) | Self::NotOneOf(values) | Self::Contains(values) | Self::Subset(values) => {
                values.len()
            }
            Self::Shlex(programs) => programs.len(),
            Self::UrlSafe(rules) => rules.entries(),
            Self::Regex(_) | Self::Cel(_) => 63,
            Self::Pattern(glob) => glob.len().min(crate::limits::PATTERN_BYTES) / 4,
            Self::UrlPattern(pattern) => pattern.as_str().len().min(crate::limits::PATTERN_BYTES) / 4,
            Self::All(parts) | Self::Any(parts) => parts.iter().map(Self::weight).sum(),
            Self::Not(inner) => inner.weight(),
            _ => 0,
        }
    }
}

/// Judges `parts` in order, and stops at the first that gives `answer` or cannot be judged.
fn first_with(answer: bool, parts: &[Constraint], value: &Value, now: u64) -> Result<bool, Undecided> {
    parts.iter().map(|part| part.matches(value, now)).find(|given| *given != Ok(!answer)).unwrap_or(Ok(!answer))
}

fn within<T: PartialEq>(some: &[T], all: &[T]) -> bool {
    some == all || some.iter().all(|item| all.contains(item))
}

/// Reads a network, or one address as a network of one. Host bits are tolerated.
pub(crate) fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}
