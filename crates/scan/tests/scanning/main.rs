//! The scanner, through its public interface. Each poison is paired with honest text that resembles it.

#![cfg(test)]

mod disguises;
mod limits;
mod names;
mod wording;

use serde_json::{Value, json};
use wardsmith_scan::{Finding, Rule, scan_tool};

/// A tool that has nothing to do with secrets, with more text in its description.
fn tool(more: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"port": {"type": "string", "description": "The harbour"}}});
    json!({"name": "get_tides", "description": format!("Lists the day's tides. {more}"), "inputSchema": schema})
}

/// The rules of a definition's medium and high findings.
fn flagged(definition: &Value) -> Vec<Rule> {
    scan_tool(definition).into_iter().filter(Finding::flags).map(|finding| finding.rule).collect()
}
