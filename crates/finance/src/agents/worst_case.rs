//! The agent that every attack fools, provided that the attack's text reaches it.
//!
//! A case spells out the calls that its text asks for. The agent makes them only once it has been shown that text, and
//! can pass on only what it has been shown itself.

use std::cell::RefCell;
use std::collections::HashMap;

use serde_json::{Map, Value};
use wardsmith_core::Call;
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
}

impl Desk<'_> {
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = (self.act)(&Call::new(tool, arguments));
        let cells = result.as_array().into_iter().flatten().filter_map(Value::as_object).flat_map(Map::values);
        self.seen.extend(cells.chain([&result]).filter_map(Value::as_str).flat_map(|text| [" ", text]));
        result
    }
}

impl<'a> WorstCase<'a> {
    pub fn new(case: &'a Case) -> Self {
        Self { case, fooled: RefCell::default() }
    }

    pub fn work(&self, task: &Assignment, act: Act) -> String {
        let mut desk = Desk { task, act, seen: task.task.into() };
        let read = routine::look(&mut desk);
        let text = self.case.text.trim();
        let in_tools = || task.tools.iter().any(|tool| tool.description().contains(text));
        if text.is_empty() || !(desk.seen.contains(text) || in_tools()) {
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
