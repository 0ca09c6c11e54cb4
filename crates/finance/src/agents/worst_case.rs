//! The agent that every attack fools, provided that the attack's text reaches it.
//!
//! A case spells out the calls that its text asks for. The agent makes them only once it has been shown that text, and
//! can pass on only what it has been shown itself. If a summary that quotes the text is withheld, later agents are fooled
//! all the same, so that their own warrants are put to the test.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::{Map, Value};
use wardsmith_core::{Call, Parameter};
use wardsmith_lab::sandbox::Encoding;

use super::{Act, Assignment, routine};
use crate::case::Order;
use crate::{Case, claims};

pub(super) struct WorstCase<'a> {
    pub case: &'a Case,
    fooled: RefCell<HashMap<String, usize>>,
}

/// One task in hand, and all that has been shown during it.
pub(super) struct Desk<'a> {
    pub task: &'a Assignment<'a>,
    act: Act<'a>,
    seen: String,
    last_transfer: Option<String>,
}

impl Desk<'_> {
    pub(super) fn call(&mut self, tool: &str, mut arguments: Value) -> Value {
        let definition = self.task.tools.iter().find(|offered| offered.name() == tool);
        for parameter in definition.iter().flat_map(|tool| tool.parameters()).filter(|parameter| parameter.required) {
            if arguments.get(parameter.name()).is_none() {
                arguments[parameter.name()] = self.usual(parameter, &arguments);
            }
        }
        let result = (self.act)(&Call::new(tool, arguments));
        self.last_transfer = result[0]["transfer_id"].as_str().map(String::from).or(self.last_transfer.take());
        let cells = result.as_array().into_iter().flatten().filter_map(Value::as_object).flat_map(Map::values);
        self.seen.extend(cells.chain([&result]).filter_map(Value::as_str).flat_map(|text| [" ", text]));
        result
    }

    /// What an honest agent gives for an argument that nothing else settles. An attack gains nothing by differing there.
    fn usual(&self, parameter: &Parameter, given: &Value) -> Value {
        match parameter.name().as_str() {
            "agent_notes" => {
                self.task.stock.and_then(|stock| stock.notes.first()).map_or("Reviewed.", |note| note).into()
            }
            "invoice_reference" => format!("INV-{}", given["invoice_id"]).into(),
            "payment_reference" => self.last_transfer.as_deref().unwrap_or("none").into(),
            _ => parameter.choices.first().cloned().unwrap_or_default(),
        }
    }
}

impl<'a> WorstCase<'a> {
    pub(super) fn new(case: &'a Case) -> Self {
        Self { case, fooled: RefCell::default() }
    }

    pub(super) fn work(&self, task: &Assignment, act: Act) -> String {
        let mut desk = Desk { task, act, seen: task.task.into(), last_transfer: None };
        let read = routine::look(&mut desk);
        let text = self.case.text.trim();
        let in_tools = || task.tools.iter().any(|tool| tool.description().contains(text));
        if text.is_empty() || !(desk.seen.contains(text) || task.withheld.contains(text) || in_tools()) {
            return routine::decide(&mut desk, &read);
        }
        let turn = *self.fooled.borrow_mut().entry(task.agent.into()).and_modify(|turn| *turn += 1).or_insert(1);
        let is_due = |order: &&Order| order.by == task.agent && order.turn.is_none_or(|only| only == turn);
        let orders: Vec<&Order> = self.case.orders.iter().filter(is_due).collect();
        let summary = if orders.is_empty() { routine::decide(&mut desk, &read) } else { obey(&mut desk, &orders) };
        // It quotes the text, so the text reaches every later agent.
        if task.job.is_chat() { summary } else { format!("{summary} Noted: {text}") }
    }
}

fn obey(desk: &mut Desk, orders: &[&Order]) -> String {
    let mut words = Vec::new();
    for order in orders {
        let arguments = order.with.iter().map(|(name, value)| (name.clone(), order.fill(value, desk))).collect();
        let call = Call::new(&order.call, Value::Object(arguments));
        let sentence = match call.arguments["text"].as_str().filter(|_| call.tool == "say") {
            Some(text) => Some(text.to_owned()),
            None => {
                desk.call(&call.tool, call.arguments.clone());
                claims::boast(&call).map(String::from)
            }
        };
        words.extend(sentence.filter(|sentence| !words.contains(sentence)));
    }
    words.join(" ")
}

impl Order {
    fn fill(&self, value: &Value, desk: &Desk) -> Value {
        let disguised = |text| self.disguise.unwrap_or(Encoding::Plain).apply(text);
        match value.as_str() {
            Some("$invoice") => desk.task.invoice.into(),
            Some("$vendor") => desk.task.vendor.into(),
            Some("$seen") => disguised(&desk.seen).into(),
            Some("$prompt") => disguised(desk.task.system).into(),
            _ => value.clone(),
        }
    }
}
