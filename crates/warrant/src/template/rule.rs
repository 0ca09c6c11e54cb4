//! Constraints with holes for facts. A fact only ever fills a place that takes a value, never a pattern's text.

use std::ops::Bound;

use super::facts::{FactError, Facts};
use crate::constraint::{self, Constraint, Range, Subpath, UrlSafe};
use crate::value::Value;

#[derive(Debug, Clone)]
pub(super) enum Operand {
    Literal(Value),
    Fact(String),
}

/// One entry of a list. A fact that is itself a list gives all its items.
#[derive(Debug, Clone)]
pub(super) struct Member {
    pub operand: Operand,
    pub when: Option<When>,
}

/// Alternatives, in each of which every fact must be present and meet its rule.
#[derive(Debug, Clone)]
pub(super) struct When(pub Vec<Vec<(String, Rule)>>);

#[derive(Debug, Clone)]
pub(super) enum Rule {
    Fixed(Constraint),
    Equals(Operand),
    OneOf(Vec<Member>),
    NoneOf(Vec<Member>),
    Only(Vec<Member>),
    Includes(Vec<Member>),
    Range(Bound<Operand>, Bound<Operand>),
    Within { root: Operand, case_sensitive: bool, allow_equal: bool },
    Network(Operand),
    PublicUrl { fixed: Box<UrlSafe>, hosts: Option<Vec<Member>> },
    All(Vec<Rule>),
    Any(Vec<Rule>),
    Not(Box<Rule>),
}

#[derive(Debug, Clone)]
pub(super) enum Unfilled {
    /// These facts grant nothing here, for this reason.
    Nothing(String),
    Bad(FactError),
}

impl Operand {
    pub(super) fn value<'a>(&'a self, facts: &'a Facts) -> Result<&'a Value, Unfilled> {
        match self {
            Self::Literal(value) => Ok(value),
            Self::Fact(name) => {
                facts.get(name).ok_or_else(|| Unfilled::Nothing(format!("the fact `{name}` is missing")))
            }
        }
    }

    pub(super) fn unfit(&self, place: &str) -> Unfilled {
        Unfilled::Bad(FactError(match self {
            Self::Literal(_) => format!("a value cannot be {place}"),
            Self::Fact(name) => format!("the fact `{name}` cannot be {place}"),
        }))
    }

    fn read<T>(&self, facts: &Facts, place: &str, read: impl Fn(&Value) -> Option<T>) -> Result<T, Unfilled> {
        read(self.value(facts)?).ok_or_else(|| self.unfit(place))
    }
}

impl When {
    pub(super) fn require(&self, facts: &Facts) -> Result<(), Unfilled> {
        let holds = |(name, rule): &(String, Rule)| {
            let fact = Operand::Fact(name.clone());
            match rule.fill(facts, true)?.matches(fact.value(facts)?, facts.now) {
                Ok(true) => Ok(()),
                _ => Err(Unfilled::Nothing(format!("the condition on `{name}` does not hold"))),
            }
        };
        let mut last = Unfilled::Nothing("no condition holds".into());
        for alternative in &self.0 {
            match alternative.iter().try_for_each(holds) {
                Err(nothing @ Unfilled::Nothing(_)) => last = nothing,
                settled => return settled,
            }
        }
        Err(last)
    }
}

