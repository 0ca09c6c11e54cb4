//! The same gates, for the ways out that are not tool calls: reading a resource, and answering a server.

use serde_json::Value;
use wardsmith_core::condition::Operand;
use wardsmith_core::path::Path;
use wardsmith_core::value::Typed;
use wardsmith_core::{json, net};

use super::confidentiality::{closed_by_secret, deny_class};
use super::{integrity, settle, strictest};
use crate::context::Context;
use crate::decision::{Decision, Gate};
use crate::origin::USER;
use crate::policy::{Policy, Subject};
use crate::state::{Conversation, Label, Vouchers};

impl Policy {
    /// Judges reading a resource. A `file:` URI is a read of its path, and a web URI is a fetch.
    pub fn decide_resource(&self, uri: &str, conversation: &Conversation, context: &Context) -> Decision {
        let unreadable =
            |why| Some(Decision::deny(Gate::Capability, "unreadable", why).with_way_on("Give a plain URI."));
        let scheme = uri.trim().split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
        let objection = match scheme.as_deref().unwrap_or("file") {
            "file" => Path::parse(uri, None)
                .map_or_else(|| unreadable("the URI is not a path"), |path| self.judge_file(&path)),
            "http" | "https" => match net::parse_url(uri) {
                Some(url) => self.judge_link(&Typed::link(&url), conversation),
                None => unreadable("the URI is not one that all clients read alike"),
            },
            _ => None,
        };
        settle(
            objection.into_iter().chain(self.secret_in(uri, &conversation.authority, &conversation.exposure)),
            context,
        )
    }

    /// Judges data that goes to a server outside any tool call, such as a prompt's arguments or a sampled reply.
    pub fn decide_outflow(&self, data: &Value, conversation: &Conversation, context: &Context) -> Decision {
        let mut objections = Vec::from_iter(closed(conversation));
        json::each_string(data, &mut |text| {
            objections.extend(self.secret_in(text, &conversation.authority, &conversation.exposure))
        });
        settle(objections.into_iter(), context)
    }

    fn judge_file(&self, path: &Path) -> Option<Decision> {
        let roots: Vec<Path> = self.draft.workspace.iter().filter_map(|root| Path::parse(root, None)).collect();
        if !roots.is_empty() && !path.is_within(&roots) {
            let refusal = Decision::deny(Gate::Capability, "within", "the URI leads outside the policy's `workspace`");
            return Some(refusal.with_way_on("Use a path inside the workspace."));
        }
        self.judge_by_rules(Operand::Path(path))
    }

    fn judge_link(&self, link: &Typed, conversation: &Conversation) -> Option<Decision> {
        if self.inside.contains(link) {
            return None;
        }
        let is_tainted = conversation.exposure.has(&Label::Untrusted) || self.starts_tainted;
        let is_sourced =
            self.known.contains(link) || conversation.authority.of(link).intersects(USER | Vouchers::FIELD);
        let held = (is_tainted && !is_sourced)
            .then(|| Decision::ask(Gate::Integrity, integrity::RULE, "the URI has no trusted origin"));
        strictest([closed(conversation), held, self.judge_by_rules(Operand::Typed(link))].into_iter().flatten())
    }

    /// Applies the rules that are about nothing but what any tool reads or reaches.
    fn judge_by_rules(&self, operand: Operand) -> Option<Decision> {
        let general = self.rules.iter().filter(|rule| rule.tools.is_empty() && rule.after.is_empty());
        strictest(general.filter_map(|rule| match (&rule.tests[..], operand) {
            ([(Subject::Reads, test)], Operand::Path(_)) | ([(Subject::Reaches, test)], Operand::Typed(_)) => {
                test.holds(&[operand]).unwrap_or(true).then(|| rule.act(&mut Vec::new()))?
            }
            _ => None,
        }))
    }
}

fn closed(conversation: &Conversation) -> Option<Decision> {
    conversation
        .taint()
        .classes
        .first()
        .map(|class| deny_class(class))
        .or_else(|| closed_by_secret(&conversation.exposure))
}
