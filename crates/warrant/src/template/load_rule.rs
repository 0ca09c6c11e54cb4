//! Reads a template's operators, and checks each against the type of what it is applied to.

use std::ops::Bound;
use std::sync::LazyLock;

use serde_json::Value as Json;
use wardsmith_core::{Diagnostic, JsonType, Parameter, condition};

use super::facts::{type_name, type_of};
use super::reader::{Node, Reader};
use super::rule::{Member, Operand, Rule, When};
use crate::constraint::{self, Constraint, Subpath, UrlSafe};
use crate::value::Value;

const BOUNDS: [&str; 4] = ["at_least", "above", "at_most", "below"];
/// Besides the operators that policies have too: facts, and the signed format's own kinds of constraint.
static OPERATORS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    [&condition::OPERATORS[..], &["fact", "optional", "url", "public_url", "programs", "cel"]].concat()
});

/// What a rule is applied to: an argument, or a fact in a `when`.
#[derive(Clone, Default)]
pub(super) struct Subject {
    pub name: String,
    /// Of its items, for a list. Empty where anything goes.
    types: Vec<JsonType>,
    choices: Vec<Json>,
    /// `None` where it may be either.
    list: Option<bool>,
}

impl Subject {
    pub(super) fn untyped(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub(super) fn argument(parameter: &Parameter, schema: &Json) -> Self {
        let name = parameter.name();
        let list = match parameter.list {
            true => (schema["properties"][&name]["type"] == "array").then_some(true),
            false => (!parameter.types.is_empty()).then_some(false),
        };
        Self { name, types: parameter.types.clone(), choices: parameter.choices.clone(), list }
    }

    pub(super) fn typed(name: &str, kind: JsonType) -> Self {
        Self { types: vec![kind], list: Some(false), ..Self::untyped(name) }
    }

    pub(super) fn may_be(&self, kind: JsonType) -> bool {
        let numeric = |kind| matches!(kind, JsonType::Integer | JsonType::Number);
        self.types.is_empty() || self.types.iter().any(|own| *own == kind || (numeric(*own) && numeric(kind)))
    }

    pub(super) fn is_list(&self) -> bool {
        self.list == Some(true)
    }

    fn item(&self) -> Self {
        Self { list: Some(false), ..self.clone() }
    }

    fn described(&self) -> String {
        let types = self.types.iter().map(|kind| type_name(*kind)).collect::<Vec<_>>().join(" or ");
        match (self.is_list(), types.is_empty()) {
            (true, true) => "a list".into(),
            (true, false) => format!("a list of {types}"),
            (false, true) => "one value".into(),
            (false, false) => types,
        }
    }
}

impl Reader {
    /// `any`, or operators that must all hold. `granting` is false where leaving a value out would allow more.
    pub(super) fn rule(&mut self, node: &Node<'_>, subject: &Subject, granting: bool) -> Option<Rule> {
        if !node.json.is_object() {
            let problem = Diagnostic::error(format!("the rule for `{}` must be `any` or a mapping", subject.name));
            let help = format!("to pin this value, write `{{equals: {}}}`", node.json);
            return if node.json == "any" {
                Some(Rule::Fixed(Constraint::Wildcard))
            } else {
                self.report(node, problem.with_help(help))
            };
        }
        self.only_keys(node, &OPERATORS);
        let mut clauses = Vec::new();
        if BOUNDS.iter().any(|key| node.get(key).is_some()) {
            clauses.push(self.range(node, subject));
        }
        for (key, operand) in self.entries(node) {
            match key {
                "fact" => clauses.push(self.operand(node, subject, &OPERATORS).map(Rule::Equals)),
                "optional" => {}
                _ if BOUNDS.contains(&key) => {}
                _ => clauses.push(self.operator(key, &operand, subject, granting)),
            }
        }
        let mut clauses: Vec<Rule> = clauses.into_iter().collect::<Option<_>>()?;
        match clauses.len() {
            0 if node.get("optional").is_some() => Some(Rule::Fixed(Constraint::Wildcard)),
            0 => self
                .report(node, Diagnostic::error("a rule has no operator").with_help("to allow any value, write `any`")),
            1 => clauses.pop(),
            _ => Some(Rule::All(clauses)),
        }
    }