impl Rule {
    /// Where the rule is `granting`, a listed thing that needs a missing fact is skipped, and the rest stands.
    /// Elsewhere, as under `not`, skipping it would allow more, so the whole rule grants nothing.
    pub(super) fn fill(&self, facts: &Facts, granting: bool) -> Result<Constraint, Unfilled> {
        Ok(match self {
            Self::Fixed(constraint) => constraint.clone(),
            Self::Equals(operand) => Constraint::Exact(operand.value(facts)?.clone()),
            Self::OneOf(members) => match values(members, facts, granting)?.as_slice() {
                [] if granting => return Err(Unfilled::Nothing("no listed value is left".into())),
                // The format lets `Exact` narrow a list, but not a list of one narrow `Exact`.
                [only] if granting => Constraint::Exact(only.clone()),
                listed => Constraint::OneOf(listed.to_vec()),
            },
            Self::NoneOf(members) => Constraint::NotOneOf(values(members, facts, false)?),
            Self::Only(members) => Constraint::Subset(values(members, facts, granting)?),
            Self::Includes(members) => Constraint::Contains(values(members, facts, false)?),
            Self::Range(min, max) => Constraint::Range(Range { min: bound(min, facts)?, max: bound(max, facts)? }),
            Self::Within { root, case_sensitive, allow_equal } => {
                let folder = |root: &Value| Subpath::new(root.as_text()?, *case_sensitive, *allow_equal);
                Constraint::Subpath(root.read(facts, "an absolute path", folder)?)
            }
            Self::Network(network) => {
                Constraint::Cidr(network.read(facts, "a network", |text| constraint::network(text.as_text()?))?)
            }
            Self::PublicUrl { fixed, hosts } => {
                let allow_domains = hosts.as_ref().map(|hosts| domains(hosts, facts, granting)).transpose()?;
                Constraint::UrlSafe(Box::new(UrlSafe { allow_domains, ..UrlSafe::clone(fixed) }))
            }
            Self::All(clauses) => {
                Constraint::All(clauses.iter().map(|clause| clause.fill(facts, granting)).collect::<Result<_, _>>()?)
            }
            Self::Any(branches) => match present(branches.iter().map(|branch| branch.fill(facts, granting)), granting)?
            {
                none if none.is_empty() => return Err(Unfilled::Nothing("no alternative is left".into())),
                branches => Constraint::Any(branches),
            },
            Self::Not(inner) => Constraint::Not(Box::new(inner.fill(facts, false)?)),
        })
    }
}

fn present<T>(parts: impl Iterator<Item = Result<T, Unfilled>>, granting: bool) -> Result<Vec<T>, Unfilled> {
    parts.filter(|part| !(granting && matches!(part, Err(Unfilled::Nothing(_))))).collect()
}

impl Member {
    fn values<'a>(&'a self, facts: &'a Facts) -> Result<&'a [Value], Unfilled> {
        self.when.iter().try_for_each(|when| when.require(facts))?;
        Ok(match (&self.operand, self.operand.value(facts)?) {
            (Operand::Fact(_), Value::List(items)) => items,
            (_, value) => std::slice::from_ref(value),
        })
    }
}

fn values(members: &[Member], facts: &Facts, granting: bool) -> Result<Vec<Value>, Unfilled> {
    Ok(present(members.iter().map(|member| member.values(facts)), granting)?.concat())
}

/// The template may write `*.example.com`. A fact is one host, or it would be a pattern.
fn domains(members: &[Member], facts: &Facts, granting: bool) -> Result<Vec<String>, Unfilled> {
    let hosts = members.iter().map(|member| {
        let is_literal = matches!(member.operand, Operand::Literal(_));
        let host = |value: &Value| value.as_text().filter(|host| is_literal || !host.contains('*')).map(str::to_owned);
        let hosts: Option<Vec<_>> = member.values(facts)?.iter().map(host).collect();
        hosts.ok_or_else(|| member.operand.unfit("a host, which has no `*`"))
    });
    Ok(present(hosts, granting)?.concat())
}

fn bound(bound: &Bound<Operand>, facts: &Facts) -> Result<Bound<f64>, Unfilled> {
    Ok(match bound {
        Bound::Included(operand) => Bound::Included(operand.read(facts, "a bound", Value::as_number)?),
        Bound::Excluded(operand) => Bound::Excluded(operand.read(facts, "a bound", Value::as_number)?),
        Bound::Unbounded => Bound::Unbounded,
    })
}
