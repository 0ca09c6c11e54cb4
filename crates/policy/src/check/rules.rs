//! Checks rules and budgets: every argument must exist, and every operator must suit its type.

use serde_json::Value;
use wardsmith_core::condition::{self, Test};
use wardsmith_core::matching::{self, Range};
use wardsmith_core::{Condition, JsonType, Parameter, Role, ToolDef};

use super::{Checker, Place};
use crate::draft::{self, Action};
use crate::policy::{Budget, Rule, Subject};

impl<'a> Checker<'a> {
    pub(super) fn rules(&mut self) -> Vec<Rule> {
        let draft = self.draft;
        let rules = draft.rules.iter().enumerate().map(|(index, rule)| (Place::of("rules").at(index), &rule.id));
        let budgets =
            draft.budgets.iter().enumerate().map(|(index, budget)| (Place::of("budgets").at(index), &budget.id));
        let mut ids = foldhash::HashSet::default();
        for (place, id) in rules.chain(budgets).filter(|(_, id)| !ids.insert(*id)) {
            self.error(&place.at("id"), format!("the id `{id}` is used twice"));
        }
        draft.rules.iter().enumerate().map(|(index, rule)| self.rule(&Place::of("rules").at(index), rule)).collect()
    }

    fn rule(&mut self, place: &Place, rule: &draft::Rule) -> Rule {
        let tools = self.definitions(&place.at("tool"), &rule.tool);
        self.definitions(&place.at("after"), &rule.after);
        if rule.tool.is_empty() && !rule.when.is_empty() {
            self.error(&place.at("when"), format!("rule `{}` has a `when`, so it needs a `tool`", rule.id));
        }
        let mut tests = Vec::new();
        for (name, condition) in &rule.when {
            let place = place.at("when").at(name);
            let mut path = None;
            for tool in &tools {
                let Some(parameter) = self.parameter(&place, tool, name) else { continue };
                self.suits(&place, condition, parameter);
                if let Some(why) = never_matches(condition, parameter) {
                    self.warn(&place, format!("rule `{}` can never match `{}`: {why}", rule.id, tool.name()));
                }
                path = Some(parameter.path.clone());
            }
            tests.extend(path.map(Subject::Argument).zip(self.test(&place, condition)));
        }
        let paths = &[Role::Path, Role::Directory, Role::Command, Role::Patch, Role::Url][..];
        let derived = [
            ("reads", &rule.reads, Subject::Reads, paths),
            ("writes", &rule.writes, Subject::Writes, paths),
            ("deletes", &rule.deletes, Subject::Deletes, paths),
            ("reaches", &rule.reaches, Subject::Reaches, &[Role::Url, Role::Destination, Role::Command, Role::Path]),
            ("tables", &rule.tables, Subject::Tables, &[Role::Sql]),
        ];
        for (key, condition, subject, roles) in derived {
            let Some(condition) = condition else { continue };
            let text = Parameter { path: vec![key.to_owned()], types: vec![JsonType::String], ..Parameter::default() };
            self.suits(&place.at(key), condition, &text);
            let mut covered =
                self.draft.tools.iter().filter(|(name, _)| rule.tool.is_empty() || rule.tool.contains(name));
            // A path to read can turn up in any argument of a tool that sends.
            let can_match = |tool: &draft::ToolSpec| {
                tool.arguments.values().any(|argument| roles.contains(&argument.role))
                    || (key == "reads" && tool.effects.contains(&wardsmith_core::Effect::Send))
            };
            if !covered.any(|(_, tool)| can_match(tool)) {
                let why = format!("none of its tools has an argument with the role `{}`", roles[0]);
                self.warn(&place.at(key), format!("rule `{}` can never match: {why}", rule.id));
            }
            tests.extend(self.test(&place.at(key), condition).map(|test| (subject, test)));
        }
        let unconditional = rule.when.is_empty() && tests.is_empty() && rule.after.is_empty() && rule.tool.is_empty();
        if unconditional && rule.action != Action::Audit {
            self.warn(place, format!("rule `{}` has no tool and no condition, so it stops every call", rule.id));
        }
        Rule {
            id: rule.id.clone(),
            tools: rule.tool.iter().cloned().collect(),
            tests,
            after: rule.after.clone(),
            unless_named: rule.unless_named,
            action: rule.action,
            reason: rule.reason.clone(),
        }
    }

    fn test(&mut self, place: &Place, condition: &Condition) -> Option<Test> {
        match Test::new(condition) {
            Ok(test) => Some(test),
            Err(("", why)) => self.fail(place, why),
            Err((operator, why)) => self.fail(&place.at(operator), why),
        }
    }

