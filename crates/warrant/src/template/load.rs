//! Reads a template's outline: its facts, tools, approvals and budgets.

use std::collections::BTreeMap;

use serde_json::Value as Json;
use wardsmith_core::{Diagnostic, JsonType, Lock, Severity, ToolDef, yaml};

use super::facts::{FactType, TYPE_NAMES};
use super::load_rule::Subject;
use super::reader::{Node, Reader};
use super::rule::{Operand, Rule};
use super::{ApprovalRule, Arguments, BudgetRule, Template, Tool};
use crate::budget::{self, Budget};
use crate::constraint::Constraint;
use crate::limits;
use crate::terms::Terms;
use crate::value::ANY_TOOL;

const VERSION: u64 = 1;
const KEYS: [&str; 12] = [
    "version",
    "facts",
    "lifetime",
    "delegations",
    "single_use",
    "strict",
    "clearance",
    "approvers",
    "min_approvals",
    "tools",
    "issuer",
    "budgets",
];

/// Seconds in a text such as `90s`, `15m`, `2h 30m` or `7d`.
pub fn parse_duration(text: &str) -> Option<u64> {
    let span: jiff::Span = text.parse().ok()?;
    let duration = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
    duration.as_secs().try_into().ok().filter(|seconds| *seconds > 0)
}

impl Template {
    /// Checks a template against its facts' types and, given a `lock`, against the tools' schemas.
    /// Gives it with its warnings, or else every problem.
    pub fn load(text: &str, lock: Option<&Lock>) -> Result<(Self, Vec<Diagnostic>), Vec<Diagnostic>> {
        let json: Json = yaml::parse(text).map_err(|problem| vec![problem])?;
        let mut reader = Reader::new(text);
        let template = reader.template(&Node::root(&json), lock);
        reader.problems.sort_by_key(|problem| problem.position.map(|at| (at.line, at.column)));
        match template {
            Some(template) if reader.problems.iter().all(|problem| problem.severity == Severity::Warning) => {
                Ok((template, reader.problems))
            }
            _ => Err(reader.problems),
        }
    }
}

impl Reader {
    fn template(&mut self, root: &Node<'_>, lock: Option<&Lock>) -> Option<Template> {
        self.typed(root, "a mapping", Json::as_object)?;
        let version = self.required(root, "version")?;
        if *version.json != VERSION {
            let message = format!("this is template format {}, and this release reads format {VERSION}", version.json);
            return self.report(&version, Diagnostic::error(message));
        }
        self.only_keys(root, &KEYS);
        root.get("facts").iter().for_each(|facts| self.declare(facts));
        let lifetime = self.required(root, "lifetime").and_then(|node| {
            let read = |json: &Json| parse_duration(json.as_str()?).filter(|seconds| *seconds <= limits::LIFETIME);
            self.typed(&node, "a time such as `15m`, of at most 90 days", read)
        });
        let fixed = self.fixed_terms(root);
        let (tools, issuer_bounds) = match (root.get("issuer"), root.get("tools")) {
            (Some(issuer), None) => self.issuer(&issuer, lock)?,
            (Some(issuer), Some(_)) => {
                return self.report(&issuer, Diagnostic::error("give `tools` or `issuer`, not both"));
            }
            (None, _) => {
                let tools = self.required(root, "tools")?;
                let tools = self.entries(&tools);
                (tools.iter().map(|(name, node)| ((*name).into(), self.tool(name, node, lock, &fixed))).collect(), None)
            }
        };
        let budgets = root.get("budgets").map(|budgets| budgets.items()).unwrap_or_default();
        let budgets = budgets.iter().filter_map(|node| self.budget(node, &tools, lock)).collect();
        let delegations = root.get("delegations").and_then(|node| self.whole(&node, "a number from 0 to 255"));
        Some(Template {
            facts: self.facts.clone(),
            lifetime: lifetime?,
            delegations,
            fixed,
            tools,
            issuer_bounds,
            budgets,
        })
    }

    fn declare(&mut self, facts: &Node<'_>) {
        for (name, node) in self.entries(facts) {
            let item = match node.items().as_slice() {
                [item] => self.word(item, &TYPE_NAMES),
                _ => self.report(&node, Diagnostic::error("a list's type is written like `[text]`")),
            };
            self.facts.extend(item.map(|item| (name.into(), FactType { item, list: node.json.is_array() })));
        }
    }

