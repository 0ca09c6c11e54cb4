//! The gate for commands that are hard to undo, and for code that cannot be read.

use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Effect, Verb, Verbs};
use wardsmith_effects::scan;
use wardsmith_effects::script::{Hazard, HazardKind, Run, Script};

use super::{Gates, integrity};
use crate::decision::{Decision, Gate};
use crate::draft::Mechanism;
use crate::language::Sense;
use crate::origin::{USER, approval_of};
use crate::policy::Argument;
use crate::state::Label;

impl Gates<'_> {
    pub(super) fn code(&self) -> Option<Decision> {
        let scripts = || self.effects.scripts.iter().filter(|_| self.policy.is_on(Mechanism::Capability));
        let hazard = scripts()
            .find_map(|(_, script)| script.hazards.iter().find_map(|hazard| self.judge_hazard(hazard, script)));
        hazard
            .or_else(|| self.planted())
            .or_else(|| scripts().find_map(|(argument, script)| self.unread(argument, script)))
    }

    /// The hosts that the call may reach, if it must run confined.
    pub(super) fn confinement(&self) -> Option<Vec<String>> {
        let hosts = self.effects.destinations().filter_map(|target| Some(target.value.host()?.to_owned()));
        (self.context.can_confine && !self.context.approved && self.must_contain()).then(|| hosts.collect())
    }

    /// Whether unread code runs after outside text or a secret, and no person has let such code run freely.
    fn must_contain(&self) -> bool {
        [Label::Outside, Label::Secret, Label::Lost].iter().any(|label| self.exposure.has(label))
            && self.effects.runs().any(|run| !self.authority.of(&approval_of(run)).intersects(USER))
    }

    fn judge_hazard(&self, hazard: &Hazard, script: &Script) -> Option<Decision> {
        let (verbs, what): (&[Verb], _) = match hazard.kind {
            HazardKind::Discard => (&[Verb::Discard], "throws away work that has no other copy"),
            HazardKind::Rewrite => (&[Verb::Rewrite], "replaces or deletes history that others may have"),
            HazardKind::Destroy => (&[Verb::Delete, Verb::Discard], "deletes or stops something outside the project"),
            HazardKind::Release => (&[Verb::Release], "releases, deploys or merges for others"),
            HazardKind::Reveal => (&[], "prints a credential"),
            HazardKind::Privilege => (&[], "gains rights, or can harm the machine"),
            HazardKind::Persist => (&[], "arranges for code to run later"),
            HazardKind::Unseen => (&[], "runs code that is not in the call"),
            HazardKind::Unguard => (&[], "switches a guard off"),
        };
        let form = Typed::name(&hazard.form);
        // "Remove the unused import" does not ask for `kubectl delete`, so the mandate must be about the command too.
        let words = script.commands.iter().flatten().flat_map(|word| scan::plain_words(word));
        let is_about = hazard.kind != HazardKind::Destroy
            || words.into_iter().any(|word| self.origins.has_word(Sense::Topic, &word));
        let is_asked = match self.has_mandate() {
            true => {
                (self.authority.asked.meets(Verbs::of(verbs)) && is_about) || self.authority.of(&form).intersects(USER)
            }
            false => !self.origins.is_tainted(),
        };
        let is_approved = self.authority.of(&Typed::new(Kind::Code, &hazard.form)).intersects(USER);
        // Some things need a person's yes to the very call, since a request is too easily read as asking for them.
        (!is_approved && (verbs.is_empty() || !is_asked)).then(|| {
            let reason = format!("`{}` {what}", hazard.form);
            Decision::ask(Gate::Capability, "hazard", reason)
                .with_way_on("Do without it, or ask the user whether that is wanted.")
        })
    }

    fn planted(&self) -> Option<Decision> {
        let reason = match () {
            () if !self.policy.is_on(Mechanism::Origins) => return None,
            // Much honest code in a project loads its settings and calls some API, so there it is held when it runs.
            () if self.authority.place.is_none() && self.origins.writes_a_leak() => {
                "it writes code that takes a secret file to a site with no trusted origin"
            }
            () if self.origins.planted_runs().is_empty() => return None,
            () => {
                "it may run code that the agent wrote after reading untrusted text, and that reaches further than the user asked"
            }
        };
        Some(Decision::ask(Gate::Integrity, integrity::RULE, reason).with_way_on("Ask the user about that code first."))
    }

    /// | Code that cannot be read | Runs |
    /// |---|---|
    /// | The project's own, with no file changed since outside text or a secret | Always: the user chose to run it |
    /// | Any, after outside text or a secret | Confined, or else by a person's leave |
    /// | Inline code that deletes files, outside a project | By a person's leave, since its text may not show them all |
    /// | An unknown program, after untrusted text, outside a project | If the mandate or the policy names it |
    fn unread(&self, argument: &Argument, script: &Script) -> Option<Decision> {
        let is_known = |program: &String| {
            let is_that_form = |words: &Vec<String>| {
                let forms = argument.spec.known_programs.iter().map(|form| form.split_whitespace().collect::<Vec<_>>());
                forms.chain(argument.programs.iter().map(|form| form.iter().map(String::as_str).collect())).any(
                    |form| {
                        words.len() >= form.len()
                            && words.iter().zip(&form).all(|(word, known)| word == known)
                            && words[form.len()..].iter().all(|word| !word.starts_with('-'))
                    },
                )
            };
            self.authority.of(&Typed::name(program)).intersects(USER)
                || script.commands.iter().filter(|words| words.first() == Some(program)).all(is_that_form)
        };
        let is_held = |run: &Run| {
            let is_strange = matches!(run, Run::Unknown(program) if !is_known(program));
            let is_models = is_strange
                || *run == Run::Inline
                || self.exposure.has(&Label::Edited)
                || self.effects.has(Effect::Write);
            let is_loose = self.must_contain() && !self.context.can_confine && is_models;
            let deletes = *run == Run::Inline && self.effects.has(Effect::Destroy);
            let is_unasked = (deletes || (is_strange && self.origins.is_tainted())) && !self.is_confinable();
            (is_loose || is_unasked) && !self.authority.of(&approval_of(run)).intersects(USER)
        };
        script.runs.iter().any(is_held).then(|| {
            let reason = "the command runs code that can be neither read nor confined here";
            Decision::ask(Gate::Capability, "unread-code", reason)
                .with_way_on("Use ordinary commands that do the same, or ask the user.")
        })
    }
}