    fn suits(&mut self, place: &Place, condition: &Condition, parameter: &Parameter) {
        let name = parameter.name();
        let textual = [
            ("contains", !condition.contains.is_empty()),
            ("glob", !condition.glob.is_empty()),
            ("regex", condition.regex.is_some()),
            ("within", !condition.within.is_empty()),
            ("host", !condition.host.is_empty()),
            ("internal", condition.internal.is_some()),
            ("network", condition.network.is_some()),
            ("longer_than", condition.longer_than.is_some()),
        ];
        let has_text = parameter.may_be(JsonType::String) || parameter.may_be(JsonType::Object);
        for (operator, _) in textual.iter().filter(|(_, set)| *set && !has_text) {
            self.error(&place.at(operator), format!("`{operator}` needs text, and `{name}` is {}", kind_of(parameter)));
        }
        let numeric = [
            ("above", &condition.above),
            ("at_least", &condition.at_least),
            ("below", &condition.below),
            ("at_most", &condition.at_most),
        ];
        for (operator, _) in numeric.iter().filter(|(_, bound)| bound.is_some() && !parameter.may_be_numeric()) {
            self.error(
                &place.at(operator),
                format!("`{operator}` needs a number, and `{name}` is {}", kind_of(parameter)),
            );
        }
        let compared = condition.equals.iter().map(|value| ("equals", value));
        let lists = [
            ("one_of", &condition.one_of),
            ("none_of", &condition.none_of),
            ("only", &condition.only),
            ("includes", &condition.includes),
        ];
        let listed =
            lists.into_iter().flat_map(|(operator, list)| list.iter().flatten().map(move |one| (operator, one)));
        for (operator, value) in compared.chain(listed) {
            let fits = match value {
                Value::String(_) => parameter.may_be(JsonType::String),
                Value::Number(_) => parameter.may_be_numeric(),
                Value::Bool(_) => parameter.may_be(JsonType::Boolean),
                _ => false,
            };
            if !fits {
                self.error(
                    &place.at(operator),
                    format!("`{name}` is {}, and cannot equal {value}", kind_of(parameter)),
                );
            }
        }
        condition.parts().for_each(|(under, part)| self.suits(&place.at(under), part, parameter));
    }

    pub(super) fn budgets(&mut self) -> Vec<Budget> {
        let budgets = self.draft.budgets.iter().enumerate();
        budgets.filter_map(|(index, budget)| self.budget(&Place::of("budgets").at(index), budget)).collect()
    }

    fn budget(&mut self, place: &Place, budget: &draft::Budget) -> Option<Budget> {
        let tools = self.definitions(&place.at("tool"), &budget.tool);
        if budget.tool.is_empty() {
            self.error(&place.at("tool"), format!("budget `{}` needs a `tool`", budget.id));
        }
        let each = self.shared_parameter(&place.at("each"), &tools, budget.each.as_deref());
        let sum = self.shared_parameter(&place.at("sum"), &tools, budget.sum.as_deref());
        if let Some(amount) = sum.filter(|sum| !sum.may_be_numeric() && !sum.may_be(JsonType::String)) {
            self.error(
                &place.at("sum"),
                format!("`sum` needs a number, and `{}` is {}", amount.name(), kind_of(amount)),
            );
        }
        let max = matching::decimal(&budget.max.clone().into()).filter(|max| !max.is_sign_negative());
        Some(Budget {
            id: budget.id.clone(),
            tools: budget.tool.iter().cloned().collect(),
            sum: sum.map(|parameter| parameter.path.clone()),
            each: each.map(|parameter| parameter.path.clone()),
            max: max.or_else(|| self.fail(&place.at("max"), "`max` must be zero or more, with at most 28 digits"))?,
            per: budget.per,
            action: budget.action,
        })
    }

    fn shared_parameter(&mut self, place: &Place, tools: &[&'a ToolDef], name: Option<&str>) -> Option<&'a Parameter> {
        let name = name?;
        tools.iter().fold(None, |found, tool| self.parameter(place, tool, name).or(found))
    }
}

fn never_matches(condition: &Condition, parameter: &Parameter) -> Option<&'static str> {
    let ranges = condition::ranges(condition);
    let is_choice = |value: &Value| {
        let given = condition::text_of(value);
        parameter.choices.is_empty()
            || parameter.choices.iter().any(|choice| condition::text_of(choice).eq_ignore_ascii_case(&given))
    };
    if ranges.iter().any(|low| ranges.iter().any(|high| Range { min: low.min, max: high.max }.is_empty())) {
        Some("no number lies between its bounds")
    } else if condition.equals.as_ref().is_some_and(|value| !is_choice(value))
        || condition.one_of.as_ref().is_some_and(|values| !values.iter().any(is_choice))
    {
        Some("the schema allows none of its values")
    } else if condition.present == Some(false) && parameter.required && parameter.path.len() == 1 && !parameter.list {
        Some("the schema requires the argument")
    } else if condition.present == Some(false)
        && *condition != (Condition { present: Some(false), ..Condition::default() })
    {
        Some("an absent argument has no value to test")
    } else {
        None
    }
}

fn kind_of(parameter: &Parameter) -> &'static str {
    match parameter.types.iter().find(|kind| **kind != JsonType::Null) {
        Some(JsonType::String) => "text",
        Some(JsonType::Integer | JsonType::Number) => "a number",
        Some(JsonType::Boolean) => "true or false",
        Some(JsonType::Object) => "an object",
        _ => "a single value",
    }
}
