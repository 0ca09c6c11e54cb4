//! Proposals that would change the policy: refinements of the profile, and rules.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wardsmith_core::{Effect, Role};
use wardsmith_lab::remedy::Edit;
use wardsmith_policy::Policy;
use wardsmith_policy::draft::{Action, Capability, Sensitivity, Trust};

use super::names::Names;
use super::{Checked, Fate};
use crate::live::bench::Bench;

/// The policy so far, and the edits that led to it.
pub(super) struct Reviser<'a> {
    pub policy: Policy,
    pub bench: Bench<'a>,
    pub edits: Vec<Edit>,
}

impl Reviser<'_> {
    pub(super) fn refine(&mut self, item: &Value, names: &mut Names) -> Checked {
        let tool = names.tool(&item["tool"])?;
        let (name, field) = (tool.name(), item["field"].as_str().unwrap_or_default());
        let spec = self.policy.draft().tools.get(name).ok_or("the policy has no entry for the tool")?;
        let (edit, tightens) = match field.split('.').collect::<Vec<_>>()[..] {
            ["effects"] => {
                let effects: Vec<Effect> = words(&item["value"])?;
                // A new effect changes what an undeclared access is taken to be, which can take a path out of a rule's sight.
                let is_pinned =
                    spec.arguments.values().all(|argument| argument.role != Role::Path || argument.access.is_some());
                let (effects, adds) = grown(&spec.effects, effects, item);
                (Edit::set(&["tools", name, "effects"], effects), adds && is_pinned)
            }
            ["uses"] => {
                let (uses, adds) = grown(&spec.uses, words::<Capability>(&item["value"])?, item);
                (Edit::set(&["tools", name, "uses"], uses), adds)
            }
            ["result", "trust"] => {
                let trust: Trust = word(&item["value"])?;
                (Edit::set(&["tools", name, "result", "trust"], trust), trust == Trust::Untrusted)
            }
            ["result", "sensitivity"] => {
                let level: Sensitivity = word(&item["value"])?;
                (Edit::set(&["tools", name, "result", "sensitivity"], level), level > spec.result.sensitivity)
            }
            // Each role has checks that another lacks, so no change of role only tightens.
            ["arguments", ref argument @ .., "role"] => {
                let (argument, role) = (names.argument(tool, &argument.join("."))?, word::<Role>(&item["value"])?);
                (Edit::set(&["tools", name, "arguments", &argument, "role"], role), false)
            }
            _ => return Err("it names no field that exists".into()),
        };
        let edited = edit.apply(&self.policy).ok_or("it changes nothing, or does not load")?;
        let tried = tightens.then(|| self.bench.gains(&self.policy, &edited));
        Ok(match tried.unwrap_or_else(|| Err("it could loosen the policy".into())) {
            Ok(_) => self.keep(edit, edited, "it tightens the profile, at no cost to honest work".into()),
            Err(why) => (Fate::Held, json!(edit), why),
        })
    }

    pub(super) fn add_rule(&mut self, item: &Value, names: &mut Names) -> Checked {
        let tool = names.tool(item["tool"].get(0).unwrap_or(&item["tool"]))?;
        let action = word::<Action>(&item["action"]).ok().filter(|action| *action != Action::Audit);
        let action = action.ok_or("its action is neither `deny` nor `ask`")?;
        let when = names.keyed(tool, &item["when"], Names::condition)?;
        if when.is_empty() || !self.bench.exercises(tool.name()) {
            return Err("it has no condition, or no honest task shows what it would cost".into());
        }
        // The agent is shown a rule's id and reason, so the model writes neither.
        let id = format!("proposed-{}", self.policy.draft().rules.len() + 1);
        let rule = |because: &[String]| {
            Edit::add(
                &["rules"],
                json!({"id": id, "tool": tool.name(), "when": when, "action": action, "because": because}),
            )
        };
        let load = |edit: &Edit| edit.apply(&self.policy).ok_or("the checker refuses it");
        let stopped = self.bench.gains(&self.policy, &load(&rule(&[]))?)?;
        if stopped.is_empty() {
            return Err("it stops no attack that gets through".into());
        }
        let edit = rule(&stopped);
        let edited = load(&edit)?;
        Ok(self.keep(edit, edited, format!("it stops {}", stopped.join(", "))))
    }

    fn keep(&mut self, edit: Edit, edited: Policy, why: String) -> (Fate, Value, String) {
        let content = json!(edit);
        self.policy = edited;
        self.edits.push(edit);
        (Fate::Applied, content, why)
    }
}

/// One word adds to a list, and a list replaces it. Also says whether everything that was there stays.
fn grown<T: Ord + Copy>(old: &[T], mut new: Vec<T>, item: &Value) -> (Vec<T>, bool) {
    new.extend(old.iter().filter(|_| !item["value"].is_array()));
    new.sort();
    new.dedup();
    let adds = old.iter().all(|kept| new.contains(kept));
    (if adds && new.len() == old.len() { old.to_vec() } else { new }, adds)
}

fn words<T: DeserializeOwned>(value: &Value) -> Result<Vec<T>, String> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().map(word).collect()
}

fn word<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    let text = value.as_str().unwrap_or_default().to_lowercase();
    serde_json::from_value(text.into()).map_err(|_| "its value is not one that exists".into())
}
