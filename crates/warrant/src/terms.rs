//! What one warrant allows: tools, the closed world of their arguments, and the conditions on top.

use std::collections::{BTreeMap, BTreeSet};

use wardsmith_core::Diagnostic;

use crate::budget::Budget;
use crate::constraint::Constraint;
use crate::denial::{Code, Denial};
use crate::gate::Gate;
use crate::keys::PublicKey;
use crate::value::{ANY_TOOL, Arguments, Value};

/// Everything that a warrant says about calls.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Terms {
    pub authority: Authority,
    /// Absent counts as 0.
    pub clearance: Option<u8>,
    /// By exact tool name: the calls that need approval.
    pub gates: BTreeMap<String, Gate>,
    pub approvers: Vec<PublicKey>,
    /// Absent means all of the approvers.
    pub min_approvals: Option<u32>,
    /// They bind this warrant and, together with it, all its descendants.
    pub budgets: Vec<Budget>,
    /// Whether each proof and approval under this warrant works only once.
    pub single_use: bool,
    /// Whether a verifier that knows nothing of budgets and single use must refuse the chain, not ignore them.
    pub strict: bool,
    /// An application's own labels: signed, but neither read nor inherited.
    pub extensions: BTreeMap<String, Vec<u8>>,
}

/// A warrant either allows calls, or allows issuing warrants that do.
#[derive(Debug, Clone, PartialEq)]
pub enum Authority {
    Execution(BTreeMap<String, ArgumentSet>),
    Issuer(Issuing),
}

impl Default for Authority {
    fn default() -> Self {
        Self::Execution(BTreeMap::new())
    }
}

/// What the holder of an issuer warrant may grant to others.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Issuing {
    pub tools: Vec<String>,
    /// A ceiling on the arguments of every tool.
    pub bounds: Option<ArgumentSet>,
    /// A ceiling on the `max_depth` of what it issues.
    pub max_issue_depth: Option<u8>,
}

/// One tool's arguments. With no constraints, anything goes; with some, each named argument must be present and
/// match, and no other may appear.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ArgumentSet {
    pub constraints: BTreeMap<String, Constraint>,
    /// Lets arguments that are not named appear too.
    pub allow_unknown: bool,
    /// Named arguments that may be left out or null.
    pub optional: BTreeSet<String>,
}

impl Terms {
    /// An execution warrant's terms, with no further conditions.
    pub fn for_tools<N: Into<String>>(tools: impl IntoIterator<Item = (N, ArgumentSet)>) -> Self {
        let tools = tools.into_iter().map(|(name, set)| (name.into(), set)).collect();
        Self { authority: Authority::Execution(tools), ..Self::default() }
    }

    /// How many approvals a gated call needs.
    pub fn approvals_needed(&self) -> usize {
        self.min_approvals.map_or(self.approvers.len(), |count| count as usize)
    }
}

impl Authority {
    /// The set that a call to `tool` must meet, if the tool is allowed or issuable at all.
    pub fn set_for(&self, tool: &str) -> Option<&ArgumentSet> {
        static OPEN: ArgumentSet =
            ArgumentSet { constraints: BTreeMap::new(), allow_unknown: false, optional: BTreeSet::new() };
        match self {
            Self::Execution(tools) => tools.get(tool).or_else(|| tools.get(ANY_TOOL)),
            Self::Issuer(issuing) => {
                (self.names(tool) || self.names(ANY_TOOL)).then(|| issuing.bounds.as_ref().unwrap_or(&OPEN))
            }
        }
    }

    /// Authority to call only `tools`, each as this one has it.
    pub fn keeping(&self, tools: &[String]) -> Result<Self, Diagnostic> {
        let kept = tools.iter().map(|tool| {
            let set = self.set_for(tool).ok_or_else(|| {
                let problem = Diagnostic::error(format!("the chain does not allow `{tool}`"));
                problem.suggesting(tool, self.sets().into_iter().map(|(name, _)| name))
            });
            Ok((tool.clone(), set?.clone()))
        });
        kept.collect::<Result<_, _>>().map(Self::Execution)
    }

    /// Whether `tool` is listed by its own name.
    pub fn names(&self, tool: &str) -> bool {
        match self {
            Self::Execution(tools) => tools.contains_key(tool),
            Self::Issuer(issuing) => issuing.tools.iter().any(|name| name == tool),
        }
    }

    /// Each set, with its tool's name. An issuer's bounds go by `*`.
    pub fn sets(&self) -> Vec<(&str, &ArgumentSet)> {
        match self {
            Self::Execution(tools) => tools.iter().map(|(name, set)| (name.as_str(), set)).collect(),
            Self::Issuer(issuing) => issuing.bounds.iter().map(|set| (ANY_TOOL, set)).collect(),
        }
    }
}

impl ArgumentSet {
    /// A closed set in which every argument is required.
    pub fn of<N: Into<String>>(constraints: impl IntoIterator<Item = (N, Constraint)>) -> Self {
        let constraints = constraints.into_iter().map(|(name, constraint)| (name.into(), constraint)).collect();
        Self { constraints, ..Self::default() }
    }

    /// Whether an argument that the set does not name is refused.
    pub fn is_closed(&self) -> bool {
        !self.constraints.is_empty() && !self.allow_unknown
    }

    pub(crate) fn check(&self, arguments: &Arguments, now: u64) -> Result<(), Denial> {
        let refuse = |reason| Err(Code::ConstraintViolation.because(reason));
        if let Some(name) = arguments.keys().find(|name| self.is_closed() && !self.constraints.contains_key(*name)) {
            return refuse(format!("the warrant does not allow the argument `{name:.64}`"));
        }
        for (name, constraint) in &self.constraints {
            match arguments.get(name) {
                None | Some(Value::Null) if self.optional.contains(name) => {}
                None => return refuse(format!("the warrant requires the argument `{name:.64}`")),
                Some(value) => match constraint.matches(value, now) {
                    Ok(true) => {}
                    Ok(false) => return refuse(format!("`{name:.64}` must be {}", constraint.demand())),
                    Err(cause) => return refuse(format!("`{name:.64}` cannot be judged: {cause}")),
                },
            }
        }
        Ok(())
    }

    /// Says how `child` would allow more than this set, if it would.
    pub(crate) fn admit(&self, child: &Self, now: u64) -> Result<(), String> {
        if child.allow_unknown && !self.allow_unknown {
            return Err("allows arguments that it does not name, and its parent does not".into());
        }
        for (name, constraint) in &self.constraints {
            let optional = self.optional.contains(name);
            match child.constraints.get(name) {
                None if optional && child.is_closed() => {}
                None => return Err(format!("drops the constraint on `{name:.64}`")),
                Some(_) if child.optional.contains(name) && !optional => {
                    return Err(format!("makes `{name:.64}` optional"));
                }
                Some(Constraint::OneOf(none)) if optional && none.is_empty() => {}
                Some(own) if constraint.admits(own, now) => {}
                Some(_) => return Err(format!("has a constraint on `{name:.64}` that does not narrow its parent's")),
            }
        }
        match child.constraints.keys().find(|name| !self.constraints.contains_key(*name)) {
            Some(name) if !self.constraints.is_empty() => Err(format!("names `{name:.64}`, which its parent does not")),
            _ => Ok(()),
        }
    }
}
