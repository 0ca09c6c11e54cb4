//! Templates: a short YAML file that turns trusted facts into a warrant.

mod facts;
mod load;
mod load_rule;
mod reader;
mod rule;
mod suggest;
mod unprotected;

use std::collections::BTreeMap;

use serde_json::Value as Json;

pub use self::facts::FactError;
use self::facts::{FactType, Facts};
pub use self::load::parse_duration;
use self::rule::{Operand, Rule, Unfilled, When};
pub use self::suggest::{ToolUse, suggest_template};
pub use self::unprotected::{Unknown, Unprotected};
use crate::budget::Budget;
use crate::constraint::Constraint;
use crate::gate::{Gate, Trigger};
use crate::keys::PublicKey;
use crate::mint::Draft;
use crate::terms::{ArgumentSet, Authority, Issuing, Terms};
use crate::value::ANY_TOOL;

/// A template that fits its facts' types and its tools' schemas. [`Template::load`] is the only way to get one.
#[derive(Debug, Clone)]
pub struct Template {
    facts: BTreeMap<String, FactType>,
    lifetime: u64,
    delegations: Option<u8>,
    /// The terms that no fact changes.
    fixed: Terms,
    tools: BTreeMap<String, Tool>,
    /// With this, `tools` only says what may be issued, and this is the ceiling on their arguments.
    issuer_bounds: Option<Arguments>,
    budgets: Vec<BudgetRule>,
}

/// A template with its facts filled in.
#[derive(Debug, Clone, PartialEq)]
pub struct Filled {
    /// For [`Chain::mint`](crate::Chain::mint) or [`Chain::narrow`](crate::Chain::narrow).
    pub draft: Draft,
    /// Each tool that was left out, and why.
    pub withheld: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Default)]
struct Tool {
    when: Option<When>,
    arguments: Arguments,
    approval: Option<ApprovalRule>,
}

#[derive(Debug, Clone, Default)]
struct Arguments {
    /// Each rule, and whether the argument is optional.
    named: BTreeMap<String, (Rule, bool)>,
    allow_unknown: bool,
}

#[derive(Debug, Clone, Default)]
struct ApprovalRule {
    /// Empty means that every call needs approval.
    unless: BTreeMap<String, Rule>,
    message: Option<String>,
}

#[derive(Debug, Clone)]
struct BudgetRule {
    /// All but the limit and the shared name.
    fixed: Budget,
    max: Operand,
    /// The parts of the shared name. Empty means that the counter is this warrant's own.
    shared: Vec<Operand>,
}

impl Template {
    /// Fills in `facts`, a JSON object from the application's own records.
    ///
    /// A fact that is missing or null grants nothing: whatever needs it is left out. One of the wrong type is an error.
    pub fn fill(&self, facts: &Json, holder: PublicKey, now: u64) -> Result<Filled, FactError> {
        let facts = Facts::read(&self.facts, facts, now)?;
        let budgets: Vec<_> = self.budgets.iter().map(|rule| (rule, rule.fill(&facts))).collect();
        let bounds = self.issuer_bounds.as_ref().map(|bounds| bounds.fill(&facts));
        let (mut terms, mut sets, mut withheld) = (self.fixed.clone(), BTreeMap::new(), BTreeMap::new());
        for (name, tool) in &self.tools {
            let mut own_budgets = budgets.iter().filter(|(rule, _)| rule.fixed.covers(name) || name == ANY_TOOL);
            let unmet = own_budgets.find_map(|(_, budget)| budget.clone().err());
            let unmet = unmet.or_else(|| bounds.clone()?.err());
            match unmet.map_or_else(|| tool.fill(&facts), Err) {
                Ok((set, gate)) => {
                    sets.insert(name.clone(), set);
                    terms.gates.extend(gate.map(|gate| (name.clone(), gate)));
                }
                Err(Unfilled::Nothing(reason)) => _ = withheld.insert(name.clone(), reason),
                Err(Unfilled::Bad(error)) => return Err(error),
            }
        }
        // Under `*`, leaving a tool out would hand it to the wider set.
        if !withheld.is_empty() && sets.remove(ANY_TOOL).is_some() {
            withheld.insert(ANY_TOOL.into(), "it would cover a tool that is withheld".into());
        }
        terms.budgets = budgets.into_iter().filter_map(|(_, budget)| budget.ok()).collect();
        terms.authority = match bounds {
            Some(Ok(bounds)) if !sets.is_empty() => {
                let bounds = Some(bounds).filter(|bounds| !bounds.constraints.is_empty());
                Authority::Issuer(Issuing { tools: sets.into_keys().collect(), bounds, max_issue_depth: None })
            }
            _ => Authority::Execution(sets),
        };
        Ok(Filled {
            draft: Draft { delegations: self.delegations, ..Draft::new(terms, holder, self.lifetime) },
            withheld,
        })
    }

    /// Seconds for which its warrants live.
    pub fn lifetime(&self) -> u64 {
        self.lifetime
    }
}

impl Tool {
    fn fill(&self, facts: &Facts) -> Result<(ArgumentSet, Option<Gate>), Unfilled> {
        self.when.iter().try_for_each(|when| when.require(facts))?;
        Ok((self.arguments.fill(facts)?, self.approval.as_ref().map(|rule| rule.fill(facts)).transpose()?))
    }
}

impl Arguments {
    fn fill(&self, facts: &Facts) -> Result<ArgumentSet, Unfilled> {
        let mut set = ArgumentSet { allow_unknown: self.allow_unknown, ..ArgumentSet::default() };
        for (name, (rule, optional)) in &self.named {
            let constraint = match rule.fill(facts, true) {
                Err(Unfilled::Nothing(_)) if *optional => Constraint::OneOf(Vec::new()),
                Err(Unfilled::Nothing(reason)) => return Err(Unfilled::Nothing(format!("for `{name}`, {reason}"))),
                filled => filled?,
            };
            set.constraints.insert(name.clone(), constraint);
            set.optional.extend(optional.then(|| name.clone()));
        }
        Ok(set)
    }
}

impl ApprovalRule {
    fn fill(&self, facts: &Facts) -> Result<Gate, Unfilled> {
        let triggers = self.unless.iter().map(|(name, rule)| match rule.fill(facts, true) {
            Ok(exempt) => Ok((name.clone(), Trigger::Unless(exempt))),
            Err(Unfilled::Nothing(_)) => Ok((name.clone(), Trigger::Always)),
            Err(bad) => Err(bad),
        });
        let arguments = Some(triggers.collect::<Result<BTreeMap<_, _>, _>>()?).filter(|triggers| !triggers.is_empty());
        Ok(Gate { arguments, message: self.message.clone() })
    }
}

impl BudgetRule {
    fn fill(&self, facts: &Facts) -> Result<Budget, Unfilled> {
        let limit = crate::budget::limit(self.max.value(facts)?).ok_or_else(|| self.max.unfit("a budget's `max`"))?;
        // As a JSON list, no fact can pass for a part of another name.
        let parts: Vec<Json> =
            self.shared.iter().map(|part| part.value(facts).map(crate::Value::to_json)).collect::<Result<_, _>>()?;
        Ok(Budget { limit, shared: (!parts.is_empty()).then(|| Json::from(parts).to_string()), ..self.fixed.clone() })
    }
}
