//! The language of constraints: its operators, a condition compiled, and its test of a value.
//!
//! A policy's rules are evaluated here. A warrant template writes the same operators into the signed format.

use std::borrow::Cow;
use std::net::IpAddr;
use std::ops::Bound;

use ipnet::IpNet;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::matching::{self, Range};
use crate::net;
use crate::path::{Globs, Path};
use crate::value::{Kind, Typed};
use crate::yaml::one_or_many;

/// The operators that a policy's rule and a warrant template both take.
pub const OPERATORS: [&str; 18] = [
    "equals",
    "one_of",
    "none_of",
    "only",
    "includes",
    "at_least",
    "above",
    "at_most",
    "below",
    "contains",
    "glob",
    "regex",
    "longer_than",
    "within",
    "network",
    "all_of",
    "any_of",
    "not",
];

/// Operators, all of which must hold of one value. On a list, any item will do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Condition {
    pub equals: Option<Value>,
    pub one_of: Option<Vec<Value>>,
    pub none_of: Option<Vec<Value>>,
    /// The argument holds no values but these.
    pub only: Option<Vec<Value>>,
    /// The argument holds all of these values.
    pub includes: Option<Vec<Value>>,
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
    /// The value is an IP address in this network.
    pub network: Option<String>,
    pub above: Option<Number>,
    pub at_least: Option<Number>,
    pub below: Option<Number>,
    pub at_most: Option<Number>,
    pub longer_than: Option<usize>,
    /// The argument holds more than this many values.
    pub more_than: Option<usize>,
    pub present: Option<bool>,
    pub all_of: Vec<Condition>,
    pub any_of: Vec<Condition>,
    pub not: Option<Box<Condition>>,
}

impl Condition {
    /// The conditions directly inside this one, each with the operator that it stands under.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &Condition)> {
        let (all, any) = (self.all_of.iter(), self.any_of.iter());
        let not = self.not.as_deref().map(|part| ("not", part));
        all.map(|part| ("all_of", part)).chain(any.map(|part| ("any_of", part))).chain(not)
    }
}

/// All of a condition's operators.
#[derive(Debug, Clone, Default)]
pub struct Test {
    operators: Vec<Operator>,
    more_than: Option<usize>,
    present: Option<bool>,
    only: Option<Vec<Typed>>,
    includes: Vec<Typed>,
}

#[derive(Debug, Clone)]
enum Operator {
    OneOf(Vec<Typed>),
    NoneOf(Vec<Typed>),
    Contains(Vec<String>),
    Glob(Globs),
    Regex(Regex),
    Within(Vec<Path>),
    Host(Vec<String>),
    Internal(bool),
    Range(Range),
    LongerThan(usize),
    Network(IpNet),
    AnyOf(Vec<Test>),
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
        let typed = |values: &[Value]| values.iter().map(|value| Typed::of(&text_of(value))).collect::<Vec<_>>();
        if *condition == Condition::default() {
            return Err(("", "a condition needs an operator, such as `equals` or `glob`".into()));
        }
        let mut operators = Vec::new();
        for values in
            [condition.equals.as_ref().map(std::slice::from_ref), condition.one_of.as_deref()].into_iter().flatten()
        {
            operators.push(Operator::OneOf(typed(values)));
        }
        operators.extend(condition.none_of.as_deref().map(typed).map(Operator::NoneOf));
        if let Some(network) = &condition.network {
            let network =
                network.parse().map_err(|_| ("network", "this is not a network such as 10.0.0.0/8".into()))?;
            operators.push(Operator::Network(network));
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
        let mut alternatives = Vec::new();
        for (under, part) in condition.parts() {
            if part.more_than.is_some() || part.present.is_some() || part.only.is_some() || part.includes.is_some() {
                let why = format!("`more_than`, `present`, `only` and `includes` cannot stand under `{under}`");
                return Err((under, why));
            }
            let part = Self::new(part).map_err(|(_, why)| (under, why))?;
            match under {
                "all_of" => operators.extend(part.operators),
                "any_of" => alternatives.push(part),
                _ => operators.push(Operator::Not(part)),
            }
        }
        operators.extend((!alternatives.is_empty()).then_some(Operator::AnyOf(alternatives)));
        Ok(Self {
            operators,
            more_than: condition.more_than,
            present: condition.present,
            only: condition.only.as_deref().map(typed),
            includes: condition.includes.as_deref().map(typed).unwrap_or_default(),
        })
    }

    /// Whether one of its globs, or of its alternatives', has this property.
    pub fn any_globs(&self, wanted: &dyn Fn(&Globs) -> bool) -> bool {
        self.operators.iter().any(|operator| match operator {
            Operator::Glob(globs) => wanted(globs),
            Operator::AnyOf(parts) => parts.iter().any(|part| part.any_globs(wanted)),
            _ => false,
        })
    }

    /// Whether the condition holds of any of an argument's values.
    pub fn holds(&self, operands: &[Operand]) -> Result<bool, Unjudgeable> {
        if self.more_than.is_some_and(|count| operands.len() <= count) || self.present == Some(operands.is_empty()) {
            return Ok(false);
        }
        let values = || operands.iter().map(|operand| operand.typed());
        let has_others = self.only.as_ref().is_some_and(|only| values().any(|value| !only.contains(&value)));
        if has_others || !self.includes.iter().all(|wanted| values().any(|value| value == *wanted)) {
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

impl<'a> Operand<'a> {
    fn text(self) -> Cow<'a, str> {
        match self {
            Self::Json(value) => text_of(value),
            Self::Path(path) => path.as_str().into(),
            Self::Typed(typed) => typed.text.as_str().into(),
        }
    }

    fn typed(self) -> Typed {
        if let Self::Typed(typed) = self { typed.clone() } else { Typed::of(&self.text()) }
    }
}

impl Operator {
    fn holds(&self, operand: Operand) -> Result<bool, Unjudgeable> {
        let (text, typed) = (operand.text(), || operand.typed());
        let path = || match operand {
            Operand::Path(path) => Ok(Cow::Borrowed(path)),
            _ => Path::parse(&text, None).map(Cow::Owned).ok_or(Unjudgeable),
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
            Self::NoneOf(values) => !values.contains(&typed()),
            Self::Network(network) => {
                network.contains(&text.parse::<IpAddr>().map_err(|_| Unjudgeable)?.to_canonical())
            }
            Self::AnyOf(parts) => {
                parts.iter().map(|part| part.holds_of(operand)).collect::<Result<Vec<_>, _>>()?.contains(&true)
            }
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