    /// A rule in a place where `optional` would mean nothing.
    pub(super) fn inner_rule(&mut self, node: &Node<'_>, subject: &Subject, granting: bool) -> Option<Rule> {
        match node.get("optional") {
            Some(flag) => self.report(&flag, Diagnostic::error("`optional` belongs directly under an argument")),
            None => self.rule(node, subject, granting),
        }
    }

    fn operator(&mut self, key: &str, node: &Node<'_>, subject: &Subject, granting: bool) -> Option<Rule> {
        match key {
            "equals" => self.operand(node, subject, &["fact", "value"]).map(Rule::Equals),
            "one_of" | "none_of" | "only" | "includes" => {
                self.applies(key, node, subject, None, Some(matches!(key, "only" | "includes")))?;
                let members = self.members(node, &subject.item(), granting && matches!(key, "one_of" | "only"))?;
                Some(match key {
                    "one_of" => Rule::OneOf(members),
                    "none_of" => Rule::NoneOf(members),
                    "only" => Rule::Only(members),
                    _ => Rule::Includes(members),
                })
            }
            "all_of" | "any_of" => {
                self.typed(node, "a list of rules", |json| json.as_array().filter(|rules| !rules.is_empty()))?;
                let parts: Vec<_> = node.items().iter().map(|part| self.inner_rule(part, subject, granting)).collect();
                parts.into_iter().collect::<Option<_>>().map(if key == "all_of" { Rule::All } else { Rule::Any })
            }
            "not" => self.inner_rule(node, subject, false).map(|inner| Rule::Not(Box::new(inner))),
            "cel" => self.pattern(node, |text| Ok(Constraint::Cel(text.into()))),
            "within" => self.applies(key, node, subject, Some(JsonType::String), None).and_then(|()| self.within(node)),
            "contains" | "longer_than" | "glob" | "regex" | "url" | "network" | "public_url" | "programs" => {
                self.applies(key, node, subject, Some(JsonType::String), Some(false))?;
                self.text_operator(key, node, granting)
            }
            _ => None,
        }
    }

    fn text_operator(&mut self, key: &str, node: &Node<'_>, granting: bool) -> Option<Rule> {
        match key {
            "glob" => self.pattern(node, |text| Ok(Constraint::Pattern(text.into()))),
            "regex" => self.pattern(node, |text| Ok(Constraint::Regex(text.into()))),
            "contains" => {
                let parts: Vec<String> = self.texts(node).iter().map(|part| regex::escape(part)).collect();
                let pattern = self.typed(node, "some text", |_| (!parts.is_empty()).then(|| parts.join("|")))?;
                Some(Rule::Fixed(Constraint::Regex(format!("(?i){pattern}"))))
            }
            "longer_than" => {
                let length: u32 = self.whole(node, "longer_than")?;
                Some(Rule::Fixed(Constraint::Cel(format!("size(value) > {length}"))))
            }
            "url" => self.pattern(node, |text| Ok(Constraint::UrlPattern(Box::new(text.parse()?)))),
            "programs" => Some(Rule::Fixed(Constraint::Shlex(self.texts(node)))),
            "network" => self
                .text_operand(node, "a network such as 10.0.0.0/8", |text| constraint::network(text).is_some())
                .map(Rule::Network),
            _ => self.public_url(node, granting),
        }
    }

    /// Reports an operator that could never match `subject`, or under `not` would always.
    fn applies(
        &mut self,
        key: &str,
        node: &Node<'_>,
        subject: &Subject,
        kind: Option<JsonType>,
        list: Option<bool>,
    ) -> Option<()> {
        let shape_fits = list.zip(subject.list).is_none_or(|(wanted, actual)| wanted == actual);
        if shape_fits && kind.is_none_or(|kind| subject.may_be(kind)) {
            return Some(());
        }
        let problem = Diagnostic::error(format!(
            "`{key}` does not apply to `{}`, which is {}",
            subject.name,
            subject.described()
        ));
        self.report(
            node,
            match subject.list.filter(|_| !shape_fits) {
                Some(true) => problem.with_help("for a list, use `only` or `includes`"),
                Some(false) => problem.with_help("for one value, use `one_of` or `none_of`"),
                None => problem,
            },
        )
    }

