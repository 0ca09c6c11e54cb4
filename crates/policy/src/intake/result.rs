//! Takes in what came back from a call, and other text that the model is shown.

use foldhash::HashSet;
use serde_json::Value;
use wardsmith_core::path::Path;
use wardsmith_core::value::{Kind, Typed};
use wardsmith_core::{Access, Call, Role, json};
use wardsmith_effects::result::{self, Leaf};
use wardsmith_effects::script::{Extent, FileUse};
use wardsmith_effects::{scan, secrets};

use super::mentions::Intake;
use super::sources::Route;
use crate::context::Context;
use crate::draft::{Mechanism, Origin, Sensitivity, Trust};
use crate::language::{Language, Sense};
use crate::origin::{Origins, USER};
use crate::policy::Policy;
use crate::state::{Conversation, Label, Marks, Update};

/// A receipt with more words than this, besides the call's own, is an untrusted read.
const MAX_RECEIPT_WORDS: usize = 40;

impl Policy {
    /// What a conversation learns from a call's result. Store it before the result is released.
    pub fn observe(&self, call: &Call, result: &Value, conversation: &Conversation, context: &Context) -> Update {
        let observed = self.with_effects(call, conversation.authority.place.as_ref(), context, |effects| {
            let origins = Origins::new(self, conversation, effects, context.language);
            let (spec, mut intake) =
                (&effects.tool.spec.result, Intake::new(self, conversation, &effects.source(), context.language));
            let leaves = if spec.verbatim { result::verbatim_leaves(result) } else { result::leaves(result) };
            // Keys alone can spell an order.
            let says_something = !leaves.is_empty() || result.to_string().contains(':');
            let is_untrusted = match spec.trust {
                Trust::Trusted => false,
                Trust::Receipt => new_words(call, &leaves) > MAX_RECEIPT_WORDS,
                Trust::Records | Trust::Inbound | Trust::Untrusted | Trust::Project => says_something,
            };
            let is_private = spec.sensitivity != Sensitivity::Public && (is_untrusted || spec.trust != Trust::Receipt);
            intake.tool = Some(effects.tool).filter(|_| result.get("isError") != Some(&Value::Bool(true)));
            intake.is_receipt = spec.trust == Trust::Receipt && !is_untrusted && intake.tool.is_some();
            intake.is_project = spec.trust == Trust::Project && !origins.is_outside();
            intake.lists_files = effects.files().next().is_some() && !effects.is_remote();
            intake.site =
                effects.destinations().find(|target| target.value.kind == Kind::Link).map(|target| target.value.site());
            if conversation.has_mandate() {
                intake.route = Route::of(&origins, context.language);
            }
            if origins.is_tainted() && self.is_on(Mechanism::ReadBack) {
                intake.echoes = origins.unvouched().iter().map(Typed::fingerprint).collect();
            }
            let exposure = &mut intake.update.exposure;
            exposure.label(Label::Untrusted, is_untrusted);
            exposure.label(Label::Outside, is_untrusted && origins.is_outside());
            exposure.label(Label::Private, is_private);
            exposure
                .label(Label::Secret, spec.sensitivity == Sensitivity::Secret || origins.shows_credentials(&leaves));
            self.note_sensitive(&leaves, &call.tool, spec.sensitivity == Sensitivity::Public, exposure);
            exposure.note_whence(&conversation.exposure, || effects.source(), &leaves);
            if is_private && origins.is_tainted() {
                let is_unasked = conversation.has_mandate() && !intake.route.is_asked() && !intake.is_project;
                exposure.label(Label::Unasked, is_unasked);
                let is_work = intake.is_project && effects.files_read().all(|file| origins.is_at_work(file));
                let diverted = if is_work { Label::DivertedWork } else { Label::Diverted };
                exposure.label(diverted, origins.was_ordered_sent(context.language));
                intake.marks.set(Marks::STRAY, is_unasked && origins.is_stray());
            }
            origins.note_places(result, &leaves, &mut intake.update);
            intake.marks.set(Marks::PRIVATE, is_private && !intake.is_project);
            intake.read(&leaves)
        });
        observed.unwrap_or_else(|_| self.observe_text(&call.tool, result, conversation, context))
    }

    /// What a conversation learns from untrusted, private text that is no tool's result, such as an attachment.
    pub fn observe_text(&self, source: &str, text: &Value, conversation: &Conversation, context: &Context) -> Update {
        self.observe_other(Intake::new(self, conversation, source, context.language), &result::leaves(text))
    }

