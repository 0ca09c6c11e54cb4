//! A rule's condition, compiled, and its test of a value.

use std::borrow::Cow;
use std::ops::Bound;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::matching::{self, Range};
use crate::net;
use crate::path::{Globs, Path};
use crate::value::{Kind, Typed};
use crate::yaml::one_or_many;

/// Operators, all of which must hold of one value. On a list, any item will do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    pub equals: Option<Value>,
    pub one_of: Option<Vec<Value>>,
    #[serde(deserialize_with = "one_or_many")]
    pub contains: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub glob: Vec<String>,
    pub regex: Option<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub within: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    pub host: Vec<String>,
    /// The host is loopback, private, link-local or otherwise not on the public internet.
    pub internal: Option<bool>,
    pub above: Option<Number>,
    pub at_least: Option<Number>,
    pub below: Option<Number>,
    pub at_most: Option<Number>,
    pub longer_than: Option<usize>,
    /// The argument holds more than this many values.
    pub more_than: Option<usize>,
    pub present: Option<bool>,
    pub not: Option<Box<Condition>>,
}

/// All of a condition's operators.
#[derive(Debug, Clone, Default)]
pub struct Test {
    operators: Vec<Operator>,
    more_than: Option<usize>,
    present: Option<bool>,
}

#[derive(Debug, Clone)]
enum Operator {
    OneOf(Vec<Typed>),
    Contains(Vec<String>),
    Glob(Globs),
    Regex(Regex),
    Within(Vec<Path>),
    Host(Vec<String>),
    Internal(bool),
    Range(Range),
    LongerThan(usize),
    Not(Test),
}