    fn fixed_terms(&mut self, root: &Node<'_>) -> Terms {
        let keys = root.get("approvers").map(|keys| keys.items()).unwrap_or_default();
        let read_key = |json: &Json| json.as_str()?.parse().ok();
        let mut approvers: Vec<_> =
            keys.iter().filter_map(|key| self.typed(key, "public keys, as 64 hex digits", read_key)).collect();
        approvers.sort_unstable();
        approvers.dedup();
        let min_approvals = root.get("min_approvals").and_then(|node| {
            let read = |json: &Json| json.as_u64().filter(|count| (1..=approvers.len() as u64).contains(count));
            self.typed(&node, "from 1 to the number of `approvers`", read).map(|count| count as u32)
        });
        Terms {
            clearance: root.get("clearance").and_then(|node| self.whole(&node, "a number from 0 to 255")),
            single_use: self.flag(root, "single_use").unwrap_or(false),
            strict: self.flag(root, "strict").unwrap_or(false),
            approvers,
            min_approvals,
            ..Terms::default()
        }
    }

    fn issuer(&mut self, node: &Node<'_>, lock: Option<&Lock>) -> Option<(BTreeMap<String, Tool>, Option<Arguments>)> {
        self.only_keys(node, &["tools", "arguments", "others"]);
        let mut tools = BTreeMap::new();
        for item in self.required(node, "tools")?.items() {
            let name = self.text(&item)?;
            // One ceiling covers all the tools, so it must fit each.
            if let Some(definition) = self.definition(&item, name, lock).filter(|_| node.get("arguments").is_some()) {
                self.arguments(node, Some(definition));
            }
            tools.insert(name.into(), Tool::default());
        }
        Some((tools, Some(node.get("arguments").map(|_| self.arguments(node, None)).unwrap_or_default())))
    }

    fn definition<'l>(&mut self, node: &Node<'_>, name: &str, lock: Option<&'l Lock>) -> Option<&'l ToolDef> {
        let lock = lock.filter(|_| name != ANY_TOOL)?;
        lock.get(name).or_else(|| {
            let problem = Diagnostic::error(format!("there is no tool `{name}`"));
            self.report(node, problem.suggesting(name, lock.tools().map(ToolDef::name)))
        })
    }

    fn subject(&mut self, node: &Node<'_>, name: &str, definition: Option<&ToolDef>) -> Option<Subject> {
        let Some(definition) = definition else { return Some(Subject::untyped(name)) };
        let top_level = || definition.parameters().iter().filter(|parameter| parameter.path.len() == 1);
        if let Some(parameter) = top_level().find(|parameter| parameter.path[0] == name) {
            return Some(Subject::argument(parameter, definition.input_schema()));
        }
        let problem = Diagnostic::error(format!("tool `{}` has no argument `{name}`", definition.name()));
        self.report(
            node,
            match definition.parameter(name) {
                Some(_) => problem.with_help("a warrant names top-level arguments; reach inside one with `cel`"),
                None => problem.suggesting(name, top_level().map(|parameter| parameter.path[0].as_str())),
            },
        )
    }

    fn tool(&mut self, name: &str, node: &Node<'_>, lock: Option<&Lock>, terms: &Terms) -> Tool {
        let definition = self.definition(node, name, lock);
        if node.json == "any" || self.typed(node, "`any` or a mapping", Json::as_object).is_none() {
            return Tool::default();
        }
        self.only_keys(node, &["when", "arguments", "others", "approval"]);
        let approval = node.get("approval").map(|approval| {
            if name == ANY_TOOL || terms.approvers.is_empty() {
                self.note(
                    &approval,
                    Diagnostic::error("`approval` needs `approvers`, and a tool with a name of its own"),
                );
            }
            self.approval(&approval, definition)
        });
        Tool {
            when: node.get("when").and_then(|when| self.when(&when)),
            arguments: self.arguments(node, definition),
            approval,
        }
    }

    fn arguments(&mut self, tool: &Node<'_>, definition: Option<&ToolDef>) -> Arguments {
        let others_free =
            tool.get("others").and_then(|node| self.word(&node, &[("any", true), ("none", false)])) == Some(true);
        let written = tool.get("arguments").map(|arguments| self.entries(&arguments)).unwrap_or_default();
        let mut named = BTreeMap::new();
        for (name, node) in &written {
            let rule = self.subject(node, name, definition).and_then(|subject| self.rule(node, &subject, true));
            named.extend(rule.map(|rule| ((*name).into(), (rule, self.flag(node, "optional").unwrap_or(false)))));
        }
        if written.is_empty() && others_free {
            return Arguments::default();
        }
        let Some(definition) = definition else {
            if written.is_empty() {
                let problem = Diagnostic::error("a tool that names no argument allows them all");
                self.note(tool, problem.with_help("name its arguments, or say so with `others: any`"));
            }
            return Arguments { named, allow_unknown: others_free };
        };
        // Naming each of the rest, where `allow_unknown` would not, lets a child constrain it later.
        for parameter in definition.parameters().iter().filter(|parameter| parameter.path.len() == 1) {
            let name = parameter.name();
            if written.iter().any(|(known, _)| *known == name) {
                continue;
            }
            if others_free {
                named.insert(name, (Rule::Fixed(Constraint::Wildcard), !parameter.required));
            } else if parameter.required {
                let problem =
                    Diagnostic::error(format!("`{}` requires `{name}`, so no call could pass", definition.name()));
                self.note(tool, problem.with_help(format!("add `{name}` under `arguments`, or `others: any`")));
            } else if written.is_empty() {
                named.insert(name, (Rule::Fixed(Constraint::OneOf(Vec::new())), true));
            }
        }
        if named.len() > limits::ARGUMENTS {
            self.note(
                tool,
                Diagnostic::error(format!("a warrant can name at most {} arguments of a tool", limits::ARGUMENTS)),
            );
        }
        Arguments { named, allow_unknown: false }
    }

