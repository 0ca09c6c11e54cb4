//! `warrant inspect`: a chain as a tree, with what each link took away.

use std::path::PathBuf;

use serde_json::{Value, json};
use wardsmith_warrant::{ArgumentSet, Authority, Chain, Gate, Terms, Trigger, Warrant, timestamp};

use super::check::Believed;
use super::input;
use crate::exit::{Finished, Outcome};
use crate::terminal::printable;

#[derive(clap::Args)]
#[command(after_help = "Lines with - and ~ are what a link removed and narrowed; + is a condition that it added.
Exits 1 if the chain does not verify.

Example:
  wardsmith warrant inspect task.warrant --root root.pub")]
pub(crate) struct Inspect {
    /// The chain, or - for standard input
    chain: PathBuf,
    #[command(flatten)]
    believed: Believed,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Inspect {
    pub(crate) fn run(mut self) -> Outcome {
        let (chain, now): (Chain, _) = (input::parsed(&self.chain)?, self.believed.clock.now()?);
        let anchored = !self.believed.root.is_empty();
        if !anchored {
            self.believed.root.push(chain.root().issuer);
        }
        let problem = self.believed.verifier(now)?.verify(chain.clone(), now).err().map(|denial| denial.to_string());
        let finished = if problem.is_some() { Finished::Findings } else { Finished::Done };
        let parents = [None].into_iter().chain(chain.warrants().map(Some));
        let links: Vec<_> = parents.zip(chain.warrants()).collect();
        if self.json {
            let links: Vec<_> = links.iter().map(|(parent, warrant)| object(*parent, warrant)).collect();
            return input::print(
                json!({"verified": anchored && problem.is_none(), "problem": problem, "links": links}),
                finished,
            );
        }

        let mut lines = vec![format!("root {}", chain.root().issuer)];
        for (depth, (parent, warrant)) in links.iter().enumerate() {
            let indent = "   ".repeat(depth);
            let stem = if depth + 1 < links.len() { "│" } else { " " };
            lines.push(format!("{indent}└─ {}, held by {}", warrant.id, warrant.holder));
            lines.extend(described(*parent, warrant).iter().map(|line| format!("{indent}   {stem}  {line}")));
        }
        if let [_, .., (_, leaf)] = links.as_slice() {
            lines.push("\nWhat is left:".into());
            lines.extend(allowed(&leaf.terms.authority).iter().map(|line| format!("  {line}")));
        }
        lines.push(match problem {
            Some(problem) => format!("\nDoes not verify: {problem}"),
            None if anchored => "\nVerified.".into(),
            None => "\nSigned and narrowing, but anyone can make a root: give --root to verify it.".into(),
        });
        input::print(printable(&lines.join("\n")), finished)
    }
}

fn object(parent: Option<&Warrant>, warrant: &Warrant) -> Value {
    json!({
        "id": warrant.id.to_string(),
        "type": if matches!(warrant.terms.authority, Authority::Issuer(_)) { "issuer" } else { "execution" },
        "issuer": warrant.issuer,
        "holder": warrant.holder,
        "issued_at": warrant.issued_at,
        "expires_at": warrant.expires_at,
        "depth": warrant.depth,
        "max_depth": warrant.max_depth,
        "allows": allowed(&warrant.terms.authority),
        "removed": parent.map(|parent| removed(&parent.terms.authority, &warrant.terms.authority)).unwrap_or_default(),
        "conditions": conditions(&warrant.terms),
    })
}

fn described(parent: Option<&Warrant>, warrant: &Warrant) -> Vec<String> {
    let further = u32::from(warrant.max_depth).saturating_sub(warrant.depth);
    let sooner = parent.map_or(0, |parent| parent.expires_at.saturating_sub(warrant.expires_at));
    let sooner = if sooner > 0 { format!(" ({sooner} s sooner)") } else { String::new() };
    let mut lines = vec![format!("until {}{sooner}; delegations left: {further}", timestamp(warrant.expires_at))];
    let inherited = parent.map(|parent| conditions(&parent.terms)).unwrap_or_default();
    lines.extend(match parent.map(|parent| (&parent.terms.authority, &warrant.terms.authority)) {
        Some((outer @ Authority::Execution(_), inner)) => removed(outer, inner),
        _ => allowed(&warrant.terms.authority),
    });
    lines.extend(
        conditions(&warrant.terms).iter().filter(|line| !inherited.contains(line)).map(|line| format!("+ {line}")),
    );
    lines
}

/// A name from a warrant, which must not be able to start a line of its own.
fn name(name: &str) -> String {
    name.escape_debug().to_string()
}

fn allowed(authority: &Authority) -> Vec<String> {
    let mut lines = Vec::new();
    if let Authority::Issuer(issuing) = authority {
        lines.push(format!("may issue, but not call: {}", name(&issuing.tools.join(", "))));
    }
    for (tool, set) in authority.sets() {
        lines.push(format!("{}{}", name(tool), if set.constraints.is_empty() { ": any arguments" } else { "" }));
        lines.extend(set.constraints.keys().map(|argument| format!("  {}: {}", name(argument), rule(set, argument))));
        lines.extend((set.allow_unknown && !set.constraints.is_empty()).then(|| "  and any other argument".into()));
    }
    if lines.is_empty() { vec!["no tool".into()] } else { lines }
}

fn rule(set: &ArgumentSet, argument: &str) -> String {
    match set.constraints.get(argument) {
        Some(constraint) if set.optional.contains(argument) => format!("{constraint}, or left out"),
        Some(constraint) => constraint.to_string(),
        None if set.is_closed() => "not allowed".into(),
        None => "free".into(),
    }
}

fn removed(outer: &Authority, inner: &Authority) -> Vec<String> {
    let tools = |authority: &Authority| match authority {
        Authority::Execution(tools) => tools.keys().cloned().collect(),
        Authority::Issuer(issuing) => issuing.tools.clone(),
    };
    let dropped = tools(outer).into_iter().filter(|tool| inner.set_for(tool).is_none());
    let mut lines: Vec<_> = dropped.map(|tool| format!("- {}", name(&tool))).collect();
    for tool in tools(inner) {
        let (Some(before), Some(after)) = (outer.set_for(&tool), inner.set_for(&tool)) else {
            lines.push(format!("! {} is not in its parent", name(&tool)));
            continue;
        };
        let arguments: std::collections::BTreeSet<_> =
            before.constraints.keys().chain(after.constraints.keys()).collect();
        let changes = arguments.into_iter().map(|argument| (argument, rule(before, argument), rule(after, argument)));
        for (argument, was, is) in changes.filter(|(_, was, is)| was != is) {
            lines.push(format!("~ {}.{}: {is} (was {was})", name(&tool), name(argument)));
        }
        lines.extend(
            (!before.is_closed() && after.is_closed()).then(|| format!("- {}: all other arguments", name(&tool))),
        );
    }
    lines
}

fn conditions(terms: &Terms) -> Vec<String> {
    let mut lines: Vec<_> =
        terms.budgets.iter().map(|budget| format!("budget: {}", budget.to_string().replace('\n', "\\n"))).collect();
    lines.extend(terms.gates.iter().map(|(tool, gate)| format!("approval for {}: {}", name(tool), firing(gate))));
    if !terms.approvers.is_empty() {
        let keys: Vec<_> = terms.approvers.iter().map(ToString::to_string).collect();
        lines.push(format!("approvers: {} of {}", terms.approvals_needed(), keys.join(", ")));
    }
    lines.extend(terms.clearance.map(|level| format!("clearance {level}")));
    lines.extend(terms.single_use.then(|| "each proof and approval works once".into()));
    lines.extend(terms.strict.then(|| "strict: Tenuo's verifier refuses this chain".into()));
    lines.extend(
        terms
            .extensions
            .iter()
            .map(|(key, bytes)| format!("label {}: {:?}", name(key), String::from_utf8_lossy(bytes))),
    );
    lines
}

fn firing(gate: &Gate) -> String {
    let Some(triggers) = &gate.arguments else { return "always".into() };
    let each = triggers.iter().map(|(argument, trigger)| match trigger {
        Trigger::Always => "always".into(),
        Trigger::When(constraint) => format!("when {} is {constraint}", name(argument)),
        Trigger::Unless(constraint) => format!("unless {} is {constraint}", name(argument)),
    });
    each.collect::<Vec<_>>().join("; ")
}
