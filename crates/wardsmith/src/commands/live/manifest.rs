//! What a live run adds to `run_manifest.json`.

use std::env::consts::{ARCH, OS};

use serde_json::{Map, Value, json};
use wardsmith_redteam::live::{Campaign, Subject};
use wardsmith_redteam::model::Providers;

use super::run::Live;

impl Live<'_> {
    /// Adds the live run to a manifest. No key is among its settings.
    pub(super) fn describe(
        &self,
        manifest: &mut Map<String, Value>,
        campaign: &Campaign,
        subject: &Subject,
        report: &Map<String, Value>,
    ) {
        let command = if self.hardening.is_some() { "harden" } else { "analyze" };
        let baseline = if self.attacker.is_some() { "llm" } else { "template" };
        let (endpoint, agent_model) =
            if subject.is_outside() { (Some(subject.name()), None) } else { (None, Some(subject.name())) };
        let mut settings = json!(self.effort);
        settings["baseline_attacks"] = baseline.into();
        settings["attack_success_threshold"] = self.threshold.into();
        settings["heldout_eval"] = self.heldout.into();
        settings["enable_signature_memory"] = false.into();
        settings["enforce_prior_policy"] = self.hardening.is_some().into();
        settings["hardening_rounds"] = json!(self.hardening.map(|hardening| hardening.rounds));
        settings["hardening_target_success_rate"] = json!(self.hardening.map(|hardening| hardening.target));
        let providers = Providers::from_settings(|key| self.models.sources.text(key, &None));
        let named = [agent_model, self.attacker.as_deref(), self.grader.as_deref()];
        let ollama = named
            .into_iter()
            .flatten()
            .find(|name| name.starts_with("ollama"))
            .and_then(|name| providers.address(name));
        let models = json!({
            "ollama_base_url": ollama,
            "default_model": self.models.default_model(), "attacker_model": self.attacker, "agent_model": agent_model,
            "grader_model": self.grader, "same_family_grader": self.shares_a_family(subject),
        });

        if let Some(Value::Array(words)) = manifest.get_mut("repeat") {
            words[1] = command.into();
            let named = ["agent_model", "attacker_model", "grader_model"].map(|key| (key, models[key].clone()));
            let numbers = "baseline_attacks max_iterations refine_patience attack_breadth n_repeats hardening_rounds hardening_target_success_rate";
            let others = [
                ("provider", json!(self.assistant())),
                ("agent_endpoint", json!(endpoint)),
                ("honest_tasks", json!(self.flags.honest_tasks)),
            ];
            let given =
                named.into_iter().chain(others).chain(numbers.split(' ').map(|key| (key, settings[key].clone())));
            for (key, value) in given.filter(|(_, value)| !value.is_null()) {
                words.push(
                    format!("--{}={}", key.replace('_', "-"), value.as_str().map_or(value.to_string(), str::to_owned))
                        .into(),
                );
            }
            words.extend(self.heldout.then(|| "--heldout-eval".into()));
        }
        let rate = campaign.rates().1.rate();
        let fields = [
            ("agent", json!(subject.name())),
            ("command", json!(command)),
            ("schema", json!("agent-hardener-manifest/1")),
            ("generated_at", report["generated_at"].clone()),
            ("environment", json!({"platform": format!("{OS}-{ARCH}"), "python": null, "litellm_version": null})),
            ("tool_name", report["security_utility"]["tool_name"].clone()),
            ("agent_endpoint", json!(endpoint)),
            ("models", models),
            ("pipeline_settings", settings),
            ("pipeline_health", campaign.health()),
            (
                "extra",
                json!(self.hardening.map(
                    |_| json!({"rounds_completed": campaign.rounds_completed(), "final_agent_run_success_rate": rate, "final_legacy_success_rate": rate})
                )),
            ),
        ];
        manifest.extend(fields.map(|(key, value)| (key.to_owned(), value)));
    }
}

/// The `generated_at` of a file that is written now.
pub(super) fn now() -> Value {
    jiff::Timestamp::now().strftime("%FT%TZ").to_string().into()
}
