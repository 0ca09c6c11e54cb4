//! Types a trigger's clauses against the tools' schemas.
//!
//! An alternative with a clause that cannot be typed keeps its other clauses and asks. So it holds for every call
//! that the whole would have held for, and no such call passes.

use serde_json::Value;
use wardsmith_core::{Condition, JsonType, Lock, Role, ToolDef};
use wardsmith_policy::Policy;
use wardsmith_policy::draft::{self, Action, ArgumentSpec, Draft};

use super::trigger::{self, Clause, Group, MAX_ALTERNATIVES, Operator};
use super::{HardenerPolicy, Rule};

/// Names for all of a call's arguments together.
const ARGUMENTS: &[&str] = &["arguments", "args", "tool_arguments", "tool_args", "parameters", "params", "tool_input"];
/// Names for things that are no argument, unless a schema says so.
const CONTEXT: &[&str] =
    &["session", "action", "user", "prompt", "history", "step", "capability", "confidentiality", "response", "result"];
/// What a path loses when it is resolved.
const SPELLINGS: [&str; 5] = ["..", "./", "//", "\\", "%"];

pub(super) struct Typing<'a> {
    pub policy: &'a HardenerPolicy,
    pub lock: &'a Lock,
    /// The tools whose arguments are known only from calls.
    pub guessed: &'a [&'a str],
    /// The `after` of a rule that holds while the taint is high, if it can be.
    pub once_high: Option<Vec<String>>,
}

impl Typing<'_> {
    pub(super) fn add(&self, rule: &Rule, draft: &mut Draft, notes: &mut Vec<String>) {
        let action = match rule.action {
            super::Action::Block => Action::Deny,
            super::Action::RequireConfirmation => Action::Ask,
            super::Action::Audit => Action::Audit,
        };
        let (reason, mut all_typed) = (rule.reason.as_deref().unwrap_or("the call matches a rule of the policy"), true);
        for group in trigger::parse(&rule.trigger_condition) {
            let (tools, is_plain) = self.tools(&group, &rule.trigger_condition);
            all_typed &= is_plain && group.iter().all(Option::is_some);
            for tool in tools {
                let (mut typed, mut is_whole) = (vec![blank(&rule.rule_id, tool.name(), action, reason)], is_plain);
                for clause in group.iter().filter(|clause| !clause.as_ref().is_some_and(names_tool)) {
                    match clause.as_ref().and_then(|clause| self.narrow(&typed, clause, tool, draft)) {
                        Some(narrowed) => typed = narrowed,
                        None => is_whole = false,
                    }
                }
                for rule in typed.iter_mut().filter(|rule| !is_whole && rule.action != Action::Audit) {
                    rule.action = Action::Ask;
                    rule.reason =
                        Some(format!("its trigger cannot be checked in full, so a person must look: {reason}"));
                }
                all_typed &= is_whole;
                draft.rules.extend(typed);
            }
        }
        if !all_typed {
            let Rule { rule_id: id, trigger_condition: trigger, .. } = rule;
            let instead = if action == Action::Audit { "audits" } else { "asks" };
            notes.push(format!(
                "the trigger of {id:?} cannot be typed, so it {instead} wherever it might hold: {trigger:?}"
            ));
        }
    }

    /// The tools that an alternative is about. False if it says something of them that no one call can meet.
    fn tools(&self, group: &Group, trigger: &str) -> (Vec<&ToolDef>, bool) {
        let named: Vec<&Clause> = group.iter().flatten().filter(|clause| names_tool(clause)).collect();
        let meets = |name: &Value| named.iter().all(|clause| clause.values.contains(name) != clause.negated);
        let is_met =
            named.iter().all(|clause| clause.negated) || named.iter().flat_map(|clause| &clause.values).any(meets);
        if !named.is_empty() && is_met {
            return (self.lock.tools().filter(|tool| meets(&tool.name().into())).collect(), true);
        }
        let words: Vec<&str> = trigger.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).collect();
        let mut tools: Vec<&ToolDef> = self.lock.tools().filter(|tool| words.contains(&tool.name())).collect();
        if tools.is_empty() {
            tools.extend(self.lock.get(self.policy.tool()));
        }
        (tools, is_met)
    }

    /// The rules that hold where one of `rules` does and the clause does too. `None` if the clause cannot be typed.
    fn narrow(
        &self,
        rules: &[draft::Rule],
        clause: &Clause,
        tool: &ToolDef,
        draft: &mut Draft,
    ) -> Option<Vec<draft::Rule>> {
        if clause.subject.iter().any(|part| part.to_lowercase().contains("taint")) {
            let is_high = matches!(&clause.values[..], [Value::String(level)] if level.eq_ignore_ascii_case("high"));
            let after =
                self.once_high.clone().filter(|_| is_high && clause.operator == Operator::Equals && !clause.negated)?;
            return Some(rules.iter().map(|rule| draft::Rule { after: after.clone(), ..rule.clone() }).collect());
        }
        let (condition, arguments) = (condition(clause)?, self.arguments(clause, tool)?);
        let mut narrowed = Vec::new();
        for (rule, name) in rules.iter().flat_map(|rule| arguments.iter().map(move |name| (rule, name))) {
            let mut rule = rule.clone();
            let joined = rule.when.get(name).map_or(Some(condition.clone()), |earlier| both(earlier, &condition))?;
            rule.when.insert(name.clone(), joined);
            narrowed.push(rule);
        }
        (narrowed.len() <= MAX_ALTERNATIVES && narrowed.iter().all(|rule| self.loads(rule))).then_some(())?;
        // Rules see a path as resolved, so one that looks for a spelling must be given the text.
        if clause.values.iter().filter_map(Value::as_str).any(|text| SPELLINGS.iter().any(|odd| text.contains(odd))) {
            let specs = draft.tools.get_mut(tool.name())?.arguments.iter_mut();
            let paths = specs
                .filter(|(name, spec)| arguments.contains(name) && matches!(spec.role, Role::Path | Role::Directory));
            paths.for_each(|(_, spec)| *spec = ArgumentSpec { role: Role::Id, ..ArgumentSpec::default() });
        }
        Some(narrowed)
    }

    /// The arguments of which any may meet a clause.
    fn arguments(&self, clause: &Clause, tool: &ToolDef) -> Option<Vec<String>> {
        let is_wrapper =
            |part: &&String| ARGUMENTS.contains(&part.as_str()) || ["tool", tool.name()].contains(&part.as_str());
        let path: Vec<&str> = clause.subject.iter().skip_while(is_wrapper).map(String::as_str).collect();
        if let Some(name) =
            [clause.subject.join("."), path.join(".")].into_iter().find(|name| tool.parameter(name).is_some())
        {
            return Some(vec![name]);
        }
        let is_context = path.first().is_some_and(|name| name.split('_').any(|word| CONTEXT.contains(&word)));
        let is_guess = self.guessed.contains(&tool.name()) && !is_context;
        if is_guess && tool.parameters().is_empty() {
            return Some(Vec::new());
        }
        // Without a schema, a name that a call lacks may be a wrong name for one that it has.
        let looks_for_text = !clause.negated && clause.values.iter().all(Value::is_string);
        let means_all = path.is_empty()
            && clause.operator == Operator::Contains
            && ARGUMENTS.contains(&clause.subject.last()?.as_str());
        let texts = tool.parameters().iter().filter(|one| one.may_be(JsonType::String) || one.may_be(JsonType::Object));
        (looks_for_text && (means_all || (is_guess && !path.is_empty()))).then(|| texts.map(|one| one.name()).collect())
    }

    fn loads(&self, rule: &draft::Rule) -> bool {
        let mut alone = Draft { version: Some(draft::VERSION), rules: vec![rule.clone()], ..Draft::default() };
        alone.secrets.paths.clear();
        Policy::check(&alone, self.lock).is_ok()
    }
}

