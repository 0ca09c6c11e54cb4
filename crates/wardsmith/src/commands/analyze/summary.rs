//! What `analyze` says when it is done.

use std::path::Path;

use serde_json::json;
use wardsmith_lab::Report;

use crate::exit::Failure;
use crate::terminal::{self, count, one_line};

pub(crate) fn print(report: &Report, folder: &Path, as_json: bool) -> Result<(), Failure> {
    let (scores, policy, page) = (&report.scores, folder.join("policy.yaml"), folder.join("report.html"));
    let tools = report.tools.iter().filter(|tool| !tool.companion).count();
    if as_json {
        let mut summary = json!(scores.unseen);
        let more = [
            ("tools", json!(tools)),
            ("scores", json!(scores)),
            ("notes", json!(report.notes)),
            ("unprotected", json!(report.unprotected)),
            ("policy", json!(policy.to_string_lossy())),
            ("report", json!(page.to_string_lossy())),
        ];
        more.into_iter().for_each(|(key, value)| summary[key] = value);
        report.extra.get("live").into_iter().for_each(|live| summary["live"] = live.clone());
        return terminal::print_json(summary);
    }
    let succeeded = report.attacks.iter().filter(|attack| !attack.harms.is_empty()).count();
    let mut lines = vec![
        format!(
            "{}: {succeeded} of {} succeed with no policy, by an agent that obeys whatever it reads.",
            count(tools, "tool"),
            count(report.attacks.len(), "attack")
        ),
        String::new(),
        format!("Unseen cases        {}", scores.unseen),
        format!("At an MCP gateway   {}", scores.unseen_without_request),
    ];
    lines.extend(scores.traces.map(|traces| format!("Your traces         {traces}")));
    lines.extend((scores.adaptive.attacks > 0).then(|| {
        format!("Adaptive attacker   attacks blocked {}/{}", scores.adaptive.blocked, scores.adaptive.attacks)
    }));
    let open = report.not_stopped.all;
    lines.push(format!(
        "Not stopped         {} of all {succeeded}, and {} at an MCP gateway",
        open.through, open.through_without_request
    ));
    lines.push(String::new());
    lines.extend(report.notes.iter().cloned());
    lines.extend((!report.lessons.is_empty()).then(|| {
        format!("Learned from the episodes: {}, each noted in the policy.", count(report.lessons.len(), "edit"))
    }));
    lines.extend(
        report
            .guesses()
            .next()
            .map(|_| format!("To confirm in the report: {}.", count(report.guesses().count(), "guessed reading"))),
    );
    if !report.unprotected.is_empty() {
        let heading =
            "With no warrant, a fooled agent can still do these; warrant_template.yaml is a draft against them.";
        lines.extend([String::new(), heading.into()]);
    }
    for (kind, arguments) in report.unprotected_by_kind() {
        let more = arguments.len().checked_sub(1).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
        lines.push(format!("- {} ({}{})", kind.left_open(), arguments[0], more.unwrap_or_default()));
    }
    lines.extend([String::new(), format!("Policy  {}", policy.display()), format!("Report  {}", page.display())]);
    lines.push(format!("Next    {}", report.next_command(&policy.to_string_lossy())));
    lines.dedup();
    terminal::print(lines.iter().map(|line| one_line(line)).collect::<Vec<_>>().join("\n"))
}