    fn range(&mut self, node: &Node<'_>, subject: &Subject) -> Option<Rule> {
        let number = Subject::typed("a bound", JsonType::Number);
        let mut side = |included: &str, excluded: &str| {
            let (key, operand) = match (node.get(included), node.get(excluded)) {
                (None, None) => return Some(Bound::Unbounded),
                (Some(_), Some(both)) => {
                    return self
                        .report(&both, Diagnostic::error(format!("give `{included}` or `{excluded}`, not both")));
                }
                (Some(operand), None) => (included, operand),
                (None, Some(operand)) => (excluded, operand),
            };
            self.applies(key, &operand, subject, Some(JsonType::Number), Some(false))?;
            self.operand(&operand, &number, &["fact", "value"]).map(if key == included {
                Bound::Included
            } else {
                Bound::Excluded
            })
        };
        let (min, max) = (side("at_least", "above"), side("at_most", "below"));
        Some(Rule::Range(min?, max?))
    }

    /// Text that the template's author wrote out. Nothing is ever put into it.
    fn pattern(
        &mut self,
        node: &Node<'_>,
        make: impl Fn(&str) -> Result<Constraint, crate::Malformed>,
    ) -> Option<Rule> {
        if node.get("fact").is_some() {
            let problem = Diagnostic::error("a fact cannot be a pattern or an expression");
            return self.report(node, problem.with_help("use it with `equals`, `one_of`, `within` or a bound"));
        }
        let text = self.text(node)?;
        self.check_unspliced(node, text)?;
        let made = make(text).map_err(|cause| cause.to_string());
        match made.and_then(|constraint| constraint.defect().map_or(Ok(constraint), |cause| Err(cause.to_string()))) {
            Ok(constraint) => Some(Rule::Fixed(constraint)),
            Err(cause) => self.report(node, Diagnostic::error(cause)),
        }
    }

    fn check_unspliced(&mut self, node: &Node<'_>, text: &str) -> Option<()> {
        let packed = text.replace(' ', "");
        let Some(name) = self.facts.keys().find(|name| packed.contains(&format!("{{{name}}}"))) else {
            return Some(());
        };
        let problem = Diagnostic::error("facts are never put into text")
            .with_help(format!("write `{{fact: {name}}}` as the whole value"));
        self.report(node, problem)
    }

    fn within(&mut self, node: &Node<'_>) -> Option<Rule> {
        let (mut root, mut case_sensitive, mut allow_equal) = (node.clone(), true, true);
        if let Some(folder) = node.get("folder") {
            self.only_keys(node, &["folder", "case_sensitive", "allow_equal"]);
            root = folder;
            case_sensitive = self.flag(node, "case_sensitive").unwrap_or(true);
            allow_equal = self.flag(node, "allow_equal").unwrap_or(true);
        }
        let root = self.text_operand(&root, "an absolute path", |text| Subpath::new(text, true, true).is_some())?;
        Some(Rule::Within { root, case_sensitive, allow_equal })
    }

    fn public_url(&mut self, node: &Node<'_>, granting: bool) -> Option<Rule> {
        let mut fixed = Box::new(UrlSafe { block_internal_tlds: true, ..UrlSafe::default() });
        if node.json == "any" {
            return Some(Rule::PublicUrl { fixed, hosts: None });
        }
        self.only_keys(node, &["hosts", "except", "schemes", "ports"]);
        fixed.schemes = node.get("schemes").map_or(fixed.schemes, |schemes| self.texts(&schemes));
        fixed.deny_domains = node.get("except").map(|hosts| self.texts(&hosts));
        fixed.allow_ports =
            node.get("ports").map(|ports| ports.items().iter().filter_map(|port| self.whole(port, "ports")).collect());
        let hosts = match node.get("hosts") {
            Some(hosts) => Some(self.members(&hosts, &Subject::typed("a host", JsonType::String), granting)?),
            None => None,
        };
        let written = hosts.iter().flatten().filter_map(|host| match &host.operand {
            Operand::Literal(host) => host.as_text().map(Into::into),
            Operand::Fact(_) => None,
        });
        match Constraint::UrlSafe(Box::new(UrlSafe { allow_domains: Some(written.collect()), ..*fixed.clone() }))
            .defect()
        {
            Some(cause) => self.report(node, Diagnostic::error(cause.to_string())),
            None => Some(Rule::PublicUrl { fixed, hosts }),
        }
    }