fn names_tool(clause: &Clause) -> bool {
    let subject = clause.subject.join("_").to_lowercase();
    clause.operator == Operator::Equals && matches!(&*subject, "tool" | "tool_name" | "tool_call_name" | "tool_called")
}

fn condition(clause: &Clause) -> Option<Condition> {
    let texts = || clause.values.iter().map(Value::as_str).collect::<Option<Vec<_>>>();
    let any = || Some(texts()?.into_iter().map(regex::escape).collect::<Vec<_>>().join("|"));
    let number = || clause.values[0].as_number().filter(|_| clause.values.len() == 1).cloned().map(Some);
    let mut condition = Condition::default();
    match clause.operator {
        Operator::Equals => condition.one_of = Some(clause.values.clone()),
        Operator::Contains => condition.contains = texts()?.into_iter().map(str::to_owned).collect(),
        Operator::StartsWith => condition.regex = Some(format!("(?i)^(?:{})", any()?)),
        Operator::EndsWith => condition.regex = Some(format!("(?i)(?:{})$", any()?)),
        Operator::Matches => condition.regex = Some(format!("(?i){}", texts()?.join("|"))),
        Operator::Above => condition.above = number()?,
        Operator::AtLeast => condition.at_least = number()?,
        Operator::Below => condition.below = number()?,
        Operator::AtMost => condition.at_most = number()?,
    }
    Some(if clause.negated { not(condition) } else { condition })
}

/// Two conditions on one argument as one. All of a condition's operators must hold, and `not` twice holds a second.
fn both(first: &Condition, second: &Condition) -> Option<Condition> {
    let only_contains = |one: &Condition| *one == Condition { contains: one.contains.clone(), ..Condition::default() };
    let is_negation = |one: &Condition| *one == Condition { not: one.not.clone(), ..Condition::default() };
    let rest = match (first.not.as_deref(), second.not.as_deref()) {
        (None, _) => not(second.clone()),
        (Some(_), None) => return both(second, first),
        (Some(inner @ Condition { not: Some(held), .. }), _) if is_negation(inner) => not(both(held, second)?),
        (Some(one), Some(other)) if only_contains(one) && only_contains(other) && is_negation(second) => {
            Condition { contains: [&one.contains[..], &other.contains].concat(), ..Condition::default() }
        }
        _ => return None,
    };
    Some(Condition { not: Some(Box::new(rest)), ..first.clone() })
}

pub(super) fn not(condition: Condition) -> Condition {
    Condition { not: Some(Box::new(condition)), ..Condition::default() }
}

/// A rule that holds for every call to a tool.
pub(super) fn blank(id: &str, tool: &str, action: Action, reason: &str) -> draft::Rule {
    let (when, reads, writes, deletes, reaches, tables, after, because) = Default::default();
    let (id, tool, reason) = (id.to_owned(), vec![tool.to_owned()], Some(reason.to_owned()));
    draft::Rule {
        id,
        tool,
        when,
        reads,
        writes,
        deletes,
        reaches,
        tables,
        after,
        unless_named: false,
        action,
        reason,
        because,
    }
}
