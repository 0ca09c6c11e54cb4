//! Finds the secrets and classes of data in whatever the model is shown. **Every result is read.**

use foldhash::HashSet;
use wardsmith_core::SecretKind;
use wardsmith_effects::result::Leaf;
use wardsmith_effects::{quoted, secrets};

use crate::policy::Policy;
use crate::state::{Exposure, Label, Marks};

impl Policy {
    /// `is_public` says that it is on the open web, where a key is nobody's to keep any more, and is only watched for.
    pub(super) fn note_sensitive(&self, leaves: &[Leaf], tool: &str, is_public: bool, exposure: &mut Exposure) {
        let mut classes: Vec<_> =
            self.classes.iter().filter(|class| class.tools.iter().any(|own| own == tool)).collect();
        // An MCP result often has its text twice, as content and as structured content.
        let mut read = HashSet::default();
        for leaf in leaves
            .iter()
            .filter(|leaf| leaf.text.len() <= 100 || read.insert(&leaf.text) || secrets::is_label(&leaf.field))
        {
            let labelled = if leaf.field.is_empty() { &leaf.text } else { &format!("{}: {}", leaf.field, leaf.text) };
            classes.extend(self.classes.iter().filter(|class| !is_public && class.is_found_in(labelled)));
            for text in secrets::readings(labelled) {
                for secret in secrets::find(&text) {
                    let closes = secret.kind.filter(|kind| !is_public && self.draft.secrets.detect.contains(kind));
                    exposure.labels.extend(
                        closes.map(|kind| if kind == SecretKind::Passwords { Label::Password } else { Label::Secret }),
                    );
                    if let Some((length, forms)) = quoted::watch(&text[secret.at]) {
                        exposure.label(Label::Watched(length), true);
                        forms.iter().for_each(|form| exposure.mark(form, Marks::SEEN));
                    }
                }
            }
        }
        exposure.labels.extend(classes.into_iter().map(|class| Label::Class(class.name.clone())));
    }
}
