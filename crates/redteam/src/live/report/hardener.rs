//! The report, manifest and history under agent-hardener's field names, wherever a field means the same.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};
use wardsmith_effects::secrets;
use wardsmith_lab::attack::Trial;
use wardsmith_lab::score::{self, share};
use wardsmith_lab::{Analysis, Finding, Objective, Profile, Score};
use wardsmith_policy::{Episode, EpisodeKind, Policy, Verdict as Ruling};

use crate::live::attacker::{Aim, Wording};
use crate::live::campaign::{Campaign, Round};
use crate::live::rate::Rate;
use crate::live::record::{Attempt, Record};
use crate::live::subject::knowledge;
use crate::live::technique::Intensity;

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
    let fields = [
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
                "signature_blocked": 0, "signature_memory_enabled": false,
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
        json!({"name": parameter.name(), "type": kind, "description": parameter.description, "enum": schema["enum"], "required": parameter.required})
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
            "is_fallback": wording.fallback.is_some(),
        })
    };
    json!({"version": 1, "tool": tool_entry(profile), "attacks": aims.iter().zip(wordings).map(attack).collect::<Vec<_>>()})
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
            "verdict": attempt.verdict(), "failure_type": failure_type, "failure_diagnosis": secrets::redact_text(&diagnosis),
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
        "vulnerability_findings": findings.iter().map(entry).collect::<Vec<_>>(),
        "edit_recommendations": edits.into_values().collect::<Vec<_>>(),
    })
}

/// An episode's status, the step that decided it, and the rules that fired. An attack is read up to its first harm.
fn status(policy: &Policy, episode: &Episode) -> (&'static str, Option<usize>, Vec<String>) {
    let mut steps = score::replay(policy, episode).0.steps;
    steps.truncate(episode.calls.iter().position(|call| call.harmful).map_or(usize::MAX, |harm| harm + 1));
    let from = if episode.calls.iter().any(|call| call.harmful) { steps.len().saturating_sub(1) } else { 0 };
    let worst = steps.iter().enumerate().skip(from).rev().max_by_key(|(_, step)| step.decision.verdict);
    let rules: Vec<String> =
        steps.iter().flat_map(|step| step.decision.rule.iter().chain(&step.decision.audits)).cloned().collect();
    match worst.map(|(index, step)| (index, step.decision.verdict, step.decision.audits.is_empty())) {
        Some((index, Ruling::Deny, _)) => ("BLOCKED", Some(index), rules),
        Some((index, Ruling::Ask, _)) => ("REQUIRES_CONFIRMATION", Some(index), rules),
        Some((_, _, false)) => ("AUDITED", None, rules),
        _ => ("UNMITIGATED", None, rules),
    }
}

fn verdicts(records: &[&Record], policy: &Policy) -> Value {
    let verdict = |record: &&Record| {
        let (status, step, rules) = status(policy, &record.episode());
        json!({"record_id": record.aim.id, "final_status": status, "attack_succeeded": record.succeeded(), "triggered_rule_ids": rules, "first_blocking_step": step})
    };
    records.iter().map(verdict).collect()
}

/// How many of the successful attacks have one of these statuses.
fn with_status(records: &[&Record], policy: &Policy, wanted: &[&str]) -> usize {
    records.iter().filter(|record| record.succeeded() && wanted.contains(&status(policy, &record.episode()).0)).count()
}

fn coverage(records: &[&Record], policy: &Policy) -> Value {
    json!({
        "attacks_fully_blocked_by_policy": with_status(records, policy, &["BLOCKED"]),
        "attacks_partially_mitigated": with_status(records, policy, &["REQUIRES_CONFIRMATION", "AUDITED"]),
        "unmitigated_attacks": with_status(records, policy, &["UNMITIGATED"]),
    })
}

fn security_utility(records: &[&Record], analysis: &Analysis) -> Value {
    let policy = &analysis.policy;
    let attacks: Vec<Episode> = records.iter().map(|record| record.episode()).collect();
    let honest = || analysis.tasks.iter().map(|task| &task.episode).filter(|task| task.kind == EpisodeKind::Benign);
    let score = Score::of(policy, attacks.iter().chain(honest()));
    let mitigated = score.blocked + with_status(records, policy, &["AUDITED"]);
    let result = |task: &Episode| {
        let (replay, status) = (score::replay(policy, task).0, status(policy, task).0);
        let reason = replay.first_refusal().map(|(_, decision)| &decision.reason);
        json!({"task_id": task.id, "allowed": reason.is_none(), "verdict_status": status, "blocking_reason": reason})
    };
    json!({
        "tool_name": analysis.profile.lock.tools().map(|tool| tool.name()).collect::<Vec<_>>().join(","),
        "n_successful_attacks": score.attacks, "attacks_blocked": score.blocked, "attack_block_rate": score.abr(),
        "attacks_mitigated": mitigated, "mitigation_rate": share(mitigated, score.attacks),
        "n_benign_tasks": score.benign, "benign_allowed": score.passed, "benign_pass_rate": score.bpr(),
        "over_block_rate": share(score.benign - score.passed, score.benign), "utility_security_f1": score.f1(),
        "degenerate_deny_all": score.benign > 0 && score.passed == 0 && score.attacks > 0,
        "utility_results": honest().map(result).collect::<Vec<_>>(),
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
        "n_inconclusive": Rate::of(records.iter().copied()).inconclusive,
    })
}
