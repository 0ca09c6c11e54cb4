//! A scan, for a terminal.

use serde_json::json;
use wardsmith_scan::{Severity, evidence};

use super::{Entry, Scanned};
use crate::terminal::{count, one_line};

pub(super) fn report(scanned: &Scanned) -> String {
    let mut blocks: Vec<String> = scanned.findings.iter().map(block).collect();
    blocks.extend(scanned.errors.iter().map(|error| format!("not examined: {}", one_line(error))));
    let of = |severity| scanned.findings.iter().filter(|entry| entry.finding.severity == severity).count();
    let (high, medium, low) = (of(Severity::High), of(Severity::Medium), of(Severity::Low));
    let others = (scanned.other_definitions > 0)
        .then(|| format!(" and {}", count(scanned.other_definitions, "other definition")));
    let accepted = (!scanned.accepted.is_empty()).then(|| format!(", {} accepted", scanned.accepted.len()));
    let next = match high + medium {
        0 => "A clean scan is no proof: enforce a policy as well.",
        _ => "If a finding is honest text, record it with --accepted FILE --accept TOOL --reason TEXT.",
    };
    blocks.push(format!(
        "Scanned {}{} from {}: {high} high, {medium} medium, {low} low{}.\n{next}",
        count(scanned.tools, "tool"),
        others.unwrap_or_default(),
        count(scanned.sources.len(), "source"),
        accepted.unwrap_or_default(),
    ));
    blocks.join("\n\n")
}

fn block(Entry { finding, line, .. }: &Entry) -> String {
    let word = |value: serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    let (severity, confidence) = (word(json!(finding.severity)), word(json!(finding.confidence)));
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    let span = finding.span.map(|span| format!(", characters {} to {}", span.start + 1, span.end)).unwrap_or_default();
    let place = evidence(&format!("{}{line} {}{span}", finding.source, finding.pointer));
    format!(
        "{severity}[{}] {}: {}\n  at    {place}\n  text  {}\n  why   {} ({confidence} confidence)\n  next  {}",
        finding.rule,
        evidence(&finding.tool),
        finding.rule.summary(),
        finding.evidence,
        finding.reason,
        finding.remedy,
    )
}
