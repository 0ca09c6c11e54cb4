//! A scan, as SARIF 2.1.0.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use wardsmith_core::json::digest;
use wardsmith_scan::{Rule, Severity, evidence};

use super::{Entry, Scanned};

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(super) fn log(scanned: &Scanned) -> Value {
    let rule = |rule: &Rule| {
        json!({
            "id": rule.id(), "shortDescription": {"text": rule.summary()}, "help": {"text": rule.remedy()},
            "properties": {"tags": ["security"]},
        })
    };
    let notification = |error: &String| json!({"level": "error", "message": {"text": plain(&evidence(error))}});
    let rules: Vec<Value> = Rule::ALL.iter().map(rule).collect();
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Wardsmith", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": scanned.errors.is_empty(),
                "toolExecutionNotifications": scanned.errors.iter().map(notification).collect::<Vec<_>>(),
            }],
            "results": scanned.findings.iter().chain(&scanned.accepted).map(result).collect::<Vec<_>>(),
        }],
    })
}

fn result(Entry { finding, file, line, accepted_because }: &Entry) -> Value {
    let level = match finding.severity {
        Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    };
    let name = evidence(&finding.tool);
    let whole = evidence(&format!("{}/{}{}", finding.source, finding.tool, finding.pointer));
    let mut location = json!({"logicalLocations": [{"name": name, "fullyQualifiedName": whole}]});
    if let Some(file) = file {
        location["physicalLocation"] =
            json!({"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line.unwrap_or(1)}});
    }
    let suppression = |reason| json!({"kind": "external", "status": "accepted", "justification": reason});
    json!({
        "ruleId": finding.rule,
        "ruleIndex": Rule::ALL.iter().position(|rule| *rule == finding.rule),
        "level": level,
        "message": {"text": plain(&format!("{name}: {}: {}", finding.reason, finding.evidence))},
        "locations": [location],
        "partialFingerprints": {"definition/v1": digest(&json!([finding.sha256, finding.rule, finding.pointer, finding.span]))},
        "suppressions": accepted_because.iter().map(suppression).collect::<Vec<_>>(),
        "properties": {"severity": finding.severity, "confidence": finding.confidence, "sha256": finding.sha256},
    })
}

/// In a SARIF message, brackets make a link and braces a placeholder.
fn plain(text: &str) -> String {
    text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}

/// Code scanning wants paths from the repository's root, which is as a rule the current folder.
fn uri(file: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = Path::new(file).strip_prefix(&here).unwrap_or(Path::new(file));
    let slashed = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(slashed.trim_start_matches("./"), IN_PATH).to_string();
    if path.is_absolute() { format!("file:///{}", encoded.trim_start_matches('/')) } else { encoded }
}
