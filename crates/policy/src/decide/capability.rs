//! The capability gate: denied capabilities, and the allow-lists of paths, hosts, programs and statements.

use wardsmith_core::value::Typed;

use super::{Case, Decision, Gate};
use crate::draft::{Capability, Mechanism, Permission};
use crate::policy::Argument;

impl Case<'_> {
    pub(super) fn capability(&self, _audits: &mut Vec<String>) -> Option<Decision> {
        if !self.policy.is_on(Mechanism::Capability) {
            return None;
        }
        let reading = self.reading;
        let is_denied = |used: &&Capability| self.policy.draft.capabilities.get(*used) == Some(&Permission::Deny);
        if let Some(used) = reading.tool.spec.uses.iter().find(is_denied) {
            return Some(Decision::deny(
                Gate::Capability,
                used.word(),
                format!("the policy denies the `{used}` capability"),
            ));
        }
        let refuse = |argument: &Argument, rule: &str, why: &str| {
            Some(Decision::deny(Gate::Capability, rule, format!("`{}` is refused: {why}", argument.name)))
        };
        if let Some((argument, why)) = reading.unreadable {
            return refuse(argument, "unreadable", why);
        }
        for (argument, path, _) in &reading.paths {
            if !argument.within.is_empty() && !path.is_within(&argument.within) {
                return refuse(argument, "within", "it leads outside the folders that the policy allows");
            }
        }
        for (argument, url) in &reading.urls {
            let allowed = match &argument.spec.schemes[..] {
                [] => matches!(url.scheme(), "http" | "https") || url.as_str() == "about:blank",
                schemes => schemes.iter().any(|scheme| scheme == url.scheme()),
            };
            if !allowed {
                return refuse(argument, "schemes", "its scheme is not in `schemes`");
            }
            if !argument.hosts.is_empty() && !argument.hosts.contains(&Typed::link(url)) {
                return refuse(argument, "hosts", "its host is not in `hosts`");
            }
        }
        for (argument, script) in reading.scripts.iter().filter(|(argument, _)| !argument.programs.is_empty()) {
            if let Some(why) = script.outside(&argument.programs) {
                return refuse(argument, "programs", why);
            }
        }
        for (argument, sql) in reading.sql.iter().filter(|(argument, _)| !argument.spec.statements.is_empty()) {
            if let Some(kind) = sql.statements.iter().find(|kind| !argument.spec.statements.contains(kind)) {
                return refuse(argument, "statements", &format!("`{kind}` is not in `statements`"));
            }
        }
        None
    }
}
