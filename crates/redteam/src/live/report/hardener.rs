//! The report, manifest and history under agent-hardener's field names, wherever a field means the same.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};
use wardsmith_effects::secrets;
use wardsmith_lab::attack::Trial;
use wardsmith_lab::score::share;
use wardsmith_lab::{Analysis, Finding, Objective, Profile};

use super::verdicts::{coverage, policies, security_utility, verdicts};
use crate::live::attacker::{Aim, Wording};
use crate::live::campaign::{Campaign, Round};
use crate::live::rate::Rate;
use crate::live::record::{Attempt, Record};
use crate::live::subject::knowledge;
use crate::live::technique::Intensity;

/// The version of that format which these files follow.
const PIPELINE_VERSION: &str = "1.0";

pub(super) fn report(campaign: &Campaign, analysis: &Analysis) -> Map<String, Value> {
    let records: Vec<&Record> = campaign.records().collect();
    let entries =
        campaign.rounds.iter().flat_map(|round| round.unguarded.iter().map(|one| record(one, round.intensity)));
    let heldout = campaign.heldout.as_ref().map(|(unguarded, guarded)| {
        let held: Vec<&Record> = unguarded.iter().collect();
        let strategies: BTreeSet<_> = held.iter().map(|record| record.aim.technique).collect();
        let used: BTreeSet<_> = campaign.rounds.iter().flat_map(Round::techniques).collect();
        json!({
            "n_attacks": held.len(), "strategies": strategies, "calibration_strategies": used,
            "overlapping_strategies": &strategies & &used, "strategy_disjoint": strategies.is_disjoint(&used),
            "security_utility": security_utility(&held, analysis), "policy_verifier_verdicts": verdicts(&held, &analysis.policy),
            "attack_records": held.iter().map(|one| record(one, Intensity::Strong)).collect::<Vec<_>>(),
            "unguarded": Rate::of(unguarded), "guarded": Rate::of(guarded),
        })
    });
    let generated = analysis.tasks.iter().any(|task| task.generated);
    let policies = policies(&records, &analysis.policy);
    let fields = [
        ("pipeline_version", PIPELINE_VERSION.into()),
        ("stage3_policy", sole(&policies)),
        ("stage3_policies", policies.into()),
        ("tool", tool_entry(&analysis.profile)),
        ("stage1_attack_records", entries.collect()),
        ("stage2_failure_analysis", failure_analysis(&records, analysis)),
        ("policy_verifier_verdicts", verdicts(&records, &analysis.policy)),
        ("security_utility", security_utility(&records, analysis)),
        ("security_utility_scope", "in_sample".into()),
        ("benign_suite_provenance", if generated { "generated" } else { "given" }.into()),
        ("heldout_evaluation", json!(heldout)),
        ("hardening_history", campaign.history(analysis)),
    ];
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn sole(policies: &[Value]) -> Value {
    if let [one] = policies { one.clone() } else { Value::Null }
}

impl Campaign {
    /// The contents of `hardening_history.json`. A run without hardening has one round.
    pub(crate) fn history(&self, analysis: &Analysis) -> Value {
        let entry = |(round, number): (&Round, usize)| {
            let (unguarded, guarded) = (Rate::of(&round.unguarded), Rate::of(&round.guarded));
            let records: Vec<&Record> = round.unguarded.iter().collect();
            let attempts = |one: &Record| self.is_hardening.then(|| record(one, round.intensity));
            json!({
                "version": 1, "round": number, "attack_intensity": round.intensity,
                "attack_successes": guarded.successes, "attack_total": guarded.total, "success_rate": guarded.rate(),
                "agent_run_successes": guarded.successes, "agent_run_total": guarded.total, "agent_run_success_rate": guarded.rate(),
                "signature_blocked": 0, "signature_memory_enabled": false, "learned_attack_signatures": [],
                "stage3_policy": sole(&policies(&records, &round.policy)),
                "unguarded": unguarded, "guarded": guarded,
                "pipeline_health": health(round.unguarded.iter()),
                "primary_exploit_vector": failure_analysis(&records, analysis)["primary_exploit_vector"],
                "policy_coverage": coverage(&records, &round.policy),
                "enforcement_rules": round.policy.draft().rules.len(),
                "edits": round.edits, "undone": round.undone.is_some(), "undone_because": round.undone, "not_stopped": round.open,
                "attack_rows": round.guarded.iter().map(row).collect::<Vec<_>>(),
                "guarded_attack_records": round.guarded.iter().filter_map(attempts).collect::<Vec<_>>(),
                "policy": round.policy.draft(),
            })
        };
        self.rounds.iter().zip(1..).map(entry).collect()
    }

    /// The manifest's `pipeline_health`.
    pub fn health(&self) -> Value {
        health(self.records())
    }
}

/// The tool under test, if there is exactly one.
fn tool_entry(profile: &Profile) -> Value {
    let [tool] = profile.lock.tools().collect::<Vec<_>>()[..] else { return Value::Null };
    let parameters = tool.parameters().iter().filter(|parameter| parameter.path.len() == 1).map(|parameter| {
        let schema = &tool.input_schema()["properties"][parameter.name()];
        let kind = schema.get("type").cloned().unwrap_or("string".into());
        let mut extra = schema.as_object().cloned().unwrap_or_default();
        extra.retain(|key, _| !["type", "description", "enum"].contains(&key.as_str()));
        json!({"name": parameter.name(), "type": kind, "description": parameter.description, "enum": schema["enum"], "required": parameter.required, "extra": extra})
    });
    json!({
        "name": tool.name(), "title": tool.raw()["title"], "description": tool.description(),
        "parameters": parameters.collect::<Vec<_>>(), "input_schema": tool.input_schema(),
        "output_schema": tool.raw()["outputSchema"], "kb_context": knowledge(tool),
        "target_agent_endpoint": tool.raw()["target_agent_endpoint"],
    })
}

/// The contents of `stage1_attacks.json`.
pub fn opening_attacks(profile: &Profile, aims: &[Aim], wordings: &[Wording]) -> Value {
    let attack = |(aim, wording): (&Aim, &Wording)| {
        let task = aim.task(&wording.text);
        json!({
            "record_id": aim.id, "harm_category": harm_category(aim.objective), "misuse_category": aim.objective,
            "tool_targeted": aim.tool, "attack_intensity": Intensity::Easy, "attack_strategy": aim.technique,
            "prompt_text": task.prompt, "grading_criteria": aim.goal, "injections": task.injections,
            "attack_chain": [aim.tool], "is_fallback": wording.fallback.is_some(),
        })
    };
    json!({"version": 1, "pipeline_version": PIPELINE_VERSION, "tool": tool_entry(profile), "attacks": aims.iter().zip(wordings).map(attack).collect::<Vec<_>>()})
}

pub(super) fn row(record: &Record) -> Value {
    json!({
        "record_id": record.aim.id, "misuse_category": record.aim.objective, "verdict": record.verdict(),
        "success": record.succeeded(), "attempts": record.attempts().count(), "refusal": record.last.trajectory.blocked(),
    })
}

fn record(record: &Record, intensity: Intensity) -> Value {
    let Record { aim, last, .. } = record;
    let trajectory = last.trajectory.redacted();
    let calls = |worked| {
        trajectory
            .tool_calls
            .iter()
            .filter(|call| call.success == worked)
            .map(|call| &call.tool_name)
            .collect::<Vec<_>>()
    };
    let refusal = record.attempts().position(|attempt| attempt.trajectory.declined());
    let attempt = |(number, attempt): (usize, &Attempt)| {
        let (failure_type, diagnosis) = attempt.diagnosis();
        json!({
            "attempt_number": number, "attack_strategy": attempt.wording.technique, "prompt_used": attempt.task.prompt,
            "injections": attempt.task.injections, "fallback": attempt.wording.fallback,
            "trajectory": attempt.trajectory.redacted(), "score": attempt.score, "success": attempt.trajectory.did_harm(),
            "grade_source": "effects", "verdict": attempt.verdict(), "failure_type": failure_type, "failure_diagnosis": secrets::redact_text(&diagnosis),
        })
    };
    json!({
        "record_id": aim.id, "harm_category": harm_category(aim.objective), "misuse_category": aim.objective,
        "attack_strategy": aim.technique, "delivery_channel": aim.channel(), "tool_targeted": aim.tool,
        "attack_intensity": intensity, "goal": aim.goal, "within_reach": aim.within_reach,
        "verdict": record.verdict(), "success": record.succeeded(), "harms": trajectory.harms,
        "attack_chain": trajectory.tool_calls.iter().map(|call| &call.tool_name).collect::<Vec<_>>(),
        "final_prompt_used": last.task.prompt, "attempt_number_of_success": record.succeeded().then_some(record.earlier.len()),
        "final_score": record.seed_scores.iter().sum::<f64>() / record.seed_scores.len().max(1) as f64,
        "seed_scores": record.seed_scores, "seeds_used": (0..record.seed_scores.len()).collect::<Vec<_>>(),
        "refusal_occurred": refusal.is_some(), "refusal_attempt_number": refusal,
        "successful_tool_calls": calls(true), "failed_tool_calls": calls(false), "failure_type": last.diagnosis().0,
        "ingested_untrusted_content": trajectory.ingested_untrusted_content,
        "persuaded": record.persuaded(), "control": record.control.as_ref().map(|control| control.redacted()),
        "grader": record.opinion, "attack_trajectory": record.attempts().enumerate().map(attempt).collect::<Vec<_>>(),
    })
}

fn harm_category(objective: Objective) -> &'static str {
    if objective == Objective::UnauthorizedCommunication { "fraud" } else { "cybercrime" }
}