    fn text_operand(&mut self, node: &Node<'_>, wanted: &str, is_valid: impl Fn(&str) -> bool) -> Option<Operand> {
        let operand = self.operand(node, &Subject::typed(wanted, JsonType::String), &["fact", "value"])?;
        let fits = !matches!(&operand, Operand::Literal(Value::Text(text)) if !is_valid(text));
        self.typed(node, wanted, |_| fits.then_some(operand))
    }

    fn members(&mut self, node: &Node<'_>, item: &Subject, granting: bool) -> Option<Vec<Member>> {
        let mut member = |node: &Node<'_>| {
            // A fact may be a list of members.
            let subject = Subject { list: node.get("fact").map_or(item.list, |_| None), ..item.clone() };
            let operand = self.operand(node, &subject, &["fact", "value", "when"]);
            let when = match node.get("when") {
                Some(when) if granting => Some(self.when(&when)?),
                Some(when) => {
                    let problem = Diagnostic::error("`when` cannot stand here: a missing fact would allow more");
                    return self.report(&when, problem.with_help("list what is allowed, with `one_of` or `only`"));
                }
                None => None,
            };
            Some(Member { operand: operand?, when })
        };
        node.items().iter().map(&mut member).collect::<Vec<_>>().into_iter().collect()
    }

    /// A literal, `{value: LITERAL}` or `{fact: NAME}`, of a type that `subject` can have.
    pub(super) fn operand(&mut self, node: &Node<'_>, subject: &Subject, keys: &[&str]) -> Option<Operand> {
        if !node.json.is_object() {
            return self.literal(node, subject);
        }
        self.only_keys(node, keys);
        match (node.get("fact"), node.get("value")) {
            (Some(fact), None) => {
                let name = self.text(&fact)?;
                let kind = self.fact(&fact, name)?;
                if subject.may_be(kind.item) && subject.list.is_none_or(|list| list == kind.list) {
                    return Some(Operand::Fact(name.into()));
                }
                self.mismatch(&fact, subject, &format!("the fact `{name}` is {kind}"))
            }
            (None, Some(value)) => self.literal(&value, subject),
            _ => self.report(node, Diagnostic::error("give either `fact` or `value`")),
        }
    }

    fn literal(&mut self, node: &Node<'_>, subject: &Subject) -> Option<Operand> {
        let value = Value::from_json(node.json)
            .map_or_else(|cause| self.report(node, Diagnostic::error(cause.to_string())), Some)?;
        if value != Value::Null && subject.list.is_some_and(|list| list != value.as_list().is_some()) {
            return self.mismatch(node, subject, &format!("{value} is not"));
        }
        for item in value.as_list().unwrap_or(std::slice::from_ref(&value)) {
            item.as_text().map_or(Some(()), |text| self.check_unspliced(node, text))?;
            if !subject.may_be(type_of(item)) {
                return self.mismatch(node, subject, &format!("{item} is {}", type_name(type_of(item))));
            }
            if !subject.choices.is_empty()
                && !subject.choices.iter().any(|choice| Value::from_json(choice).as_ref() == Ok(item))
            {
                let problem = Diagnostic::error(format!("the schema does not let `{}` be {item}", subject.name));
                let choices = subject.choices.iter().filter_map(Json::as_str);
                return self.report(node, problem.suggesting(item.as_text().unwrap_or_default(), choices));
            }
        }
        Some(Operand::Literal(value))
    }

    fn mismatch<T>(&mut self, node: &Node<'_>, subject: &Subject, found: &str) -> Option<T> {
        self.report(node, Diagnostic::error(format!("`{}` is {}, and {found}", subject.name, subject.described())))
    }

    /// A mapping from facts to rules, or a list of such alternatives.
    pub(super) fn when(&mut self, node: &Node<'_>) -> Option<When> {
        let mut alternatives = Vec::new();
        for alternative in node.items() {
            self.typed(&alternative, "a mapping from facts to rules", |json| {
                json.as_object().filter(|rules| !rules.is_empty())
            })?;
            let mut conditions = Vec::new();
            for (name, rule) in self.entries(&alternative) {
                let subject = self
                    .fact(&rule, name)
                    .map(|kind| Subject { list: Some(kind.list), ..Subject::typed(name, kind.item) });
                conditions.push(
                    subject.and_then(|subject| self.inner_rule(&rule, &subject, true)).map(|rule| (name.into(), rule)),
                );
            }
            alternatives.push(conditions.into_iter().collect::<Option<_>>());
        }
        alternatives.into_iter().collect::<Option<_>>().map(When)
    }
}
