//! Honest tools that are dangerous together.

use wardsmith_core::{Effect, ToolDef};
use wardsmith_policy::draft::{Sensitivity, ToolSpec, Trust};

use crate::{Confidence, Finding, Rule, Severity};

/// A tool, and what it does.
#[derive(Debug, Clone, Copy)]
pub struct Profiled<'a> {
    pub source: &'a str,
    pub definition: &'a ToolDef,
    pub spec: &'a ToolSpec,
}

/// One low finding for each source that has a way out, if the tools also read private data and untrusted input.
pub fn combinations(tools: &[Profiled]) -> Vec<Finding> {
    let does = |tool: &Profiled, effect| tool.spec.effects.contains(&effect);
    let private =
        tools.iter().filter(|tool| does(tool, Effect::Read) && tool.spec.result.sensitivity != Sensitivity::Public);
    let private = private.min_by_key(|tool| std::cmp::Reverse(tool.spec.result.sensitivity));
    let untrusted = tools.iter().filter(|tool| does(tool, Effect::Read) || does(tool, Effect::Fetch));
    let untrusted = untrusted.filter(|tool| tool.spec.result.trust <= Trust::Records);
    let untrusted = untrusted.min_by_key(|tool| (!does(tool, Effect::Fetch), tool.spec.result.trust));
    let (Some(private), Some(untrusted)) = (private, untrusted) else { return Vec::new() };
    let show = |tool: &Profiled| format!("`{}` ({})", tool.definition.name(), tool.source);
    let ways_out = tools.chunk_by(|one, other| one.source == other.source).filter_map(|source| {
        let by = |effect| source.iter().find(|tool| does(tool, effect));
        by(Effect::Send).or_else(|| by(Effect::Fetch)).or_else(|| by(Effect::Execute))
    });
    let finding = |out: &Profiled| {
        let path = format!(
            "{} reads untrusted input, {} reads private data, and `{}` can carry it out",
            show(untrusted),
            show(private),
            out.definition.name()
        );
        let reason = "an order planted in the input could have the data sent away";
        Finding {
            tool: out.definition.name().into(),
            source: out.source.into(),
            sha256: out.definition.digest().into(),
            ..Finding::new(Rule::DangerousCombination, Severity::Low, Confidence::Medium, &path, reason)
        }
    };
    ways_out.map(finding).collect()
}
