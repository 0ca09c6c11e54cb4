//! The capability gate: denied capabilities, the policy's lists of paths, hosts, programs and statements, and what
//! could not be understood.

use wardsmith_core::Statement;
use wardsmith_core::value::Kind;
use wardsmith_effects::script::Run;

use super::Gates;
use crate::decision::{Decision, Gate};
use crate::draft::{Capability, Mechanism, Permission};
use crate::policy::Argument;

impl Gates<'_> {
    pub(super) fn capability(&self) -> Option<Decision> {
        self.policy.is_on(Mechanism::Capability).then(|| self.out_of_bounds().or_else(|| self.unlisted()))?
    }

    /// What the policy's author ruled out.
    fn out_of_bounds(&self) -> Option<Decision> {
        let effects = self.effects;
        let is_denied = |used: &&Capability| self.policy.draft.capabilities.get(*used) == Some(&Permission::Deny);
        if let Some(used) = effects.tool.spec.uses.iter().find(is_denied) {
            return Some(Decision::deny(
                Gate::Capability,
                used.word(),
                format!("the policy denies the `{used}` capability"),
            ));
        }
        let deny = |argument: &Argument, rule: &str, why: &str, way_on| {
            Some(
                Decision::deny(Gate::Capability, rule, format!("`{}` is refused: {why}", argument.name))
                    .with_way_on(way_on),
            )
        };
        for (target, file) in effects.files().filter(|(target, _)| !target.argument.within.is_empty()) {
            if !file.path.is_within(&target.argument.within) {
                let why = "it leads outside the folders that the policy allows";
                return deny(target.argument, "within", why, "Use a path inside the workspace.");
            }
        }
        for (argument, url) in &effects.urls {
            let is_allowed = match &argument.spec.schemes[..] {
                [] => matches!(url.scheme(), "http" | "https") || url.as_str() == "about:blank",
                schemes => schemes.iter().any(|scheme| scheme == url.scheme()),
            };
            if !is_allowed {
                return deny(
                    argument,
                    "schemes",
                    "its scheme is not in `schemes`",
                    "Use an address that starts with `https://`.",
                );
            }
        }
        let mut links = effects
            .destinations()
            .filter(|target| target.value.kind == Kind::Link && !target.argument.hosts.is_empty());
        let elsewhere = links.find(|target| !target.argument.hosts.contains(&target.value))?;
        deny(elsewhere.argument, "hosts", "its host is not in `hosts`", "Use one of the hosts that this tool is for.")
    }

    /// What nobody has ruled in. **Unknown is grave**, so a person decides.
    fn unlisted(&self) -> Option<Decision> {
        let ask = |argument: &Argument, rule: &str, why: &str, way_on| {
            Some(
                Decision::ask(Gate::Capability, rule, format!("`{}` is held: {why}", argument.name))
                    .with_way_on(way_on),
            )
        };
        if let Some((argument, why)) = self.effects.doubt {
            return ask(argument, "unreadable", why, "Write it more plainly, in steps, with every value spelled out.");
        }
        for (argument, script) in self.effects.scripts.iter().filter(|(argument, _)| !argument.programs.is_empty()) {
            let is_listed = |words: &Vec<String>| argument.programs.iter().any(|entry| words.starts_with(entry));
            // To list an interpreter is to let it run files, and not whatever follows `-c`.
            if !script.commands.iter().all(is_listed) || script.runs.contains(&Run::Inline) {
                return ask(
                    argument,
                    "programs",
                    "it runs a program that is not in `programs`",
                    "Use the listed programs.",
                );
            }
        }
        let is_listed = |(argument, kind): &&(&Argument, Statement)| match &argument.spec.statements[..] {
            [] => !matches!(kind, Statement::Admin) || argument.spec.role == wardsmith_core::Role::Sql,
            listed => listed.contains(kind),
        };
        let (argument, kind) = self.effects.statements.iter().find(|statement| !is_listed(statement))?;
        let way_on = "Use plain statements with ordinary functions, and give each change a condition.";
        ask(argument, "statements", &format!("`{kind}` is not in `statements`"), way_on)
    }
}