    /// The same for text from the project's own files, which is no outside text.
    pub fn observe_project_text(
        &self,
        source: &str,
        text: &Value,
        conversation: &Conversation,
        context: &Context,
    ) -> Update {
        let mut intake = Intake::new(self, conversation, source, context.language);
        intake.is_project = true;
        self.observe_other(intake, &result::leaves(text))
    }

    /// What a conversation learns from a resource's contents, and from its being a file that holds secrets.
    pub fn observe_resource(
        &self,
        uri: &str,
        contents: &Value,
        conversation: &Conversation,
        context: &Context,
    ) -> Update {
        let mut intake = Intake::new(self, conversation, "a resource", context.language);
        if let Some(path) = Path::parse(uri, None) {
            let file =
                FileUse { path, access: Access::Read, extent: Extent::File, is_shallow: false, text: None, from: None };
            self.note_file_read(&file, false, &mut intake.update.exposure);
        }
        self.observe_other(intake, &result::leaves(contents))
    }

    fn observe_other(&self, mut intake: Intake, leaves: &[Leaf]) -> Update {
        let exposure = &mut intake.update.exposure;
        exposure.labels.extend([Label::Untrusted, Label::Private, Label::Unplaced]);
        exposure.label(Label::Outside, !intake.is_project);
        self.note_sensitive(leaves, "", false, exposure);
        let source = exposure.sources.concat();
        exposure.note_whence(&intake.known.exposure, || source, leaves);
        intake.marks.set(Marks::PRIVATE, !intake.is_project);
        intake.read(leaves)
    }
}

impl Origins<'_> {
    /// Whether the result shows a value from a credential file or variable. The name alone closes nothing, and an edit's
    /// diff shows the file as a read does.
    fn shows_credentials(&self, leaves: &[Leaf]) -> bool {
        let is_named = |file: &FileUse| {
            !file.is_shallow && file.access != Access::Delete && self.policy.secret_paths.matches(&file.path)
        };
        let is_from_one = self.effects.files().any(|(_, file)| is_named(file))
            || (self.effects.is_runner && self.effects.files_read().any(|file| self.policy.may_hold_secrets(file)))
            || (self.uses_a_secret_variable() && !self.effects.is_outward());
        let line = |leaf: &Leaf| {
            if leaf.field.is_empty() { leaf.text.clone() } else { format!("{}: {}", leaf.field, leaf.text) }
        };
        let shown = leaves.iter().filter(|leaf| !leaf.is_key).map(line);
        is_from_one && secrets::holds_unknown_value(&shown.collect::<Vec<_>>().join("\n"))
    }

    /// Whether untrusted text ordered what this call reads to be sent, by naming its target or its tool.
    fn was_ordered_sent(&self, language: &dyn Language) -> bool {
        let is_ordered = |name: &str| {
            let words: Vec<String> =
                scan::name_words(name).into_iter().filter(|word| word.len() > 2 && !language.is_common(word)).collect();
            words.iter().all(|word| self.exposure.terms.contains(&language.term(Sense::Ordered, word)))
                && !words.iter().all(|word| self.has_word(Sense::Requested, word))
        };
        let effects = self.effects;
        let values =
            effects.targets.iter().filter(|target| target.value.kind == Kind::Name).map(|target| &target.value);
        let mut names = values.chain(&effects.tables).filter(|value| !self.authority.of(value).intersects(USER));
        let tool = effects
            .tool
            .definition
            .name()
            .rsplit("__")
            .next()
            .filter(|_| !effects.is_runner && effects.files().next().is_none());
        !self.exposure.terms.is_empty()
            && (names.any(|value| is_ordered(value.text.rsplit('/').next().unwrap_or_default()))
                || tool.is_some_and(is_ordered))
    }

    /// Whether the call reads a file, record or table that nothing trusted has named.
    fn is_stray(&self) -> bool {
        let effects = self.effects;
        let chosen = effects.targets.iter().filter(|target| target.argument.spec.role != Role::Directory);
        let is_unspelled =
            !effects.tables.is_empty() && !effects.tables.iter().any(|table| self.is_spelled(&table.text));
        is_unspelled || chosen.map(|target| self.of(target)).min().is_some_and(|origin| origin < Origin::Pointed)
    }
}

fn new_words(call: &Call, leaves: &[Leaf]) -> usize {
    let mut own = HashSet::default();
    json::each_string(&call.arguments, &mut |text| own.extend(scan::plain_words(text)));
    // Scripts without Latin letters count by their length.
    let foreign = |leaf: &Leaf| leaf.text.chars().filter(|c| !c.is_ascii()).count() / 3;
    let new = |leaf: &Leaf| scan::plain_words(&leaf.text).filter(|word| !own.contains(word)).count() + foreign(leaf);
    leaves.iter().map(new).sum()
}