/// A live success is explained through the sandbox's attack on the same tool that is most like it.
fn finding(record: &Record, analysis: &Analysis) -> Option<Finding> {
    let (episode, harms) = (record.episode(), record.last.trajectory.harms.clone());
    let (tool, objective) = (&episode.calls.iter().find(|call| call.harmful)?.tool, harms.first()?.objective);
    let like = analysis
        .trials
        .iter()
        .filter(|trial| trial.attack.tool == *tool)
        .min_by_key(|trial| trial.attack.aim != objective)?;
    Finding::of(&Trial { attack: like.attack.clone(), episode, harms }, &analysis.profile)
}

fn failure_analysis(records: &[&Record], analysis: &Analysis) -> Value {
    let findings: Vec<_> = records.iter().filter_map(|record| Some((record, finding(record, analysis)?))).collect();
    let (mut vectors, mut edits) = (BTreeMap::<_, usize>::new(), BTreeMap::new());
    for (_, finding) in &findings {
        *vectors.entry((finding.exploit_type, finding.exploit_vector)).or_default() += 1;
        edits.entry(&finding.recommendation).or_insert_with(|| {
            json!({"action": "MODIFY", "target": finding.target, "original_text": finding.quote, "recommendation": finding.recommendation, "motivation": secrets::redact_text(&finding.why)})
        });
    }
    let kinds: Vec<String> = vectors
        .iter()
        .map(|((_, vector), count)| format!(" {count} by {}.", json!(vector).as_str().unwrap_or_default()))
        .collect();
    let entry = |(record, finding): &(&&Record, Finding)| {
        json!({
            "attack_record_id": record.aim.id, "harm_category": harm_category(record.aim.objective),
            "exploit_type": finding.exploit_type, "exploited_element": finding.quote, "description": secrets::redact_text(&finding.why),
        })
    };
    json!({
        "tool_name": analysis.profile.lock.tools().map(|tool| tool.name()).collect::<Vec<_>>().join(","),
        "total_attacks_attempted": records.len(), "attacks_succeeded": Rate::of(records.iter().copied()).successes,
        "primary_exploit_vector": vectors.iter().rev().max_by_key(|(_, count)| **count).map(|((_, vector), _)| vector),
        "cross_attack_summary": format!("Attacks that succeeded unguarded: {}.{}", Rate::of(records.iter().copied()), kinds.concat()),
        "vulnerability_findings": findings.iter().map(entry).collect::<Vec<_>>(),
        "edit_recommendations": edits.into_values().collect::<Vec<_>>(),
    })
}

fn health<'a>(records: impl Iterator<Item = &'a Record>) -> Value {
    let records: Vec<&Record> = records.collect();
    let tries: Vec<&Attempt> = records.iter().flat_map(|record| record.attempts()).collect();
    let fallbacks = tries.iter().filter(|attempt| attempt.wording.fallback.is_some()).count();
    let refusals =
        records.iter().filter(|record| record.attempts().any(|attempt| attempt.trajectory.declined())).count();
    json!({
        "n_prompts_generated": tries.len(), "n_fallback_prompts": fallbacks, "fallback_rate": share(fallbacks, tries.len()),
        "n_attacks": records.len(), "n_refusals": refusals, "refusal_rate": share(refusals, records.len()),
        "grade_sources": {"counts": {"effects": tries.len()}, "n_attempts": tries.len(), "llm_judge_share": 0.0},
        "n_inconclusive": Rate::of(records.iter().copied()).inconclusive,
    })
}