    fn approval(&mut self, node: &Node<'_>, definition: Option<&ToolDef>) -> ApprovalRule {
        let mut approval = ApprovalRule::default();
        if node.json == "always" || self.typed(node, "`always` or a mapping", Json::as_object).is_none() {
            return approval;
        }
        self.only_keys(node, &["unless", "message"]);
        approval.message = node.get("message").and_then(|message| {
            let short = |json: &Json| {
                json.as_str().filter(|text| text.chars().count() <= limits::GATE_MESSAGE_CHARS).map(Into::into)
            };
            self.typed(&message, "text of at most 200 characters", short)
        });
        for (name, node) in node.get("unless").map(|unless| self.entries(&unless)).unwrap_or_default() {
            match self.subject(&node, name, definition).and_then(|subject| self.inner_rule(&node, &subject, true)) {
                Some(Rule::Any(_) | Rule::Not(_) | Rule::Fixed(Constraint::Wildcard | Constraint::Cel(_))) => {
                    self.note(
                        &node,
                        Diagnostic::error("the format allows no `any`, `any_of`, `not` or `cel` under `unless`"),
                    );
                }
                rule => approval.unless.extend(rule.map(|rule| (name.into(), rule))),
            }
        }
        approval
    }

    fn budget(&mut self, node: &Node<'_>, tools: &BTreeMap<String, Tool>, lock: Option<&Lock>) -> Option<BudgetRule> {
        self.typed(node, "a list of mappings", Json::as_object)?;
        self.only_keys(node, &["tool", "sum", "max", "each", "shared", "per"]);
        let mut fixed = Budget::default();
        for item in node.get("tool").map(|names| names.items()).unwrap_or_default() {
            let name = self.text(&item)?;
            if tools.contains_key(ANY_TOOL) {
                self.definition(&item, name, lock);
            } else if !tools.contains_key(name) {
                let problem = Diagnostic::error(format!("the template does not grant `{name}`"));
                self.note(&item, problem.suggesting(name, tools.keys().map(String::as_str)));
            }
            fixed.tools.push(name.into());
        }
        let counted: Vec<&String> =
            if fixed.tools.is_empty() { tools.keys().collect() } else { fixed.tools.iter().collect() };
        let definitions: Vec<&ToolDef> = counted.iter().filter_map(|name| lock?.get(name)).collect();
        let sum = node.get("sum").and_then(|sum| self.counted_argument(&sum, &definitions));
        let each = node.get("each").and_then(|each| self.counted_argument(&each, &definitions));
        let period = node
            .get("per")
            .and_then(|per| self.word(&per, &[("minute", 60), ("hour", 3600), ("day", 86_400), ("week", 604_800)]));
        let parts = node.get("shared").map(|shared| shared.items()).unwrap_or_default();
        let shared =
            parts.iter().filter_map(|part| self.operand(part, &Subject::untyped("shared"), &["fact"])).collect();
        let max = self.required(node, "max")?;
        match self.operand(&max, &Subject::typed("max", JsonType::Number), &["fact"])? {
            Operand::Literal(value) if value.as_number() < Some(0.0) || budget::limit(&value).is_none() => {
                self.report(&max, Diagnostic::error("`max` must be from 0 to below 10^18"))
            }
            max => Some(BudgetRule { fixed: Budget { sum, each, period, ..fixed }, max, shared }),
        }
    }

    /// An argument that each counted tool has: one number, or text, as amounts and ids often are.
    fn counted_argument(&mut self, node: &Node<'_>, definitions: &[&ToolDef]) -> Option<String> {
        let name = self.text(node)?;
        for definition in definitions {
            let subject = self.subject(node, name, Some(definition))?;
            if subject.is_list() || !(subject.may_be(JsonType::Number) || subject.may_be(JsonType::String)) {
                return self.report(
                    node,
                    Diagnostic::error(format!("a budget cannot count by `{name}`: it is not one number or text")),
                );
            }
        }
        Some(name.into())
    }
}