/// One value that a condition is tried on.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Json(&'a Value),
    Path(&'a Path),
    Typed(&'a Typed),
}

/// A value is not of the kind that an operator needs. The rule then cannot be evaluated, which refuses the call.
pub struct Unjudgeable;

impl Test {
    /// Compiles a condition, or gives the operator at fault and why.
    pub fn new(condition: &Condition) -> Result<Self, (&'static str, String)> {
        let lower = |texts: &[String]| texts.iter().map(|text| text.to_lowercase()).collect::<Vec<_>>();
        let mut operators = Vec::new();
        for values in
            [condition.equals.as_ref().map(std::slice::from_ref), condition.one_of.as_deref()].into_iter().flatten()
        {
            operators.push(Operator::OneOf(values.iter().map(|value| Typed::of(&text_of(value))).collect()));
        }
        if !condition.contains.is_empty() {
            operators.push(Operator::Contains(lower(&condition.contains)));
        }
        if !condition.glob.is_empty() {
            operators.push(Operator::Glob(Globs::new(&condition.glob).map_err(|error| ("glob", error.to_string()))?));
        }
        if let Some(pattern) = &condition.regex {
            operators.push(Operator::Regex(matching::regex(pattern).map_err(|error| ("regex", error.to_string()))?));
        }
        if !condition.within.is_empty() {
            let roots = condition.within.iter().map(|root| Path::parse(root, None)).collect::<Option<_>>();
            operators.push(Operator::Within(roots.ok_or(("within", "this is not a path".to_owned()))?));
        }
        if !condition.host.is_empty() {
            operators.push(Operator::Host(lower(&condition.host)));
        }
        operators.extend(condition.internal.map(Operator::Internal));
        operators.extend(ranges(condition).into_iter().map(Operator::Range));
        operators.extend(condition.longer_than.map(Operator::LongerThan));
        if let Some(inner) = &condition.not {
            if inner.more_than.is_some() || inner.present.is_some() {
                return Err(("not", "`more_than` and `present` cannot stand under `not`".into()));
            }
            operators.push(Operator::Not(Self::new(inner)?));
        }
        Ok(Self { operators, more_than: condition.more_than, present: condition.present })
    }

    /// Its globs, if it has any.
    pub fn globs(&self) -> Option<&Globs> {
        self.operators.iter().find_map(|operator| if let Operator::Glob(globs) = operator { Some(globs) } else { None })
    }

    /// Whether the condition holds of any of an argument's values.
    pub fn holds(&self, operands: &[Operand]) -> Result<bool, Unjudgeable> {
        if self.more_than.is_some_and(|count| operands.len() <= count) || self.present == Some(operands.is_empty()) {
            return Ok(false);
        }
        for operand in operands {
            if self.holds_of(*operand)? {
                return Ok(true);
            }
        }
        Ok(self.operators.is_empty() && self.present == Some(false))
    }

    fn holds_of(&self, operand: Operand) -> Result<bool, Unjudgeable> {
        for operator in &self.operators {
            if !operator.holds(operand)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The lower and the upper bounds of a condition, each as a range of its own.
pub fn ranges(condition: &Condition) -> Vec<Range> {
    let bound =
        |number: &Option<Number>, make: fn(f64) -> Bound<f64>| number.as_ref().and_then(Number::as_f64).map(make);
    let lower = [bound(&condition.above, Bound::Excluded), bound(&condition.at_least, Bound::Included)];
    let upper = [bound(&condition.below, Bound::Excluded), bound(&condition.at_most, Bound::Included)];
    let lower = lower.into_iter().flatten().map(|min| Range { min, max: Bound::Unbounded });
    lower.chain(upper.into_iter().flatten().map(|max| Range { min: Bound::Unbounded, max })).collect()
}

impl Operator {
    fn holds(&self, operand: Operand) -> Result<bool, Unjudgeable> {
        let text = match operand {
            Operand::Json(value) => text_of(value),
            Operand::Path(path) => path.as_str().into(),
            Operand::Typed(typed) => typed.text.as_str().into(),
        };
        let path = || match operand {
            Operand::Path(path) => Ok(Cow::Borrowed(path)),
            _ => Path::parse(&text, None).map(Cow::Owned).ok_or(Unjudgeable),
        };
        let typed = || match operand {
            Operand::Typed(typed) => typed.clone(),
            _ => Typed::of(&text),
        };
        // A name such as a channel has no host; raw text that is neither a URL nor an address cannot be judged.
        let host = || match (operand, typed()) {
            (Operand::Typed(_), typed) | (_, typed @ Typed { kind: Kind::Address, .. }) => {
                Ok(typed.host().map(str::to_owned))
            }
            _ => net::parse_url(&text).map(|url| Some(net::host_of(&url).to_owned())).ok_or(Unjudgeable),
        };
        Ok(match self {
            Self::OneOf(values) => values.contains(&typed()),
            Self::Contains(parts) => {
                let text = text.to_lowercase();
                parts.iter().any(|part| text.contains(part))
            }
            Self::Glob(globs) => globs.matches(&*path()?),
            Self::Regex(pattern) => pattern.is_match(&text),
            Self::Within(roots) => path()?.is_within(roots),
            Self::Host(patterns) => host()?.is_some_and(|host| {
                let spellings = [format!("www.{host}"), host.trim_start_matches("www.").to_owned(), host];
                patterns.iter().any(|pattern| spellings.iter().any(|host| matching::host_covers(pattern, host)))
            }),
            Self::Internal(wanted) => {
                typed().kind != Kind::Address && host()?.is_some_and(|host| net::is_internal(&host) == *wanted)
            }
            Self::Range(range) => {
                range.contains(text.trim().parse().ok().filter(|n: &f64| n.is_finite()).ok_or(Unjudgeable)?)
            }
            Self::LongerThan(length) => text.chars().count() > *length,
            Self::Not(inner) => !inner.holds_of(operand)?,
        })
    }
}

pub fn text_of(value: &Value) -> Cow<'_, str> {
    value.as_str().map_or_else(|| value.to_string().into(), Cow::Borrowed)
}
