//! The same gates, for the ways out that are not tool calls: reading a resource, and answering a server.

use serde_json::Value;
use wardsmith_core::condition::Operand;
use wardsmith_core::path::Path;
use wardsmith_core::value::Typed;
use wardsmith_core::{json, net};

use super::confidentiality::{Leak, RULE, SECRET_WAS_READ};
use super::rules::strictest;
use super::{Context, Decision, Gate, Verdict};
use crate::conversation::{Facts, Marks};
use crate::policy::Subject;
use crate::{Conversation, Policy, Update};

impl Policy {
    /// Judges reading a resource. A `file:` URI is a read of its path, and a web URI is a fetch.
    pub fn decide_resource(&self, uri: &str, conversation: &Conversation, context: &Context) -> Decision {
        let objection = match scheme_of(uri).as_str() {
            "file" | "" => match Path::parse(uri, None) {
                Some(path) => self.judge_file(&path),
                None => Some(Decision::deny(Gate::Capability, "unreadable", "the URI is not a path")),
            },
            "http" | "https" => match net::parse_url(uri) {
                Some(url) => self.judge_link(&Typed::link(&url), conversation),
                None => Some(Decision::deny(
                    Gate::Capability,
                    "unreadable",
                    "the URI is not one that all clients read alike",
                )),
            },
            _ => None,
        };
        let leak = self.leak_in(uri, conversation).map(Leak::decision);
        settle(strictest(objection.into_iter().chain(leak)), context)
    }

    /// What a conversation learns from a resource's contents, and from its being a file that holds secrets.
    pub fn observe_resource(&self, uri: &str, contents: &Value, conversation: &Conversation) -> Update {
        let mut update = self.observe_text("a resource", contents, conversation);
        Path::parse(uri, None).iter().for_each(|path| self.note_file_read(path, &mut update));
        update.without_known(conversation)
    }

    /// Judges data that goes to a server outside any tool call, such as a prompt's arguments or a sampled reply.
    pub fn decide_outflow(&self, data: &Value, conversation: &Conversation, context: &Context) -> Decision {
        if conversation.has_read_a_secret() || !conversation.taint().classes.is_empty() {
            return Decision::deny(Gate::Confidentiality, RULE, SECRET_WAS_READ);
        }
        let mut worst = None;
        json::each_string(data, &mut |text| worst = worst.max(self.leak_in(text, conversation)));
        settle(worst.map(Leak::decision), context)
    }

    fn judge_file(&self, path: &Path) -> Option<Decision> {
        let roots: Vec<Path> = self.draft.workspace.iter().filter_map(|root| Path::parse(root, None)).collect();
        if !roots.is_empty() && !path.is_within(&roots) {
            return Some(Decision::deny(Gate::Capability, "within", "the URI leads outside the policy's `workspace`"));
        }
        self.judge_by_rules(Operand::Path(path))
    }

    fn judge_link(&self, link: &Typed, conversation: &Conversation) -> Option<Decision> {
        if self.inside.contains(link) {
            return None;
        }
        if conversation.has_read_a_secret() || !conversation.taint().classes.is_empty() {
            return Some(Decision::deny(Gate::Confidentiality, RULE, SECRET_WAS_READ));
        }
        let tainted = conversation.knows(Facts::UNTRUSTED) || self.starts_tainted;
        let sourced = self.known.contains(link)
            || conversation.sighting(link).marks.intersects(Marks::REQUEST | Marks::APPROVED | Marks::FIELD);
        let held =
            (tainted && !sourced).then(|| Decision::ask(Gate::Integrity, "IFC-002", "the URI has no trusted origin"));
        strictest(held.into_iter().chain(self.judge_by_rules(Operand::Typed(link))))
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

fn scheme_of(uri: &str) -> String {
    uri.trim().split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase()).unwrap_or_default()
}

fn settle(objection: Option<Decision>, context: &Context) -> Decision {
    objection.filter(|held| held.verdict == Verdict::Deny || !context.approved).unwrap_or_else(Decision::allow)
}
